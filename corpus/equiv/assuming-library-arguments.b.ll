target triple = "x86_64-unknown-linux-gnu"
declare i64 @strlen(ptr)
define i64 @f(ptr noundef %text) {
  %n = call i64 @strlen(ptr noundef nonnull dereferenceable(1) %text)
  ret i64 %n
}
