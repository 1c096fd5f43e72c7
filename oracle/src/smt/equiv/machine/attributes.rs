//! What attributes and metadata make of a value.

use ehfuzz_ir::meaning::{CallPromises, Permission, ValuePromises, is_library_function};
use ehfuzz_ir::{Call, FuncId, Function, ValueId};

use super::object::Storage;
use super::{Machine, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::{FALSE, Kind, Side, TRUE, Term, ones};

/// All that is promised of a call.
pub(super) struct Contract {
    pub(super) promises: CallPromises,
    pub(super) arguments: Vec<ValuePromises>,
    pub(super) result: ValuePromises,
}

impl Machine<'_> {
    /// A callee that the module defines keeps the promises of both its versions, as its own proof
    /// shows. One of the library is assumed to.
    pub(super) fn contract(&mut self, call: &Call, callee: Option<FuncId>) -> Contract {
        let (module, function) = (self.program.module, self.function());
        let own = callee.map(|id| (module, &module.functions[id]));
        let later = own.filter(|_| self.program.side == Side::Before).and_then(|(_, declared)| {
            let after = self.problem.after;
            let later = &after.module.functions[after.names.function(declared.name())?];
            let trusted = match declared.is_declaration() {
                true => is_library_function(declared.name()),
                false => self.problem.is_opaque(declared),
            };
            trusted.then_some((after.module, later))
        });
        let mut contract = Contract {
            promises: CallPromises::default().with(&call.attrs),
            arguments: (0..call.args.len())
                .map(|at| ValuePromises::default().with(module, call.arg_attrs.get(at)))
                .collect(),
            result: ValuePromises::of_value(module, function, self.frame().inst(function)),
        };
        if let Some((_, declared)) = own.filter(|it| self.has_learned_from_name(it.1, call)) {
            self.world.library.insert(declared.name().to_owned());
            contract.arguments.fill(ValuePromises::default());
        }
        for (module, declared) in own.into_iter().chain(later) {
            self.allocates(call, declared, &mut contract.result);
            contract.promises = contract.promises.with(&declared.attrs);
            contract.result = contract.result.with(module, [&declared.ret_attrs]);
            for (promises, attrs) in contract.arguments.iter_mut().zip(&declared.param_attrs) {
                *promises = std::mem::take(promises).with(module, [attrs]);
            }
        }
        contract
    }

    /// Whether the second version gives the arguments of a library function attributes that no call
    /// in the first has. An optimiser knows such a function by its name.
    fn has_learned_from_name(&self, declared: &Function, call: &Call) -> bool {
        self.program.side == Side::After
            && declared.is_declaration()
            && is_library_function(declared.name())
            && !self.problem.before.passes_so(declared.name(), &call.arg_attrs)
    }

    /// Adds what `allocsize` and `allocalign` say of the result, where their arguments are constants.
    fn allocates(&mut self, call: &Call, declared: &Function, result: &mut ValuePromises) {
        let mut constant =
            |at: usize| self.scalar(call.args.get(at)?).ok().and_then(|it| self.t.value(it.bits));
        let mut attributes = call.attrs.other.iter().chain(&declared.attrs.other);
        if let Some(list) =
            attributes.find_map(|it| it.strip_prefix("allocsize(")?.strip_suffix(')'))
        {
            let size = list
                .split(',')
                .try_fold(1u64, |size, at| size.checked_mul(constant(at.trim().parse().ok()?)?));
            result.dereferenceable_or_null =
                result.dereferenceable_or_null.max(size.filter(|&it| it < 1 << 31).unwrap_or(0));
        }
        let aligns = declared
            .param_attrs
            .iter()
            .position(|attrs| attrs.other.iter().any(|it| &**it == "allocalign"));
        result.align = result
            .align
            .max(aligns.and_then(constant).filter(|it| it.is_power_of_two()).unwrap_or(1));
    }

    /// `value` as it is once `inst` has loaded it.
    pub(super) fn loaded(&mut self, inst: ValueId, value: Value) -> Value {
        if self.function()[inst].annotations.is_empty() {
            return value;
        }
        self.passed(value, &ValuePromises::of_value(self.program.module, self.function(), inst))
    }

    /// `value` as it is once it has passed as an argument or a result with these promises.
    pub(super) fn passed(&mut self, mut value: Value, promises: &ValuePromises) -> Value {
        let constrains = !promises.ranges.is_empty() || promises.nofpclass != 0;
        match &mut value {
            Value::Scalar(scalar) => {
                let breaks = self.breaks(*scalar, promises);
                *scalar = scalar.poisoned_if(self.t, breaks);
                self.require_bytes(*scalar, promises);
            }
            // To pass over such a promise only makes the first version more defined.
            Value::Aggregate(_) if constrains && self.program.side == Side::After => {
                self.unmodelled_if(TRUE, Unmodelled::Promise);
            }
            Value::Aggregate(_) => {}
        }
        if promises.noundef {
            value.scalars().into_iter().for_each(|scalar| self.undefined_if_unsure(scalar));
        }
        value
    }

    /// When the promises turn `value` into poison.
    fn breaks(&mut self, value: Scalar, promises: &ValuePromises) -> Term {
        let (mut broken, width) = (FALSE, self.t[value.bits].width);
        for range in promises.ranges.iter().filter(|range| range.bits == width) {
            let spans = range.spans.iter().map(|&(low, high)| {
                let above = self.t.with(Kind::Sub, value.bits, low as u64);
                self.t.with(Kind::Ult, above, (high as u64).wrapping_sub(low as u64) & ones(width))
            });
            let spans: Vec<_> = spans.collect();
            let inside = self.t.any(spans);
            let outside = self.t.not(inside);
            broken = self.t.or(broken, outside);
        }
        let null = if promises.nonnull { self.is_null(value) } else { FALSE };
        let class = self.in_float_classes(value, promises.nofpclass);
        let skewed = match promises.align {
            1 => FALSE,
            align => self.of_target(value, |machine, object, at| match object {
                Some(object) if object.storage != Storage::Runtime => {
                    machine.misaligned(object, at, align)
                }
                _ => {
                    let skew = machine.t.with(Kind::And, at.offset, align - 1);
                    machine.t.is_not(skew, 0)
                }
            }),
        };
        let unknown = promises.ranges.iter().any(|range| range.bits != width);
        if unknown && self.program.side == Side::After {
            self.unmodelled_if(TRUE, Unmodelled::Promise);
        }
        self.t.any([broken, null, class, skewed])
    }

    /// `dereferenceable`, which a dead local is too.
    fn require_bytes(&mut self, pointer: Scalar, promises: &ValuePromises) {
        for (size, or_null) in
            [(promises.dereferenceable, false), (promises.dereferenceable_or_null, true)]
        {
            if size == 0 {
                continue;
            }
            let (size, null) = (
                self.t.like(pointer.bits, size),
                if or_null { self.is_null(pointer) } else { FALSE },
            );
            for (at, when) in pointer.targets(self.t) {
                let wrong = match self.object(at.object) {
                    Ok(Some(object)) if object.storage != Storage::Runtime => {
                        let inside = self.inside(&object, at, size);
                        [self.t.not(inside), self.forbids(&object, at, Permission::READ)]
                    }
                    Ok(None) => [TRUE, FALSE],
                    _ => continue,
                };
                let when = self.t.and_not(when, null);
                wrong.into_iter().for_each(|wrong| self.undefined_where(when, wrong));
            }
        }
    }
}
