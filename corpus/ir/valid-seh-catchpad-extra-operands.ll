; A back end reads only the first operand of an SEH catchpad.
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__C_specific_handler(...)

define void @f() personality ptr @__C_specific_handler {
entry:
  invoke void @step() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %done
done:
  ret void
}
