//! Turns an instruction file into a small standing one: its rules and commands, and pointers to the rest.

mod builder;
mod check;
mod cues;
mod layout;
mod links;
mod outline;
mod output;
mod path_rules;
mod rank;
#[cfg(test)]
mod tests;
mod whole;

use std::path::Path;

use serde::Serialize;

use self::check::Lost;
use self::layout::{Choice, Layout, Standing};
pub use self::layout::{Fate, duplicate_key};
use self::links::Rebase;
use self::outline::{Rank, Unit};
pub use self::output::{RuleFile, RuleFolder, Target};
use super::blocks::{self, BlockKind};
use super::compress;
use super::language::Language;
use crate::document::markdown;
use crate::error::{Error, Result};
use crate::text::{budget, tokens};

/// How often the check may send the compiler back: for sentences, then for their whole paragraphs.
const RESTORING_ROUNDS: usize = 2;

#[derive(Default, Clone, Copy)]
pub struct Options<'a> {
    pub max_tokens: Option<usize>,
    /// Without it, imports and links stay as they are written and no section moves.
    pub places: Option<Places<'a>>,
}

/// Where the source is, and where the result goes.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub root: &'a Path,
    pub source: &'a Path,
    /// Without one, the text is written for a file in the root.
    pub out: Option<&'a Path>,
    /// The folders that take path-scoped rules, if sections are to move there.
    pub rule_folders: &'a [RuleFolder],
}

/// Consecutive source lines with one fate. Together the stretches cover every line once.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Stretch {
    pub start: usize,
    pub end: usize,
    pub fate: Fate,
    /// The section that holds them.
    pub anchor: Option<String>,
}

#[derive(Debug)]
pub struct Compiled {
    pub text: String,
    pub rule_files: Vec<RuleFile>,
    pub stretches: Vec<Stretch>,
    /// The sentences that the check did not find, and that stand because of it.
    pub restored: usize,
    /// Everyday commands that the token limit left on demand.
    pub commands_left_out: usize,
}

/// `source_name` is the path by which `cctx read` finds the source.
pub fn compile(source: &str, source_name: &str, options: Options<'_>) -> Result<Compiled> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let blocks = blocks::parse(&source);
    let language = Language::of_document(&source, &blocks);
    let mut units = builder::units(&source, &blocks);
    rank::assign(&mut units, language);
    let compiler = Compiler { source: &source, source_name, language };
    let (root, folders) = options.places.map_or((Path::new(""), &[][..]), |it| (it.root, it.rule_folders));
    let rebase_to = |output: &Path| options.places.map(|it| Rebase::new(root, it.source, output));
    let sections = if folders.is_empty() { Vec::new() } else { path_rules::sections(&units, root) };
    let (mut rule_files, mut placed, mut restored) = (Vec::new(), Vec::new(), 0);
    let mut stays = vec![true; units.len()];
    for section in sections {
        let heading = section.units.start;
        let above: Vec<usize> = outline::ancestors(&units, heading).collect();
        let belongs = |index| section.units.contains(&index) || above.contains(&index);
        let part = compiler.compile(&units, belongs, None, None)?;
        let anchor = units[heading].anchor.clone().unwrap_or_default();
        let mut files: Vec<RuleFile> =
            folders.iter().map(|it| it.file(&anchor, &section.globs, &part.text)).collect();
        for file in &mut files {
            if let Some(rebase) = rebase_to(&root.join(&file.path)) {
                file.text = rebase.apply(&file.text);
            }
        }
        // A client without such rules still learns where they are.
        units[heading].note = format!("for {}, follow {}", section.globs.join(" "), files[0].path);
        stays[heading + 1..section.units.end].fill(false);
        for mut unit in part.placed.into_iter().filter(|unit| unit.start > units[heading].range.start) {
            unit.fate = if unit.fate == Fate::Kept { Fate::Moved } else { unit.fate };
            placed.push(unit);
        }
        rule_files.extend(files);
        restored += part.restored;
    }
    let in_root = root.join("AGENTS.md");
    let rebase = rebase_to(options.places.and_then(|it| it.out).unwrap_or(&in_root));
    let standing = compiler.compile(&units, |index| stays[index], options.max_tokens, rebase.as_ref())?;
    placed.extend(standing.placed);
    placed.sort_by_key(|unit| unit.start);
    Ok(Compiled {
        text: standing.text,
        rule_files,
        stretches: account(&source, &placed),
        restored: restored + standing.restored,
        commands_left_out: standing.commands_left_out,
    })
}

struct Compiler<'a> {
    source: &'a str,
    source_name: &'a str,
    language: Language,
}

/// One file of the result.
struct Part {
    text: String,
    placed: Vec<Placed>,
    restored: usize,
    commands_left_out: usize,
}

/// What became of the unit that starts at this byte.
struct Placed {
    start: usize,
    fate: Fate,
    anchor: Option<String>,
}

impl Compiler<'_> {
    /// Compiles those of `all` that belong to one file, checks the text, and restores what the check misses.
    fn compile(
        &self,
        all: &[Unit],
        belongs: impl Fn(usize) -> bool,
        max_tokens: Option<usize>,
        rebase: Option<&Rebase>,
    ) -> Result<Part> {
        let mut written = outline::select(all, &belongs);
        whole::complete(&mut written);
        let mut units = written.clone();
        units.iter_mut().for_each(|unit| self.shorten(unit));
        let is_wanted = |at| !all.is_empty() && belongs(outline::unit_at(all, at));
        // The least that may stand is checked first, so that a limit is held against all the rules.
        let mut restored = 0;
        for round in 0..RESTORING_ROUNDS {
            let layout = Layout::new(&units, self.source_name);
            let least = layout.write(Choice { extras: 0, has_short_index: true });
            let lost = check::lost(self.source, &least.text, is_wanted);
            if lost.is_empty() {
                break;
            }
            restored = restored.max(lost.len());
            for Lost { at, sentence, .. } in &lost {
                let index = outline::unit_at(&written, *at);
                restore(&mut units[index], &written[index], (round == 0).then_some(sentence.as_str()));
            }
            whole::complete(&mut units);
        }
        let layout = Layout::new(&units, self.source_name);
        let write = |choice| {
            let mut standing = layout.write(choice);
            let lost = check::lost(self.source, &standing.text, is_wanted);
            append(&mut standing.text, &lost);
            // After the check, which looks for the source's words, and before the tokens are counted.
            if let Some(rebase) = rebase {
                standing.text = rebase.apply(&standing.text);
            }
            standing
        };
        let commands = layout.extras(Rank::Command);
        let choice = match max_tokens {
            Some(limit) => fill(&layout, limit, |choice| tokens::count(&write(choice).text))?,
            None => Choice { extras: commands, has_short_index: false },
        };
        let Standing { text, fates } = write(choice);
        let mut placed = Vec::new();
        for (index, (unit, fate)) in units.iter().zip(fates).enumerate() {
            placed.push(Placed {
                start: unit.range.start,
                fate,
                anchor: layout.anchor(index).map(str::to_owned),
            });
        }
        Ok(Part { text, placed, restored, commands_left_out: commands.saturating_sub(choice.extras) })
    }

    fn shorten(&self, unit: &mut Unit) {
        let short = |text: &str| {
            let short = compress::prose(text.trim_end(), self.language);
            if short.is_empty() { text.to_owned() } else { short + &text[text.trim_end().len()..] }
        };
        match &unit.kind {
            _ if unit.is_verbatim => {}
            BlockKind::Heading(_) => {
                unit.pieces[0].text = compress::without_markup(&unit.text()).replace('\n', " ");
            }
            BlockKind::Row { cells, .. } => {
                let cells: Vec<String> =
                    cells.iter().map(|cell| short(self.source[cell.clone()].trim())).collect();
                unit.pieces[0].text = format!("|{}|", cells.join("|"));
            }
            BlockKind::Code { language, body } => unit.pieces[0].text = markdown::fenced(language, body),
            BlockKind::Paragraph | BlockKind::Item(_) => {
                let is_redundant = matches!(&unit.pieces[..], [only]
                    if only.rank == Rank::Rule && cues::is_redundant_label(&unit.label, &only.text));
                unit.label = if is_redundant { String::new() } else { compress::without_markup(&unit.label) };
                for piece in &mut unit.pieces {
                    piece.text = short(piece.text.strip_prefix("[ ] ").unwrap_or(&piece.text));
                }
            }
            _ => {}
        }
    }
}

/// Makes `unit` stand in the words in which it was `written`: the pieces that hold `sentence`, or else all.
fn restore(unit: &mut Unit, written: &Unit, sentence: Option<&str>) {
    let holds = |text: &str| {
        sentence.is_some_and(|sentence| text.contains(sentence) || sentence.contains(text.trim()))
    };
    let is_located = written.pieces.iter().any(|piece| holds(&piece.text));
    let is_label = !written.label.is_empty() && holds(&written.label);
    if is_label || matches!(unit.kind, BlockKind::Code { .. }) {
        unit.raise_first(Rank::Rule);
    } else {
        for (piece, original) in unit.pieces.iter_mut().zip(&written.pieces) {
            if holds(&original.text) || !is_located {
                piece.raise(Rank::Rule);
                piece.text.clone_from(&original.text);
            }
        }
    }
    unit.label.clone_from(&written.label);
    unit.is_restored = true;
}

/// What is lost even then is in Markdown that the compiler and the check read differently. It goes last, with its scope.
fn append(text: &mut String, lost: &[Lost]) {
    if !lost.is_empty() {
        *text += "\n# Further rules\n";
    }
    for Lost { sentence, scope, .. } in lost {
        let scope = if scope.is_empty() { String::new() } else { format!("(under {}) ", scope.join(" > ")) };
        *text += &format!("- {scope}{sentence}\n");
    }
}

/// The most that fits: rules, then commands, then the index by section, then advice.
fn fill(layout: &Layout<'_>, limit: usize, tokens_of: impl Fn(Choice) -> usize) -> Result<Choice> {
    let size = |extras, has_short_index| tokens_of(Choice { extras, has_short_index });
    let commands = layout.extras(Rank::Command);
    if size(commands, false) <= limit {
        let advice = layout.extras(Rank::Advice) - commands;
        let extras = commands + budget::largest(advice, |n| size(commands + n, false) <= limit);
        return Ok(Choice { extras, has_short_index: false });
    }
    let (short, full) = (size(0, true), size(0, false));
    let needed = short.min(full).min(size(commands, false));
    if needed > limit {
        return Err(Error::user(format!(
            "the rules alone need {needed} tokens, more than --max-tokens {limit}"
        ))
        .hint(format!("give --max-tokens {needed} or more, or remove rules from the source")));
    }
    let has_short_index = short <= full;
    Ok(Choice { extras: budget::largest(commands, |n| size(n, has_short_index) <= limit), has_short_index })
}

/// Each line takes the fate of the last unit that starts on or before it.
fn account(source: &str, units: &[Placed]) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut line_end = 0;
    for (line, text) in (1..).zip(source.split_inclusive('\n')) {
        line_end += text.len();
        let unit = units.get(units.partition_point(|unit| unit.start < line_end).saturating_sub(1));
        let (fate, anchor) = unit.map_or((Fate::Kept, None), |unit| (unit.fate, unit.anchor.as_deref()));
        match stretches.last_mut() {
            Some(last) if last.fate == fate && last.anchor.as_deref() == anchor => last.end = line,
            _ => stretches.push(Stretch { start: line, end: line, fate, anchor: anchor.map(str::to_owned) }),
        }
    }
    stretches
}
