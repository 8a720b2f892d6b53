//! `pctx log DOC -q`: the passages of a document that match best, each under the anchor that reads it.

use serde_json::{Value, json};

use crate::answer::Answer;
use crate::document::{self, Document};
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;
use crate::text::{rank, units};

/// A few sentences or table rows: enough to judge a match, and several fit in one answer.
const PASSAGE_BYTES: usize = 400;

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

    /// The most matches of each query for which `size` stays within the budget.
    fn most(&self, budget: Budget, size: impl Fn(usize) -> usize) -> usize {
        let longest = self.queries.iter().map(|(_, matches)| matches.len()).max().unwrap_or(0);
        budget::largest(longest, |each| budget.holds(size(each)))
    }

    fn text_with(&self, each: usize) -> String {
        let mut text = String::new();
        for (query, matches) in &self.queries {
            let (all, shown) = (units::count(matches.len(), "matching passage"), matches.len().min(each));
            text += &match matches.len() {
                0 => format!("`{query}`: no match in {}\n", self.name),
                _ if shown < matches.len() => {
                    format!(
                        "`{query}`: {shown} of {all} (all with --budget 0); read on with cctx read {}#ANCHOR\n",
                        self.name
                    )
                }
                _ => format!("`{query}`: {all}; read on with cctx read {}#ANCHOR\n", self.name),
            };
            for Passage { anchor, text: passage, .. } in matches[..shown].iter().map(|at| &self.passages[*at])
            {
                text += &format!("#{anchor}\n{passage}\n");
            }
        }
        self.notes.iter().fold(text, |text, note| text + note + "\n")
    }

    fn json_with(&self, each: usize) -> Value {
        let hit = |at: &usize| {
            let Passage { anchor, title, text } = &self.passages[*at];
            json!({ "anchor": anchor, "title": title, "text": text })
        };
        let query = |(query, matches): &(String, Vec<usize>)| json!({ "query": query, "matches": matches.len(), "passages": matches.iter().take(each).map(hit).collect::<Value>() });
        json!({
            "source": self.name,
            "truncated": self.queries.iter().any(|(_, matches)| matches.len() > each),
            "notes": self.notes,
            "queries": self.queries.iter().map(query).collect::<Value>(),
        })
    }
}

impl Answer for Passages {
    fn text(&self, budget: Budget) -> String {
        self.text_with(self.most(budget, |each| self.text_with(each).len()))
    }

    fn json(&self, budget: Budget) -> Value {
        self.json_with(self.most(budget, |each| budget::json_size(&self.json_with(each))))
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
