; diff: --subject=builtin --seed=11302447687282653069 --entry=f --passes=inline
; expect: every lane agrees
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-w64-windows-gnu"

@_ZTVN10__cxxabiv120__si_class_type_infoE = external constant [0 x ptr]
@_ZTS7Tracked = internal constant [9 x i8] c"7Tracked\00"
@_ZTVN10__cxxabiv121__vmi_class_type_infoE = external constant [0 x ptr]
@_ZTS7Derived = internal constant [9 x i8] c"7Derived\00"
@_ZTVN10__cxxabiv117__class_type_infoE = external constant [0 x ptr]
@_ZTS4Head = internal constant [6 x i8] c"4Head\00"
@_ZTI4Head = internal constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS4Head }
@_ZTS4Base = internal constant [6 x i8] c"4Base\00"
@_ZTI4Base = internal constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS4Base }
@_ZTI7Derived = internal constant { ptr, ptr, i32, i32, ptr, i64, ptr, i64 } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv121__vmi_class_type_infoE, i64 2), ptr @_ZTS7Derived, i32 0, i32 2, ptr @_ZTI4Head, i64 2, ptr @_ZTI4Base, i64 1026 }
@_ZTI7Tracked = internal constant { ptr, ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS7Tracked, ptr @_ZTI7Derived }

define internal void @tracked_destroy() uwtable {
b0:
  ret void
}

define void @f() uwtable personality ptr @__gxx_personality_seh0 {
b0:
  %v48 = extractvalue { ptr, i32 } zeroinitializer, 1
  %v49 = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTI7Tracked)
  %v50 = icmp eq i32 %v48, %v49
  br i1 %v50, label %b23, label %b13
b16:
  ret void
b15:
  %v66 = landingpad { ptr, i32 } cleanup
  call void @tracked_destroy()
  ret void
b13:
  ret void
b23:
  invoke void @f3() to label %b16 unwind label %b15
}

define internal void @f3() uwtable personality ptr @__gxx_personality_seh0 {
b0:
  call void @step_idd()
  resume { ptr, i32 } poison
}

declare i32 @llvm.eh.typeid.for.p0(ptr) nounwind
declare void @step_idd()
declare i32 @__gxx_personality_seh0(...)
