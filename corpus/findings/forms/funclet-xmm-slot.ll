; The remedy must leave the musttail call as it is.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

define i32 @f(i32 %arg, i32 %arg.3, i32 %arg.4, double %arg.5, i32 %arg.6) uwtable personality ptr @__CxxFrameHandler3 {
entry:
  %v5 = icmp eq i32 1, 0
  br i1 %v5, label %block, label %block.1
block:
  %v14 = musttail call i32 @f1_rest(i32 poison, i32 poison, i32 poison, double poison, i32 poison)
  ret i32 %v14
block.1:
  call void asm sideeffect "", "~{rsi},~{rdi},~{r12},~{r13},~{r14},~{r15},~{xmm6},~{xmm15}"() nounwind
  invoke void @may_throw() to label %block.2 unwind label %dispatch
block.2:
  unreachable
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step_iihiiii(i32 933, i32 1, i16 zeroext 1, i32 1, i32 1, i32 1, i32 1) [ "funclet"(token %pad) ]
  unreachable
}

declare void @step_iihiiii(i32, i32, i16 zeroext, i32, i32, i32, i32)
declare i32 @f1_rest(i32, i32, i32, double, i32) uwtable
declare i32 @__CxxFrameHandler3(...)
declare void @may_throw()
