//! Nothing outlives ehfuzz or its time, and nothing is silent for long.

use super::{MOCK, finish, mock_compiler, spawn, wait_for};
use crate::common::{Sandbox, corpus, run};

/// Hangs with one child in its group and one outside, and lists them, itself and all above it but
/// ehfuzz's caller. Nothing that waits for these ends within the tests' time.
const HANG: &str = "sleep 3000 & a=$!; setsid sleep 3000 & b=$!
    echo $a $b $$ $PPID $(cut -d' ' -f4 /proc/$PPID/stat) >pids; wait";

fn is_running(process: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, state)| !state.starts_with(['Z', 'X']))
}

/// Waits for the end of each process of [`HANG`], and then for that of each temporary folder.
fn assert_nothing_is_left(sandbox: &Sandbox) {
    let own = std::process::id().to_string();
    let left = || {
        let pids = sandbox.read("pids");
        let running = pids.split_whitespace().filter(|&it| it != own && is_running(it));
        let folders = sandbox.path("tmp").read_dir().unwrap().map(|it| format!("{it:?}"));
        running.map(String::from).chain(folders).collect::<Vec<_>>()
    };
    for _ in 0..600 {
        if left().is_empty() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    panic!("left behind: {:?}", left());
}

fn with_own_tmp(sandbox: &Sandbox, arguments: &str) -> std::process::Command {
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command(arguments);
    command.env("TMPDIR", sandbox.path("tmp"));
    command
}

#[test]
fn nothing_outlives_a_kill() {
    let file = corpus("ir/valid-invoke-result.ll");
    let diff = format!("diff '{}' --subject 'command:./cc {{input}} {{output}}'", file.display());
    for call in [MOCK, &diff] {
        let sandbox = mock_compiler(HANG);
        let mut child =
            spawn(&mut with_own_tmp(&sandbox, &format!("{call} --compile-seconds 500")));
        wait_for(&sandbox, "pids", &mut child);
        assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 1);
        child.kill().unwrap();
        assert_eq!(finish(child).code, None);
        assert_nothing_is_left(&sandbox);
    }
}

#[test]
fn time_holds_with_a_hanging_compiler_and_progress_shows() {
    let sandbox = mock_compiler(&format!("if [ $call = 2 ]; then {HANG}; fi"));
    let ran = run(&mut with_own_tmp(&sandbox, &format!("{MOCK} --time 6s --compile-seconds 500")));
    ran.exits(0).says("s: 1 programs").says("program 1 and those after it were not finished");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn time_holds_during_a_reduction_and_a_resume_finishes_it() {
    let sandbox = mock_compiler("[ $call -le 4 ] || [ -e quick ] || sleep 1; kill -SEGV $$");
    let ran = sandbox.ehfuzz(&format!("{MOCK} --programs 1 --time 5s --json")).exits(1);
    let summary = ran.says("Left to reduce").json();
    assert_eq!(summary["left_to_reduce"][0], summary["findings"][0]["id"]);
    sandbox.write("quick", "");
    let resumed = sandbox.ehfuzz("run --resume --out o --json").exits(1).json();
    assert!(resumed.get("left_to_reduce").is_none(), "{resumed}");
    assert!(resumed["findings"][0]["instructions"]["reduced"].as_u64().unwrap() < 10);
}

#[test]
fn a_slow_step_of_another_command_is_named() {
    let sandbox = mock_compiler("sleep 6");
    std::fs::copy(corpus("ir/valid-invoke-result.ll"), sandbox.path("a.ll")).unwrap();
    let ran = sandbox.ehfuzz("replay a.ll --subject 'command:./cc {input} {output}'");
    ran.exits(0).says("s: testing a.ll");
}

#[test]
fn a_flood_of_messages_makes_a_short_finding() {
    let sandbox = mock_compiler("head -c 20000000 /dev/zero | tr '\\0' x >&2; exit 1");
    let file = corpus("ir/valid-invoke-result.ll");
    let ran = run(sandbox.command("diff --subject 'command:./cc {input} {output}'").arg(file));
    assert!(ran.exits(1).stdout.len() < 5000);
}
