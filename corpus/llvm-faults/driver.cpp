// Calls f(ARGUMENT) of a file in this folder, once for each set of its first four calls that throw.
// With -DSEH they raise a structured exception. Each line also shows where the stack moved.
#ifndef ARGUMENT
#define ARGUMENT 5
#endif

extern "C" {
int printf(const char *, ...);
int fflush(void *);
__declspec(dllimport) void __stdcall RaiseException(unsigned, unsigned, unsigned, const void *);
void f(int);

static int schedule, calls;
static char *first_frame;

void step(int site) {
  char *frame = (char *)__builtin_frame_address(0);
  if (calls == 0) first_frame = frame;
  printf(" step(%d)", site);
  if (site == 0 && frame != first_frame) printf("@%d", (int)(frame - first_frame));
  fflush(0);
  if (!(schedule >> calls++ & 1)) return;
  printf("!");
  fflush(0);
#ifdef SEH
  RaiseException(0xE0000000u, 0, 0, 0);
#else
  throw site;
#endif
}

int get(int value) { return value + 1; }
double get_double() { return 1; }
void see(int value) { printf(" see(%d)", value); }
void see_two(int, int value) { see(value); }
void see_double(double) {}
}

int main() {
  for (schedule = 0; schedule < 16; schedule++) {
    calls = 0;
    printf("%d:", schedule);
    try {
      f(ARGUMENT);
      printf(" returns\n");
    } catch (...) {
      printf(" throws\n");
    }
    fflush(0);
  }
}
