// x64-gnu linux-x64: GNU's longjmp runs no destructor, and gives back the callee-saved registers.
#include <csetjmp>
#include <cstdio>
static jmp_buf buffer;
volatile double seed = 1;
struct Loud { ~Loud() { puts("~"); } };
void (*volatile jump)(jmp_buf, int) = longjmp;
__attribute__((noinline)) void inner() { Loud loud; double a = seed * 7; puts("inner"); jump(buffer, 0); seed = a; }
__attribute__((noinline)) void middle() { if (setjmp(buffer) == 1) puts("back"); else inner(); }
int main() { double a = seed * 2; int n = seed * 3; middle(); printf("%g %d\n", a, n); }
