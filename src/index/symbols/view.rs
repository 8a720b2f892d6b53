//! The index as of one snapshot: only files that are still as they were indexed can be seen through it.
//!
//! Files are numbered in path order and statistics count live files only, so that no answer depends on
//! how the index came to be cut into segments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use tantivy::postings::TermInfo;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, InvertedIndexReader, SegmentReader, TantivyDocument};

use super::facts::{Entry, Facts, document_format};
use super::integrity;
use super::role::Role;
use super::schema::{self, Field};
use super::store::{Segments, Work};
use crate::error::{Error, Result};
use crate::index::snapshot::Snapshot;

/// A file's place in path order.
pub type FileId = u32;

pub struct Segment {
    reader: SegmentReader,
    table: Arc<Table>,
}

/// What never changes in a segment.
struct Table {
    /// In the order of their documents.
    files: Vec<Stored>,
    /// For each document, its place in `files`.
    owners: Vec<u32>,
    /// For each of `files`, its own document. Apart from them, it stays in the processor's cache.
    documents: Vec<DocId>,
    /// The terms of the files' names, and of their folders, each on a line. Text is far quicker to search than
    /// tantivy's dictionary is to walk.
    stems: OnceLock<Result<String>>,
    folders: OnceLock<Result<String>>,
}

struct Stored {
    entry: Entry,
    summary: Summary,
}

/// What ranking asks of every file. It is kept apart from the entries, which are too large for the processor's cache.
#[derive(Debug, Clone, Copy)]
pub struct Summary {
    /// In all its chunks.
    pub terms: u32,
    pub role: Role,
    pub is_c_header: bool,
}

impl Segment {
    pub(super) fn open(reader: &SegmentReader, known: &[Arc<Self>]) -> tantivy::Result<Arc<Self>> {
        let table = match known.iter().find(|old| old.reader.segment_id() == reader.segment_id()) {
            Some(old) => old.table.clone(),
            None => Arc::new(Table::read(reader)?),
        };
        Ok(Arc::new(Self { reader: reader.clone(), table }))
    }

    pub(super) fn facts(&self, place: usize) -> Result<Facts> {
        let entry = &self.table.files[place].entry;
        let store = self.reader.get_store_reader(0).map_err(damaged)?;
        let document: TantivyDocument = store.get(self.table.documents[place]).map_err(damaged)?;
        schema::facts(&document).ok_or_else(|| damaged(format!("no facts of {}", entry.path)))
    }

    /// The files that no later write has deleted, each with its place.
    fn undeleted(&self) -> impl Iterator<Item = (u32, &Stored)> {
        let files = (0..).zip(&self.table.files).zip(&self.table.documents);
        files.filter(|(_, document)| !self.reader.is_deleted(**document)).map(|(file, _)| file)
    }

    fn each_term(&self, field: Field, prefix: &str, mut visit: impl FnMut(&str)) -> Result<()> {
        let index = self.reader.inverted_index(field.id()).map_err(damaged)?;
        let mut stream = index.terms().range().ge(prefix).into_stream().map_err(damaged)?;
        while let Some((term, _)) = stream.next().filter(|(term, _)| term.starts_with(prefix.as_bytes())) {
            visit(str::from_utf8(term).unwrap_or_default());
        }
        Ok(())
    }

    fn path_terms(&self, field: Field) -> Result<&str> {
        let read = || {
            let mut lines = String::new();
            self.each_term(field, "", |term| lines.extend([term, "\n"])).map(|()| lines)
        };
        let kept = if field == Field::Stem { &self.table.stems } else { &self.table.folders };
        kept.get_or_init(read).as_deref().map_err(Error::clone)
    }
}

impl Table {
    fn read(reader: &SegmentReader) -> tantivy::Result<Self> {
        let entries = reader.inverted_index(Field::Entry.id())?;
        let lengths = reader.get_fieldnorms_reader(Field::Text.id())?;
        let mut files = Vec::new();
        let mut stream = entries.terms().stream()?;
        while let Some((bytes, place)) = stream.next() {
            let entry: Entry = postcard::from_bytes(bytes).map_err(std::io::Error::other)?;
            for document in entries.read_block_postings_from_terminfo(place, IndexRecordOption::Basic)?.docs()
            {
                let summary = Summary {
                    terms: (1..=entry.chunks).map(|chunk| lengths.fieldnorm(document + chunk)).sum(),
                    role: entry.role,
                    is_c_header: entry.language == "c" && entry.path.ends_with(".h"),
                };
                files.push((*document, Stored { entry: entry.clone(), summary }));
            }
        }
        files.sort_unstable_by_key(|(document, _)| *document);
        let (documents, files): (Vec<DocId>, Vec<Stored>) = files.into_iter().unzip();
        let owners = (0..)
            .zip(&files)
            .flat_map(|(index, file)| std::iter::repeat_n(index, file.entry.chunks as usize + 1));
        let owners: Vec<u32> = owners.collect();
        // The count comes from the one file that has no checksum.
        if owners.len() != reader.max_doc() as usize {
            return Err(integrity::damage("a segment's size is wrong"));
        }
        Ok(Self { owners, documents, files, stems: OnceLock::new(), folders: OnceLock::new() })
    }
}

/// One document that holds a term.
#[derive(Debug, Clone, Copy)]
pub struct Posting {
    pub file: FileId,
    /// Its number within the file; 0 for a field of the file itself.
    pub chunk: u32,
    pub count: u32,
    /// The terms in that field of the document.
    pub length: u32,
}

/// The documents that hold one term.
pub struct Postings<'v> {
    field: Field,
    lists: Vec<PostingList<'v>>,
}

/// Those in one segment.
struct PostingList<'v> {
    segment: &'v Segment,
    ids: &'v [Option<FileId>],
    index: Arc<InvertedIndexReader>,
    info: TermInfo,
}

impl Postings<'_> {
    /// As many as [`Self::visit`] visits, and those of files that are gone.
    pub fn max_count(&self) -> usize {
        // A damaged count must not become the size of an allocation.
        self.lists.iter().map(|list| list.info.doc_freq.min(list.segment.reader.max_doc()) as usize).sum()
    }

    /// Visits each live document. Those of one file come together and in order.
    pub fn visit(&self, mut visit: impl FnMut(Posting)) -> Result<()> {
        for PostingList { segment, ids, index, info } in &self.lists {
            let mut block = index
                .read_block_postings_from_terminfo(info, IndexRecordOption::WithFreqs)
                .map_err(damaged)?;
            let lengths = segment.reader.fieldnorms_readers().get_field(self.field.id()).map_err(damaged)?;
            while !block.docs().is_empty() {
                for (at, document) in block.docs().iter().enumerate() {
                    let place = *segment
                        .table
                        .owners
                        .get(*document as usize)
                        .ok_or_else(|| damaged("a stray document"))? as usize;
                    let Some(file) = ids[place] else { continue };
                    let chunk = (document - segment.table.documents[place]).saturating_sub(1);
                    let (count, length) =
                        lengths.as_ref().map_or((1, 1), |it| (block.freq(at), it.fieldnorm(*document)));
                    visit(Posting { file, chunk, count, length });
                }
                block.advance();
            }
        }
        Ok(())
    }
}

/// What an answer could not draw on.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gaps {
    pub files: usize,
    pub unindexed: usize,
    pub too_large: usize,
    /// Files and folders that the policy leaves out.
    pub denied: usize,
}

pub struct View {
    pub snapshot: Snapshot,
    pub gaps: Gaps,
    segments: Segments,
    /// The segment of each file, and its place there.
    files: Vec<(u32, u32)>,
    /// For each segment, the id of each of its files that is live.
    ids: Vec<Vec<Option<FileId>>>,
    /// For each file, the chunks before it; then the total.
    chunk_starts: Vec<u32>,
    summaries: Vec<Summary>,
    total_length: u64,
}

impl View {
    pub(super) fn new(snapshot: &Snapshot, segments: Segments) -> Self {
        let stored = |(segment, place): (u32, u32)| &segments[segment as usize].table.files[place as usize];
        let mut files = Vec::new();
        for (index, segment) in (0..).zip(segments.iter()) {
            let current = segment
                .undeleted()
                .filter(|(_, file)| snapshot.stamp(&file.entry.path) == Some(file.entry.stamp));
            files.extend(current.map(|(place, _)| (index, place)));
        }
        files.sort_by_key(|file| &stored(*file).entry.path);
        files.dedup_by_key(|file| &stored(*file).entry.path);
        let mut ids: Vec<_> = segments.iter().map(|segment| vec![None; segment.table.files.len()]).collect();
        let (mut chunk_starts, mut total_length) = (vec![0], 0);
        let (unindexed, denied) = (snapshot.len() - files.len(), snapshot.denied().count());
        let mut gaps = Gaps { files: snapshot.len(), unindexed, too_large: 0, denied };
        for (id, file) in (0..).zip(&files) {
            let Stored { entry, summary, .. } = stored(*file);
            ids[file.0 as usize][file.1 as usize] = Some(id);
            chunk_starts.push(chunk_starts[id as usize] + entry.chunks);
            total_length += u64::from(summary.terms);
            gaps.too_large += usize::from(entry.is_too_large);
        }
        let summaries = files.iter().map(|file| stored(*file).summary).collect();
        Self { snapshot: snapshot.clone(), gaps, segments, files, ids, chunk_starts, summaries, total_length }
    }

    pub fn files(&self) -> std::ops::Range<FileId> {
        0..self.files.len() as FileId
    }

    pub fn entry(&self, file: FileId) -> &Entry {
        &self.stored(self.files[file as usize]).entry
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.entry(file).path
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        let found = self.files.binary_search_by_key(&path, |file| &self.stored(*file).entry.path);
        found.ok().map(|file| file as FileId)
    }

    pub fn summary(&self, file: FileId) -> Summary {
        self.summaries[file as usize]
    }

    pub fn total_length(&self) -> u64 {
        self.total_length
    }

    /// The numbers of a file's chunks among all chunks.
    pub fn chunks(&self, file: FileId) -> std::ops::Range<usize> {
        self.chunk_starts[file as usize] as usize..self.chunk_starts[file as usize + 1] as usize
    }

    pub fn chunk_count(&self) -> usize {
        self.chunk_starts[self.files.len()] as usize
    }

    pub fn facts(&self, file: FileId) -> Result<Facts> {
        let (segment, place) = self.files[file as usize];
        self.segments[segment as usize].facts(place as usize)
    }

    /// The text that was indexed, unless the file has changed since the barrier.
    pub fn text(&self, file: FileId) -> Option<String> {
        if document_format(self.path(file)).is_some() {
            return self.facts(file).ok().map(|facts| facts.document_text);
        }
        let source =
            self.snapshot.read(self.path(file)).ok().filter(|it| it.stamp == self.entry(file).stamp)?;
        source.text().ok().map(Into::into)
    }

    /// Finds `term` in each segment's dictionary, and reads no document yet.
    pub fn look_up(&self, field: Field, term: &str) -> Result<Postings<'_>> {
        let (term, mut lists) = (field.term(term), Vec::new());
        for (segment, ids) in self.segments.iter().zip(&self.ids) {
            let index = segment.reader.inverted_index(field.id()).map_err(damaged)?;
            if let Some(info) = index.get_term_info(&term).map_err(damaged)? {
                lists.push(PostingList { segment, ids, index, info });
            }
        }
        Ok(Postings { field, lists })
    }

    pub fn postings(&self, field: Field, term: &str, visit: impl FnMut(Posting)) -> Result<()> {
        self.look_up(field, term)?.visit(visit)
    }

    /// The files with `term` in `field`, in order.
    pub fn files_with(&self, field: Field, term: &str) -> Result<Vec<FileId>> {
        let mut files = Vec::new();
        self.postings(field, term, |posting| files.push(posting.file))?;
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// The terms of `field` that start with `prefix` and to which `judge` gives a value.
    pub fn terms<T>(
        &self,
        field: Field,
        prefix: &str,
        judge: impl Fn(&str) -> Option<T>,
    ) -> Result<BTreeMap<String, T>> {
        let mut found = BTreeMap::new();
        for segment in &self.segments {
            segment.each_term(field, prefix, |term| {
                found.extend(judge(term).map(|value| (term.to_owned(), value)))
            })?;
        }
        Ok(found)
    }

    /// The terms of `Field::Stem` or `Field::Folder` that start or end with `piece`.
    pub fn path_terms_around(&self, field: Field, piece: &str) -> Result<BTreeSet<&str>> {
        let (finder, mut found) = (memchr::memmem::Finder::new(piece), BTreeSet::new());
        for segment in &self.segments {
            let lines = segment.path_terms(field)?;
            for at in finder.find_iter(lines.as_bytes()) {
                let start = lines[..at].rfind('\n').map_or(0, |end| end + 1);
                found.extend(
                    lines[start..].lines().next().filter(|term| at == start || term.ends_with(piece)),
                );
            }
        }
        Ok(found)
    }

    /// The covered files that it lacks.
    pub(super) fn missing(&self) -> Vec<Work<'_>> {
        let mut held = self.files().map(|file| self.path(file)).peekable();
        self.snapshot.files().filter(|(path, _)| held.next_if_eq(path).is_none()).collect()
    }

    /// The paths that are stored and have since changed or gone.
    pub(super) fn outdated(&self) -> impl Iterator<Item = &str> {
        let unseen = self.segments.iter().zip(&self.ids).flat_map(|(segment, ids)| {
            segment.undeleted().filter(|(place, _)| ids[*place as usize].is_none())
        });
        unseen.map(|(_, file)| &*file.entry.path).filter(|path| self.find(path).is_none())
    }

    pub(super) fn segments(&self) -> &[Arc<Segment>] {
        &self.segments
    }

    fn stored(&self, (segment, place): (u32, u32)) -> &Stored {
        &self.segments[segment as usize].table.files[place as usize]
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::system(format!("the symbol index is damaged: {cause}")).hint("`cctx sync --symbols` rebuilds it")
}
