//! Reads the constants and functions of `mpi.h`.

const HEADER: &str = include_str!("../../mpi/include/mpi.h");

pub const HANDLES: [&str; 10] = [
    "MPI_Comm",
    "MPI_Datatype",
    "MPI_Errhandler",
    "MPI_File",
    "MPI_Group",
    "MPI_Info",
    "MPI_Message",
    "MPI_Op",
    "MPI_Request",
    "MPI_Win",
];

/// The parameters that are `int` in C and `LOGICAL` in Fortran.
const LOGICALS: [&str; 7] =
    ["commute", "flag", "high", "periods", "remain_dims", "reorder", "weighted"];

/// The calls of MPI 1 whose addresses and displacements are plain integers in Fortran.
const NARROW: [&str; 7] = [
    "MPI_Address",
    "MPI_Type_extent",
    "MPI_Type_hindexed",
    "MPI_Type_hvector",
    "MPI_Type_lb",
    "MPI_Type_struct",
    "MPI_Type_ub",
];

pub struct Constant {
    pub name: &'static str,
    /// `None` for a plain integer.
    pub handle: Option<&'static str>,
    pub value: i32,
}

/// Leaves out addresses, and the tool interface, which is for C alone.
pub fn constants() -> Vec<Constant> {
    let definitions =
        || HEADER.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let constant = |(name, text): (&'static str, &'static str)| {
        let text = definitions().find(|&(other, _)| other == text).map_or(text, |alias| alias.1);
        let text = text.trim_matches(['(', ')']);
        let (handle, number) =
            text.split_once(')').map_or((None, text), |(cast, number)| (Some(cast), number));
        let value = match number.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()? as i32,
            None => number.parse().ok()?,
        };
        let is_fortran =
            handle.is_none_or(|cast| HANDLES.contains(&cast)) && !name.starts_with("MPI_T_");
        is_fortran.then_some(Constant { name, handle, value })
    };
    definitions().filter_map(constant).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Choice,
    Text {
        is_output: bool,
    },
    Procedure,
    Status,
    Logical,
    Handle,
    Integer,
    /// An address, a count or an offset.
    Long,
}

pub struct Parameter {
    pub name: &'static str,
    /// In C, without `const` and `*`.
    pub c_type: &'static str,
    pub kind: Kind,
    pub is_pointer: bool,
    /// The dimensions of an array, as Fortran writes them.
    pub shape: &'static str,
}

pub struct Call {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
}

/// Those that are subroutines in Fortran.
pub fn calls() -> Vec<Call> {
    let call = |text: &'static str| {
        let (name, parameters) = text.split_once("))")?.0.split_once(',')?;
        let parameters = parameters.trim().trim_start_matches('(').split(',');
        let parameters = parameters
            .filter_map(parameter)
            .filter(|p| !["argc", "argv"].contains(&p.name) || !name.contains("Init"));
        let narrowed = parameters.map(|parameter| match parameter.kind {
            Kind::Long if NARROW.contains(&name) => Parameter { kind: Kind::Integer, ..parameter },
            _ => parameter,
        });
        Some(Call { name, parameters: narrowed.collect() })
    };
    let calls = HEADER.split("\nMATCHWIRE_CALL(int, ").skip(1).filter_map(call);
    calls
        .filter(|call| !["MPI_T_", "c2f", "f2c"].iter().any(|part| call.name.contains(part)))
        .collect()
}

/// `None` for `void` and `...`.
fn parameter(text: &'static str) -> Option<Parameter> {
    let text = text.trim();
    let (c_type, declarator) = text.trim_start_matches("const ").split_once(' ')?;
    let name = declarator.trim_start_matches('*').split('[').next()?;
    let kind = match c_type {
        "char" if declarator.matches(['*', '[']).count() == 1 => {
            Kind::Text { is_output: !text.starts_with("const ") }
        }
        "void" | "char" => Kind::Choice,
        "MPI_Status" => Kind::Status,
        "MPI_Aint" | "MPI_Count" | "MPI_Offset" => Kind::Long,
        _ if c_type.ends_with("_function") => Kind::Procedure,
        _ if HANDLES.contains(&c_type) => Kind::Handle,
        _ if LOGICALS.contains(&name) => Kind::Logical,
        _ => Kind::Integer,
    };
    let shape = match declarator {
        _ if declarator.ends_with("[3]") => "(3, *)",
        _ if declarator.ends_with("[]") || name.starts_with("array_of_") => "(*)",
        _ => "",
    };
    Some(Parameter { name, c_type, kind, is_pointer: declarator.contains(['*', '[']), shape })
}
