//! Prints expressions. All arithmetic is unsigned, so none of it overflows.

use ehfuzz_ir::{BinaryOp, IntPredicate};

use super::print::{Printer, type_name};
use crate::ast::{Cond, DOUBLE_SOURCE_MASK, Expr, QUARTERS, Storage, Ty, VarId};

fn signed_name(ty: Ty) -> String {
    type_name(ty).replacen('u', "s", 1)
}

impl Printer<'_> {
    pub(super) fn place(&self, var: VarId) -> String {
        match self.func.vars[var].storage {
            Storage::Global(number) => format!("g{number}"),
            _ => self.names[var].clone().unwrap_or_else(|| var.to_string()),
        }
    }

    pub(super) fn expr(&self, expr: &Expr) -> String {
        let ty = expr.ty(&self.func.vars);
        let name = type_name(ty);
        match expr {
            Expr::Const(Ty::Double, count) => format!("{:?}", *count as f64 / QUARTERS),
            Expr::Const(Ty::I64, value) => format!("{value}ull"),
            Expr::Const(_, value) => format!("{value}u"),
            Expr::Var(var) if self.func.vars[*var].storage == Storage::Caught => {
                format!("({name}){}", self.place(*var))
            }
            Expr::Var(var) => self.place(*var),
            Expr::Binary(op, sides) => self.binary(*op, sides, ty),
            Expr::Cast { to: Ty::Double, value, .. } => {
                format!("(double)(s32)({} & {DOUBLE_SOURCE_MASK})", self.expr(value))
            }
            Expr::Cast { signed: true, value, .. } => {
                format!("({name})({}){}", signed_name(value.ty(&self.func.vars)), self.expr(value))
            }
            Expr::Cast { value, .. } => format!("({name}){}", self.expr(value)),
            Expr::Select(cond, sides) => {
                format!(
                    "({} ? {} : {})",
                    self.cond(cond),
                    self.expr(&sides[0]),
                    self.expr(&sides[1])
                )
            }
        }
    }

    fn binary(&self, op: BinaryOp, sides: &[Expr; 2], ty: Ty) -> String {
        use BinaryOp::*;
        let sign = match op {
            Add | FAdd => "+",
            Sub | FSub => "-",
            Mul | FMul => "*",
            UDiv | SDiv | FDiv => "/",
            URem | SRem | FRem => "%",
            Shl => "<<",
            LShr | AShr => ">>",
            And => "&",
            Or => "|",
            Xor => "^",
        };
        let (name, lhs, rhs) = (type_name(ty), self.expr(&sides[0]), self.expr(&sides[1]));
        match op {
            AShr => format!("({name})(({}){lhs} >> {rhs})", signed_name(ty)),
            // A narrow operand would be promoted to `int`.
            _ if ty < Ty::I32 => format!("({name})((u32){lhs} {sign} {rhs})"),
            _ => format!("({lhs} {sign} {rhs})"),
        }
    }

    pub(super) fn cond(&self, cond: &Cond) -> String {
        use IntPredicate::*;
        let sign = match cond.predicate {
            Eq => "==",
            Ne => "!=",
            Ult | Slt => "<",
            Ule | Sle => "<=",
            Ugt | Sgt => ">",
            Uge | Sge => ">=",
        };
        let ty = cond.sides[0].ty(&self.func.vars);
        let signed = ty != Ty::Double && matches!(cond.predicate, Slt | Sle | Sgt | Sge);
        let cast = if signed { format!("({})", signed_name(ty)) } else { String::new() };
        format!("{cast}{} {sign} {cast}{}", self.expr(&cond.sides[0]), self.expr(&cond.sides[1]))
    }
}
