//! What is worked out once about a module and its functions.

use std::sync::{Arc, OnceLock};

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use ehfuzz_ir::meaning::Gap;
use ehfuzz_ir::{
    Attrs, BlockId, Builtin, Cfg, DataLayout, FuncId, Funclets, Function, Linkage, Module, Op,
    Operand, Symbol, SymbolIndex, Target, ValueId,
};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Interface;
use crate::smt::term::Side;

/// Loops that nest deeper count their iterations together.
const MAX_NESTING: usize = 16;

pub(in crate::smt::equiv) struct Program<'m> {
    pub(in crate::smt::equiv) module: &'m Module,
    pub(in crate::smt::equiv) names: SymbolIndex<'m>,
    pub(in crate::smt::equiv) interface: Interface,
    pub(super) side: Side,
    pub(in crate::smt::equiv) layout: DataLayout,
    shapes: PrimaryMap<FuncId, OnceLock<Shape>>,
    unsupported: PrimaryMap<FuncId, OnceLock<Option<String>>>,
    /// Whether a trace counts the calls of each declared function.
    numbered: FxHashMap<Arc<str>, bool>,
    declared_calls: OnceLock<FxHashSet<(FuncId, Vec<Attrs>)>>,
}

/// The first of `gaps` that is no mere promise.
pub(super) fn unsupported(gaps: Vec<Gap>) -> Option<String> {
    gaps.into_iter().find(|gap| gap.assumed.is_none()).map(|gap| gap.what)
}

/// Whether the linker may take a definition that behaves otherwise.
pub(in crate::smt::equiv) fn is_replaceable(symbol: &Symbol) -> bool {
    matches!(symbol.linkage, Linkage::Weak | Linkage::Linkonce | Linkage::Common)
}

impl<'m> Program<'m> {
    pub(in crate::smt::equiv) fn new(
        module: &'m Module,
        target: Target,
        side: Side,
    ) -> Program<'m> {
        let shapes = module.functions.values().map(|_| OnceLock::new()).collect();
        let interface = Interface::of(module, target);
        Program {
            module,
            names: SymbolIndex::new(module),
            numbered: interface.events.iter().map(|it| (it.name.clone(), !it.removable)).collect(),
            unsupported: module.functions.values().map(|_| OnceLock::new()).collect(),
            declared_calls: OnceLock::new(),
            interface,
            side,
            layout: DataLayout::of(target),
            shapes,
        }
    }

    pub(in crate::smt::equiv) fn shape(&self, id: FuncId) -> &Shape {
        self.shapes[id].get_or_init(|| Shape::new(self.module, &self.module.functions[id]))
    }

    pub(in crate::smt::equiv) fn pointer_width(&self) -> u32 {
        self.layout.pointer_bytes * 8
    }

    /// What the table does not support of a function, outside its body.
    pub(super) fn unsupported(&self, id: FuncId) -> Option<&str> {
        let find = || unsupported(Gap::of_function(self.module, &self.module.functions[id]));
        self.unsupported[id].get_or_init(find).as_deref()
    }

    /// Whether a trace counts the calls of the function of this name; none if it is no event there.
    pub(super) fn is_numbered(&self, name: &str) -> Option<bool> {
        self.numbered.get(name).copied()
    }

    /// Whether some call of the declared function of this name has these attributes on its arguments.
    pub(super) fn passes_so(&self, name: &str, arguments: &[Attrs]) -> bool {
        let calls = self.declared_calls.get_or_init(|| {
            let ops = self
                .module
                .definitions()
                .flat_map(|(_, it)| it.insts().map(move |(_, inst)| &it[inst].op));
            let calls = ops
                .filter_map(Op::call)
                .filter_map(|call| Some((call.direct()?, call.arg_attrs.clone())));
            calls.filter(|it| self.module.functions[it.0].is_declaration()).collect()
        });
        self.names.function(name).is_some_and(|id| calls.contains(&(id, arguments.to_vec())))
    }

    pub(super) fn is_speculatable(&self, id: FuncId) -> bool {
        self.module.functions[id].attrs.other.iter().any(|attribute| &**attribute == "speculatable")
    }
}

pub(in crate::smt::equiv) struct Shape {
    /// An order of the blocks in which each loop is one run, and only edges to a loop's first block
    /// lead backwards.
    pub(super) rank: SecondaryMap<BlockId, u32>,
    /// The rank of the first block of each loop around a block, from the outside in.
    pub(super) loops: SecondaryMap<BlockId, SmallVec<[u32; 2]>>,
    /// The rank past which a value is not needed.
    pub(super) last_use: SecondaryMap<ValueId, u32>,
    /// The allocas that are dead until their `lifetime.start`.
    pub(super) starts_dead: EntitySet<ValueId>,
    /// The values that are returned, or stored as volatile.
    pub(super) needed: EntitySet<ValueId>,
    /// The operands of `llvm.localescape`.
    pub(super) escaped: Vec<Operand>,
    pub(super) funclets: Funclets,
    /// How many direct calls it has of each function.
    pub(in crate::smt::equiv) calls: FxHashMap<FuncId, u32>,
    /// What the table does not support of each instruction that has such a thing.
    pub(super) unsupported: FxHashMap<ValueId, String>,
}

impl Shape {
    fn new(module: &Module, function: &Function) -> Shape {
        let cfg = Cfg::new(function);
        let (rank, loops, last_use, starts_dead, needed, escaped) = Default::default();
        let funclets = Funclets::new(function, &cfg);
        let gap = |(_, inst)| Some((inst, unsupported(Gap::of_inst(module, function, inst))?));
        let (calls, unsupported) =
            (FxHashMap::default(), function.insts().filter_map(gap).collect());
        let mut shape = Shape {
            rank,
            loops,
            last_use,
            starts_dead,
            needed,
            escaped,
            funclets,
            calls,
            unsupported,
        };
        let mut order = Vec::new();
        shape.arrange(&cfg, cfg.reverse_postorder(), &[], &mut order);
        let outermost = |block: &BlockId| shape.loops[*block].first().copied();
        let runs: Vec<_> =
            order.chunk_by(|a, b| outermost(a).is_some() && outermost(a) == outermost(b)).collect();
        for run in runs {
            let end = shape.rank[run[run.len() - 1]];
            for &inst in run.iter().flat_map(|&block| &function[block].insts) {
                shape.note(module, &function[inst].op, end);
            }
        }
        shape
    }

    /// Ranks `blocks`, which come in reverse postorder and lie in the loops `around`.
    fn arrange(&mut self, cfg: &Cfg, blocks: &[BlockId], around: &[u32], order: &mut Vec<BlockId>) {
        for mut component in components(cfg, blocks) {
            component.sort_unstable_by_key(|&block| cfg.rank(block));
            let first = component[0];
            let cycles = component.len() > 1 || cfg.preds(first).any(|from| from == first);
            let mut loops = SmallVec::from_slice(around);
            loops.extend(cycles.then_some(order.len() as u32));
            let flat = if loops.len() < MAX_NESTING { 1 } else { component.len() };
            for &block in &component[..flat] {
                (self.rank[block], self.loops[block]) = (order.len() as u32, loops.clone());
                order.push(block);
            }
            if flat < component.len() {
                self.arrange(cfg, &component[flat..], &loops, order);
            }
        }
    }

    fn note(&mut self, module: &Module, op: &Op, rank: u32) {
        let call = op.call().and_then(|call| Some((module.builtin_of(call)?, &call.args)));
        if let Some(callee) = op.call().and_then(|call| call.direct()) {
            *self.calls.entry(callee).or_default() += 1;
        }
        let escapes = matches!(call, Some((Builtin::LocalEscape, _)));
        op.for_each_use(|value| {
            self.last_use[value] = self.last_use[value].max(if escapes { u32::MAX } else { rank });
        });
        if let Op::Ret(Some(value)) | Op::Store { value, volatile: true, .. } = op {
            self.needed.extend(value.as_value());
        }
        match call {
            Some((Builtin::LocalEscape, args)) => self.escaped.clone_from(args),
            Some((Builtin::LifetimeStart, args)) => {
                self.starts_dead.extend(args.last().and_then(Operand::as_value));
            }
            _ => {}
        }
    }
}

/// The strongly connected components among `blocks`, each before those that it leads to.
fn components(cfg: &Cfg, blocks: &[BlockId]) -> Vec<Vec<BlockId>> {
    let mut graph = DiGraph::<BlockId, ()>::new();
    let nodes: FxHashMap<_, _> =
        blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
    for block in blocks {
        for &from in cfg.preds(*block).filter_map(|from| nodes.get(&from)) {
            graph.add_edge(from, nodes[block], ());
        }
    }
    let found = kosaraju_scc(&graph).into_iter().rev();
    found.map(|component| component.into_iter().map(|node| graph[node]).collect()).collect()
}
