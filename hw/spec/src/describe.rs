//! The forms that a description takes, and its expansion into plain Rust.

use crate::RECORD_BYTES;

/// A record as it lies in memory or on a link: little-endian, first field in the lowest bits.
pub type Words = [u64; RECORD_BYTES / 8];

/// A set of named values, numbered from 0 unless they say otherwise.
pub struct CodeTable {
    pub name: &'static str,
    pub doc: &'static str,
    pub bits: usize,
    /// Name and meaning of each value.
    pub values: &'static [(&'static str, &'static str)],
    /// The number of each.
    pub codes: &'static [u64],
}

/// The fields of a record, lowest first.
pub struct RecordTable {
    pub name: &'static str,
    pub doc: &'static str,
    pub fields: &'static [Field],
}

pub struct Field {
    pub name: &'static str,
    pub doc: &'static str,
    pub bits: usize,
}

/// What a field can hold.
pub trait Value: Sized {
    fn to_bits(self) -> u64;
    /// `None` for a code that has no name.
    fn from_bits(bits: u64) -> Option<Self>;
}

macro_rules! integer_values {
    ($($integer:ty),*) => {$(
        impl Value for $integer {
            fn to_bits(self) -> u64 {
                self.into()
            }
            fn from_bits(bits: u64) -> Option<Self> {
                bits.try_into().ok()
            }
        }
    )*};
}
integer_values!(u8, u16, u32, u64);

impl Value for bool {
    fn to_bits(self) -> u64 {
        self.into()
    }
    fn from_bits(bits: u64) -> Option<Self> {
        Some(bits != 0)
    }
}

/// Walks the fields of one record.
#[derive(Default)]
pub(crate) struct Cursor {
    pub words: Words,
    pub offset: usize,
}

impl Cursor {
    pub fn put(&mut self, value: u64, bits: usize) {
        debug_assert!(value <= mask(bits), "{value} needs more than {bits} bits");
        let (word, shift) = self.advance(bits);
        let wide = u128::from(value & mask(bits)) << shift;
        self.words[word] |= wide as u64;
        if let Some(next) = self.words.get_mut(word + 1) {
            *next |= (wide >> 64) as u64;
        }
    }

    pub fn take(&mut self, bits: usize) -> u64 {
        let (word, shift) = self.advance(bits);
        let next = self.words.get(word + 1).copied().unwrap_or(0);
        let wide = u128::from(next) << 64 | u128::from(self.words[word]);
        (wide >> shift) as u64 & mask(bits)
    }

    fn advance(&mut self, bits: usize) -> (usize, usize) {
        let start = self.offset;
        self.offset += bits;
        (start / 64, start % 64)
    }
}

fn mask(bits: usize) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The bytes of a record.
pub fn to_bytes(words: Words) -> [u8; RECORD_BYTES] {
    std::array::from_fn(|i| words[i / 8].to_le_bytes()[i % 8])
}

/// The record in these bytes.
pub fn from_bytes(bytes: &[u8; RECORD_BYTES]) -> Words {
    std::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]))
}

macro_rules! plain_codes {
    ($($(#[doc = $doc:literal])* $name:ident: $bits:literal {
        $($(#[doc = $value_doc:literal])* $value:ident $(= $code:literal)?,)*
    })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[doc = $value_doc])* $value $(= $code)?,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$value),*];
            pub const TABLE: $crate::describe::CodeTable = $crate::describe::CodeTable {
                name: stringify!($name),
                doc: concat!($($doc, "\n"),*),
                bits: $bits,
                values: &[$((stringify!($value), concat!($($value_doc),*))),*],
                codes: &[$(Self::$value as u64),*],
            };
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl $crate::describe::Value for $name {
            fn to_bits(self) -> u64 {
                self as u64
            }
            fn from_bits(bits: u64) -> Option<Self> {
                match bits {
                    $(_ if bits == Self::$value as u64 => Some(Self::$value),)*
                    _ => None,
                }
            }
        }
    )*};
}
pub(crate) use plain_codes;

/// A field may be followed by `+ { name: other[n] }`: one bit, which holds bit n of a field that
/// has outgrown its place. Software sees that field whole.
macro_rules! plain_records {
    ($($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $type:ident[$bits:literal]
            $(+ { $(#[doc = $top_doc:literal])* $top:ident: $whole:ident[$place:literal] })?,)*
    })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        // Fails to compile if too long.
        const _: usize = 8 * $crate::RECORD_BYTES $(- $bits $(- [$place].len())?)*;

        impl $name {
            pub const TABLE: $crate::describe::RecordTable = $crate::describe::RecordTable {
                name: stringify!($name),
                doc: concat!($($doc, "\n"),*),
                fields: &[$($crate::describe::Field {
                    name: stringify!($field),
                    doc: concat!($($field_doc),*),
                    bits: $bits,
                }, $($crate::describe::Field {
                    name: stringify!($top),
                    doc: concat!($($top_doc),*),
                    bits: 1,
                },)?)*],
            };

            /// Every value must fit its field.
            pub fn encode(&self) -> $crate::describe::Words {
                let mut cursor = $crate::describe::Cursor::default();
                $(let $field = $crate::describe::Value::to_bits(self.$field);)*
                $($(let ($top, $whole) = ($whole >> $place, $whole & !(1 << $place));)?)*
                $(cursor.put($field, $bits); $(cursor.put($top, 1);)?)*
                cursor.words
            }

            /// `None` if a field holds a code that has no name.
            pub fn decode(words: $crate::describe::Words) -> Option<Self> {
                let mut cursor = $crate::describe::Cursor { words, offset: 0 };
                $(let $field = cursor.take($bits); $(let $top = cursor.take(1);)?)*
                $($(let $whole = $whole | $top << $place;)?)*
                Some(Self { $($field: $crate::describe::Value::from_bits($field)?,)* })
            }
        }
    )*};
}
pub(crate) use plain_records;
