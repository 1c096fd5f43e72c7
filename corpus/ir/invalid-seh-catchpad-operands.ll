; An SEH catchpad starts with its filter.
; expect: catchpad-operands
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__C_specific_handler(...)

define void @f() personality ptr @__C_specific_handler {
entry:
  invoke void @step() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [i32 64]
  catchret from %pad to label %done
done:
  ret void
}
