//! The numbers of list items, which OpenDocument does not store.

use std::collections::HashMap;

use crate::document::numerals::numeral;
use crate::document::xml::{Element, Node};

#[derive(Default)]
pub struct Lists {
    /// The levels that are numbered, by their style and depth.
    levels: HashMap<(String, usize), Level>,
    /// For each series of lists that continue each other, its last number at each depth.
    numbers: Vec<Vec<Option<usize>>>,
    series_by_style: HashMap<String, usize>,
    series_by_id: HashMap<String, usize>,
}

struct Level {
    start: usize,
    /// As Word names it.
    format: &'static str,
}

impl Lists {
    /// With the list styles under `roots`. A later one replaces an earlier one of its name.
    pub fn new<'a, 'text: 'a>(roots: impl Iterator<Item = Node<'a, 'text>>) -> Self {
        let numbered = |level: Node<'_, '_>| {
            let format = match level.attr("num-format")? {
                "" => return None,
                "a" => "lowerLetter",
                "A" => "upperLetter",
                "i" => "lowerRoman",
                "I" => "upperRoman",
                _ => "decimal",
            };
            let place = (level.parent()?.attr("name")?.to_owned(), level.number("level")?.saturating_sub(1));
            Some((place, Level { start: level.number("start-value").unwrap_or(1), format }))
        };
        let levels =
            roots.flat_map(|root| root.all("list-level-style-number")).filter_map(numbered).collect();
        Self { levels, ..Self::default() }
    }

    /// Starts `list` and returns its series. A nested list has that of its `outer` one, at some depth.
    pub fn open(&mut self, list: Node<'_, '_>, style: &str, outer: Option<(usize, usize)>) -> usize {
        let continues = list.attr("continue-numbering") == Some("true");
        if let Some((series, depth)) = outer {
            if !continues && (list.attr("style-name").is_some() || list.prev_sibling_element().is_some()) {
                self.numbers[series].truncate(depth);
            }
            return series;
        }
        let earlier = match list.attr("continue-list") {
            Some(id) => self.series_by_id.get(id),
            None => self.series_by_style.get(style).filter(|_| continues),
        };
        let series = earlier.copied().unwrap_or_else(|| {
            self.numbers.push(Vec::new());
            self.numbers.len() - 1
        });
        self.series_by_style.insert(style.to_owned(), series);
        self.series_by_id.extend(list.attr("id").map(|id| (id.to_owned(), series)));
        series
    }

    /// Counts the item `entry`, and returns what stands before its text.
    pub fn marker(&mut self, entry: Node<'_, '_>, style: &str, series: usize, depth: usize) -> String {
        let (level, numbers) = (self.levels.get(&(style.to_owned(), depth)), &mut self.numbers[series]);
        let last = numbers.get(depth).copied().flatten();
        // An item that starts with a list only leads back into the item before it.
        let is_resumed =
            last.is_some() && entry.first_element_child().is_some_and(|first| first.name() == "list");
        if entry.name() != "list-item" || is_resumed {
            return " ".to_owned();
        }
        let next = last.map_or(level.map_or(1, |level| level.start), |last| last.saturating_add(1));
        let number = entry.number("start-value").unwrap_or(next);
        numbers.resize(depth, None);
        numbers.push(Some(number));
        level.map_or("-".to_owned(), |level| numeral(number as i64, level.format) + ".")
    }
}
