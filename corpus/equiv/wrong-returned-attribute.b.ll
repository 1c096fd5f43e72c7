target triple = "x86_64-unknown-linux-gnu"
@kept = global ptr null
define noundef i32 @f(ptr noundef %p, i32 noundef returned %x) {
  store ptr %p, ptr @kept
  %old = load i32, ptr %p
  store i32 %x, ptr %p
  ret i32 %old
}
