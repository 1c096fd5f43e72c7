// x64-gnu linux-x64: constructors and destructors run by their priorities.
int puts(const char *), atexit(void (*)(void));
#define SAY(name, kind) __attribute__((kind)) static void name(void) { puts(#name); }
SAY(usual, constructor) SAY(second, constructor(300)) SAY(first, constructor(200))
SAY(last, destructor(200)) SAY(ordinary, destructor) SAY(registered, used)
int main(void) { return atexit(registered); }
