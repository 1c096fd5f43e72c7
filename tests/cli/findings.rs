//! A finding's life: found, reduced, read, replayed, and kept as a test.

use crate::common::{Sandbox, corpus};

/// The folder of the first finding of a planted fault.
fn find(sandbox: &Sandbox, options: &str) -> (String, serde_json::Value) {
    let run = format!("run --seed 3 --inject rbp-not-reset --fail-fast --json {options}");
    let finding = sandbox.ehfuzz(&run).exits(1).json()["findings"][0].take();
    (finding["path"].as_str().unwrap().to_owned(), finding)
}

#[test]
fn a_finding_is_reduced_and_reported() {
    let sandbox = Sandbox::new();
    let (folder, finding) = find(&sandbox, "");
    assert_eq!((&finding["kind"], &finding["known"]), (&"mismatch".into(), &false.into()));
    assert!(finding["instructions"]["reduced"].as_u64().unwrap() <= 25, "{finding}");
    let report = sandbox.read(format!("{folder}/report.md"));
    for part in
        ["expected", "## Program", "## What the unwinder did", "## Code and tables", "seed 3"]
    {
        assert!(report.contains(part), "no `{part}` in {report}");
    }
    sandbox.ehfuzz(&format!("check {folder}/reduced.ll")).exits(0);
    sandbox.ehfuzz(&format!("diff {folder}/reduced.ll")).exits(0);
    let command = report.lines().find_map(|line| line.strip_prefix("ehfuzz ")).unwrap();
    crate::common::run(sandbox.command(command).current_dir(sandbox.path(&folder))).exits(1);
}

#[test]
fn a_finding_stands_alone() {
    let sandbox = Sandbox::new();
    let (folder, finding) = find(&sandbox, "--no-reduce");
    std::fs::rename(sandbox.path(folder), sandbox.path("moved")).unwrap();
    let replayed = sandbox.ehfuzz("replay moved --json").exits(1).json();
    assert_eq!(replayed["findings"][0]["signature"], finding["signature"]);
    sandbox.ehfuzz("replay moved --subject builtin").exits(0).says("every lane agrees");

    let first = sandbox.ehfuzz("reduce moved/original.ll --inject rbp-not-reset").exits(0);
    let second = sandbox.ehfuzz("reduce moved/original.ll --inject rbp-not-reset").exits(0);
    assert_eq!(first.stdout, second.stdout);
    sandbox.ehfuzz("reduce moved -o small.ll").exits(0);
    assert_eq!(sandbox.read("small.ll"), sandbox.read("moved/reduced.ll"));

    sandbox.ehfuzz("keep moved --name kept").exits(0);
    sandbox.ehfuzz("keep moved --name kept.ll").exits(2).says("exists already");
    let kept = sandbox.read("corpus/regressions/kept.ll");
    let options = kept.lines().next().unwrap().strip_prefix("; diff: ").unwrap();
    let expected = kept.lines().nth(1).unwrap().strip_prefix("; expect: ").unwrap();
    sandbox.ehfuzz(&format!("diff corpus/regressions/kept.ll {options}")).exits(1).says(expected);
}

#[test]
fn a_program_that_does_not_fail_is_not_reduced() {
    let file = corpus("ir/valid-invoke-result.ll");
    crate::common::run(Sandbox::new().command("reduce").arg(file))
        .exits(2)
        .says("nothing to reduce");
}

#[test]
fn a_program_that_breaks_two_rules_keeps_its_signature_when_it_is_saved() {
    let sandbox = Sandbox::new();
    let run =
        "run --seed 1 --programs 41 --no-reduce --json --inject inlined-without-bundle --out out";
    let ids = |arguments| {
        let summary = sandbox.ehfuzz(arguments).exits(1).json();
        let ids = summary["findings"].as_array().unwrap().iter().map(|it| it["id"].to_string());
        ids.collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(ids(run), ids("replay out --json"));
}

#[test]
fn two_faults_are_two_findings() {
    let signatures = |faults: &str| {
        let run = format!("run --seed 1 --programs 400 --no-reduce --json --inject {faults}");
        let summary = Sandbox::new().ehfuzz(&run).exits(1).json();
        let findings = summary["findings"].as_array().unwrap().iter();
        findings.map(|it| it["signature"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let (one, other) = (signatures("rbp-not-reset"), signatures("stale-captured-value"));
    let both = signatures("rbp-not-reset,stale-captured-value");
    assert!(both.iter().any(|it| one.contains(it) && !other.contains(it)), "{both:?}");
    assert!(both.iter().any(|it| other.contains(it) && !one.contains(it)), "{both:?}");
}

#[test]
fn an_artifact_replays_and_reduces() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("artifacts")).unwrap();
    for seed in corpus("seeds/generator").read_dir().unwrap().flatten() {
        std::fs::copy(seed.path(), sandbox.path("artifacts").join(seed.file_name())).unwrap();
    }
    sandbox.ehfuzz("replay artifacts").exits(0);
    let found = sandbox.ehfuzz("replay artifacts --inject rbp-not-reset --json").exits(1).json();
    let artifact = found["findings"][0]["path"].as_str().unwrap();
    sandbox.ehfuzz(&format!("reduce {artifact} --inject rbp-not-reset -o small.ll")).exits(0);
    assert!(sandbox.read("small.ll").lines().count() < 40);
    sandbox.ehfuzz("diff small.ll --inject rbp-not-reset").exits(1);
}

#[test]
fn a_finding_keeps_the_target_that_was_asked_for() {
    let program = "declare i64 @get()
        define i64 @f() {\n %a = call i64 @get()\n %b = call i64 @get()
        %sum = add i64 %b, -1\n ret i64 %sum\n }";
    for triple in ["", "target triple = \"x86_64-pc-windows-msvc\"\n"] {
        let sandbox = Sandbox::new();
        sandbox.write("case.ll", format!("{triple}{program}"));
        let reduce = "reduce case.ll --target x86 --inject carry-dropped --out out";
        sandbox.ehfuzz(reduce).exits(0).says("i686-pc-windows-msvc").says(" instructions, from 4");
        let replayed = sandbox.ehfuzz("replay out --json").exits(1).json();
        assert!(
            replayed["findings"][0]["instructions"]["original"].as_u64() < Some(4),
            "{replayed}"
        );
    }
}

#[test]
fn a_replay_keeps_the_options_that_are_not_given() {
    let sandbox = Sandbox::new();
    let (folder, _) = find(&sandbox, "--no-reduce");
    sandbox.ehfuzz(&format!("replay {folder} --compile-seconds 20")).exits(1);
    sandbox.ehfuzz(&format!("replay {folder} --inject carry-dropped")).exits(0);
    let mut inside = sandbox.command("replay finding.json");
    crate::common::run(inside.current_dir(sandbox.path(&folder))).exits(1);
}

#[test]
fn a_replay_makes_the_checks_that_are_asked_for() {
    let sandbox = Sandbox::new();
    let (folder, _) = find(&sandbox, "--no-reduce");
    let replay = format!("replay {folder} --audit --equiv --out again --json");
    let again = sandbox.ehfuzz(&replay).exits(1).json()["findings"][0]["path"].take();
    let record = sandbox.read(format!("{}/finding.json", again.as_str().unwrap()));
    assert!(record.contains("\"audit\": true") && record.contains("\"equiv\": true"), "{record}");
}
