//! The small patterns that a program is made of. A fault is mostly set off by one of them, so a search
//! wants each to be tested about equally often.
//!
//! A shape is told only by the kinds of its parts: a block or an instruction with the funclets around
//! it, an edge with its two ends, a value with one of its users, or two effects in a row.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use ehfuzz_ir::{AttrFlags, BlockId, Cfg, FuncId, Funclets, Function, Module, Op, Places, ValueId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Program;

/// Funclets around a block beyond this many are not told apart.
const MAX_NESTING: usize = 3;

/// The hash of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape(pub u64);

impl Shape {
    /// The pattern with these parts.
    pub fn of(parts: impl Hash) -> Shape {
        Shape(FxBuildHasher.hash_one(parts))
    }
}

impl Program {
    /// The shapes in those of its blocks that `count`.
    pub fn shapes(&self, count: impl Fn(FuncId, BlockId) -> bool) -> FxHashSet<Shape> {
        let mut shapes = FxHashSet::default();
        for (id, function) in self.module.definitions() {
            let survey = Survey::new(&self.module, function);
            for &block in function.layout.iter().filter(|&&it| count(id, it)) {
                survey.add_block(&mut shapes, block);
            }
        }
        shapes
    }
}

struct Survey<'a> {
    module: &'a Module,
    function: &'a Function,
    funclets: Funclets,
    places: Places,
    block_kinds: FxHashMap<BlockId, Shape>,
    catch_objects: Vec<ValueId>,
}

impl<'a> Survey<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Survey<'a> {
        let cfg = Cfg::new(function);
        let op = |value: ValueId| discriminant(&function[value].op);
        let kind = |block: BlockId| {
            let (pad, phis) = (function.pad(block), function.phis(block).len());
            let is_empty = function[block].insts.len() <= phis + usize::from(pad.is_some()) + 1;
            let is_join = cfg.preds(block).nth(1).is_some();
            let ends = (pad.map(op), function.terminator(block).map(op));
            Shape::of((ends, function[block].unwinds_to.is_some(), phis > 0, is_empty, is_join))
        };
        let block_kinds = function.layout.iter().map(|&it| (it, kind(it))).collect();
        let (funclets, places) = (Funclets::new(function, &cfg), Places::new(function));
        let pads = function.layout.iter().filter_map(|&it| function.pad(it));
        let catch_objects = pads.filter_map(|it| function[it].op.catch_object()).collect();
        Survey { module, function, funclets, places, block_kinds, catch_objects }
    }

    /// The kind of an instruction. That of a call includes what it calls, and whether from a funclet.
    /// That of a load or a store includes where its address comes from.
    fn kind(&self, value: ValueId) -> Shape {
        let op = &self.function[value].op;
        let call = op.call().map(|call| {
            let callee = call.direct().map(|id| &self.module.functions[id]);
            let callee = callee.map(|it| (it.builtin, it.is_declaration()));
            (callee, self.module.call_has(call, AttrFlags::NOUNWIND), call.funclet.is_some())
        });
        let address = match op {
            Op::Load { ptr, .. } | Op::Store { ptr, .. } => ptr.as_value(),
            _ => None,
        };
        let memory = address
            .map(|it| (discriminant(&self.function[it].op), self.catch_objects.contains(&it)));
        Shape::of((discriminant(op), call, memory))
    }

    fn pad(&self, block: BlockId) -> Option<Shape> {
        self.function.pad(block).map(|pad| self.kind(pad))
    }

    /// The personality, and the funclets around a block.
    fn nest(&self, block: BlockId) -> Shape {
        let innermost = self.funclets.owners(block).first().copied().flatten();
        std::iter::successors(innermost, |&pad| self.funclets.parent(pad))
            .filter(|&pad| !matches!(self.function[pad].op, Op::CatchSwitch { .. }))
            .take(MAX_NESTING)
            .fold(Shape::of(self.module.personality_of(self.function)), |outer, pad| {
                Shape::of((outer, self.kind(pad)))
            })
    }

    fn add_block(&self, shapes: &mut FxHashSet<Shape>, block: BlockId) {
        let (function, nest, own) = (self.function, self.nest(block), self.block_kinds[&block]);
        shapes.insert(Shape::of((nest, own)));
        for (to, edge) in function.out_edges(block) {
            shapes.insert(Shape::of((own, edge, self.block_kinds[&to])));
        }
        let (pad, mut last_effect) = (self.pad(block), None);
        for &value in &function[block].insts {
            let (op, kind) = (&function[value].op, self.kind(value));
            shapes.insert(Shape::of((nest, function[block].unwinds_to.is_some(), kind)));
            op.for_each_use(|used| {
                let home = self.places.block(used).map(|it| (self.pad(it), it == block));
                shapes.insert(Shape::of((self.kind(used), home, kind, pad)));
            });
            if op.is_terminator() || matches!(op, Op::Call(_) | Op::Load { .. } | Op::Store { .. })
            {
                shapes.insert(Shape::of((pad, last_effect.replace(kind), kind)));
            }
        }
    }
}
