//! One score for each file, from all that its words and its path have in common with the query.

use foldhash::HashMap;
use rayon::prelude::*;

use super::evidence::Evidence;
use super::query::Query;
use super::weights;
use crate::index::pattern::Scope;
use crate::index::symbols::{FileId, Role, Summary, View};

/// Scoring fewer files takes less time than handing them to another thread.
const FILES_WORTH_SHARING: usize = 2048;

/// What a file's text has of the query.
#[derive(Clone, Copy)]
struct TextMatch {
    best_chunks: f32,
    whole_text: f32,
    best_names: f32,
}

pub struct Scores<'a> {
    view: &'a View,
    evidence: &'a Evidence,
    files: Vec<f32>,
}

impl<'a> Scores<'a> {
    pub fn of(view: &'a View, query: &Query, evidence: &'a Evidence, scope: &Scope) -> Self {
        let mut scores = Self { view, evidence, files: Vec::new() };
        let is_candidate = |file: FileId| {
            evidence.is_matched(file)
                && !view.chunks(file).is_empty()
                && (scope.is_everything() || scope.contains(view.path(file)))
        };
        let of_file = |file| is_candidate(file).then(|| scores.text_match(file));
        let matches: Vec<Option<TextMatch>> =
            view.files().into_par_iter().with_min_len(FILES_WORTH_SHARING).map(of_file).collect();
        let least = f32::MIN_POSITIVE;
        let mut best = TextMatch { best_chunks: least, whole_text: least, best_names: least };
        for own in matches.iter().flatten() {
            best.best_chunks = best.best_chunks.max(own.best_chunks);
            best.whole_text = best.whole_text.max(own.whole_text);
            best.best_names = best.best_names.max(own.best_names);
        }
        let score = |priors: &mut HashMap<Role, f32>, (at, own): (usize, Option<TextMatch>)| {
            let Some(own) = own else { return 0.0 };
            let Summary { terms, role, is_c_header } = view.summary(at as FileId);
            let text = weights::BEST_CHUNKS * own.best_chunks / best.best_chunks
                + weights::WHOLE_TEXT * own.whole_text / best.whole_text
                + weights::BEST_NAMES * own.best_names / best.best_names;
            let path = weights::FILE_NAME * evidence.file_name[at] + weights::FOLDER * evidence.folder[at];
            let length = weights::FILE_LENGTH * (terms.min(weights::MAX_COUNTED_TERMS) as f32).ln_1p();
            let header = if is_c_header { weights::C_HEADER } else { 1.0 };
            (text + path + length) * header * *priors.entry(role).or_insert_with(|| prior(role, query))
        };
        let each = matches.into_par_iter().with_min_len(FILES_WORTH_SHARING).enumerate();
        scores.files = each.map_init(HashMap::default, score).collect();
        scores
    }

    pub fn of_file(&self, file: FileId) -> f32 {
        self.files[file as usize]
    }

    pub fn of_chunks(&self, file: FileId) -> impl Iterator<Item = f32> {
        let Evidence { chunk_text, chunk_names, .. } = self.evidence;
        let both = chunk_text[self.view.chunks(file)].iter().zip(&chunk_names[self.view.chunks(file)]);
        both.map(|(text, names)| text + weights::NAMES_IN_CHUNK * names)
    }

    /// The best `most` of the files that match at all, and how many match.
    pub fn ranking(&self, most: usize) -> (Vec<FileId>, usize) {
        let mut files: Vec<FileId> = self.view.files().filter(|file| self.of_file(*file) > 0.0).collect();
        let order = |a: &FileId, b: &FileId| self.of_file(*b).total_cmp(&self.of_file(*a)).then(a.cmp(b));
        let total = files.len();
        if most < total {
            files.select_nth_unstable_by(most, order);
            files.truncate(most);
        }
        files.sort_unstable_by(order);
        (files, total)
    }

    fn text_match(&self, file: FileId) -> TextMatch {
        let mut highest = [0.0; weights::CHUNKS_BY_RANK.len()];
        let consider = |mut score: f32| {
            if highest.last().is_some_and(|least| score > *least) {
                for kept in &mut highest {
                    if score > *kept {
                        std::mem::swap(kept, &mut score);
                    }
                }
            }
        };
        let (evidence, chunks) = (self.evidence, self.view.chunks(file));
        // Most files have no name that matches, and reading their zeros is half of the work.
        let names = if evidence.has_matching_name[file as usize] {
            self.of_chunks(file).for_each(consider);
            &evidence.chunk_names[chunks]
        } else {
            evidence.chunk_text[chunks].iter().copied().for_each(consider);
            &[]
        };
        TextMatch {
            best_chunks: highest
                .iter()
                .zip(weights::CHUNKS_BY_RANK)
                .map(|(score, weight)| score * weight)
                .sum(),
            whole_text: self.evidence.file_text[file as usize],
            best_names: names.iter().copied().fold(0.0, f32::max),
        }
    }
}

/// What a file of this role is worth, unless the query asks for such files.
pub(super) fn prior(role: Role, query: &Query) -> f32 {
    let asked_by: &[&str] = match role {
        Role::Code => &[],
        Role::Docs => &["doc", "readme", "guide", "changelog"],
        Role::Example => &["example", "bench", "demo", "sample"],
        Role::Test => &["test", "fixture", "mock"],
        Role::Data => &["yaml", "toml", "workflow", "manifest"],
        Role::Vendored => &["vendor"],
        Role::Generated => &["generated"],
    };
    if query.mentions(asked_by) { weights::ROLE_ASKED_FOR } else { weights::of_role(role) }
}
