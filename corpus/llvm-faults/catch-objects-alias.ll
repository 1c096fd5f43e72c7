; Until the frame is laid out, each catch object is at offset 0. So the store to %outer is forwarded
; to the load of %inner.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

$"??_R0H@8" = comdat any

@"??_7type_info@@6B@" = external constant ptr
@"??_R0H@8" = linkonce_odr global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".H\00" }, comdat

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  %outer = alloca i32
  %inner = alloca i32
  invoke void @step(i32 1) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr @"??_R0H@8", i32 0, ptr %outer]
  invoke void @step(i32 2) [ "funclet"(token %pad) ] to label %leave unwind label %dispatch.inner
dispatch.inner:
  %switch.inner = catchswitch within %pad [label %catch.inner] unwind to caller
catch.inner:
  %pad.inner = catchpad within %switch.inner [ptr @"??_R0H@8", i32 0, ptr %inner]
  store i32 7, ptr %outer
  %caught = load i32, ptr %inner
  call void @see(i32 %caught) [ "funclet"(token %pad.inner) ]
  catchret from %pad.inner to label %leave
leave:
  catchret from %pad to label %done
done:
  ret void
}
