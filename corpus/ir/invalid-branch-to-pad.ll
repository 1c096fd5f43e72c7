; Only unwinding enters a pad.
; expect: pad-entry
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  br label %cleanup
cleanup:
  %cleanup.pad = cleanuppad within none []
  cleanupret from %cleanup.pad unwind to caller
}
