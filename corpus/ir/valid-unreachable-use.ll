; Everything dominates an unreachable block.
target triple = "x86_64-pc-windows-msvc"

define void @f() {
entry:
  ret void
dead:
  %again = add i32 %again, 1
  br label %dead
}
