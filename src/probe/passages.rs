//! `pctx log DOC -q`: the passages of a document that match best, each under the anchor that reads it.

use serde::Serialize;
use serde_json::Value;

use crate::answer::{self, Answer, fit};
use crate::document::{self, Document};
use crate::text::budget::Budget;
use crate::text::scrub::Scrubber;
use crate::text::{rank, units};

/// A few sentences or table rows: enough to judge a match, and several fit in one answer.
const PASSAGE_BYTES: usize = 400;

#[derive(Serialize)]
struct Passage {
    anchor: String,
    title: String,
    text: String,
}

pub struct Passages {
    name: String,
    notes: Vec<String>,
    passages: Vec<Passage>,
    /// Each query with its matches, best first.
    queries: Vec<(String, Vec<usize>)>,
}

#[derive(Serialize)]
struct PassagesJson<'a> {
    source: &'a str,
    truncated: bool,
    notes: &'a [String],
    queries: Vec<QueryJson<'a>>,
}

#[derive(Serialize)]
struct QueryJson<'a> {
    query: &'a str,
    matches: usize,
    passages: Vec<&'a Passage>,
}

impl Passages {
    pub fn search(name: &str, document: Document, queries: &[String], scrubber: &Scrubber) -> Self {
        let mut passages = Vec::new();
        for part in &document.parts {
            let (anchor, title) = (scrubber.text(&part.anchor), scrubber.text(&part.title));
            let texts = split(&scrubber.text(&part.text));
            passages.extend(texts.into_iter().map(|text| Passage {
                anchor: anchor.to_string(),
                title: title.to_string(),
                text,
            }));
        }
        let ranked =
            |query: &String| (query.clone(), rank::rank(query, passages.iter().map(|passage| &passage.text)));
        let queries = queries.iter().map(ranked).collect();
        Self { name: name.to_owned(), notes: document.notes, passages, queries }
    }

    fn most_matches(&self) -> usize {
        self.queries.iter().map(|(_, matches)| matches.len()).max().unwrap_or(0)
    }

    fn text_with(&self, each: usize) -> String {
        let mut text = String::new();
        let path = crate::text::shell::path_argument(&self.name);
        for (query, matches) in &self.queries {
            let (all, shown) = (units::count(matches.len(), "matching passage"), matches.len().min(each));
            text += &match matches.len() {
                0 => format!("`{query}`: no match in {}\n", self.name),
                _ if shown < matches.len() => {
                    format!(
                        "`{query}`: {shown} of {all} (all with --budget 0); read on with cctx read {path}#ANCHOR\n"
                    )
                }
                _ => format!("`{query}`: {all}; read on with cctx read {path}#ANCHOR\n"),
            };
            for Passage { anchor, text: passage, .. } in matches[..shown].iter().map(|at| &self.passages[*at])
            {
                text += &format!("#{anchor}\n{passage}\n");
            }
        }
        self.notes.iter().fold(text, |text, note| text + note + "\n")
    }

    fn json_with(&self, each: usize) -> Value {
        let queries = self.queries.iter().map(|(query, matches)| QueryJson {
            query,
            matches: matches.len(),
            passages: matches.iter().take(each).map(|at| &self.passages[*at]).collect(),
        });
        answer::to_json(&PassagesJson {
            source: &self.name,
            truncated: self.most_matches() > each,
            notes: &self.notes,
            queries: queries.collect(),
        })
    }
}

impl Answer for Passages {
    fn text(&self, budget: Budget) -> String {
        fit::rows(self.most_matches(), budget, |each| self.text_with(each))
    }

    fn json(&self, budget: Budget) -> Value {
        fit::rows(self.most_matches(), budget, |each| self.json_with(each))
    }

    fn status(&self) -> u8 {
        u8::from(self.queries.iter().all(|(_, matches)| matches.is_empty()))
    }
}

/// Consecutive lines, gathered up to the size of a passage.
fn split(text: &str) -> Vec<String> {
    let mut passages: Vec<String> = Vec::new();
    for line in document::wrapped(text, PASSAGE_BYTES).lines().filter(|line| !line.trim().is_empty()) {
        match passages.last_mut().filter(|last| last.len() + line.len() < PASSAGE_BYTES) {
            Some(last) => last.extend(["\n", line]),
            None => passages.push(line.to_owned()),
        }
    }
    passages
}
