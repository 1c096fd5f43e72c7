//! Turns variables into SSA values once all edges are known.
//!
//! A read of a variable that its block has not set gives a placeholder. At the end each placeholder
//! asks the edges into its block. It becomes a phi if they differ, and their one value if not.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use ehfuzz_ir::{BlockId, Cfg, EdgeKind, Function, Op, Operand, Type, ValueId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SsaVar(u32);
entity_impl!(SsaVar);

/// Placeholders are numbered from here, far above any instruction.
const FIRST_PLACEHOLDER: u32 = 1 << 30;

struct Variable {
    ty: Type,
    /// Its value where nothing has set it, or where an edge may not carry the value it has.
    fallback: Operand,
}

#[derive(Clone, Default)]
struct Values {
    at_start: Vec<(SsaVar, Operand)>,
    at_end: Vec<(SsaVar, Operand)>,
    /// What the block's invoke sets when it returns.
    on_return: Option<(SsaVar, Operand)>,
}

/// A value, and the edge that brings it.
type Incoming = (Operand, BlockId, EdgeKind);

struct Placeholder {
    block: BlockId,
    var: SsaVar,
    /// Its part of [`Ssa::incoming`].
    incoming: Range<usize>,
    replacement: Option<Operand>,
}

#[derive(Default)]
pub(super) struct Ssa {
    vars: PrimaryMap<SsaVar, Variable>,
    blocks: SecondaryMap<BlockId, Values>,
    placeholders: Vec<Placeholder>,
    incoming: Vec<Incoming>,
}

fn find(values: &[(SsaVar, Operand)], var: SsaVar) -> Option<Operand> {
    values.iter().rev().find(|entry| entry.0 == var).map(|entry| entry.1.clone())
}

fn placeholder_index(operand: &Operand) -> Option<usize> {
    Some(operand.as_value()?.as_u32().checked_sub(FIRST_PLACEHOLDER)? as usize)
}

impl Ssa {
    pub(super) fn declare(&mut self, ty: Type, fallback: Operand) -> SsaVar {
        self.vars.push(Variable { ty, fallback })
    }

    pub(super) fn set(&mut self, block: BlockId, var: SsaVar, value: Operand) {
        self.blocks[block].at_end.push((var, value));
    }

    pub(super) fn set_on_return(&mut self, block: BlockId, var: SsaVar, value: Operand) {
        self.blocks[block].on_return = Some((var, value));
    }

    pub(super) fn get(&mut self, block: BlockId, var: SsaVar) -> Operand {
        find(&self.blocks[block].at_end, var).unwrap_or_else(|| self.at_start(block, var))
    }

    /// Whether `block` neither reads nor sets a variable.
    pub(super) fn is_idle(&self, block: BlockId) -> bool {
        self.blocks[block].at_start.is_empty() && self.blocks[block].at_end.is_empty()
    }

    fn at_start(&mut self, block: BlockId, var: SsaVar) -> Operand {
        find(&self.blocks[block].at_start, var).unwrap_or_else(|| {
            let number = FIRST_PLACEHOLDER + self.placeholders.len() as u32;
            let value = Operand::from(ValueId::from_u32(number));
            self.placeholders.push(Placeholder { block, var, incoming: 0..0, replacement: None });
            self.blocks[block].at_start.push((var, value.clone()));
            value
        })
    }

    fn on_edge(&mut self, from: BlockId, kind: EdgeKind, var: SsaVar) -> Operand {
        match (kind, &self.blocks[from].on_return) {
            (EdgeKind::BlockUnwind, _) => self.at_start(from, var),
            (EdgeKind::Normal, Some((set, value))) if *set == var => value.clone(),
            _ => self.get(from, var),
        }
    }

    fn resolve<'o>(&'o self, mut operand: &'o Operand) -> &'o Operand {
        let replacement = |of| self.placeholders[placeholder_index(of)?].replacement.as_ref();
        while let Some(next) = replacement(operand) {
            operand = next;
        }
        operand
    }

    /// What an edge carries; none if that is a phi of the block that the edge leaves too early.
    fn carried<'o>(&'o self, edge: &'o Incoming) -> Option<&'o Operand> {
        let value = self.resolve(&edge.0);
        let own = placeholder_index(value).is_some_and(|i| self.placeholders[i].block == edge.1);
        (!own || edge.2 != EdgeKind::BlockUnwind).then_some(value)
    }

    /// The one value of a placeholder that needs no phi.
    fn sole_value(&self, index: usize) -> Option<Operand> {
        let Placeholder { var, incoming, .. } = &self.placeholders[index];
        let mut sole = None;
        for edge in &self.incoming[incoming.clone()] {
            let value = self.carried(edge)?;
            if placeholder_index(value) != Some(index) && *sole.get_or_insert(value) != value {
                return None;
            }
        }
        Some(sole.unwrap_or(&self.vars[*var].fallback).clone())
    }

    pub(super) fn finish(mut self, function: &mut Function, cfg: &Cfg) {
        self.ask_edges(cfg);
        let mut open: Vec<usize> = (0..self.placeholders.len()).rev().collect();
        loop {
            let before = open.len();
            open.retain(|&index| {
                self.placeholders[index].replacement = self.sole_value(index);
                self.placeholders[index].replacement.is_none()
            });
            if open.len() == before {
                break;
            }
        }
        let phis: Vec<_> = open.iter().map(|&index| self.insert_phi(function, index)).collect();
        for (index, phi) in open.into_iter().zip(phis) {
            self.placeholders[index].replacement = Some(phi.into());
        }
        for inst in function.values.values_mut() {
            inst.op.for_each_operand_mut(|operand| {
                if placeholder_index(operand).is_some() {
                    *operand = self.resolve(operand).clone();
                }
            });
        }
    }

    /// Asking may make more placeholders, which ask in turn.
    fn ask_edges(&mut self, cfg: &Cfg) {
        let mut index = 0;
        while let Some(&Placeholder { block, var, .. }) = self.placeholders.get(index) {
            let start = self.incoming.len();
            for &(from, kind) in cfg.in_edges(block) {
                let value = self.on_edge(from, kind, var);
                self.incoming.push((value, from, kind));
            }
            self.placeholders[index].incoming = start..self.incoming.len();
            index += 1;
        }
    }

    fn insert_phi(&self, function: &mut Function, index: usize) -> ValueId {
        let Placeholder { block, var, incoming, .. } = &self.placeholders[index];
        let Variable { ty, fallback } = &self.vars[*var];
        let entry = |edge| (self.carried(edge).unwrap_or(fallback).clone(), edge.1);
        let entries = self.incoming[incoming.clone()].iter().map(entry).collect();
        function.insert(*block, 0, Op::Phi(entries), ty.clone())
    }
}
