//! The values that the outside hands to both versions.

use std::sync::Arc;

use ehfuzz_ir::Type;
use ehfuzz_ir::meaning::{Permission, ValuePromises};

use super::Unmodelled;
use super::machine::{Contents, Data, Object, Program};
use super::memory::{Entry, Isolation, Log, Origin};
use super::value::{Scalar, Value};
use super::world::World;
use crate::smt::term::{FALSE, Hint, Kind, Terms};

impl World {
    /// Any value of type `ty` with which a first version that makes these promises is defined.
    /// A `noalias` pointer's object is added to `data`, and holds what it does in `epoch`.
    pub(super) fn input(
        &mut self,
        t: &mut Terms,
        program: &Program<'_>,
        (ty, promises): (&Type, &ValuePromises),
        (data, epoch): ([&mut Data; 2], Option<u32>),
    ) -> Result<Value, Unmodelled> {
        let mut scalars = Vec::new();
        for (_, part) in program.scalars(ty)? {
            let width = program.width(&part)?;
            let scalar = match part {
                Type::Ptr if *ty == Type::Ptr => self.root(t, program, promises),
                Type::Ptr => self.root(t, program, &ValuePromises::default()),
                _ => {
                    let bits = t.variable(width, Hint::Any);
                    Scalar::plain(t, bits)
                }
            };
            let may_be_poison = self.is_open && !promises.noundef && promises.byval.is_none();
            let poison = if may_be_poison { t.variable(1, Hint::Usually(0)) } else { FALSE };
            scalars.push(Scalar { poison, ..scalar });
        }
        let value = program.assemble(ty, &mut scalars.into_iter());
        if let (Value::Scalar(pointer), Type::Ptr, true) =
            (&value, ty, promises.noalias || promises.byval.is_some())
        {
            let id = pointer.objects(t)[0];
            self.memory.info_mut(id).isolation = Some(match epoch {
                Some(_) => Isolation::Allocation,
                None if promises.access.contains(Permission::WRITE) => Isolation::Parameter,
                None => Isolation::Frozen,
            });
            let log = epoch.map_or(Log::INITIAL, |epoch| self.memory.append(Entry::Unknown(epoch)));
            let object = Arc::new(Object::root(t, Contents::Own(log)));
            data.into_iter().for_each(|data| _ = data.objects.insert(id, object.clone()));
        }
        Ok(value)
    }

    fn root(&mut self, t: &mut Terms, program: &Program<'_>, promises: &ValuePromises) -> Scalar {
        let (width, held) =
            (program.pointer_width(), promises.byval.as_ref().or(promises.sret.as_ref()));
        let address = t.variable(width, Hint::Address);
        let is_sure = promises.noundef || promises.byval.is_some();
        let address = t.with(
            Kind::And,
            address,
            if is_sure { promises.align.wrapping_neg() } else { u64::MAX },
        );
        self.memory.give_provenance(t, address);
        let id = self.memory.id(Origin::Root(address));
        let info = self.memory.info_mut(id);
        info.dereferenceable = promises
            .dereferenceable
            .max(held.and_then(|ty| program.layout.size_of(ty)).unwrap_or(0));
        if is_sure && promises.nonnull {
            info.dereferenceable = info.dereferenceable.max(promises.dereferenceable_or_null);
        }
        info.nonnull = info.dereferenceable > 0 || is_sure && promises.nonnull;
        info.writable = promises.writable || held.is_some();
        Scalar::pointer(t, width, id, 0)
    }
}
