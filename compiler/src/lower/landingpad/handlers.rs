//! Finds the handlers that a landingpad's clauses lead to, and how they nest.
//!
//! A pad lists the clauses of all enclosing trys in one row, but a catchswitch holds those of one try,
//! as what leaves a catch goes where the catchswitch unwinds to. The pads inside a catch tell where its
//! try ends: past their own handlers, they list exactly the rest of the row.

use std::rc::Rc;

use ehfuzz_ir::{BlockId, Function, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::selector::{BlockEnd, Dispatch, Selector, target};
use crate::lower::{LowerError, MAX_NESTING, Refusal};

/// Where a clause leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handler {
    pub(super) selector: Selector,
    /// The block that calls `__cxa_begin_catch`; none if the clause only ends the program.
    pub(super) begin: Option<BlockId>,
    /// How many catches end on the way.
    pub(super) level: usize,
}

/// Handlers in the order in which they are tried. Their levels never fall.
pub(super) type HandlerList = Rc<[Handler]>;

/// What a catch means to the code around it.
#[derive(Default)]
struct Catch {
    /// The handlers for what leaves it; none if nothing can.
    exit: Option<HandlerList>,
    /// The blocks where it goes on when it has ended.
    continuations: Vec<BlockId>,
}

/// Where the paths from one place end, for one selector.
#[derive(Default)]
struct SelectorPaths {
    /// Each block passed, with its level, earlier tests first.
    blocks: Vec<(BlockId, usize)>,
    begins: Vec<(BlockId, usize)>,
    resumes: bool,
    returns: bool,
}

pub(super) struct Finder<'a> {
    dispatch: &'a Dispatch,
    rows: FxHashMap<BlockId, HandlerList>,
    /// By the block that begins the catch; none while it is being explored.
    catches: FxHashMap<BlockId, Option<Rc<Catch>>>,
    depth: usize,
}

impl<'a> Finder<'a> {
    pub(super) fn new(dispatch: &'a Dispatch) -> Finder<'a> {
        Finder { dispatch, rows: FxHashMap::default(), catches: FxHashMap::default(), depth: 0 }
    }

    /// The handlers of the landingpad in `pad`.
    pub(super) fn row(
        &mut self,
        function: &Function,
        pad: BlockId,
    ) -> Result<HandlerList, LowerError> {
        if let Some(row) = self.rows.get(&pad) {
            return Ok(row.clone());
        }
        let (selectors, cleanup) = self.dispatch.clauses(function, pad);
        let listed = selectors.iter().map(|&selector| self.handler(function, (pad, 0), selector));
        let listed = listed.collect::<Result<Vec<_>, _>>()?;
        let catch_all = listed.last().filter(|last| self.dispatch.is_catch_all(last.selector));
        let unmatched = self.fly(function, (pad, 0), Selector::NO_MATCH)?;
        let is_swallowed = !unmatched.begins.is_empty() || unmatched.returns && !unmatched.resumes;
        if cleanup && catch_all.is_none() && is_swallowed {
            return Err(Refusal::CleanupCatches.at(function, pad));
        }
        // A pad names a type once, but its code also tests for the outer handlers that this hides.
        // They show where a try ends, so the tests are the better source if they agree with the pad.
        let mut tested = self.tested(function, &unmatched, &selectors)?;
        tested.extend(catch_all.filter(|&it| tested.last() != Some(it)));
        let mut seen = FxHashSet::default();
        let agree = tested.iter().filter(|it| seen.insert(it.selector)).eq(&listed);
        let row: HandlerList = if agree { tested } else { listed }.into();
        if !row.is_sorted_by_key(|handler| handler.level) {
            return Err(Refusal::NotNested.at(function, pad));
        }
        self.rows.insert(pad, row.clone());
        Ok(row)
    }

    /// The handlers that branch off the path of an exception that matches nothing.
    fn tested(
        &self,
        function: &Function,
        unmatched: &SelectorPaths,
        selectors: &[Selector],
    ) -> Result<Vec<Handler>, LowerError> {
        let mut tested = Vec::new();
        for &(block, level) in &unmatched.blocks {
            let BlockEnd::Branch(targets) = &self.dispatch.steps[block] else { continue };
            for &selector in selectors {
                let taken = target(targets, selector);
                if taken == target(targets, Selector::NO_MATCH) {
                    continue;
                }
                let handler = self.handler(function, (taken, level), selector)?;
                // The cleanup that ends a catch runs before the runtime tells which handler is next.
                if handler.level != level {
                    return Err(Refusal::ExceptionEscapes.at(function, block));
                }
                if !tested.contains(&handler) {
                    tested.push(handler);
                }
            }
        }
        Ok(tested)
    }

    fn handler(
        &self,
        function: &Function,
        from: (BlockId, usize),
        selector: Selector,
    ) -> Result<Handler, LowerError> {
        let flight = self.fly(function, from, selector)?;
        match flight.begins[..] {
            _ if flight.resumes || flight.returns => Err(Refusal::ClauseNotCaught),
            [(begin, level)] => Ok(Handler { selector, begin: Some(begin), level }),
            [] => {
                let level = flight.blocks.iter().map(|it| it.1).max().unwrap_or(0);
                Ok(Handler { selector, begin: None, level })
            }
            _ => Err(Refusal::AmbiguousHandler),
        }
        .map_err(|refusal| refusal.at(function, from.0))
    }

    /// Follows an exception from a block and a level until it is caught or resumed.
    fn fly(
        &self,
        function: &Function,
        from: (BlockId, usize),
        selector: Selector,
    ) -> Result<SelectorPaths, LowerError> {
        let mut flight = SelectorPaths::default();
        let mut levels = FxHashMap::default();
        let mut work = vec![from];
        while let Some((block, level)) = work.pop() {
            let ending = function.ending(block);
            match levels.insert(block, level) {
                None => flight.blocks.push((block, level)),
                Some(known) if known == level || *ending == Op::Unreachable => continue,
                Some(_) => return Err(Refusal::UnbalancedCatch.at(function, block)),
            }
            match (&self.dispatch.steps[block], ending) {
                (BlockEnd::Branch(targets), _) => work.push((target(targets, selector), level)),
                (BlockEnd::Begin(_), _) => flight.begins.push((block, level)),
                (BlockEnd::End(next), _) => work.push((*next, level + 1)),
                (_, Op::Invoke { .. }) => return Err(Refusal::ThrowInCleanup.at(function, block)),
                (_, Op::Resume(_)) => flight.resumes = true,
                (_, Op::Ret(_)) => flight.returns = true,
                _ => work.extend(ending.edges().iter().map(|edge| (edge.0, level))),
            }
        }
        Ok(flight)
    }

    /// For a row that starts at level 0: how many handlers its first try has, and the handlers for what
    /// leaves that try. There are none of those if the try catches all and its catches cannot throw.
    pub(super) fn first_try(
        &mut self,
        function: &Function,
        row: &[Handler],
        pad: BlockId,
    ) -> Result<(usize, Option<HandlerList>), LowerError> {
        let mut exit = None;
        for (index, handler) in row.iter().enumerate().take_while(|it| it.1.level == 0) {
            if !unify(&mut exit, self.catch(function, handler)?.exit.clone()) {
                break;
            }
            let is_last = self.dispatch.is_catch_all(handler.selector);
            let rest = (!is_last).then(|| row[index + 1..].into());
            if unify(&mut exit, rest) {
                return Ok((index + 1, exit));
            }
        }
        Err(Refusal::NotNested.at(function, pad))
    }

    fn catch(&mut self, function: &Function, handler: &Handler) -> Result<Rc<Catch>, LowerError> {
        let Some(begin) = handler.begin else { return Ok(Rc::default()) };
        match self.catches.get(&begin) {
            Some(Some(catch)) => return Ok(catch.clone()),
            Some(None) => return Err(Refusal::UnbalancedCatch.at(function, begin)),
            None if self.depth == MAX_NESTING => return Err(Refusal::TooDeep.at(function, begin)),
            None => {}
        }
        self.catches.insert(begin, None);
        self.depth += 1;
        let catch = Rc::new(self.explore(function, begin)?);
        self.depth -= 1;
        self.catches.insert(begin, Some(catch.clone()));
        Ok(catch)
    }

    /// Walks the body of the catch that `begin` starts.
    fn explore(&mut self, function: &Function, begin: BlockId) -> Result<Catch, LowerError> {
        let mut catch = Catch::default();
        let mut seen = FxHashSet::default();
        let mut work: Vec<_> = function.out_edges(begin).iter().map(|edge| edge.0).collect();
        while let Some(block) = work.pop() {
            if !seen.insert(block) {
                continue;
            }
            if function.pad(block).is_some() {
                let exit = self.leave(function, block, &mut work)?;
                if !unify(&mut catch.exit, exit) {
                    return Err(Refusal::NotNested.at(function, block));
                }
                continue;
            }
            match &self.dispatch.steps[block] {
                BlockEnd::Plain => work.extend(function.out_edges(block).iter().map(|edge| edge.0)),
                BlockEnd::End(next) => catch.continuations.push(*next),
                BlockEnd::Begin(_) => return Err(Refusal::UnbalancedCatch.at(function, block)),
                BlockEnd::Branch(_) => return Err(Refusal::StaleException.at(function, block)),
            }
        }
        Ok(catch)
    }

    /// For a pad in a catch: adds the continuations of the catches nested there to `work`, and gives the
    /// handlers past the end of the catch, as the code around it sees them.
    fn leave(
        &mut self,
        function: &Function,
        pad: BlockId,
        work: &mut Vec<BlockId>,
    ) -> Result<Option<HandlerList>, LowerError> {
        let mut row = self.row(function, pad)?;
        let mut seen = FxHashSet::default();
        while row.first().is_some_and(|first| first.level == 0) {
            let (count, rest) = self.first_try(function, &row, pad)?;
            for handler in &row[..count] {
                work.extend(&self.catch(function, handler)?.continuations);
            }
            let Some(rest) = rest else { return Ok(None) };
            if !seen.insert(std::mem::replace(&mut row, rest)) {
                return Err(Refusal::NotNested.at(function, pad));
            }
        }
        Ok(Some(row.iter().map(|&it| Handler { level: it.level - 1, ..it }).collect()))
    }
}

/// Records `row` in `known`, and says whether the two agree. None agrees with any.
fn unify(known: &mut Option<HandlerList>, row: Option<HandlerList>) -> bool {
    row.is_none_or(|row| *known.get_or_insert_with(|| row.clone()) == row)
}
