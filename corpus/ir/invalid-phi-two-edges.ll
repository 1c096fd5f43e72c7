; Two edges from one block need two entries.
; expect: phi-entries
target triple = "x86_64-pc-windows-msvc"

define void @f(i1 %x) {
entry:
  br i1 %x, label %join, label %join
join:
  %one = phi i32 [ 0, %entry ]
  ret void
}
