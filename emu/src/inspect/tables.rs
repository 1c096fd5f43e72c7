//! The exception tables in words.

use iced_x86::Instruction;

use super::{Listing, operand_addresses};
use crate::personality::Personality;
use crate::tables::{
    Filter, FuncInfo, HandlerType, Lsda, Operation, RuntimeFunction, Scope, ScopeTable, Trailer,
    TypeInfo, UnwindInfo, X86ScopeTable,
};
use crate::{Arch, TableError};

type Shown = Result<(), TableError>;

impl Listing<'_> {
    pub(super) fn unwind_info(&mut self, entry: RuntimeFunction) -> Shown {
        let view = self.image.view();
        let info = UnwindInfo::read(view, entry.unwind_info)?;
        let frame = info.frame.map(|(register, offset)| {
            format!(", {} = frame + {offset:#x}", register.name(Arch::X64))
        });
        let size = entry.end.wrapping_sub(entry.begin);
        let (version, prolog) = (info.version, info.prolog_size);
        self.line(
            1,
            format!(
                "UnwindInfo: version {version}, code size {size:#x}, prolog size {prolog:#x}{}",
                frame.unwrap_or_default()
            ),
        );
        for operation in info.operations() {
            let (after, operation) = operation?;
            self.line(2, format!("+{after:<#4x} {}", describe(operation)));
        }
        match info.trailer {
            Trailer::Nothing => Ok(()),
            Trailer::Chain(parent) => {
                let parent = self.refer(parent.begin);
                self.line(2, format!("chained to {parent}"));
                Ok(())
            }
            Trailer::Handler(handler) => {
                self.line(2, format!("personality {}", self.place(handler.routine)));
                match Personality::at(self.image, handler.routine) {
                    Some(Personality::MsvcCxx) => {
                        self.func_info(FuncInfo::from_handler_data(view, handler.data)?)
                    }
                    Some(Personality::SehX64) => {
                        self.scope_ranges(ScopeTable::read(view, handler.data)?)
                    }
                    Some(Personality::Gnu) => {
                        self.lsda(Lsda::read(view, handler.data, entry.begin)?)
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    /// An x86 function has no entry in any table: its tables are found from the constants in its code.
    pub(super) fn registered_tables(&mut self, code: &[Instruction]) -> Shown {
        let image = self.image;
        let constants: Vec<u64> = code.iter().flat_map(operand_addresses).collect();
        let tables = || {
            constants
                .iter()
                .copied()
                .filter(|&address| (image.code_end..image.end()).contains(&address))
        };
        match constants.iter().find_map(|&address| Personality::at(image, address)) {
            Some(Personality::MsvcCxx) => tables()
                .next()
                .map_or(Ok(()), |table| self.func_info(FuncInfo::read(image.view(), table)?)),
            Some(Personality::SehX86 { cookies }) => {
                let read = |address| match cookies {
                    true => X86ScopeTable::version4(image.view(), address).ok(),
                    false => Some(X86ScopeTable::version3(address)),
                };
                if let Some(table) =
                    tables().filter_map(read).find(|table| self.scope_at(table, 0).is_some())
                {
                    self.scope_tree(&table);
                }
                Ok(())
            }
            _ => {
                let thunks: Vec<u64> =
                    constants.iter().copied().filter(|&address| self.is_thunk(address)).collect();
                self.pending.extend(thunks);
                Ok(())
            }
        }
    }

    fn is_thunk(&self, address: u64) -> bool {
        let reaches_personality = |instruction: Instruction| {
            Personality::at(self.image, instruction.near_branch_target())
                == Some(Personality::MsvcCxx)
        };
        self.starts.contains(&address)
            && self.instructions(self.extent(address)).any(reaches_personality)
    }

    fn func_info(&mut self, info: FuncInfo<'_>) -> Shown {
        if !self.shown.insert(info.address) {
            return Ok(());
        }
        let kind = if info.synchronous { "synchronous" } else { "asynchronous" };
        let help = format!(", UnwindHelp at frame{:+}", info.unwind_help);
        let help = if self.image.arch == Arch::X64 { &help } else { "" };
        self.line(
            1,
            format!("FuncInfo: {kind}{}{help}", if info.noexcept { ", noexcept" } else { "" }),
        );
        for state in 0..info.state_count() {
            let (outer, cleanup) = info.leave(state)?;
            let cleanup = cleanup.map(|cleanup| format!(" by the cleanup {}", self.refer(cleanup)));
            self.line(
                2,
                format!("state {state} unwinds to {outer}{}", cleanup.unwrap_or_default()),
            );
        }
        for block in info.try_blocks() {
            self.line(
                2,
                format!(
                    "try in states {} to {}, catches to state {}",
                    block.low, block.high, block.catch_high
                ),
            );
            info.handlers(block)?.for_each(|handler| self.handler(handler));
        }
        for (address, state) in info.ip_states() {
            self.line(2, format!("from {}: state {state}", self.place(address)));
        }
        Ok(())
    }

    fn handler(&mut self, handler: HandlerType) {
        let name = handler
            .descriptor
            .map_or("...".to_owned(), |descriptor| self.place(descriptor).to_string());
        let reference = if handler.adjectives & HandlerType::REFERENCE != 0 { " &" } else { "" };
        let mut text = format!("catch ({name}{reference}): {}", self.refer(handler.funclet));
        if handler.object_offset != 0 {
            text += &format!(", object at frame{:+}", handler.object_offset);
        }
        if self.image.arch == Arch::X64 {
            text += &format!(", parent frame at {:+}", handler.parent_frame_offset);
        }
        self.line(3, text);
    }

    fn scope(&mut self, scope: Scope) -> String {
        match scope {
            Scope::Finally { funclet } => format!("__finally {}", self.refer(funclet)),
            Scope::Except { filter: Filter::Always, body } => {
                format!("__except (1) {}", self.place(body))
            }
            Scope::Except { filter: Filter::Function(filter), body } => {
                format!("__except ({}) {}", self.refer(filter), self.place(body))
            }
        }
    }

    fn scope_ranges(&mut self, table: ScopeTable<'_>) -> Shown {
        self.line(1, "Scope table:");
        for (index, entry) in table.entries().enumerate() {
            let (start, end) = (self.place(entry.range.start), self.place(entry.range.end));
            let scope = self.scope(entry.scope);
            self.line(2, format!("scope {index}, {start} to {end}: {scope}"));
        }
        Ok(())
    }

    /// A state's entry, if the bytes there can be one.
    fn scope_at(&self, table: &X86ScopeTable, state: i32) -> Option<(Scope, i32)> {
        let (scope, outer) = table.scope(self.image.view(), state).ok()?;
        let (Scope::Except { body: code, .. } | Scope::Finally { funclet: code }) = scope;
        (self.image.is_code(code) && outer >= table.no_state).then_some((scope, outer))
    }

    /// The table has no length, so it ends where its entries stop making sense or another table starts.
    fn scope_tree(&mut self, table: &X86ScopeTable) {
        let constants = self.constants.take().unwrap_or_else(|| {
            let code = self.starts.iter().flat_map(|&start| self.instructions(self.extent(start)));
            code.flat_map(|instruction| operand_addresses(&instruction).collect::<Vec<_>>())
                .collect()
        });
        self.line(1, "Scope table:");
        for cookie in table.cookies.into_iter().flatten() {
            self.line(
                2,
                format!(
                    "{} cookie at frame{:+}, mixed with frame{:+}",
                    cookie.name, cookie.offset, cookie.xor_offset
                ),
            );
        }
        for state in (0..)
            .take_while(|&state| state == 0 || !constants.contains(&table.entry_address(state)))
        {
            let Some((scope, outer)) = self.scope_at(table, state as i32) else { break };
            let scope = self.scope(scope);
            self.line(2, format!("state {state}, inside {outer}: {scope}"));
        }
        self.constants = Some(constants);
    }

    fn lsda(&mut self, lsda: Lsda<'_>) -> Shown {
        self.line(1, "LSDA:");
        for site in lsda.call_sites() {
            let site = site?;
            let pad =
                site.pad.map_or("no pad".to_owned(), |pad| format!("pad {}", self.place(pad)));
            self.line(
                2,
                format!(
                    "{} to {}: {pad}",
                    self.place(site.range.start),
                    self.place(site.range.end)
                ),
            );
            for selector in if site.pad.is_some() { lsda.selectors(&site)? } else { Vec::new() } {
                let name = |listed: Option<TypeInfo>| {
                    listed.map_or("...".to_owned(), |listed| self.place(listed.0).to_string())
                };
                let clause = match selector {
                    0 => "cleanup".to_owned(),
                    1.. => format!("catch ({})", name(lsda.catch_type(selector as u64)?)),
                    ..0 => format!(
                        "filter ({})",
                        lsda.filter_types(selector)?
                            .into_iter()
                            .map(name)
                            .collect::<Vec<_>>()
                            .join(", ")
                    ),
                };
                self.line(3, format!("selector {selector}: {clause}"));
            }
        }
        Ok(())
    }
}

fn describe(operation: Operation) -> String {
    match operation {
        Operation::Push(register) => format!("push {}", register.name(Arch::X64)),
        Operation::Allocate(size) => format!("allocate {size:#x}"),
        Operation::SetFrame => "set the frame register".to_owned(),
        Operation::Save { register, offset } => {
            format!("save {} at frame + {offset:#x}", register.name(Arch::X64))
        }
        Operation::SaveXmm { register, offset } => {
            format!("save xmm{register} at frame + {offset:#x}")
        }
        Operation::MachineFrame { error_code: false } => "machine frame".to_owned(),
        Operation::MachineFrame { error_code: true } => {
            "machine frame with an error code".to_owned()
        }
        Operation::Epilog => "epilog".to_owned(),
    }
}
