//! How filters and outlined handlers reach their parent's frame.

use ehfuzz_ir::abi::CXX_CODE;
use ehfuzz_ir::{FuncId, Operand};

use super::state::{Class, Exception, Handler, Purpose};
use super::{Flow, Machine, Object, OrStuck, Scalar, Stuck};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::{ObjectId, Origin};

/// On x86, how far below a filter's incoming ebp the exception pointers lie.
const POINTERS_BELOW: u64 = 20;
/// How many filters may run inside each other, whatever the bound. A filter that raises is called
/// again, without end.
const NESTED_FILTERS: u32 = 2;

impl Machine<'_> {
    pub(super) fn frame_pointer(&mut self, depth: usize) -> Scalar {
        let id = self.world.memory.id(Origin::Frame(depth));
        Scalar::pointer(self.t, self.program.pointer_width(), id, 0)
    }

    fn frame_of(&self, pointer: Scalar) -> Option<usize> {
        match self.world.memory.origin(self.t.value(pointer.object)? as ObjectId)? {
            &Origin::Frame(depth)
                if depth <= self.depth() && self.t.value(pointer.bits) == Some(0) =>
            {
                Some(depth)
            }
            _ => None,
        }
    }

    /// `llvm.localrecover`.
    pub(super) fn recover(
        &mut self,
        parent: FuncId,
        frame: &Operand,
        index: &Operand,
    ) -> OrStuck<Scalar> {
        let frame = self.scalar(frame)?;
        let depth = self.frame_of(frame).ok_or(Unmodelled::Frame)?;
        let escaped =
            index.as_int().and_then(|index| self.program.shape(parent).escaped.get(index as usize));
        let found = escaped.filter(|_| self.state.control.stack[depth].function == parent);
        self.scalar_at(depth, found.ok_or(Stuck::Undefined)?)
    }

    /// `llvm.frameaddress`: of this frame, or the ebp that an x86 filter is called with.
    pub(super) fn frame_address(&mut self, level: Scalar) -> OrStuck<Scalar> {
        match self.t.value(level.bits) {
            Some(0) => Ok(self.frame_pointer(self.depth())),
            Some(1) if self.program.pointer_width() == 32 => {
                let Purpose::Filter { exception, .. } = self.frame().purpose else {
                    return Err(Unmodelled::Frame.into());
                };
                let pointers = self.exception_pointers(exception, self.depth())?;
                Ok(self.boxed(2, pointers, self.depth()).offset(self.t, POINTERS_BELOW))
            }
            _ => Err(Unmodelled::Frame.into()),
        }
    }

    /// `llvm.eh.recoverfp`.
    pub(super) fn recover_frame(&mut self, pointer: Scalar) -> OrStuck<Scalar> {
        match self.frame().purpose {
            _ if self.frame_of(pointer).is_some() => Ok(pointer),
            Purpose::Filter { at, .. } if self.t.value(pointer.bits) == Some(POINTERS_BELOW) => {
                Ok(self.frame_pointer(at.depth))
            }
            _ => Err(Unmodelled::Frame.into()),
        }
    }

    pub(super) fn call_filter(
        &mut self,
        filter: FuncId,
        exception: Exception,
        resumable: bool,
        at: Handler,
    ) -> OrStuck<Flow> {
        let stack = &self.state.control.stack;
        let nested =
            stack.iter().filter(|frame| matches!(frame.purpose, Purpose::Filter { .. })).count();
        if nested as u32 >= self.stretch(NESTED_FILTERS) {
            return Err(Stuck::Bound);
        }
        let mut args = Vec::new();
        if !self.program.module.functions[filter].params.is_empty() {
            let pointers = self.exception_pointers(exception, self.depth() + 1)?;
            args = vec![pointers.into(), self.frame_pointer(at.depth).into()];
        }
        self.push_frame(filter, args, Purpose::Filter { exception, resumable, at })
    }

    pub(super) fn code(&mut self, exception: Exception) -> OrStuck<Scalar> {
        match exception.class {
            Class::Structured => Ok(self.payload(exception)?.object),
            _ => Ok(Scalar::constant(self.t, 32, CXX_CODE.into())),
        }
    }

    /// Of the record, only the code is modelled.
    fn exception_pointers(&mut self, exception: Exception, owner: usize) -> OrStuck<Scalar> {
        let code = self.code(exception)?;
        let record = self.boxed(0, code, owner);
        Ok(self.boxed(1, record, owner))
    }

    /// An object of the runtime that starts with `value`, for the filter at depth `owner`.
    fn boxed(&mut self, part: u8, value: Scalar, owner: usize) -> Scalar {
        let object = Object::of_runtime(self.t, &[value]);
        let id = self.world.memory.id(Origin::FilterArgument(owner, part));
        self.state.data.objects.insert(id, object.into());
        Scalar::pointer(self.t, self.program.pointer_width(), id, 0)
    }
}
