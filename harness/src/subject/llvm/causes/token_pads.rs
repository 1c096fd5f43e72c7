//! Landingpads of type `token`, which the inliner mixes with the usual ones.

use ehfuzz_ir::{Function, Op, Type};

use super::Remedy;

/// LLVM's verifier may complain first of a landingpad or of a `resume`.
pub(super) const REMEDIES: &[Remedy] = &[Remedy {
    fault: "inline-token-landingpad",
    apply: |failing| failing.symptom.message.contains("result type") && failing.change_each(retype),
}];

/// Nothing that is modelled uses such a token.
pub(super) fn retype(function: &mut Function) -> bool {
    let pads = function.values.values_mut().filter(|it| matches!(it.op, Op::LandingPad { .. }));
    pads.filter(|pad| pad.ty == Type::Token).map(|pad| pad.ty = Type::exception_pair()).count() > 0
}
