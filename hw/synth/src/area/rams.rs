//! RAMs as Liberty cells with the assumed timing, since a library of standard cells has none.

use super::design::Ram;
use super::figures::Assumptions;

/// The slew of a RAM's data, as a part of its delay.
const SLEW: f64 = 0.05;

/// The cell for `module`, each of whose inputs is a load of `input_ff`.
pub fn cell(module: &str, ram: Ram, assumed: &Assumptions, input_ff: f64) -> String {
    let tables = |names: [&str; 2], ns: f64| {
        names.map(|name| format!("{name} (scalar) {{ values (\"{}\"); }}\n", ns * 1e3)).concat()
    };
    let arc = |clock: &str, kind: &str, tables: String| {
        format!("timing () {{ related_pin : \"{clock}\"; timing_type : {kind};\n{tables}}}\n")
    };
    let input = |clock| {
        let setup = tables(["rise_constraint", "fall_constraint"], assumed.ram_setup_ns);
        let arc = arc(clock, "setup_rising", setup);
        format!("direction : input; capacitance : {input_ff};\n{arc}")
    };
    let delay = tables(["cell_rise", "cell_fall"], assumed.ram_delay_ns)
        + &tables(["rise_transition", "fall_transition"], assumed.ram_delay_ns * SLEW);
    let output = format!("direction : output;\n{}", arc("read_clock", "rising_edge", delay));
    let address_bits = u64::from(ram.rows.ilog2());
    let ports = [
        ("read_clock", 1, "direction : input; clock : true;".to_owned()),
        ("write_clock", 1, "direction : input; clock : true;".to_owned()),
        ("read_address", address_bits, input("read_clock")),
        ("read_data", ram.bits, output),
        ("write_address", address_bits, input("write_clock")),
        ("write_data", ram.bits, input("write_clock")),
        ("write_enable", 1, input("write_clock")),
    ];
    let (mut types, mut pins) = (String::new(), String::new());
    for (name, bits, body) in ports {
        if bits == 1 {
            pins += &format!("pin ({name}) {{ {body} }}\n");
            continue;
        }
        types += &format!(
            "type ({module}_{name}) {{ base_type : array; data_type : bit; bit_width : {bits}; \
             bit_from : {}; bit_to : 0; }}\n",
            bits - 1
        );
        pins += &format!("bus ({name}) {{ bus_type : {module}_{name}; {body} }}\n");
    }
    format!("{types}cell ({module}) {{\n{pins}}}\n")
}
