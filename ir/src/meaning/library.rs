//! The functions of the C and C++ libraries that LLVM knows by name.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const PLAIN: &str = "abs labs llabs ffs ffsl ffsll fls flsl flsll isascii isdigit toascii
    atof atoi atol atoll strtod strtof strtol strtold strtoll strtoul strtoull
    bcmp bcopy bzero memccpy memchr memcmp mempcpy memrchr
    stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strlcat strlcpy strlen
    strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtok strxfrm wcslen
    printf fprintf sprintf snprintf vprintf vfprintf vsprintf vsnprintf iprintf puts fputs putc putchar fputc
    fwrite fread fgets fgetc getc getchar fopen fclose fflush perror scanf fscanf sscanf
    malloc calloc realloc reallocf aligned_alloc memalign posix_memalign valloc free
    abort exit _Exit atexit __cxa_atexit __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort qsort getenv";

/// Each also has a form for `float` and one for `long double`.
const MATHS: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf exp exp10 exp2
    expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp log log10 log1p log2 logb modf nan
    nearbyint nextafter pow remainder remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// `operator new` and `operator delete`, as the two C++ ABIs spell them.
const OPERATORS: [&str; 8] = ["_Znw", "_Zna", "_Zdl", "_Zda", "??2@", "??3@", "??_U@", "??_V@"];

/// Whether an optimiser may fold, rewrite or remove a call to the declared function of this name,
/// unless it is `nobuiltin`.
pub fn is_library_function(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
        let forms = |name| ["", "f", "l"].map(|suffix| format!("{name}{suffix}"));
        let plain = PLAIN.split_whitespace().map(str::to_owned);
        plain.chain(MATHS.split_whitespace().flat_map(forms)).collect()
    });
    let is_checked = name.starts_with("__") && name.ends_with("_chk");
    NAMES.contains(name) || is_checked || OPERATORS.iter().any(|it| name.starts_with(it))
}
