//! The types of operands and results. An opaque type fits wherever it might.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{Checker, InstAt, Rule};
use crate::{BinaryOp, CastOp, Clause, Op, Operand, Type, print_inst};

fn is_int(ty: &Type) -> bool {
    matches!(ty, Type::Int(_)) || ty.vector_parts().is_some_and(|(_, lane)| lane.starts_with('i'))
}

fn is_float(ty: &Type) -> bool {
    matches!(ty, Type::Double | Type::Opaque(_)) && !is_int(ty)
}

fn is_pointer(ty: &Type) -> bool {
    matches!(ty, Type::Ptr) || matches!(ty, Type::Opaque(text) if text.contains("ptr"))
}

/// Whether memory, a phi or a select can hold it.
fn is_data(ty: &Type) -> bool {
    !matches!(ty, Type::Void | Type::Token)
}

fn is_condition(ty: &Type) -> bool {
    *ty == Type::I1 || ty.vector_parts().is_some_and(|(_, lane)| lane == "i1")
}

fn cast_fits(op: CastOp, from: &Type, to: &Type) -> bool {
    use CastOp::*;
    use Type::{Double, Int, Opaque, Ptr};
    match (op, from, to) {
        (Trunc, Int(from), Int(to)) => from > to,
        (ZExt | SExt, Int(from), Int(to)) => from < to,
        (Trunc | ZExt | SExt, Opaque(_), Opaque(_)) => is_int(from) && is_int(to),
        (Trunc | ZExt | SExt, ..) => false,
        (PtrToInt, ..) => is_pointer(from) && is_int(to),
        (IntToPtr, ..) => is_int(from) && is_pointer(to),
        (SIToFP | UIToFP, ..) => is_int(from) && is_float(to),
        (FPToSI | FPToUI, ..) => is_float(from) && is_int(to),
        (BitCast, Int(64), Double) | (BitCast, Double, Int(64)) => true,
        (BitCast, Opaque(_), _) | (BitCast, _, Opaque(_)) => true,
        (BitCast, Int(_) | Double | Ptr, _) => from == to,
        (BitCast, ..) => false,
    }
}

/// What an instruction needs, if it does not have it.
type TypeCheck = Result<(), &'static str>;

fn need(holds: bool, what: &'static str) -> TypeCheck {
    if holds { Ok(()) } else { Err(what) }
}

impl<'m> Checker<'m> {
    pub(super) fn type_of(&self, operand: &Operand) -> Cow<'m, Type> {
        match operand {
            Operand::Value(value) => Cow::Borrowed(&self.function[*value].ty),
            constant => Cow::Owned(self.function.type_of(constant)),
        }
    }

    fn is(&self, operand: &Operand, ty: &Type) -> bool {
        *self.type_of(operand) == *ty
    }

    pub(super) fn check_types(&self) {
        for (site, op) in self.ops() {
            if let Err(needed) = self.judge(op, &self.function[site.1].ty) {
                let text = print_inst(self.module, self.function, self.names(), site.1);
                self.report(Rule::Type, site, format!("`{text}` needs {needed}"));
            }
            match op {
                Op::Alloca { align, .. } | Op::Load { align, .. } | Op::Store { align, .. }
                    if *align != 0 && !align.is_power_of_two() =>
                {
                    self.report(Rule::Alignment, site, format!("{align} is not a power of two"));
                }
                Op::Switch { cases, .. } => self.check_cases(site, cases.iter().map(|it| &it.0)),
                _ => {}
            }
        }
    }

    fn check_cases(&self, site: InstAt, cases: impl Iterator<Item = &'m Operand>) {
        let mut seen = FxHashSet::default();
        for case in cases.filter(|&case| !seen.insert(case)) {
            let value = case.as_signed().map_or("one value".to_owned(), |it| it.to_string());
            self.report(Rule::DuplicateCase, site, format!("the switch has two cases for {value}"));
        }
    }

    fn judge(&self, op: &Op, ty: &Type) -> TypeCheck {
        let compares = |lhs, rhs| {
            need(self.is(rhs, &self.type_of(lhs)), "operands of one type")?;
            need(is_condition(ty), "an i1 result")
        };
        match op {
            Op::Binary { op, lhs, rhs, .. } => {
                use BinaryOp::{FAdd, FDiv, FMul, FRem, FSub};
                need(self.is(lhs, ty) && self.is(rhs, ty), "operands of its own type")?;
                match op {
                    FAdd | FSub | FMul | FDiv | FRem => need(is_float(ty), "floats"),
                    _ => need(is_int(ty), "integers"),
                }
            }
            Op::FNeg(value) => need(is_float(ty) && self.is(value, ty), "a float of its own type"),
            Op::ICmp { lhs, rhs, .. } => {
                let compared = self.type_of(lhs);
                need(is_int(&compared) || is_pointer(&compared), "integers or pointers")?;
                compares(lhs, rhs)
            }
            Op::FCmp { lhs, rhs, .. } => {
                need(is_float(&self.type_of(lhs)), "floats")?;
                compares(lhs, rhs)
            }
            Op::Cast { op, value, .. } => need(
                cast_fits(*op, &self.type_of(value), ty),
                "types that this cast converts between",
            ),
            Op::Select { condition, if_true, if_false } => {
                need(is_condition(&self.type_of(condition)), "an i1 condition")?;
                need(is_data(ty), "a type other than token or void")?;
                need(self.is(if_true, ty) && self.is(if_false, ty), "values of its own type")
            }
            Op::Freeze(value) => {
                need(*ty != Type::Void && self.is(value, ty), "a value of its own type")
            }
            Op::Phi(entries) => {
                need(is_data(ty), "a type other than token or void")?;
                need(entries.iter().all(|entry| self.is(&entry.0, ty)), "values of its own type")
            }
            Op::ExtractValue { aggregate, indices } => {
                let fits = self.type_of(aggregate).member_at(indices) == Some(ty);
                need(fits && !indices.is_empty(), "the indices of a member of its own type")
            }
            Op::InsertValue { aggregate, value, indices } => {
                need(self.is(aggregate, ty), "an aggregate of its own type")?;
                let fits = ty.member_at(indices).is_some_and(|member| self.is(value, member));
                need(fits && !indices.is_empty(), "the indices of a member of the value's type")
            }
            Op::Call(call) | Op::Invoke { call, .. } => {
                need(is_pointer(&self.type_of(&call.callee)), "a pointer to call")?;
                need(
                    !call.args.iter().any(|arg| self.is(arg, &Type::Void)),
                    "arguments with values",
                )
            }
            Op::Alloca { .. } | Op::Load { .. } | Op::Store { .. } | Op::Gep { .. } => {
                self.judge_memory(op, ty)
            }
            Op::Param(_) | Op::Opaque(_) => Ok(()),
            _ => self.judge_control(op, ty),
        }
    }

    fn judge_memory(&self, op: &Op, ty: &Type) -> TypeCheck {
        let address = |ptr| need(is_pointer(&self.type_of(ptr)), "a pointer as its address");
        match op {
            Op::Alloca { ty: element, count, .. } => {
                need(is_data(element), "a type that has a size")?;
                need(count.iter().all(|it| is_int(&self.type_of(it))), "an integer count")?;
                need(*ty == Type::Ptr, "a pointer result")
            }
            Op::Load { ptr, .. } => address(ptr).and(need(is_data(ty), "a type that has a size")),
            Op::Store { value, ptr, .. } => {
                need(is_data(&self.type_of(value)), "a value that has a size")?;
                address(ptr).and(need(*ty == Type::Void, "no result"))
            }
            Op::Gep { source, base, indices, .. } => {
                need(is_data(source), "a type that has a size")?;
                need(indices.iter().all(|it| is_int(&self.type_of(it))), "integer indices")?;
                need(walks(source, indices), "indices that lead to a member")?;
                address(base).and(need(is_pointer(ty), "a pointer result"))
            }
            _ => Ok(()),
        }
    }

    fn judge_control(&self, op: &Op, ty: &Type) -> TypeCheck {
        let ret = &self.function.signature.ret;
        match op {
            Op::LandingPad { clauses, .. } => {
                let is_type = |it: &Operand| it.as_value().is_none() && self.is(it, &Type::Ptr);
                let fits = clauses.iter().all(|clause| match clause {
                    Clause::Catch(ty) => is_type(ty),
                    Clause::Filter(types) => types.iter().all(is_type),
                });
                return need(fits, "constant pointers in its clauses")
                    .and(need(*ty != Type::Void, "a result"));
            }
            _ if op.is_pad() => return need(*ty == Type::Token, "a token result"),
            Op::Ret(None) => need(*ret == Type::Void, "a value of the function's result type")?,
            Op::Ret(Some(_)) if *ret == Type::Void => Err("no value in a void function")?,
            Op::Ret(Some(value)) => need(self.is(value, ret), "the function's result type")?,
            Op::CondBr { condition, .. } => need(self.is(condition, &Type::I1), "an i1 condition")?,
            Op::Switch { value, cases, .. } => {
                let of = self.type_of(value);
                let is_case = |it: &Operand| matches!(it, Operand::Int { .. } | Operand::Const(_));
                need(matches!(*of, Type::Int(_)), "an integer")?;
                let fits = cases.iter().all(|(case, _)| is_case(case) && self.is(case, &of));
                need(fits, "constant cases of the value's type")?;
            }
            _ => {}
        }
        need(*ty == Type::Void, "no result")
    }
}

/// Whether each index of a `getelementptr` after the first picks a member.
fn walks(mut ty: &Type, indices: &[Operand]) -> bool {
    for index in indices.iter().skip(1) {
        let member = match (ty, index) {
            (Type::Array(array), _) => Some(&array.element),
            (Type::Struct(_), Operand::Int { bits: 32, value }) => ty.member(*value),
            // A vector may be indexed, and may be an index.
            (Type::Opaque(_), _) | (Type::Struct(_), Operand::Const(_)) => return true,
            _ => None,
        };
        let Some(member) = member else { return false };
        ty = member;
    }
    true
}
