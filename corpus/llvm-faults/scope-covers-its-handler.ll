; A scope ends one byte after its last call. This one never returns, so that byte is the start of the
; __except block. The unwinder then takes the scope as not left, and skips the __finally.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__C_specific_handler(...)
declare void @step(i32) noreturn
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__C_specific_handler {
entry:
  invoke void @step(i32 1) to label %done unwind label %finally
finally:
  %cleanup = cleanuppad within none []
  call void @see(i32 7) [ "funclet"(token %cleanup) ]
  cleanupret from %cleanup unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %except] unwind to caller
except:
  %pad = catchpad within %switch [ptr null]
  catchret from %pad to label %done
done:
  ret void
}
