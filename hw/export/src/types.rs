//! What a signal holds.

use crate::Refusal;
use rust_hdl_core::prelude::{TypeDescriptor, TypeField, TypeKind};

/// The field of a [`padded_enum`] that holds its spare bits. No Rust field can have this name.
const PADDING: &str = "(padding)";

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub name: String,
    pub bits: usize,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A `Bit` or a clock. `Bits<1>` is a vector, since it may be indexed.
    Scalar,
    Vector,
    /// Its values, such as `Channel::Data`, in the order of their codes.
    Enum(Vec<String>),
    Record(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub holds: Type,
}

/// Describes an enum that may have more bits than its values need. Rust-HDL's own description has
/// no width, without which the fields that follow it in a record could not be found.
pub fn padded_enum(name: &str, bits: usize, values: &[&str]) -> TypeDescriptor {
    let describe = |kind| TypeDescriptor { name: name.to_owned(), kind };
    let field = |fieldname: &str, kind| {
        Box::new(TypeField { fieldname: fieldname.to_owned(), kind: describe(kind) })
    };
    let codes = TypeKind::Enum(values.iter().map(|value| format!("{name}::{value}")).collect());
    let spare = TypeKind::Bits(bits - fewest_bits(values.len()));
    describe(TypeKind::Composite(vec![field("code", codes), field(PADDING, spare)]))
}

fn fewest_bits(values: usize) -> usize {
    values.next_power_of_two().ilog2() as usize
}

impl Type {
    /// That of a signal with this many bits.
    pub(crate) fn of(descriptor: TypeDescriptor, bits: usize) -> Result<Self, Refusal> {
        match Self::new(descriptor)? {
            found if found.bits == bits => Ok(found),
            found => Err(Refusal::RecordWidth(found.name)),
        }
    }

    fn new(TypeDescriptor { name, kind }: TypeDescriptor) -> Result<Self, Refusal> {
        let (bits, shape) = match kind {
            TypeKind::Bits(1) if name != "Bits::<1>" => (1, Shape::Scalar),
            TypeKind::Bits(bits) => (bits, Shape::Vector),
            TypeKind::Signed(_) => return Err(Refusal::Signed),
            TypeKind::Enum(values) => (fewest_bits(values.len()), Shape::Enum(values)),
            TypeKind::Composite(described) => {
                let (mut bits, mut fields) = (0, Vec::new());
                for field in described {
                    let (offset, holds) = (bits, Self::new(field.kind)?);
                    bits += holds.bits;
                    fields.push(Field { name: field.fieldname, offset, holds });
                }
                match &fields[..] {
                    [code, spare] if spare.name == PADDING => (bits, code.holds.shape.clone()),
                    _ => (bits, Shape::Record(fields)),
                }
            }
        };
        Ok(Self { name, bits, shape })
    }

    /// None, unless it is a record.
    pub fn fields(&self) -> &[Field] {
        match &self.shape {
            Shape::Record(fields) => fields,
            _ => &[],
        }
    }

    /// Itself, and the types of its fields at every depth.
    pub(crate) fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.fields().iter().for_each(|field| field.holds.each(visit));
    }

    /// What a declaration has before the name: `[7:0] `, or nothing for one bit.
    pub(crate) fn range(&self) -> String {
        match (self.bits, &self.shape) {
            (1, Shape::Scalar | Shape::Enum(_)) => String::new(),
            (bits, _) => format!("[{}:0] ", bits - 1),
        }
    }
}
