target triple = "x86_64-unknown-linux-gnu"
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @keep(ptr)
declare void @work()
define void @f() {
  %cell = alloca i32
  call void @llvm.lifetime.start.p0(ptr %cell)
  store i32 1, ptr %cell
  call void @keep(ptr %cell)
  call void @llvm.lifetime.end.p0(ptr %cell)
  call void @work()
  ret void
}
