typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;

#if defined(_MSC_VER)
#define NOINLINE __declspec(noinline)
#define ALIGNED(bytes) __declspec(align(bytes))
#else
#define NOINLINE __attribute__((noinline))
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif
#if defined(_M_IX86)
#define STDCALL __stdcall
#else
#define STDCALL
#endif
#if defined(_M_IX86) && defined(__clang__) /* MSVC has it only for members. */
#define THISCALL __thiscall
#else
#define THISCALL
#endif
#if defined(__cplusplus)
#define C_LINKAGE extern "C"
#define NOTHROW noexcept
#else
#define C_LINKAGE extern
#define NOTHROW
#endif
