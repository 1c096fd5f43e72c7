//! `exhaust` tests each small program once, however it is shared out.

use serde_json::{Value, json};

use crate::common::Sandbox;

const TINY: &str = "exhaust --pads 2 --invokes 2 --phis 1";

fn counts(summary: &Value) -> [&Value; 4] {
    ["programs", "executions", "exhaust", "equivalence"].map(|key| &summary[key])
}

#[test]
fn shards_and_a_resumed_run_test_what_one_run_does() {
    let sandbox = Sandbox::new();
    let whole = sandbox.ehfuzz(&format!("{TINY} --json")).exits(0).says("All 590 programs").json();
    let reached = json!([{"pads": 2, "invokes": 2, "phis": 1, "programs": 590, "tested": 590}]);
    assert_eq!((&whole["exhaust"], &whole["programs"]), (&reached, &590.into()));
    assert!(whole["equivalence"]["proved"].as_u64().unwrap() > 0);

    sandbox.ehfuzz(&format!("{TINY} --shard 1/2 --out one")).exits(0).says("Only 334 of the 590");
    sandbox.ehfuzz(&format!("{TINY} --shard 2/2 --out two --time 0s")).exits(3);
    sandbox.ehfuzz("exhaust --resume --out two --phis 2").exits(2).says("another --pads");
    sandbox.ehfuzz("exhaust --resume --out two").exits(0);
    sandbox.ehfuzz("run --resume --out two --programs 9999").exits(0).says("Only 256 of");
    let merged = sandbox.ehfuzz("merge one two --out all --json").exits(0).json();
    assert_eq!(counts(&merged), counts(&whole));
    sandbox.ehfuzz("report all").exits(0);
    assert!(sandbox.read("all/report.html").contains("All 590 programs"));
}

#[test]
fn a_planted_fault_is_found_and_its_finding_replays() {
    let sandbox = Sandbox::new();
    let found = sandbox.ehfuzz(&format!("{TINY} --inject rbp-not-reset --fail-fast --json"));
    let summary = found.exits(1).json();
    let folder = summary["findings"][0]["path"].as_str().unwrap();
    assert!(sandbox.read(format!("{folder}/report.md")).contains("of those with up to 2 pads"));
    sandbox.ehfuzz(&format!("replay {folder}")).exits(1);
}

#[test]
fn what_cannot_be_listed_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ehfuzz("exhaust --pads 0").exits(2).says("--pads");
    sandbox.ehfuzz("exhaust --subject gcc").exits(2).says("compiles source");
    sandbox.ehfuzz("run --programs 1 --out random").exits(0);
    sandbox.ehfuzz("exhaust --resume --out random").exits(2).says("has random programs");
}

#[test]
#[ignore = "slow"]
fn slow_the_default_size_finds_a_fault_of_llvms() {
    // One form of `win-eh-prepare-overwrites-phi` has no remedy, and so is new.
    let summary = Sandbox::new().ehfuzz("exhaust --subject llvm-22 --json").exits(1).json();
    let findings = summary["findings"].as_array().unwrap();
    assert!(findings.iter().any(|it| it["known_as"] == "win-eh-prepare-poison"), "{summary}");
}
