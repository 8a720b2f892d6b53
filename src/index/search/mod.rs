//! Ranked search. Only `meaning` needs a model.
//!
//! Files are nominated by their words, by the names that they define, and by holding the query literally. The
//! passages of the best are then weighed. A hit's score is the chance of its file, times that of its passage there.

mod evidence;
mod exact;
mod hits;
mod meaning;
mod passages;
mod place;
mod query;
mod routes;
#[cfg(test)]
mod tests;
mod weights;
mod words;

use std::ops::ControlFlow;

use foldhash::HashMap;
use rayon::prelude::*;

use self::evidence::Evidence;
pub use self::evidence::Signals;
pub use self::exact::{Matches, rank_matches};
pub use self::hits::{Hit, Ranking};
pub use self::meaning::{fuse_with_meaning, hits_to_fuse, neighbours_to_rank, rank_by_meaning};
use self::passages::{Judge, Judged};
pub use self::place::Place;
pub use self::query::{MAX_QUERY_BYTES, Query};
use self::words::Scores;
use super::pattern::{Pattern, Scope, Syntax};
use super::symbols::{Field, FileId, View};
use crate::error::Result;
use crate::syntax::{Symbol, SymbolKind};
use crate::text::rank;

/// How many files beyond those wanted are opened, as their passages may lift them.
const CONTENDERS: usize = 6;
/// A short answer is the start of a longer one, up to this length.
const USUAL_LIMIT: usize = 10;
/// The files that define a name are compared by loading them, so only the likeliest are.
const MAX_DEFINERS: usize = 16;
/// Text that more files hold than this tells nothing about any of them.
const MAX_LITERAL_FILES: usize = 40;

/// The best `limit` places. A mistyped word of `query` gains the spellings that were found for it.
pub fn rank(
    view: &View,
    query: &mut Query,
    signals: Signals,
    scope: &Scope,
    limit: usize,
) -> Result<Ranking> {
    let evidence = Evidence::gather(view, query, signals)?;
    let scores = Scores::of(view, query, &evidence, scope);
    let (nominated, matching) = scores.ranking(limit.max(USUAL_LIMIT) + CONTENDERS);
    let defining = if signals == Signals::Text { Vec::new() } else { definers(view, query, &scores)? };
    let literal =
        if signals == Signals::Names { Vec::new() } else { holders(view, query, &evidence, &scores, scope) };
    let is_quotation = evidence.has_unknown_word || query.text.split_whitespace().count() > 3;
    let weight =
        |is_decisive: bool| if is_decisive { weights::DECISIVE_RANKING } else { weights::WEAK_RANKING };
    let files = |pins: &[(FileId, u32)]| pins.iter().map(|(file, _)| *file).collect::<Vec<_>>();
    let (literal_files, defining_files) = (files(&literal), files(&defining));
    let pins: HashMap<FileId, u32> =
        literal.into_iter().chain(defining.into_iter().filter(|_| query.is_name)).collect();
    let candidates = [&nominated[..], &literal_files, &defining_files].concat();
    let judge = Judge::new(view, query, &evidence, &scores, &candidates);
    let open = |file: FileId| judge.file(file, pins.get(&file).copied(), limit);
    let weigh = |file: &FileId| {
        let mut judged = open(*file)?;
        judged.count_users(view, &nominated[..nominated.len().min(USUAL_LIMIT)]).map(|()| judged)
    };
    let mut opened: Vec<Judged> = nominated.par_iter().map(weigh).collect::<Result<_>>()?;
    opened.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
    let by_words: Vec<FileId> = opened.iter().map(|judged| judged.file).collect();
    let fused = rank::fuse(&[
        (weights::BY_WORDS, &by_words),
        (weight(query.is_name), &defining_files),
        (weight(is_quotation) * weights::LITERAL_SHARE, &literal_files),
    ]);
    // Fusion gives only an order, so the chances of the files are dealt out again in that order.
    let chances: Vec<f32> =
        opened.iter().map(|judged| (judged.log_odds - opened[0].log_odds).exp()).collect();
    let mut ranked = Vec::new();
    for (position, (file, _)) in fused.iter().enumerate().take(limit) {
        let judged = match opened.iter().position(|judged| judged.file == *file) {
            Some(at) => opened.swap_remove(at),
            None => open(*file)?,
        };
        let is_decisive = pins.contains_key(file) && (query.is_name || is_quotation);
        let chance = chances.get(position).or(chances.last()).filter(|_| !is_decisive).map_or(1.0, |it| *it);
        ranked.push((*file, judged.into_passages(chance)));
    }
    let routes =
        if signals == Signals::Text { Vec::new() } else { routes::hits(view, &query.text, scope, limit)? };
    Ok(hits::first(hits::spread(hits::in_order(ranked)), matching.max(fused.len()), limit)
        .after(routes, limit))
}

/// The `k` best chunks by BM25 alone, each as its file, its number there and its score.
pub fn best_chunks(view: &View, query: &mut Query, k: usize) -> Result<Vec<(FileId, u32, f32)>> {
    let evidence = Evidence::gather(view, query, Signals::Text)?;
    let of_file = |file| {
        (0..).zip(&evidence.chunk_text[view.chunks(file)]).map(move |(chunk, score)| (file, chunk, *score))
    };
    let mut chunks: Vec<_> = view.files().flat_map(of_file).filter(|(.., score)| *score > 0.0).collect();
    chunks.sort_by(|a, b| b.2.total_cmp(&a.2));
    chunks.truncate(k);
    Ok(chunks)
}

/// The files that define a name in the query, each with the line of that definition.
fn definers(view: &View, query: &Query, scores: &Scores<'_>) -> Result<Vec<(FileId, u32)>> {
    let mut found: Vec<(f32, FileId, u32)> = Vec::new();
    for name in &query.names {
        let leaf = name.rsplit(['.', ':', '#', '>']).next().unwrap_or(name);
        let mut files = view.files_with(Field::Defines, &leaf.to_lowercase())?;
        files.retain(|file| scores.of_file(*file) > 0.0);
        files.sort_by(|a, b| scores.of_file(*b).total_cmp(&scores.of_file(*a)));
        for file in files.into_iter().take(MAX_DEFINERS) {
            let facts = view.facts(file)?;
            let fits = facts.symbols.iter().map(|symbol| (fit(symbol, name, leaf), symbol.name_line)).rev();
            let best = fits.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(fit, _)| *fit > 0.0);
            found.extend(
                best.filter(|(fit, _)| query.is_name || *fit >= weights::MIN_FIT_IN_SENTENCE)
                    .map(|(fit, line)| (fit * scores.of_file(file), file, line)),
            );
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = foldhash::HashSet::default();
    Ok(found
        .into_iter()
        .filter(|(_, file, _)| seen.insert(*file))
        .map(|(_, file, line)| (file, line))
        .collect())
}

/// From 0 to 1: how surely `symbol` is what someone who types `name` wants.
fn fit(symbol: &Symbol, name: &str, leaf: &str) -> f32 {
    let spelling = match &symbol.name {
        _ if symbol.answers_to(name) => 1.0,
        own if own == leaf => weights::OTHER_OWNER,
        own if own.eq_ignore_ascii_case(leaf) => weights::OTHER_CASE,
        _ => return 0.0,
    };
    spelling
        * match symbol.kind {
            kind if !kind.defines_its_name() => 0.0,
            _ if symbol.is_prototype => weights::PROTOTYPE,
            SymbolKind::Field | SymbolKind::Variant | SymbolKind::Heading => weights::MEMBER_OR_HEADING,
            SymbolKind::Method | SymbolKind::Type => weights::METHOD_OR_ALIAS,
            _ => 1.0,
        }
}

/// The files that hold the query as it is written, each with the first such line. The trigram index finds
/// what terms cannot: an exact message, signs, and a piece from the middle of a name.
fn holders(
    view: &View,
    query: &Query,
    evidence: &Evidence,
    scores: &Scores<'_>,
    scope: &Scope,
) -> Vec<(FileId, u32)> {
    let text = query.text.trim_matches(['"', '\'', '`']);
    let is_telling = evidence.has_unknown_word
        || query.concepts.is_empty()
        || text.split([' ', '.', ':', '/', '-']).count() > 2;
    let pattern = is_telling.then(|| Pattern::new(text, Syntax { regex: false, ignore_case: true }).ok());
    let Some(pattern) = pattern.flatten() else { return Vec::new() };
    let mut found = Vec::new();
    let first_line =
        |first: &mut Option<u32>, line: super::snapshot::Line<'_>| *first = first.or(Some(line.number));
    view.snapshot.search(&pattern, scope, first_line, |path, line| {
        found.extend(view.find(path).zip(line).filter(|(file, _)| !view.chunks(*file).is_empty()));
        if found.len() > MAX_LITERAL_FILES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if found.len() > MAX_LITERAL_FILES && found.iter().any(|(file, _)| scores.of_file(*file) > 0.0) {
        found.clear();
    }
    found.sort_by(|a, b| scores.of_file(b.0).total_cmp(&scores.of_file(a.0)));
    found
}
