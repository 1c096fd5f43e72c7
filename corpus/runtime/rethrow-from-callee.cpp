// x64-msvc x86: a rethrow ends only its own catch, parameter included, before the next copy. Wine differs.
extern "C" int printf(const char *, ...);
struct Error { int id = 0; Error() {} Error(const Error &o) : id(o.id + 1) { printf("copy\n"); } ~Error() { printf("~error %d\n", id); } };
struct Local { const char *name; ~Local() { printf("~%s\n", name); } };
void again() { Local l{"callee"}; throw; }
void inner() {
  Local outside{"outside"};
  try { throw Error(); } catch (Error e) {
    Local l{"catch"};
    try { again(); } catch (Error nested) { printf("nested\n"); }
    again();
  }
}
int main() { try { inner(); } catch (Error e) { printf("caught\n"); } }
