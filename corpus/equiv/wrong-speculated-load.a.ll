; The pointer may be null where it is not used.
target triple = "x86_64-unknown-linux-gnu"
define i32 @f(ptr noundef %p, i1 noundef %wanted) {
  br i1 %wanted, label %read, label %skip
read:
  %value = load i32, ptr %p
  ret i32 %value
skip:
  ret i32 0
}
