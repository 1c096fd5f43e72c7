// x64-msvc x86 x64-gnu linux-x64: the C library's text and allocation functions.
// flags: -fno-builtin
typedef __SIZE_TYPE__ size_t;
int printf(const char *, ...), sprintf(char *, const char *, ...), vprintf(const char *, __builtin_va_list);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strcat(char *, const char *);
char *strncat(char *, const char *, size_t), *strchr(const char *, int), *strrchr(const char *, int);
char *strstr(const char *, const char *), *strpbrk(const char *, const char *);
size_t strspn(const char *, const char *), strcspn(const char *, const char *);
void *memchr(const void *, int, size_t), *realloc(void *, size_t), free(void *);
int strncmp(const char *, const char *, size_t), atoi(const char *), toupper(int), isspace(int);
long strtol(const char *, char **, int);
static void say(const char *format, ...) {
  __builtin_va_list values;
  __builtin_va_start(values, format);
  vprintf(format, values);
}
int main(void) {
  char *text = strcpy(realloc(0, 4), "abc"), *end, padded[6] = "xxxxx";
  text = strncat(strcat(realloc(text, 100), "-abc"), "123456", 2);
  say("%s %.1f %s %s\n", text, 2.5, strchr(text, 'c'), strrchr(text, 'c'));
  say("%s %s %d %d\n", strstr(text, "bc1"), strpbrk(text, "1-"), !strstr(text, "cb"), !*strchr(text, 0));
  say("%d %d %s\n", (int)strspn(text, "cba"), (int)strcspn(text, "12"), (char *)memchr(text, '1', 9));
  say("%d %d %d\n", strncmp("abd", text, 2), strncmp("abd", text, 3) > 0, strncpy(padded, "a", 4)[3] + padded[4]);
  long value = strtol(" -0x1fz", &end, 0);
  say("%ld %s %ld %d %c %d\n", value, end, strtol("017", 0, 0), atoi("+12x"), toupper('q'), !!isspace('\v'));
  say("%d %s\n", sprintf(text, "%05d", 42), text);
  free(text);
}
