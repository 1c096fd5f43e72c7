; A filter clause that allows the exception by a base must not move the pointer that an outer catch gets.
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-w64-windows-gnu"

@_ZTIi = external constant ptr
@_ZTVN10__cxxabiv117__class_type_infoE = external constant [0 x ptr]
@_ZTS4Base = internal constant [6 x i8] c"4Base\00"
@_ZTI4Base = internal constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS4Base }
@_ZTVN10__cxxabiv121__vmi_class_type_infoE = external constant [0 x ptr]
@_ZTS7Derived = internal constant [9 x i8] c"7Derived\00"
@_ZTS4Head = internal constant [6 x i8] c"4Head\00"
@_ZTI4Head = internal constant { ptr, ptr } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr @_ZTS4Head }
@_ZTI7Derived = internal constant { ptr, ptr, i32, i32, ptr, i64, ptr, i64 } { ptr getelementptr inbounds (ptr, ptr @_ZTVN10__cxxabiv121__vmi_class_type_infoE, i64 2), ptr @_ZTS7Derived, i32 0, i32 2, ptr @_ZTI4Head, i64 2, ptr @_ZTI4Base, i64 1026 }

define void @f() uwtable personality ptr @__gxx_personality_seh0 {
entry:
  invoke void @f1() to label %block unwind label %landing
block:
  ret void
landing:
  %pad = landingpad { ptr, i32 } catch ptr @_ZTI7Derived
  %v93 = extractvalue { ptr, i32 } %pad, 0
  %v98 = call ptr @__cxa_begin_catch(ptr %v93)
  %v101 = load i32, ptr %v98
  call void @see_ii(i32 %v101)
  call void @__cxa_end_catch() nounwind
  ret void
}

declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()

define internal void @f1() uwtable personality ptr @__gxx_personality_seh0 {
entry:
  %object = call ptr @__cxa_allocate_exception(i64 8)
  store i64 8589934593, ptr %object
  invoke void @__cxa_throw(ptr %object, ptr @_ZTI7Derived, ptr null) to label %never unwind label %landing
never:
  unreachable
landing:
  %pad = landingpad { ptr, i32 } cleanup filter [2 x ptr] [ptr @_ZTIi, ptr @_ZTI4Base]
  resume { ptr, i32 } %pad
}

declare void @see_ii(i32)
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare i32 @__gxx_personality_seh0(...)
