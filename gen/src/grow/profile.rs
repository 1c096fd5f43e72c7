//! The choices that hold for a whole program.

use ehfuzz_ir::{Personality, Target};
use ehfuzz_platform::{CallingConvention, CxxAbi, Os, UnwindFormat};

use super::Habits;
use crate::ast::Model;
use crate::dice::Dice;
use crate::lower::TUNING;
use crate::{Config, Feature, Features, Form, Kind};

/// The share of funclet programs that use SEH.
const SEH_PERCENT: u32 = 42;

/// The nodes that choose the target and the form, and the entry's personality.
const SETTING: usize = 0;
const MODEL: usize = 3;

/// What a single function for an equivalence proof does without.
const BEYOND_PROOF: &[Feature] = {
    use Feature::*;
    &[
        Seh,
        Call,
        Recursion,
        Loop,
        IrreducibleLoop,
        Doubles,
        DynamicAlloca,
        Throw,
        ThrowTracked,
        MixedPersonalities,
        LargeFrame,
        ThrowingCleanup,
        FilterClause,
        LifetimeOnPhi,
        EarlyReturn,
        TailCall,
        PushedArguments,
    ]
};

/// Windows wants unwind info for every instruction, has its own probes, and has no red zone.
const BEYOND_WINDOWS: &[Feature] =
    &[Feature::SynchronousTables, Feature::NoTables, Feature::StackClashProbes, Feature::NoRedZone];

pub(crate) struct Profile {
    pub(crate) target: Target,
    pub(crate) form: Form,
    pub(crate) kind: Kind,
    pub(super) on: Features,
    pub(super) habits: Habits,
    pub(super) single_function: bool,
    /// The entry's model, then any that other functions may have.
    pub(super) models: Vec<Model>,
    pub(super) seh_only: bool,
}

impl Profile {
    pub(crate) fn draw(dice: &Dice, config: &Config) -> Profile {
        let (target, form) = setting(&mut dice.child(SETTING), config);
        let kind = dice.child(1).choose(&config.kinds).copied().unwrap_or(Kind::Structured);
        let switches = dice.child(2);
        let mut on = config.switches(|it| switches.child(it as usize).percent(it.percent()));
        if config.single_function {
            on = on.without(BEYOND_PROOF).without(TUNING);
        }
        match target.calling_convention() {
            CallingConvention::Win32 => {}
            CallingConvention::Win64 | CallingConvention::SysV | CallingConvention::Aapcs64 => {
                on = on.without(&[Feature::Stdcall, Feature::Thiscall])
            }
        }
        on = with_attributes_of(target, on);
        if config.for_llvm {
            on = on.without(&[Feature::InlinableUnderSeh]);
        }
        if !target.arch().division_traps() {
            on = on.without(&[Feature::DivideFault]);
        }
        let habits = if config.single_function {
            Habits::default()
        } else {
            Habits::draw(&mut dice.child(4))
        };
        let mut dice = dice.child(MODEL);
        let mut models = vec![entry_model(&mut dice, target, form, on)];
        if on.has(Feature::MixedPersonalities) && on.has(Feature::Call) {
            let forms = config.forms.iter().filter(|&&form| config.allows(target, form));
            models.extend(forms.flat_map(|&form| models_of(target, form, on)));
        }
        let on = super::asynchronous::restrict(on, config, target, kind, &models);
        let seh_only = models.iter().all(|model| model.is_seh());
        Profile {
            target,
            form,
            kind,
            on,
            habits,
            single_function: config.single_function,
            models,
            seh_only,
        }
    }

    /// The places of the bytes that choose the sort of program.
    pub(crate) fn sort_places(dice: &Dice) -> [usize; 4] {
        let [[a, b], [c, d]] = [SETTING, MODEL].map(|node| dice.child(node).places());
        [a, b, c, d]
    }

    pub(super) fn has_jumps(&self) -> bool {
        self.on.has(Feature::Setjmp) || self.on.has(Feature::BuiltinSetjmp)
    }

    /// Whether an SEH exception may pass through any function.
    pub(super) fn has_seh(&self) -> bool {
        self.models.iter().any(|model| model.is_seh())
    }
}

/// `features`, less the attributes of functions that `target` does not have.
pub fn with_attributes_of(target: Target, features: Features) -> Features {
    let features = match target.os() {
        Os::Windows => features.without(BEYOND_WINDOWS),
        Os::Linux => features,
    };
    match target.arch().signs_return_addresses() {
        true => features,
        false => features.without(&[Feature::SignedReturnAddress]),
    }
}

/// How often each form is drawn for `target`, against those of all other targets.
fn shares(target: Target) -> &'static [(Form, usize)] {
    match (target.cxx_abi(), target.unwind_format()) {
        (
            CxxAbi::Microsoft,
            UnwindFormat::Pdata | UnwindFormat::PdataArm64 | UnwindFormat::Dwarf,
        ) => &[(Form::Funclet, 30), (Form::Landingpad, 7), (Form::UnwindsTo, 5)],
        (CxxAbi::Microsoft, UnwindFormat::RegistrationChain) => {
            &[(Form::Funclet, 30), (Form::Landingpad, 7), (Form::UnwindsTo, 4)]
        }
        (CxxAbi::Itanium, UnwindFormat::Dwarf) => &[(Form::Landingpad, 36), (Form::UnwindsTo, 4)],
        (
            CxxAbi::Itanium,
            UnwindFormat::Pdata | UnwindFormat::PdataArm64 | UnwindFormat::RegistrationChain,
        ) => &[(Form::Landingpad, 14), (Form::UnwindsTo, 3)],
    }
}

fn setting(dice: &mut Dice, config: &Config) -> (Target, Form) {
    let mut allowed: Vec<_> = (Target::ALL.into_iter())
        .flat_map(|target| shares(target).iter().map(move |&(form, share)| (target, form, share)))
        .filter(|row| config.allows(row.0, row.1))
        .collect();
    // The smallest throw of the dice, to which a fuzzer shrinks, gives what a front end would write.
    allowed.sort_by_key(|&(target, form, _)| (form != Form::native(target), form as u8));
    if allowed.is_empty() {
        let target = config.targets.iter().copied().min().unwrap_or(Target::DEFAULT);
        return (target, Form::native(target));
    }
    let &(target, form, _) = dice.weighted(&allowed, |row| row.2);
    (target, form)
}

fn entry_model(dice: &mut Dice, target: Target, form: Form, on: Features) -> Model {
    let models = models_of(target, form, on);
    let (seh, others): (Vec<_>, Vec<_>) = models.into_iter().partition(|model| model.is_seh());
    let use_seh = dice.percent(SEH_PERCENT) && !seh.is_empty() || others.is_empty();
    dice.pick(if use_seh { &seh } else { &others })
}

/// Never empty.
fn models_of(target: Target, form: Form, on: Features) -> Vec<Model> {
    let has_chain = match target.unwind_format() {
        UnwindFormat::Pdata | UnwindFormat::PdataArm64 | UnwindFormat::Dwarf => false,
        UnwindFormat::RegistrationChain => true,
    };
    let seh = on.has(Feature::Seh);
    let candidates = match form {
        Form::Funclet => vec![
            (Model::CxxFunclet, on.has(Feature::CxxFunclet)),
            (Model::Seh(Personality::TableSeh), seh && !has_chain),
            (
                Model::Seh(Personality::ExceptHandler3),
                seh && has_chain && on.has(Feature::ExceptHandler3),
            ),
            (
                Model::Seh(Personality::ExceptHandler4),
                seh && has_chain && on.has(Feature::ExceptHandler4),
            ),
        ],
        Form::Landingpad => vec![
            (Model::Landingpad, true),
            (
                Model::TokenLandingpad,
                Form::native(target) == form && on.has(Feature::TokenLandingpad),
            ),
        ],
        Form::UnwindsTo => vec![(Model::UnwindsTo, true)],
    };
    let models: Vec<_> = candidates.iter().filter(|row| row.1).map(|row| row.0).collect();
    if models.is_empty() { vec![candidates[0].0] } else { models }
}
