target triple = "x86_64-unknown-linux-gnu"
define i1 @f(ptr noundef %p, i1 noundef %a) {
  %byte = load i8, ptr %p
  %b = icmp ne i8 %byte, 0
  %r = and i1 %a, %b
  ret i1 %r
}
