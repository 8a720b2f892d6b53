//! Keeps units whole: a rule takes along its scope, its list and the code that completes it.

use super::cues::{self, CUES};
use super::outline::{Piece, Rank, Unit, ancestors, lists};
use crate::prompt::blocks::BlockKind;

/// Code that only illustrates a rule stands up to this size.
const MAX_ILLUSTRATION_LINES: usize = 3;
/// Code without which a rule says nothing stands up to this size. Longer code is marked as left out.
const MAX_COMPLETION_LINES: usize = 25;
/// A sentence this short, such as "No exceptions.", takes its subject from the one before.
const MAX_FRAGMENT_WORDS: usize = 4;

pub fn complete(units: &mut [Unit]) {
    // Each step can give the others more to do, and ranks only ever rise.
    loop {
        let before = count_rules(units);
        units.iter_mut().filter(|unit| unit.is_prose()).for_each(complete_paragraph);
        complete_openings(units);
        complete_lists(units);
        complete_announcements(units);
        if count_rules(units) == before {
            break;
        }
    }
    keep_scope_statements(units);
    keep_summaries(units);
}

fn count_rules(units: &[Unit]) -> usize {
    units.iter().flat_map(|unit| &unit.pieces).filter(|piece| piece.rank == Rank::Rule).count()
}

/// A sentence needs the one that it leans on, the one that says where it holds, and the one that limits or ends it.
fn complete_paragraph(unit: &mut Unit) {
    if unit.pieces.len() < 2 {
        return;
    }
    let plains: Vec<String> = unit.pieces.iter().map(|piece| cues::plain(&piece.text)).collect();
    let mut best_later = Rank::Reference;
    for at in (1..plains.len()).rev() {
        let rank = unit.pieces[at].rank;
        best_later = best_later.min(rank);
        let before = &plains[at - 1];
        // The first sentence gives the subject of the others.
        if at == 1 || before.ends_with(':') || cues::names_scope(before) {
            unit.pieces[at - 1].raise(best_later);
        } else if leans_back(&plains[at]) {
            unit.pieces[at - 1].raise(rank);
        }
    }
    for at in 1..plains.len() {
        if CUES.exception.is_in(&plains[at]) || plains[at - 1].ends_with(':') {
            let rank = unit.pieces[at - 1].rank;
            unit.pieces[at].raise(rank);
        }
    }
}

fn leans_back(plain: &str) -> bool {
    CUES.refers_back.is_in(plain) || plain.split(' ').count() <= MAX_FRAGMENT_WORDS
}

/// A rule that opens a paragraph may lean on the paragraph before, whose first sentence gives the subject.
fn complete_openings(units: &mut [Unit]) {
    for index in 1..units.len() {
        let leans = |first: &Piece| first.rank == Rank::Rule && leans_back(&cues::plain(&first.text));
        if units[index - 1..=index].iter().all(|unit| unit.kind == BlockKind::Paragraph)
            && units[index].label.is_empty()
            && units[index].pieces.first().is_some_and(leans)
        {
            units[index - 1].raise_first(Rank::Rule);
        }
    }
}

/// The `<summary>` of a folded part is its heading, so it and the part's end stand with any rule inside.
fn keep_summaries(units: &mut [Unit]) {
    let mut open = Vec::new();
    for index in 0..units.len() {
        let html = if units[index].kind == BlockKind::Html { units[index].text() } else { String::new() };
        if html.contains("<summary") {
            open.push(index);
        }
        if html.contains("</details>")
            && let Some(start) = open.pop()
            && units[start..index].iter().any(Unit::has_rule)
        {
            units[start].raise_first(Rank::Rule);
            units[index].raise_first(Rank::Rule);
        }
    }
}

/// Steps, and the items after a lead-in, mean something only together. So do those of a list that is mostly rules.
fn complete_lists(units: &mut [Unit]) {
    let mut holds_rule: Vec<bool> = units.iter().map(Unit::has_rule).collect();
    for index in (0..units.len()).rev() {
        if let Some(parent) = units[index].parent.filter(|_| holds_rule[index]) {
            holds_rule[parent] = true;
        }
    }
    for list in lists(units) {
        let first = &units[list[0]];
        if !matches!(first.kind, BlockKind::Item(_)) {
            continue;
        }
        let is_announced = first.parent.is_some_and(|parent| units[parent].is_prose());
        let is_one_unit = is_announced || matches!(first.kind, BlockKind::Item(Some(_)));
        let rules = list.iter().filter(|item| holds_rule[**item]).count();
        let stated = list.iter().filter(|item| units[**item].has_rule()).count();
        if (is_one_unit && rules > 0) || stated * 2 >= list.len() {
            for item in list.into_iter().filter(|item| !holds_rule[*item]) {
                units[item].raise_first(Rank::Rule);
            }
        }
    }
}

/// What follows a rule that ends by announcing it.
fn complete_announcements(units: &mut [Unit]) {
    for index in 0..units.len() {
        let Some(lead_in) = units[index].parent.map(|parent| &units[parent]) else { continue };
        let Some(last) = lead_in.pieces.last().filter(|last| lead_in.is_prose() && last.rank == Rank::Rule)
        else {
            continue;
        };
        let is_announced = lead_in.is_lead_in();
        let stands = match &units[index].kind {
            BlockKind::Code { language, body } => {
                let plain = cues::plain(&last.text);
                let is_needed =
                    is_announced && (CUES.unfinished.is_in(&plain) || cues::is_shell(language, body));
                let lines = body.lines().filter(|line| !line.trim().is_empty()).count();
                lines <= if is_needed { MAX_COMPLETION_LINES } else { MAX_ILLUSTRATION_LINES }
            }
            _ => is_announced && units[index].is_prose() && cues::demands(&cues::plain(&last.text)),
        };
        if stands {
            units[index].raise_first(Rank::Rule);
        }
    }
}

/// A paragraph that says where the rest of its section holds stands with any rule after it.
fn keep_scope_statements(units: &mut [Unit]) {
    // For each unit, the last one under it that has a rule.
    let mut last_rule = vec![0; units.len()];
    let mut last_of_file = 0;
    for index in (0..units.len()).filter(|index| units[*index].has_rule()) {
        ancestors(units, index).for_each(|scope| last_rule[scope] = index);
        last_of_file = index;
    }
    for index in 0..units.len() {
        let heading = ancestors(units, index).find(|scope| units[*scope].level().is_some());
        let unit = &mut units[index];
        if unit.kind != BlockKind::Paragraph || heading.map_or(last_of_file, |at| last_rule[at]) <= index {
            continue;
        }
        if cues::names_scope(&cues::plain(&unit.label)) {
            unit.raise_first(Rank::Rule);
        }
        for piece in unit.pieces.iter_mut().filter(|piece| cues::names_scope(&cues::plain(&piece.text))) {
            piece.raise(Rank::Rule);
        }
    }
}
