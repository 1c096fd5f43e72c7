//! What attributes, flags, metadata, conventions and declared functions mean to ehfuzz.
//!
//! One [table](support) says of each whether it is modelled, and whatever it does not list is
//! unsupported. [`Gap`]s are the places where a module goes beyond what is modelled. [`ValuePromises`]
//! and [`CallPromises`] are the modelled ones, read from their text. The interpreter, the solver and
//! the preparation for LLVM read nothing of that text themselves.

mod effects;
mod gaps;
mod library;
mod table;
mod values;

pub use effects::{CallPromises, MemoryEffects, Permission};
pub use gaps::{Gap, strip_assumed};
pub use library::is_library_function;
pub use table::{Category, Support, support};
pub use values::{Captures, IntRanges, ValuePromises};

/// An attribute's name and its arguments: `range(i8 0, 2)`, `align 4` or `"key"="value"`.
fn split(attribute: &str) -> (&str, &str) {
    if attribute.starts_with('"') {
        return attribute.split_once('=').unwrap_or((attribute, ""));
    }
    let (name, rest) = attribute.split_at(attribute.find(['(', ' ']).unwrap_or(attribute.len()));
    let rest = rest.trim();
    (name, rest.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(rest).trim())
}
