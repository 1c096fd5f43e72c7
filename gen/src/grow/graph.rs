//! Grows control-flow graphs that no front end prints.
//!
//! Nodes stand in a row, and each falls into the next. Any node may jump forward freely and
//! backward while fuel lasts, and may unwind to any pad whose handlers go on after it. So the
//! regions of pads interleave, and still every run ends.

use super::{Context, Grower};
use crate::Feature;
use crate::ast::{Exit, Graph, GraphPad, Label, Model, Node, Pad, Stmt};
use crate::dice::Dice;

const MAX_NODES: usize = 7;
const MAX_PADS: usize = 3;

impl Grower<'_> {
    pub(super) fn graph(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        // One more node, which is empty, ends the graph.
        let count = (context.budget / 2 + 1).clamp(2, MAX_NODES);
        let first = self.labels;
        self.labels += count + 2;
        let loops = dice.percent(70) && self.on(Feature::IrreducibleLoop);
        let fuel = if loops { dice.between(1, 2) } else { 0 };
        let pad_count = dice.between(count / 3, MAX_PADS).clamp(1, count);
        let share = (context.budget / (count + pad_count)).max(1);
        let repeats = context.repeats * (fuel + 1);
        let inner = Context { repeats, may_leave: false, ..context.with_budget(share) };

        let mut graph = Graph {
            first,
            nodes: Vec::new(),
            pads: Vec::new(),
            fuel: fuel as u32,
            second_entry: None,
        };
        let contexts = self.graph_pads(&dice.child(0), &inner, &mut graph, count, pad_count);
        for index in 0..count {
            let mut dice = dice.child(1).child(index);
            let unwind = node_pad(&mut dice, &graph.pads, index, self.habits().gaps);
            let here = unwind.map_or(&inner, |pad| &contexts[pad]);
            let mut body = self.eventful_list(&dice.child(0), here);
            if dice.percent(60) {
                body.insert(0, self.assign(&mut dice, here));
            }
            if let Some(pad) =
                unwind.map(|pad| &graph.pads[pad]).filter(|pad| pad.resume == index + 1)
            {
                body.extend(self.provoke(&mut dice.child(1), here, &pad.pad));
            }
            body.extend(self.jump(&mut dice, here, &graph, index + 2..=count, index));
            graph.nodes.push(Node { unwind, body, unreachable: false });
        }
        if loops && count >= 3 {
            self.add_irreducible_loop(dice, &inner, &mut graph);
        }
        graph.nodes.push(Node { unwind: None, body: Vec::new(), unreachable: false });
        if dice.percent(60) && self.on(Feature::UnreachableBlock) {
            let unwind = Some(dice.below(pad_count));
            let mut body = self.eventful_list(&dice.child(2), &inner.with_budget(1));
            body.push(Stmt::Exit(Exit::Goto(first + dice.between(1, count))));
            graph.nodes.push(Node { unwind, body, unreachable: true });
        }
        Stmt::Graph(graph)
    }

    /// Adds the pads, and gives the context of the code that unwinds to each.
    fn graph_pads(
        &mut self,
        dice: &Dice,
        context: &Context,
        graph: &mut Graph,
        nodes: usize,
        count: usize,
    ) -> Vec<Context> {
        // Both lists grow from the last pad, as a pad needs the context of the one it unwinds to.
        let mut contexts: Vec<Context> = Vec::new();
        let mut limit = nodes;
        for index in (0..count).rev() {
            let mut dice = dice.child(index);
            let resume = dice.between(index + 1, limit).max(dice.between(index + 1, limit));
            limit = resume - 1;
            let later = count - index - 1;
            let skip = (later > 0 && dice.percent(65)).then(|| dice.below(later));
            let outer = skip.map_or(context, |skip| &contexts[skip]).clone();
            let mut pad = self.graph_pad(&mut dice.child(0), &outer);
            for body in handler_bodies(&mut pad) {
                body.extend(self.jump(&mut dice, &outer, graph, resume + 1..=nodes, resume - 1));
            }
            contexts.insert(0, self.under(&outer, &pad));
            let unwind = skip.map(|skip| index + 1 + skip);
            graph.pads.insert(0, GraphPad { pad, unwind, resume });
        }
        contexts
    }

    fn graph_pad(&mut self, dice: &mut Dice, context: &Context) -> Pad {
        let cleans = self.may_clean_up(context);
        match dice.below(10) {
            0 if cleans && self.model.is_cxx() => Pad::Cleanup { abnormal: None, body: Vec::new() },
            0..=3 if cleans => self.cleanup(dice, context),
            0..=2 if self.model == Model::UnwindsTo => Pad::Catch(Vec::new()),
            _ => self.handlers(dice, context),
        }
    }

    /// Perhaps a conditional jump to a node in `ahead`, or back to one up to `behind`.
    fn jump(
        &self,
        dice: &mut Dice,
        context: &Context,
        graph: &Graph,
        ahead: std::ops::RangeInclusive<Label>,
        behind: Label,
    ) -> Option<Stmt> {
        let exit = match dice.below(10) {
            0..=2 if !ahead.is_empty() => {
                Exit::Goto(graph.first + dice.between(*ahead.start(), *ahead.end()))
            }
            3 | 4 if graph.fuel > 0 => Exit::Retry(graph.first + dice.between(0, behind)),
            _ => return None,
        };
        Some(self.sometimes(dice, context, Stmt::Exit(exit)))
    }

    /// Lets the first node jump into the middle of a loop.
    fn add_irreducible_loop(&self, dice: &mut Dice, context: &Context, graph: &mut Graph) {
        let middle = dice.between(2, graph.nodes.len() - 1);
        let head = dice.between(1, middle - 1);
        let enter = self.sometimes(dice, context, Stmt::Exit(Exit::Goto(graph.first + middle)));
        graph.nodes[0].body.push(enter);
        graph.nodes[middle].body.push(Stmt::Exit(Exit::Retry(graph.first + head)));
        graph.second_entry = Some(middle);
    }
}

/// The pad of node `index`. Each pad gets at least the node just before where it goes on.
fn node_pad(dice: &mut Dice, pads: &[GraphPad], index: usize, has_gaps: bool) -> Option<usize> {
    let first = pads.iter().position(|pad| pad.resume > index)?;
    if pads[first].resume == index + 1 {
        return Some(first);
    }
    let pad = dice.between(first, pads.len() - 1).min(dice.between(first, pads.len() - 1));
    dice.percent(if has_gaps { 55 } else { 90 }).then_some(pad)
}

fn handler_bodies(pad: &mut Pad) -> Vec<&mut Vec<Stmt>> {
    match pad {
        Pad::Cleanup { .. } => Vec::new(),
        Pad::Catch(handlers) => handlers.iter_mut().map(|handler| &mut handler.body).collect(),
        Pad::Except { body, .. } => vec![body],
    }
}
