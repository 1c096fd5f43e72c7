; The second invoke is outside the catch, so it cannot unwind to a pad inside.
; expect: unwind-nesting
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
  catchret from %pad to label %done
dead:
  invoke void @step() to label %done unwind label %inner
inner:
  %inner.pad = cleanuppad within %pad []
  cleanupret from %inner.pad unwind to caller
done:
  ret void
}
