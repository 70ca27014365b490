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

    /// How the ALU would combine `count` elements, if it can. One that `has_small` elements takes
    /// those of 8 and 16 bits too.
    pub fn in_alu(
        self,
        datatype: &Basic,
        count: usize,
        has_small: bool,
    ) -> Option<(Operation, Element)> {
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
            _ if bitwise => Scalar::U8,
            Kind::Integer(scalar) | Kind::Float(scalar) | Kind::Complex(scalar) => scalar,
            Kind::Pair(value, Scalar::I32) => value,
            _ => return None,
        };
        let element = match scalar {
            Scalar::I8 => Element::I8,
            Scalar::U8 => Element::U8,
            Scalar::F16 => Element::F16,
            Scalar::BF16 => Element::BF16,
            Scalar::I32 => Element::I32,
            Scalar::U32 => Element::U32,
            Scalar::F32 => Element::F32,
            Scalar::I64 => Element::I64,
            Scalar::U64 => Element::U64,
            Scalar::F64 => Element::F64,
            _ => return None,
        };
        (has_small || !element.is_small()).then_some((operation, element))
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

    /// `None` if only the host can combine them.
    fn agree(op: Op, datatype: &Basic, left: &[u8], right: &[u8]) -> Option<bool> {
        let (operation, element) = op.in_alu(datatype, 1, true)?;
        let (mut host, mut switch) = (left.to_vec(), left.to_vec());
        op.combine(datatype, &mut host, right);
        combine(operation, element, &mut switch, right);
        Some(host == switch)
    }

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
                let Some(agree) = agree(op, datatype, &left, &right) else { continue };
                assert!(agree, "{name} on {}", datatype.name);
                compared += 1;
            }
        }
        assert!(compared > 100);
    }

    /// The host's arithmetic for these is `rustc_apfloat`, a port of LLVM's.
    #[test]
    fn they_agree_on_every_float_of_16_bits() {
        let every = |change: fn(u16) -> u16| {
            Vec::from_iter((0..=u16::MAX).flat_map(|bits| change(bits).to_le_bytes()))
        };
        let near: [fn(u16) -> u16; 4] =
            [|x| x, |x| x.wrapping_add(0x8001), |x| x ^ 0x481, |x| x ^ 0x2c00];
        let far: [fn(u16) -> u16; 3] = [|_| 1, |x| x.wrapping_mul(40_503), |x| x >> 3];
        let left = every(|bits| bits);
        for name in ["MPIX_C_FLOAT16", "MPIX_BFLOAT16"] {
            let datatype = crate::datatype::PREDEFINED.iter().find(|it| it.name == name).unwrap();
            for right in near.into_iter().chain(far).map(every) {
                for op in [Op::Sum, Op::Min, Op::Max] {
                    assert!(agree(op, datatype, &left, &right).unwrap(), "{op:?} on {name}");
                }
            }
        }
    }
}
