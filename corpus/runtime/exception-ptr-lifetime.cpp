// x64-gnu linux-x64: an object lives while an exception_ptr or a catch holds it.
#include <cstdio>
#include <exception>
#include <typeinfo>
struct Pad { int pad = 0; };
struct Loud { int id; ~Loud() { printf("~%d uncaught %d\n", id, std::uncaught_exceptions()); } };
struct Two : Pad, Loud { Two(int id) : Loud{id} {} };
std::exception_ptr kept;
struct Again { ~Again() { try { std::rethrow_exception(kept); } catch (Pad &) { Loud l{8}; } } };
int main() {
  printf("%d\n", !std::current_exception());
  try { throw Two(1); } catch (...) { kept = std::current_exception(); printf("%d\n", kept == std::current_exception()); }
  try { Again again; std::rethrow_exception(kept); } catch (Loud &l) { kept = nullptr; printf("caught %d\n", l.id); }
  auto made = std::make_exception_ptr(Loud{2}), copy = made;
  made = nullptr;
  printf("%s\n", copy.__cxa_exception_type()->name());
  try {
    try { std::rethrow_exception(copy); } catch (...) { copy = nullptr; std::throw_with_nested(Pad()); }
  } catch (Pad &pad) {
    try { throw; } catch (std::nested_exception &nested) {
      try { nested.rethrow_nested(); } catch (Loud &l) { printf("nested %d\n", l.id); }
    }
  }
  puts("done");
}
