//! The end of a failed point's log, which is where a program says what was wrong.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// A page shows so much without a cut.
const MOST_BYTES: u64 = 990;
const MOST_QUOTED_LINES: usize = 3;

/// Its last lines that are not blank. It starts with a whole line, or else with a whole word.
pub fn end(log: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    let start = file.metadata()?.len().saturating_sub(MOST_BYTES);
    file.seek(SeekFrom::Start(start))?;
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (mut text, mut mark) = (text.trim_end(), "");
    if start > 0 {
        (text, mark) = match text.split_once('\n') {
            Some((_, lines)) => (lines, "…\n"),
            None => (text.split_once(' ').map_or(text, |(_, words)| words), "… "),
        };
    }
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    Ok(mark.to_string() + &Vec::from_iter(lines).join("\n"))
}

/// The last few of those lines, to follow the `reason` on a terminal. They do not repeat it.
pub fn quoted(end: &str, reason: &str) -> String {
    let lines = Vec::from_iter(end.lines().filter(|line| !line.ends_with(reason)));
    let last = &lines[lines.len().saturating_sub(MOST_QUOTED_LINES)..];
    last.iter().map(|line| format!("\n  | {}", line.replace(char::is_control, " "))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end_of(text: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        end(file.path()).unwrap()
    }

    #[test]
    fn a_long_log_is_cut_between_lines_or_words() {
        assert_eq!(end_of("\n ERROR: three\r\n\nbye\n"), " ERROR: three\nbye");
        assert!(end_of(&"a whole line\n".repeat(500)).starts_with("…\na whole line\n"));
        assert!(end_of(&"übermäßig ".repeat(500)).starts_with("… übermäßig übermäßig"));
    }
}
