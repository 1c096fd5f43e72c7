//! What MinGW's libraries need of the system: the C locale, and locks for the one thread.

use super::{LibraryFunction, function};
use crate::abi::IncomingCall;
use crate::runtime::{Flow, Thread};
use crate::{Cause, ValueType};

const WEOF: u64 = 0xffff;
const EOF: u64 = u64::MAX;
/// `struct lconv` starts with this many texts, the decimal point first. Eight `char`s follow.
const LCONV_TEXTS: u64 = 10;

pub(super) const FUNCTIONS: &[LibraryFunction] = &[
    function("setlocale", |thread, call| {
        let [_, name] = call.words(thread)?;
        if name != 0 && thread.read_text(name, u64::MAX)? != b"C" {
            return Err(Cause::Unsupported("a locale other than \"C\"".to_owned()).into());
        }
        Ok(thread.locale()?.0)
    }).word(),
    function("localeconv", |thread, _| Ok(thread.locale()?.1)).word(),
    function("___mb_cur_max_func", |_, _| Ok(1)).int(),
    function("___lc_codepage_func", |_, _| Ok(0)).int(),
    function("btowc", |thread, call| Ok(u8::try_from(call.next(thread, ValueType::I32)?).map_or(WEOF, u64::from))).int().reserved(),
    function("wctob", |thread, call| Ok(u8::try_from(call.next(thread, ValueType::I32)? as u16).map_or(EOF, u64::from))).int().reserved(),
    function("mbrtowc", |thread, call| thread.widen(call)).word().reserved(),
    function("wcrtomb", |thread, call| thread.narrow(call)).word().reserved(),
    function(
        "InitializeCriticalSection EnterCriticalSection LeaveCriticalSection DeleteCriticalSection CloseHandle",
        |thread, call| Ok(call.words::<1>(thread).map(|_| 1)?),
    ).int().stdcall(),
    function("CreateSemaphoreW", |thread, call| Ok(call.words::<4>(thread).map(|_| 1)?)).word().stdcall(),
];

impl Thread<'_> {
    /// The addresses of the locale's name and of its `lconv`.
    fn locale(&mut self) -> Result<(u64, u64), Cause> {
        if let Some(locale) = self.locale {
            return Ok(locale);
        }
        let (name, point, word) =
            (self.new_buffer(b"C\0")?, self.new_buffer(b".\0")?, self.system.word());
        let lconv = self.new_buffer(&vec![i8::MAX as u8; (LCONV_TEXTS * word) as usize + 8])?;
        for index in 0..LCONV_TEXTS {
            let text = if index == 0 { point } else { point + 1 };
            self.memory_mut().set_word(lconv + index * word, text)?;
        }
        Ok(*self.locale.insert((name, lconv)))
    }

    fn widen(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        const INCOMPLETE: u64 = -2i64 as u64;
        let (to, byte) = match call.words(self)? {
            [_, 0, _] => return Ok(0),
            [_, _, 0] => return Ok(INCOMPLETE),
            [to, from, _] => (to, self.memory().integer(from, 1)?),
        };
        if to != 0 {
            self.memory_mut().write(to, &(byte as u16).to_le_bytes())?;
        }
        Ok((byte != 0).into())
    }

    fn narrow(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [to, character] = call.words(self)?;
        match u8::try_from(character as u16) {
            _ if to == 0 => {}
            Ok(byte) => self.memory_mut().write(to, &[byte])?,
            Err(_) => return Ok(EOF),
        }
        Ok(1)
    }
}
