; The switch has two cases for 1.
; expect: duplicate-case
target triple = "x86_64-pc-windows-msvc"

define void @f(i32 %x) {
entry:
  switch i32 %x, label %done [ i32 1, label %done i32 1, label %done ]
done:
  ret void
}
