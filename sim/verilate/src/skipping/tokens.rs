//! Verilog as words, numbers, operators and brackets.

use super::refusal::{Reason, Refusal};

/// Among them are those of Verilog that are not handled, so that none is taken for two others.
const LONG_OPERATORS: [&str; 21] = [
    "(*)", "<<<", ">>>", "===", "!==", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "~&", "~|",
    "~^", "^~", "+:", "-:", "**", "->",
];
const REMARKS: [(&str, &str); 3] = [("//", "\n"), ("/*", "*/"), ("(* ", "*)")];

/// Without comments and attributes.
pub fn split(mut text: &str) -> Vec<&str> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\'');
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        let mut length = text.bytes().take_while(in_word).count();
        if length == 0 {
            let Some(first) = text.chars().next() else { return tokens };
            // One that never ends stays as tokens, and so is refused.
            let mut remarks = REMARKS.iter();
            if let Some((_, after)) = remarks.find_map(|(a, z)| text.strip_prefix(a)?.split_once(z))
            {
                text = after;
                continue;
            }
            let operator = LONG_OPERATORS.iter().find(|operator| text.starts_with(**operator));
            length = operator.map_or(first.len_utf8(), |operator| operator.len());
        }
        tokens.push(&text[..length]);
        text = &text[length..];
    }
}

/// An unsigned literal such as `12` or `32'h1f`, with no `x` or `z`.
#[derive(Clone, Copy)]
pub struct Literal {
    pub bits: usize,
    /// None if it is too large for that, or for its own width.
    pub value: Option<usize>,
}

impl Literal {
    pub fn parse(token: &str) -> Option<Self> {
        let (bits, radix, digits) = match token.split_once('\'') {
            None => (32, 10, token),
            Some((bits, based)) => {
                let (base, digits) = based.split_at_checked(1)?;
                let bases = [("h", 16), ("d", 10), ("b", 2)];
                (bits.parse().ok()?, bases.into_iter().find(|known| known.0 == base)?.1, digits)
            }
        };
        let is_number = !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
        let value = usize::from_str_radix(digits, radix).ok();
        is_number.then(|| Self { bits, value }.resized(bits))
    }

    pub fn resized(self, bits: usize) -> Self {
        let fits = |value: &usize| (usize::BITS - value.leading_zeros()) as usize <= bits;
        Self { bits, value: self.value.filter(fits) }
    }
}

/// What is left to read.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The text of which the tokens are parts.
    verilog: &'a str,
    rest: &'a [&'a str],
}

impl<'a> Cursor<'a> {
    pub fn new(verilog: &'a str, tokens: &'a [&'a str]) -> Self {
        Self { verilog, rest: tokens }
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        self.rest.first().copied().unwrap_or_default()
    }

    pub fn next(&mut self) -> Result<&'a str, Refusal> {
        self.rest.split_off_first().copied().ok_or_else(|| self.refuse(Reason::Syntax))
    }

    /// Takes `token` if it is next.
    pub fn take(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    pub fn expect(&mut self, token: &str, or: Reason) -> Result<(), Refusal> {
        if self.take(token) { Ok(()) } else { Err(self.refuse(or)) }
    }

    pub fn name(&mut self) -> Result<&'a str, Refusal> {
        match self.peek().starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            true => self.next(),
            false => Err(self.refuse(Reason::Syntax)),
        }
    }

    /// How many bits or rows a `[7:0]` declares, if one is next.
    pub fn range(&mut self) -> Result<Option<usize>, Refusal> {
        if !self.take("[") {
            return Ok(None);
        }
        let last: usize = self.next()?.parse().map_err(|_| self.refuse(Reason::Range))?;
        [":", "0", "]"].iter().try_for_each(|token| self.expect(token, Reason::Range))?;
        Ok(Some(last + 1))
    }

    /// With the line of the next token.
    pub fn refuse(&self, reason: Reason) -> Refusal {
        let Some(token) = self.rest.first() else { return reason.at("the end of the text") };
        let before = &self.verilog[..token.as_ptr().addr() - self.verilog.as_ptr().addr()];
        let number = before.matches('\n').count();
        let line = self.verilog.lines().nth(number).expect("the token is on it");
        reason.at(&format!("line {}, `{}`", number + 1, line.trim()))
    }
}
