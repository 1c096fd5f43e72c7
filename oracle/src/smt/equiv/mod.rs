//! Does one version of a function refine another, under every throw schedule?
//!
//! Both versions run symbolically, in lock step from one event call to the next ([`product`]). At
//! each call they get the same unknown result, and the run forks once for each thing that the call
//! may throw. So the stack, the type of each exception and the runtime's decisions stay concrete
//! ([`machine`]), and only data is symbolic. Runs that meet again are merged. Each way in which the
//! versions could part becomes an obligation; [`conclude`] hands those to z3, and [`witness`] replays
//! a model in the interpreter.

mod conclude;
mod guard;
mod machine;
mod observe;
mod product;
mod verdict;
mod witness;
mod world;

use ehfuzz_ir::{FuncId, Function, Linkage, Module, SymbolIndex, Target};

pub use verdict::{
    Equivalence, FunctionEquivalence, InitialValue, Refutation, Unknown, Unmodelled,
};

use super::term::Side;
use machine::Program;

/// The limits of [`Solver::equiv`](super::Solver::equiv), and what it looks at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EquivOptions {
    /// How often a loop may repeat, and a function call itself.
    pub bound: u32,
    /// The work allowed for one function, in z3's units. It also limits the size of the formula.
    pub rlimit: u32,
    /// The one function to compare; by default, each that other modules can call.
    pub function: Option<String>,
    /// The target; by default, that of the first module's triple.
    pub target: Option<Target>,
}

impl Default for EquivOptions {
    fn default() -> EquivOptions {
        EquivOptions { bound: 4, rlimit: 30_000_000, function: None, target: None }
    }
}

impl EquivOptions {
    /// Small limits, for use on many programs.
    pub fn quick() -> EquivOptions {
        EquivOptions { bound: 2, rlimit: 1_000_000, ..EquivOptions::default() }
    }
}

/// The two versions of one function.
struct Problem<'m> {
    before: &'m Program<'m>,
    after: &'m Program<'m>,
    entries: [FuncId; 2],
    options: &'m EquivOptions,
}

pub(super) fn equiv(
    before: &Module,
    after: &Module,
    options: &EquivOptions,
) -> Vec<FunctionEquivalence> {
    let programs = prepare(before, after, options);
    let names = SymbolIndex::new(after);
    let counterpart = |function: &Function| counterpart(function, after, &names);
    let compared = before.definitions().filter(|(_, function)| match &options.function {
        Some(name) => function.name() == name,
        None => is_entry(function, counterpart(function)),
    });
    let verdicts = compared.map(|(id, function)| {
        let verdict = programs.as_ref().map_err(Clone::clone).and_then(|[before, after]| {
            let entries = [id, counterpart(function)?];
            let problem = Problem { before, after, entries, options };
            Ok(conclude::verdict(&problem))
        });
        FunctionEquivalence {
            name: function.name().to_owned(),
            verdict: verdict.unwrap_or_else(Equivalence::Unknown),
        }
    });
    verdicts.collect()
}

/// A pass may change a local function in any way that its callers cannot tell, and may drop an
/// unused inline one.
fn is_entry(function: &Function, counterpart: Result<FuncId, Unknown>) -> bool {
    use Linkage::{AvailableExternally, Linkonce, LinkonceOdr};
    match function.symbol.linkage {
        AvailableExternally | Linkonce | LinkonceOdr => counterpart != Err(Unknown::Missing),
        linkage => !linkage.is_local(),
    }
}

fn counterpart(
    function: &Function,
    after: &Module,
    names: &SymbolIndex<'_>,
) -> Result<FuncId, Unknown> {
    let defined =
        names.function(function.name()).filter(|&id| !after.functions[id].is_declaration());
    let id = defined.ok_or(Unknown::Missing)?;
    (after.functions[id].signature == function.signature).then_some(id).ok_or(Unknown::Signature)
}

fn prepare<'m>(
    before: &'m Module,
    after: &'m Module,
    options: &EquivOptions,
) -> Result<[Program<'m>; 2], Unknown> {
    // Other x86-64 systems lay out memory as MinGW does, and share its landingpads.
    let target_of = |module: &Module| match &module.triple {
        None => Some(Target::DEFAULT),
        Some(triple) => module.target().or_else(|| {
            let (arch, _) = triple.split_once('-')?;
            Target::from_triple(&format!("{arch}-w64-windows-gnu"))
        }),
    };
    let common = target_of(before).filter(|&target| target_of(after) == Some(target));
    let target = options.target.or(common).ok_or(Unknown::Target)?;
    if [before, after].iter().any(|module| !ehfuzz_ir::verify(module).is_empty()) {
        return Err(Unknown::Invalid);
    }
    Ok([Program::new(before, target, Side::Before), Program::new(after, target, Side::After)])
}
