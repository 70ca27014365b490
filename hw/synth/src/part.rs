//! Lattice's part numbers, as nextpnr's options.

use std::str::FromStr;

const FAMILIES: [(&str, &str); 3] = [("LFE5U", ""), ("LFE5UM", "um-"), ("LFE5UM5G", "um5g-")];
const SIZES: [&str; 4] = ["12", "25", "45", "85"];
const PACKAGES: [(&str, &str); 3] = [("BG", "CABGA"), ("MG", "CSFBGA"), ("TG", "TQFP")];

/// An ECP5 in a package and a speed grade.
#[derive(Debug, PartialEq)]
pub struct Part {
    pub name: String,
    pub nextpnr_options: [String; 5],
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_uppercase();
        let nextpnr_options = options(&name)
            .ok_or(format!("{name:?} is not an ECP5's part number, such as LFE5U-85F-6BG381C"))?;
        Ok(Self { name, nextpnr_options })
    }
}

fn options(name: &str) -> Option<[String; 5]> {
    let (family, rest) = name.split_once('-')?;
    let family = FAMILIES.iter().find(|known| known.0 == family)?.1;
    let (size, rest) = rest.split_once("F-").filter(|(size, _)| SIZES.contains(size))?;
    let (speed, rest) = rest.split_at_checked(1).filter(|(speed, _)| "678".contains(speed))?;
    let (package, balls) = rest.trim_end_matches(['C', 'I']).split_at_checked(2)?;
    let package = PACKAGES.iter().find(|known| known.0 == package)?.1;
    let balls: u16 = balls.parse().ok()?;
    Some([
        format!("--{family}{size}k"),
        "--package".into(),
        format!("{package}{balls}"),
        "--speed".into(),
        speed.into(),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_number_gives_device_package_and_speed() {
        let options = |name: &str| name.parse().map(|part: Part| part.nextpnr_options.join(" "));
        assert_eq!(options("LFE5U-85F-6BG381C").unwrap(), "--85k --package CABGA381 --speed 6");
        assert_eq!(
            options("lfe5um5g-45f-8mg285i").unwrap(),
            "--um5g-45k --package CSFBGA285 --speed 8"
        );
        for wrong in ["", "LFE5U-85F", "LFE5U-86F-6BG381C", "LFE5U-85F-9BG381C", "LFE5U-85F-éBG381"]
        {
            assert!(options(wrong).is_err(), "{wrong}");
        }
    }
}
