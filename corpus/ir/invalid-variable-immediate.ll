; The depth of a frame address must be a constant.
; expect: intrinsic
target triple = "x86_64-pc-windows-msvc"

declare ptr @llvm.frameaddress.p0(i32)

define void @f(i32 %x) {
entry:
  %frame = call ptr @llvm.frameaddress.p0(i32 %x)
  ret void
}
