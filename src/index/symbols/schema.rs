//! A file as tantivy documents: one for the file, followed directly by one for each chunk.
//!
//! Tantivy keeps a batch together and in order, so a chunk's number is its distance from its file's.

use std::collections::BTreeSet;

use tantivy::schema::{self, IndexRecordOption, Schema, TextFieldIndexing, TextOptions, Value};
use tantivy::{Index, TantivyDocument, Term};

use super::facts::{Extract, Facts};
use super::terms::Terms;
use crate::syntax::{Symbol, SymbolKind};

/// In `Field::Uses`, it marks a file that declares or mounts routes. No name is spelled so.
pub const ROUTES_TERM: &str = "<routes>";
const TOKENIZER: &str = "terms";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// The path, on every document, to delete by.
    Key,
    Entry,
    Facts,
    /// The terms of the file's name, and of its folders.
    Stem,
    Folder,
    /// Each name that the file uses, as written.
    Uses,
    /// A chunk's terms, and those of the names that it defines.
    Text,
    Names,
    /// Each `name` and `owner.name` that a chunk defines, in lower case.
    Defines,
}

impl Field {
    pub(super) fn id(self) -> schema::Field {
        schema::Field::from_field_id(self as u32)
    }

    pub(super) fn term(self, text: &str) -> Term {
        Term::from_field_text(self.id(), text)
    }
}

pub fn schema() -> Schema {
    let indexed = |tokenizer, record, has_lengths| {
        let indexing = TextFieldIndexing::default().set_tokenizer(tokenizer).set_index_option(record);
        TextOptions::default().set_indexing_options(indexing.set_fieldnorms(has_lengths))
    };
    let exact = || indexed("raw", IndexRecordOption::Basic, false);
    let split = || indexed(TOKENIZER, IndexRecordOption::WithFreqs, true);
    // In the order of `Field`.
    let mut builder = Schema::builder();
    builder.add_text_field("key", exact());
    builder.add_bytes_field("entry", schema::BytesOptions::default().set_indexed());
    builder.add_bytes_field("facts", schema::STORED);
    builder.add_text_field("stem", split());
    builder.add_text_field("folder", split());
    builder.add_text_field("uses", exact());
    builder.add_text_field("text", split());
    builder.add_text_field("names", split());
    builder.add_text_field("defines", exact());
    builder.build()
}

pub fn register_tokenizer(index: &Index) {
    index.tokenizers().register(TOKENIZER, Terms::default());
}

pub fn documents(Extract { entry, facts, texts }: &Extract) -> postcard::Result<Vec<TantivyDocument>> {
    let keyed = || {
        let mut document = TantivyDocument::new();
        document.add_text(Field::Key.id(), &entry.path);
        document
    };
    let mut file = keyed();
    file.add_bytes(Field::Entry.id(), &postcard::to_allocvec(entry)?);
    file.add_bytes(Field::Facts.id(), &postcard::to_allocvec(facts)?);
    file.add_bytes(Field::Facts.id(), &postcard::to_allocvec(facts.references())?);
    let (folders, stem) = folders_and_stem(&entry.path);
    file.add_text(Field::Stem.id(), stem);
    file.add_text(Field::Folder.id(), folders);
    used_names(facts).iter().for_each(|name| file.add_text(Field::Uses.id(), name));
    let chunks = facts.chunks.iter().zip(texts).map(|(chunk, text)| {
        let mut document = keyed();
        document.add_text(Field::Text.id(), text);
        if let Some(own) = chunk.symbol.map(|index| &facts.symbols[index as usize]) {
            document.add_text(Field::Names.id(), format!("{} {}", own.owner(), own.name));
        }
        for (index, symbol) in facts.defined_in(chunk).filter(|(_, symbol)| symbol.kind != SymbolKind::Impl) {
            if chunk.symbol != Some(index) && !symbol.kind.is_member() {
                document.add_text(Field::Names.id(), &symbol.name);
            }
            definition_keys(symbol).for_each(|key| document.add_text(Field::Defines.id(), key));
        }
        document
    });
    Ok([file].into_iter().chain(chunks).collect())
}

pub fn facts(document: &TantivyDocument) -> Option<Facts> {
    let mut parts = document.get_all(Field::Facts.id()).filter_map(|value| value.as_bytes());
    let mut facts: Facts = postcard::from_bytes(parts.next()?).ok()?;
    facts.packed_references = parts.next()?.to_vec();
    Some(facts)
}

/// A file that stands for its folder, such as `mod.rs`, goes by the folder's name.
pub fn folders_and_stem(path: &str) -> (&str, &str) {
    let split = |path| str::rsplit_once(path, '/').unwrap_or(("", path));
    let (folders, name) = split(path);
    match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
        "mod" | "index" | "__init__" if !folders.is_empty() => split(folders),
        stem => (folders, stem),
    }
}

fn definition_keys(symbol: &Symbol) -> impl Iterator<Item = String> {
    let name = symbol.name.to_lowercase();
    let owned = (!symbol.container.is_empty()).then(|| format!("{}.{name}", symbol.owner().to_lowercase()));
    owned.into_iter().chain([name])
}

fn used_names(facts: &Facts) -> BTreeSet<&str> {
    let references = facts.references();
    let mut names: BTreeSet<&str> = references.paths.names().collect();
    for import in &references.imports {
        // A default export goes by any name, so its users are found by the module's. So are a module's importers.
        names.insert(folders_and_stem(&import.module).1);
        names.extend(import.module.rsplit(['.', ':']).next().filter(|last| !last.contains('/')));
        names.extend(Some(import.name.as_str()).filter(|name| *name != "default"));
    }
    names.extend((!facts.routing.is_empty()).then_some(ROUTES_TERM));
    names.remove("");
    names
}
