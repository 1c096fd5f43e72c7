//! Builds the library that `tools::resident` preloads into a compiler.

const SOURCE: &str = "src/tools/resident.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let folder = std::env::var("OUT_DIR").expect("cargo names the folder");
    let mut compiler = cc::Build::new().get_compiler().to_command();
    compiler.args(["-shared", "-fPIC", SOURCE, "-ldl", "-o", &format!("{folder}/resident.so")]);
    assert!(compiler.status().expect("the C compiler starts").success(), "{SOURCE} does not build");
}
