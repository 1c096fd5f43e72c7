; %never belongs both to the function's body and to the catch.
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f(i1 %x) personality ptr @__CxxFrameHandler3 {
entry:
  br i1 %x, label %try, label %never
try:
  invoke void @step() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  br i1 %x, label %never, label %leave
leave:
  catchret from %pad to label %done
never:
  unreachable
done:
  ret void
}
