//! Reads `constants.txt`.

use crate::{Kind, header};

const TABLE: &str = include_str!("../constants.txt");

/// Of MPICH's ABI, but not of the standard, and so not in our `mpi.h`.
const EXTENSIONS: [(&str, i32); 1] = [("MPIR_ERRORS_THROW_EXCEPTIONS", 0x5400_0002)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Number(i32),
    /// The address of an object of this name.
    Symbol(&'static str),
}

/// A constant, in each ABI that has it.
#[derive(Debug)]
pub struct Row {
    pub kind: Kind,
    pub name: &'static str,
    /// `None` for an address within our library, too.
    pub mpich: Option<i32>,
    pub standard: Option<i32>,
    pub open_mpi: Option<Value>,
    pub open_mpi_fortran: Option<i32>,
}

pub fn rows() -> Vec<Row> {
    let ours = header::constants();
    let ours = || ours.iter().map(|constant| (constant.name, constant.value)).chain(EXTENSIONS);
    let (mut kind, mut rows) = (None, Vec::new());
    for line in TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [heading] => kind = Kind::named(heading.trim_matches(['[', ']'])),
            [name, standard, open_mpi, ref fortran @ ..] => {
                let kind = kind.unwrap_or_else(|| panic!("{name} is under no known kind"));
                let symbol = (open_mpi != "-").then_some(Value::Symbol(open_mpi));
                let shared = number(open_mpi).filter(|_| is_the_same_in_fortran(kind));
                rows.push(Row {
                    kind,
                    name,
                    mpich: ours().find(|&(known, _)| known == name).map(|(_, value)| value),
                    standard: number(standard),
                    open_mpi: number(open_mpi).map(Value::Number).or(symbol),
                    open_mpi_fortran: fortran.first().and_then(|text| number(text)).or(shared),
                });
            }
            _ => panic!("constants.txt has too few columns in `{line}`"),
        }
    }
    rows
}

/// The Fortran bindings turn their special variables into our own addresses.
fn is_the_same_in_fortran(kind: Kind) -> bool {
    !kind.is_wide() || matches!(kind, Kind::Displacement | Kind::Limit)
}

fn number(text: &str) -> Option<i32> {
    match text.strip_prefix("0x") {
        Some(digits) => i32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_constants_of_a_kind_share_a_value() {
        let rows = rows();
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.kind != Kind::Limit) {
            let values = |row: &Row| {
                let numbers = [row.mpich, row.standard, row.open_mpi_fortran];
                numbers.map(|number| number.map(Value::Number)).into_iter().chain([row.open_mpi])
            };
            for other in rows[..index].iter().filter(|other| other.kind == row.kind) {
                let is_shared = values(row).zip(values(other)).any(|(a, b)| a.is_some() && a == b);
                assert!(!is_shared, "{} and {}", row.name, other.name);
            }
        }
    }

    #[test]
    fn every_predefined_handle_has_a_row() {
        let rows = rows();
        for constant in header::constants() {
            let Some(kind) = constant.cast.and_then(Kind::of_handle) else { continue };
            let has_row = |row: &Row| row.kind == kind && row.mpich == Some(constant.value);
            assert!(rows.iter().any(has_row), "{}", constant.name);
        }
    }
}
