target triple = "x86_64-unknown-linux-gnu"
@text = private constant [4 x i8] c"abc\00"
declare i64 @strlen(ptr)
define i64 @f() {
  ret i64 3
}
