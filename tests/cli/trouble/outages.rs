//! Tools that are missing, changed or short of memory, and crashes that do not repeat.

use serde_json::Value;

use super::{MOCK, assert_clean, finish, mock_compiler, mock_llvm, spawn, wait_for};
use crate::common::{Sandbox, corpus, run};

const ON_LLVM: &str =
    "run --subject llvm:bin --seed 1 --target x64-gnu --passes= --llc-flags=-O1 -j1 --out o --json";

fn limited(sandbox: &Sandbox, limit: &str, arguments: &str) -> std::process::Command {
    sandbox.tool("prlimit", &format!("{limit} '{}' {arguments}", env!("CARGO_BIN_EXE_ehfuzz")))
}

fn sound_program() -> String {
    format!("'{}'", corpus("ir/valid-invoke-result.ll").display())
}

#[test]
fn an_emulator_without_memory_stops_the_run() {
    let sandbox = Sandbox::new();
    let short = |arguments: &str| run(&mut limited(&sandbox, "--data=100000000", arguments));
    short("run --seed 1 --programs 8 -j1 --out o").exits(2).says("memory");
    assert!(!sandbox.path("o/findings").exists() && !sandbox.path("o/crashes").exists());
    assert_clean(&sandbox.ehfuzz("run --resume --out o --json").exits(0).json(), 8);
}

#[test]
fn a_compiler_that_inherits_too_little_memory_has_no_fault() {
    let sandbox = mock_compiler("echo 'LLVM ERROR: out of memory' >&2; exit 1");
    let diff = format!("diff {} --subject 'command:./cc {{input}} {{output}}'", sound_program());
    sandbox.ehfuzz(&diff).exits(1).says("compiler-hang");
    run(&mut limited(&sandbox, "--data=3000000000", &diff)).exits(2).says("--compile-memory");
}

#[test]
fn a_compiler_on_a_full_disk_has_no_fault() {
    let sandbox = mock_compiler("cat \"$1\" >/dev/full || exit");
    let diff = format!("diff {} --subject 'command:./cc {{input}} {{output}}'", sound_program());
    sandbox.ehfuzz(&diff).exits(2).says("No space left");
}

#[test]
fn a_short_outage_is_waited_for() {
    let sandbox = mock_compiler("case $call in 2) exit 127;; 3) exit 126;; esac");
    let ran = sandbox.ehfuzz(&format!("{MOCK} --programs 4 --json"));
    assert_clean(&ran.exits(0).says("waiting").json(), 4);
}

#[test]
fn a_tool_that_exits_with_127_stops_the_run_and_a_resume_tests_the_rest() {
    let sandbox = mock_compiler("[ $call -le 2 ] || [ -e mended ] || exit 127");
    sandbox.ehfuzz(&format!("{MOCK} --programs 4")).exits(2).says("127").says("from program 2");
    sandbox.write("mended", "");
    assert_clean(&sandbox.ehfuzz("run --resume --out o --json").exits(0).json(), 4);
}

#[test]
fn a_missing_tool_stops_the_run() {
    let sandbox =
        mock_llvm("grep -q define $in && [ ! -e gone ] && : >gone && mv bin/llc away && exit 1");
    let ran = sandbox.ehfuzz(&format!("{ON_LLVM} --programs 4")).exits(2).says("llc");
    assert!(!ran.stderr.contains("crashed") && !sandbox.path("o/findings").exists(), "{ran:?}");
    std::fs::rename(sandbox.path("away"), sandbox.path("bin/llc")).unwrap();
    assert_eq!(sandbox.ehfuzz("run --resume --out o --json").exits(0).json()["programs"], 4);
}

#[test]
fn a_changed_tool_stops_the_run_and_is_named_after_a_resume() {
    let sandbox =
        mock_compiler("[ $call = 3 ] && echo >held && until [ -e go ]; do sleep 0.05; done");
    let mut child = spawn(&mut sandbox.command(&format!("{MOCK} --programs 4")));
    wait_for(&sandbox, "held", &mut child);
    while !sandbox.read("o/campaign.json").contains("\"next\": 2") {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    sandbox.write("cc", sandbox.read("cc") + "# rebuilt\n");
    sandbox.write("go", "");
    finish(child).exits(2).says("cc has changed");
    let summary =
        sandbox.ehfuzz("run --resume --out o --json").exits(0).says("mixes builds").json();
    assert_clean(&summary, 4);
    assert_eq!(summary["tools_changed_at"], serde_json::json!([2]));
}

#[test]
fn opt_and_llc_must_be_of_one_release() {
    let sandbox = mock_llvm("[ \"$1\" = --version ] && exec echo '  LLVM version 99.0.1'");
    sandbox.ehfuzz(ON_LLVM).exits(2).says("different releases").says("99.0.1");
}

fn only_crash(summary: &Value) -> &Value {
    let all = summary["findings"].as_array().unwrap().iter();
    let new: Vec<_> = all.filter(|it| it["known"] == false).collect();
    assert!(new.len() == 1 && new[0]["kind"] == "compiler-crash", "{summary}");
    new[0]
}

#[test]
fn a_crash_that_does_not_repeat_is_flaky() {
    for (when, flaky) in [("$call = 2", true), ("$call -ge 2", false)] {
        let sandbox = mock_compiler(&format!("[ {when} ] && kill -SEGV $$"));
        let summary =
            sandbox.ehfuzz(&format!("{MOCK} --programs 2 --no-reduce --json")).exits(1).json();
        let crash = only_crash(&summary);
        assert_eq!(crash["flaky"], flaky);
        let report = sandbox.read(format!("{}/report.md", crash["path"].as_str().unwrap()));
        assert_eq!(report.contains("flaky"), flaky, "{report}");
        assert_eq!(sandbox.ehfuzz("run --resume --out o").stdout.contains("flaky"), flaky);
    }
}

#[test]
fn a_crash_of_a_batch_alone_is_flaky() {
    let several = "[ $(grep -o '[.]ehfuzz[0-9]*_' $in | sort -u | wc -l) -gt 3 ] && kill -SEGV $$";
    let sandbox = mock_llvm(several);
    let summary = sandbox.ehfuzz(&format!("{ON_LLVM} --programs 6")).exits(1).json();
    let crash = only_crash(&summary);
    assert_eq!((&crash["flaky"], &crash["confirmed"]), (&true.into(), &Value::Null));
    let batch = sandbox.path(format!("{}/batch.ll", crash["path"].as_str().unwrap()));
    let again =
        run(sandbox.tool(sandbox.path("bin/llc"), "").stdin(std::fs::File::open(batch).unwrap()));
    assert_eq!(again.code, None, "the saved batch shows the crash");
}
