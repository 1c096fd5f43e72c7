//! Integer and floating-point literals.

use super::{Parser, Result};
use crate::{Constant, Operand, Type};

const SIGN: u64 = 1 << 63;
/// The bit of a NaN that makes it quiet. Its payload lies below.
const QUIET: u64 = 1 << 51;

pub(super) fn is_number(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'0'..=b'9' | b'-' | b'+', ..] | [b's' | b'u' | b'f', b'0', b'x', ..]
    )
}

impl Parser<'_> {
    /// Reads a number; none if it is not one of type `ty`.
    pub(super) fn literal_number(&mut self, ty: &Type) -> Result<Option<Operand>> {
        let mark = self.mark();
        let text = self.advance().text;
        if matches!(text, "+nan" | "-nan" | "+snan" | "-snan") && self.at("(") {
            self.skip_group()?;
            return Ok(number(ty, &self.text_since(mark)?.replace(' ', "")));
        }
        Ok(number(ty, text))
    }
}

fn number(ty: &Type, text: &str) -> Option<Operand> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let opaque = || Constant::Opaque(ty.clone(), text.to_owned()).into();
    match *ty {
        Type::Int(bits @ ..=64) => {
            let hex = text.strip_prefix("u0x").map(|hex| i128::from_str_radix(hex, 16));
            Some(Operand::int(bits, hex.unwrap_or_else(|| text.parse()).ok()? as u64))
        }
        Type::Int(_) => is_integer.then(opaque),
        Type::Double if !is_integer => double(text).map(Operand::Double),
        Type::Opaque(_) => Some(opaque()),
        _ => None,
    }
}

/// The bits of a double. LLVM 23 brought the names and the hexadecimal form with an exponent.
fn double(text: &str) -> Option<u64> {
    let sign = if text.starts_with('-') { SIGN } else { 0 };
    let infinity = f64::INFINITY.to_bits();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if let Some((kind, payload)) = unsigned.strip_suffix(')').and_then(|it| it.split_once("(0x")) {
        let payload = u64::from_str_radix(payload, 16).ok().filter(|&it| it < QUIET)?;
        let fraction = if kind == "nan" { QUIET | payload } else { payload };
        return (fraction != 0).then_some(sign | infinity | fraction);
    }
    match text.trim_start_matches('f').strip_prefix("0x") {
        _ if unsigned == "qnan" => Some(sign | infinity | QUIET),
        _ if unsigned.starts_with("0x") && text.contains(['p', 'P']) => {
            hexf_parse::parse_hexf64(text, false).ok().map(f64::to_bits)
        }
        Some(bits) => u64::from_str_radix(bits, 16).ok(),
        None => text.parse().ok().map(f64::to_bits),
    }
}
