; The second scope starts at the return address of the call before it, so it catches what that
; call raises.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__C_specific_handler(...)
declare void @step(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__C_specific_handler {
entry:
  invoke void @step(i32 0) to label %between unwind label %dispatch
between:
  call void @step(i32 1)
  invoke void @step(i32 2) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %except] unwind to caller
except:
  %pad = catchpad within %switch [ptr null]
  catchret from %pad to label %caught
caught:
  call void @see(i32 1)
  ret void
done:
  ret void
}
