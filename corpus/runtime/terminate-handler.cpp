// x64-msvc x86 x64-gnu linux-x64: an exception that leaves a noexcept function calls the terminate handler.
extern "C" int puts(const char *);
extern "C" void exit(int);
#ifndef _MSC_VER
namespace std { void (*set_terminate(void (*)()) noexcept)(); }
using std::set_terminate;
#else
void (*set_terminate(void (*)()))();
#endif
void first() { puts("first"); }
void second() { puts("second"); exit(0); }
void strict() noexcept { throw 1; }
int main() {
  set_terminate(first);
  puts(set_terminate(second) == first ? "replaced" : "lost");
  void (*volatile hidden)() = strict;
  try { hidden(); } catch (...) { puts("caught"); }
  return 1;
}
