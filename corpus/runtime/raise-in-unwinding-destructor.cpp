// x64-msvc x86: a structured exception from a destructor abandons the C++ unwind, but runs __finally blocks.
extern "C" int puts(const char *);
extern "C" void __stdcall RaiseException(unsigned, unsigned, unsigned, const void *);
struct Quiet { ~Quiet() { puts("skipped"); } };
struct Raises { ~Raises() { puts("destructor"); RaiseException(1, 0, 0, 0); } };
__attribute__((noinline)) void work() { Quiet q; Raises r; throw 7; }
__attribute__((noinline)) void guarded() { __try { work(); } __finally { puts("finally"); } }
__attribute__((noinline)) void catches() { try { guarded(); } catch (int) { puts("catch"); } }
int main() { __try { catches(); } __except (_exception_code() == 1) { puts("except"); } }
