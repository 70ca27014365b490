//! The predefined datatypes.

use super::handle;
use std::ffi::c_int;
use std::ops::Range;

/// A number as the processor stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    F16,
    /// The upper half of an `F32`.
    BF16,
    F32,
    F64,
    /// The x87's extended precision, padded to 16 bytes.
    F80,
    F128,
}

const LONG_DOUBLE: Scalar = if cfg!(target_arch = "x86_64") { Scalar::F80 } else { Scalar::F128 };

impl Scalar {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 | Self::F80 | Self::F128 => 16,
        }
    }
}

/// The standard's groups of types, which decide the operations that apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer(Scalar),
    Float(Scalar),
    Complex(Scalar),
    Logical(Scalar),
    Byte,
    /// A value and an index, laid out as a C struct.
    Pair(Scalar, Scalar),
    /// No operation applies.
    Opaque(Scalar),
}

impl Kind {
    pub(super) fn number(scalar: Scalar) -> Self {
        use Scalar::*;
        match scalar {
            F16 | BF16 | F32 | F64 | F80 | F128 => Self::Float(scalar),
            _ => Self::Integer(scalar),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Basic {
    pub name: &'static str,
    pub handle: c_int,
    pub kind: Kind,
    /// A pair lies as in a struct, and not as in a message.
    padded: bool,
}

impl Basic {
    /// Where an element's data lies: a value, then a second part that may be empty.
    pub fn fields(&self) -> [Range<usize>; 2] {
        use Kind::*;
        let (first, second) = match self.kind {
            Integer(scalar) | Float(scalar) | Logical(scalar) | Opaque(scalar) => {
                (scalar.bytes(), 0)
            }
            Byte => (1, 0),
            Complex(part) => (part.bytes(), part.bytes()),
            Pair(value, index) => (value.bytes(), index.bytes()),
        };
        let start = if self.padded { first.max(second) } else { first };
        [0..first, start..start + second]
    }

    /// Bytes of an element in a message.
    pub fn size(&self) -> usize {
        self.fields().iter().map(Range::len).sum()
    }

    /// Bytes of an element in memory, padding included.
    pub fn extent(&self) -> usize {
        let [first, second] = self.fields();
        if self.padded { second.end.next_multiple_of(first.len()) } else { second.end }
    }

    /// Tells whether two elements have the same bits, but for those that the x87 does not use.
    pub fn comparison(&self) -> impl Fn(&[u8], &[u8]) -> bool + use<> {
        use {Kind::*, Scalar::F80};
        let most =
            if matches!(self.kind, Float(F80) | Complex(F80) | Pair(F80, _)) { 10 } else { 16 };
        let [first, second] =
            self.fields().map(|field| field.start..field.end.min(field.start + most));
        move |a, b| first.clone().chain(second.clone()).all(|byte| a[byte] == b[byte])
    }

    /// The same elements as they lie in a message.
    pub fn packed(self) -> Self {
        Self { padded: false, ..self }
    }
}

pub(super) const fn named(name: &'static str, handle: c_int, kind: Kind) -> Basic {
    Basic { name, handle, kind, padded: true }
}

/// The handle of a predefined type, but for the pairs that may have padding, has the size in its
/// second byte and a number in its first.
#[inline]
pub fn size_in_handle(handle: c_int) -> Option<usize> {
    static SIZES: [u8; 256] = {
        let (mut sizes, mut rest) = ([0; _], PREDEFINED);
        while let [basic, others @ ..] = rest {
            if let [number, size, 0, 0x4c] = basic.handle.to_le_bytes() {
                sizes[number as usize] = size;
            }
            rest = others;
        }
        sizes
    };
    let [number, size @ 1..=u8::MAX, 0, 0x4c] = handle.to_le_bytes() else { return None };
    (SIZES[usize::from(number)] == size).then_some(size.into())
}

pub static PREDEFINED: &[Basic] = {
    use Kind::*;
    use Scalar::*;
    &[
        named("MPI_CHAR", 0x4c00_0101, Integer(I8)),
        named("MPI_SIGNED_CHAR", 0x4c00_0118, Integer(I8)),
        named("MPI_UNSIGNED_CHAR", 0x4c00_0102, Integer(U8)),
        named("MPI_SHORT", 0x4c00_0203, Integer(I16)),
        named("MPI_UNSIGNED_SHORT", 0x4c00_0204, Integer(U16)),
        named("MPI_INT", 0x4c00_0405, Integer(I32)),
        named("MPI_UNSIGNED", 0x4c00_0406, Integer(U32)),
        named("MPI_LONG", handle::LONG, Integer(I64)),
        named("MPI_UNSIGNED_LONG", handle::UNSIGNED_LONG, Integer(U64)),
        named("MPI_LONG_LONG_INT", 0x4c00_0809, Integer(I64)),
        named("MPI_UNSIGNED_LONG_LONG", 0x4c00_0819, Integer(U64)),
        named("MPI_INT8_T", 0x4c00_0137, Integer(I8)),
        named("MPI_INT16_T", 0x4c00_0238, Integer(I16)),
        named("MPI_INT32_T", 0x4c00_0439, Integer(I32)),
        named("MPI_INT64_T", handle::INT64, Integer(I64)),
        named("MPI_UINT8_T", 0x4c00_013b, Integer(U8)),
        named("MPI_UINT16_T", 0x4c00_023c, Integer(U16)),
        named("MPI_UINT32_T", 0x4c00_043d, Integer(U32)),
        named("MPI_UINT64_T", 0x4c00_083e, Integer(U64)),
        named("MPI_AINT", 0x4c00_0843, Integer(I64)),
        named("MPI_OFFSET", 0x4c00_0844, Integer(I64)),
        named("MPI_COUNT", 0x4c00_0845, Integer(I64)),
        named("MPI_FLOAT", 0x4c00_040a, Float(F32)),
        named("MPI_DOUBLE", 0x4c00_080b, Float(F64)),
        named("MPI_LONG_DOUBLE", handle::LONG_DOUBLE, Float(LONG_DOUBLE)),
        named("MPI_C_BOOL", 0x4c00_013f, Logical(U8)),
        named("MPI_C_COMPLEX", 0x4c00_0840, Complex(F32)),
        named("MPI_C_DOUBLE_COMPLEX", 0x4c00_1041, Complex(F64)),
        named("MPI_C_LONG_DOUBLE_COMPLEX", handle::C_LONG_DOUBLE_COMPLEX, Complex(LONG_DOUBLE)),
        named("MPI_BYTE", handle::BYTE, Byte),
        named("MPI_PACKED", 0x4c00_010f, Opaque(U8)),
        named("MPI_WCHAR", handle::WCHAR, Opaque(U32)),
        named("MPI_FLOAT_INT", 0x8c00_0000_u32 as c_int, Pair(F32, I32)),
        named("MPI_DOUBLE_INT", 0x8c00_0001_u32 as c_int, Pair(F64, I32)),
        named("MPI_LONG_INT", 0x8c00_0002_u32 as c_int, Pair(I64, I32)),
        named("MPI_SHORT_INT", 0x8c00_0003_u32 as c_int, Pair(I16, I32)),
        named("MPI_2INT", 0x4c00_0816, Pair(I32, I32)),
        named("MPI_LONG_DOUBLE_INT", 0x8c00_0004_u32 as c_int, Pair(LONG_DOUBLE, I32)),
        named("MPI_CXX_BOOL", 0x4c00_0133, Logical(U8)),
        named("MPI_CXX_FLOAT_COMPLEX", 0x4c00_0834, Complex(F32)),
        named("MPI_CXX_DOUBLE_COMPLEX", 0x4c00_1035, Complex(F64)),
        named("MPI_CXX_LONG_DOUBLE_COMPLEX", 0x4c00_2036, Complex(LONG_DOUBLE)),
        named("MPI_CHARACTER", 0x4c00_011a, Opaque(U8)),
        named("MPI_LOGICAL", 0x4c00_041d, Logical(I32)),
        named("MPI_LOGICAL1", 0x4c00_0147, Logical(I8)),
        named("MPI_LOGICAL2", 0x4c00_0248, Logical(I16)),
        named("MPI_LOGICAL4", 0x4c00_0449, Logical(I32)),
        named("MPI_LOGICAL8", 0x4c00_084a, Logical(I64)),
        named("MPI_INTEGER", 0x4c00_041b, Integer(I32)),
        named("MPI_INTEGER1", handle::INTEGER1, Integer(I8)),
        named("MPI_INTEGER2", handle::INTEGER2, Integer(I16)),
        named("MPI_INTEGER4", handle::INTEGER4, Integer(I32)),
        named("MPI_INTEGER8", handle::INTEGER8, Integer(I64)),
        named("MPI_REAL", 0x4c00_041c, Float(F32)),
        named("MPI_DOUBLE_PRECISION", 0x4c00_081f, Float(F64)),
        named("MPI_REAL4", handle::REAL4, Float(F32)),
        named("MPI_REAL8", handle::REAL8, Float(F64)),
        named("MPI_REAL16", handle::REAL16, Float(F128)),
        named("MPI_COMPLEX", 0x4c00_081e, Complex(F32)),
        named("MPI_DOUBLE_COMPLEX", 0x4c00_1022, Complex(F64)),
        named("MPI_COMPLEX8", handle::COMPLEX8, Complex(F32)),
        named("MPI_COMPLEX16", handle::COMPLEX16, Complex(F64)),
        named("MPI_COMPLEX32", handle::COMPLEX32, Complex(F128)),
        named("MPI_2INTEGER", 0x4c00_0820, Pair(I32, I32)),
        named("MPI_2REAL", 0x4c00_0821, Pair(F32, F32)),
        named("MPI_2DOUBLE_PRECISION", 0x4c00_1023, Pair(F64, F64)),
        named("MPI_LOGICAL16", 0x4c00_104b, Logical(I128)),
        named("MPI_INTEGER16", handle::INTEGER16, Integer(I128)),
        named("MPI_REAL2", handle::REAL2, Float(F16)),
        named("MPI_COMPLEX4", handle::COMPLEX4, Complex(F16)),
        named("MPIX_C_FLOAT16", 0x4c00_0246, Float(F16)),
        named("MPIX_BFLOAT16", 0x4c00_024c, Float(BF16)),
    ]
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_tells_no_wrong_size() {
        for basic in PREDEFINED {
            let size = size_in_handle(basic.handle);
            assert_eq!(size, (basic.handle > 0).then(|| basic.size()), "{}", basic.name);
        }
        assert_eq!(size_in_handle(handle::BYTE + 0x100), None);
    }
}
