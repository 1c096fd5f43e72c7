//! The function table, in any unwind format.

/// A range of code, and the address of what says how to unwind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionEntry {
    pub(crate) begin: u64,
    pub(crate) end: u64,
    pub(crate) unwind_info: u64,
}

impl FunctionEntry {
    /// The entry that holds an address, in a table sorted by address.
    pub(crate) fn find(table: &[Self], address: u64) -> Option<Self> {
        let after = table.partition_point(|function| function.begin <= address);
        table[..after].last().copied().filter(|function| address < function.end)
    }
}
