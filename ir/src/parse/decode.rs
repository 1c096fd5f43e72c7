//! From the bytes of a file to text.

use std::borrow::Cow;

use thiserror::Error;

/// The size of the largest file that [`decode`] takes.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// Why a file holds no IR text.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant stands beside its message")]
pub enum DecodeError {
    #[error("the file is empty; `clang -S -emit-llvm` writes LLVM IR")]
    Empty,
    #[error("this is LLVM bitcode, not text; convert it with `llvm-dis`")]
    Bitcode,
    #[error("this is an ELF file, not LLVM IR; compile the source with `clang -S -emit-llvm`")]
    Elf,
    #[error(
        "this is a COFF or PE file, not LLVM IR; compile the source with `clang -S -emit-llvm`"
    )]
    Coff,
    #[error("line {line} is not UTF-8 or UTF-16 text; save the file as UTF-8")]
    NotText { line: usize },
    #[error("the file is larger than the limit of {MAX_FILE_BYTES} bytes")]
    TooLarge,
}

/// The text in `bytes`: UTF-8 or UTF-16, with or without a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    let text = match bytes {
        _ if bytes.len() > MAX_FILE_BYTES => return Err(DecodeError::TooLarge),
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            return Err(DecodeError::Bitcode);
        }
        [0x7f, b'E', b'L', b'F', ..] => return Err(DecodeError::Elf),
        // The machine fields of x86-64, x86 and ARM64, a big object, and an image.
        [0x64, 0x86 | 0xaa, ..] | [0x4c, 0x01, ..] | [0, 0, 0xff, 0xff, ..] | [b'M', b'Z', ..] => {
            return Err(DecodeError::Coff);
        }
        [0xff, 0xfe, rest @ ..] | rest @ [1..=0xff, 0, 1..=0xff, 0, ..] => {
            utf16(rest, u16::from_le_bytes)?
        }
        [0xfe, 0xff, rest @ ..] | rest @ [0, 1..=0xff, 0, 1..=0xff, ..] => {
            utf16(rest, u16::from_be_bytes)?
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Cow::Borrowed(
            str::from_utf8(rest).map_err(|error| not_text(&rest[..error.valid_up_to()]))?,
        ),
    };
    if text.trim().is_empty() {
        return Err(DecodeError::Empty);
    }
    // Where CR alone ends the lines, they must still be counted.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n").into() })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, DecodeError> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for letter in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(letter.map_err(|_| not_text(text.as_bytes()))?);
    }
    if odd.is_empty() { Ok(text.into()) } else { Err(not_text(text.as_bytes())) }
}

fn not_text(before: &[u8]) -> DecodeError {
    DecodeError::NotText { line: 1 + before.iter().filter(|&&byte| byte == b'\n').count() }
}
