target triple = "x86_64-w64-windows-gnu"

@_ZTVN10__cxxabiv117__class_type_infoE = external constant [0 x ptr]
@_ZTVN10__cxxabiv120__si_class_type_infoE = external constant [0 x ptr]
@_ZTS4Base = internal constant [6 x i8] c"4Base\00"
@_ZTI4Base = internal constant { ptr, ptr } { ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS4Base }
@_ZTS7Derived = internal constant [9 x i8] c"7Derived\00"
@_ZTI7Derived = internal constant { ptr, ptr, ptr } { ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv120__si_class_type_infoE, i64 2), ptr @_ZTS7Derived, ptr @_ZTI4Base }

declare i32 @__gxx_personality_seh0(...)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare void @step(i32)
declare void @see(i32) nounwind

define void @f() personality ptr @__gxx_personality_seh0 {
entry:
  invoke void @see(i32 0) to label %next unwind label %dead
dead:
  %never = landingpad { ptr, i32 } catch ptr @_ZTI7Derived
  unreachable
next:
  invoke void @step(i32 1) to label %done unwind label %landing
landing:
  %pad = landingpad { ptr, i32 } catch ptr @_ZTI4Base
  %header = extractvalue { ptr, i32 } %pad, 0
  br label %catch
catch:
  %object = call ptr @__cxa_begin_catch(ptr %header)
  call void @see(i32 2)
  call void @__cxa_end_catch() nounwind
  br label %done
done:
  ret void
}
