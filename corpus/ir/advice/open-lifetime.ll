; The lifetime ends on the normal path only.
; expect: open-lifetime
target triple = "x86_64-pc-windows-msvc"

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  %cell = alloca i32
  call void @llvm.lifetime.start.p0(ptr %cell)
  invoke void @step() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  call void @llvm.lifetime.end.p0(ptr %cell)
  ret void
}
