//! What users stored with a release still opens, whole. The campaigns in `corpus/release` were written
//! by a build of that release, and are never made again.

use std::path::Path;

use serde_json::Value;

use crate::common::{Sandbox, corpus, run};

/// Each campaign, with the number of its programs and the ids of its findings.
const CAMPAIGNS: [(&str, u64, &[&str]); 4] = [
    ("builtin", 32, &["1cdc8b11"]),
    ("llvm", 8, &["0660f73a", "9abf9650"]),
    ("clang", 24, &["3533ae8a", "4aa0c088", "5a2a19de"]),
    ("command", 6, &["191be828"]),
];

fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    run(sandbox.tool("cp", "-r").arg(corpus("release/23052a8/.")).arg(".")).exits(0);
    sandbox
}

fn ids(summary: &Value) -> Vec<&str> {
    let findings = summary["findings"].as_array().unwrap();
    let mut ids: Vec<_> = findings.iter().map(|it| it["id"].as_str().unwrap()).collect();
    ids.sort_unstable();
    ids
}

fn finding<'a>(summary: &'a Value, id: &str) -> &'a Value {
    let mut findings = summary["findings"].as_array().unwrap().iter();
    findings.find(|it| it["id"] == id).unwrap_or_else(|| panic!("no {id} in {summary}"))
}

/// Asserts that a finding's folder still has each program that it was stored with.
fn assert_whole(sandbox: &Sandbox, campaign: &str, id: &str, folder: &Path) {
    let old = corpus("release/23052a8").join(campaign).join("findings").join(id);
    for file in old.read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let new = sandbox.read(folder.join(&name));
        if name.starts_with("original.") {
            assert_eq!(new, std::fs::read_to_string(file.path()).unwrap(), "{id}/{name}");
        }
    }
}

#[test]
fn each_campaign_is_reported() {
    let sandbox = stored();
    for (name, programs, found) in CAMPAIGNS {
        sandbox.ehfuzz(&format!("report {name}")).exits(0);
        let summary: Value =
            serde_json::from_str(&sandbox.read(format!("{name}/summary.json"))).unwrap();
        assert_eq!((summary["programs"].as_u64(), &ids(&summary)[..]), (Some(programs), found));
        for page in ["report.html", "junit.xml"].map(|it| sandbox.read(format!("{name}/{it}"))) {
            let class =
                |id| finding(&summary, id)["signature"].as_str().unwrap().rsplit(": ").next();
            assert!(found.iter().all(|id| page.contains(class(id).unwrap())), "{page}");
        }
    }
}

#[test]
fn each_finding_replays_under_its_own_id() {
    let sandbox = stored();
    for (name, _, found) in CAMPAIGNS {
        for &id in found {
            let replayed =
                sandbox.ehfuzz(&format!("replay {name}/findings/{id} --no-known --json"));
            assert_eq!(ids(&replayed.exits(1).json()), [id]);
        }
    }
}

#[test]
fn a_finding_is_reduced_further() {
    let sandbox = stored();
    sandbox.ehfuzz("reduce builtin/findings/1cdc8b11").exits(0);
    assert_whole(&sandbox, "builtin", "1cdc8b11", Path::new("builtin/findings/1cdc8b11"));
    sandbox.ehfuzz("replay builtin/findings/1cdc8b11").exits(1);
}

#[test]
fn the_known_list_keeps_its_meaning() {
    let sandbox = stored();
    let replay = |id| sandbox.ehfuzz(&format!("replay llvm/findings/{id} --known known.json"));
    replay("0660f73a").exits(0).says("known as stored-with-the-release");
    replay("9abf9650").exits(1);
}

#[test]
fn the_campaigns_merge() {
    let sandbox = stored();
    let merge = "merge builtin llvm clang command --known known.json --out all --json";
    let summary = sandbox.ehfuzz(merge).exits(1).json();
    assert_eq!(summary["programs"], CAMPAIGNS.iter().map(|it| it.1).sum::<u64>());
    assert_eq!(finding(&summary, "0660f73a")["known_as"], "stored-with-the-release");
    for (name, _, found) in CAMPAIGNS {
        for id in found {
            assert_whole(
                &sandbox,
                name,
                id,
                Path::new(finding(&summary, id)["path"].as_str().unwrap()),
            );
        }
    }
    sandbox.ehfuzz("report all").exits(0);
}

#[test]
fn each_campaign_resumes_and_loses_nothing() {
    let sandbox = stored();
    for (name, programs, found) in CAMPAIGNS {
        let before: Value =
            serde_json::from_str(&sandbox.read(format!("{name}/campaign.json"))).unwrap();
        let more = programs + 2;
        let resume = format!("run --resume --out {name} --programs {more} --no-known --no-reduce");
        let ran = sandbox.ehfuzz(&format!("{resume} -j1 --json")).exits(1);
        let summary = ran.json();
        let count = |value: &Value| value.as_u64().unwrap();
        assert_eq!(count(&summary["programs"]) + count(&summary["inconclusive"]), more);
        for &id in found {
            assert!(
                count(&finding(&summary, id)["count"]) >= count(&before["findings"][id]["count"])
            );
            assert_whole(&sandbox, name, id, &Path::new(name).join("findings").join(id));
        }
        assert_eq!(ran.stderr.contains("generator"), ehfuzz_gen::VERSION > 1, "{ran:?}");
    }
}
