; The inliner joins two functions whose landingpads differ in type, which no function may.
; options: --passes=inline --llc-flags=-O2
target triple = "x86_64-w64-windows-gnu"

declare i32 @__gxx_personality_seh0(...)
declare void @step(i32)

define internal void @callee() personality ptr @__gxx_personality_seh0 {
entry:
  invoke void @step(i32 0) to label %done unwind label %landing
landing:
  %pad = landingpad token catch ptr null
  br label %done
done:
  ret void
}

define void @f(i32 %n) personality ptr @__gxx_personality_seh0 {
entry:
  call void @callee()
  invoke void @step(i32 1) to label %done unwind label %landing
landing:
  %pad = landingpad { ptr, i32 } cleanup
  call void @step(i32 2)
  resume { ptr, i32 } %pad
done:
  ret void
}
