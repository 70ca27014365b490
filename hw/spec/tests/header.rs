//! A driver that was written against the released C header still compiles, and means the same.

use std::collections::HashMap;

fn macros(header: &str) -> HashMap<&str, &str> {
    header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')).collect()
}

#[test]
fn every_released_macro_keeps_its_name_and_number() {
    let header = matchwire_spec::c_header();
    let now = macros(&header);
    for (name, released) in macros(include_str!("../../../tests/samples/registers-1.h")) {
        let value = now.get(name).unwrap_or_else(|| panic!("{name} is gone"));
        // A field may give up top bits that no valid value uses.
        assert!(name.ends_with("_WIDTH") || *value == released, "{name} has changed");
    }
}
