// x64-msvc x86: an exception is uncaught while it runs destructors, and no longer in its catch. Wine differs.
extern "C" int printf(const char *, ...), __uncaught_exceptions();
struct Counts { ~Counts() { printf("%d\n", __uncaught_exceptions()); } };
struct Throws { ~Throws() { try { Counts c; throw 2; } catch (int) { Counts c; } } };
int main() { try { Counts c; Throws t; throw 1; } catch (int) { Counts c; } }
