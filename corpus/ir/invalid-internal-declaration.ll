; Nothing can define a declaration that is internal.
; expect: symbol
target triple = "x86_64-pc-windows-msvc"

declare internal void @hidden()

define void @f() {
entry:
  ret void
}
