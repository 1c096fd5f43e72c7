//! The files with which one run of a compiled program is made under Wine, without ehfuzz.

mod driver;

use ehfuzz_compiler::{Options, Strategy, compile};
use ehfuzz_platform::{CxxAbi, Target};

use super::link::{GNU_LINKER, LLD_FLAGS, START, dlltool_flags, import_definitions};
use crate::case::{Case, Expectation};

/// Takes an object, and exits as `reproduce.sh` does.
pub const SCRIPT_FILE: &str = "run-on-wine.sh";
/// The line of the script that the commands which link replace.
const LINK_MARK: &str = "# LINK\n";

/// The known fault of Wine's that the run meets, if there is one.
pub fn wine_fault(case: &Case, run: &Expectation) -> Option<&'static str> {
    super::faults::explain(case, run, &[])
}

/// The built-in compiler's object of the program, with which the run must be right.
pub fn control(case: &Case) -> Option<Vec<u8>> {
    let mut module = case.module.clone();
    super::glue::expose(&mut module);
    compile(&module, &Options::new(case.recipe.target, Strategy::InFrame)).ok()
}

/// The files by name; none if the driver cannot make the run.
pub fn files(case: &Case, run: &Expectation) -> Option<Vec<(String, String)>> {
    let target = case.recipe.target;
    let (link, start) = match target.cxx_abi() {
        CxxAbi::Itanium => (link_with_mingw(), None),
        CxxAbi::Microsoft => (link_with_lld(target), Some(("start.c", START.to_owned()))),
    };
    let files = [
        ("driver.cpp", driver::write(case, run)?),
        ("driver.h", include_str!("driver.h").to_owned()),
        (SCRIPT_FILE, include_str!("run-on-wine.sh").replace(LINK_MARK, &link)),
    ];
    Some(files.into_iter().chain(start).map(|(name, text)| (name.to_owned(), text)).collect())
}

fn link_with_mingw() -> String {
    format!(
        "gxx=$(tool {GNU_LINKER}) || exit 125\n\
         \"$gxx\" -w -static -s program.obj \"$here/driver.cpp\" -o program.exe || exit 125\n"
    )
}

/// With no SDK, the import libraries are made from lists of names.
fn link_with_lld(target: Target) -> String {
    let (triple, machine) = (target.triple(), dlltool_flags(target).join(" "));
    let libraries = import_definitions(target).map(|(library, definition)| {
        format!(
            "cat >{library}.def <<'END'\n{definition}END\n\
             \"$dlltool\" {machine} -d {library}.def -l {library}.lib || exit 125\n"
        )
    });
    format!(
        "clang=$(tool clang) && link=$(tool lld-link) && dlltool=$(tool llvm-dlltool) || exit 125\n\
         \"$clang\" --target={triple} -w -c \"$here/driver.cpp\" -o driver.obj || exit 125\n\
         \"$clang\" --target={triple} -w -c \"$here/start.c\" -o start.obj || exit 125\n\
         {}\"$link\" {} /out:program.exe ./*.obj ./*.lib || exit 125\n",
        libraries.collect::<String>(),
        LLD_FLAGS.join(" ")
    )
}
