//! The parser's steps over tokens, and its errors.

use std::str::FromStr;

use super::lexer::{Lexer, Token, TokenKind};
use super::{MAX_NESTING, ParseCause, ParseError, Parser, Result};

/// How much of a token a message quotes.
const QUOTED_CHARS: usize = 40;

/// A position to come back to.
pub(super) type Mark<'s> = (Lexer<'s>, Token<'s>);

impl<'s> Parser<'s> {
    pub(super) fn mark(&self) -> Mark<'s> {
        (self.lexer, self.token)
    }

    pub(super) fn rewind(&mut self, mark: Mark<'s>) {
        (self.lexer, self.token) = mark;
    }

    /// Takes the current token.
    pub(super) fn advance(&mut self) -> Token<'s> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    /// The token after the current one.
    pub(super) fn peek(&self) -> Token<'s> {
        { self.lexer }.next()
    }

    pub(super) fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    /// Takes two tokens, or neither.
    pub(super) fn eat_pair(&mut self, first: &str, second: &str) -> bool {
        self.at(first) && self.peek().text == second && self.eat(first) && self.eat(second)
    }

    /// Takes a comma that does not lead to a metadata attachment.
    pub(super) fn eat_comma(&mut self) -> bool {
        self.at(",") && self.peek().kind != TokenKind::Metadata && self.eat(",")
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub(super) fn take(&mut self, kind: TokenKind, wanted: &str) -> Result<Token<'s>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(wanted)) }
    }

    pub(super) fn string(&mut self) -> Result<String> {
        Ok(self.take(TokenKind::String, "a string")?.name().into_owned())
    }

    /// Takes the current token if it spells a `T`.
    pub(super) fn eat_keyword<T: FromStr>(&mut self) -> Option<T> {
        let keyword = self.token.text.parse().ok()?;
        self.advance();
        Some(keyword)
    }

    pub(super) fn number<T: FromStr>(&mut self) -> Result<T> {
        self.eat_keyword().ok_or_else(|| match self.token.text.bytes().next() {
            Some(b'0'..=b'9' | b'-') => self.error(self.token, ParseCause::OutOfRange),
            _ => self.expected("a number"),
        })
    }

    /// Reads items with commas between them, and then `close`.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Runs a step that may recurse, within the limit.
    pub(super) fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(self.token, ParseCause::TooDeep));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub(super) fn expected(&self, wanted: &str) -> Box<ParseError> {
        let found = match self.token.kind {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::Unclosed => "a quote that is never closed".to_owned(),
            _ if self.at("\x1b") => "a terminal's colour code".to_owned(),
            _ => {
                let shown = self.token.text.chars().take(QUOTED_CHARS);
                let safe = |letter: char| if letter.is_control() { '\u{fffd}' } else { letter };
                format!("`{}`", shown.map(safe).collect::<String>())
            }
        };
        self.error(self.token, ParseCause::Expected { wanted: wanted.to_owned(), found })
    }

    pub(super) fn undefined(&self, name: Token<'_>) -> Box<ParseError> {
        self.error(name, ParseCause::Undefined(name.text.to_owned()))
    }

    pub(super) fn redefined(&self, name: Token<'_>) -> Box<ParseError> {
        self.error(name, ParseCause::Redefined(name.text.trim_end_matches(':').to_owned()))
    }

    pub(super) fn error(&self, token: Token<'_>, cause: ParseCause) -> Box<ParseError> {
        let before = self.source[..token.start].rsplit('\n').next().unwrap_or_default();
        let column = 1 + before.chars().count() as u32;
        let length = token.text.find('\n').unwrap_or(token.text.len());
        Box::new(ParseError {
            line: token.line,
            column,
            span: token.start..token.start + length,
            cause,
        })
    }
}
