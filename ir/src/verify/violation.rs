//! The rules, and what is reported when one is broken.

use std::fmt::{self, Display};

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{BlockId, FuncId, ValueId};

/// Who enforces a [`Rule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuleClass {
    /// LLVM's parser or verifier has the rule too.
    Llvm,
    /// Like `Llvm`, and about dominance or the entries of phis.
    Dominance,
    /// LLVM's verifier lacks the rule, but its back end crashes or miscompiles without it.
    Stricter,
    /// Valid IR that Windows cannot express. [`verify`](crate::verify) leaves it alone.
    Shape,
    /// Valid IR that is worth a look.
    Lint,
}

macro_rules! rules {
    ($($class:ident { $($rule:ident: $summary:literal,)+ })+) => {
        /// A rule. Its name, in kebab case, is stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[doc = $summary] $rule,)+)+
        }

        impl Rule {
            /// Who enforces it.
            pub fn class(self) -> RuleClass {
                match self {
                    $($(Rule::$rule)|+ => RuleClass::$class,)+
                }
            }

            /// What it demands, in a sentence.
            pub fn summary(self) -> &'static str {
                match self {
                    $($(Rule::$rule => $summary,)+)+
                }
            }
        }
    };
}

rules! {
    Llvm {
        Dangling: "Every block, value and symbol that is named exists, once.",
        Symbol: "A symbol's name is unique, and its linkage and initialiser fit it.",
        Terminator: "A block ends with its only terminator.",
        EntryPredecessor: "No edge leads to the entry block.",
        PhiPosition: "Phis stand first in their block.",
        Type: "Operands and results have the types that their instruction needs.",
        Alignment: "An alignment is a power of two.",
        DuplicateCase: "The cases of a switch differ.",
        Intrinsic: "An intrinsic is only declared and called, with operands that fit it.",
        FrameEscape: "`llvm.localescape` stands once in the entry block, and lists the static allocas that `llvm.localrecover` asks for.",
        Personality: "A function with a pad or a `resume` has a personality.",
        PadPosition: "A pad stands right after the phis, and not in the entry block.",
        PadEntry: "Only an unwind edge enters a pad, and only its catchswitch enters a catchpad.",
        UnwindTarget: "An unwind edge leads to a pad of a kind that can take it.",
        PadOperand: "A parent, a `funclet` bundle, a `catchret` and a `cleanupret` name a pad of the right kind.",
        Handlers: "A catchswitch has handlers, and each is a catchpad.",
        UnwindNesting: "An unwind edge enters one pad, and not one that it comes from.",
        UnwindAgreement: "All unwind edges that leave a funclet go to one place; from a catch, where its catchswitch unwinds.",
        PadCycle: "Pads neither nest nor unwind in a circle.",
        LandingpadClauses: "A landingpad has a clause or is a cleanup.",
        LandingpadType: "The landingpads and `resume`s of a function have one type.",
    }
    Dominance {
        Dominance: "Every path to a use assigns the value first.",
        PhiEntries: "A phi has one entry for each incoming edge, and one value for each block.",
    }
    Stricter {
        CatchObject: "A catch object is a static alloca of the entry block.",
        CatchpadOperands: "A catchpad has the operands that the personality reads.",
        FuncletPersonality: "Funclet pads do not stand under a personality that has only landingpads.",
        FuncletBundle: "A call names the funclet that it is in, and no other.",
    }
    Shape {
        PadInCleanup: "Under `__CxxFrameHandler3`, no pad nests in a cleanup.",
        CallInFunclet: "In a funclet that has an unwind destination, a call that may throw is an invoke.",
        FuncletExit: "A funclet is left only by its `catchret`, its `cleanupret` or unwinding.",
        SehHandlers: "An SEH catchswitch has one handler.",
        AllocaInFunclet: "No alloca stands in a funclet.",
    }
    Lint {
        OpenLifetime: "A lifetime that starts also ends, before the function does and before it starts again.",
    }
}

impl Rule {
    /// Its stable name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether LLVM's verifier accepts a program that breaks it.
    pub fn is_stricter_than_llvm(self) -> bool {
        !matches!(self.class(), RuleClass::Llvm | RuleClass::Dominance)
    }

    /// Whether it is about dominance or the entries of phis.
    pub fn is_dominance(self) -> bool {
        self.class() == RuleClass::Dominance
    }
}

impl Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// A path through a function that shows what happens to a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UsePath {
    /// The value that the path does not assign, or whose lifetime it does not end.
    pub value: ValueId,
    /// The blocks in order: from the entry to the use, or from the start of the lifetime.
    pub path: Vec<BlockId>,
    /// The same blocks by name, with arrows between them.
    pub text: String,
}

/// One breach of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// The name of the function or the global, without its `@`.
    pub symbol: String,
    /// The function; none for a global.
    pub function: Option<FuncId>,
    /// The block, unless the symbol as a whole is at fault.
    pub block: Option<BlockId>,
    /// The instruction at fault; for dominance, the use.
    pub inst: Option<ValueId>,
    /// The line in the source, from 1; 0 if the module was not parsed.
    pub line: u32,
    /// What is wrong, with the names of the source or of the printer.
    pub cause: String,
    /// For dominance and lifetimes, a path that shows it. Only a function's first 100 have one.
    pub witness: Option<UsePath>,
}

impl Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} in @{}", self.rule, crate::print::Quoted(&self.symbol))?;
        if self.line != 0 {
            write!(out, ", line {}", self.line)?;
        }
        write!(out, ": {}", self.cause)?;
        self.witness.iter().try_for_each(|witness| write!(out, " (path: {})", witness.text))
    }
}
