; What the caller has stored may be poison.
target triple = "x86_64-unknown-linux-gnu"
define i1 @f(ptr noundef %p, i1 noundef %a) {
  %byte = load i8, ptr %p
  %b = icmp ne i8 %byte, 0
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
