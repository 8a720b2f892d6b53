//! One score for each file, from all that its words and its path have in common with the query.

use foldhash::HashMap;

use super::evidence::Evidence;
use super::query::Query;
use crate::index::pattern::Scope;
use crate::index::symbols::{FileId, Role, View};

/// What the best chunk and the next two add to a file's score. A subject usually takes several.
const LEADING_CHUNKS: [f32; 3] = [1.0, 0.7, 0.5];
/// The weight in a chunk's score of the names that it defines, beside its text.
const NAMES_IN_CHUNK: f32 = 0.5;
/// The weights of a file's leading chunks, its whole text and its best names, each as a share of the best
/// file's. They and the three below were fitted to the benchmark's queries, and rounded.
const TEXT_WEIGHTS: [f32; 3] = [4.5, 3.0, 1.0];
const FILE_NAME_WEIGHT: f32 = 2.0;
const FOLDER_WEIGHT: f32 = 2.0;
/// For each factor of e in a file's length: stubs and re-exports match as well as what they stand for.
const SUBSTANCE_WEIGHT: f32 = 0.2;
const MAX_SUBSTANCE_TERMS: u32 = 30_000;
/// A C header repeats the names of the file that does the work.
const HEADER_PRIOR: f32 = 0.65;

pub struct Scores<'a> {
    view: &'a View,
    evidence: &'a Evidence,
    files: Vec<f32>,
}

impl<'a> Scores<'a> {
    pub fn of(view: &'a View, query: &Query, evidence: &'a Evidence, scope: &Scope) -> Self {
        let mut scores = Self { view, evidence, files: vec![0.0; view.files().len()] };
        let is_candidate = |file: &FileId| {
            evidence.is_matched(*file) && !view.chunks(*file).is_empty() && scope.contains(view.path(*file))
        };
        let signals: Vec<(FileId, [f32; 3])> =
            view.files().filter(is_candidate).map(|file| (file, scores.signals(file))).collect();
        let best = signals.iter().fold([f32::MIN_POSITIVE; 3], |best, (_, own)| {
            std::array::from_fn(|nth| best[nth].max(own[nth]))
        });
        let mut priors = HashMap::default();
        for (file, own) in signals {
            let (at, entry) = (file as usize, view.entry(file));
            let text: f32 = (0..3).map(|nth| TEXT_WEIGHTS[nth] * own[nth] / best[nth]).sum();
            let path = FILE_NAME_WEIGHT * evidence.file_name[at] + FOLDER_WEIGHT * evidence.folder[at];
            let substance = SUBSTANCE_WEIGHT * (view.length(file).min(MAX_SUBSTANCE_TERMS) as f32).ln_1p();
            let header = if entry.language == "c" && entry.path.ends_with(".h") { HEADER_PRIOR } else { 1.0 };
            let prior = *priors.entry(entry.role).or_insert_with(|| prior(entry.role, query));
            scores.files[at] = (text + path + substance) * header * prior;
        }
        scores
    }

    pub fn of_file(&self, file: FileId) -> f32 {
        self.files[file as usize]
    }

    pub fn of_chunks(&self, file: FileId) -> impl Iterator<Item = f32> {
        let Evidence { chunk_text, chunk_names, .. } = self.evidence;
        self.view.chunks(file).map(|at| chunk_text[at] + NAMES_IN_CHUNK * chunk_names[at])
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

    /// What [`TEXT_WEIGHTS`] weighs.
    fn signals(&self, file: FileId) -> [f32; 3] {
        let mut leading = [0.0; LEADING_CHUNKS.len()];
        for mut score in self.of_chunks(file).filter(|score| *score > 0.0) {
            leading.iter_mut().for_each(|kept| (*kept, score) = (score.max(*kept), score.min(*kept)));
        }
        let names = self.evidence.chunk_names[self.view.chunks(file)].iter().copied().fold(0.0, f32::max);
        [
            leading.iter().zip(LEADING_CHUNKS).map(|(score, weight)| score * weight).sum(),
            self.evidence.file_text[file as usize],
            names,
        ]
    }
}

/// What a file of this role is worth, unless the query asks for such files.
fn prior(role: Role, query: &Query) -> f32 {
    let (asked_by, weight): (&[&str], f32) = match role {
        Role::Code => return 1.0,
        Role::Docs => (&["doc", "readme", "guide", "changelog"], 0.6),
        Role::Example => (&["example", "bench", "demo", "sample"], 0.55),
        Role::Test => (&["test", "fixture", "mock"], 0.5),
        Role::Data => (&["yaml", "toml", "workflow", "manifest"], 0.55),
        Role::Vendored => (&["vendor"], 0.5),
        Role::Generated => (&["generated"], 0.5),
    };
    if query.mentions(asked_by) { 1.1 } else { weight }
}
