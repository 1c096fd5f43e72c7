// x64-gnu: a member function's own qualifiers are part of its type. With g++, Wine differs.
extern "C" int puts(const char *);
struct S { void plain() {} void peek() const {} };
int main() {
  try { throw &S::peek; } catch (void (S::*)()) { puts("plain"); } catch (void (S::*)() const) { puts("const"); }
  try { throw &S::plain; } catch (void (S::*)() noexcept) { puts("noexcept"); } catch (void (S::*)()) { puts("plain"); }
}
