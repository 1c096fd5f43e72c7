target triple = "x86_64-unknown-linux-gnu"
define i32 @f(ptr noundef %p, i1 noundef %wanted) {
  %value = load i32, ptr %p
  br i1 %wanted, label %read, label %skip
read:
  ret i32 %value
skip:
  ret i32 0
}
