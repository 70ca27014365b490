//! Reads a file of settings or of a board, however an editor saved it.

use crate::text_file;
use std::path::Path;

/// Each dotted key with its value as text.
pub fn read(path: &Path) -> Result<Vec<(String, String)>, String> {
    parse(&text_file::read(path, 1)?)
}

pub fn parse(bytes: &[u8]) -> Result<Vec<(String, String)>, String> {
    let mut pairs = Vec::new();
    flatten("", table(bytes)?, &mut pairs)?;
    Ok(pairs)
}

pub fn table(bytes: &[u8]) -> Result<toml::Table, String> {
    // Letter case means nothing in any key or value.
    let text = text_file::decode(bytes).to_lowercase().replace("\r\n", "\n").replace('\r', "\n");
    // Text pasted from a web page brings no-break spaces and curly quotes.
    let text = text.replace('\u{a0}', " ").replace(['“', '”'], "\"");
    text.parse().map_err(|error| format!("{error}Lines look like: key = 40, or key = \"text\""))
}

fn flatten(
    prefix: &str,
    table: toml::Table,
    pairs: &mut Vec<(String, String)>,
) -> Result<(), String> {
    for (name, value) in table {
        let key = format!("{prefix}{name}");
        match value {
            toml::Value::Table(inner) => flatten(&format!("{key}."), inner, pairs)?,
            toml::Value::String(text) => pairs.push((key, text)),
            toml::Value::Integer(number) => pairs.push((key, number.to_string())),
            toml::Value::Float(number) => pairs.push((key, number.to_string())),
            toml::Value::Boolean(flag) => pairs.push((key, flag.to_string())),
            toml::Value::Array(_) => {
                return Err(format!(
                    "{key} takes one value, not this array; write any list as one string, as in \"1 2 3\""
                ));
            }
            other => return Err(format!("{key} takes one value, not this {}", other.type_str())),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_line_ends_and_letter_case_change_nothing() {
        let plain = "# café\n[host]\nsend_path = \"dma\"\n[sim]\nskip_idle = false\n";
        let marked = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        let expected = [("host.send_path", "dma"), ("sim.skip_idle", "false")]
            .map(|(key, value)| (key.to_string(), value.to_string()));
        for bytes in [
            plain.into(),
            plain.to_uppercase().into_bytes(),
            plain.replace('\n', "\r").into_bytes(),
            plain.replace(' ', "\u{a0}").replace("\"dma\"", "“dma”").into_bytes(),
            plain.chars().map(|letter| letter as u8).collect(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
        ] {
            assert_eq!(parse(&bytes).unwrap(), expected);
        }
    }
}
