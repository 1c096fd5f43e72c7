//! The promises that attributes make.

use ehfuzz_ir::{AttrFlags, Attrs, Function};

use super::access::Access;
use super::object::Storage;
use super::{Machine, Object, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::{FALSE, Kind, Side, TRUE, Term};

/// The name of an attribute, and the numbers in it.
fn parts(attr: &str) -> (&str, Vec<u64>) {
    let mut words = attr.split(['(', ')', ',', ' ']);
    let name = words.next().unwrap_or_default();
    let number = |word: &str| match word {
        "true" | "false" => Some((word == "true").into()),
        _ => word.parse::<i128>().ok().map(|number| number as u64),
    };
    (name, words.filter_map(number).collect())
}

fn memory_attribute(function: &Function) -> Option<&str> {
    function.attrs.other.iter().find_map(|attr| attr.strip_prefix("memory(")?.strip_suffix(')'))
}

/// Whether a `memory(...)` list allows `access` to memory of this kind, or of the default kind.
fn allows(list: &str, kind: &str, access: Access) -> bool {
    let mut entries = list.split(',').map(|entry| entry.split_once(':').unwrap_or(("", entry)));
    let effect = entries.rfind(|entry| ["", kind].contains(&entry.0.trim()));
    effect.is_some_and(|entry| {
        entry.1.contains(if access == Access::Read { "read" } else { "write" })
    })
}

impl Machine<'_> {
    /// `value` as it is once it has passed as an argument or a result with these attributes.
    pub(super) fn passed(&mut self, mut value: Value, attrs: Option<&Attrs>) -> OrStuck<Value> {
        let Some(attrs) = attrs else { return Ok(value) };
        if let Value::Scalar(scalar) = &mut value {
            for attr in &attrs.other {
                let breaks = self.breach(*scalar, attr)?;
                *scalar = scalar.poisoned_if(self.t, breaks);
            }
        }
        if attrs.has(AttrFlags::NOUNDEF) {
            for scalar in value.scalars() {
                self.undefined_if_unsure(scalar);
            }
        }
        Ok(value)
    }

    /// When `attr` turns `value` into poison.
    fn breach(&mut self, value: Scalar, attr: &str) -> OrStuck<Term> {
        let (name, numbers) = parts(attr);
        let t = &mut *self.t;
        Ok(match (name, &numbers[..]) {
            ("range", &[low, high]) => {
                let above = t.with(Kind::Sub, value.bits, low);
                let inside = t.with(Kind::Ult, above, high.wrapping_sub(low));
                t.not(inside)
            }
            ("nonnull", _) => value.is_null(t),
            ("align", &[align]) if align.is_power_of_two() => self.misaligned(value, align)?,
            ("dereferenceable" | "dereferenceable_or_null", &[size]) => {
                let null = if name == "dereferenceable" { value.is_null(t) } else { FALSE };
                let wrong = [value.is_unsure(t), null, self.strays(value, size)];
                let wrong = self.t.any(wrong);
                self.undefined_if(wrong);
                FALSE
            }
            ("byval" | "inalloca" | "preallocated", _) => return Err(Unmodelled::Call.into()),
            ("nofpclass", _) => self.in_float_classes(value, attr),
            _ => FALSE,
        })
    }

    fn misaligned(&mut self, pointer: Scalar, align: u64) -> OrStuck<Term> {
        let skew = self.t.with(Kind::And, pointer.bits, align - 1);
        let mut misaligned = self.t.is_not(skew, 0);
        for (id, when) in pointer.targets(self.t) {
            // What the outside hands over is as aligned as the first version says.
            if self.object(id)?.is_some_and(|it| it.align < align && it.storage != Storage::Foreign)
            {
                misaligned = self.t.or(misaligned, when);
            }
        }
        Ok(misaligned)
    }

    /// The `memory` attributes that the second version has added to the running functions.
    fn new_memory_promises(&self) -> Vec<(usize, &'_ str)> {
        if self.program.side == Side::Before {
            return Vec::new();
        }
        let before = self.problem.before;
        let promises = (0..self.state.control.stack.len()).filter_map(|depth| {
            let function = self.function_at(depth);
            let list = memory_attribute(function)?;
            let old = before
                .names
                .function(function.name())
                .and_then(|id| memory_attribute(&before.module.functions[id]));
            (old != Some(list)).then_some((depth, list))
        });
        promises.collect()
    }

    /// An access to an object that is older than a function must be one that it has promised.
    pub(super) fn keep_memory_promises(&mut self, object: &Object, access: Access, when: Term) {
        let broken = self.new_memory_promises().into_iter().any(|(depth, list)| {
            let own = matches!(object.storage, Storage::Stack(owner) if owner >= depth);
            let has_pointers =
                self.function_at(depth).signature.params.contains(&ehfuzz_ir::Type::Ptr);
            let allowed =
                allows(list, "", access) || has_pointers && allows(list, "argmem", access);
            !(own || allowed || object.storage == Storage::Constant)
        });
        self.undefined_if(if broken { when } else { FALSE });
    }

    /// An event call changes the outside, which only a function that writes memory may do.
    pub(super) fn keep_event_promises(&mut self) {
        let broken = self.new_memory_promises().iter().any(|(_, list)| !list.contains("write"));
        self.undefined_if(if broken { TRUE } else { FALSE });
    }
}
