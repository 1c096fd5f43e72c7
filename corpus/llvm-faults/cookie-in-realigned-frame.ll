; The scope table gives the cookie's offset from esi, which the runtime does not know.
; options: --passes= --llc-flags=-O2
target triple = "i686-pc-windows-msvc"

declare i32 @_except_handler4(...)
declare void @step(i32)

define void @f(i32 %n) personality ptr @_except_handler4 {
entry:
  %local = alloca i64, align 8
  store volatile i64 0, ptr %local
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %except] unwind to caller
except:
  %pad = catchpad within %switch [ptr @filter]
  catchret from %pad to label %done
done:
  ret void
}

define internal i32 @filter() {
  ret i32 1
}
