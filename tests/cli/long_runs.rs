//! However a campaign is split, stopped or killed, it comes to the results of one plain run.

use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::common::{Ran, Sandbox};

const CAMPAIGN: &str =
    "run --seed 5 --programs 600 --inject rbp-not-reset,state-off-by-one --no-reduce --json";

/// A summary without its times and paths.
fn results(ran: Ran) -> Value {
    let mut summary = ran.exits(1).json();
    let fields = summary.as_object_mut().unwrap();
    fields.retain(|name, _| !["seconds", "step_seconds", "path"].contains(&name.as_str()));
    for finding in summary["findings"].as_array_mut().unwrap() {
        finding.as_object_mut().unwrap().remove("path");
    }
    summary
}

fn plain() -> &'static Value {
    static PLAIN: std::sync::OnceLock<Value> = std::sync::OnceLock::new();
    PLAIN.get_or_init(|| results(Sandbox::new().ehfuzz(&format!("{CAMPAIGN} --jobs 1"))))
}

/// Starts a campaign in `out`, and waits until it has saved some results.
fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    let mut command = sandbox.command(&format!("{arguments} --out out"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let counted = || {
        let state = std::fs::read(sandbox.path("out/campaign.json")).unwrap_or_default();
        serde_json::from_slice::<Value>(&state).is_ok_and(|it| it["parts"][0]["next"] != 0)
    };
    while !counted() {
        assert_eq!(child.try_wait().unwrap(), None, "the campaign ended early");
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

fn signal(process: u32, signal: Signal) {
    kill_process(Pid::from_raw(process.cast_signed()).unwrap(), signal).unwrap();
}

fn workers(parent: &Child) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.id())).unwrap().flatten();
    let lists = threads.filter_map(|it| std::fs::read_to_string(it.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(|id| id.parse().unwrap()).collect()
}

#[test]
fn two_jobs_give_what_one_does() {
    assert_eq!(&results(Sandbox::new().ehfuzz(&format!("{CAMPAIGN} --jobs 2"))), plain());
}

#[test]
fn three_shards_merge_into_the_plain_run() {
    let sandbox = Sandbox::new();
    for part in 1..=3 {
        sandbox.ehfuzz(&format!("{CAMPAIGN} --shard {part}/3 --out {part}")).exits(1);
    }
    assert_eq!(&results(sandbox.ehfuzz("merge 3 1 2 --out all --json")), plain());
    sandbox.ehfuzz("replay all").exits(1);
    sandbox.ehfuzz("merge all 2 --out twice").exits(2).says("count twice");
}

#[test]
fn a_killed_run_resumes() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, CAMPAIGN);
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!(&results(sandbox.ehfuzz("run --out out --resume --no-reduce --json")), plain());
}

#[test]
fn ctrl_c_ends_with_the_summary_and_resumes() {
    let sandbox = Sandbox::new();
    let child = start(&sandbox, CAMPAIGN);
    signal(child.id(), Signal::INT);
    let stopped = Ran::from(child.wait_with_output().unwrap()).says("interrupted");
    assert!(stopped.json()["programs"].as_u64().unwrap() < 600);
    assert_eq!(&results(sandbox.ehfuzz(&format!("{CAMPAIGN} --out out --resume"))), plain());
}

#[test]
fn a_worker_that_is_killed_costs_nothing() {
    let sandbox = Sandbox::new();
    let child = start(&sandbox, &format!("{CAMPAIGN} --jobs 1"));
    signal(workers(&child)[0], Signal::KILL);
    assert_eq!(&results(child.wait_with_output().unwrap().into()), plain());
}

#[test]
fn a_program_that_kills_its_worker_is_saved_and_counted() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "run --seed 5 --programs 400 --jobs 1 --json");
    // The first kill has the batch tried again one program at a time, and the next hits one of those.
    while !sandbox.path("out/crashes").exists() && child.try_wait().unwrap().is_none() {
        for worker in workers(&child) {
            let _ = kill_process(Pid::from_raw(worker.cast_signed()).unwrap(), Signal::ABORT);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let summary = Ran::from(child.wait_with_output().unwrap()).exits(3).json();
    let lost = summary["inconclusive_reasons"]["harness-crash"].as_u64().unwrap();
    assert_eq!(summary["programs"], 400 - lost);
    let saved = std::fs::read_dir(sandbox.path("out/crashes")).unwrap().next().unwrap().unwrap();
    sandbox.ehfuzz(&format!("check {}", saved.path().display())).exits(0);
}

#[test]
fn a_full_disk_stops_the_run_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let child = start(&sandbox, CAMPAIGN);
    // The state is written beside its file first, and every write to this device finds it full.
    while std::os::unix::fs::symlink("/dev/full", sandbox.path("out/campaign.json.partial"))
        .is_err()
    {}
    Ran::from(child.wait_with_output().unwrap())
        .exits(2)
        .says("campaign.json")
        .says("No space left");
    assert_eq!(&results(sandbox.ehfuzz("run --out out --resume --no-reduce --json")), plain());
}

#[test]
fn a_folder_takes_one_campaign_and_one_process() {
    let sandbox = Sandbox::new();
    let mut child = start(&sandbox, "run --seed 1 --time 1h --jobs 1");
    sandbox.ehfuzz("run --out out --resume").exits(2).says("another ehfuzz");
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.ehfuzz("run --out out").exits(2).says("--resume");
    sandbox.ehfuzz("run --out out --resume --seed 2").exits(2).says("another --seed");
    let limit = sandbox.ehfuzz("run --out out --resume --compile-seconds 20");
    limit.exits(2).says("another --compile-seconds");
}
