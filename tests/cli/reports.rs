//! The page and the JUnit XML.

use crate::common::{Sandbox, corpus, run};

#[test]
fn a_programs_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.ehfuzz("run --seed 3 --inject rbp-not-reset --fail-fast --out out").exits(1);
    let hostile = "</pre></svg><script>alert(1)</script>]]>```";
    for finding in sandbox.path("out/findings").read_dir().unwrap().flatten() {
        let program = std::fs::read_to_string(finding.path().join("reduced.ll")).unwrap();
        let renamed = program
            .replace("%entry", &format!("%\"{hostile}\""))
            .replace("entry:", &format!("\"{hostile}\":"));
        std::fs::write(finding.path().join("reduced.ll"), renamed).unwrap();
        std::fs::write(finding.path().join("report.md"), format!("{hostile}\u{1}")).unwrap();
    }
    sandbox.ehfuzz("report out").exits(0).says("report.html");

    let page = sandbox.read("out/report.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("http"));
    for part in ["<svg", "edge unwind", "<circle", "Feature coverage", "Throughput"] {
        assert!(page.contains(part), "no `{part}`");
    }
    let failures =
        run(&mut sandbox.tool("xmllint", "--xpath 'string(//failure)' out/junit.xml")).exits(0);
    assert!(failures.stdout.starts_with(hostile));
}

#[test]
fn a_clean_campaign_has_one_passing_test() {
    let sandbox = Sandbox::new();
    sandbox.ehfuzz("run --seed 1 --programs 10 --out out").exits(0);
    sandbox.ehfuzz("report out").exits(0);
    assert!(sandbox.read("out/junit.xml").contains(r#"tests="1" failures="0""#));
    assert!(sandbox.read("out/summary.json").contains(r#""programs": 10"#));
    sandbox.ehfuzz("report .").exits(2).says("not a campaign");
}

#[test]
fn gnu_parallel_runs_the_shards_of_one_campaign() {
    let sandbox = Sandbox::new();
    let mut script =
        sandbox.tool(corpus("../scripts/sharded.sh"), "out 3 1 --programs 100 --jobs 1");
    run(script.env("EHFUZZ", env!("CARGO_BIN_EXE_ehfuzz"))).exits(0).says("Seed 1: 100 programs");
}
