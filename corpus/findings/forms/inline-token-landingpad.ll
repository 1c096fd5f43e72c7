; LLVM's verifier complains of the resume first.
; options: --passes=inline --llc-flags=-O2
target triple = "x86_64-w64-windows-gnu"

define void @f() uwtable personality ptr @__gxx_personality_seh0 {
b0:
  invoke fastcc void @f1() to label %b3 unwind label %b2
b3:
  ret void
common.resume:
  resume { ptr, i32 } %v20
b2:
  %v20 = landingpad { ptr, i32 } cleanup
  br label %common.resume
}

define internal fastcc void @f1() uwtable personality ptr @__gxx_personality_seh0 {
b0:
  invoke void @step_vb() to label %b4 unwind label %b2
b2:
  %v13 = landingpad token catch ptr null
  br label %b4
b4:
  ret void
}

declare i32 @__gxx_personality_seh0(...)
declare void @step_vb()
