//! A finding's report, its script, and the pass that it blames.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::llvm::{LLVM, has_release};
use crate::common::{Ran, Sandbox, corpus, run};
use crate::{fault, findings, manifest, wrap_llvm};

/// The finding of a documented fault, and its folder.
fn finding(sandbox: &Sandbox, name: &str, subject: &str) -> (Value, PathBuf) {
    let (file, options) = (fault(&format!("{name}.ll")), manifest::options(name));
    let call = format!("diff {file} {options} --subject {subject} --out {name} --json");
    let finding = findings(&sandbox.ehfuzz(&call).exits(1)).remove(0);
    let folder = sandbox.path(finding["path"].as_str().unwrap());
    (finding, folder)
}

/// Runs the script from another folder. Unless `variables` say otherwise, there is no ehfuzz.
fn reproduce(sandbox: &Sandbox, folder: &Path, variables: &[(&str, &str)]) -> Ran {
    let mut script = sandbox.tool(folder.join("reproduce.sh"), "");
    run(script.env("EHFUZZ", "no-ehfuzz").envs(variables.iter().copied()))
}

#[test]
fn wrong_code_is_confirmed_under_wine_and_a_mended_release_passes() {
    if !(has_release(19) && has_release(22)) {
        return;
    }
    let sandbox = Sandbox::new();
    for name in ["arithmetic-above-landingpad", "scope-starts-at-return-address"] {
        let (finding, folder) = finding(&sandbox, name, "llvm-19");
        assert_eq!(finding["confirmed"], "wine", "{}", sandbox.read(folder.join("report.md")));
        reproduce(&sandbox, &folder, &[("LLC", "llc-22")]).exits(0).says("right");
        reproduce(&sandbox, &folder, &[("LLC", "no-such-llc")]).exits(125);
        run(sandbox.tool("shellcheck", "reproduce.sh run-on-wine.sh").current_dir(&folder))
            .exits(0);
    }
}

#[test]
fn wrong_code_of_a_pass_and_a_crash_need_no_ehfuzz() {
    let sandbox = Sandbox::new();
    for (name, by, pass, mended) in [
        ("reg2mem-invoke-result", "wine", "reg2mem", None),
        ("reg2mem-nested-catchswitch", "compiler", "reg2mem", Some("OPT")),
        ("win-eh-prepare-catchret-phi", "compiler", "win-eh-prepare", None),
    ] {
        let (finding, folder) = finding(&sandbox, name, &format!("llvm-{LLVM}"));
        assert_eq!(
            (finding["confirmed"].as_str(), finding["pass"].as_str()),
            (Some(by), Some(pass))
        );
        reproduce(&sandbox, &folder, &[]).exits(1);
        mended
            .into_iter()
            .for_each(|tool| drop(reproduce(&sandbox, &folder, &[(tool, "true")]).exits(0)));
        run(sandbox.tool("shellcheck", "reproduce.sh").current_dir(&folder)).exits(0);

        // Its test fails as long as the compiler does.
        let test = sandbox.read(folder.join("test.ll"));
        let line = test.lines().next().unwrap().strip_prefix("; RUN: ").unwrap();
        let line = line
            .replace("%s", "test.ll")
            .replace("opt ", &format!("opt-{LLVM} "))
            .replace("llc ", &format!("llc-{LLVM} "));
        let mut shell = sandbox.tool("sh", "-c");
        shell.arg(line.replace("FileCheck test.ll", "grep -q define")).current_dir(&folder);
        let ran = run(shell.env("LLVM_DISABLE_SYMBOLIZATION", "1"));
        assert_eq!(ran.code == Some(0), by == "wine", "{ran:?}");
    }
}

#[test]
fn a_fault_that_only_a_machine_check_sees_falls_back_on_replay() {
    let sandbox = Sandbox::new();
    let (finding, folder) = finding(&sandbox, "funclet-xmm-slot", &format!("llvm-{LLVM}"));
    assert_eq!(finding["confirmed"], Value::Null);
    assert!(sandbox.read(folder.join("report.md")).contains("Only a machine check sees"));
    let ehfuzz = ("EHFUZZ", env!("CARGO_BIN_EXE_ehfuzz"));
    reproduce(&sandbox, &folder, &[]).exits(125);
    reproduce(&sandbox, &folder, &[ehfuzz]).exits(1);
    if has_release(19) {
        reproduce(&sandbox, &folder, &[ehfuzz, ("LLC", "llc-19")]).exits(1).says("llvm-19");
    }
    run(sandbox.tool("shellcheck", "reproduce.sh").current_dir(&folder)).exits(0);
}

#[test]
fn a_report_opens_with_what_and_when_links_the_public_report_and_shows_the_machine_pass() {
    let sandbox = Sandbox::new();
    let (finding, folder) = finding(&sandbox, "copy-sunk-into-landingpad", &format!("llvm-{LLVM}"));
    assert_eq!(finding["pass"], "postra-machine-sink");
    let report = sandbox.read(folder.join("report.md"));
    let opening = report.lines().nth(2).unwrap();
    assert!(
        opening.contains("miscompiles this program: a copy")
            && opening.contains(". It happens with")
    );
    assert!(report.contains("llvm-project/pull/224812"));
    assert_eq!(report.matches("# Machine code for function f").count(), 2, "{report}");
}

/// With no remedy at hand, a known fault is as a new one.
#[test]
fn an_unexplained_failure_has_its_machine_pass_in_its_signature() {
    let sandbox = Sandbox::new();
    let refuse = r#"for word; do case $word in -disable-*)
        echo "Unknown command line argument '$word'" >&2; exit 1;; esac; done"#;
    wrap_llvm(&sandbox, "", refuse);
    for (name, pass) in [
        ("copy-sunk-into-landingpad", "postra-machine-sink"),
        ("catch-emitted-in-parent", "branch-folder"),
    ] {
        let (file, options) = (fault(&format!("{name}.ll")), manifest::options(name));
        let ran = sandbox.ehfuzz(&format!("diff {file} {options} --subject llvm:bin"));
        ran.exits(1).says(&format!(" [after {pass}]"));
    }
}

#[test]
fn a_stored_finding_gets_the_name_of_what_its_reduced_program_shows() {
    let sandbox = Sandbox::new();
    run(sandbox.tool("cp", "-r").arg(corpus("findings")).arg(".")).exits(0);
    sandbox
        .ehfuzz("replay findings/xmm-slot-seen-in-parent")
        .exits(0)
        .says("known as funclet-xmm-slot");
    sandbox.ehfuzz("reduce findings/cookie-named-as-finally").exits(0);
    let report = sandbox.read("findings/cookie-named-as-finally/report.md");
    assert!(
        report.lines().next().unwrap().contains("misplaces the cookie")
            && !report.contains("__finally")
    );
}

/// The audit fails in an earlier run than the first whose trace is wrong.
#[test]
fn a_finding_keeps_a_run_that_wine_can_show() {
    assert_eq!(
        finding(&Sandbox::new(), "funclet-with-dynamic-alloca", &format!("llvm-{LLVM}")).0["confirmed"],
        "wine"
    );
}

#[test]
fn the_driver_sees_a_wrong_store_to_escaped_memory() {
    let sandbox = Sandbox::new();
    wrap_llvm(&sandbox, "", r#"text=$(printf '%s\n' "$text" | sed 's/store i32 7/store i32 8/')"#);
    let program = "declare void @keep(ptr)\ndeclare void @step()
        define void @f() {\n %slot = alloca i32\n store i32 1, ptr %slot\n call void @keep(ptr %slot)
        store i32 7, ptr %slot\n call void @step()\n ret void\n }";
    sandbox.write("case.ll", program);
    let ran = sandbox.ehfuzz("diff case.ll --subject llvm:bin --passes= --llc-flags=-O2 --json");
    assert_eq!(findings(&ran.exits(1))[0]["confirmed"], "wine");
}

#[test]
fn the_driver_throws_a_type_that_is_internal_to_the_program() {
    let sandbox = Sandbox::new();
    let program = sandbox.read(corpus("llvm-faults/catch-objects-alias.ll"));
    let internal =
        program.replace("linkonce_odr global", "global").replace("= global", "= internal global");
    assert_ne!(program, internal);
    sandbox.write("case.ll", internal);
    let ran = sandbox.ehfuzz("diff case.ll --subject llvm-22 --passes= --llc-flags=-O2 --json");
    assert_eq!(findings(&ran.exits(1))[0]["confirmed"], "wine");
}

#[test]
fn a_filter_that_overwrites_a_saved_xmm_register_keeps_its_cause() {
    let sandbox = Sandbox::new();
    let mut diff = sandbox.command("diff --subject llvm --passes= --llc-flags=-O2 --entry f");
    diff.args(["--seed", "6051858997011841000"])
        .arg(corpus("findings/filter-overwrites-xmm-slot.ll"));
    run(&mut diff).exits(1).says("a filter misses the locals of a realigned frame");
}
