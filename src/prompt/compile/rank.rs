//! Decides which pieces are rules. On doubt a piece is one: a kept fact costs tokens, a lost rule costs more.

use std::sync::LazyLock;

use regex::Regex;

use super::cues::{self, CUES};
use super::outline::{Rank, Unit, ancestors};
use crate::prompt::blocks::BlockKind;
use crate::prompt::language::Language;
use crate::prompt::pattern;
use crate::prompt::protect::Masked;

/// A longer shell block is a procedure, not a list of everyday commands.
const MAX_COMMAND_LINES: usize = 25;
/// A line this short names what stands under it, as a heading does.
const MAX_TITLE_WORDS: usize = 5;
/// A lead-in this short only labels what follows: "Good example:".
const MAX_CAPTION_WORDS: usize = 3;
/// The same for one that opens with a verb: "Use cases:" is a caption, and "Create a Dockerfile:" an order.
const MAX_VERB_CAPTION_WORDS: usize = 2;
/// A cell this short, such as "Required" or a cross, is a value in a table of facts.
const MAX_VALUE_WORDS: usize = 2;

/// What the scope of a unit says about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// Its items are rules, however they are worded.
    Binding,
    Neutral,
    /// A word that elsewhere limits states a fact there.
    Descriptive,
}

pub fn assign(units: &mut [Unit], language: Language) {
    for index in 0..units.len() {
        let scope = scope_of(units, index);
        let whole = match &units[index].kind {
            _ if units[index].is_verbatim => Rank::Rule,
            BlockKind::Paragraph | BlockKind::Item(_) => {
                let lists_commands = lists_commands(units, index);
                rank_sentences(&mut units[index], scope, language, lists_commands);
                continue;
            }
            BlockKind::Heading(_) => heading_rank(units, index),
            BlockKind::Row { is_header: false, .. } => row_rank(units, index, scope),
            BlockKind::Code { language, body } => code_rank(units, index, language, body),
            BlockKind::Html => html_rank(&units[index].text()),
            _ => Rank::Reference,
        };
        units[index].pieces[0].rank = whole;
    }
    units.iter_mut().for_each(lift_rules_from_code);
}

fn scope_of(units: &[Unit], index: usize) -> Scope {
    for (distance, ancestor) in ancestors(units, index).enumerate() {
        let unit = &units[ancestor];
        // A file's title names its subject ("Go style guide") and says nothing of each line.
        if unit.level() == Some(1) && unit.parent.is_none() && distance > 0 {
            break;
        }
        let last = unit.pieces.last();
        let words = cues::plain(&(unit.label.clone() + last.map_or("", |piece| &piece.text)));
        let is_title = unit.level().is_some() || words.split(' ').count() <= MAX_TITLE_WORDS;
        let announces_rule = unit.is_lead_in() && last.is_some_and(|piece| piece.rank == Rank::Rule);
        if distance == 0 && unit.is_prose() && (announces_rule || unit.is_lead_in() && cues::binds(&words)) {
            return Scope::Binding;
        } else if (is_title || unit.is_lead_in()) && CUES.binding_scope.is_in(&words) {
            return if distance <= 1 { Scope::Binding } else { Scope::Neutral };
        } else if is_title && CUES.descriptive_scope.is_in(&words) {
            return Scope::Descriptive;
        } else if (is_title && CUES.reference_scope.is_in(&words))
            || (unit.is_lead_in() && CUES.advice.is_in(&words))
        {
            return Scope::Neutral;
        }
    }
    Scope::Neutral
}

fn rank_sentences(unit: &mut Unit, scope: Scope, language: Language, lists_commands: bool) {
    let label = cues::plain(&unit.label);
    let is_item = matches!(unit.kind, BlockKind::Item(_));
    let is_lead_in = unit.is_lead_in() && unit.pieces.len() == 1 && !unit.text().contains('`');
    let whole = cues::plain(&unit.text());
    let max_words = if cues::is_order(&whole) { MAX_VERB_CAPTION_WORDS } else { MAX_CAPTION_WORDS };
    let is_short = whole.split(' ').count() <= max_words;
    let is_caption = is_lead_in && is_short && !CUES.unfinished.is_in(&whole);
    let plains: Vec<String> = unit.pieces.iter().map(|piece| cues::plain(&piece.text)).collect();
    for (at, (piece, plain)) in unit.pieces.iter_mut().zip(&plains).enumerate() {
        let is_bound =
            at == 0 && ((scope == Scope::Binding && is_item && !is_lead_in) || cues::binds(&label));
        // In a language without cues, any sentence may be a rule.
        let is_foreign = language.of_sentence(&Masked::new(&piece.text).text) == Language::Other;
        let rank = match sentence_rank(plain, scope) {
            _ if is_link(&piece.text) => Rank::Reference,
            _ if is_caption => Rank::Reference,
            _ if is_bound || is_foreign => Rank::Rule,
            Rank::Reference
                if at == 0 && label.contains(' ') && cues::is_order(label.trim_end_matches(':')) =>
            {
                Rank::Rule
            }
            Rank::Advice | Rank::Reference if has_command(&piece.text, lists_commands) => Rank::Command,
            rank => rank,
        };
        piece.raise(rank);
    }
}

/// A title with its address, however much the title sounds like an order.
fn is_link(text: &str) -> bool {
    static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\**\[[^\]]*\]\([^)]*\)\W*$"));
    LINK.is_match(text)
}

fn sentence_rank(plain: &str, scope: Scope) -> Rank {
    if CUES.binding.is_in(plain) || (scope != Scope::Descriptive && CUES.limiting.is_in(plain)) {
        Rank::Rule
    } else if CUES.pointer.is_in(plain) {
        Rank::Reference
    } else if CUES.advice.is_in(plain) {
        Rank::Advice
    } else if cues::is_order(plain) {
        Rank::Rule
    } else {
        Rank::Reference
    }
}

/// A heading may be the rule itself, with only its example below.
fn heading_rank(units: &[Unit], index: usize) -> Rank {
    static STATES_RULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(^|[:.] )\W*(use|keep|no|avoid|prefer) \S|\b(never|always|must|should|do not|don't) \S")
    });
    let title = cues::plain(&units[index].text());
    let names_fault =
        units[index].parent.is_some_and(|parent| CUES.faults_scope.is_in(&units[parent].text()));
    let is_rule = (names_fault || STATES_RULE.is_match(&title)) && !CUES.reference_scope.is_in(&title);
    if is_rule { Rank::Rule } else { Rank::Reference }
}

fn row_rank(units: &[Unit], index: usize, scope: Scope) -> Rank {
    let text = units[index].text();
    let is_rule = |cell: &str| {
        let cell = cues::plain(cell);
        cell.split(' ').count() > MAX_VALUE_WORDS && cues::binds(&cell)
    };
    if scope == Scope::Binding || text.split('|').any(is_rule) {
        Rank::Rule
    } else if has_command(&text, lists_commands(units, index)) {
        Rank::Command
    } else {
        Rank::Reference
    }
}

fn code_rank(units: &[Unit], index: usize, language: &str, body: &str) -> Rank {
    let lines: Vec<&str> = body.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_shell =
        (language.is_empty() || cues::is_shell(language, body)) && lines.len() <= MAX_COMMAND_LINES;
    let in_list = lists_commands(units, index);
    if is_shell && lines.iter().any(|line| is_command(line, in_list)) {
        Rank::Command
    } else {
        Rank::Reference
    }
}

/// Prompts use tags of their own as scopes, and the text between them is not parsed as Markdown.
fn html_rank(html: &str) -> Rank {
    static LAYOUT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^\s*(<!--|$|</?(a|br|details|div|h\d|img|p|picture|summary|table|t[dhr]|examples?)\b)")
    });
    let has_rule = html.lines().any(|line| cues::binds(&cues::plain(&line.replace("<!--", ""))));
    if has_rule || !LAYOUT.is_match(html) { Rank::Rule } else { Rank::Reference }
}

fn lists_commands(units: &[Unit], index: usize) -> bool {
    let heading =
        ancestors(units, index).map(|ancestor| &units[ancestor]).filter(|unit| unit.level() > Some(1));
    heading.take(2).any(|heading| CUES.command_scope.is_in(&heading.text()))
}

fn has_command(text: &str, in_list: bool) -> bool {
    text.split('`').skip(1).step_by(2).any(|code| code.contains(' ') && is_command(code, in_list))
}

fn is_command(line: &str, in_list: bool) -> bool {
    CUES.program.is_in(line) && (in_list || CUES.everyday_command.is_in(line))
}

/// A comment in an example can be the only place where a rule is written.
fn lift_rules_from_code(unit: &mut Unit) {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)(?:^|\s)(?://+|#|--) \W*((?:\w+: )?(?:(?i:never|always|do not|don't)|[^\n]*\bMUST)\b(?: [^\s]+){3,})",
        )
    });
    if let (BlockKind::Code { body, .. }, Rank::Reference) =
        (&unit.kind, unit.pieces.first().map_or(Rank::Rule, |p| p.rank))
    {
        let rules = RULE.captures_iter(body).map(|found| format!("{}\n", &found[1]));
        unit.pieces.extend(rules.map(|text| super::outline::Piece { text, rank: Rank::Rule }));
    }
}
