; A zext must widen.
; expect: type
target triple = "x86_64-pc-windows-msvc"

define void @f(i32 %x) {
entry:
  %small = zext i32 %x to i8
  ret void
}
