//! Mutants: one small edit of a module, to test the checkers with.

mod invalid;
mod valid;

use ehfuzz_ir::{BlockId, Function, Module, Op, Operand, ValueId, edit, verify};

use crate::dice::Dice;

/// How many edits are drawn before giving up on a module.
const ATTEMPTS: usize = 64;

/// A module with one edit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mutant {
    /// The edited module.
    pub module: Module,
    /// The name of the edit, in snake case.
    pub name: &'static str,
}

/// An edit gives none if the function has no place for it.
type Edit = (&'static str, fn(&mut Editor) -> Option<()>);

macro_rules! edits {
    ($($edit:ident)*) => { &[$((stringify!($edit), |editor| editor.$edit())),*] };
}
use edits;

/// Breaks dominance, a phi, a type or a rule of pads; now and then the result is valid all the
/// same. It always prints. None if no edit fits the module.
pub fn mutate(module: &Module, seed: u64) -> Option<Mutant> {
    mutants(module, seed, invalid::EDITS).next()
}

/// Changes what a valid module does, and keeps it valid. A run of the result may be undefined or
/// endless, or the same as before. None if no edit fits the module.
pub fn perturb(module: &Module, seed: u64) -> Option<Mutant> {
    mutants(module, seed, valid::EDITS).find(|mutant| verify(&mutant.module).is_empty())
}

fn mutants(module: &Module, seed: u64, edits: &'static [Edit]) -> impl Iterator<Item = Mutant> {
    let functions: Vec<_> = module.definitions().map(|(id, _)| id).collect();
    let root = Dice::seeded(seed);
    (0..ATTEMPTS).filter_map(move |attempt| {
        let mut dice = root.child(attempt);
        let (function, (name, apply)) = (*dice.choose(&functions)?, dice.pick(edits));
        let mut editor = Editor { module, f: module.functions[function].clone(), dice };
        apply(&mut editor)?;
        let mut module = module.clone();
        module.functions[function] = editor.f;
        Some(Mutant { module, name })
    })
}

/// A copy of one function, to edit.
struct Editor<'m> {
    module: &'m Module,
    f: Function,
    dice: Dice<'static>,
}

impl Editor<'_> {
    /// A random instruction that passes `test`, and its block.
    fn inst_in(
        &mut self,
        test: impl Fn(&Function, BlockId, ValueId) -> bool,
    ) -> Option<(BlockId, ValueId)> {
        let found: Vec<_> =
            self.f.insts().filter(|&(block, inst)| test(&self.f, block, inst)).collect();
        self.dice.choose(&found).copied()
    }

    fn inst(&mut self, test: impl Fn(&Op) -> bool) -> Option<(BlockId, ValueId)> {
        self.inst_in(|f, _, inst| test(&f[inst].op))
    }

    fn op(&mut self, test: impl Fn(&Op) -> bool) -> Option<&mut Op> {
        let (_, inst) = self.inst(test)?;
        Some(&mut self.f[inst].op)
    }

    fn block(&mut self, test: impl Fn(&Function, BlockId) -> bool) -> Option<BlockId> {
        let found: Vec<_> =
            self.f.layout.iter().copied().filter(|&block| test(&self.f, block)).collect();
        self.dice.choose(&found).copied()
    }

    fn phi(&mut self) -> Option<&mut Vec<(Operand, BlockId)>> {
        match self.op(|op| matches!(op, Op::Phi(entries) if !entries.is_empty()))? {
            Op::Phi(entries) => Some(entries),
            _ => None,
        }
    }

    fn remove(&mut self, (block, inst): (BlockId, ValueId)) {
        self.f[block].insts.retain(|&other| other != inst);
    }

    /// Leads the edge from `from` to `old` to `new`, with phis to match, so that only the edge is new.
    fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId) -> Option<()> {
        if self.f.out_edges(from).iter().any(|edge| edge.0 == new) {
            return None;
        }
        let last = self.f.terminator(from)?;
        let on_terminator = self.f[last].op.edges_mut().into_iter().find(|edge| *edge.0 == old);
        match on_terminator {
            Some((to, _)) => *to = new,
            None => self.f[from].unwinds_to = Some(new),
        }
        edit::remove_phi_entries(&mut self.f, old, from);
        for phi in self.f.phis(new).to_vec() {
            let zero = Operand::zero(&self.f[phi].ty);
            if let Op::Phi(entries) = &mut self.f[phi].op {
                entries.push((zero, from));
            }
        }
        Some(())
    }

    /// A random unwind edge.
    fn unwind_edge(&mut self) -> Option<(BlockId, BlockId)> {
        let from = self.block(|f, block| unwind_dest(f, block).is_some())?;
        Some((from, unwind_dest(&self.f, from)?))
    }

    fn swap_unwind_destination(&mut self) -> Option<()> {
        let (from, old) = self.unwind_edge()?;
        let (_, new) = self.unwind_edge()?;
        self.redirect(from, old, new)
    }

    fn drop_unwind_edge(&mut self) -> Option<()> {
        let (from, _) = self.unwind_edge()?;
        edit::unwind_to_caller(&mut self.f, from);
        Some(())
    }

    fn redirect_catchret(&mut self) -> Option<()> {
        let (from, inst) = self.inst(|op| matches!(op, Op::CatchRet { .. }))?;
        let new = self.block(|f, block| f.pad(block).is_none() && block != f.entry())?;
        self.redirect(from, self.f[inst].op.edges()[0].0, new)
    }
}

fn unwind_dest(f: &Function, block: BlockId) -> Option<BlockId> {
    use ehfuzz_ir::EdgeKind::{BlockUnwind, Unwind};
    f.out_edges(block).iter().find(|edge| matches!(edge.1, Unwind | BlockUnwind)).map(|edge| edge.0)
}
