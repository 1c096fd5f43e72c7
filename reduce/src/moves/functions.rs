//! Moves on whole functions, their signatures and their attributes.

use ehfuzz_ir::{
    AttrFlags, Attrs, Builtin, Call, FuncId, Function, Linkage, Module, Op, OpFlags, Operand,
    Signature, Type, edit,
};

use super::{Edit, Scene, control, within};

/// The name of the event function that takes the place of a throw.
const MAY_THROW: &str = "may_throw";

impl Scene<'_> {
    /// For each function, whether all its uses are as the callee of a call with its own parameters.
    fn is_only_called(&self) -> Vec<bool> {
        let functions = &self.module.functions;
        let mut only_called: Vec<_> = functions.values().map(|it| it.builtin.is_none()).collect();
        let mut work: Vec<_> =
            self.module.globals.values().filter_map(|it| it.init.clone()).collect();
        work.extend(functions.values().filter_map(|it| it.personality.map(Operand::Function)));
        for (_, function, value) in self.insts() {
            let op = &function[value].op;
            let fits = |call: &Call| {
                call.direct().is_some_and(|id| functions[id].params.len() == call.args.len())
            };
            let mut is_callee = op.call().is_some_and(fits);
            op.for_each_operand(|it| {
                work.extend((!std::mem::take(&mut is_callee)).then(|| it.clone()))
            });
        }
        while let Some(operand) = work.pop() {
            match operand {
                Operand::Function(id) => only_called[id.as_u32() as usize] = false,
                Operand::Const(constant) => match &*constant {
                    ehfuzz_ir::Constant::Aggregate(_, members) => work.extend_from_slice(members),
                    ehfuzz_ir::Constant::Expr(_, op) => {
                        op.for_each_operand(|it| work.push(it.clone()))
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        only_called
    }

    /// The functions whose signature is the reducer's to change.
    fn plain_functions(&self) -> impl Iterator<Item = (FuncId, &Function)> {
        let functions = self.module.functions.iter().zip(self.is_only_called());
        functions.filter(|it| it.1).map(|it| it.0)
    }

    /// Those of them that have a body and are not the entry.
    fn callees(&self) -> impl Iterator<Item = FuncId> {
        let is_callee = |it: &(_, &Function)| !it.1.is_declaration() && it.1.name() != self.entry;
        self.plain_functions().filter(is_callee).map(|it| it.0)
    }
}

/// Makes a callee the entry, which drops all above it.
pub(super) fn reroot(scene: &Scene) -> Vec<Edit> {
    let Some(entry) = scene.module.function_named(scene.entry) else { return Vec::new() };
    let swap = |id: FuncId| -> Edit {
        Box::new(move |draft| {
            let functions = &mut draft.module.functions;
            let symbol = functions[entry].symbol.clone();
            functions[entry].symbol = std::mem::replace(&mut functions[id].symbol, symbol);
        })
    };
    scene.callees().map(swap).collect()
}

/// Takes a function's body away, so that a schedule says what it does.
pub(super) fn declare(scene: &Scene) -> Vec<Edit> {
    let declare = |function: &mut Function| {
        function.layout.clear();
        function.personality = None;
        function.symbol.linkage = Linkage::External;
        function.symbol.comdat = None;
        function.symbol.section = None;
    };
    scene.callees().map(|id| within(id, declare)).collect()
}

/// Replaces a body by a `ret`, unless it is no more than that.
pub(super) fn stub_body(id: FuncId, function: &Function) -> Option<Edit> {
    let op = match function.signature.ret {
        // For a filter, that enters the handler.
        Type::I32 => Op::Ret(Some(Operand::i32(1))),
        _ => control::return_zero(function),
    };
    function.insts().nth(1)?;
    Some(within(id, move |function| {
        function.layout.clear();
        let entry = function.add_block();
        function.append(entry, op.clone(), Type::Void);
    }))
}

pub(super) fn stub(scene: &Scene) -> Vec<Edit> {
    scene.module.definitions().filter_map(|(id, function)| stub_body(id, function)).collect()
}

/// Replaces a throw by a call of an event function, which drops the thrown type's tables.
pub(super) fn throw_by_schedule(scene: &Scene) -> Vec<Edit> {
    let throws = scene.insts().filter(|(_, function, value)| {
        let builtin = function[*value].op.call().and_then(|call| scene.module.builtin_of(call));
        matches!(builtin, Some(Builtin::CxxThrow | Builtin::CxaThrow | Builtin::RaiseException))
    });
    let edit = |(id, _, value): (FuncId, _, ehfuzz_ir::ValueId)| -> Edit {
        Box::new(move |draft| {
            let signature = Signature::new(Type::Void, Vec::new());
            let event = draft.module.declare(MAY_THROW, signature, AttrFlags::empty());
            if let Some(call) = draft.module.functions[id][value].op.call_mut() {
                *call = Call {
                    funclet: call.funclet,
                    ..Call::new(Operand::Function(event), Vec::new())
                };
            }
        })
    };
    throws.map(edit).collect()
}

/// Visits each call of `callee` that was ever made, with its instruction's type.
fn for_each_call(module: &mut Module, callee: FuncId, mut visit: impl FnMut(&mut Call, &mut Type)) {
    for inst in module.functions.values_mut().flat_map(|function| function.values.values_mut()) {
        if let Some(call) = inst.op.call_mut().filter(|call| call.direct() == Some(callee)) {
            visit(call, &mut inst.ty);
        }
    }
}

fn remove_at<T>(items: &mut Vec<T>, index: usize) {
    if index < items.len() {
        items.remove(index);
    }
}

/// Takes from `llvm.localescape` a local that no `llvm.localrecover` names.
pub(super) fn drop_escapes(scene: &Scene) -> Vec<Edit> {
    let calls_of = |builtin| {
        scene.insts().filter_map(move |(id, function, value)| {
            let call = function[value].op.call()?;
            (scene.module.builtin_of(call) == Some(builtin)).then_some((id, value, call))
        })
    };
    let mut edits: Vec<Edit> = Vec::new();
    for (id, escape, call) in calls_of(Builtin::LocalEscape) {
        let of_parent = calls_of(Builtin::LocalRecover)
            .filter(|it| it.2.args.first() == Some(&Operand::Function(id)));
        let recovers: Vec<_> = of_parent
            .map(|(at, value, call)| (at, value, call.args.last().and_then(Operand::as_int)))
            .collect();
        for index in
            (0..call.args.len()).filter(|&it| recovers.iter().all(|r| r.2 != Some(it as u64)))
        {
            let recovers = recovers.clone();
            edits.push(Box::new(move |draft| {
                let functions = &mut draft.module.functions;
                functions[id][escape]
                    .op
                    .call_mut()
                    .into_iter()
                    .for_each(|it| remove_at(&mut it.args, index));
                for &(at, value, _) in &recovers {
                    let number =
                        functions[at][value].op.call_mut().and_then(|it| it.args.last_mut());
                    if let Some(Operand::Int { value, .. }) = number {
                        *value -= u64::from(*value > index as u64);
                    }
                }
            }));
        }
    }
    edits
}

/// Drops a parameter that is not used, or for a declaration one that only ever gets constants.
pub(super) fn drop_parameters(scene: &Scene) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for (id, function) in scene.plain_functions().filter(|it| !it.1.signature.variadic) {
        let uses = edit::use_counts(function);
        let calls = || {
            scene.insts().filter_map(|it| it.1[it.2].op.call()).filter(|it| it.direct() == Some(id))
        };
        for (index, &param) in function.params.iter().enumerate() {
            let is_observed =
                function.is_declaration() && calls().any(|it| it.args[index].as_value().is_some());
            if uses[param] > 0 || is_observed {
                continue;
            }
            edits.push(Box::new(move |draft| {
                let function = &mut draft.module.functions[id];
                remove_at(&mut function.params, index);
                remove_at(&mut function.signature.params, index);
                remove_at(&mut function.param_attrs, index);
                for (index, param) in (0..).zip(function.params.clone()) {
                    function[param].op = Op::Param(index);
                }
                for_each_call(&mut draft.module, id, |call, _| {
                    remove_at(&mut call.args, index);
                    remove_at(&mut call.arg_attrs, index);
                });
            }));
        }
    }
    edits
}

/// Makes a function void if no call uses its result.
pub(super) fn drop_results(scene: &Scene) -> Vec<Edit> {
    let mut used = Vec::new();
    for (_, function) in scene.module.definitions() {
        let uses = edit::use_counts(function);
        let read = function.insts().filter(|it| uses[it.1] > 0);
        used.extend(read.filter_map(|it| function[it.1].op.call()?.direct()));
    }
    let edit = |id: FuncId| -> Edit {
        Box::new(move |draft| {
            let function = &mut draft.module.functions[id];
            (function.signature.ret, function.ret_attrs) = (Type::Void, Attrs::default());
            for inst in function.values.values_mut().filter(|it| matches!(it.op, Op::Ret(_))) {
                inst.op = Op::Ret(None);
            }
            for_each_call(&mut draft.module, id, |call, ty| {
                (*ty, call.ret_attrs) = (Type::Void, Attrs::default());
            });
        })
    };
    let functions = scene.plain_functions().filter(|it| it.1.signature.ret != Type::Void);
    functions.map(|it| it.0).filter(|id| !used.contains(id)).map(edit).collect()
}

/// For a fault that needs dead code: drops the unreachable blocks of one function, or unused symbols.
pub(super) fn drop_unused(scene: &Scene) -> Vec<Edit> {
    // Edits run last to first, and this one renumbers the functions.
    let mut edits: Vec<Edit> =
        vec![Box::new(|draft| _ = edit::remove_unused_symbols(&mut draft.module))];
    let prune = |id| within(id, |function| _ = edit::remove_unreachable_blocks(function));
    edits.extend(scene.module.definitions().map(|it| prune(it.0)));
    edits
}

/// Drops what decorates a function and its instructions: first the hints, then each promise.
pub(super) fn drop_attributes(scene: &Scene) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in scene.module.functions.iter().filter(|it| it.1.builtin.is_none()) {
        edits.push(within(id, drop_hints));
        let has_pads = function.layout.iter().any(|&block| function.pad(block).is_some());
        if function.personality.is_some() && !has_pads {
            edits.push(within(id, |function| function.personality = None));
        }
        // Without `uwtable` a compiler may leave out the tables, which is no fault of its own.
        let promises = function.attrs.flags - AttrFlags::UWTABLE;
        edits.extend(promises.iter().map(|flag| within(id, move |it| it.attrs.flags -= flag)));
    }
    edits
}

fn drop_hints(function: &mut Function) {
    // These change how an argument is passed.
    let is_abi =
        |text: &str| ["byval", "inalloca", "sret", "inreg"].iter().any(|it| text.starts_with(it));
    let strip = |attrs: &mut Attrs| {
        attrs.other.retain(|text| is_abi(text));
        attrs.flags -= AttrFlags::NOUNDEF;
    };
    function.symbol.comdat = None;
    [&mut function.attrs, &mut function.ret_attrs]
        .into_iter()
        .chain(&mut function.param_attrs)
        .for_each(strip);
    for inst in function.values.values_mut() {
        match &mut inst.op {
            Op::Call(call) | Op::Invoke { call, .. } => {
                [&mut call.attrs, &mut call.ret_attrs]
                    .into_iter()
                    .chain(&mut call.arg_attrs)
                    .for_each(strip);
            }
            Op::Binary { flags, .. }
            | Op::ICmp { flags, .. }
            | Op::Cast { flags, .. }
            | Op::Gep { flags, .. } => {
                *flags = OpFlags::empty();
            }
            _ => {}
        }
    }
}
