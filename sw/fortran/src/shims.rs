//! The C functions that Fortran calls. `parts/bindings.h` has the macros that they use.

use crate::calls::{Call, Kind, Parameter};

/// Every call that it names in lower case has its function there.
const WRITTEN_OUT: &str = include_str!("../parts/bindings.h");

pub fn of<'a>(calls: impl Iterator<Item = &'a Call>) -> String {
    let is_written_out = |call: &&Call| {
        let name = call.name.to_lowercase();
        ["(", " "].iter().any(|before| WRITTEN_OUT.contains(&format!("{before}{name},")))
    };
    calls.filter(|call| !is_written_out(call)).map(shim).collect()
}

fn shim(Call { name, parameters, .. }: &Call) -> String {
    let (mut formal, mut lengths, mut actual) = (String::new(), String::new(), Vec::new());
    let (mut before, mut after) = (String::new(), String::new());
    for &Parameter { name, c_type, kind, is_pointer, .. } in parameters {
        formal += &format!("void *{name}, ");
        actual.push(match kind {
            Kind::Text { is_output } => {
                lengths += &format!(", int {name}_length");
                before +=
                    &format!("    {}({name});\n", if is_output { "TEXT_OUT" } else { "TEXT_IN" });
                if is_output {
                    after += &format!("    pad({name}, {name}_length, {name}_text);\n");
                }
                format!("{name}_text")
            }
            Kind::Choice | Kind::Status => format!("special({name})"),
            _ if name.ends_with("weights") => format!("special({name})"),
            _ if c_type == "MPI_File" && is_pointer => {
                before += &format!("    MPI_File file = FILE_AT({name});\n");
                after += &format!("    *(int *){name} = (int)(long)file;\n");
                "&file".into()
            }
            _ if is_pointer => name.into(),
            _ if c_type == "MPI_File" => format!("FILE_AT({name})"),
            _ => format!("*({c_type} *){name}"),
        });
    }
    format!(
        "BINDING({}, {formal}int *ierror{lengths}) {{\n{before}    report(ierror, C({name})({}));\n{after}}}\n",
        name.to_lowercase(),
        actual.join(", ")
    )
}
