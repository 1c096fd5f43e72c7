//! Campaigns find what is there, and nothing else.

use ehfuzz::Tester;
use ehfuzz_compiler::Fault;

use crate::common::Sandbox;

#[test]
fn a_correct_compiler_gives_no_finding_and_every_feature_runs() {
    let summary = Sandbox::new().ehfuzz("run --seed 1 --programs 3000 --json").exits(0).json();
    assert_eq!(summary["version"], 1);
    assert_eq!(summary["seed"], 1);
    assert_eq!(summary["findings"], serde_json::json!([]));
    assert_eq!((&summary["programs"], &summary["inconclusive"]), (&3000.into(), &0.into()));
    assert!(summary["executions"].as_u64().unwrap() > 3000 * 16);
    assert!(summary["audited_executions"].as_u64().unwrap() > 0);
    for (feature, counts) in summary["features"].as_object().unwrap() {
        assert!(counts["executed"].as_u64().unwrap() > 0, "{feature} never ran");
    }
    let pads = |key: &str| summary["pads"][key].as_f64().unwrap();
    assert!(pads("executed") >= 0.8 * pads("generated"));
    assert!(summary["behaviours"]["throw-in-handler"].as_u64().unwrap() >= 900);
}

#[test]
fn a_feature_that_never_ran_shows_as_a_gap() {
    let ran = Sandbox::new().ehfuzz("run --seed 1 --programs 20 --target x64-gnu").exits(0);
    let gaps = ran.stdout.lines().find(|line| line.starts_with("Gaps")).unwrap();
    assert!(gaps.contains("filter-resumes"), "{gaps}");
}

#[test]
fn every_planted_fault_is_found_and_described() {
    for fault in Fault::all() {
        let mut tester = Tester::with_faults(&[fault.name()]).unwrap();
        let found = (0..3000).find_map(|index| tester.test_generated(1, index).findings.pop());
        let found = found.unwrap_or_else(|| panic!("{fault} was not found"));
        assert!(found.description.lines().count() > 1, "{fault}: {}", found.description);
    }
}

#[test]
fn z3_compares_every_pass_run_when_asked() {
    let summary =
        Sandbox::new().ehfuzz("run --seed 1 --programs 24 --equiv --json").exits(0).json();
    let answers = summary["equivalence"].as_object().unwrap();
    assert!(answers.contains_key("proved") || answers.contains_key("bounded"), "{answers:?}");
}

#[test]
fn audit_covers_every_execution_when_asked() {
    let summary =
        Sandbox::new().ehfuzz("run --seed 2 --programs 64 --audit --json").exits(0).json();
    assert_eq!(summary["audited_executions"], summary["executions"]);
}

#[test]
fn wine_agrees_with_the_emulator() {
    let summary = Sandbox::new().ehfuzz("wine --seed 1 --programs 30 --json").exits(0).json();
    assert_eq!(summary["personalities"].as_object().unwrap().len(), 3, "{summary}");
    assert!(summary["same"].as_u64().unwrap() > 300);
}

#[test]
#[ignore = "needs 32-bit Wine: make test-wine32"]
fn wine32_agrees_with_the_emulator() {
    let summary =
        Sandbox::new().ehfuzz("wine --seed 1 --programs 30 --target x86 --json").exits(0).json();
    assert_eq!(summary["personalities"].as_object().unwrap().len(), 3, "{summary}");
    assert!(summary["same"].as_u64().unwrap() > 200);
}
