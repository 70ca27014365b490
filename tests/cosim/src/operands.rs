//! Operands that find the corners of an ALU, which uniform random bits hardly ever do.

use crate::Random;
use matchwire_spec::{Element, Preset};
use rand::Rng;
use rand::seq::IndexedRandom;

/// Bits in all, and bits of fraction if the element is read as a float.
fn format(element: Element) -> (u32, u32) {
    match element.bytes() {
        1 => (8, 2),
        2 => (16, if element == Element::F16 { 10 } else { 7 }),
        4 => (32, 23),
        _ => (64, 52),
    }
}

/// Any that the preset's ALUs take.
pub fn any_element(random: &mut Random, preset: Preset) -> Element {
    let built = if preset.has_small_elements() { Element::ALL } else { Element::WORDS };
    *built.choose(random).expect("not empty")
}

/// Each sign with each of the exponents and fractions at which something changes: zeros,
/// subnormals, ties, the largest numbers, infinities and NaNs. They hold the extreme integers too.
pub fn corners(element: Element) -> Vec<u64> {
    let (bits, fraction_bits) = format(element);
    let (precision, top) = (u64::from(fraction_bits) + 1, (1 << (bits - 1 - fraction_bits)) - 1);
    let (one, half, all) = (top / 2, 1 << (fraction_bits - 1), (1 << fraction_bits) - 1);
    let exponents = [0, 1, 2, precision, one, one + 1, top - 1, top];
    let just_in_reach =
        [one, top - 1].map(|e| [1, 0, -1].map(|d| (e - precision).strict_add_signed(d)));
    let mut corners = Vec::new();
    for exponent in exponents.iter().chain(just_in_reach.as_flattened()) {
        for fraction in [0, 1, half, all - 1, all] {
            corners.extend(
                [0, 1].map(|sign| sign << (bits - 1) | exponent << fraction_bits | fraction),
            );
        }
    }
    corners
}

/// A vector of `bytes`, each element often close in some way to the one of `other` in its place.
pub fn vector_near(random: &mut Random, element: Element, other: &[u8], bytes: usize) -> Vec<u8> {
    let corners = corners(element);
    let size = element.bytes();
    let (bits, fraction_bits) = format(element);
    let mut vector = Vec::new();
    for offset in (0..bytes).step_by(size) {
        let mut near = random.random::<u64>().to_le_bytes();
        if let Some(other) = other.get(offset..offset + size) {
            near[..size].copy_from_slice(other);
        }
        let near = u64::from_le_bytes(near);
        let sign = u64::from(random.random::<bool>()) << (bits - 1);
        let low_bits = random.random::<u64>() >> random.random_range(64 - fraction_bits..64);
        let few_bits =
            low_bits << random.random_range(0..fraction_bits) & ((1 << fraction_bits) - 1);
        let scaled = near.wrapping_add_signed(random.random_range(-60..60) << fraction_bits);
        let value = match random.random_range(0..8) {
            0 => random.random(),
            1 => *corners.choose(random).expect("not empty"),
            2 => near,
            3 => near ^ sign ^ low_bits,
            4 => sign | random.random_range(0..4) << fraction_bits | few_bits,
            5 => scaled >> fraction_bits << fraction_bits ^ sign | few_bits,
            _ => scaled ^ sign ^ low_bits,
        };
        vector.extend(&value.to_le_bytes()[..size]);
    }
    vector
}
