// x64-msvc x86 x64-gnu linux-x64: casts down and across, past private and repeated bases. Wine differs on x64-msvc. Wine differs on x86.
extern "C" int printf(const char *, ...);
struct Root { int r; virtual ~Root() {} };
struct Other { int o; virtual void f() {} };
struct Left : Root {};
struct Right : Root {};
struct Both : Left, Right, Other {};
struct SharedLeft : virtual Root { SharedLeft() { printf("%d\n", dynamic_cast<SharedLeft *>((Root *)this) == this); } ~SharedLeft() override {} };
struct SharedRight : virtual Root {};
struct Diamond : Other, SharedRight, SharedLeft {};
struct Hidden : private Left, Other { Root *root() { return this; } };
template <class To, class From> __attribute__((noinline)) To *cast(From *from) { return dynamic_cast<To *>(from); }
int main() {
  Both both;
  Diamond diamond;
  Hidden hidden;
  Root *right = (Right *)&both;
  printf("%d %d %d\n", cast<Both>(right) == &both, cast<Left>(right) == &both, cast<Other>(right) == &both);
  printf("%d %d\n", !cast<Root>((Other *)&both), cast<void>(right) == &both);
  printf("%d %d\n", cast<SharedLeft>((Root *)&diamond) == &diamond, cast<Root>((Other *)&diamond) == &diamond);
  printf("%d %d\n", cast<Diamond>((SharedLeft *)&diamond) == &diamond, !cast<Both>((Root *)&diamond));
  printf("%d %d\n", !cast<Hidden>(hidden.root()), !cast<Left>((Other *)&hidden));
  try { (void)dynamic_cast<Diamond &>(*right); } catch (...) { printf("bad cast\n"); }
}
