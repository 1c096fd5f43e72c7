// x64-msvc x86: Microsoft's longjmp destroys locals, and the object of a catch that it leaves. Wine differs.
typedef __attribute__((aligned(16))) int jmp_buf[64];
extern "C" { int printf(const char *, ...); int _setjmp(jmp_buf); void longjmp(jmp_buf, int) noexcept(false); }
static jmp_buf buffer;
struct Loud { int id; ~Loud() { printf("~%d\n", id); } };
void (*volatile jump)(jmp_buf, int) = longjmp;
__attribute__((noinline)) void inner() { Loud local{1}; jump(buffer, 5); }
__attribute__((noinline)) void from_catch() { try { throw Loud{4}; } catch (Loud &) { jump(buffer, 6); } }
int main() {
  Loud kept{3};
  if (!_setjmp(buffer)) { Loud left{2}; inner(); }
  printf("back\n");
  if (!_setjmp(buffer)) from_catch();
  printf("back\n");
}
