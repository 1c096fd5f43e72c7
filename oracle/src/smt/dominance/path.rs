//! Asks z3 for a path that avoids a definition.
//!
//! Each edge has a variable that says whether the path takes it. The path enters its goal, and each
//! other node that it leaves but the entry. It leaves no node twice and never leaves the goal, so
//! the walk back from the goal cannot run in a circle, and must end at the entry.

use z3::ast::{Bool, atmost};
use z3::{SatResult, Tactic};

use super::PathBlock;
use super::graph::{Definition, Graph, UsePoint};
use crate::smt::context;

/// The work that z3 may spend on one path.
const RLIMIT: u32 = 20_000_000;

/// The edges that the searches in one function may encode together, once the first has run.
const MAX_EDGES: usize = 200_000;

/// A path for each goal, or for the first ones in a huge function. It is empty if there is none.
pub(super) fn find_all(
    graph: &Graph,
    goals: &[Option<(UsePoint, Definition)>],
) -> Vec<Vec<PathBlock>> {
    if goals.iter().all(Option::is_none) {
        return Vec::new();
    }
    let affordable = 1 + MAX_EDGES / (graph.edges.len() + 1);
    context::isolated(|| {
        let find = |goal: &Option<_>| goal.and_then(|(place, site)| find(graph, place, site));
        goals.iter().take(affordable).map(|goal| find(goal).unwrap_or_default()).collect()
    })
}

fn find(graph: &Graph, goal: UsePoint, avoid: Definition) -> Option<Vec<PathBlock>> {
    let solver = Tactic::new("smt").solver();
    context::limit(&solver, RLIMIT);
    let taken: Vec<_> = (0..).take(graph.edges.len()).map(|at: u32| Bool::new_const(at)).collect();
    let mut leaving = vec![Vec::new(); graph.blocks.len()];
    for (edge, taken) in graph.edges.iter().zip(&taken) {
        if edge.defines(avoid) || edge.from == goal.node {
            solver.assert(taken.not());
        } else {
            leaving[edge.from].push(taken.clone());
        }
    }
    for (node, leaving) in leaving.iter().enumerate() {
        if leaving.len() > 1 {
            solver.assert(atmost(leaving, 1));
        }
        if node != 0 {
            let entered = Bool::or(&taken[graph.entering(node)]);
            solver.assert(if node == goal.node {
                entered
            } else {
                Bool::or(leaving).implies(entered)
            });
        }
    }
    if solver.check() != SatResult::Sat {
        return None;
    }

    let model = solver.get_model()?;
    let is_taken = |&edge: &usize| {
        model.get_const_interp(&taken[edge]).and_then(|is| is.as_bool()) == Some(true)
    };
    let step = |node: usize, via| PathBlock { block: graph.blocks[node], via };
    let mut path = Vec::from_iter(goal.then.map(|edge| step(edge.to, Some(edge.kind))));
    let mut node = goal.node;
    while node != 0 {
        let edge = graph.edges[graph.entering(node).find(is_taken)?];
        path.push(step(node, Some(edge.kind)));
        node = edge.from;
    }
    path.push(step(0, None));
    path.reverse();
    Some(path)
}
