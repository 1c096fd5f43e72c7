// clang -O2 for x64 passes 7 to the first `see`, and not the inner exception.
extern "C" void step(int), see(int);

extern "C" void f(int) {
  try {
    step(1);
  } catch (int outer) {
    try {
      step(2);
    } catch (int inner) {
      outer = 7;
      see(inner);
    }
    see(outer);
  }
}
