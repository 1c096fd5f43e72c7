// x86: a callee's locals die first, then the objects of all the frame's catches, then the frame's locals.
extern "C" int printf(const char *, ...);
struct Loud { const char *name; ~Loud() { printf("~%s\n", name); } };
__attribute__((noinline)) void fail() { Loud l{"callee"}; throw 1; }
__attribute__((noinline)) void inner() {
  try { throw Loud{"outer object"}; } catch (Loud &) {
    Loud a{"outer local"};
    try { throw Loud{"inner object"}; } catch (Loud &) { Loud b{"inner local"}; fail(); }
  }
}
int main() { try { inner(); } catch (int) { printf("caught\n"); } }
