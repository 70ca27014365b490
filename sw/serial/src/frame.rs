//! Frames: flags, escapes and the CRC.

use matchwire_spec::bridge::{CRC_BYTES, ESCAPE, ESCAPE_MASK, FLAG};

/// The frame that carries this body.
pub fn encode(body: &[u8]) -> Vec<u8> {
    let mut frame = vec![FLAG];
    for &byte in body.iter().chain(&crc(body).to_le_bytes()) {
        match byte {
            FLAG | ESCAPE => frame.extend([ESCAPE, byte ^ ESCAPE_MASK]),
            _ => frame.push(byte),
        }
    }
    frame.push(FLAG);
    frame
}

/// The body of a frame, or `None` if it is damaged.
pub fn decode(frame: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = frame.strip_prefix(&[FLAG])?.strip_suffix(&[FLAG])?.iter();
    let mut body = Vec::new();
    while let Some(&byte) = bytes.next() {
        body.push(if byte == ESCAPE { bytes.next()? ^ ESCAPE_MASK } else { byte });
    }
    let length = body.len().checked_sub(CRC_BYTES)?;
    (crc(&body) == 0).then(|| body[..length].to_vec())
}

/// The most bytes in the frame of such a body.
pub(crate) const fn longest(body_bytes: usize) -> usize {
    2 * (body_bytes + CRC_BYTES) + 2
}

fn crc(bytes: &[u8]) -> u32 {
    !crc32fast::hash(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crc_has_the_published_check_value() {
        assert_eq!(crc(b"123456789"), 0x340b_c6d9);
    }

    #[test]
    fn a_frame_decodes_unless_any_bit_flips_or_any_byte_is_lost() {
        let body: Vec<u8> = (0..=u8::MAX).collect();
        let frame = encode(&body);
        assert_eq!(decode(&frame), Some(body));
        for at in 0..frame.len() {
            assert_eq!(decode(&[&frame[..at], &frame[at + 1..]].concat()), None);
            for bit in 0..8 {
                let mut flipped = frame.clone();
                flipped[at] ^= 1 << bit;
                assert_eq!(decode(&flipped), None);
            }
        }
    }
}
