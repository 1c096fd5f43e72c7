//! A cursor that adds instructions to a function.

use crate::{
    BinaryOp, BlockId, CastOp, Function, IntPredicate, Op, OpFlags, Operand, Type, ValueId,
};

/// Adds instructions one after another, at the end of a block or from a position in it.
#[derive(Debug)]
pub struct Builder<'f> {
    function: &'f mut Function,
    block: BlockId,
    position: Option<usize>,
}

impl<'f> Builder<'f> {
    /// A builder at the end of `block`.
    pub fn at_end(function: &'f mut Function, block: BlockId) -> Builder<'f> {
        Builder { function, block, position: None }
    }

    /// A builder before the instruction at `position` in `block`.
    pub fn at(function: &'f mut Function, block: BlockId, position: usize) -> Builder<'f> {
        Builder { function, block, position: Some(position) }
    }

    /// Moves to the end of `block`.
    pub fn switch_to(&mut self, block: BlockId) {
        (self.block, self.position) = (block, None);
    }

    /// Adds any instruction.
    pub fn push(&mut self, op: Op, ty: Type) -> ValueId {
        let Some(position) = self.position else {
            return self.function.append(self.block, op, ty);
        };
        self.position = Some(position + 1);
        self.function.insert(self.block, position, op, ty)
    }

    /// Adds an instruction without a result, such as a terminator.
    pub fn push_void(&mut self, op: Op) -> ValueId {
        self.push(op, Type::Void)
    }

    /// Adds a binary operation without flags.
    pub fn binary(&mut self, op: BinaryOp, lhs: Operand, rhs: Operand) -> Operand {
        let ty = self.function.type_of(&lhs);
        self.push(Op::Binary { op, flags: OpFlags::empty(), lhs, rhs }, ty).into()
    }

    /// Adds a comparison of integers or pointers.
    pub fn icmp(&mut self, predicate: IntPredicate, lhs: Operand, rhs: Operand) -> Operand {
        self.push(Op::ICmp { predicate, flags: OpFlags::empty(), lhs, rhs }, Type::I1).into()
    }

    /// Adds a conversion without flags.
    pub fn cast(&mut self, op: CastOp, value: Operand, to: Type) -> Operand {
        self.push(Op::Cast { op, flags: OpFlags::empty(), value }, to).into()
    }

    /// Adds a `select`.
    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        let ty = self.function.type_of(&if_true);
        self.push(Op::Select { condition, if_true, if_false }, ty).into()
    }

    /// Adds an `alloca` of one element, with the type's own alignment.
    pub fn alloca(&mut self, ty: Type) -> Operand {
        self.push(Op::Alloca { ty, count: None, align: 0 }, Type::Ptr).into()
    }

    /// Adds a plain load.
    pub fn load(&mut self, ty: Type, ptr: Operand) -> Operand {
        self.push(Op::Load { ptr, volatile: false, align: 0 }, ty).into()
    }

    /// Adds a plain store.
    pub fn store(&mut self, value: Operand, ptr: Operand) {
        self.push_void(Op::Store { value, ptr, volatile: false, align: 0 });
    }

    /// Adds a `getelementptr` without flags.
    pub fn gep(&mut self, source: Type, base: Operand, indices: Vec<Operand>) -> Operand {
        self.push(Op::Gep { source, flags: OpFlags::empty(), base, indices }, Type::Ptr).into()
    }
}
