//! Writes the C functions around a Verilated class, and the Rust around those.

use crate::Design;
use std::path::Path;
use std::{fs, io};

struct Port {
    name: String,
    bits: usize,
    input: bool,
}

pub struct Glue<'a> {
    design: &'a Design,
    ports: Vec<Port>,
    /// Verilator's variables for the last level of a clock.
    last_clocks: Vec<String>,
}

impl<'a> Glue<'a> {
    /// Learns what it needs from the headers that Verilator left in `folder`.
    pub fn read(design: &'a Design, folder: &Path) -> io::Result<Self> {
        let header =
            |suffix| fs::read_to_string(folder.join(format!("V{}{suffix}.h", design.name)));
        let ports: Vec<_> = header("")?.lines().filter_map(Port::parse).collect();
        for name in ["clock", "reset"] {
            if !ports.iter().any(|port| port.name == name && port.input) {
                return Err(io::Error::other(format!("{} has no input {name}", design.name)));
            }
        }
        let root = header("___024root")?;
        let last_clocks = root.split([' ', ';']).filter(|word| {
            word.starts_with("__Vtrig") && word.contains("prev") && word.contains("clock")
        });
        Ok(Self { design, ports, last_clocks: last_clocks.map(str::to_owned).collect() })
    }

    pub fn cpp(&self) -> String {
        let name = &self.design.name;
        let pins: String =
            self.ports.iter().map(|port| format!("    *pins++ = &top->{};\n", port.name)).collect();
        // Nothing happens on a falling edge, so it is enough that Verilator believes in one.
        let of_top = |variable: &String| variable.contains("_TOP__clock");
        let fall = if !self.last_clocks.is_empty() && self.last_clocks.iter().all(of_top) {
            self.last_clocks.iter().map(|variable| format!("top->rootp->{variable} = 0;")).collect()
        } else {
            format!("{name}_eval(top);")
        };
        let mut text = format!(
            r#"#include "V{name}.h"
#include "V{name}___024root.h"
extern "C" V{name}* {name}_create(const char* name, void** pins) {{
    VerilatedContext* context = Verilated::defaultContextp();
    if (context->threads() != 1) context->threads(1);
    Verilated::threadContextp(context);
    V{name}* top = new V{name}(context, name);
{pins}    return top;
}}
extern "C" void {name}_destroy(V{name}* top) {{ delete top; }}
extern "C" void {name}_eval(V{name}* top) {{ top->clock = 0; top->eval(); }}
extern "C" void {name}_tick(V{name}* top) {{ {fall} top->clock = 1; top->eval(); }}
"#
        );
        if self.design.trace_depth.is_some() {
            text += &format!(
                r#"#include "verilated_vcd_c.h"
extern "C" void {name}_trace(V{name}* top, VerilatedVcdC* vcd) {{ top->trace(vcd, 99); }}
"#
            );
        }
        text
    }

    pub fn rust(&self) -> String {
        let name = &self.design.name;
        let constant = name.to_uppercase();
        let capitalise = |word: &str| word[..1].to_uppercase() + &word[1..];
        let wrapper: String = name.split('_').map(capitalise).collect();
        let ports: String = self.ports.iter().map(Port::description).collect();
        let accessors: String = self.ports.iter().enumerate().map(Port::accessor).collect();
        let (declare_trace, trace) = match self.design.trace_depth {
            Some(_) => (
                format!("fn {name}_trace(top: *mut c_void, vcd: *mut c_void);"),
                format!("Some({name}_trace)"),
            ),
            None => (String::new(), "None".to_owned()),
        };
        format!(
            r#"pub static {constant}: matchwire_verilated::Design = {{
    use matchwire_verilated::{{Design, Entries, Port}};
    use std::ffi::{{c_char, c_void}};
    unsafe extern "C" {{
        fn {name}_create(name: *const c_char, pins: *mut *mut u8) -> *mut c_void;
        fn {name}_destroy(top: *mut c_void);
        fn {name}_eval(top: *mut c_void);
        fn {name}_tick(top: *mut c_void);
        {declare_trace}
    }}
    const PORTS: &[Port] = &[
{ports}    ];
    let entries = Entries {{
        create: {name}_create,
        destroy: {name}_destroy,
        eval: {name}_eval,
        tick: {name}_tick,
        trace: {trace},
    }};
    // SAFETY: the functions and the list of ports were written from the same Verilated header.
    unsafe {{ Design::new("{name}", PORTS, entries) }}
}};

/// A model of [`{constant}`], with a method for each port.
#[allow(dead_code)]
pub struct {wrapper}(matchwire_verilated::Model);

#[allow(dead_code, clippy::all)]
impl {wrapper} {{
    pub fn new(name: &str) -> Self {{ Self(matchwire_verilated::Model::new(&{constant}, name)) }}
{accessors}}}

impl std::ops::Deref for {wrapper} {{
    type Target = matchwire_verilated::Model;
    fn deref(&self) -> &Self::Target {{ &self.0 }}
}}

impl std::ops::DerefMut for {wrapper} {{
    fn deref_mut(&mut self) -> &mut Self::Target {{ &mut self.0 }}
}}

"#
        )
    }
}

impl Port {
    /// Reads a line such as `VL_IN8(&reset,0,0);`.
    fn parse(line: &str) -> Option<Self> {
        let (kind, arguments) = line.trim().strip_prefix("VL_")?.split_once('(')?;
        let input = kind.starts_with("IN");
        let mut arguments = arguments.split(',');
        let name = arguments.next()?.trim_matches(['&', '(', ')']).to_owned();
        let bits = arguments.next()?.parse::<usize>().ok()? + 1;
        (input || kind.starts_with("OUT")).then_some(Self { name, bits, input })
    }

    fn description(&self) -> String {
        let Self { name, bits, input } = self;
        format!("        Port {{ name: {name:?}, bits: {bits}, input: {input} }},\n")
    }

    fn accessor((index, Self { name, bits, input }): (usize, &Self)) -> String {
        let pin = format!("matchwire_verilated::Pin({index})");
        let (value, set, get) = match bits {
            1 => ("bool".to_owned(), "set", format!("is_high({pin})")),
            2..=64 => {
                (format!("u{}", bits.next_power_of_two().max(8)), "set", format!("get({pin}) as _"))
            }
            _ => ("&[u8]".to_owned(), "set_bytes", format!("bytes({pin})")),
        };
        let method = if *input {
            format!("set_{name}(&mut self, value: {value}) {{ self.0.{set}({pin}, value) }}")
        } else {
            format!("r#{name}(&self) -> {value} {{ self.0.{get} }}")
        };
        format!("    #[inline] pub fn {method}\n")
    }
}
