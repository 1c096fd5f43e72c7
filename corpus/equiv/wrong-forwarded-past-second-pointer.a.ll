; The argument is read-only, but the variable points to the local too.
target triple = "x86_64-unknown-linux-gnu"
@kept = global ptr null
declare void @look(ptr readonly)
define i32 @f() {
  %cell = alloca i32
  store i32 1, ptr %cell
  store ptr %cell, ptr @kept
  call void @look(ptr %cell)
  store ptr null, ptr @kept
  %r = load i32, ptr %cell
  ret i32 %r
}
