//! Edits that change behaviour, as a faulty pass might.

use ehfuzz_ir::{BinaryOp, Function, Op, Operand, Type, ValueId, edit};

use super::{Edit, Editor, edits};

pub(super) const EDITS: &[Edit] = edits! {
    swap_unwind_destination drop_unwind_edge redirect_catchret
    drop_call_in_pad drop_call swap_calls drop_store
    change_phi_input swap_phi_inputs change_operator swap_branch
    drop_handler catch_everything drop_clause
};

impl Editor<'_> {
    /// A call that nothing needs but the trace.
    fn is_event(module: &ehfuzz_ir::Module, f: &Function, inst: ValueId) -> bool {
        let plain = matches!(&f[inst].op, Op::Call(call) if module.builtin_of(call).is_none());
        plain && f[inst].ty == Type::Void
    }

    fn drop_call_in_pad(&mut self) -> Option<()> {
        let module = self.module;
        let found = self
            .inst_in(|f, block, inst| f.pad(block).is_some() && Self::is_event(module, f, inst));
        found.map(|found| self.remove(found))
    }

    fn drop_call(&mut self) -> Option<()> {
        let module = self.module;
        self.inst_in(|f, _, inst| Self::is_event(module, f, inst)).map(|found| self.remove(found))
    }

    fn swap_calls(&mut self) -> Option<()> {
        let module = self.module;
        let (block, first) = self.inst_in(|f, _, inst| Self::is_event(module, f, inst))?;
        let insts = &self.f[block].insts;
        let at = insts.iter().position(|&inst| inst == first)?;
        let next = at
            + 1
            + insts[at + 1..].iter().position(|&inst| matches!(self.f[inst].op, Op::Call(_)))?;
        self.f[block].insts[at..=next].rotate_left(1);
        Some(())
    }

    fn drop_store(&mut self) -> Option<()> {
        self.inst(|op| matches!(op, Op::Store { .. })).map(|found| self.remove(found))
    }

    fn change_phi_input(&mut self) -> Option<()> {
        let (_, phi) =
            self.inst_in(|f, _, inst| f[inst].op.is_phi() && f[inst].ty.int_bits().is_some())?;
        let value = Operand::int(self.f[phi].ty.int_bits()?, self.dice.bits());
        let Op::Phi(entries) = &mut self.f.values[phi].op else { return None };
        let from = self.dice.choose(entries)?.1;
        entries
            .iter_mut()
            .filter(|entry| entry.1 == from)
            .for_each(|entry| entry.0 = value.clone());
        Some(())
    }

    /// The stale value: an edge takes what another brings.
    fn swap_phi_inputs(&mut self) -> Option<()> {
        let entries = self.phi()?;
        let first = entries[0].0.clone();
        entries.iter_mut().rev().find(|entry| entry.0 != first)?.0 = first.clone();
        Some(())
    }

    fn change_operator(&mut self) -> Option<()> {
        let found =
            self.op(|op| matches!(op, Op::Binary { op: BinaryOp::Add | BinaryOp::Xor, .. }))?;
        let Op::Binary { op, .. } = found else { return None };
        *op = BinaryOp::Sub;
        Some(())
    }

    fn swap_branch(&mut self) -> Option<()> {
        let found = self
            .op(|op| matches!(op, Op::CondBr { if_true, if_false, .. } if if_true != if_false))?;
        let Op::CondBr { if_true, if_false, .. } = found else { return None };
        std::mem::swap(if_true, if_false);
        Some(())
    }

    fn drop_handler(&mut self) -> Option<()> {
        let found =
            self.op(|op| matches!(op, Op::CatchSwitch { handlers, .. } if handlers.len() > 1))?;
        let Op::CatchSwitch { handlers, .. } = found else { return None };
        handlers.remove(0);
        edit::remove_unreachable_blocks(&mut self.f).then_some(())
    }

    fn catch_everything(&mut self) -> Option<()> {
        let typed = |op: &Op| match op {
            Op::CatchPad { args, .. } => matches!(args[..], [Operand::Global(_), _, Operand::Null]),
            _ => false,
        };
        let Op::CatchPad { args, .. } = self.op(typed)? else { return None };
        args[0] = Operand::Null;
        Some(())
    }

    fn drop_clause(&mut self) -> Option<()> {
        let typed = |op: &Op| matches!(op, Op::LandingPad { clauses, .. } if clauses.len() > 1);
        let Op::LandingPad { clauses, .. } = self.op(typed)? else { return None };
        clauses.remove(0);
        Some(())
    }
}
