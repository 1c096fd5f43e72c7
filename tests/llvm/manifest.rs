//! The manifest of known faults, against the real tools and against the manual.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::llvm::releases;
use crate::common::{Sandbox, corpus, corpus_files};
use crate::fault;

/// It reads outside a table, so no test can count on its crash.
const CRASHES_BY_LUCK: &str = "async-delete-in-except";

pub(crate) fn faults() -> Vec<Value> {
    let list: Value =
        serde_json::from_str(include_str!("../../corpus/known-findings.json")).unwrap();
    list["findings"].as_array().unwrap().clone()
}

pub(crate) fn subjects(place: &Value) -> Vec<&str> {
    place["subjects"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

fn is_llvms(entry: &Value) -> bool {
    subjects(entry).iter().all(|subject| subject.starts_with("llvm-"))
}

pub(crate) fn has_ir_file(entry: &Value) -> bool {
    is_llvms(entry) && entry["name"] != CRASHES_BY_LUCK
}

/// The options of `diff` that show the fault on its file.
pub(crate) fn options(name: &str) -> String {
    options_in(&std::fs::read_to_string(corpus(&format!("llvm-faults/{name}.ll"))).unwrap())
}

fn options_in(text: &str) -> String {
    text.lines().find_map(|line| line.strip_prefix("; options: ")).unwrap().to_owned()
}

#[test]
fn each_known_finding_shows_on_its_file_in_each_version_that_it_names() {
    let sandbox = Sandbox::new();
    let installed: Vec<_> = releases().iter().map(|release| format!("llvm-{release}")).collect();
    for entry in faults() {
        let field = |name: &str| entry[name].as_str().unwrap();
        if !has_ir_file(&entry) {
            continue;
        }
        let (file, options) = (format!("{}.ll", field("name")), options(field("name")));
        // A pass that `llc` runs may show the fault in `opt` too.
        let also = entry.get("also").map(|also| {
            let passes = format!("--passes={}", also["stage"].as_str().unwrap());
            (also, options.replace("--passes=", &passes))
        });
        for (place, options) in also.into_iter().chain([(&entry, options)]) {
            for subject in
                subjects(place).into_iter().filter(|&it| installed.iter().any(|own| own == it))
            {
                let call = format!("diff {} --subject {subject} {options}", fault(&file));
                let found = sandbox.ehfuzz(&call).exits(1).stdout;
                let stage = place["stage"].as_str().unwrap();
                let start = format!("{}: {subject}, {stage}", field("kind"));
                let fits = |it: &str| it.contains(&start) && it.ends_with(field("class"));
                assert!(found.lines().any(fits), "{file}: {found}");
            }
        }
    }
}

#[test]
fn another_form_of_a_known_fault_gets_its_name() {
    let (sandbox, known) = (Sandbox::new(), corpus("known-findings.json"));
    for name in corpus_files("findings/forms", "ll") {
        let file = corpus(&format!("findings/forms/{name}.ll"));
        let options = options_in(&sandbox.read(&file));
        let (file, known) = (file.display(), known.display());
        let call = format!("diff '{file}' --subject llvm-22 {options} --known '{known}' --json");
        assert_eq!(sandbox.ehfuzz(&call).exits(0).json()["findings"][0]["known_as"], name);
    }
}

#[test]
fn each_fault_of_a_source_compiler_shows_on_its_file() {
    let (sandbox, known) = (Sandbox::new(), corpus("known-findings.json"));
    let clangs = releases().iter().map(|release| format!("clang-{release}")).collect::<Vec<_>>();
    let compilers = [clangs, vec![gcc_name()]].concat();
    let installed = |it: &&str| compilers.iter().any(|own| own == it);
    let mut shown = 0;
    for entry in faults().iter().filter(|it| !is_llvms(it)) {
        let name = entry["name"].as_str().unwrap();
        let folder = if name.starts_with("gcc-") { "gcc-faults" } else { "clang-faults" };
        let file = corpus(&format!("{folder}/{name}.cpp"));
        let text = sandbox.read(&file);
        let options = text.lines().find_map(|line| line.strip_prefix("// options: ")).unwrap();
        let Some(subject) = subjects(entry).into_iter().rfind(installed) else { continue };
        let (file, known) = (file.display(), known.display());
        let call = format!("diff '{file}' --subject {subject} {options} --known '{known}' --json");
        let found = sandbox.ehfuzz(&call).exits(0).json();
        let found = found["findings"].as_array().unwrap();
        assert!(found.iter().any(|it| it["known_as"] == name), "{name}: {found:?}");
        shown += 1;
    }
    assert!(shown >= 20, "only {shown} faults are of an installed compiler");
}

/// The name of `g++` as a subject.
fn gcc_name() -> String {
    let version = std::process::Command::new("g++").arg("-dumpversion").output().unwrap().stdout;
    format!("gcc-{}", String::from_utf8(version).unwrap().trim().split('.').next().unwrap())
}

/// The cell of each row of the manual's tables that have a `name` and this column, with that name.
fn column(title: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/faults")).unwrap();
    let pages: Vec<_> =
        pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap()).collect();
    for table in pages.iter().flat_map(|page| page.split("\n\n")) {
        let mut rows = table.lines().map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
        let head = rows.next().filter(|head| head.get(1) == Some(&"name")).unwrap_or_default();
        if let Some(at) = head.iter().position(|&it| it == title) {
            found.extend(rows.skip(1).map(|row| (row[1].replace('`', ""), row[at].to_owned())));
        }
    }
    found.sort();
    found
}

#[test]
fn the_manual_says_what_the_manifest_says() {
    let faults = faults();
    let stated = |cell: &dyn Fn(&Value) -> Option<String>| {
        let cells = faults.iter().filter_map(|it| Some((it["name"].as_str()?.into(), cell(it)?)));
        Vec::from_iter(cells.collect::<BTreeSet<(String, String)>>())
    };
    let releases = |it: &Value| match subjects(it) {
        all if all == ["llvm-16", "llvm-19", "llvm-22"] => Some("all".to_owned()),
        some => {
            Some(some.iter().filter_map(|it| it.rsplit('-').next()).collect::<Vec<_>>().join(", "))
        }
    };
    assert_eq!(column("releases"), stated(&releases));
    assert_eq!(column("flag"), stated(&|it| Some(format!("`{}`", it["flag"].as_str()?))));

    let link =
        |(name, cell): (String, String)| Some((name, cell.split(['(', ')']).nth(1)?.to_owned()));
    let links: Vec<_> = column("report").into_iter().filter_map(link).collect();
    assert_eq!(links, stated(&|it| Some(it["report"].as_str()?.to_owned())));

    let stage = |it: &Value| {
        let stage = it.get("also").unwrap_or(it)["stage"].as_str()?;
        Some(if is_llvms(it) { stage.replace("back end", "llc") } else { stage.to_owned() })
    };
    let stages = BTreeMap::from_iter(stated(&stage));
    for (name, cell) in column("where") {
        assert!(cell.replace('`', "").starts_with(&stages[&name]), "{name}: {cell}");
    }
}
