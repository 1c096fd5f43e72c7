// x64-gnu linux-x64: which handlers take pointers, pointers to members and nullptr.
extern "C" int printf(const char *, ...);
struct Root { int r = 1; int get() { return r; } int peek() const { return r; } int safe() noexcept { return r; } };
struct Left : Root {};
struct Right : Root {};
struct Both : Left, Right {};
struct SharedLeft : virtual Root {};
struct SharedRight : private virtual Root {};
struct Diamond : SharedRight, SharedLeft {};
struct Mixed : SharedLeft, Left {};
struct Hidden : private Root {};
void plain() {}
void safe() noexcept {}
template <class Handler, class Thrown> void test(const char *name, Thrown value) {
  try { throw value; } catch (Handler) { printf("%s: yes\n", name); } catch (...) { printf("%s: no\n", name); }
}
#define TEST(value, ...) test<__VA_ARGS__>(#value " as " #__VA_ARGS__, value)
int main() {
  int n = 0, *p = &n, **pp = &p, array[2];
  const int *c = p;
  Left *left = nullptr;
  Diamond diamond;
  TEST(&p, const int **);
  TEST(&p, const int *const *);
  TEST(&p, int *const *);
  TEST(&p, void *);
  TEST(&p, void **);
  TEST(&p, void *const *);
  TEST(&c, int *const *);
  TEST(c, void *);
  TEST(c, const volatile void *);
  TEST(&pp, const int *const *const *);
  TEST(&pp, const int **const *);
  TEST(&pp, int *const *const *);
  TEST(&left, Root *const *);
  TEST(&array, int (*)[2]);
  TEST(&array, void *);
  TEST(left, const Root *);
  TEST((Both *)0, Root *);
  TEST((Both *)0, Right *);
  TEST((Diamond *)0, Root *);
  TEST((Mixed *)0, Root *);
  TEST((Hidden *)0, Root *);
  TEST(&diamond, Root *);
  TEST(Mixed(), Root &);
  TEST(&plain, const void *);
  TEST(&plain, void (*)() noexcept);
  TEST(&safe, void (*)());
  TEST(&Root::r, const int Root::*);
  TEST(&Root::r, int Left::*);
  TEST(&Root::r, long Root::*);
  TEST(&Root::r, void *);
  TEST(p, int Root::*);
  TEST(&Root::get, int (Root::*)());
  TEST(&Root::safe, int (Root::*)());
  TEST(nullptr, void (*)());
  TEST(nullptr, long);
  try { throw nullptr; } catch (int Root::*m) { printf("%d\n", m == nullptr); }
  try { throw nullptr; } catch (int (Root::*m)()) { printf("%d\n", m == nullptr); }
  try { throw &Root::r; } catch (const int Root::*m) { printf("%d\n", Root().*m); }
  try { throw &diamond; } catch (Root *root) { printf("%d\n", root->r); }
}
