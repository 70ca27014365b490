//! Reads statements and expressions. An expression is checked, but kept as its tokens.

use super::netlist::{Block, Expression, Kind, Netlist, Part, Statement, Term};
use super::refusal::{Reason, Refusal};
use super::tokens::{Cursor, Literal};
use std::collections::HashMap;

const PREFIXES: [&str; 9] = ["!", "~", "-", "&", "|", "^", "~&", "~|", "~^"];
const INFIXES: [&str; 16] =
    ["&&", "||", "==", "!=", "+", "-", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "*"];

/// What one instance calls its signals and constants.
pub struct Names<'a> {
    pub signals: HashMap<&'a str, usize>,
    pub parameters: HashMap<&'a str, Parameter>,
}

pub struct Parameter {
    /// Its name in the flattened design.
    pub text: String,
    pub literal: Literal,
}

impl Names<'_> {
    pub fn signal(&self, text: &mut Cursor) -> Result<usize, Refusal> {
        let signal =
            self.signals.get(text.peek()).ok_or_else(|| text.refuse(Reason::UnknownName))?;
        text.next().map(|_| *signal)
    }

    /// A literal or a parameter, with its text in the flattened design.
    pub fn constant(&self, token: &str) -> Option<(String, Literal)> {
        match self.parameters.get(token) {
            Some(parameter) => Some((parameter.text.clone(), parameter.literal)),
            None => Some((token.to_owned(), Literal::parse(token)?)),
        }
    }
}

pub struct Reader<'a, 'r> {
    pub text: &'r mut Cursor<'a>,
    pub names: &'r Names<'a>,
    pub netlist: &'r mut Netlist,
    pub clocked: bool,
}

fn word(text: &str) -> Term {
    Term::Text(text.to_owned())
}

impl Reader<'_, '_> {
    pub fn block(&mut self) -> Result<Block, Refusal> {
        if self.text.take("begin") {
            let mut block = Block::new();
            while !self.text.take("end") {
                block.extend(self.block()?);
            }
            Ok(block)
        } else if self.text.take("if") {
            let (test, then) = (self.bracketed()?, self.block()?);
            let otherwise = if self.text.take("else") { self.block()? } else { Block::new() };
            Ok(vec![Statement::If(test, then, otherwise)])
        } else if self.text.take("case") {
            let subject = self.bracketed()?;
            self.arms(&subject, None)
        } else {
            self.assignment()
        }
    }

    /// What a signal is follows from how it is assigned: with `<=` a register, with `=` a wire.
    pub fn assignment(&mut self) -> Result<Block, Refusal> {
        let target = self.part()?;
        let is_delayed = self.text.take("<=");
        if !is_delayed {
            self.text.expect("=", Reason::Syntax)?;
        }
        let is_first = self.netlist.assigned.insert(target.signal);
        let kind = &mut self.netlist.signals[target.signal].kind;
        if is_first && is_delayed && *kind == Kind::Wire {
            *kind = Kind::Register;
        }
        if is_delayed == (*kind == Kind::Wire) || (is_delayed && !self.clocked) {
            return Err(self.text.refuse(Reason::KindOfAssignment));
        }
        let value = self.expression()?;
        self.text.expect(";", Reason::Syntax)?;
        Ok(vec![Statement::Assign(target, value)])
    }

    /// The rest of a `case`, as a chain of branches. `==` widens the subject to one label, and
    /// `case` to the widest, so all must be as wide as those before.
    fn arms(&mut self, subject: &Expression, label_bits: Option<usize>) -> Result<Block, Refusal> {
        if self.text.take("default") {
            self.text.expect(":", Reason::Case)?;
            let arm = self.block()?;
            return self.text.expect("endcase", Reason::Case).map(|()| arm);
        }
        let label = self.names.constant(self.text.peek());
        let label = label.filter(|(_, literal)| label_bits.is_none_or(|bits| bits == literal.bits));
        let (label, literal) = label.ok_or_else(|| self.text.refuse(Reason::Case))?;
        self.text.next()?;
        self.text.expect(":", Reason::Case)?;
        let test =
            [&[word("(")], &subject[..], &[word(")"), word("=="), Term::Text(label)]].concat();
        Ok(vec![Statement::If(test, self.block()?, self.arms(subject, Some(literal.bits))?)])
    }

    fn bracketed(&mut self) -> Result<Expression, Refusal> {
        self.text.expect("(", Reason::Syntax)?;
        let inside = self.expression()?;
        self.text.expect(")", Reason::Syntax).map(|()| inside)
    }

    fn expression(&mut self) -> Result<Expression, Refusal> {
        let mut terms = Expression::new();
        loop {
            if PREFIXES.contains(&self.text.peek()) {
                terms.push(word(self.text.next()?));
            }
            self.operand(&mut terms)?;
            if !INFIXES.contains(&self.text.peek()) {
                return Ok(terms);
            }
            terms.push(word(self.text.next()?));
        }
    }

    fn operand(&mut self, terms: &mut Expression) -> Result<(), Refusal> {
        let token = self.text.peek();
        if token == "(" {
            terms.push(word("("));
            terms.extend(self.bracketed()?);
            terms.push(word(")"));
        } else if token == "{" {
            self.concatenation(terms)?;
        } else if let Some((constant, _)) = self.names.constant(token) {
            terms.push(Term::Text(constant));
            self.text.next()?;
            if self.text.take("[") {
                terms.push(word("["));
                terms.extend(self.choice()?.terms());
                terms.push(word("]"));
            }
        } else {
            terms.push(Term::Part(self.part()?));
        }
        Ok(())
    }

    /// `{a, b}` or `{3{a}}`.
    fn concatenation(&mut self, terms: &mut Expression) -> Result<(), Refusal> {
        terms.push(word(self.text.next()?));
        terms.extend(self.expression()?);
        if self.text.peek() == "{" {
            self.concatenation(terms)?;
        }
        while self.text.take(",") {
            terms.push(word(","));
            terms.extend(self.expression()?);
        }
        terms.push(word("}"));
        self.text.expect("}", Reason::Syntax)
    }

    /// A signal, with any brackets that follow its name.
    fn part(&mut self) -> Result<Part, Refusal> {
        let start = *self.text;
        start.clone().name()?;
        let whole = self.netlist.whole(self.names.signal(self.text)?, None);
        let is_memory = matches!(self.netlist.signals[whole.signal].kind, Kind::Memory { .. });
        let choice = if self.text.take("[") { Some(self.choice()?) } else { None };
        match (choice, is_memory) {
            (None, false) => Ok(whole),
            (Some(Choice { start, bits: 1, .. }), true) => Ok(Part { index: start, ..whole }),
            (Some(choice @ Choice { low: None, .. }), false) => {
                Ok(Part { index: choice.terms(), ..whole })
            }
            (Some(Choice { low: Some(low), bits, .. }), false) if low + bits <= whole.bits.end => {
                Ok(Part { bits: low..low + bits, ..whole })
            }
            _ => Err(start.refuse(Reason::Range)),
        }
    }

    /// What follows a `[`: `a]`, `a +: 8]` or `7:0]`.
    fn choice(&mut self) -> Result<Choice, Refusal> {
        let first = self.names.constant(self.text.peek()).and_then(|(_, literal)| literal.value);
        let start = self.expression()?;
        let first = first.filter(|_| start.len() == 1);
        let choice = if self.text.take("+:") {
            self.number()?.filter(|&bits| bits > 0).map(|bits| Choice { start, low: first, bits })
        } else if self.text.take(":") {
            first.zip(self.number()?).filter(|(high, low)| high >= low).map(|(high, low)| Choice {
                start: vec![Term::Text(low.to_string())],
                low: Some(low),
                bits: high - low + 1,
            })
        } else {
            Some(Choice { start, low: first, bits: 1 })
        };
        self.text.expect("]", Reason::Syntax)?;
        choice.ok_or_else(|| self.text.refuse(Reason::Range))
    }

    fn number(&mut self) -> Result<Option<usize>, Refusal> {
        Ok(self.names.constant(self.text.next()?).and_then(|(_, literal)| literal.value))
    }
}

/// Some bits, or a row.
struct Choice {
    start: Expression,
    /// The start, if it is constant.
    low: Option<usize>,
    bits: usize,
}

impl Choice {
    fn terms(self) -> Expression {
        let width = [word("+:"), Term::Text(self.bits.to_string())];
        self.start.into_iter().chain(width.into_iter().filter(|_| self.bits > 1)).collect()
    }
}
