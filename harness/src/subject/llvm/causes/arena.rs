//! Rewrites a function's dynamic allocas to take their memory from one static alloca.

use ehfuzz_ir::edit::{Builder, remove_insts, replace_uses};
use ehfuzz_ir::{
    BinaryOp, BlockId, Builtin, CastOp, DataLayout, FuncId, Function, Module, Op, Operand, Type,
    ValueId,
};

use super::back_end::ops;
use crate::subject::llvm::prepare::drop_loose_lifetimes;

/// The room for each alloca. A program that needs more goes on failing, and so is not taken for a known fault.
const ALLOCA_BYTES: u64 = 16 << 10;
/// For allocas that pile up in loops, as C's do. The emulator's stack holds six of these.
const LARGE_ARENA_BYTES: u64 = 160 << 10;
const LEAST_ALIGN: u32 = 16;

pub(super) fn is_dynamic_alloca(function: &Function, block: BlockId, value: ValueId) -> bool {
    matches!(&function[value].op, Op::Alloca { count, .. }
        if block != function.entry() || matches!(count, Some(Operand::Value(_))))
}

pub(super) fn has_dynamic_alloca(function: &Function) -> bool {
    function.insts().any(|(block, value)| is_dynamic_alloca(function, block, value))
}

/// Says whether the function had a dynamic alloca, and has none now.
pub(super) fn make_static(module: &mut Module, id: FuncId, layout: DataLayout) -> bool {
    let function = &module.functions[id];
    if !has_dynamic_alloca(function) {
        return false;
    }
    let builtin =
        |value: ValueId| function[value].op.call().and_then(|call| module.builtin_of(call));
    let moves_stack = |&(block, value): &(BlockId, ValueId)| {
        is_dynamic_alloca(function, block, value)
            || matches!(builtin(value), Some(Builtin::StackSave | Builtin::StackRestore))
    };
    let mut sites: Vec<_> = function.insts().filter(moves_stack).collect();
    // The buffer of a `__builtin_setjmp` needs the true stack pointer, which is saved just before.
    for (block, jump) in
        function.insts().filter(|it| builtin(it.1) == Some(Builtin::BuiltinSetJump))
    {
        let earlier = function[block].insts.iter().take_while(|&&it| it != jump);
        let Some(save) = earlier.filter(|&&it| builtin(it) == Some(Builtin::StackSave)).last()
        else {
            return false;
        };
        sites.retain(|site| site.1 != *save);
    }
    let count = |wanted| sites.iter().filter(|it| builtin(it.1) == wanted).count() as u64;
    let (allocas, saves) = (count(None), count(Some(Builtin::StackSave)));
    let piles_up = sites.iter().any(|&(block, _)| block != function.entry())
        && (allocas > saves || count(Some(Builtin::StackRestore)) == 0)
        && !ops(function).filter_map(Op::call).any(|call| call.direct() == Some(id));
    let bytes = if piles_up {
        LARGE_ARENA_BYTES
    } else {
        LARGE_ARENA_BYTES.min((allocas + 1) * ALLOCA_BYTES)
    };

    let function = &mut module.functions[id];
    let mut start = Builder::at(function, function.entry(), 0);
    // The interpreter cannot follow arithmetic on addresses. So where the stack is aligned enough, the
    // top stays aligned by itself.
    let kept = if layout.pointer_bytes == 8 { LEAST_ALIGN } else { 1 };
    let whole = Op::Alloca { ty: Type::array(bytes, Type::I8), count: None, align: kept };
    let arena = start.push(whole, Type::Ptr).into();
    let top = start.alloca(Type::Ptr);
    start.store(arena, top.clone());
    for &(block, value) in &sites {
        let position = function[block].insts.iter().position(|&it| it == value).unwrap_or(0);
        let op = function[value].op.clone();
        let width = match &op {
            Op::Alloca { count: Some(count), .. }
                if let Type::Int(bits) = function.type_of(count) =>
            {
                bits
            }
            _ => i32::BITS,
        };
        let mut at = Builder::at(function, block, position);
        let mut result = at.load(Type::Ptr, top.clone());
        if let Op::Alloca { ty, count, align } = op {
            if align.max(LEAST_ALIGN) > kept {
                result = round_up(&mut at, result, align.max(LEAST_ALIGN), layout);
            }
            let number = |value: u64| Operand::int(width, value);
            // One less than the fewest elements that are a multiple of `kept` in size.
            let spare =
                (u64::from(kept) - 1) >> layout.size_of(&ty).unwrap_or(1).trailing_zeros().min(32);
            let most = at.binary(BinaryOp::Or, count.unwrap_or(number(1)), number(spare));
            let count = at.binary(BinaryOp::Add, most, number(1));
            let end = at.gep(ty, result.clone(), vec![count]);
            at.store(end, top.clone());
        } else if let Some(saved) = op.call().and_then(|restore| restore.args.first()) {
            at.store(saved.clone(), top.clone());
        }
        replace_uses(function, value, &result);
    }
    remove_insts(function, |value, _| sites.iter().any(|site| site.1 == value));
    drop_loose_lifetimes(module);
    true
}

fn round_up(at: &mut Builder<'_>, pointer: Operand, align: u32, layout: DataLayout) -> Operand {
    let word = |value: u32| Operand::int(layout.pointer_bytes * u8::BITS, value.into());
    let address = at.cast(CastOp::PtrToInt, pointer.clone(), layout.intptr());
    let negated = at.binary(BinaryOp::Sub, word(0), address);
    let padding = at.binary(BinaryOp::And, negated, word(align - 1));
    at.gep(Type::I8, pointer, vec![padding])
}
