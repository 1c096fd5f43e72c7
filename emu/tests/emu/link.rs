//! Symbol resolution between objects, and the refusal of other files.

use ehfuzz_emu::{Externals, Image, is_runtime_symbol};

use crate::support::*;

fn error(files: &[&[u8]]) -> String {
    Image::link(&objects(files), &Externals::default()).unwrap_err().to_string()
}

#[test]
fn comdats_weak_symbols_and_imports_resolve() {
    let shared = "NOINLINE inline int count() { static int n; try { throw ++n; } catch (int e) { return e; } }";
    let first = r#"
        int other(); extern int variable;
        __declspec(dllimport) int imported();
        __attribute__((weak)) int replaced() { return -1; }
        __attribute__((weak)) int kept() { return 5; }
        __attribute__((weak)) int absent();
        int main() { see(count()); see(other()); see(replaced()); see(imported()); see(kept()); see(variable); see(absent ? absent() : 7); }"#;
    let second = "int variable = 6; int other() { return count(); } int replaced() { return 3; } int imported() { return 4; }";
    for triple in [X64, X86, GNU] {
        for flags in [&["-O0", "-g"][..], &["-O2", "-ffunction-sections", "-fdata-sections"]] {
            let [first, second] =
                [first, second].map(|own| program(triple, "c++", flags, &format!("{shared}{own}")));
            let (output, run) = exec(&[&first, &second]);
            assert_eq!(
                (&*output, &run.outcome, run.violations),
                ("1 2 3 4 5 6 7 ", SUCCESS, vec![]),
                "{triple}"
            );
        }
    }
}

#[test]
fn commons_merge_and_sections_sort_by_name() {
    let first = r#"int common[1], after; void set(void);
        __attribute__((section(".list$c"))) int last = 3;
        __attribute__((section(".list$a"))) int head = 1;
        int main() { set(); see(common[0]); see(after); for (volatile int *p = &head; p <= &last; p++) see(*p); }"#;
    let second = r#"int common[40]; __attribute__((section(".list$b"))) int middle = 2;
        void set(void) { for (int i = 0; i < 40; i++) common[i] = 9; }"#;
    let [first, second] = [first, second].map(|source| program(X86, "c", &["-fcommon"], source));
    assert_eq!(exec(&[&first, &second]).0, "9 0 1 2 3 ");
}

#[test]
fn other_files_are_named() {
    let source = "int main() {}";
    let coff = compile(X64, "c", &[], source);
    let cases: [(&[u8], &str); 7] = [
        (b"", "the file is empty"),
        (&compile("x86_64-linux-gnu", "c", &[], source), "an ELF file"),
        (&compile(X64, "c", &["-emit-llvm"], source), "LLVM bitcode"),
        (&compile(X64, "c", &["-emit-llvm", "-S"], source), "LLVM IR text"),
        (&compile("aarch64-pc-windows-msvc", "c", &[], source), "machine field is 0xaa64"),
        (&coff[..coff.len() / 2], "damaged"),
        (&compile(X64, "c", &[], "char huge[1 << 30];"), "the limit of 67108864 bytes"),
    ];
    for (bytes, message) in cases {
        assert!(error(&[bytes]).contains(message), "{}", error(&[bytes]));
    }
    assert_eq!(error(&[&coff, &coff]), "test.obj: `main` is defined twice");
    assert!(error(&[&coff, &compile(X86, "c", &[], "")]).contains("is for x86"));
}

#[test]
fn the_runtimes_symbols_are_known() {
    for name in
        ["printf", "_CxxThrowException", "__cxa_throw", "_ZTIi", "_ZTIPKc", "??_7type_info@@6B@"]
    {
        assert!(is_runtime_symbol(name), "{name}");
    }
    for name in ["step", "_ZTI4Base", "return", "throw", "divide"] {
        assert!(!is_runtime_symbol(name), "{name}");
    }
}
