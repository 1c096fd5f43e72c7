; The xor is moved up to its phi, which is above the label that the unwinder jumps to. It never runs.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-w64-windows-gnu"

declare i32 @__gxx_personality_seh0(...)
declare i32 @get(i32) nounwind
declare void @step(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__gxx_personality_seh0 {
entry:
  %mask = xor i32 1, 17
  %first = call i32 @get(i32 %n)
  invoke void @step(i32 1) to label %next unwind label %landing
next:
  invoke void @step(i32 2) to label %done unwind label %landing
landing:
  %value = phi i32 [ %first, %entry ], [ 1, %next ]
  %pad = landingpad { ptr, i32 } cleanup
  %mixed = xor i32 %value, %mask
  call void @see(i32 %mixed)
  resume { ptr, i32 } %pad
done:
  ret void
}
