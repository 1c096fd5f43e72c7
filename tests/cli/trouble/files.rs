//! Files that `replay` and `reduce` must not pass, or cannot write.

use std::os::unix::process::CommandExt;

use crate::common::{Sandbox, corpus, run};

#[test]
fn only_an_artifact_is_taken_for_one() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("all")).unwrap();
    let utf16: Vec<u8> = "\u{feff}notes\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes, what) in [
        ("a.cpp", &b"int f();\0"[..], "source"),
        ("a.s", b"\tret\n", "source"),
        ("a.ll.gz", b"\x1f\x8b\x08\0\0", "compressed"),
        ("packed", b"\x1f\x8b\x08\0\0", "compressed"),
        ("notes", b"caf\xe9\n", "text"),
        ("wide.txt", &utf16, "text"),
        ("empty", b"", "text"),
    ] {
        sandbox.write(&format!("all/{name}"), bytes);
        for command in ["replay", "reduce"] {
            sandbox.ehfuzz(&format!("{command} all/{name}")).exits(2).says(name).says(what);
        }
    }
    std::fs::copy(corpus("seeds/generator/00"), sandbox.path("all/00")).unwrap();
    sandbox.write(&format!("all/crash-{}", "5a".repeat(20)), "text by chance");
    let ran = sandbox.ehfuzz("replay all --json").exits(0).says("notes: left out");
    assert_eq!(ran.says("00: read as a libFuzzer artifact").json()["programs"], 2);
}

#[test]
fn a_read_only_finding_is_reduced_to_a_file() {
    const NOBODY: u32 = 65534;
    let sandbox = Sandbox::new();
    run(sandbox.tool("cp", "-r").arg(corpus("release/23052a8/builtin/findings/1cdc8b11")).arg("f"))
        .exits(0);
    // Root may write anywhere, and another user may not reach the binary where it is.
    run(&mut sandbox.tool("cp", &format!("'{}' ehfuzz", env!("CARGO_BIN_EXE_ehfuzz")))).exits(0);
    run(&mut sandbox.tool("sh", "-c 'chmod -R a+rX,a-w f && chmod a+rwx . ehfuzz'")).exits(0);
    let mut reduce = sandbox.tool(sandbox.path("ehfuzz"), "reduce f -o small.ll");
    if rustix::process::geteuid().is_root() {
        reduce.uid(NOBODY);
    }
    let ran = run(&mut reduce);
    run(&mut sandbox.tool("chmod", "u+w f")).exits(0);
    ran.exits(0).says("read-only");
    assert!(sandbox.read("small.ll").contains("define "));
}
