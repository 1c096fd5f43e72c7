struct Base { int code; }; struct Derived : Base { ~Derived() { code = 0; } };
struct Guard { volatile int *p; ~Guard() { *p = 1; } };
int main() { volatile int n = 0; try { Guard g{&n}; try { throw Derived(); } catch (Base b) { throw; } } catch (...) { n = 0; } return n; }
