; A temporary for the returned double makes llc realign the frame after it has chosen ebp for
; llvm.localaddress, while the escaped local's offset counts from esi. The __finally should see 7.
; options: --passes= --llc-flags=-O2
target triple = "i686-pc-windows-msvc"

declare i32 @_except_handler3(...)
declare void @step(i32)
declare void @see(i32) nounwind
declare double @get_double() nounwind
declare void @see_double(double) nounwind
declare void @llvm.localescape(...)
declare ptr @llvm.localaddress()
declare ptr @llvm.localrecover(ptr, ptr, i32)

define void @f(i32 %n) personality ptr @_except_handler3 {
entry:
  %local = alloca i32, align 4
  call void (...) @llvm.localescape(ptr %local)
  store i32 7, ptr %local
  invoke void @step(i32 0) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  %abnormal = call ptr @llvm.localaddress()
  call void @finally(ptr %abnormal) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  %normal = call ptr @llvm.localaddress()
  call void @finally(ptr %normal)
  invoke void @step(i32 1) to label %later unwind label %cleanup
later:
  %number = call double @get_double()
  %twice = fadd double %number, %number
  call void @see_double(double %twice)
  ret void
}

define internal void @finally(ptr %frame) noinline {
  %local = call ptr @llvm.localrecover(ptr @f, ptr %frame, i32 0)
  %value = load i32, ptr %local
  call void @see(i32 %value)
  ret void
}
