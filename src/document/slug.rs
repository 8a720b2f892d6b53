//! Heading anchors as GitHub makes them.

use std::collections::HashMap;

/// Lower case, with a hyphen for each space and without punctuation or symbols, in any script.
pub fn slug(title: &str) -> String {
    let keep = |c: char| match c {
        ' ' => Some('-'),
        '-' | '_' => Some(c),
        _ => (c.is_alphanumeric() || is_mark(c)).then_some(c),
    };
    title.trim().to_lowercase().chars().filter_map(keep).collect()
}

/// Combining marks, such as a decomposed accent or a Thai tone, are part of their word.
fn is_mark(c: char) -> bool {
    let is_format = matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{206f}' | '\u{feff}');
    !is_format && unicode_width::UnicodeWidthChar::width(c) == Some(0)
}

/// The anchors of one document. A repeated one gets `-1`, `-2` and so on.
#[derive(Debug, Default)]
pub struct Slugs {
    repeats: HashMap<String, usize>,
}

impl Slugs {
    pub fn of_title(&mut self, title: &str) -> String {
        let slug = slug(title);
        self.unique(if slug.is_empty() { "section" } else { &slug })
    }

    pub fn unique(&mut self, wanted: &str) -> String {
        let mut anchor = wanted.to_owned();
        while self.repeats.contains_key(&anchor) {
            let repeats = self.repeats.entry(wanted.to_owned()).or_default();
            *repeats += 1;
            anchor = format!("{wanted}-{repeats}");
        }
        self.repeats.insert(anchor.clone(), 0);
        anchor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_match_github_in_any_script() {
        let titles = ["Build & Test (v1.2)", "설치 방법", "Überblick_2", "🚀 Go", "हिन्दी", "ที่นี่"];
        let expected = ["build--test-v12", "설치-방법", "überblick_2", "-go", "हिन्दी", "ที่นี่"];
        assert_eq!(titles.map(slug), expected);
    }

    #[test]
    fn repeats_are_numbered_and_never_collide() {
        let mut slugs = Slugs::default();
        assert_eq!(["A", "A 1", "A", "A"].map(|title| slugs.of_title(title)), ["a", "a-1", "a-2", "a-3"]);
    }
}
