//! What the names in one block's `update` stand for.

use crate::expression::{Expression, Number, Part, Start};
use crate::instance::Instance;
use crate::{Refusal, Shape, Type};
use std::collections::{BTreeMap, HashMap};

pub struct Scope<'a> {
    /// The block's own signals, and its children's ports.
    signals: HashMap<String, &'a Type>,
    /// The enums and records in those, each once.
    types: Vec<&'a Type>,
    /// The codes and offsets that have been asked for, by their type's name and their value.
    parameters: BTreeMap<(String, usize), Parameter>,
}

pub struct Parameter {
    pub name: String,
    /// As [`Type::range`] gives it. An offset has none.
    pub range: String,
    pub value: usize,
}

impl<'a> Scope<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let own = instance.signals.iter().map(|signal| (signal.name.clone(), &signal.holds));
        let of_children = instance.children.iter().flat_map(|child| {
            child.ports().map(|port| (format!("{}${}", child.name, port.name), &port.holds))
        });
        let (mut signals, mut types) = (HashMap::new(), Vec::new());
        for (name, holds) in own.chain(of_children) {
            signals.insert(name, holds);
            holds.each(&mut |part| {
                if matches!(part.shape, Shape::Enum(_) | Shape::Record(_)) && !types.contains(&part)
                {
                    types.push(part);
                }
            });
        }
        Self { signals, types, parameters: BTreeMap::new() }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.values()
    }

    pub fn signal(&self, name: &str) -> Option<Part> {
        let bits = self.signals.get(name)?.bits;
        Some(Part { signal: name.to_owned(), start: Start::Whole, bits })
    }

    /// Some bits of a signal, by name if they are one field.
    pub fn part(&mut self, signal: String, start: Expression, bits: usize) -> Part {
        let record = self.signals[&signal];
        let field = record
            .fields()
            .iter()
            .find(|field| start.value() == Some(field.offset as u128) && field.holds.bits == bits);
        let start = match field {
            Some(field) => Start::Field(self.define(record, &field.name, "", field.offset)),
            None => Start::At(start.into()),
        };
        Part { signal, start, bits }
    }

    /// The value that is written `Channel::Data`.
    pub fn code(&mut self, path: &str) -> Result<Expression, Refusal> {
        let mut meanings = self.types.iter().filter_map(|&holds| {
            let Shape::Enum(values) = &holds.shape else { return None };
            Some((holds, values.iter().position(|value| value == path)?))
        });
        let (holds, code) = meanings.next().ok_or_else(|| Refusal::UnknownName(path.to_owned()))?;
        if meanings.any(|(other, its_code)| (other.bits, its_code) != (holds.bits, code)) {
            return Err(Refusal::SharedName(path.to_owned(), format!("another {path}")));
        }
        Ok(self.value(holds, &Number::integer(code as u128)))
    }

    /// A value of a type, by name if it has one.
    pub fn value(&mut self, holds: &Type, number: &Number) -> Expression {
        let code = number.value().and_then(|code| usize::try_from(code).ok());
        if let (Shape::Enum(values), Some(code)) = (&holds.shape, code)
            && let Some((_, name)) = values.get(code).and_then(|path| path.rsplit_once("::"))
        {
            return Expression::Code(self.define(holds, name, &holds.range(), code), holds.bits);
        }
        Expression::Number(number.clone())
    }

    /// Names a member after its type. A second type of one name, as of another size, is numbered.
    fn define(&mut self, of: &Type, member: &str, range: &str, value: usize) -> String {
        let namesakes = self.types.iter().filter(|other| other.name == of.name);
        let prefix = match namesakes.take_while(|&&other| other != of).count() {
            0 => of.name.clone(),
            earlier => format!("{}{}", of.name, earlier + 1),
        };
        let name = format!("{prefix}_{member}");
        let parameter = Parameter { name: name.clone(), range: range.to_owned(), value };
        self.parameters.insert((prefix, value), parameter);
        name
    }
}
