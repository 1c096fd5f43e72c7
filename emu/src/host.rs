//! The boundary between guest code and the caller: signatures, imports, and the answers to calls.
//!
//! A value crosses it as raw bits in a `u64`: integers zero-extended, doubles by `to_bits`.

use crate::{GuestMemory, Image};

/// How a parameter or result travels. Integers under 32 bits travel as `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A pointer of the target's width.
    Ptr,
    /// A double.
    F64,
}

/// A calling convention, as LLVM implements it. On x64, x86's own are the same as `Cdecl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Convention {
    /// The platform's default. On x86, arguments are on the stack, and the caller pops them.
    #[default]
    Cdecl,
    /// As `Cdecl`, but the callee pops them.
    Stdcall,
    /// As `Stdcall`, but the first integer or pointer is in `ecx`.
    Thiscall,
    /// As `Stdcall`, but `inreg` integers and pointers are in `ecx` and `edx`.
    Fastcall,
    /// As `Fastcall` on x86 and `Cdecl` on x64, but with up to six doubles in `xmm` registers.
    Vectorcall,
    /// `x86_64_sysvcc`.
    SysV,
    /// `win64cc`.
    Win64,
    /// Any other. A call between it and the host is unsupported, and it owes its caller no register.
    Unknown,
}

/// What changes how one parameter travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ParamAttributes {
    /// `inreg`.
    pub in_register: bool,
    /// `sret`. The emulator also returns this pointer, as the conventions ask.
    pub struct_return: bool,
    /// `byval`, with the size and the alignment. The host sees, or gives, a pointer to the bytes.
    pub by_value: Option<(u64, u64)>,
}

/// The machine-level type of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The parameters, in order.
    pub params: Vec<ValueType>,
    /// The attributes of the first parameters; the others have none.
    pub attributes: Vec<ParamAttributes>,
    /// The result, or `None` for `void`.
    pub result: Option<ValueType>,
    /// Whether the result is `inreg`.
    pub result_in_register: bool,
    /// The second member of a result that is a pair. Each member must fit a general register.
    pub second_result: Option<ValueType>,
    /// The calling convention.
    pub convention: Convention,
}

impl Signature {
    pub(crate) fn parameters(&self) -> impl Iterator<Item = (ValueType, ParamAttributes)> {
        let attributes =
            self.attributes.iter().copied().chain(std::iter::repeat(ParamAttributes::default()));
        self.params.iter().copied().zip(attributes)
    }
}

/// A function that the [`Host`] implements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// Its name in the IR, without x86 decoration.
    pub name: String,
    /// Its type.
    pub signature: Signature,
}

/// The position of an import in [`Externals::imports`](crate::Externals::imports).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImportId(pub usize);

/// An argument of an entry function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// The bits of an integer, a double or an address.
    Bits(u64),
    /// The address of a fresh, writable copy of these bytes.
    Buffer(&'a [u8]),
}

/// One call from guest code to an import.
#[non_exhaustive]
pub struct HostCall<'a> {
    /// Which import was called.
    pub import: ImportId,
    /// One value for each parameter of its signature.
    pub args: &'a [u64],
    /// The running image, to turn addresses into symbols.
    pub image: &'a Image,
    /// The arguments of the entry function, with each buffer as its address.
    pub entry_args: &'a [u64],
    /// The guest's memory.
    pub memory: GuestMemory<'a>,
}

/// What a call to an import does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// Returns these bits; they are ignored for a `void` function.
    Return(u64),
    /// Returns both members of a pair.
    ReturnPair(u64, u64),
    /// Returns the address of a fresh, writable copy of these bytes.
    ReturnBuffer(Vec<u8>),
    /// Throws a Microsoft C++ exception that has no copy constructor and no destructor.
    ThrowMsvc {
        /// The symbol of its type descriptor. `None`, or a symbol that the image lacks, is a type
        /// that no handler names.
        type_symbol: Option<String>,
        /// The object, which is placed on the guest's stack.
        object: Vec<u8>,
        /// How many bytes a by-value handler receives; the object is padded with zeros to this.
        copy_size: u32,
    },
    /// Throws a GNU C++ exception that has no destructor.
    ThrowGnu {
        /// The symbol of its `type_info`, with the same rules as for `ThrowMsvc`.
        type_symbol: Option<String>,
        /// The object.
        object: Vec<u8>,
    },
    /// Raises a continuable structured exception.
    Raise {
        /// The exception code.
        code: u32,
        /// What the call returns if a filter resumes it.
        resumed: u64,
    },
    /// Ends the run with [`Outcome::HostEnded`](crate::Outcome::HostEnded).
    End,
}

/// Answers the guest's calls to imports. A closure will do.
pub trait Host {
    /// Decides what one call does.
    fn call(&mut self, call: HostCall<'_>) -> Reply;
}

impl<F: FnMut(HostCall<'_>) -> Reply> Host for F {
    fn call(&mut self, call: HostCall<'_>) -> Reply {
        self(call)
    }
}
