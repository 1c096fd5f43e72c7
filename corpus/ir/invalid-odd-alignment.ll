; 3 is no power of two.
; expect: alignment
target triple = "x86_64-pc-windows-msvc"

define void @f() {
entry:
  %cell = alloca i32, align 3
  ret void
}
