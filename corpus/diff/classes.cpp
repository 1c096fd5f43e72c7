// Ordinary C++, whose IR has most of the attributes that clang gives: `returned`, `sret`,
// `dead_on_unwind`, `dereferenceable`, `!range`, `!tbaa`. Every lane must agree on it.
struct Base {
  Base(int);
  ~Base();
  int value;
  bool flag;
};
struct Derived : Base {
  Derived(int n) : Base(n), other(n + 1) {}
  Base other;
};
struct Large {
  long long words[5];
};
Large make(int);
void use(const Base &);
void fill(int *) noexcept;
int pure(int) noexcept __attribute__((const));
extern "C" unsigned long long strlen(const char *);
int counter;

int build(int n) {
  Derived object(n);
  use(object.other);
  return pure(n) + pure(n);
}

Large pass_on(int n, int &out) {
  out = 1;
  Large result = make(n);
  out = 2;
  return result;
}

int recover(int n) {
  int local = n;
  fill(&local);
  try {
    counter = local;
    use(Base(local));
    counter = 0;
  } catch (int thrown) {
    return thrown == local ? counter : (int)strlen("four");
  }
  return local;
}
