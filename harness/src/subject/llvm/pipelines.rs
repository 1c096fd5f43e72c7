//! The passes to try, and whole pipelines. None of them may change what a program does, or its ABI.

use ehfuzz_ir::Target;
use rand::Rng;

use super::covering::{Choice, Design, Part};
use super::flags::{self, UNOPTIMISED};
use super::mixed::{self, MIXED};
use crate::{Pipeline, seed};

const LEVELS: [&str; 6] =
    ["default<O2>", "default<O2>", "default<O1>", "default<O3>", "default<Os>", "default<Oz>"];

/// Passes that move, copy or remove pads or unwind edges, or must know how values cross them.
const PASSES: [&str; 47] = [
    "cgscc(argpromotion)",
    "cgscc(function-attrs)",
    "cgscc(inline)",
    "deadargelim",
    "globalopt",
    "hotcoldsplit",
    "ipsccp",
    "partial-inliner",
    "function(adce)",
    "function(bdce)",
    "function(break-crit-edges)",
    "function(callsite-splitting)",
    "function(consthoist)",
    "function(correlated-propagation)",
    "function(dse)",
    "function(early-cse<memssa>)",
    "function(gvn)",
    "function(gvn-hoist)",
    "function(gvn-sink)",
    INSTCOMBINE,
    "function(instsimplify)",
    "function(jump-threading)",
    "function(lcssa)",
    "function(loop(indvars))",
    "function(loop(loop-deletion))",
    "function(loop(loop-reduce))",
    "function(loop(loop-rotate))",
    "function(loop(loop-simplifycfg))",
    "function(loop-mssa(licm))",
    "function(loop-mssa(simple-loop-unswitch<nontrivial>))",
    "function(loop-simplify)",
    "function(loop-unroll<O3>)",
    "function(mem2reg)",
    "function(memcpyopt)",
    "function(mergereturn)",
    "function(mldst-motion)",
    "function(reassociate)",
    REG2MEM,
    "function(sccp)",
    "function(simplifycfg)",
    "function(simplifycfg<hoist-common-insts;sink-common-insts>)",
    "function(simplifycfg<switch-to-lookup;forward-switch-cond;no-keep-loops>)",
    "function(sink)",
    "function(speculative-execution)",
    "function(sroa)",
    "function(tailcallelim)",
    WIN_EH_PREPARE,
];

/// Passes that rewrite the most around pads. A random list has one of them more often.
const FAVOURITES: [&str; 4] = [REG2MEM, "cgscc(inline)", "function(simplifycfg)", "function(sroa)"];
const REG2MEM: &str = "function(reg2mem)";

/// From this release on, `instcombine` by name fails if a second round would change anything.
const FIXPOINT_SINCE: u32 = 18;
const INSTCOMBINE: &str = "function(instcombine<no-verify-fixpoint>)";
const OLD_INSTCOMBINE: &str = "function(instcombine)";

/// `llc` always runs this one. Where `opt` can too, its output can be judged.
pub(super) const WIN_EH_PREPARE: &str = "function(win-eh-prepare)";

const MAX_PASSES: usize = 6;

/// A covering design starts afresh after this many pipelines, so that none takes long to work out.
const DESIGN_LENGTH: u64 = 128;

/// Every pass that a pipeline for LLVM `major` may have.
pub(super) fn all_passes(major: u32) -> Vec<String> {
    spelled(&[&LEVELS[1..], &PASSES].concat(), &[""; 0], major).passes
}

/// A pipeline for LLVM `major`. A mixed one has no passes, since `opt` would see half a program.
pub(super) fn random(rng: &mut impl Rng, major: u32, target: Target) -> Pipeline {
    let mut flags = flags::random(rng, target);
    let passes = match rng.random_range(0..10) {
        0 => Vec::new(),
        1 => {
            flags.extend(mixed::is_possible(target).then_some(MIXED));
            Vec::new()
        }
        2..=4 => vec![pick(rng, &LEVELS)],
        5 => [random_passes(rng), vec![pick(rng, &LEVELS)]].concat(),
        _ => random_passes(rng),
    };
    spelled(&passes, &flags, major)
}

/// A list of passes, with no flags.
pub(super) fn random_list(rng: &mut impl Rng, major: u32) -> Pipeline {
    spelled(&random_passes(rng), &[""; 0], major)
}

/// The pipeline with this number in a campaign's covering designs for `target`.
pub(super) fn covering(campaign_seed: u64, number: u64, major: u32, target: Target) -> Pipeline {
    let seed = seed::program_seed(campaign_seed, number / DESIGN_LENGTH);
    let mut design = Design::new(choices(target), seed::rng(seed, target.triple()));
    let taken = design.nth((number % DESIGN_LENGTH) as usize).expect("a design has no end");
    let words = |part| taken.iter().filter(move |it| it.part == part).map(|it| it.word);
    let flags: Vec<_> = words(Part::Level).chain(words(Part::Flag)).collect();
    spelled(&words(Part::Pass).collect::<Vec<_>>(), &flags, major)
}

fn choices(target: Target) -> Vec<Choice> {
    let pass =
        |word, alternatives| Choice { word, part: Part::Pass, alternatives, optimised: None };
    let levels = LEVELS[1..].iter().map(|&level| pass(level, Some(0)));
    levels.chain(PASSES.map(|it| pass(it, None))).chain(flags::choices(target)).collect()
}

fn pick(rng: &mut impl Rng, from: &[&'static str]) -> &'static str {
    from[rng.random_range(0..from.len())]
}

fn random_passes(rng: &mut impl Rng) -> Vec<&'static str> {
    let count = rng.random_range(1..=MAX_PASSES);
    let one = |_| {
        let from: &[_] = if rng.random_ratio(1, 5) { &FAVOURITES } else { &PASSES };
        pick(rng, from)
    };
    (0..count).map(one).collect()
}

/// The pipelines for every small program: the back end alone at two levels, and after the optimiser.
pub(super) fn main(major: u32) -> Vec<Pipeline> {
    let all: [(&[&str], _); 3] = [(&[], UNOPTIMISED), (&[], "-O2"), (&["default<O2>"], "-O2")];
    all.map(|(passes, level)| spelled(passes, &[level], major)).into()
}

/// The pipelines for a user's file.
pub(super) fn usual(major: u32, target: Target) -> Vec<Pipeline> {
    let plain: [(&[&str], &[&str]); 9] = [
        (&[], &[UNOPTIMISED]),
        (&[], &["-O2"]),
        (&[], &["-O2", "-fast-isel"]),
        (&[], &["-O2", "-regalloc=basic"]),
        (&[], &["-O2", MIXED]),
        (&["default<O1>"], &["-O1"]),
        (&["default<O2>"], &["-O2"]),
        (&["default<O3>"], &["-O3"]),
        (&["default<Oz>"], &["-O2"]),
    ];
    let singles = FAVOURITES.map(|pass| spelled(&[pass], &["-O2"], major));
    let own = flags::usual(target).map(|flag| spelled(&[""; 0], &["-O2", flag], major));
    let plain = plain.iter().filter(|it| mixed::is_possible(target) || !it.1.contains(&MIXED));
    plain.map(|(passes, flags)| spelled(passes, flags, major)).chain(singles).chain(own).collect()
}

/// The pipeline in the words of LLVM `major`.
pub(super) fn spelled(
    passes: &[impl AsRef<str>],
    flags: &[impl AsRef<str>],
    major: u32,
) -> Pipeline {
    let spell = |pass| match pass {
        INSTCOMBINE | OLD_INSTCOMBINE if major < FIXPOINT_SINCE => OLD_INSTCOMBINE,
        OLD_INSTCOMBINE => INSTCOMBINE,
        other => other,
    };
    Pipeline {
        passes: passes.iter().map(AsRef::as_ref).map(spell).map(Into::into).collect(),
        flags: flags.iter().map(|flag| flag.as_ref().to_owned()).collect(),
    }
}

/// The parts of a value of `-passes`, split at the commas outside brackets.
pub(super) fn split(list: &str) -> Vec<String> {
    let mut depth = 0;
    let is_top_comma = |c| {
        depth += i32::from("(<".contains(c)) - i32::from(")>".contains(c));
        c == ',' && depth == 0
    };
    list.split(is_top_comma).map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect()
}

/// The one pass in a part of a pipeline, without adaptors or parameters; none if it has several.
pub(super) fn sole_pass(part: &str) -> Option<&str> {
    let name = part.rsplit('(').next()?.split(['<', ')']).next()?;
    let is_pipeline = name == "default" || name.contains("lto");
    (!part.contains(',') && !is_pipeline).then_some(name)
}

/// Whether a part of a pipeline leaves many programs invalid. Later passes would crash or hang on them,
/// so the IR is verified right after it.
pub(super) fn often_breaks_ir(part: &str) -> bool {
    sole_pass(part) == sole_pass(REG2MEM)
}

/// The name in `-passes` of a pass that older releases call by its class, such as `SROAPass`.
pub(super) fn pass_name(shown: &str) -> &str {
    let class = shown.strip_suffix("Pass").unwrap_or(shown);
    let class = match class {
        "Inliner" => "inline",
        "Promote" => "mem2reg",
        "IndVarSimplify" => "indvars",
        "PostOrderFunctionAttrs" => "functionattrs",
        "CorrelatedValuePropagation" => "correlatedpropagation",
        "DeadArgumentElimination" => "deadargelim",
        other => other,
    };
    let is_it = |name: &&str| name.replace('-', "").eq_ignore_ascii_case(class);
    PASSES.into_iter().filter_map(sole_pass).find(is_it).unwrap_or(shown)
}

/// Ways to run the pass called `name` alone.
pub(super) fn forms_of(name: &str, major: u32) -> Vec<String> {
    let mut forms: Vec<_> = PASSES.into_iter().filter(|it| sole_pass(it) == Some(name)).collect();
    if forms.is_empty() {
        forms.push(name);
    }
    spelled(&forms, &[""; 0], major).passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_splits_only_outside_brackets() {
        let parts = split("sroa, function(gvn,dse),default<O2>");
        assert_eq!(parts, ["sroa", "function(gvn,dse)", "default<O2>"]);
        let sole: Vec<_> = parts.iter().map(|part| sole_pass(part)).collect();
        assert_eq!(sole, [Some("sroa"), None, None]);
        assert_eq!(sole_pass("function(loop-mssa(licm<allowspeculation>))"), Some("licm"));
    }

    #[test]
    fn every_two_choices_meet_in_one_design() {
        for target in Target::ALL {
            let all = choices(target);
            let design = Design::new(all.clone(), seed::rng(1, target.triple()));
            let pipelines: Vec<_> = design.take(DESIGN_LENGTH as usize).collect();
            for one in &all {
                let with_it: Vec<_> = pipelines.iter().filter(|it| it.contains(one)).collect();
                for other in all.iter().filter(|other| *other != one) {
                    let meet = with_it.iter().any(|it| it.contains(other));
                    assert_eq!(meet, one.goes_with(other), "{one:?} and {other:?}");
                }
            }
            assert!(pipelines.iter().all(|it| it.iter().any(|it| it.part == Part::Level)));
        }
    }

    #[test]
    fn a_pass_has_one_name_in_every_release() {
        let shown = ["SimplifyCFGPass", "simplifycfg", "InlinerPass", "EarlyCSEPass", "FooPass"];
        assert_eq!(
            shown.map(pass_name),
            ["simplifycfg", "simplifycfg", "inline", "early-cse", "FooPass"]
        );
    }
}
