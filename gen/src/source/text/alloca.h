#if defined(__clang__) || defined(__GNUC__)
#define ALLOCA __builtin_alloca
#elif defined(_WIN64)
C_LINKAGE void *_alloca(u64);
#define ALLOCA _alloca
#else
C_LINKAGE void *_alloca(u32);
#define ALLOCA _alloca
#endif
