; The entry block has no predecessor.
; expect: entry-predecessor
target triple = "x86_64-pc-windows-msvc"

define void @f() {
entry:
  br label %entry
}
