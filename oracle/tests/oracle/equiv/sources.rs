//! The IR of the programs in `corpus/real`, before any pass.

use super::corpus;
use crate::{GNU, X64, X86, tool};

const LINUX: &str = "x86_64-unknown-linux-gnu";

/// One way to compile one file.
pub(super) struct Build {
    pub file: &'static str,
    pub triple: &'static str,
    /// Whether the front end prepares for an optimiser, with lifetimes and metadata.
    pub annotated: bool,
}

/// The files that need a standard library are built where there is one.
pub(super) fn builds() -> Vec<Build> {
    let files: [(_, &[_]); 5] = [
        ("classes.cpp", &[LINUX, X64, GNU, X86]),
        ("library.cpp", &[LINUX, GNU]),
        ("services.cpp", &[LINUX, GNU]),
        ("library.rs", &[LINUX]),
        ("services.rs", &[LINUX]),
    ];
    let targets = files
        .into_iter()
        .flat_map(|(file, triples)| triples.iter().map(move |&triple| (file, triple)));
    targets
        .flat_map(|(file, triple)| [false, true].map(|annotated| Build { file, triple, annotated }))
        .collect()
}

impl Build {
    pub(super) fn is_rust(&self) -> bool {
        self.file.ends_with(".rs")
    }

    pub(super) fn kind(&self) -> &'static str {
        match (self.is_rust(), self.triple) {
            (true, _) => "Rust",
            (false, LINUX) => "C++ for Linux",
            (false, _) => "C++ for Windows",
        }
    }

    pub(super) fn label(&self) -> String {
        format!("{}-{}-{}", self.file, self.triple, if self.annotated { "O2" } else { "O0" })
    }

    pub(super) fn text(&self) -> String {
        let source = std::fs::read_to_string(corpus("real").join(self.file)).unwrap();
        let command = match (self.is_rust(), self.annotated) {
            (true, false) => "rustc -Copt-level=0 -Cdebug-assertions=off",
            (true, true) => "rustc -Copt-level=2 -Cno-prepopulate-passes",
            (false, false) => "clang-22 -O0 -Xclang -disable-O0-optnone",
            (false, true) => "clang-22 -O2 -Xclang -disable-llvm-passes",
        };
        let rest = match self.is_rust() {
            true => "--edition=2021 --crate-type=lib -Ccodegen-units=1 --emit=llvm-ir",
            false => "-x c++ -std=c++17 -S -emit-llvm",
        };
        let line = format!("{command} {rest} --target={} -o - -", self.triple);
        let words: Vec<_> = line.split(' ').collect();
        tool(words[0], &words[1..], &source)
    }
}

/// What `opt` makes of `text`. Its release is that of rustc's LLVM.
pub(super) fn opt(text: &str, passes: &str) -> String {
    tool("opt-22", &["-S", "-passes", passes], text)
}
