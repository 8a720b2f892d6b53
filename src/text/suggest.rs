//! "Did you mean": the real names nearest to a wrong one.

/// Enough to list a small table's columns without burying the error.
const MAX_LISTED: usize = 12;
const MAX_NEAREST: usize = 5;
/// Closeness runs from 0 to 1. At this much, half of the letters need no edit.
const MIN_CLOSENESS: f64 = 0.5;
/// That of a name that holds the wrong one, if that has so many bytes: near, but behind a small typo.
const CONTAINING_CLOSENESS: f64 = 0.7;
const MIN_CONTAINED_BYTES: usize = 3;
/// It only puts a match of a whole name before an equal match of a last part.
const LAST_PART_PENALTY: f64 = 0.01;

/// A hint such as `nearest fields: name, names`, or all of them when none is near.
pub fn hint<S: AsRef<str>>(wrong: &str, plural_noun: &str, names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<S> = names.into_iter().collect();
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let near = nearest(wrong, &names);
    match names.len() {
        0 => format!("there are no {plural_noun}"),
        _ if !near.is_empty() => format!("nearest {plural_noun}: {}", near.join(", ")),
        1..=MAX_LISTED => format!("{plural_noun}: {}", names.join(", ")),
        all => format!("{plural_noun}: {} and {} more", names[..MAX_LISTED].join(", "), all - MAX_LISTED),
    }
}

/// The few of `names` that resemble `wrong`, the closest first.
pub fn nearest<'a>(wrong: &str, names: &[&'a str]) -> Vec<&'a str> {
    let wrong = wrong.to_lowercase();
    let closeness = |name: &str| {
        let name = name.to_lowercase();
        let leaf = name.rsplit(['.', '/']).next().unwrap_or(&name);
        let contains = if wrong.len() >= MIN_CONTAINED_BYTES && name.contains(&wrong) {
            CONTAINING_CLOSENESS
        } else {
            0.0
        };
        let distance = |to| strsim::normalized_damerau_levenshtein(&wrong, to);
        distance(&name).max(distance(leaf) - LAST_PART_PENALTY).max(contains)
    };
    let mut scored: Vec<(f64, &str)> = names.iter().map(|name| (closeness(name), *name)).collect();
    scored.retain(|(score, _)| *score >= MIN_CLOSENESS);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MAX_NEAREST).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_names_come_first_and_far_ones_are_all_listed() {
        assert_eq!(hint("stauts", "fields", ["id", "status"]), "nearest fields: status");
        assert_eq!(hint("city", "fields", ["id", "address.city"]), "nearest fields: address.city");
        assert_eq!(hint("zzz", "fields", ["id", "status"]), "fields: id, status");
    }
}
