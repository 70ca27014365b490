//! The predefined operations: where each applies, and which the ALU can do.

mod host;
mod number;
mod reducer;
mod user;

pub use reducer::{AnyOp, Reducer};
pub use user::{Convention, CxxProxy, ExtendedFunction, UserFunction, UserOp};

use crate::datatype::{Basic, Kind, Scalar};
use matchwire_spec::{Element, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Max,
    Min,
    Sum,
    Product,
    And,
    BitAnd,
    Or,
    BitOr,
    Xor,
    BitXor,
    MinLoc,
    MaxLoc,
}

impl Op {
    /// With their names, in the order of their handles.
    pub const ALL: [(Self, &str); 12] = [
        (Self::Max, "MPI_MAX"),
        (Self::Min, "MPI_MIN"),
        (Self::Sum, "MPI_SUM"),
        (Self::Product, "MPI_PROD"),
        (Self::And, "MPI_LAND"),
        (Self::BitAnd, "MPI_BAND"),
        (Self::Or, "MPI_LOR"),
        (Self::BitOr, "MPI_BOR"),
        (Self::Xor, "MPI_LXOR"),
        (Self::BitXor, "MPI_BXOR"),
        (Self::MinLoc, "MPI_MINLOC"),
        (Self::MaxLoc, "MPI_MAXLOC"),
    ];

    pub fn applies_to(self, datatype: &Basic) -> bool {
        use Kind::*;
        match self {
            Self::Max | Self::Min => matches!(datatype.kind, Integer(_) | Float(_)),
            Self::Sum | Self::Product => {
                matches!(datatype.kind, Integer(_) | Float(_) | Complex(_))
            }
            // MPICH allows floats too.
            Self::And | Self::Or | Self::Xor => {
                matches!(datatype.kind, Integer(_) | Logical(_) | Float(_))
            }
            Self::BitAnd | Self::BitOr | Self::BitXor => matches!(datatype.kind, Integer(_) | Byte),
            Self::MinLoc | Self::MaxLoc => matches!(datatype.kind, Pair(..)),
        }
    }

    /// How the ALU would combine `count` elements, if it can.
    pub fn in_alu(self, datatype: &Basic, count: usize) -> Option<(Operation, Element)> {
        let operation = match self {
            Self::Max => Operation::Max,
            Self::Min => Operation::Min,
            Self::Sum => Operation::Sum,
            Self::BitAnd => Operation::And,
            Self::BitOr => Operation::Or,
            Self::BitXor => Operation::Xor,
            Self::MinLoc => Operation::MinLoc,
            Self::MaxLoc => Operation::MaxLoc,
            Self::Product | Self::And | Self::Or | Self::Xor => return None,
        };
        let bitwise = matches!(operation, Operation::And | Operation::Or | Operation::Xor);
        let scalar = match datatype.kind {
            // Bits know no width, so narrow types will do if they fill whole words.
            _ if bitwise && (count * datatype.extent()).is_multiple_of(4) => Scalar::U32,
            Kind::Integer(scalar) | Kind::Float(scalar) | Kind::Complex(scalar) => scalar,
            Kind::Pair(value, Scalar::I32) => value,
            _ => return None,
        };
        let element = match scalar {
            Scalar::I32 => Element::I32,
            Scalar::U32 => Element::U32,
            Scalar::F32 => Element::F32,
            Scalar::I64 => Element::I64,
            Scalar::U64 => Element::U64,
            Scalar::F64 => Element::F64,
            _ => return None,
        };
        Some((operation, element))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use matchwire_spec::arithmetic::combine;

    /// Zeros of both signs, subnormals, ones, infinities and NaNs, of either width.
    const WORDS: [u32; 10] = [
        0,
        1,
        1 << 31,
        0x3f80_0000,
        0x3ff0_0000,
        0x7f80_0000,
        0x7ff0_0000,
        0x7fc0_0001,
        0xfff8_0000,
        !0,
    ];

    #[test]
    fn the_host_gives_the_bits_that_the_switch_would() {
        let vector = |stride: usize| -> Vec<u8> {
            let word = |index: usize| WORDS[index / 4 / (stride * [1, 10, 3, 7][index % 4]) % 10];
            (0..40_000).flat_map(|index| word(index).to_le_bytes()).collect()
        };
        let (left, right) = (vector(1), vector(100));
        let mut compared = 0;
        for datatype in crate::datatype::PREDEFINED {
            for (op, name) in Op::ALL.into_iter().filter(|(op, _)| op.applies_to(datatype)) {
                let Some((operation, element)) = op.in_alu(datatype, 1) else { continue };
                let (mut host, mut switch) = (left.clone(), left.clone());
                op.combine(datatype, &mut host, &right);
                combine(operation, element, &mut switch, &right);
                assert!(host == switch, "{name} on {}", datatype.name);
                compared += 1;
            }
        }
        assert!(compared > 100);
    }
}
