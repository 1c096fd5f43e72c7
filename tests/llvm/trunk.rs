//! Builds that are newer than the releases which ehfuzz knows, or that have assertions on.

use crate::common::llvm::LLVM;
use crate::common::{Sandbox, corpus};
use crate::{SOUND, fault, findings, signatures, wrap_llvm_as, write_program};

#[test]
fn a_flag_that_the_build_lacks_is_left_out_and_counted() {
    let sandbox = Sandbox::new();
    let llc = r#"for word; do case $word in -O? | -o | - | -filetype* | -mcpu* | -disable-*) ;; *)
        echo "llc: Unknown command line argument '$word'." >&2; exit 1;; esac; done"#;
    wrap_llvm_as(&sandbox, "bin", "24.0.0git", "", llc);
    let ran =
        sandbox.ehfuzz("run --subject llvm:bin --seed 1 --programs 6 --passes= -j1 --out o --json");
    let summary = ran.exits(0).json();
    assert_eq!(summary["inconclusive"], 0, "{summary}");
    assert!(summary["left_out"].as_object().is_some_and(|it| !it.is_empty()), "{summary}");
}

#[test]
fn a_size_level_that_the_build_lacks_becomes_an_attribute() {
    let sandbox = Sandbox::new();
    let opt =
        r#"case $* in *'default<O'[sz]*) echo 'LLVM ERROR: no such level' >&2; exit 1;; esac"#;
    wrap_llvm_as(&sandbox, "bin", "24.0.0git", opt, "");
    let call = format!(
        "diff '{}' --subject llvm:bin '--passes=default<Oz>' --llc-flags=-O2",
        corpus(SOUND).display()
    );
    // Only code for size has this fault.
    sandbox.ehfuzz(&call).exits(1).says("a funclet optimised for size");
}

#[test]
fn a_finding_whose_flag_the_build_lacks_does_not_pass() {
    let sandbox = Sandbox::new();
    let llc = r#"case $* in *-optimize-regalloc*) echo 'Unknown command line argument' >&2; exit 1;; esac"#;
    wrap_llvm_as(&sandbox, "bin", "24.0.0git", "", llc);
    let (file, options) = (
        fault("fast-regalloc-landingpad.ll"),
        crate::manifest::options("fast-regalloc-landingpad"),
    );
    sandbox.ehfuzz(&format!("replay {file} {options} --subject llvm-{LLVM} --out o")).exits(0);
    sandbox.ehfuzz("replay o --subject llvm:bin").exits(3);
}

#[test]
fn two_unreachables_are_two_findings() {
    let sandbox = Sandbox::new();
    let llc = r#"case $text in *define*) at=B.cpp:3
        case $* in *-O0*) at=C.cpp:4;; esac
        printf 'bad\nUNREACHABLE executed at /src/%s!\n' $at >&2; kill -ABRT $$;; esac"#;
    wrap_llvm_as(&sandbox, "bin", "24.0.0git", "", llc);
    let call = format!(
        "diff '{}' --subject llvm:bin --target x64-msvc --passes= --json",
        corpus(SOUND).display()
    );
    let ran = sandbox.ehfuzz(&call).exits(1);
    let found = signatures(&ran);
    assert!(
        found[0].ends_with("[bad at C.cpp:4]") && found[1].ends_with("[bad at B.cpp:3]"),
        "{found:?}"
    );
    assert!(findings(&ran).iter().all(|it| it["confirmed"] == "compiler"));
}

#[test]
fn clang_alone_names_the_known_faults_of_its_back_end() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    write_program(&sandbox, "bin/clang", &format!("#!/bin/sh\nexec clang-{LLVM} \"$@\"\n"));
    let call = "run --subject clang:bin --seed 1 --programs 6 --target x64-msvc --llc-flags=-O1 -j1 --out o --json";
    let found = findings(&sandbox.ehfuzz(call).exits(0));
    assert!(!found.is_empty() && found.iter().all(|it| it["known"] == true), "{found:?}");
}
