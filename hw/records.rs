//! The contract's codes and records as Rust-HDL types.
//!
//! `raw.into()` gives a record and `record.to_bits()` gives [`Raw`]. Both are free in Verilog: a record
//! is a flat vector, and assignment cuts it or pads it with zeros.

use rust_hdl_core::prelude::*;

/// A command, completion or header whose layout is not yet known, or no longer matters.
pub type Raw = Bits<256>;
pub type Address = Bits<48>;
pub type Length = Bits<32>;
pub type Cookie = Bits<24>;
/// The number of one of the card's contexts.
pub type Context = Bits<6>;
/// A bit for each context.
pub type Contexts = Bits<64>;
const _: () =
    assert!(matchwire_spec::MAX_CONTEXTS == 64 && matchwire_spec::NODE_ADDRESS_BITS == 10);
/// Payload bytes in one packet.
pub type PacketBytes = Bits<12>;

/// A field's value from its bits. Rust-HDL has only the other direction.
trait FromBits<const WIDTH: usize> {
    fn from_bits(bits: Bits<WIDTH>) -> Self;
}

impl<const WIDTH: usize> FromBits<WIDTH> for Bits<WIDTH> {
    fn from_bits(bits: Bits<WIDTH>) -> Self {
        bits
    }
}

impl FromBits<1> for bool {
    fn from_bits(bits: Bits<1>) -> Self {
        bits.any()
    }
}

/// Rust-HDL numbers an enum's values from 0, so a code that is skipped gets a name too.
fn describe_codes(name: &str, bits: usize, values: &[(&str, usize)]) -> TypeDescriptor {
    let mut names = Vec::new();
    for &(value, code) in values {
        names.resize(code, "Unused");
        names.push(value);
    }
    matchwire_export::padded_enum(name, bits, &names)
}

macro_rules! hdl_codes {
    ($($(#[doc = $doc:literal])* $name:ident: $bits:literal {
        $($(#[doc = $value_doc:literal])* $value:ident $(= $code:literal)?,)*
    })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name {
            $($(#[doc = $value_doc])* $value $(= $code)?,)*
        }

        // Not derived, since `LogicState` would take the fewest bits rather than the contract's.
        impl Synth for $name {
            const BITS: usize = $bits;
            fn descriptor() -> TypeDescriptor {
                let values = [$((stringify!($value), Self::$value as usize)),*];
                describe_codes(stringify!($name), $bits, &values)
            }
            fn vcd(self) -> VCDValue {
                VCDValue::String(format!("{self:?}"))
            }
            fn verilog(self) -> VerilogLiteral {
                Bits::<$bits>::from(self).into()
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::from_bits(0.into())
            }
        }

        impl FromBits<$bits> for $name {
            fn from_bits(bits: Bits<$bits>) -> Self {
                let values = [$(Self::$value),*];
                values.into_iter().find(|&value| value as usize == bits.index()).unwrap_or(values[0])
            }
        }

        impl From<Bits<$bits>> for $name {
            fn from(bits: Bits<$bits>) -> Self {
                Self::from_bits(bits)
            }
        }

        impl From<$name> for Bits<$bits> {
            fn from(code: $name) -> Self {
                bits(code as u64)
            }
        }
    )*};
}

macro_rules! hdl_type {
    (u8, $bits:literal) => { Bits<$bits> };
    (u16, $bits:literal) => { Bits<$bits> };
    (u32, $bits:literal) => { Bits<$bits> };
    (u64, $bits:literal) => { Bits<$bits> };
    // Most records have room for only the lower bits of its code.
    (Element, $bits:literal) => { Bits<$bits> };
    ($other:ident, $bits:literal) => { $other };
}

macro_rules! hdl_records {
    ($($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $type:ident[$bits:literal]
            $(+ { $(#[doc = $top_doc:literal])* $top:ident: $whole:ident[$place:literal] })?,)*
    })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
        pub struct $name {
            $(
                $(#[doc = $field_doc])* pub $field: hdl_type!($type, $bits),
                $($(#[doc = $top_doc])* pub $top: bool,)?
            )*
        }

        impl From<Raw> for $name {
            fn from(raw: Raw) -> Self {
                let mut end = 0;
                Self {
                    $($field: {
                        end += $bits;
                        FromBits::from_bits(raw.get_bits::<$bits>(end - $bits))
                    }, $($top: {
                        end += 1;
                        raw.get_bit(end - 1)
                    },)?)*
                }
            }
        }

        /// So that `0.into()` clears it.
        impl From<u64> for $name {
            fn from(literal: u64) -> Self {
                Raw::from(literal).into()
            }
        }

        impl $name {
            /// The record as [`Raw`]. Rust-HDL drops a call of this name from the Verilog.
            pub fn to_bits(self) -> Raw {
                bit_cast::<256, { Self::BITS }>(self.into())
            }
        }
    )*};
}

matchwire_spec::accumulator_codes!(hdl_codes);
matchwire_spec::bridge_codes!(hdl_codes);
matchwire_spec::command_codes!(hdl_codes);
matchwire_spec::endpoint_codes!(hdl_codes);
matchwire_spec::completion_codes!(hdl_codes);
matchwire_spec::handler_codes!(hdl_codes);
matchwire_spec::matching_codes!(hdl_codes);
matchwire_spec::packet_codes!(hdl_codes);
matchwire_spec::register_codes!(hdl_codes);
matchwire_spec::switch_codes!(hdl_codes);
matchwire_spec::accumulator_records!(hdl_records);
matchwire_spec::bridge_records!(hdl_records);
matchwire_spec::collective_records!(hdl_records);
matchwire_spec::command_records!(hdl_records);
matchwire_spec::endpoint_records!(hdl_records);
matchwire_spec::completion_records!(hdl_records);
matchwire_spec::handler_records!(hdl_records);
matchwire_spec::link_records!(hdl_records);
matchwire_spec::matching_records!(hdl_records);
matchwire_spec::pacing_records!(hdl_records);
matchwire_spec::packet_records!(hdl_records);
matchwire_spec::switch_records!(hdl_records);
