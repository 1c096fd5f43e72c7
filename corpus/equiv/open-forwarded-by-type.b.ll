target triple = "x86_64-unknown-linux-gnu"
define i32 @f(ptr noundef %p, ptr noundef %q) {
  store i32 1, ptr %p, !tbaa !3
  store i16 2, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 1
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"short", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
