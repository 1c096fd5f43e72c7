void __stdcall RaiseException(unsigned, unsigned, unsigned, const void *);
int main(void) { volatile int n = 0; __try { __try { RaiseException(0xe0000001, 0, 0, 0); } __finally { n = 1; } } __except (n == 0) { n = 0; } return n; }
