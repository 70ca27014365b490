//! What Fortran programs see: constants, types and interfaces.

use crate::calls::{Call, Kind, Parameter, handle_types};
use matchwire_abi::header::Constant;

/// How handles and statuses look: in `mpi`, or in `mpi_f08`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Integers,
    Types,
}

const COMMON: &str = include_str!("../parts/common.h");

/// Valid in both fixed and free form.
pub fn include_file(constants: &[Constant]) -> String {
    let declare = |Constant { name, value, .. }: &Constant| {
        format!("      INTEGER {name}\n      PARAMETER ({name}={value})\n")
    };
    let statuses = "      INTEGER MPI_STATUS_IGNORE(5), MPI_STATUSES_IGNORE(5,1)
      COMMON /MATCHWIRE_STATUSES/ MPI_STATUS_IGNORE
      COMMON /MATCHWIRE_STATUSES/ MPI_STATUSES_IGNORE
      INTEGER MPI_STATUS_SIZE, MPI_SOURCE, MPI_TAG, MPI_ERROR
      PARAMETER (MPI_STATUS_SIZE=5)
      PARAMETER (MPI_SOURCE=3, MPI_TAG=4, MPI_ERROR=5)
";
    constants.iter().map(declare).collect::<String>() + statuses + COMMON
}

pub fn handles_and_constants(constants: &[Constant]) -> String {
    let types = handle_types().map(|handle| {
        format!(
            "type, bind(C) :: {handle}\n  integer(c_int) :: MPI_VAL\nend type\n\
             interface operator(==)\n  module procedure same_{handle}\nend interface\n\
             interface operator(/=)\n  module procedure other_{handle}\nend interface\n\
             private :: same_{handle}, other_{handle}\n"
        )
    });
    let declare = |Constant { name, cast, value }: &Constant| match cast {
        Some(handle) => format!("type({handle}), parameter :: {name} = {handle}({value})\n"),
        None => format!("integer, parameter :: {name} = {value}\n"),
    };
    types.chain(constants.iter().map(declare)).collect()
}

pub fn comparisons() -> String {
    let both = |handle: String| {
        [("same", "=="), ("other", "/=")].map(|(name, operator)| {
            format!(
                "elemental logical function {name}_{handle}(a, b)\n  \
                 type({handle}), intent(in) :: a, b\n  \
                 {name}_{handle} = a%MPI_VAL {operator} b%MPI_VAL\nend function\n"
            )
        })
    };
    handle_types().flat_map(both).collect()
}

pub fn interfaces(calls: &[Call], style: Style) -> String {
    let both = |call| ["", "P"].map(|prefix| interface(call, prefix, style));
    let is_of_style = |call: &&Call| style == Style::Types || call.usual_name().is_none();
    calls.iter().filter(is_of_style).flat_map(both).collect()
}

fn interface(call: &Call, prefix: &str, style: Style) -> String {
    let Call { name, parameters, .. } = call;
    let mut names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
    let mut body: String =
        parameters.iter().map(|parameter| declaration(parameter, style)).collect();
    if *name != "MPI_Pcontrol" {
        names.push("ierror");
        body += if style == Style::Types {
            "integer, optional :: ierror\n"
        } else {
            "integer :: ierror\n"
        };
    }
    let (generic, suffix) = match style {
        Style::Integers => (String::new(), ""),
        Style::Types => (format!("{prefix}{}", call.usual_name().unwrap_or(name)), "_f08"),
    };
    format!(
        "interface {generic}\nsubroutine {prefix}{name}{suffix}({})\nimport\n{body}end subroutine\nend interface\n",
        names.join(", &\n")
    )
}

fn declaration(&Parameter { name, c_type, kind, shape, .. }: &Parameter, style: Style) -> String {
    match (kind, style) {
        (Kind::Choice, _) => {
            format!("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*) :: {name}(*)\n")
        }
        (Kind::Text { .. }, _) => format!("character(len=*) :: {name}\n"),
        (Kind::Procedure, _) => format!("external :: {name}\n"),
        (Kind::Logical, _) => format!("logical :: {name}{shape}\n"),
        (Kind::Long, _) => format!("integer(MPI_ADDRESS_KIND) :: {name}{shape}\n"),
        (Kind::Status, Style::Types) => format!("type(MPI_Status) :: {name}{shape}\n"),
        (Kind::Handle, Style::Types) => format!("type({c_type}) :: {name}{shape}\n"),
        (Kind::Status, Style::Integers) => format!("integer :: {name}(*)\n"),
        (Kind::Handle | Kind::Integer, _) => format!("integer :: {name}{shape}\n"),
    }
}
