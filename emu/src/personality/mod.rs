//! The personalities: what each frame's tables mean. The unwinder asks one to search a frame, to
//! unwind it, or to take control in it. To add one, add a variant and a file.

mod gnu;
mod gnu_runtime;
mod gnu_types;
mod msvc_cxx;
mod msvc_object;
mod seh_x64;
mod seh_x86;

pub(crate) use gnu_runtime::GnuState;
pub(crate) use msvc_object::{ActiveCatch, Thrown};

use crate::runtime::{Flow, Jump, Outgoing, Purpose, Routine, Thread};
use crate::tables::{Filter, HandlerType, TryBlock};
use crate::unwind::{Exception, Frame, Target};
use crate::{Action, Arch, Cause, Image, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Personality {
    /// `__CxxFrameHandler3`.
    MsvcCxx,
    /// `__C_specific_handler`.
    SehX64,
    /// `_except_handler3`, or `_except_handler4` with its cookies.
    SehX86 { cookies: bool },
    /// `__gxx_personality_seh0`.
    Gnu,
}

impl Personality {
    pub(crate) fn at(image: &Image, address: u64) -> Option<Personality> {
        match (Routine::at(image.arch, address)?, image.arch) {
            (Routine::CxxFrameHandler3, _) => Some(Personality::MsvcCxx),
            (Routine::CSpecificHandler, Arch::X64) => Some(Personality::SehX64),
            (Routine::GxxPersonality, Arch::X64) => Some(Personality::Gnu),
            (Routine::ExceptHandler3, Arch::X86) => Some(Personality::SehX86 { cookies: false }),
            (Routine::ExceptHandler4, Arch::X86) => Some(Personality::SehX86 { cookies: true }),
            _ => None,
        }
    }
}

/// A personality's answer in the search.
pub(crate) enum Verdict {
    Pass,
    Handle(Landing),
    Resume,
}

/// How the frame that the search chose takes control.
#[derive(Clone, Copy)]
pub(crate) enum Landing {
    Catch {
        block: TryBlock,
        handler: HandlerType,
    },
    ExceptX64 {
        body: u64,
    },
    ExceptX86 {
        state: i32,
        body: u64,
    },
    Pad {
        address: u64,
        selector: i64,
    },
    /// The GNU runtime unwinds to a call that may not throw before it terminates.
    Terminate,
}

impl Thread<'_> {
    pub(crate) fn personality_at(&self, address: u64) -> Result<Personality, Cause> {
        Personality::at(self.image, address).ok_or_else(|| match self.image.symbol_at(address) {
            Some(name) => Cause::Unsupported(format!("the personality `{name}`")),
            None => Cause::BadStack("a frame's handler is not a function"),
        })
    }

    pub(crate) fn search_frame(
        &mut self,
        frame: &Frame,
        exception: &mut Exception,
    ) -> Flow<Verdict> {
        match frame.personality {
            Personality::MsvcCxx => self.search_cxx(frame, exception),
            Personality::SehX64 => self.search_scope_ranges(frame, exception),
            Personality::SehX86 { .. } => self.search_scope_tree(frame, exception),
            Personality::Gnu => self.search_gnu(frame, exception),
        }
    }

    /// Runs all cleanups of a frame that the exception passes on its way to `target`.
    pub(crate) fn unwind_frame(
        &mut self,
        frame: &Frame,
        exception: &Exception,
        target: Target,
    ) -> Flow<()> {
        match frame.personality {
            Personality::MsvcCxx => self.unwind_cxx(frame, exception),
            Personality::SehX64 => self.unwind_scope_ranges(frame, None),
            Personality::SehX86 { .. } => self.unwind_scope_tree(frame, None),
            Personality::Gnu => self.unwind_gnu(frame, exception, target),
        }
    }

    /// Runs the cleanups inside the chosen handler's scope, and then the handler.
    pub(crate) fn land(
        &mut self,
        frame: &Frame,
        exception: &Exception,
        landing: Landing,
    ) -> Flow<Jump> {
        match landing {
            Landing::Catch { block, handler } => self.enter_catch(frame, exception, block, handler),
            Landing::ExceptX64 { body } => self.enter_except_x64(frame, exception, body),
            Landing::ExceptX86 { state, body } => self.enter_except_x86(frame, state, body),
            Landing::Pad { address, selector } => {
                Ok(self.enter_pad(frame, exception, address, selector))
            }
            Landing::Terminate => {
                Ok(self.terminate(frame.site, "the LSDA has no entry for the call"))
            }
        }
    }

    /// Asks the filter of one `__except`, which gets `base` as its frame.
    fn ask_filter(
        &mut self,
        frame: &Frame,
        exception: &mut Exception,
        (scope, filter): (i32, Filter),
        base: u64,
        landing: Landing,
    ) -> Flow<Verdict> {
        let Filter::Function(filter) = filter else { return Ok(Verdict::Handle(landing)) };
        self.log(frame.site, |thread| Action::Filter { scope, filter: thread.image.place(filter) });
        let pointers = self.exception_pointers(exception)?;
        let call = &mut Outgoing::funclet(self.arch, filter, Some(pointers), base);
        self.call(call, Purpose::Filter { frame: frame.address }, Some(&exception.origin))?;
        let result = self.result(Kind::I32)? as i32;
        self.log(frame.site, |_| Action::FilterResult { result });
        Ok(match result {
            ..0 => Verdict::Resume,
            0 => Verdict::Pass,
            1.. => Verdict::Handle(landing),
        })
    }

    fn log_continue(&mut self, frame: &Frame, target: u64) {
        self.log(frame.site, |thread| Action::Continue { target: thread.image.place(target) });
    }
}
