//! The tables that an x86 function registers, in words.

use crate::inspect::{Listed, Listing};
use crate::isa::Disassembled;
use crate::personality::Personality;
use crate::tables::{FuncInfo, ScopeTree, SehScope};

impl Listing<'_> {
    /// An x86 function has no entry in any table: its tables are found from the constants in its code.
    pub(super) fn registered_tables(&mut self, code: &[Disassembled]) -> Listed {
        let image = self.image;
        let constants: Vec<u64> = code.iter().flat_map(|it| &it.operands).copied().collect();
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
            Some(Personality::SehTree { cookies }) => {
                let read = |address| match cookies {
                    true => ScopeTree::version4(image.view(), address).ok(),
                    false => Some(ScopeTree::version3(address)),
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
        let reaches_personality = |instruction: &Disassembled| {
            instruction.target.and_then(|target| Personality::at(self.image, target))
                == Some(Personality::MsvcCxx)
        };
        self.starts.contains(&address) && self.instructions(address).iter().any(reaches_personality)
    }

    /// A state's entry, if the bytes there can be one.
    fn scope_at(&self, table: &ScopeTree, state: i32) -> Option<(SehScope, i32)> {
        let (scope, outer) = table.scope(self.image.view(), state).ok()?;
        let (SehScope::Except { body: code, .. } | SehScope::Finally { funclet: code }) = scope;
        (self.image.is_code(code) && outer >= table.no_state).then_some((scope, outer))
    }

    /// The table has no length, so it ends where its entries stop making sense or another table starts.
    fn scope_tree(&mut self, table: &ScopeTree) {
        let constants = self.constants.take().unwrap_or_else(|| {
            let code = self.starts.iter().flat_map(|&start| self.instructions(start));
            code.flat_map(|instruction| instruction.operands).collect()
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
}
