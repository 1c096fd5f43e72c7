// x64-msvc x86: thread-locals are made before their first use, and die before statics and terminators.
extern "C" int puts(const char *);
struct Loud { const char *name; Loud(const char *n) : name(n) { puts(n); } ~Loud() { puts(name); } };
thread_local Loud local("thread-local");
Loud global(local.name ? "global" : "too early");
static void last() { puts("terminator"); }
__attribute__((section(".CRT$XTU"), used)) void (*const terminator)() = last;
int main() { puts("main"); }
