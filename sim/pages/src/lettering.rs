//! How much room text takes in a chart. The font is the reader's, so these err on the wide side.

pub const FONT: (&str, u32) = ("sans-serif", 37);
/// `plotters` writes a font's size divided by this.
const EM: f64 = FONT.1 as f64 / 1.24;
pub const LINE_HEIGHT: u32 = 38;
/// Of a name beside an axis, in characters. It holds all but the longest of MPI's names.
const LONGEST_LINE: usize = 24;

pub fn width(text: &str) -> u32 {
    let ems = |letter: char| match letter {
        ' ' | '.' | ',' | 'i' | 'j' | 'l' | 'I' => 0.33,
        '-' | '(' | ')' | '/' | 'f' | 'r' | 't' => 0.42,
        'm' | 'w' | 'M' | 'W' => 1.0,
        'a'..='z' | '0'..='9' | '_' => 0.64,
        'A'..='Z' => 0.79,
        _ if letter.is_ascii() => 1.0,
        _ => 1.3,
    };
    (EM * text.chars().map(ems).sum::<f64>()).ceil() as u32
}

pub fn widest<Text: AsRef<str>>(texts: impl IntoIterator<Item = Text>) -> u32 {
    texts.into_iter().map(|text| width(text.as_ref())).max().unwrap_or(0)
}

/// A name in lines, broken between words where it has any.
pub fn lines(name: &str) -> Vec<String> {
    let name = crate::html::shortened(name).replace(char::is_control, "\u{fffd}");
    let columns = if name.is_ascii() { LONGEST_LINE } else { LONGEST_LINE * 2 / 3 };
    let options = textwrap::Options::new(columns);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&name, options).into_iter().map(String::from).collect()
}
