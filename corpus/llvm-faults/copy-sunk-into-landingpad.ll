; After the second invoke stands a dead copy into eax. `postra-machine-sink` moves it to the one
; successor that has rax live: the landingpad, where it overwrites the exception pointer.
; The driver shows it with -DARGUMENT=0.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-w64-windows-gnu"

declare i32 @__gxx_personality_seh0(...)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare void @step(i32)
declare void @see_two(i64, i32) nounwind

define void @f(i32 %v0) personality ptr @__gxx_personality_seh0 {
b0:
  %v3 = sext i32 %v0 to i64
  br label %b1
b1:
  %v152 = phi i32 [ 1, %b0 ], [ %v123, %b13 ]
  %v17.not = icmp eq i64 %v3, 0
  br i1 %v17.not, label %b2, label %b3
b2:
  %v188 = phi i32 [ 1, %b1 ], [ %v185, %b3 ]
  %v187 = phi i32 [ 0, %b1 ], [ %v149, %b3 ]
  %v123 = phi i32 [ %v152, %b1 ], [ %v151, %b3 ]
  invoke void @step(i32 %v187) to label %b23 unwind label %b22
b13:
  %v28 = icmp sgt i32 1, 0
  br i1 %v28, label %b1, label %b3
b3:
  %v185 = phi i32 [ 1, %b1 ], [ 1, %b13 ], [ 0, %b22 ], [ 1, %b23 ]
  %v151 = phi i32 [ %v152, %b1 ], [ %v123, %b13 ], [ 0, %b22 ], [ %v123, %b23 ]
  %v149 = phi i32 [ 0, %b1 ], [ %v187, %b13 ], [ 0, %b22 ], [ 1, %b23 ]
  %v128 = phi i64 [ 1, %b1 ], [ 0, %b13 ], [ 0, %b22 ], [ 0, %b23 ]
  call void @step(i32 2)
  %v44 = icmp sgt i32 0, 0
  br i1 %v44, label %b2, label %b4
b4:
  %v51 = and i32 %v151, 1
  %v52.not = icmp eq i32 %v51, 0
  br i1 %v52.not, label %b5, label %b8
b5:
  %v179 = phi i32 [ 1, %b4 ], [ 0, %b22 ]
  invoke void @step(i32 3) to label %b8 unwind label %landing
b8:
  %v172 = phi i32 [ %v151, %b4 ], [ %v179, %b5 ], [ 1, %landing ]
  %v139 = phi i64 [ %v128, %b4 ], [ 1, %b5 ], [ 0, %landing ]
  tail call void @see_two(i64 %v139, i32 %v172)
  ret void
b22:
  %v192 = landingpad { ptr, i32 } catch ptr null
  %v74 = icmp eq i32 1, 0
  br i1 %v74, label %b5, label %b3
b23:
  %v25 = icmp eq i32 %v188, 0
  br i1 %v25, label %b13, label %b3
landing:
  %pad = landingpad { ptr, i32 } catch ptr null
  %v207 = extractvalue { ptr, i32 } %pad, 0
  %v208 = tail call ptr @__cxa_begin_catch(ptr %v207)
  tail call void @__cxa_end_catch()
  br label %b8
}
