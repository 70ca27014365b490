//! The end of a failed run's log, which is where a program says what was wrong.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Its last lines that are not blank. It starts with a whole line, or else with a whole word.
pub fn end_of_log(log: &File, most_bytes: u64) -> io::Result<String> {
    let length = log.metadata()?.len();
    let start = length.saturating_sub(most_bytes);
    let mut bytes = vec![0; (length - start) as usize];
    log.read_exact_at(&mut bytes, start)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    fn end_of(text: &str) -> String {
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(text.as_bytes(), 0).unwrap();
        end_of_log(&file, 100).unwrap()
    }

    #[test]
    fn a_long_log_is_cut_between_lines_or_words() {
        assert_eq!(end_of("\n ERROR: three\r\n\nbye\n"), " ERROR: three\nbye");
        assert!(end_of(&"a whole line\n".repeat(500)).starts_with("…\na whole line\n"));
        assert!(end_of(&"übermäßig ".repeat(500)).starts_with("… übermäßig übermäßig"));
    }
}
