; The exception need not go through memory.
target triple = "x86_64-unknown-linux-gnu"
declare void @work()
declare void @drop(ptr captures(none)) nounwind
declare i32 @rust_eh_personality(i32, i32, i64, ptr, ptr)
define void @f(ptr noundef %owner) personality ptr @rust_eh_personality {
  %slot = alloca { ptr, i32 }
  invoke void @work() to label %done unwind label %pad
done:
  ret void
pad:
  %pair = landingpad { ptr, i32 } cleanup
  store { ptr, i32 } %pair, ptr %slot
  %inner = load ptr, ptr %owner
  call void @drop(ptr %inner)
  %again = load { ptr, i32 }, ptr %slot
  resume { ptr, i32 } %again
}
