//! Asks z3 about many definitions at once, one in each bit of a vector.
//!
//! Bit `i` of `avoids[n]` says that some path reaches node `n` without passing site `i`. It is set
//! at the entry, and an edge carries it on unless the edge defines that site:
//!
//! ```text
//! avoids[n] = OR over the edges p -> n of (avoids[p] AND the sites that the edge does not define)
//! ```
//!
//! These equations are unfolded in reverse postorder, a few times over if there are cycles. z3 must
//! then show that the result is closed under every edge, so that it covers paths of any length, and
//! that no use has the bit of its definition set. The formula has no free variable, so z3's rewriter
//! decides it without a search: in linear time, and with no limit to run into.
//!
//! A batch of sites takes in only the nodes that lie between them and their uses, which keeps huge
//! functions linear. A node numbered before all of its sites has all bits set, exactly: the search
//! that numbered it reached it through smaller numbers only. A node that one edge enters gets no term
//! of its own: its equation is substituted where it is used.

use rustc_hash::{FxHashMap, FxHashSet};
use z3::ast::{Ast, BV};

use super::equations::{ALL, Equation, LANES, Mask, System};
use super::graph::{DominanceQuery, Graph, Node};

/// How often the equations are unfolded in each attempt. Once is enough for reducible graphs.
const SWEEPS: [usize; 2] = [1, 3];

/// How many nodes the batches of one function may have together. Each has those across which one of
/// its values lives, so this is reached only where thousands of values live across thousands of blocks.
const MAX_NODES: usize = 1 << 20;

/// How many edges of proved batches are remembered before all are forgotten.
const MEMORY: usize = 1 << 17;

/// A model holds on to the terms that it has evaluated, so it is replaced.
const EVALUATIONS_PER_MODEL: u64 = 1 << 10;

#[derive(Default)]
pub(super) struct Prover {
    /// A pass leaves most functions alone, and most edges of the rest.
    proved: FxHashSet<System>,
    remembered: usize,
    masks: FxHashMap<Mask, BV>,
    empty_model: Option<z3::Model>,
    evaluations: u64,
}

impl Prover {
    /// The questions whose answer is yes; none past the limit, or if z3 does not answer.
    pub(super) fn avoidable(
        &mut self,
        graph: &Graph,
        mut questions: Vec<DominanceQuery>,
    ) -> Option<Vec<DominanceQuery>> {
        questions.retain(|asked| !asked.place.then.is_some_and(|edge| edge.defines(asked.site)));
        questions.sort_by_key(|question| question.site);
        let by_site: Vec<_> = questions.chunk_by(|a, b| a.site == b.site).collect();
        let mut numbers = vec![0; graph.blocks.len()];
        if is_past_limit(graph, &by_site, &mut numbers) {
            return None;
        }
        let mut failed = Vec::new();
        for batch in by_site.chunks(LANES as usize) {
            let nodes = slice(graph, batch, &mut numbers);
            let system = System::new(graph, batch, &nodes, &numbers);
            if !self.is_proved(system.joins_only()) {
                let avoids = self.solve(&system)?;
                for (lane, questions) in batch.iter().enumerate() {
                    let fails = |asked: &&DominanceQuery| {
                        avoids[numbers[asked.place.node] as usize] >> lane & 1 == 1
                    };
                    failed.extend(questions.iter().filter(fails));
                }
            }
            nodes.iter().for_each(|&node| numbers[node] = 0);
        }
        Some(failed)
    }

    fn is_proved(&mut self, system: System) -> bool {
        if self.proved.contains(&system) {
            return true;
        }
        let holds = self.proves(&system);
        if holds {
            self.remember(system);
        }
        holds
    }

    fn proves(&mut self, system: &System) -> bool {
        let mut avoids = self.start(system);
        let mut done = 0;
        SWEEPS.into_iter().any(|sweeps| {
            for _ in std::mem::replace(&mut done, sweeps)..sweeps {
                for entering in system.flows.chunk_by(|a, b| a.to == b.to) {
                    avoids[entering[0].to as usize] = self.gather(entering, &avoids);
                }
            }
            let breaches = self.breaches(system, &avoids);
            breaches.is_none_or(|breaches| self.evaluate(&breaches) == Some(0))
        })
    }

    /// A model keeps its rewriter, which costs more to set up than to run on one batch.
    fn evaluate(&mut self, closed: &BV) -> Option<u64> {
        if self.evaluations.is_multiple_of(EVALUATIONS_PER_MODEL) {
            let solver = z3::Solver::new_for_logic("QF_FD")?;
            solver.check();
            self.empty_model = solver.get_model();
        }
        self.evaluations += 1;
        self.empty_model.as_ref()?.eval(closed, false)?.as_u64()
    }

    /// The bits that an edge would still add, and those that a use must not have.
    fn breaches(&mut self, system: &System, avoids: &[Option<BV>]) -> Option<BV> {
        let mut terms = Vec::new();
        for flow in system.flows.iter().filter(|flow| flow.from >= flow.to) {
            let Some(carried) = self.carry(flow, avoids) else { continue };
            terms.push(match &avoids[flow.to as usize] {
                Some(known) => carried.bvand(known.bvnot()),
                None => carried,
            });
        }
        for (avoids, &used) in avoids.iter().zip(&system.used).filter(|(_, used)| **used != 0) {
            terms.extend(avoids.as_ref().map(|avoids| avoids.bvand(self.mask(used))));
        }
        terms.into_iter().reduce(|a, b| a.bvor(b))
    }

    /// The least solution, which tells the uses apart. z3 evaluates it node by node.
    fn solve(&mut self, system: &System) -> Option<Vec<Mask>> {
        let mut avoids = self.start(system);
        let mut bits = vec![0; avoids.len()];
        bits[0] = ALL;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for entering in system.flows.chunk_by(|a, b| a.to == b.to) {
                let Some(term) = self.gather(entering, &avoids) else { continue };
                let (node, value) = (entering[0].to as usize, term.simplify());
                let now = Mask::try_from(value.as_u64()?).ok()?;
                changed |= std::mem::replace(&mut bits[node], now) != now;
                avoids[node] = Some(value);
            }
        }
        Some(bits)
    }

    /// The unfolding's start. None stands for no bits.
    fn start(&mut self, system: &System) -> Vec<Option<BV>> {
        let mut avoids = vec![None; system.used.len()];
        avoids[0] = Some(self.mask(ALL));
        avoids
    }

    fn gather(&mut self, entering: &[Equation], avoids: &[Option<BV>]) -> Option<BV> {
        entering.iter().filter_map(|flow| self.carry(flow, avoids)).reduce(|a, b| a.bvor(b))
    }

    fn carry(&mut self, flow: &Equation, avoids: &[Option<BV>]) -> Option<BV> {
        let source = avoids[flow.from as usize].as_ref()?;
        Some(if flow.keeps == ALL { source.clone() } else { source.bvand(self.mask(flow.keeps)) })
    }

    fn mask(&mut self, mask: Mask) -> BV {
        if self.masks.len() > MEMORY / 16 {
            self.masks.clear();
        }
        self.masks.entry(mask).or_insert_with(|| BV::from_u64(mask.into(), LANES)).clone()
    }

    fn remember(&mut self, system: System) {
        self.remembered += system.flows.len() + 1;
        if self.remembered > MEMORY {
            self.proved.clear();
            self.remembered = 0;
        }
        self.proved.insert(system);
    }
}

/// Counts the nodes of all batches, which takes far less time than asking about them.
fn is_past_limit(graph: &Graph, by_site: &[&[DominanceQuery]], numbers: &mut [u32]) -> bool {
    let (mut batches, mut total) = (by_site.chunks(LANES as usize), 0);
    batches.len().saturating_mul(graph.blocks.len()) > MAX_NODES
        && batches.any(|batch| {
            let nodes = slice(graph, batch, numbers);
            nodes.iter().for_each(|&node| numbers[node] = 0);
            total += nodes.len();
            total > MAX_NODES
        })
}

/// The nodes, in order, that are not before the batch's first site and that lead to one of its
/// uses. Each gets its number in `numbers`, which comes in all zero.
fn slice(graph: &Graph, batch: &[&[DominanceQuery]], numbers: &mut [u32]) -> Vec<Node> {
    let first = batch[0][0].site.node;
    let mut nodes = Vec::new();
    let mut stack: Vec<_> = batch.iter().copied().flatten().map(|asked| asked.place.node).collect();
    while let Some(node) = stack.pop() {
        if node > first && std::mem::replace(&mut numbers[node], 1) == 0 {
            nodes.push(node);
            stack.extend(graph.edges[graph.entering(node)].iter().map(|edge| edge.from));
        }
    }
    nodes.sort_unstable();
    nodes.iter().zip(1..).for_each(|(&node, number)| numbers[node] = number);
    nodes
}
