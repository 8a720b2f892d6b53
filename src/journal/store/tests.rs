use std::path::{Path, PathBuf};
use std::time::Duration;

use proptest::prelude::*;

use super::{Filter, Store};
use crate::clock::Clock;
use crate::journal::entry::{Entry, EntryKind, PROJECT, Source};
use crate::state::side_file;
use crate::text::scrub::Scrubber;

const ENTRIES: usize = 120;

fn open(path: &Path) -> crate::error::Result<Store> {
    Store::open(path, 1, Duration::from_secs(5), Clock::System)
}

fn put(store: &Store, numbers: std::ops::Range<usize>) {
    let entry = |number: usize| {
        // Some overflow their page.
        let text = format!(
            "fact {number} {}",
            "of some length ".repeat(if number.is_multiple_of(40) { 400 } else { 4 })
        );
        Entry {
            pinned: number.is_multiple_of(7),
            ..Entry::new(PROJECT, EntryKind::Note, Source::Recorded, number as i64, text)
        }
    };
    store
        .write(|| {
            numbers.map(entry).try_for_each(|entry| store.put(&Scrubber::default().redact_record(entry)))
        })
        .unwrap();
}

fn described(store: &Store) -> Vec<String> {
    store.oldest(Filter::default(), usize::MAX).unwrap().iter().map(|entry| format!("{entry:?}")).collect()
}

/// A journal whose latest entries are only in its log, and what it holds.
fn filled(folder: &Path) -> (PathBuf, Vec<String>) {
    let path = folder.join("journal.db");
    let store = open(&path).unwrap();
    put(&store, 0..ENTRIES - 4);
    store.write(|| store.supersede(i64::MAX, 5)).unwrap();
    store.purge().unwrap();
    (ENTRIES - 4..ENTRIES).for_each(|number| put(&store, number..number + 1));
    let entries = described(&store);
    (path, entries)
}

proptest! {
    #![proptest_config(crate::testing::seeded(60))]

    #[test]
    fn a_changed_byte_costs_at_most_its_own_entry_and_says_so(
        place: prop::sample::Index, in_log: bool, near_page_start: bool, change in 1..=255u8,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (path, before) = filled(folder.path());
        let file = side_file(&path, if in_log { "-wal" } else { "" });
        let mut bytes = std::fs::read(&file).unwrap();
        let at = place.index(bytes.len());
        // Headers are few of the bytes, and do the most harm.
        let at = if near_page_start && !in_log { at / 4096 * 4096 + at % 24 } else { at };
        bytes[at] ^= change;
        std::fs::write(&file, bytes).unwrap();
        let store = open(&path).unwrap();
        store.verify().unwrap();
        let after = described(&store);
        prop_assert!(after.iter().all(|entry| before.contains(entry)) && after.len() >= ENTRIES - 1);
        if after.len() < ENTRIES {
            prop_assert!(store.salvage_notice().unwrap().contains("119 entries salvaged, 1 lost"));
        }
        put(&store, ENTRIES..ENTRIES + 1);
    }
}

#[test]
fn a_journal_cut_to_nothing_keeps_what_its_log_has_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let (path, before) = filled(folder.path());
    std::fs::write(&path, "").unwrap();
    let store = open(&path).unwrap();
    assert_eq!(described(&store).last(), before.last());
    assert!(store.take_salvages()[0].contains("any others are lost"));
}

#[test]
fn a_salvage_keeps_what_was_superseded_and_gives_no_id_twice() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _) = filled(folder.path());
    std::fs::remove_file(side_file(&path, "-wal")).unwrap();
    let store = open(&path).unwrap();
    assert!(store.take_salvages()[0].contains("116 entries salvaged, and any others are lost"));
    assert_eq!(store.supersessions().unwrap(), [(i64::MAX, 5)]);
    put(&store, 500..501);
    assert_eq!(store.newest(Filter::default(), 1).unwrap()[0].id, ENTRIES as i64 + 1);
}

#[test]
fn a_change_by_another_program_is_no_damage() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _) = filled(folder.path());
    rusqlite::Connection::open(&path).unwrap().execute("UPDATE entries SET pinned = 1", []).unwrap();
    let store = open(&path).unwrap();
    store.verify().unwrap();
    assert!(store.take_salvages().is_empty());
}

#[test]
fn on_a_network_file_system_it_needs_no_shared_memory() {
    let folder = tempfile::tempdir().unwrap();
    let (path, before) = filled(folder.path());
    let store = open(&path).unwrap();
    store.prepare(true).unwrap();
    put(&store, 500..501);
    assert_eq!(described(&store).len(), before.len() + 1);
    assert!(!side_file(&path, "-wal").exists() && !side_file(&path, "-shm").exists());
}

#[test]
fn a_file_that_was_found_sound_is_read_again_once_a_byte_of_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (path, _) = filled(folder.path());
    let salvages = || {
        let fingerprint = Store::fingerprint(&path);
        let store = open(&path).unwrap();
        store.verify_if_due(fingerprint).unwrap();
        store.take_salvages().len()
    };
    open(&path).unwrap().purge().unwrap();
    assert_eq!([salvages(), salvages()], [0, 0]);
    let mut bytes = std::fs::read(&path).unwrap();
    let at = memchr::memmem::find(&bytes, b"fact 55 of").unwrap();
    bytes[at] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert_eq!(salvages(), 1);
}

#[test]
fn a_value_of_the_wrong_type_is_damage_and_a_text_marked_as_a_blob_is_kept() {
    let as_blob = ["text", "detail", "session", "kind", "source"].map(|column| {
        (format!("UPDATE entries SET {column} = cast({column} AS BLOB) WHERE id = 1"), ENTRIES)
    });
    let others = [
        ("UPDATE entries SET at = 0.5 WHERE id = 1", ENTRIES - 1),
        ("UPDATE entries SET text = cast(x'ff' AS TEXT) WHERE id = 1", ENTRIES - 1),
        ("UPDATE superseded SET at = 'soon'", ENTRIES),
        ("UPDATE sqlite_sequence SET name = cast(name AS BLOB)", ENTRIES),
        ("INSERT INTO firings VALUES ('claude', x'61', 1)", ENTRIES),
    ];
    for (change, left) in as_blob.into_iter().chain(others.map(|(change, left)| (change.to_owned(), left))) {
        let folder = tempfile::tempdir().unwrap();
        let (path, before) = filled(folder.path());
        // Without the earlier version of the row, which a salvage would find.
        rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("{change}; VACUUM")).unwrap();
        let store = open(&path).unwrap();
        store.verify().unwrap();
        assert_eq!(described(&store), before[ENTRIES - left..], "{change}");
        assert!(store.take_salvages()[0].contains("the damaged file is kept"), "{change}");
        assert!(store.salvage_notice().is_some(), "{change}");
    }
}
