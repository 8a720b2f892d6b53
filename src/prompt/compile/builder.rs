//! Builds the outline from Markdown blocks: splits prose into sentences, and gives each unit its parent.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues;
use super::outline::{Piece, Rank, Unit};
use crate::document::markdown;
use crate::prompt::blocks::{Block, BlockKind};
use crate::prompt::protect::Masked;
use crate::prompt::{MIN_WRAP_WIDTH, loading, markers, pattern};

pub fn units(source: &str, blocks: &[Block]) -> Vec<Unit> {
    let mut kept =
        markers::kept_ranges(source).into_iter().map(|range| whole_lines(source, range)).peekable();
    let mut builder = Builder::default();
    let mut at = 0;
    for block in blocks {
        let mut range = block.range.clone();
        if let Some(stretch) = kept.next_if(|stretch| stretch.start < range.end) {
            builder.add_definitions(source, at..stretch.start.max(at));
            range = stretch.start.min(range.start).max(at)..stretch.end.max(range.end);
            while let Some(next) = kept.next_if(|next| next.start < range.end) {
                range.end = range.end.max(next.end);
            }
            // A block that the stretch only reaches into is taken whole.
            let last = blocks.iter().take_while(|other| other.range.start < range.end).last();
            range.end = last.map_or(range.end, |last| range.end.max(last.range.end));
            let unit = Unit::new(BlockKind::Html, range.clone(), &source[range.clone()]);
            builder.add(Unit { is_verbatim: true, ..unit }, 0);
        } else if range.start >= at {
            builder.add_definitions(source, at..range.start);
            builder.add(unit_of(source, block), block.depth);
        }
        at = at.max(range.end);
    }
    builder.add_definitions(source, at..source.len());
    let headings = markdown::headings(source);
    for unit in builder.units.iter_mut().filter(|unit| unit.level().is_some()) {
        let before = headings.partition_point(|heading| heading.start <= unit.range.start);
        unit.anchor = headings[..before].last().map(|heading| heading.anchor.clone());
    }
    builder.units
}

fn whole_lines(source: &str, range: Range<usize>) -> Range<usize> {
    let start = source[..range.start].rfind('\n').map_or(0, |end| end + 1);
    start..source[range.end..].find('\n').map_or(source.len(), |end| range.end + end)
}

fn unit_of(source: &str, block: &Block) -> Unit {
    static WRAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"[ \t\\]*\n[ \t]*(?:>[ \t]*)*"));
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\*\*[^*]{1,60}(?:[:.]\*\*|\*\*:|\*\* [-–—])\s+|^\*\*[^*]{1,60}\*\*\n"));
    let text = &source[block.range.clone()];
    let mut unit = Unit::new(block.kind.clone(), block.range.clone(), text);
    unit.is_verbatim = block.kind == BlockKind::FrontMatter;
    if unit.is_prose() {
        // A new line that starts a new thought stays one; the others were only wrapped.
        let unwrapped = WRAP.replace_all(text, |wrap: &regex::Captures<'_>| {
            let (before, after) = (&text[..wrap.get_match().start()], &text[wrap.get_match().end()..]);
            let is_short = before.rsplit('\n').next().is_some_and(|line| line.len() < MIN_WRAP_WIDTH);
            let starts_anew = !after.starts_with(char::is_lowercase) && is_short;
            if starts_anew || after.starts_with("**") { "\n" } else { " " }
        });
        let label = LABEL.find(&unwrapped).map_or("", |label| label.as_str());
        let piece = |sentence: &Masked<'_>| {
            let text = sentence.restored();
            let imports = loading::imports_in_prose(&text).next().is_some();
            Piece { rank: if imports { Rank::Rule } else { Rank::Reference }, text }
        };
        unit.pieces = Masked::new(&unwrapped[label.len()..]).sentences().iter().map(piece).collect();
        unit.label = label.to_owned();
    }
    unit
}

/// A paragraph that is bold from end to end, which people write in place of a heading.
fn is_bold_line(unit: &Unit) -> bool {
    static BOLD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\W{0,3}\*\*(?:[^*.]{1,80}\*\*|[^*]{1,80}(?::\*\*|\*\*:))$"));
    unit.kind == BlockKind::Paragraph && BOLD.is_match(unit.text().trim_end())
}

/// The scopes that are open at the current block.
#[derive(Default)]
struct Builder {
    units: Vec<Unit>,
    headings: Vec<usize>,
    bold_line: Option<usize>,
    /// The last paragraph outside any list.
    paragraph: Option<usize>,
    items: Vec<usize>,
    /// A numbered step whose own list follows without indentation.
    step: Option<usize>,
    table_header: Option<usize>,
}

impl Builder {
    fn add(&mut self, mut unit: Unit, depth: usize) {
        let index = self.units.len();
        self.items.truncate(if matches!(unit.kind, BlockKind::Item(_)) {
            depth.saturating_sub(1)
        } else {
            depth
        });
        if let Some(level) = unit.level() {
            self.headings.retain(|open| self.units[*open].level() < Some(level));
        }
        let opens_scope = unit.level().is_some() || (depth == 0 && is_bold_line(&unit));
        let is_paragraph = depth == 0 && unit.kind == BlockKind::Paragraph;
        if opens_scope || unit.is_verbatim {
            (self.bold_line, self.paragraph) = (None, None);
        }
        // A paragraph announces at most the next paragraph, but all of a list, table or code block.
        let lead_in = self.paragraph.filter(|paragraph| {
            let lead_in = &self.units[*paragraph];
            let is_sentence = lead_in.text().trim_end().ends_with(['.', '!']);
            match is_paragraph {
                true => paragraph + 1 == index && lead_in.is_lead_in(),
                false => lead_in.is_lead_in() || !is_sentence || cues::sets_condition(&lead_in.text()),
            }
        });
        // Markdown ends an item before code or a list that is not indented, but its author did not.
        let announcing_item = index.checked_sub(1).filter(|last| {
            let last = &self.units[*last];
            matches!(last.kind, BlockKind::Item(_)) && cues::plain(&last.text()).ends_with(':')
        });
        if unit.kind == BlockKind::Item(None) && depth == 1 {
            let is_step = |item: &usize| matches!(self.units[*item].kind, BlockKind::Item(Some(_)));
            self.step = announcing_item.filter(is_step).or(self.step);
        } else if depth == 0 || (depth == 1 && matches!(unit.kind, BlockKind::Item(_))) {
            self.step = None;
        }
        let owner = announcing_item.filter(|_| matches!(unit.kind, BlockKind::Code { .. }));
        let header =
            self.table_header.filter(|_| matches!(unit.kind, BlockKind::Row { is_header: false, .. }));
        let scopes = [
            header,
            owner,
            self.items.last().copied(),
            self.step,
            lead_in,
            self.bold_line,
            self.headings.last().copied(),
        ];
        unit.parent = scopes.into_iter().flatten().next();
        match unit.kind {
            BlockKind::Heading(_) => self.headings.push(index),
            BlockKind::Paragraph if opens_scope => self.bold_line = Some(index),
            BlockKind::Paragraph if is_paragraph => self.paragraph = Some(index),
            BlockKind::Item(_) => self.items.push(index),
            BlockKind::Row { is_header: true, .. } => self.table_header = Some(index),
            _ => {}
        }
        self.units.push(unit);
    }

    /// Link definitions are the one kind of text that the parser reports no block for.
    fn add_definitions(&mut self, source: &str, gap: Range<usize>) {
        if source[gap.clone()].contains("]:") {
            let start = gap.end - source[gap.clone()].trim_start().len();
            self.add(Unit::new(BlockKind::Html, start..gap.end, ""), 0);
        }
    }
}
