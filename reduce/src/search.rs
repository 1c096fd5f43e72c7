//! The search: each move in turn, in ever smaller chunks, until a whole round gains nothing.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::ControlFlow;

use ehfuzz_ir::{BlockId, FuncId, Module, Rule, edit, verify, windows_shapes};
use rustc_hash::FxHashSet;

use crate::cost::cost;
use crate::draft::{Draft, Repair};
use crate::moves::{Chunking, Edit, MOVES, Move, MoveContext};
use crate::{Ending, Judge, Progress, Reduction, Verdict, names};

/// A chunk of at most this many edits is next tried edit by edit, which is cheaper than halving.
const SMALL_CHUNK: usize = 5;
/// A list is cut into no more chunks than this for as long as other moves gain anything. Each chunk
/// costs a test of the whole module, which a later move may well shrink at one stroke.
const MAX_CHUNKS: usize = 256;

/// Shrinks `module` while `judge` says that it fails. The function called `entry` is kept, with all
/// that it needs; if there is none of that name, any function may go.
///
/// A candidate breaks no rule of the verifier that the original keeps.
pub fn reduce(module: Module, entry: &str, judge: &mut dyn Judge) -> Reduction {
    let allowed = broken_rules(&module).collect::<FxHashSet<_>>();
    let mut search = Search {
        finish: Repair { entry, mend: verify(&module).is_empty(), sweep: true },
        allowed,
        cost: cost(&module),
        progress: Progress { instructions: module.instruction_count(), ..Progress::default() },
        best: module,
        entered: FxHashSet::default(),
        shown: FxHashSet::default(),
        max_chunks: MAX_CHUNKS,
        held_back: false,
        judge,
    };
    let ending = search.run().break_value().unwrap_or(Ending::Minimal);
    Reduction { module: search.best, ending, progress: search.progress }
}

fn broken_rules(module: &Module) -> impl Iterator<Item = Rule> {
    let violations = verify(module);
    let violations = if violations.is_empty() { windows_shapes(module) } else { violations };
    violations.into_iter().map(|violation| violation.rule)
}

struct Search<'a> {
    judge: &'a mut dyn Judge,
    finish: Repair<'a>,
    /// The rules that the original breaks.
    allowed: FxHashSet<Rule>,
    best: Module,
    cost: usize,
    entered: FxHashSet<(FuncId, BlockId)>,
    /// The hashes of the candidates that the judge has seen.
    shown: FxHashSet<u64>,
    max_chunks: usize,
    /// Whether `max_chunks` has cut a move short in this round.
    held_back: bool,
    progress: Progress,
}

impl Search<'_> {
    fn run(&mut self) -> ControlFlow<Ending> {
        self.progress.step = "original";
        if !self.ask(self.best.clone())? {
            return ControlFlow::Break(Ending::NoFault);
        }
        self.progress.accepted = 0;
        loop {
            let before = self.cost;
            self.held_back = false;
            self.try_sweeping()?;
            for step in MOVES {
                self.try_move(step)?;
            }
            self.try_rewrites()?;
            if self.cost == before {
                if !self.held_back {
                    break;
                }
                self.max_chunks = usize::MAX;
            }
        }
        self.progress.step = "rename";
        let mut tidy = self.best.clone();
        names::tidy(&mut tidy, self.finish.entry);
        if self.is_valid(&tidy) {
            self.ask(tidy)?;
        }
        ControlFlow::Continue(())
    }

    /// Every candidate is swept of dead code, unless the fault is lost that way.
    fn try_sweeping(&mut self) -> ControlFlow<Ending> {
        self.progress.step = "dead code";
        let swept = Draft::new(self.best.clone()).finish(Repair { sweep: true, ..self.finish });
        self.finish.sweep = cost(&swept) == self.cost || self.offer(swept)?;
        ControlFlow::Continue(())
    }

    fn try_rewrites(&mut self) -> ControlFlow<Ending> {
        // A compiler's passes take only valid modules.
        let rewrites = if self.finish.mend { self.judge.rewrites() } else { &[] };
        for rewrite in rewrites {
            self.progress.step = "rewrite";
            let mut draft = Draft::new(self.best.clone());
            if rewrite(&mut draft.module) {
                self.offer(draft.finish(self.finish))?;
            }
        }
        ControlFlow::Continue(())
    }

    fn list(&self, step: &Move) -> Vec<Edit> {
        (step.list)(&MoveContext {
            module: &self.best,
            entry: self.finish.entry,
            entered: &self.entered,
        })
    }

    /// Works from the end of the list, so that a success leaves the edits still to try in place.
    fn try_move(&mut self, step: &Move) -> ControlFlow<Ending> {
        self.progress.step = step.name;
        let mut edits = self.list(step);
        let mut chunk = if step.chunking == Chunking::Singly { 1 } else { edits.len() };
        while !edits.is_empty() {
            let mut end = edits.len();
            while end > 0 {
                let start = end.saturating_sub(chunk);
                let mut draft = Draft::new(self.best.clone());
                edits[start..end].iter().rev().for_each(|apply| apply(&mut draft));
                if self.offer(draft.finish(self.finish))? {
                    edits = self.list(step);
                }
                end = start.min(edits.len());
            }
            chunk = match chunk.min(edits.len()) {
                _ if chunk == 1 => break,
                ..=SMALL_CHUNK if step.chunking == Chunking::Coarsely => break,
                ..=SMALL_CHUNK => 1,
                size => size.div_ceil(2),
            };
            if edits.len() / chunk > self.max_chunks {
                self.held_back = true;
                break;
            }
        }
        ControlFlow::Continue(())
    }

    fn is_valid(&self, candidate: &Module) -> bool {
        broken_rules(candidate).all(|rule| self.allowed.contains(&rule))
    }

    /// Shows `candidate` to the judge if it is smaller, valid and new. Says whether it was accepted.
    fn offer(&mut self, mut candidate: Module) -> ControlFlow<Ending, bool> {
        if cost(&candidate) >= self.cost || !self.is_valid(&candidate) {
            return ControlFlow::Continue(false);
        }
        // Or else each later candidate would cost as much to copy and to test as the original.
        if self.finish.mend {
            candidate.functions.values_mut().for_each(edit::compact);
        }
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(candidate.to_string());
        if self.shown.insert(hash) { self.ask(candidate) } else { ControlFlow::Continue(false) }
    }

    fn ask(&mut self, candidate: Module) -> ControlFlow<Ending, bool> {
        let fails = match self.judge.judge(&candidate) {
            Verdict::Stop => return ControlFlow::Break(Ending::Stopped),
            Verdict::Passes => false,
            Verdict::Fails(entered) => {
                self.entered = entered.into_iter().collect();
                self.cost = cost(&candidate);
                self.progress.accepted += 1;
                self.progress.instructions = candidate.instruction_count();
                self.best = candidate;
                true
            }
        };
        self.progress.judged += 1;
        self.judge.progress(&self.progress);
        ControlFlow::Continue(fails)
    }
}
