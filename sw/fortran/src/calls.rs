//! The constants and functions of `mpi.h`, as Fortran has them.

use matchwire_abi::header::{self, Constant};
use matchwire_abi::stand_ins::is_persistent_collective;

/// The types of handle, such as `MPI_Comm`.
pub fn handle_types() -> impl Iterator<Item = String> {
    let kinds = matchwire_abi::Kind::ALL.iter().filter(|kind| kind.is_handle());
    kinds.map(|kind| format!("MPI_{kind:?}"))
}

fn is_handle(c_type: &str) -> bool {
    matchwire_abi::Kind::of_handle(c_type).is_some()
}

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

/// Leaves out addresses, and what is for C alone.
pub fn constants() -> Vec<Constant> {
    let is_fortran = |Constant { name, cast, .. }: &Constant| {
        cast.is_none_or(is_handle)
            && !["MPI_T_", "MPI_F_"].iter().any(|start| name.starts_with(start))
    };
    header::constants().into_iter().filter(is_fortran).collect()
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

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    /// In C, without `const` and `*`.
    pub c_type: &'static str,
    pub kind: Kind,
    pub is_pointer: bool,
    /// The dimensions of an array, as Fortran writes them.
    pub shape: &'static str,
}

#[derive(Clone)]
pub struct Call {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub is_persistent_collective: bool,
}

impl Call {
    /// The name of the call whose form for large counts this is. Only `mpi_f08` has those.
    pub fn usual_name(&self) -> Option<&'static str> {
        self.name.strip_suffix("_c")
    }
}

/// Those that are subroutines in Fortran.
pub fn calls() -> Vec<Call> {
    let is_fortran = |function: &header::Function| {
        function.result == "int"
            && !["MPI_T_", "c2f", "2c"].iter().any(|part| function.name.contains(part))
    };
    let all = Vec::from_iter(header::functions().into_iter().filter(is_fortran).map(call));
    let kinds = |call: &Call| Vec::from_iter(call.parameters.iter().map(|one| one.kind));
    // An address is as wide as a large count, so some calls need no second form.
    let is_needless = |call: &Call| {
        all.iter().any(|usual| Some(usual.name) == call.usual_name() && kinds(usual) == kinds(call))
    };
    all.iter().filter(|call| !is_needless(call)).cloned().collect()
}

fn call(function: header::Function) -> Call {
    let (name, is_persistent_collective) = (function.name, is_persistent_collective(&function));
    let has_command_line = name.contains("Init") || name == "MPI_Info_create_env";
    let given = function.parameters.into_iter();
    let given = given.filter(|one| !has_command_line || !["argc", "argv"].contains(&one.name));
    let parameters = given.map(parameter).map(|parameter| match parameter.kind {
        Kind::Long if NARROW.contains(&name) => Parameter { kind: Kind::Integer, ..parameter },
        _ => parameter,
    });
    Call { name, parameters: parameters.collect(), is_persistent_collective }
}

fn parameter(in_c: header::Parameter) -> Parameter {
    let header::Parameter { name, c_type, is_const, declarator } = in_c;
    let kind = match c_type {
        "char" if declarator.matches(['*', '[']).count() == 1 => {
            Kind::Text { is_output: !is_const }
        }
        "void" | "char" => Kind::Choice,
        "MPI_Status" | "MPI_F08_status" => Kind::Status,
        "MPI_Aint" | "MPI_Count" | "MPI_Offset" => Kind::Long,
        _ if c_type.contains("_function") => Kind::Procedure,
        _ if is_handle(c_type) => Kind::Handle,
        _ if LOGICALS.contains(&name) => Kind::Logical,
        _ => Kind::Integer,
    };
    let shape = match declarator {
        _ if declarator.ends_with("[3]") => "(3, *)",
        _ if declarator.ends_with("[]") || name.starts_with("array_of_") || name == "f_status" => {
            "(*)"
        }
        _ => "",
    };
    Parameter { name, c_type, kind, is_pointer: in_c.is_pointer(), shape }
}
