//! The export tells synthesis that no block uses a row that it reads while writing it.

use matchwire_export::Design;

const READ: &str = "read_data <= mem[read_address];";
const SPOILT: &str =
    "if (write_enable && write_address == read_address) read_data <= ~mem[read_address];";

/// The design's text, but every such read has all its bits wrong.
pub fn poisoned(design: &Design) -> String {
    let text = |module: &matchwire_export::Module| {
        assert_eq!(module.is_ram, module.text.contains(READ), "in {}", module.name);
        module.text.replace(READ, &format!("{READ} {SPOILT}"))
    };
    design.modules.iter().map(text).collect()
}
