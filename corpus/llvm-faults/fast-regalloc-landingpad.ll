; The pad wants %n in edx. The allocator takes edx for a value that the pad receives, and does not
; reload it, so the call gets the selector.
; options: --passes= '--llc-flags=-O2 -regalloc=fast -optimize-regalloc=false'
target triple = "x86_64-w64-windows-gnu"

declare i32 @__gxx_personality_seh0(...)
declare void @step(i32)
declare void @see_two(i32, i32) nounwind

define void @f(i32 %n) personality ptr @__gxx_personality_seh0 {
entry:
  invoke void @step(i32 0) to label %done unwind label %landing
landing:
  %pad = landingpad token catch ptr null
  call void @see_two(i32 0, i32 %n)
  ret void
done:
  ret void
}
