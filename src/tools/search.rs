//! `search`: the places that best answer a question, each with its citation and the line that says most.

use std::fmt::Write;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::call::Dialect;
use super::citation::{LinesJson, PlaceJson, best_line, citation};
use super::gaps::{self, CoverageJson};
use super::job::Job;
use super::ranked::{Args, Basis, Found};
use super::schema::{LIMIT, PATHS, ROOT, Schema, Takes, parameter};
use super::tool::Tool;
use crate::answer::{self, Answer, fit};
use crate::error::Result;
use crate::index::search::{Hit, Matches, Place, Query};
use crate::index::symbols::{Gaps, Role};
use crate::text::budget::{Budget, clip_around};
use crate::text::units;

const DEFAULT_LIMIT: usize = 10;
const QUOTE_BYTES: usize = 160;

#[derive(Debug)]
pub struct Hits {
    rows: Vec<Row>,
    files: usize,
    matches: Option<Matches>,
    basis: Basis,
    limit: usize,
    gaps: Gaps,
    dialect: Dialect,
}

#[derive(Debug)]
struct Row {
    path: String,
    role: Role,
    hit: Hit,
    /// The line outside the signature that has most of the query.
    quote: Option<(u32, String)>,
}

pub struct Search;

impl Tool for Search {
    const NAME: &'static str = "search";
    const ABOUT: &'static str = "Find code by what it does, ranked";
    const EXAMPLES: &'static [&'static str] = &["cctx search 'where are failed requests retried'"];
    const SCHEMA: Option<Schema> = Some(Schema {
        description: "Ranked places for a question, name or route. pack: with code, callers, callees.",
        parameters: &[&[
            parameter("query", Takes::Text),
            parameter(
                "mode",
                Takes::OneOf(&["auto", "text", "symbol", "literal", "regex", "semantic", "hybrid"]),
            ),
            parameter("pack", Takes::OtherTool),
            PATHS,
            LIMIT,
            ROOT,
        ]],
        unlisted: &[&[parameter("glob", Takes::Text)]],
        required: &["query"],
        is_core: true,
    });
    type Args = Args;
    type Answer<'a> = Hits;

    fn run(job: &Job<'_>, args: &Args) -> Result<Hits> {
        let Found { view, query, ranking, matches, basis, limit } = args.find(job, DEFAULT_LIMIT)?;
        let row = |hit: Hit| {
            let entry = view.entry(hit.file);
            let quote = view.text(hit.file).and_then(|text| quote(&text, &hit.place, &query));
            Row { path: entry.path.clone(), role: entry.role, hit, quote }
        };
        let rows = ranking.hits.into_par_iter().map(row).collect();
        Ok(Hits {
            rows,
            files: ranking.files,
            matches,
            basis,
            limit,
            gaps: view.gaps,
            dialect: job.call.dialect,
        })
    }
}

fn quote(text: &str, place: &Place, query: &Query) -> Option<(u32, String)> {
    let (number, line) = best_line(text, place, query)?;
    let first_match =
        query.pattern.as_ref().and_then(|pattern| pattern.matches_in(line.trim()).into_iter().next());
    Some((number, clip_around(line.trim(), first_match.map_or(0, |it| it.start), QUOTE_BYTES).into_owned()))
}

impl Hits {
    fn headline(&self, shown: usize) -> String {
        let unread = match self.matches.map_or(0, |matches| matches.unread_files) {
            0 => String::new(),
            files => format!("; {} could not be read", units::count(files, "file")),
        };
        if self.rows.is_empty() && self.matches.is_some() {
            let (notice, mode) = (gaps::notice(self.gaps, false), self.dialect.argument("mode", "auto"));
            return format!("no line matches, with this case{unread}{notice}; {mode} searches by words");
        } else if self.rows.is_empty() {
            return gaps::nothing_found(self.gaps, self.dialect);
        }
        let more = match shown {
            _ if shown < self.rows.len() => {
                format!("; all {} with {}", self.rows.len(), self.dialect.argument("budget", 0))
            }
            _ if self.has_more() => format!("; more with {}", self.dialect.name("limit")),
            _ => String::new(),
        };
        let among = match self.matches {
            Some(Matches { lines, .. }) => {
                format!(
                    "for {} in {}",
                    units::count(lines, "matching line"),
                    units::count(self.files, "file")
                )
            }
            // Something is always nearest, so these are not called matches.
            None if matches!(self.basis, Basis::Meaning) => "by meaning".to_owned(),
            None if matches!(self.basis, Basis::Both) => {
                format!("by words and meaning; the words are in {}", units::count(self.files, "file"))
            }
            None => format!("in {}", units::count(self.files, "matching file")),
        };
        format!("best {shown} {among}{more}{unread}{}", gaps::notice(self.gaps, false))
    }

    /// Whether the limit left out a matching file, or a place that `also` names.
    fn has_more(&self) -> bool {
        let files: foldhash::HashSet<_> = self.rows.iter().map(|row| row.hit.file).collect();
        self.rows.len() == self.limit
            && (matches!(self.basis, Basis::Meaning | Basis::Both)
                || files.len() < self.files
                || self.rows.iter().any(|row| !row.hit.also.is_empty()))
    }
}

impl Row {
    fn text(&self) -> String {
        let Self { path, hit, .. } = self;
        let mut text = citation(path, &hit.place);
        if let Some(symbol) = &hit.place.symbol {
            let _ = write!(text, " {}", symbol.title());
        }
        if let Some((number, line)) = &self.quote {
            let label = if hit.place.chunk.anchor.is_some() { String::new() } else { format!("{number}: ") };
            let _ = write!(text, "\n  {label}{line}");
        }
        let other = |place: &Place| {
            let name = place.symbol.as_ref().map_or("", |symbol| &symbol.name);
            format!("{} {name}", citation("", place).trim_start_matches(':')).trim_end().to_owned()
        };
        if !hit.also.is_empty() {
            let _ = write!(text, "\n  also {}", hit.also.iter().map(other).collect::<Vec<_>>().join(", "));
        }
        text + "\n"
    }

    fn json(&self) -> HitJson<'_> {
        HitJson {
            place: PlaceJson::of(&self.path, &self.hit.place),
            role: self.role,
            quote: self.quote.as_ref().map(|(line, text)| QuoteJson { line: *line, text }),
            also: self.hit.also.iter().map(LinesJson::of).collect(),
        }
    }
}

#[derive(Serialize)]
struct HitsJson<'a> {
    hits: Vec<HitJson<'a>>,
    files: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    matching_lines: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unread_files: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    words_only: Option<String>,
    truncated: bool,
    coverage: CoverageJson,
}

#[derive(Serialize)]
struct HitJson<'a> {
    #[serde(flatten)]
    place: PlaceJson<'a>,
    role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    quote: Option<QuoteJson<'a>>,
    also: Vec<LinesJson>,
}

#[derive(Serialize)]
struct QuoteJson<'a> {
    line: u32,
    text: &'a str,
}

impl Answer for Hits {
    fn text(&self, budget: Budget) -> String {
        let notice = gaps::words_only_notice(self.basis.words_only());
        let render = |shown| {
            self.rows[..shown]
                .iter()
                .fold(self.headline(shown) + &notice + "\n", |text, row| text + &row.text())
        };
        fit::rows(self.rows.len(), budget, render)
    }

    fn json(&self, budget: Budget) -> Value {
        let render = |shown: usize| {
            answer::to_json(&HitsJson {
                hits: self.rows[..shown].iter().map(Row::json).collect(),
                files: self.files,
                matching_lines: self.matches.map(|matches| matches.lines),
                unread_files: self.matches.map(|matches| matches.unread_files),
                words_only: self.basis.words_only().map(gaps::reason),
                truncated: shown < self.rows.len(),
                coverage: self.gaps.into(),
            })
        };
        fit::rows(self.rows.len(), budget, render)
    }

    fn status(&self) -> u8 {
        u8::from(self.rows.is_empty())
    }
}
