; Only a static alloca has an offset that a filter can recover.
; expect: frame-escape
target triple = "x86_64-pc-windows-msvc"

declare void @llvm.localescape(...)

define void @f(i32 %x) {
entry:
  %cells = alloca i32, i32 %x
  call void (...) @llvm.localescape(ptr %cells)
  ret void
}
