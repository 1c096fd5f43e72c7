; LLVM would delete the call and the rest of its block.
; expect: funclet-bundle
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step()
  catchret from %pad to label %done
done:
  ret void
}
