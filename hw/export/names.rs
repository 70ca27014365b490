//! Ordinary names for what Rust-HDL spells with `$`.

use std::collections::HashMap;

fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '\'')
}

/// The identifiers, keywords and numbers in some Verilog.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !in_word(c)).filter(|word| !word.is_empty())
}

/// Turns `request$valid` into `request_valid` throughout one module, but keeps `$signed`.
pub fn plain(module: &str, text: &str) -> String {
    let mut origins = HashMap::new();
    let declarations = text.lines().filter(|line| !line.trim_start().starts_with('.'));
    for word in declarations.flat_map(words) {
        let other = *origins.entry(word.replace('$', "_")).or_insert(word);
        assert!(other == word, "in {module}, {other} and {word} would share a name: rename one");
    }
    let mut previous = ' ';
    let rename = |c| {
        let inside_word = in_word(std::mem::replace(&mut previous, c));
        if c == '$' && inside_word { '_' } else { c }
    };
    text.chars().map(rename).collect()
}

/// What to call the module of the instance at `path`: `top$ports$3$queue` gives `queue`.
pub fn stem(path: &str) -> &str {
    path.rsplit('$').find(|part| part.parse::<usize>().is_err()).unwrap_or(path)
}
