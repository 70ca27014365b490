//! What the user may have meant.

/// Also compares the last parts alone, for a name in the wrong section or in none.
pub fn nearest<'a>(wrong: &str, keys: impl Iterator<Item = &'a str>) -> &'a str {
    let last_part = |key: &str| key.rsplit('.').next().unwrap_or(key).to_string();
    let likeness = |key: &str| {
        strsim::normalized_damerau_levenshtein(wrong, key)
            + strsim::jaro_winkler(&last_part(wrong), &last_part(key))
    };
    keys.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
