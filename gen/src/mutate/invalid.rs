//! Edits that aim at one rule each.

use ehfuzz_ir::{BlockId, Builtin, Function, Op, Operand, Type, ValueId, edit};

use super::{Edit, Editor, edits, unwind_dest};

pub(super) const EDITS: &[Edit] = edits! {
    use_any_value move_instruction use_on_unwind_edge phi_on_unwind_edge redirect_branch
    drop_phi_entry add_phi_entry rename_phi_entry sink_phi
    mistype_operand return_nothing drop_terminator duplicate_case escape_twice
    branch_to_pad unwind_to_any_block swap_unwind_destination drop_unwind_edge redirect_catchret
    sink_pad unwind_in_circle name_other_pad orphan_pad drop_personality foreign_handler
    drop_bundle return_from_funclet drop_catchpad_operands dynamic_catch_object
    empty_landingpad mix_landingpad_types
};

fn is_scalar(f: &Function, inst: ValueId) -> bool {
    matches!(f[inst].ty, Type::Int(_) | Type::Double)
}

impl Editor<'_> {
    fn scalar(&mut self) -> Option<ValueId> {
        Some(self.inst_in(|f, _, inst| is_scalar(f, inst))?.1)
    }

    fn insert_at_top(&mut self, block: BlockId, inst: ValueId) -> Option<()> {
        let position = self.f.first_free_position(block);
        (position < self.f[block].insts.len()).then(|| self.f[block].insts.insert(position, inst))
    }

    fn use_any_value(&mut self) -> Option<()> {
        let new = self.scalar()?;
        let ty = self.f[new].ty.clone();
        let types: Vec<bool> = self.f.values.values().map(|inst| inst.ty == ty).collect();
        let fits = |operand: &Operand| {
            operand.as_value().is_some_and(|v| v != new && types[v.as_u32() as usize])
        };
        let op = self.op(|op| {
            let mut any = false;
            op.for_each_operand(|operand| any |= fits(operand));
            any
        })?;
        let mut left = Some(Operand::from(new));
        op.for_each_operand_mut(|operand| {
            if let Some(new) = left.take_if(|_| fits(operand)) {
                *operand = new;
            }
        });
        Some(())
    }

    fn move_instruction(&mut self) -> Option<()> {
        let found =
            self.inst(|op| matches!(op, Op::Binary { .. } | Op::Cast { .. } | Op::Load { .. }))?;
        let to = self.block(|_, block| block != found.0)?;
        self.remove(found);
        self.insert_at_top(to, found.1)
    }

    /// A value that an unwind edge leaves before, and that edge.
    fn too_late(&mut self) -> Option<(ValueId, BlockId, BlockId)> {
        let (from, value) = self.inst_in(|f, block, inst| {
            is_scalar(f, inst) && (f[block].unwinds_to.is_some() || f[inst].op.is_terminator())
        })?;
        Some((value, from, unwind_dest(&self.f, from)?))
    }

    fn use_on_unwind_edge(&mut self) -> Option<()> {
        let (value, _, mut to) = self.too_late()?;
        if let Op::CatchSwitch { handlers, .. } = self.f.ending(to) {
            to = *handlers.first()?;
        }
        let user = self.f.create(Op::Freeze(value.into()), self.f[value].ty.clone());
        self.insert_at_top(to, user)
    }

    fn phi_on_unwind_edge(&mut self) -> Option<()> {
        let (value, from, to) = self.too_late()?;
        let ty = self.f[value].ty.clone();
        let entry = |pred| (if pred == from { value.into() } else { Operand::zero(&ty) }, pred);
        let entries = ehfuzz_ir::Cfg::new(&self.f).preds(to).map(entry).collect();
        self.f.insert(to, 0, Op::Phi(entries), ty);
        Some(())
    }

    fn redirect_branch_to(&mut self, test: fn(&Function, BlockId) -> bool) -> Option<()> {
        let (from, inst) = self.inst(|op| matches!(op, Op::Br(_) | Op::CondBr { .. }))?;
        let new = self.block(test)?;
        self.redirect(from, self.f[inst].op.edges()[0].0, new)
    }

    fn redirect_branch(&mut self) -> Option<()> {
        self.redirect_branch_to(|f, block| f.pad(block).is_none())
    }

    fn branch_to_pad(&mut self) -> Option<()> {
        self.redirect_branch_to(|f, block| f.pad(block).is_some())
    }

    fn drop_phi_entry(&mut self) -> Option<()> {
        self.phi().filter(|entries| entries.len() > 1)?.pop().map(drop)
    }

    fn add_phi_entry(&mut self) -> Option<()> {
        let block = self.block(|_, _| true)?;
        let entries = self.phi()?;
        entries.push((entries[0].0.clone(), block));
        Some(())
    }

    fn rename_phi_entry(&mut self) -> Option<()> {
        let block = self.block(|_, _| true)?;
        let entry = self.phi()?.first_mut().filter(|entry| entry.1 != block)?;
        entry.1 = block;
        Some(())
    }

    /// Puts an instruction before one that must come first.
    fn precede(&mut self, test: fn(&Op) -> bool) -> Option<()> {
        let (block, inst) = self.inst(test)?;
        let position = self.f[block].insts.iter().position(|&other| other == inst)?;
        self.f.insert(block, position, Op::Freeze(Operand::i32(0)), Type::I32);
        Some(())
    }

    fn sink_phi(&mut self) -> Option<()> {
        self.precede(Op::is_phi)
    }

    fn sink_pad(&mut self) -> Option<()> {
        self.precede(Op::is_pad)
    }

    /// With a value: a constant would print as if it had the right type.
    fn mistype_operand(&mut self) -> Option<()> {
        let (block, inst) = self.inst(|op| matches!(op, Op::Binary { .. }))?;
        let position = self.f[block].insts.iter().position(|&other| other == inst)?;
        let other = self.f.insert(block, position, Op::Freeze(Operand::Null), Type::Ptr);
        let Op::Binary { rhs, .. } = &mut self.f[inst].op else { return None };
        *rhs = other.into();
        Some(())
    }

    fn return_nothing(&mut self) -> Option<()> {
        self.op(|op| matches!(op, Op::Ret(Some(_)))).map(|op| *op = Op::Ret(None))
    }

    fn drop_terminator(&mut self) -> Option<()> {
        let found = self.inst(|op| matches!(op, Op::Ret(_) | Op::Unreachable))?;
        self.remove(found);
        Some(())
    }

    fn duplicate_case(&mut self) -> Option<()> {
        let switch = self.op(|op| matches!(op, Op::Switch { cases, .. } if cases.len() > 1))?;
        let Op::Switch { cases, .. } = switch else { return None };
        cases[1].0 = cases[0].0.clone();
        Some(())
    }

    fn escape_twice(&mut self) -> Option<()> {
        let module = self.module;
        let escapes = |op: &Op| {
            op.call().and_then(|call| module.builtin_of(call)) == Some(Builtin::LocalEscape)
        };
        let escape = self.op(escapes)?.clone();
        let (again, block) = (self.f.create(escape, Type::Void), self.block(|_, _| true)?);
        self.insert_at_top(block, again)
    }

    fn unwind_to_any_block(&mut self) -> Option<()> {
        let (from, old) = self.unwind_edge()?;
        let to_catchpad = self.block(|f, block| {
            f.pad(block).is_some_and(|pad| matches!(f[pad].op, Op::CatchPad { .. }))
        });
        let new = to_catchpad.filter(|_| self.dice.percent(40)).or(self.block(|_, _| true))?;
        self.redirect(from, old, new)
    }

    fn unwind_in_circle(&mut self) -> Option<()> {
        let (inner, _) = self.inst(|op| matches!(op, Op::CatchSwitch { unwind: Some(_), .. }))?;
        let outer = unwind_dest(&self.f, inner)?;
        let last = self.f.terminator(outer)?;
        let (Op::CatchSwitch { unwind, .. } | Op::CleanupRet { unwind, .. }) = &mut self.f[last].op
        else {
            return None;
        };
        let old = *unwind.get_or_insert(outer);
        self.redirect(outer, old, inner)
    }

    fn name_other_pad(&mut self) -> Option<()> {
        let (_, pad) = self.inst(|op| op.is_pad() && !matches!(op, Op::LandingPad { .. }))?;
        *self.op(|op| op.pad_use().is_some_and(|old| old != pad))?.pad_use_mut()? = pad;
        Some(())
    }

    fn orphan_pad(&mut self) -> Option<()> {
        let nested = |op: &Op| {
            matches!(
                op,
                Op::CleanupPad { parent: Some(_), .. } | Op::CatchSwitch { parent: Some(_), .. }
            )
        };
        match self.op(nested)? {
            Op::CleanupPad { parent, .. } | Op::CatchSwitch { parent, .. } => {
                parent.take().map(drop)
            }
            _ => None,
        }
    }

    fn drop_personality(&mut self) -> Option<()> {
        self.f.personality.take().map(drop)
    }

    fn foreign_handler(&mut self) -> Option<()> {
        let (from, inst) = self.inst(|op| matches!(op, Op::CatchSwitch { .. }))?;
        let new = self.block(|_, _| true)?;
        self.redirect(from, self.f[inst].op.edges().first()?.0, new)
    }

    fn drop_bundle(&mut self) -> Option<()> {
        let op = self.op(|op| op.call().is_some_and(|call| call.funclet.is_some()))?;
        op.call_mut()?.funclet.take().map(drop)
    }

    fn return_from_funclet(&mut self) -> Option<()> {
        let (block, _) =
            self.inst(|op| matches!(op, Op::CatchRet { .. } | Op::CleanupRet { .. }))?;
        let ret = &self.f.signature.ret;
        let result = (*ret != Type::Void).then(|| Operand::zero(ret));
        edit::replace_terminator(&mut self.f, block, Op::Ret(result));
        Some(())
    }

    fn drop_catchpad_operands(&mut self) -> Option<()> {
        let Op::CatchPad { args, .. } = self.op(|op| matches!(op, Op::CatchPad { .. }))? else {
            return None;
        };
        args.pop().map(drop)
    }

    fn dynamic_catch_object(&mut self) -> Option<()> {
        let count = *self.f.params.iter().find(|&&param| is_scalar(&self.f, param))?;
        let slot = self.op(|op| op.catch_object().is_some())?.catch_object()?;
        let Op::Alloca { count: old, .. } = &mut self.f[slot].op else { return None };
        *old = Some(count.into());
        Some(())
    }

    fn empty_landingpad(&mut self) -> Option<()> {
        let op = self.op(|op| matches!(op, Op::LandingPad { .. }))?;
        *op = Op::LandingPad { cleanup: false, clauses: Vec::new() };
        Some(())
    }

    fn mix_landingpad_types(&mut self) -> Option<()> {
        let (_, pad) = self.inst(|op| matches!(op, Op::LandingPad { .. }))?;
        let ty = self.f[pad].ty.clone();
        edit::replace_uses(&mut self.f, pad, &Operand::zero(&ty));
        self.f[pad].ty = if ty == Type::Token { Type::exception_pair() } else { Type::Token };
        Some(())
    }
}
