; Only the first version uses the result.
target triple = "x86_64-unknown-linux-gnu"
define void @f(ptr noundef %count) {
  %cell = alloca i32
  %old = atomicrmw add ptr %count, i32 1 acq_rel, align 4
  store i32 %old, ptr %cell
  ret void
}
