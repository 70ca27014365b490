//! What `build.rs` has made of the description of the functions and constants.

use matchwire_abi::Kind::{self, *};
use matchwire_abi::constants::Row;
use matchwire_abi::constants::Value::{Number, Symbol};

pub struct Signature {
    name: &'static str,
    pub result: Option<Kind>,
    /// For each, the kind of its own value and that of what it points to.
    pub parameters: &'static [[Option<Kind>; 2]],
}

impl Signature {
    pub fn of(name: &str) -> Option<&'static Self> {
        Some(&SIGNATURES[SIGNATURES.binary_search_by_key(&name, |known| known.name).ok()?])
    }
}

include!(concat!(env!("OUT_DIR"), "/description.rs"));
