; The callee reads the local.
target triple = "x86_64-unknown-linux-gnu"
declare void @work(ptr)
declare void @note() nounwind
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
define i32 @f(i32 noundef %x) personality ptr @__gxx_personality_v0 {
  %cell = alloca i32
  store i32 %x, ptr %cell
  invoke void @work(ptr %cell) to label %done unwind label %pad
done:
  ret i32 0
pad:
  %pair = landingpad { ptr, i32 } catch ptr null
  %header = extractvalue { ptr, i32 } %pair, 0
  %object = call ptr @__cxa_begin_catch(ptr %header)
  %seen = load i32, ptr %cell
  call void @note()
  call void @__cxa_end_catch()
  ret i32 %seen
}
