//! The `type_info` of the Itanium C++ ABI, and C++'s rules for the handlers that match a type.

use ehfuzz_ir::{GlobalId, Module, Operand};

use super::{Binding, Catchable, RttiError, ThrownType, VirtualBase, fields, global, number};

/// The bit of a base's flags for a virtual base, that for a public one, and where its offset starts.
const VIRTUAL_BASE: i64 = 1;
const PUBLIC_BASE: i64 = 2;
const BASE_OFFSET_SHIFT: u32 = 8;
/// In a pointer's flags: the qualifiers of what it points to, and the promises of a function.
const CONST: i64 = 0x1;
const QUALIFIERS: i64 = 0x7;
const FUNCTION_PROMISES: i64 = 0x60;
/// More paths to bases, or levels of pointers, mean that the tables loop.
const MAX_PARTS: usize = 1024;

/// The exceptions of the standard library, which a module only declares. Each row is a base and the
/// classes that derive from it directly, at offset 0.
#[rustfmt::skip]
const STANDARD: [(&str, &[&str]); 5] = [
    ("St9exception", &["St9bad_alloc", "St8bad_cast", "St10bad_typeid", "St13bad_exception", "St11logic_error",
        "St13runtime_error", "St17bad_function_call", "St12bad_weak_ptr"]),
    ("St9bad_alloc", &["St20bad_array_new_length"]),
    ("St11logic_error", &["St12domain_error", "St16invalid_argument", "St12length_error", "St12out_of_range",
        "St12future_error"]),
    ("St13runtime_error", &["St11range_error", "St14overflow_error", "St15underflow_error", "St12system_error",
        "St11regex_error"]),
    ("St12system_error", &["NSt8ios_base7failureB5cxx11E"]),
];

/// A type, by its mangled name.
#[derive(Clone, Copy)]
struct Named<'m> {
    module: &'m Module,
    name: &'m str,
    /// None if the module has no symbol for it.
    info: Option<GlobalId>,
}

/// A pointer, or a pointer to a member of a class.
struct Pointer<'m> {
    flags: i64,
    pointee: Named<'m>,
    class: Option<&'m str>,
}

/// One way from a class to one of its bases.
#[derive(Clone)]
struct Path<'m> {
    base: Named<'m>,
    is_public: bool,
    virtual_bases: Vec<VirtualBase>,
    /// Two paths lead to the same object if they agree in the last virtual base and the steps from it.
    last_virtual: Option<&'m str>,
    steps: Vec<usize>,
    offset: u64,
}

impl<'m> Named<'m> {
    fn of(module: &'m Module, info: GlobalId) -> Named<'m> {
        let symbol = &module.globals[info].symbol.name;
        Named { module, name: symbol.strip_prefix("_ZTI").unwrap_or(symbol), info: Some(info) }
    }

    fn is_defined(self) -> bool {
        self.info.is_some_and(|id| self.module.globals[id].init.is_some())
    }

    /// Its fields after the name, if its vtable is that of this class of the ABI.
    fn fields_as(self, kind: &str) -> Option<Vec<Operand>> {
        let fields = fields(self.module, self.info?);
        let vtable = global(fields.first()?).ok()?;
        self.module.globals[vtable]
            .symbol
            .name
            .contains(kind)
            .then(|| fields.into_iter().skip(2).collect())
    }

    fn is_class(self) -> bool {
        match self.is_defined() {
            true => self.fields_as("class_type_info").is_some(),
            false => {
                self.name.starts_with(|first: char| first.is_ascii_digit() || "NSZ".contains(first))
            }
        }
    }

    /// The library defines the `type_info` of each pointer to a fundamental type.
    fn pointer(self) -> Result<Option<Pointer<'m>>, RttiError> {
        let named = |field: &Operand| Ok(Named::of(self.module, global(field)?));
        if let Some([flags, pointee, class @ ..]) = self.fields_as("__pointer_").as_deref() {
            let class = class.first().map(named).transpose()?.map(|class| class.name);
            return Ok(Some(Pointer { flags: number(flags)?, pointee: named(pointee)?, class }));
        }
        let Some(rest) = self.name.strip_prefix('P') else { return Ok(None) };
        let name = rest.trim_start_matches(['K', 'V', 'r']);
        let qualifier = |letter| 1 << "KVr".find(letter).unwrap_or(0);
        let flags = rest[..rest.len() - name.len()].chars().map(qualifier).sum();
        let info = self.module.global_named(&format!("_ZTI{name}"));
        Ok(Some(Pointer { flags, pointee: Named { name, info, ..self }, class: None }))
    }

    /// Its direct bases with their flags; none if they are not known.
    fn bases(self) -> Result<Option<Vec<(Named<'m>, i64)>>, RttiError> {
        let named = |field: &Operand| Ok(Named::of(self.module, global(field)?));
        if let Some([base]) = self.fields_as("__si_class_type_info").as_deref() {
            return Ok(Some(vec![(named(base)?, PUBLIC_BASE)]));
        } else if let Some([_, _, bases @ ..]) = self.fields_as("__vmi_class_type_info").as_deref()
        {
            let bases = bases.chunks_exact(2).map(|base| Ok((named(&base[0])?, number(&base[1])?)));
            return bases.collect::<Result<_, _>>().map(Some);
        } else if self.is_defined() || !self.is_class() || self.name == STANDARD[0].0 {
            return Ok(Some(Vec::new()));
        }
        let row = STANDARD.iter().find(|row| row.1.contains(&self.name));
        Ok(row.map(|&(name, _)| {
            let info = self.module.global_named(&format!("_ZTI{name}"));
            vec![(Named { name, info, ..self }, PUBLIC_BASE)]
        }))
    }

    /// Every path from it, the empty one first, and whether there may be more.
    fn paths(self) -> Result<(Vec<Path<'m>>, bool), RttiError> {
        let (virtual_bases, steps) = Default::default();
        let mut paths = vec![Path {
            base: self,
            is_public: true,
            virtual_bases,
            last_virtual: None,
            steps,
            offset: 0,
        }];
        let mut is_open = false;
        for next in 0..MAX_PARTS {
            let Some(from) = paths.get(next).cloned() else { return Ok((paths, is_open)) };
            let bases = from.base.bases()?;
            is_open |= bases.is_none();
            for (step, (base, flags)) in bases.into_iter().flatten().enumerate() {
                let mut path = Path {
                    base,
                    is_public: from.is_public && flags & PUBLIC_BASE != 0,
                    ..from.clone()
                };
                if flags & VIRTUAL_BASE == 0 {
                    path.offset = path.offset.wrapping_add_signed(flags >> BASE_OFFSET_SHIFT);
                    path.steps.push(step);
                } else {
                    let slot = flags >> BASE_OFFSET_SHIFT;
                    path.virtual_bases.push(VirtualBase {
                        table_at: path.offset,
                        slot,
                        is_narrow: false,
                    });
                    (path.last_virtual, path.steps, path.offset) = (Some(base.name), Vec::new(), 0);
                }
                paths.push(path);
            }
        }
        Err(RttiError::Malformed)
    }

    /// The way to `base`, if that is this class or a public base of which it has only one.
    fn path_to(self, base: Named<'_>, is_closed: bool) -> Result<Option<Path<'m>>, RttiError> {
        let (mut paths, is_open) = self.paths()?;
        paths.retain(|path| path.base.name == base.name);
        if is_open && !is_closed && paths.is_empty() && base.is_class() {
            return Err(RttiError::Unsupported);
        }
        let is_one = paths
            .iter()
            .all(|it| (it.last_virtual, &it.steps) == (paths[0].last_virtual, &paths[0].steps));
        Ok(paths.into_iter().find(|path| is_one && path.is_public))
    }
}

/// Whether one pointer becomes another by qualifiers alone, or by forgetting a function's promise.
/// To add a qualifier, all the levels above it must be `const`.
fn qualifies<'m>(mut thrown: Pointer<'m>, mut wanted: Pointer<'m>) -> Result<bool, RttiError> {
    let mut all_const = true;
    for level in 0..MAX_PARTS {
        let (added, lost) = (wanted.flags & !thrown.flags, thrown.flags & !wanted.flags);
        let forbidden = lost & QUALIFIERS != 0
            || added & FUNCTION_PROMISES != 0
            || added & QUALIFIERS != 0 && !all_const
            || lost & FUNCTION_PROMISES != 0 && level > 0;
        if forbidden || thrown.class != wanted.class || thrown.pointee.name == wanted.pointee.name {
            return Ok(!forbidden && thrown.class == wanted.class);
        }
        all_const &= wanted.flags & CONST != 0;
        let Some(inner) = thrown.pointee.pointer()?.zip(wanted.pointee.pointer()?) else {
            return Ok(false);
        };
        (thrown, wanted) = inner;
    }
    Err(RttiError::Malformed)
}

/// How a handler for `wanted` takes an object of type `thrown`, if it does. A type that `is_closed`
/// has no base that the module does not tell of.
pub(super) fn caught_as(
    module: &Module,
    thrown: GlobalId,
    wanted: GlobalId,
    is_closed: bool,
) -> Result<Option<Catchable>, RttiError> {
    let taken = |binding, path: Option<Path<'_>>| {
        let (offset, virtual_bases) =
            path.map(|it| (it.offset, it.virtual_bases)).unwrap_or_default();
        Catchable { binding, offset, virtual_bases, ..Catchable::plain(module, wanted, 0) }
    };
    let (thrown, wanted) = (Named::of(module, thrown), Named::of(module, wanted));
    let Some(to) = wanted.pointer()? else {
        return Ok(thrown
            .path_to(wanted, is_closed)?
            .map(|path| taken(Binding::Object, Some(path))));
    };
    let binding = if to.class.is_some() { Binding::Object } else { Binding::Pointer };
    if thrown.name == "Dn" {
        let is_function = to.pointee.name.trim_start_matches(['K', 'V', 'D', 'o']).starts_with('F');
        let null =
            if to.class.is_some() { Binding::NullMember { is_function } } else { Binding::Null };
        return Ok(Some(taken(null, None)));
    }
    let Some(from) = thrown.pointer()? else { return Ok(None) };
    if from.class.is_none() && to.class.is_none() && from.flags & !to.flags & QUALIFIERS == 0 {
        if to.pointee.name == "v" {
            return Ok((!from.pointee.name.starts_with('F')).then(|| taken(binding, None)));
        } else if from.pointee.is_class() {
            return Ok(from
                .pointee
                .path_to(to.pointee, is_closed)?
                .map(|path| taken(binding, Some(path))));
        }
    }
    Ok(qualifies(from, to)?.then(|| taken(binding, None)))
}

impl ThrownType {
    /// The type that a `type_info` describes.
    pub(crate) fn gnu(module: &Module, info: GlobalId) -> ThrownType {
        ThrownType {
            catchable: vec![Catchable::plain(module, info, 0)],
            rules: super::Rules::Gnu { is_closed: false },
        }
    }
}
