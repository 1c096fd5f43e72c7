//! Links objects in memory.
//!
//! The steps are those of any linker: choose one copy of each COMDAT, lay the sections out by
//! name, define the symbols, and apply the relocations. A symbol that no object defines is never
//! an error here: it becomes an import, a piece of the runtime, or a stub that fails when used.

mod coff;
mod error;
mod image;
mod input;
mod relocate;
mod supply;

use rustc_hash::{FxHashMap, FxHashSet};

pub use error::{LinkError, ObjectProblem};
pub use image::Image;
pub(crate) use image::Stub;
pub use supply::is_runtime_symbol;

use crate::{Convention, Import};
use input::{Comdat, Definition, ObjectFile, Section, SectionRole, Segment, Visibility};

/// The bytes of a COFF object, and the name by which errors call it.
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    /// A name for messages.
    pub name: &'a str,
    /// The file.
    pub bytes: &'a [u8],
}

/// What the caller supplies for symbols that no object defines. It wins over the runtime.
#[derive(Clone, Debug, Default)]
pub struct Externals {
    /// Functions that the [`Host`](crate::Host) implements.
    pub imports: Vec<Import>,
    /// Writable, zeroed globals: the name in the IR, and the size in bytes.
    pub data: Vec<(String, u64)>,
    /// The conventions of defined functions, which tell the machine checks what each must preserve.
    /// A function that is not listed has the platform's default.
    pub conventions: Vec<(String, Convention)>,
}

/// Real chains of associative sections or of weak aliases have one or two links.
const MAX_CHAIN: usize = 16;

/// An object on its way into the image.
struct PlacedObject<'a> {
    name: &'a str,
    input: ObjectFile<'a>,
    /// For each section, its address, or `None` if it is left out.
    addresses: Vec<Option<u64>>,
}

struct Linker<'a> {
    image: Image,
    /// External symbols, as the objects spell them.
    globals: FxHashMap<&'a str, u64>,
}

impl Image {
    /// Links objects for one platform.
    pub fn link(objects: &[Object<'_>], externals: &Externals) -> Result<Image, LinkError> {
        let mut units = read_units(objects)?;
        let system = units.first().ok_or(LinkError::NoObjects)?.input.system;
        let mut linker = Linker { image: Image::new(system), globals: FxHashMap::default() };
        let order = section_order(&units);
        linker.lay_out(&mut units, &order)?;
        for unit in &units {
            linker.define_symbols(unit).map_err(|problem| unit.error(problem))?;
        }
        linker.define_commons(&units)?;
        linker.image.add_externals(externals)?;
        for unit in &units {
            linker.define_weak_symbols(unit);
        }
        for unit in &units {
            linker.relocate(unit)?;
        }
        linker.read_tables(&units, &order);
        for (name, convention) in &externals.conventions {
            let owed = system.abi_of(*convention, false).map(|abi| abi.callee_saved());
            linker
                .image
                .owed
                .extend(linker.image.address_of(name).zip(Some(owed.unwrap_or_default())));
        }
        linker.image.finish();
        Ok(linker.image)
    }
}

impl PlacedObject<'_> {
    fn error(&self, problem: ObjectProblem) -> LinkError {
        LinkError::Object { object: self.name.to_owned(), problem }
    }

    /// The address that this object itself gives a symbol.
    fn address_of(&self, definition: Definition) -> Option<u64> {
        match definition {
            Definition::InSection { section, offset } => Some(self.addresses[section]? + offset),
            Definition::Absolute(value) => Some(value),
            _ => None,
        }
    }
}

fn read_units<'a>(objects: &[Object<'a>]) -> Result<Vec<PlacedObject<'a>>, LinkError> {
    let mut units: Vec<PlacedObject<'a>> = Vec::new();
    for object in objects {
        let error = |problem| LinkError::Object { object: object.name.to_owned(), problem };
        let input = ObjectFile::parse(object.bytes).map_err(error)?;
        if let Some(expected) = units.first().map(|u| u.input.system).filter(|&a| a != input.system)
        {
            return Err(error(ObjectProblem::MixedArch {
                expected: expected.0.arch,
                found: input.system.0.arch,
            }));
        }
        units.push(PlacedObject {
            name: object.name,
            addresses: vec![None; input.sections.len()],
            input,
        });
    }
    Ok(units)
}

/// The sections to keep, as (object, section), in the order of the image.
fn section_order(units: &[PlacedObject<'_>]) -> Vec<(usize, usize)> {
    let mut defined = FxHashSet::default();
    let mut order = Vec::new();
    for (unit, PlacedObject { input, .. }) in units.iter().enumerate() {
        let repeated = repeated_comdats(input, &mut defined);
        let kept = (0..input.sections.len()).filter(|&index| is_kept(input, &repeated, index));
        order.extend(kept.map(|index| (unit, index)));
    }
    order.sort_by_key(|&(unit, index)| {
        let section = &units[unit].input.sections[index];
        (section.segment, section.name)
    });
    order
}

/// Marks the COMDAT sections that define a symbol which an earlier object defined.
fn repeated_comdats<'a>(input: &ObjectFile<'a>, defined: &mut FxHashSet<&'a str>) -> Vec<bool> {
    let mut repeated = vec![false; input.sections.len()];
    for symbol in input.symbols.iter().flatten().filter(|s| s.visibility == Visibility::External) {
        if let Definition::InSection { section, .. } = symbol.definition
            && !defined.insert(symbol.name)
        {
            repeated[section] = input.sections[section].comdat == Comdat::Any;
        }
    }
    repeated
}

fn is_kept(input: &ObjectFile<'_>, repeated: &[bool], index: usize) -> bool {
    let leader = |&index: &usize| match input.sections[index].comdat {
        Comdat::With(leader) => Some(leader),
        _ => None,
    };
    let mut chain = std::iter::successors(Some(index), leader).take(MAX_CHAIN);
    input.sections[index].segment.is_some() && !chain.any(|index| repeated[index])
}

impl<'a> Linker<'a> {
    fn lay_out(
        &mut self,
        units: &mut [PlacedObject<'a>],
        order: &[(usize, usize)],
    ) -> Result<(), LinkError> {
        let mut place = |image: &mut Image, segment| {
            for &(unit, index) in order {
                let section = &units[unit].input.sections[index];
                if section.segment == Some(segment) {
                    let address = image.append(section.data, section.size, section.align)?;
                    units[unit].addresses[index] = Some(address);
                }
            }
            Ok::<_, LinkError>(())
        };
        let image = &mut self.image;
        place(image, Segment::Code)?;
        image.code_end = image.next_page()?;
        place(image, Segment::Constants)?;
        image.data_start = image.next_page()?;
        place(image, Segment::Data)
    }

    fn define_symbols(&mut self, unit: &PlacedObject<'a>) -> Result<(), ObjectProblem> {
        for symbol in unit.input.symbols.iter().flatten() {
            let Some(address) = unit.address_of(symbol.definition) else { continue };
            if symbol.visibility == Visibility::External
                && self.globals.insert(symbol.name, address).is_some_and(|old| old != address)
                && !symbol.may_repeat
            {
                return Err(ObjectProblem::Duplicate(symbol.name.to_owned()));
            }
            if let Definition::InSection { section, offset } = symbol.definition {
                if offset < unit.input.sections[section].size && symbol.names_address {
                    self.image.name(
                        self.image.system.undecorate(symbol.name),
                        address,
                        symbol.visibility,
                    );
                }
            }
        }
        Ok(())
    }

    fn define_commons(&mut self, units: &[PlacedObject<'a>]) -> Result<(), LinkError> {
        let symbols = units.iter().flat_map(|unit| unit.input.symbols.iter().flatten());
        let mut commons: Vec<_> = symbols
            .filter_map(|symbol| match symbol.definition {
                Definition::Common { size } => Some((size, symbol.name)),
                _ => None,
            })
            .collect();
        // Largest first, as the largest of one name decides its size.
        commons.sort_unstable_by(|a, b| b.cmp(a));
        for (size, name) in commons {
            if !self.globals.contains_key(name) {
                let address = self.image.add_data(self.image.system.undecorate(name), &[], size)?;
                self.globals.insert(name, address);
            }
        }
        Ok(())
    }

    fn define_weak_symbols(&mut self, unit: &PlacedObject<'a>) {
        for symbol in unit.input.symbols.iter().flatten() {
            if matches!(symbol.definition, Definition::Weak { .. })
                && !self.globals.contains_key(symbol.name)
                && let Some(address) = self.weak_default(unit, symbol.definition)
            {
                let name = self.image.system.undecorate(symbol.name);
                // A weak declaration defaults to null, unless the caller supplies it.
                let supplied = self.image.address_of(name).filter(|_| address == 0);
                self.globals.insert(symbol.name, supplied.unwrap_or(address));
                if address != 0 {
                    self.image.name(name, address, Visibility::External);
                }
            }
        }
    }

    fn weak_default(&self, unit: &PlacedObject<'a>, mut definition: Definition) -> Option<u64> {
        for _ in 0..MAX_CHAIN {
            let Definition::Weak { default } = definition else { break };
            let symbol = (*unit.input.symbols.get(default)?)?;
            let address = unit.address_of(symbol.definition);
            if let Some(address) = address.or_else(|| self.globals.get(symbol.name).copied()) {
                return Some(address);
            }
            definition = symbol.definition;
        }
        None
    }

    /// Collects the function table and the static constructors from the relocated sections.
    fn read_tables(&mut self, units: &[PlacedObject<'a>], order: &[(usize, usize)]) {
        let (mut functions, mut constructors, mut reversed) = (Vec::new(), Vec::new(), Vec::new());
        let view = self.image.view();
        for &(unit, index) in order {
            let Section { role, size, .. } = units[unit].input.sections[index];
            let start = units[unit].addresses[index].unwrap_or_default();
            let word = view.system.word();
            let pointers = (0..size / word).filter_map(|at| view.pointer(start + at * word).ok());
            match role {
                SectionRole::Plain => {}
                SectionRole::FunctionTable => functions
                    .extend(view.system.unwinder().read_functions(view, start..start + size)),
                SectionRole::Constructors => constructors.extend(pointers),
                SectionRole::ReversedConstructors => reversed.extend(pointers),
            }
        }
        constructors.extend(reversed.into_iter().rev());
        constructors.retain(|&address| address != 0);
        functions.sort_by_key(|function| (function.begin, function.end));
        self.image.functions = functions.into();
        self.image.constructors = constructors;
    }
}
