//! What the text says of an instruction, a symbol or a module, beyond the fields of the model.

use std::borrow::Cow;

use super::Operand;
use crate::meaning::Category;

/// A metadata attachment, a keyword or a module flag. The [table](crate::meaning) says what it means.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Annotation {
    /// As it is spelled; an attachment has its `!`.
    pub name: Cow<'static, str>,
    /// The members of its node, if all are integers.
    pub operands: Vec<Operand>,
}

impl Annotation {
    /// One without operands.
    pub fn keyword(name: &'static str) -> Annotation {
        Annotation { name: name.into(), operands: Vec::new() }
    }

    pub(crate) fn category(&self) -> Category {
        if self.name.starts_with('!') { Category::Metadata } else { Category::Keyword }
    }
}
