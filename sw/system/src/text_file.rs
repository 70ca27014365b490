//! Reads a text file, however an editor saved it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub fn read(path: &Path, most_mebibytes: u64) -> Result<Vec<u8>, String> {
    let (mut bytes, most) = (Vec::new(), most_mebibytes << 20);
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > most {
        return Err(format!("the file may have at most {most_mebibytes} MiB"));
    }
    Ok(bytes)
}

/// Without any byte order mark. Keys are ASCII, so an unknown 8-bit encoding garbles only text.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let mut text = match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    text
}
