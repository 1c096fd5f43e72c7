; Right by what the function is known to do. It must not be refuted.
target triple = "x86_64-unknown-linux-gnu"
@text = private constant [4 x i8] c"abc\00"
declare i64 @strlen(ptr)
define i64 @f() {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}
