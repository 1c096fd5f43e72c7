//! Inlining, through invokes and into funclets.
//!
//! The callee's body is copied into the place of the call. Whatever in it unwound to its caller then
//! unwinds to where the call did, and whatever was in no funclet joins the call's. `legality` says
//! when that keeps the program's meaning and a shape that Windows can express.

mod legality;
mod splice;
mod unwind;

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, FuncId, Function, Module, Op, Signature, Type, ValueId, edit};

use self::legality::Profile;
use super::context::Context;
use super::surgery;

/// The largest callee, in instructions.
const MAX_CALLEE: usize = 250;
/// One run adds at most half of the module's instructions, and this many more.
const SPARE_GROWTH: usize = 100;

pub(super) fn run(module: &mut Module, context: &Context) -> bool {
    let mut profiles = legality::profiles(module, context);
    let mut budget = module.instruction_count() / 2 + SPARE_GROWTH;
    let mut changed = false;
    for id in module.definitions().map(|(id, _)| id).collect::<Vec<_>>() {
        // While the caller is out of the module it is a declaration, so it is not inlined in itself.
        let stand_in = Function::new("", Signature::new(Type::Void, Vec::new()));
        let mut caller = std::mem::replace(&mut module.functions[id], stand_in);
        let mut inliner = Inliner { module, context, profiles: &mut profiles, id };
        changed |= inliner.inline_calls(&mut caller, &mut budget);
        module.functions[id] = caller;
    }
    changed
}

/// A call or an invoke.
#[derive(Clone, Copy)]
struct InlinedCall {
    block: BlockId,
    value: ValueId,
}

struct Inliner<'a> {
    module: &'a Module,
    context: &'a Context,
    profiles: &'a mut SecondaryMap<FuncId, Profile>,
    id: FuncId,
}

impl Inliner<'_> {
    fn inline_calls(&mut self, caller: &mut Function, budget: &mut usize) -> bool {
        let mut changed = edit::remove_unreachable_blocks(caller);
        let sites: Vec<_> =
            caller.insts().map(|(block, value)| InlinedCall { block, value }).collect();
        let mut results = super::phis::Substitution::default();
        let mut has_grown = false;
        // Last first, so that splitting a block leaves the sites still to come where they were.
        for mut site in sites.into_iter().rev() {
            let Some(id) = caller[site.value].op.call().and_then(|call| call.direct()) else {
                continue;
            };
            // But a landingpad's code moves when a `resume` is sent to it.
            if !caller[site.block].insts.contains(&site.value) {
                let Some((block, _)) = caller.insts().find(|it| it.1 == site.value) else {
                    continue;
                };
                site.block = block;
            }
            let (callee, profile) = (&self.module.functions[id], self.profiles[id]);
            let pair = legality::Pair { caller, callee, of: [self.profiles[self.id], profile] };
            let fits = !callee.is_declaration() && profile.size <= MAX_CALLEE.min(*budget);
            if !fits || !pair.may_inline(site, self.context) {
                continue;
            }
            if !std::mem::replace(&mut has_grown, true) {
                surgery::settle_entry(caller);
            }
            let result = splice::inline(caller, site, callee, self.context);
            if caller[site.value].ty != Type::Void {
                results.set(site.value, &result);
            }
            *budget -= profile.size;
            self.profiles[self.id].absorb(profile);
        }
        if has_grown {
            results.apply(caller);
            edit::remove_unreachable_blocks(caller);
            changed = true;
        }
        changed
    }
}

/// Where the invoke of `site` unwinds to; none for a call.
fn unwind_of(caller: &Function, site: InlinedCall) -> Option<BlockId> {
    let Op::Invoke { unwind, .. } = caller[site.value].op else { return None };
    Some(unwind)
}
