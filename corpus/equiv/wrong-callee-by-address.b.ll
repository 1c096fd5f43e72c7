target triple = "x86_64-unknown-linux-gnu"
declare void @see(i32)
@hook = global ptr null
define internal void @callback() {
  call void @see(i32 2)
  ret void
}
define void @f() {
  store ptr @callback, ptr @hook
  %callee = load ptr, ptr @hook
  call void %callee()
  ret void
}
