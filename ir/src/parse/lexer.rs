//! Tokens, cut one at a time. A lexer is a position, so copying it saves one.

use std::borrow::Cow;

use crate::print::is_name_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A keyword, a number or `...`.
    Word,
    /// A name with a colon after it.
    Label,
    Local,
    Global,
    Comdat,
    /// `!name` or `!0`; a bare `!` too.
    Metadata,
    /// `#0` or `#dbg_value`.
    Hash,
    String,
    /// A quote that is never closed.
    Unclosed,
    /// Any other single character.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    pub(super) kind: TokenKind,
    /// As written, with its sigil and its quotes.
    pub(super) text: &'s str,
    pub(super) start: usize,
    pub(super) line: u32,
    pub(super) starts_line: bool,
}

impl<'s> Token<'s> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The text without sigil, colon or quotes, its escapes resolved.
    pub(super) fn bytes(&self) -> Cow<'s, [u8]> {
        let inner = self.inner();
        if inner.contains('\\') {
            unescape(inner.as_bytes()).into()
        } else {
            inner.as_bytes().into()
        }
    }

    /// Like [`Token::bytes`]. A name that is not UTF-8 is read as Latin-1.
    pub(super) fn name(&self) -> Cow<'s, str> {
        match self.bytes() {
            Cow::Borrowed(_) => self.inner().into(),
            Cow::Owned(bytes) => String::from_utf8(bytes)
                .unwrap_or_else(|error| error.into_bytes().into_iter().map(char::from).collect())
                .into(),
        }
    }

    fn inner(&self) -> &'s str {
        let text = match self.kind {
            TokenKind::Local | TokenKind::Global | TokenKind::Comdat | TokenKind::Hash => {
                &self.text[1..]
            }
            TokenKind::Label => &self.text[..self.text.len() - 1],
            _ => self.text,
        };
        text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub(super) fn nesting(&self) -> isize {
        match self.text.as_bytes() {
            [b'(' | b'[' | b'{' | b'<'] => 1,
            [b')' | b']' | b'}' | b'>'] => -1,
            _ => 0,
        }
    }
}

fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let code = rest.get(1).and_then(digit).zip(rest.get(2).and_then(digit));
        let (byte, used) = match (rest, code) {
            ([], _) => return bytes,
            ([b'\\', b'\\', ..], _) => (b'\\', 2),
            ([b'\\', ..], Some((high, low))) => ((high * 16 + low) as u8, 3),
            ([byte, ..], _) => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[used..];
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lexer<'s> {
    source: &'s str,
    at: usize,
    line: u32,
}

impl<'s> Lexer<'s> {
    pub(super) fn new(source: &'s str) -> Lexer<'s> {
        let at = source.len() - source.trim_start_matches('\u{feff}').len();
        Lexer { source, at, line: 1 }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.source.as_bytes().get(self.at + ahead).copied()
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = &self.source.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    /// Moves past the next `closer`, which is looked for after `opener` bytes.
    fn skip_past(&mut self, opener: usize, closer: &str) -> bool {
        let rest = &self.source[self.at + opener..];
        let Some(length) = rest.find(closer) else {
            self.at = self.source.len();
            return false;
        };
        self.line += rest[..length].bytes().filter(|&byte| byte == b'\n').count() as u32;
        self.at += opener + length + closer.len();
        true
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.peek(0) {
                Some(b'\n') => (self.at, self.line) = (self.at + 1, self.line + 1),
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b';') => self.skip_while(|byte| !matches!(byte, b'\n' | b'\r')),
                Some(b'/') if self.peek(1) == Some(b'*') => drop(self.skip_past(2, "*/")),
                _ => return,
            }
        }
    }

    pub(super) fn next(&mut self) -> Token<'s> {
        let line_before = self.line;
        self.skip_blanks();
        let (start, line) = (self.at, self.line);
        let kind = self.cut();
        let text = &self.source[start..self.at];
        Token {
            kind,
            text,
            start,
            line,
            starts_line: line != line_before || kind == TokenKind::End,
        }
    }

    fn cut(&mut self) -> TokenKind {
        let Some(first) = self.peek(0) else { return TokenKind::End };
        let sigil = match first {
            b'%' => TokenKind::Local,
            b'@' => TokenKind::Global,
            b'$' => TokenKind::Comdat,
            b'!' => TokenKind::Metadata,
            b'#' => TokenKind::Hash,
            b'"' => return self.name(TokenKind::String),
            _ if is_word_byte(first) => return self.name(TokenKind::Word),
            _ => {
                self.at += self.source[self.at..].chars().next().map_or(1, char::len_utf8);
                return TokenKind::Symbol;
            }
        };
        self.at += 1;
        self.name(sigil)
    }

    fn name(&mut self, kind: TokenKind) -> TokenKind {
        if self.peek(0) != Some(b'"') {
            self.skip_while(is_word_byte);
        } else if !self.skip_past(1, "\"") {
            return TokenKind::Unclosed;
        }
        if matches!(kind, TokenKind::Word | TokenKind::String | TokenKind::Comdat)
            && self.peek(0) == Some(b':')
        {
            self.at += 1;
            return TokenKind::Label;
        }
        kind
    }
}

/// The plus is for exponents.
fn is_word_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'+'
}
