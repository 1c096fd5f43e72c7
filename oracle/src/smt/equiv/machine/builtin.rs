//! The intrinsics and the functions of the runtime.

use ehfuzz_ir::meaning::{CallPromises, MemoryEffects};
use ehfuzz_ir::{BinaryOp, Builtin, Call, FuncId, Function, Operand};
use ehfuzz_platform::CxxAbi;

use super::object::Storage;
use super::state::EndKind;
use super::types::is_exact;
use super::{Flow, Machine, Object, OrStuck, Scalar, Value};
use crate::smt::equiv::memory::digest;
use crate::smt::equiv::{Strategy, Unmodelled};
use crate::smt::term::{FALSE, Side, TRUE};

/// What `__cxa_allocate_exception` aligns to.
const HEAP_ALIGN: u64 = 16;

impl<'a> Machine<'a> {
    /// Whether a function of the exception runtime is taken as a call like any other. A catch of
    /// Microsoft's runtime may end without a call, so it must be followed from its start.
    pub(super) fn is_left_to_runtime(&self, builtin: Builtin) -> bool {
        use Builtin as B;
        let throws =
            matches!(builtin, B::CxxThrow | B::CxaThrow | B::AllocateException | B::FreeException);
        let catches = matches!(
            builtin,
            B::CxaRethrow | B::BeginCatch | B::EndCatch | B::GetExceptionPtr | B::CallUnexpected
        );
        self.problem.strategy == Strategy::Modular
            && match self.program.interface.target.cxx_abi() {
                CxxAbi::Microsoft => throws,
                CxxAbi::Itanium => throws || catches,
            }
    }

    /// An intrinsic that touches no memory is some function of its arguments.
    pub(super) fn other_intrinsic(&mut self, call: &'a Call, id: FuncId) -> OrStuck<Flow> {
        let callee = &self.program.module.functions[id];
        let (name, promises) = (callee.name(), CallPromises::of_function(callee));
        let is_pure =
            promises.memory == MemoryEffects::NONE && promises.nounwind && promises.willreturn;
        let args = self.arguments(call, Some(id))?;
        let result = if name.starts_with("llvm.threadlocal.address") {
            args.into_iter().next()
        } else if name.starts_with("llvm.is.constant")
            && !self.problem.calls_alike(name)
            && self.program.side == Side::Before
        {
            // It may always say no.
            self.chooses_if(TRUE);
            Some(Scalar::plain(self.t, FALSE).into())
        } else if is_pure {
            Some(self.pure_intrinsic(callee, &args)?)
        } else {
            self.refuse(self.program.unsupported(id))?;
            return Err(Unmodelled::Function.into());
        };
        self.complete(result)
    }

    fn pure_intrinsic(&mut self, callee: &Function, args: &[Value]) -> OrStuck<Value> {
        let args: Vec<_> = args.iter().flat_map(Value::scalars).map(|it| self.number(it)).collect();
        let input = self.digest(&args);
        let poison = self.decided(&format!("@{} gives poison", callee.name()), input);
        self.applied(&format!("@{}", callee.name()), &callee.signature.ret, input, poison)
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        call: &'a Call,
        id: FuncId,
    ) -> OrStuck<Flow> {
        use Builtin as B;
        let callee = &self.program.module.functions[id];
        let result = match (builtin, &call.args[..]) {
            (B::Assume, _) if !call.bundles.is_empty() => None,
            (B::FreeException, _) => {
                // It counts as a volatile access does, so that no version leaks what the other frees.
                self.state.data.volatile = digest(self.t, self.state.data.volatile, [TRUE]);
                None
            }
            (B::DoNothing | B::LocalEscape, _) => None,
            (B::Terminate | B::CallUnexpected, _) => return Ok(self.end(EndKind::Terminated)),
            (B::Trap, _) => return Ok(self.end(EndKind::Trapped)),
            (B::CxxThrow | B::CxaThrow | B::CxaRethrow | B::RaiseException, _) => {
                return self.own_throw(builtin, call);
            }
            (B::EndCatch, _) => return self.end_catch(),
            (B::LocalRecover, [Operand::Function(parent), frame, index]) => {
                Some(self.recover(*parent, frame, index)?.into())
            }
            _ => {
                let args = self.arguments(call, Some(id))?;
                if !callee.signature.params.iter().all(is_exact) {
                    let result = self.pure_intrinsic(callee, &args)?;
                    return self.complete(Some(result));
                }
                self.simple_builtin(
                    builtin,
                    &args.iter().flat_map(Value::scalars).collect::<Vec<_>>(),
                    callee,
                )?
            }
        };
        self.complete(result)
    }

    /// A builtin that needs only its arguments' values, and returns.
    fn simple_builtin(
        &mut self,
        builtin: Builtin,
        args: &[Scalar],
        callee: &Function,
    ) -> OrStuck<Option<Value>> {
        use Builtin as B;
        Ok(Some(Value::Scalar(match (builtin, args) {
            (B::LifetimeStart, [.., pointer]) => {
                return self.lifetime(*pointer, TRUE).map(|()| None);
            }
            (B::LifetimeEnd, [.., pointer]) => {
                return self.lifetime(*pointer, FALSE).map(|()| None);
            }
            (B::StackRestore, [mark]) => return self.stack_restore(*mark).map(|()| None),
            (B::Memset | B::Memcpy | B::Memmove, &[to, from, length, volatile]) => {
                if volatile.bits != FALSE {
                    self.volatile(to, &[from, length], None);
                }
                return self.transfer(builtin, [to, from, length]).map(|()| None);
            }
            (B::Assume, &[condition]) => {
                let holds = self.defined(condition);
                let fails = self.t.is(holds, 0);
                self.undefined_if(fails);
                return Ok(None);
            }
            (B::StackSave, []) => self.stack_save(),
            (B::Expect, &[value, ..]) | (B::ExceptionCode, &[value]) => value,
            (B::FAbs, &[value]) => self.magnitude(value),
            (B::FMulAdd, &[a, b, c]) => {
                self.chooses_if(TRUE);
                let product = self.float_binary(BinaryOp::FMul, a, b);
                self.float_binary(BinaryOp::FAdd, product, c)
            }
            (B::LocalAddress, []) => self.frame_pointer(self.depth()),
            (B::FrameAddress, &[level]) => self.frame_address(level)?,
            (B::RecoverFp, &[_, pointer]) => self.recover_frame(pointer)?,
            (B::TypeIdFor, &[ty]) => self.type_id(ty),
            (B::BeginCatch | B::GetExceptionPtr, &[header]) => {
                self.caught_object(header, builtin == B::BeginCatch)?
            }
            (B::AllocateException, &[size]) => {
                let size = self.defined(size);
                let size = self.t.resize(size, 64);
                self.allocate(Object::new(size, HEAP_ALIGN, Storage::Heap), 0)
            }
            _ => {
                return self
                    .intrinsic(builtin, args, self.program.width(&callee.signature.ret).ok())
                    .map(Some);
            }
        })))
    }
}
