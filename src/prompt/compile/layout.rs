//! Writes the standing file for a choice of pieces, and says what became of each unit.

use std::collections::HashMap;

use serde::Serialize;

use super::check::GAP;
use super::outline::{Rank, Unit, ancestors, lists};
use super::{cues, output};
use crate::prompt::blocks::BlockKind;
use crate::text::terminal::flatten;
use crate::text::{shell, tokens};

/// With more sections to point to, one line that explains the gap mark costs less than a command for each.
const MAX_SPELLED_POINTERS: usize = 3;
/// A rest with this many times the bytes of its pointer has more tokens too, so they need not be counted.
const MAX_REST_TO_POINTER_BYTES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Kept,
    /// A repeat of a rule that is kept.
    Merged,
    OnDemand,
    /// It stands in a path-scoped rule file.
    Moved,
}

/// Which pieces stand, beside the rules.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    /// So many of the commands and then of the advice, in the order of the source.
    pub extras: usize,
    /// One pointer to the table of contents in place of one for each section.
    pub has_short_index: bool,
}

pub struct Layout<'a> {
    units: &'a [Unit],
    source_name: &'a str,
    /// For each unit, the heading whose index line leads to it.
    topics: Vec<Option<usize>>,
    /// Commands, then advice, as positions of a unit and of its piece.
    extras: Vec<(usize, usize)>,
}

pub struct Standing {
    pub text: String,
    pub fates: Vec<Fate>,
}

/// What is shown of one unit.
#[derive(Default, Clone)]
struct Shown {
    pieces: Vec<bool>,
    is_scope: bool,
    is_merged: bool,
    /// The other scopes that state the same rule.
    also: Vec<String>,
    /// What it announces is left out, or it is the first of the items or rows that a shown list lacks.
    has_gap: bool,
}

impl Shown {
    fn is_visible(&self) -> bool {
        !self.is_merged && (self.is_scope || self.pieces.contains(&true))
    }
}

impl<'a> Layout<'a> {
    pub fn new(units: &'a [Unit], source_name: &'a str) -> Self {
        let count = |level: &u8| units.iter().filter(|unit| unit.level() == Some(*level)).count();
        let topic_level = (1..=6).find(|level| count(level) > 1).unwrap_or(6);
        let topic = |index: usize| {
            let headings = || {
                [index].into_iter().chain(ancestors(units, index)).filter(|at| units[*at].level().is_some())
            };
            headings().find(|at| units[*at].level() <= Some(topic_level)).or(headings().last())
        };
        let mut extras = Vec::new();
        for rank in [Rank::Command, Rank::Advice] {
            for (index, unit) in units.iter().enumerate() {
                extras.extend(
                    (0..unit.pieces.len()).filter(|at| unit.pieces[*at].rank == rank).map(|at| (index, at)),
                );
            }
        }
        Self { units, source_name, topics: (0..units.len()).map(topic).collect(), extras }
    }

    pub fn extras(&self, up_to: Rank) -> usize {
        self.extras.partition_point(|(unit, piece)| self.units[*unit].pieces[*piece].rank <= up_to)
    }

    pub fn anchor(&self, unit: usize) -> Option<&str> {
        self.units[self.topics[unit]?].anchor.as_deref()
    }

    pub fn write(&self, choice: Choice) -> Standing {
        let mut shown = self.choose(choice);
        let mut pointers = self.pointers(&mut shown, choice);
        self.merge_duplicates(&mut shown);
        let mut text = String::new();
        let has_front_matter = self.units.first().is_some_and(|unit| unit.kind == BlockKind::FrontMatter);
        if has_front_matter {
            text += &format!("{}\n", self.units[0].text());
        }
        text += &format!("{}\n", output::marker(self.source_name));
        if choice.has_short_index && !pointers.is_empty() {
            text += &format!("Details and examples: {}\n", self.command("toc"));
            pointers.clear();
        } else if let Some(what) = pointers.remove(&None) {
            let last = self.units.iter().take_while(|unit| unit.level().is_none()).count();
            let anchor = if last < self.units.len() { "toc" } else { "" };
            text += &format!("For opening {what}: {}\n", self.command(anchor));
        }
        pointers.keys().flatten().for_each(|topic| shown[*topic].is_scope = true);
        if pointers.len() > MAX_SPELLED_POINTERS {
            let anchors = pointers.keys().flatten().filter_map(|topic| self.anchor(*topic));
            let shortest = anchors.min_by_key(|anchor| (anchor.len(), *anchor));
            let command = self.command(shortest.unwrap_or_default());
            text += &format!("{GAP} marks text left out. Read it by its heading, as in {command}\n");
            pointers.drain().filter_map(|(topic, _)| topic).for_each(|topic| shown[topic].has_gap = true);
        }
        self.show_scopes(&mut shown);
        self.mark_gaps(&mut shown);
        for (index, shown) in shown.iter().enumerate().skip(usize::from(has_front_matter)) {
            if shown.is_visible() || shown.has_gap {
                self.write_unit(&mut text, index, shown, pointers.get(&Some(index)).copied());
            }
        }
        let fate = |(unit, shown): (&Unit, &Shown)| match shown.is_visible() {
            _ if shown.is_merged => Fate::Merged,
            true if matches!(unit.kind, BlockKind::Code { .. }) && !shown.pieces[0] => Fate::OnDemand,
            true => Fate::Kept,
            false => Fate::OnDemand,
        };
        Standing {
            text: text.trim_end().to_owned() + "\n",
            fates: self.units.iter().zip(&shown).map(fate).collect(),
        }
    }

    fn choose(&self, choice: Choice) -> Vec<Shown> {
        let rules = |unit: &Unit| unit.pieces.iter().map(|piece| piece.rank == Rank::Rule).collect();
        let mut shown: Vec<Shown> = self
            .units
            .iter()
            .map(|unit| Shown { pieces: rules(unit), is_scope: !unit.note.is_empty(), ..Shown::default() })
            .collect();
        self.extras[..choice.extras].iter().for_each(|(unit, piece)| shown[*unit].pieces[*piece] = true);
        shown
    }

    /// For each topic with something left out, what that is. A rest smaller than its pointer is shown instead.
    fn pointers(&self, shown: &mut [Shown], choice: Choice) -> HashMap<Option<usize>, &'static str> {
        let mut scoped = shown.to_vec();
        self.show_scopes(&mut scoped);
        let mut rests: HashMap<Option<usize>, Vec<(usize, usize)>> = HashMap::new();
        for (index, unit) in self.units.iter().enumerate().filter(|(_, unit)| unit.kind != BlockKind::Divider)
        {
            let is_bare_topic = self.topics[index] == Some(index);
            let missing = (0..unit.pieces.len()).filter(|at| !is_bare_topic && !scoped[index].pieces[*at]);
            missing.for_each(|at| rests.entry(self.topics[index]).or_default().push((index, at)));
        }
        let mut pointers = HashMap::new();
        let is_spelled = !choice.has_short_index && rests.len() <= MAX_SPELLED_POINTERS;
        for (topic, rest) in rests {
            let text = |(unit, piece): &(usize, usize)| self.units[*unit].pieces[*piece].text.as_str();
            let is_code =
                |(unit, _): &&(usize, usize)| matches!(self.units[*unit].kind, BlockKind::Code { .. });
            let bytes: usize = rest.iter().map(|piece| text(piece).len()).sum();
            let command = self.command(topic.and_then(|topic| self.anchor(topic)).unwrap_or_default());
            let is_small = is_spelled
                && rest.iter().all(|piece| !text(piece).is_empty())
                && bytes < command.len() * MAX_REST_TO_POINTER_BYTES
                && tokens::count(&rest.iter().map(text).collect::<String>()) <= tokens::count(&command);
            if is_small {
                rest.iter().for_each(|(unit, piece)| shown[*unit].pieces[*piece] = true);
            } else {
                let code_bytes: usize = rest.iter().filter(is_code).map(|piece| text(piece).len()).sum();
                pointers.insert(topic, if code_bytes * 2 > bytes { "examples" } else { "details" });
            }
        }
        pointers
    }

    /// A rule stated twice stands once, and names the second scope where that is shorter than the rule.
    fn merge_duplicates(&self, shown: &mut [Shown]) {
        let mut first_seen: HashMap<String, usize> = HashMap::new();
        for (index, unit) in self.units.iter().enumerate() {
            let has_children = self.units.get(index + 1).is_some_and(|next| next.parent == Some(index));
            let is_step = matches!(unit.kind, BlockKind::Item(Some(_)));
            let is_announced = unit.parent.is_some_and(|parent| self.units[parent].is_prose());
            let needs_its_place = has_children || is_step || is_announced || unit.is_restored;
            if !unit.is_prose() || needs_its_place || !shown[index].is_visible() {
                continue;
            }
            let text = self.prose(index, &shown[index]);
            let first = *first_seen.entry(duplicate_key(&text)).or_insert(index);
            if first == index {
                continue;
            }
            let known: Vec<usize> = ancestors(self.units, first).collect();
            let own = ancestors(self.units, index).take_while(|scope| !known.contains(scope));
            let mut path: Vec<String> = own.map(|scope| scope_name(&self.units[scope])).collect();
            path.reverse();
            let path = path.join(" > ");
            if unit.parent == self.units[first].parent {
                shown[index].is_merged = true;
            } else if !path.is_empty() && path.len() + " also under ".len() < text.len() {
                shown[index].is_merged = true;
                shown[first].also.push(path);
            }
        }
    }

    /// No list, heading or lead-in may look complete when it is not.
    fn mark_gaps(&self, shown: &mut [Shown]) {
        for list in lists(self.units) {
            let is_missing = |item: &&usize| !shown[**item].is_visible() && !shown[**item].is_merged;
            if let Some(first) = list.iter().find(is_missing)
                && list.iter().any(|item| shown[*item].is_visible())
            {
                shown[*first].has_gap = true;
            }
        }
        let mut shows_content = vec![false; self.units.len()];
        for (unit, _) in self.units.iter().zip(&*shown).filter(|(_, shown)| shown.is_visible()) {
            unit.parent.into_iter().for_each(|parent| shows_content[parent] = true);
        }
        for next in 1..self.units.len() {
            let is_emptied_heading = self.units[next - 1].level().is_some()
                && self.units[next].parent == Some(next - 1)
                && self.units[next].kind != BlockKind::Divider
                && !shows_content[next - 1];
            if is_emptied_heading && shown[next - 1].is_visible() {
                shown[next - 1].has_gap = true;
            }
            let is_there = match self.units[next].kind {
                BlockKind::Code { .. } => shown[next].pieces[0],
                _ => shown[next].is_visible() || shown[next].has_gap,
            };
            let lead_in = &self.units[next - 1];
            let is_open =
                self.units[next].parent == Some(next - 1) && shown[next - 1].pieces.last() == Some(&true);
            if !is_there && is_open && lead_in.is_prose() && lead_in.is_lead_in() {
                shown[next - 1].has_gap = true;
            }
        }
    }

    /// Shows whatever a shown unit stands under: a list item whole, a paragraph by its announcing sentence.
    fn show_scopes(&self, shown: &mut [Shown]) {
        for index in (0..self.units.len()).rev() {
            let unit = &self.units[index];
            if shown[index].is_scope {
                let skipped =
                    if unit.kind == BlockKind::Paragraph { unit.pieces.len().saturating_sub(1) } else { 0 };
                shown[index].pieces[skipped..].fill(true);
            }
            if let Some(parent) = unit.parent.filter(|_| shown[index].is_visible()) {
                shown[parent].is_scope = true;
            }
        }
    }

    fn write_unit(&self, text: &mut String, index: usize, shown: &Shown, pointer: Option<&str>) {
        let unit = &self.units[index];
        let depth = ancestors(self.units, index).filter(|scope| self.units[*scope].is_prose()).count();
        let indent = "  ".repeat(depth.saturating_sub(1));
        let gap = if shown.has_gap { format!(" {GAP}") } else { String::new() };
        let lines = match &unit.kind {
            _ if unit.is_verbatim => format!("\n{}\n", unit.text()),
            BlockKind::Heading(level) => {
                let pointer = match (pointer, unit.anchor.as_deref()) {
                    _ if !unit.note.is_empty() => format!(" ({})", unit.note),
                    (Some(what), Some(anchor)) => format!(" ({what}: {})", self.command(anchor)),
                    _ => gap,
                };
                format!("{} {}{pointer}", "#".repeat((*level).into()), unit.text())
            }
            BlockKind::Row { .. } if !shown.is_visible() => format!("|{GAP}|"),
            BlockKind::Row { is_header: true, cells } => {
                format!("\n{}\n|{}", unit.text(), "-|".repeat(cells.len()))
            }
            BlockKind::Code { .. } if shown.pieces[0] => unit.pieces[0].text.clone(),
            BlockKind::Paragraph | BlockKind::Item(_) | BlockKind::Code { .. } => {
                let marker = match unit.kind {
                    BlockKind::Item(Some(number)) => format!("{number}. "),
                    // Directly under a heading, a line of its own is as clear and a token cheaper.
                    _ if depth == 0 => String::new(),
                    _ => "- ".to_owned(),
                };
                let also = Some(shown.also.join("; ")).filter(|also| !also.is_empty());
                let also = also.map(|also| format!(" (also under {also})")).unwrap_or_default();
                if shown.is_visible() {
                    format!("{indent}{marker}{}{also}{gap}", self.prose(index, shown))
                } else {
                    format!("{indent}{marker}{GAP}")
                }
            }
            _ => unit.text(),
        };
        // Without a blank line, Markdown reads a plain line as part of the list, table or tag above it.
        let above = text.trim_end_matches('\n').rsplit('\n').next().unwrap_or_default();
        let continues =
            |line: &str| line.starts_with(['-', ' ', '|', '<']) || line.starts_with(char::is_numeric);
        if continues(above) && !continues(&lines) && !text.ends_with("\n\n") {
            text.push('\n');
        }
        *text += if text.ends_with("\n\n") { lines.trim_start_matches('\n') } else { &lines };
        text.push('\n');
    }

    fn prose(&self, index: usize, shown: &Shown) -> String {
        let unit = &self.units[index];
        let pieces = unit.pieces.iter().zip(&shown.pieces).filter(|(_, is_shown)| **is_shown);
        let text: String = pieces.map(|(piece, _)| piece.text.as_str()).collect();
        format!("{}{text}", unit.label).trim_end().to_owned()
    }

    fn command(&self, anchor: &str) -> String {
        let target = format!("{}#{anchor}", self.source_name);
        let target = target.trim_end_matches('#');
        // An anchor is a slug, and its `#` starts no comment inside a word.
        let is_plain = shell::quote(self.source_name) == self.source_name;
        format!("`cctx read {}`", if is_plain { target.to_owned() } else { shell::quote(target) })
    }
}

/// Equal for two wordings that differ only in case, emphasis, spacing or the final stop. Code is exact.
pub fn duplicate_key(text: &str) -> String {
    let fold = |(at, part): (usize, &str)| match at % 2 {
        0 => flatten(&part.to_lowercase().replace('*', "")),
        _ => format!("`{part}`"),
    };
    text.trim_end().trim_end_matches(['.', '!']).split('`').enumerate().map(fold).collect()
}

fn scope_name(unit: &Unit) -> String {
    let text = unit.text();
    let name = if text.contains('`') { text } else { cues::plain(&text) };
    name.trim_end().trim_end_matches(':').to_owned()
}
