// x64-msvc x86: a longjmp runs the __finally blocks that it leaves, and no other. Wine differs on x64-msvc.
int printf(const char *, ...);
typedef __attribute__((aligned(16))) int jmp_buf[64];
int _setjmp(jmp_buf);
void longjmp(jmp_buf, int);
static jmp_buf buffer;
__attribute__((noinline)) void jump(void) { longjmp(buffer, 0); }
__attribute__((noinline)) void inner(void) { __try { jump(); } __finally { printf("inner %d\n", _abnormal_termination()); } }
int main(void) {
  __try {
    switch (_setjmp(buffer)) {
    case 0:
      __try { inner(); } __finally { printf("middle %d\n", _abnormal_termination()); }
    case 1:
      printf("back\n");
    }
  } __finally { printf("outer %d\n", _abnormal_termination()); }
}
