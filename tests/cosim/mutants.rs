//! Puts every bug of `tests/mutations/mutants.toml` into a top, so that one build serves them all.
//! `MATCHWIRE_MUTANT` says which is switched on, from 1.

use matchwire_export::Design;

const CHOICE: &str = r#"    reg [31:0] mutant;
    initial mutant = $c32("std::atoi(std::getenv(\"MATCHWIRE_MUTANT\"))");
"#;

pub fn with_bugs(preset: &str, top: &str, mut design: Design) -> String {
    let file: toml::Table = include_str!("../mutations/mutants.toml").parse().expect("it is TOML");
    for (number, mutant) in (1..).zip(file["mutant"].as_array().expect("a list of mutants")) {
        let [name, right, wrong] =
            ["module", "right", "wrong"].map(|key| mutant[key].as_str().expect("it is text"));
        let own_preset = mutant.get("preset").map_or(Some("ecp5"), |name| name.as_str());
        if !name.starts_with(top) || own_preset != Some(preset) {
            continue;
        }
        let module = design.modules.iter_mut().find(|module| module.name == name);
        let text = &mut module.unwrap_or_else(|| panic!("there is no module {name}")).text;
        assert!(text.contains(right), "the mutation no longer applies: {name} has no `{right}`");
        if !text.contains(CHOICE) {
            *text = text.replacen("\n);\n", &format!("\n);\n{CHOICE}"), 1);
        }
        *text = text.replace(right, &format!("(mutant == {number} ? ({wrong}) : ({right}))"));
    }
    design.text()
}
