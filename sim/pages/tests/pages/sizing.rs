//! The advice on how large a card to build.

use crate::{draw, sample_report};
use serde_json::Value;

#[test]
fn sizing_fits_the_growth_and_projects_it() {
    let sample: Value = sample_report();
    let files = [("a.json", 4), ("b.json", 16), ("c.json", 64)].map(|(name, ranks)| {
        let (mut stored, mut rank) = (sample.clone(), sample["ranks"][0].clone());
        rank["posted"]["max_length"] = ranks.into();
        rank["unexpected"]["max_length"] = if ranks == 4 { 5 } else { 3 }.into();
        stored["ranks"] = vec![rank; ranks].into();
        (name, stored.to_string().into_bytes())
    });
    let page = draw(&files, "out.html").1.unwrap().replace("</td><td>", "|");
    // An entry takes 125 bytes in each of two queues.
    assert!(page.contains("|64|64|5|130|64|15.62|4 × 36 Kibit"), "{page}");
    assert!(
        page.contains("|1.00|-0.18|0.00|10,000|5|130|16,384|4,000|889 × 36 Kibit|81,920"),
        "{page}"
    );
}
