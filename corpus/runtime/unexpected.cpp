// x64-gnu linux-x64: what an unexpected handler throws is let through, replaced, or ends the program.
// flags: -std=c++14
#include <cstdio>
#include <cstdlib>
#include <exception>
struct Loud { int id; ~Loud() { printf("~%d\n", id); } };
void takes_int() throw(int) { throw Loud{1}; }
void takes_bad() throw(std::bad_exception) { throw Loud{2}; }
void takes_char() throw(char) { throw 1.5; }
int main() {
  std::set_unexpected([] { Loud local{3}; throw 7; });
  try { takes_int(); } catch (int n) { printf("int %d\n", n); }
  try { takes_bad(); } catch (std::exception &e) { puts(e.what()); }
  std::set_unexpected([] { throw; });
  try { takes_bad(); } catch (std::bad_exception &) { puts("rethrown"); }
  std::set_terminate([] {
    try { throw; } catch (double d) { printf("terminate %g\n", d); }
    exit(0);
  });
  try { takes_char(); } catch (...) { puts("caught"); }
  return 1;
}
