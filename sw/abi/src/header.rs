//! Reads the constants and functions of `mpi.h`.

const HEADER: &str = include_str!("../../mpi/include/mpi.h");
const EXTENSIONS: &str = include_str!("../extensions.h");

pub struct Constant {
    pub name: &'static str,
    /// The type that it is cast to, such as `MPI_Comm` or `void *`.
    pub cast: Option<&'static str>,
    pub value: i32,
}

/// Those that are numbers, whatever their type.
pub fn constants() -> Vec<Constant> {
    let definitions =
        || HEADER.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let constant = |(name, text): (&'static str, &'static str)| {
        let text = definitions().find(|&(other, _)| other == text).map_or(text, |alias| alias.1);
        let text = text.trim_matches(['(', ')']);
        let (cast, number) =
            text.split_once(')').map_or((None, text), |(cast, number)| (Some(cast), number));
        let value = match number.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()? as i32,
            None => number.parse().ok()?,
        };
        Some(Constant { name, cast, value })
    };
    definitions().filter_map(constant).collect()
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    /// Without `const` and `*`.
    pub c_type: &'static str,
    pub is_const: bool,
    /// The name with its stars and brackets.
    pub declarator: &'static str,
}

impl Parameter {
    pub fn is_pointer(&self) -> bool {
        self.declarator.contains(['*', '['])
    }

    /// `None` for `void` and `...`.
    fn parse(text: &'static str) -> Option<Self> {
        let text = text.trim();
        let (c_type, declarator) = text.trim_start_matches("const ").split_once(' ')?;
        let name = declarator.trim_start_matches('*').split('[').next()?;
        Some(Self { name, c_type, is_const: text.starts_with("const "), declarator })
    }
}

pub struct Function {
    pub name: &'static str,
    pub result: &'static str,
    pub parameters: Vec<Parameter>,
}

/// Those of the standard.
pub fn functions() -> Vec<Function> {
    declared_in(HEADER)
}

/// The others that a program of another ABI may call.
pub fn extensions() -> Vec<Function> {
    declared_in(EXTENSIONS)
}

fn declared_in(header: &'static str) -> Vec<Function> {
    let function = |text: &'static str| {
        let (result, rest) = text.split_once("))")?.0.split_once(", ")?;
        let (name, parameters) = rest.split_once(',')?;
        let parameters = parameters.trim().trim_start_matches('(').split(',');
        Some(Function {
            name,
            result,
            parameters: parameters.filter_map(Parameter::parse).collect(),
        })
    };
    header.split("\nMATCHWIRE_CALL(").skip(1).filter_map(function).collect()
}
