//! Calls.

use super::{Attrs, CallConv, FuncId, Operand, ValueId};

/// The call of a `call` or an `invoke`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// A function, or a pointer to one.
    pub callee: Operand,
    /// The arguments.
    pub args: Vec<Operand>,
    /// The pad of the `funclet` bundle.
    pub funclet: Option<ValueId>,
    /// Every other operand bundle.
    pub bundles: Vec<Bundle>,
    /// The calling convention.
    pub conv: CallConv,
    /// For a variadic call, how many arguments are fixed parameters.
    pub fixed_args: Option<u32>,
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<&'static str>,
    /// The call site's function attributes.
    pub attrs: Attrs,
    /// The result's attributes.
    pub ret_attrs: Attrs,
    /// The attributes of the first arguments; those past the end have none.
    pub arg_attrs: Vec<Attrs>,
}

impl Call {
    /// A plain call, outside any funclet.
    pub fn new(callee: Operand, args: Vec<Operand>) -> Call {
        Call {
            callee,
            args,
            funclet: None,
            bundles: Vec::new(),
            conv: CallConv::C,
            fixed_args: None,
            tail: None,
            attrs: Attrs::default(),
            ret_attrs: Attrs::default(),
            arg_attrs: Vec::new(),
        }
    }

    /// The callee of a direct call.
    pub fn direct(&self) -> Option<FuncId> {
        match self.callee {
            Operand::Function(function) => Some(function),
            _ => None,
        }
    }
}

/// An operand bundle other than `funclet`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    /// The tag, without quotes.
    pub tag: String,
    /// The operands.
    pub operands: Vec<Operand>,
}
