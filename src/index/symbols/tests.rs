use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;

use super::testing::Project;
use super::*;

const FILES: &str = "--- a.py\ndef alpha(): pass\n--- b.py\ndef beta(): alpha()\n--- c.py\ndef gamma(): pass";

fn holders(view: &View, field: Field, term: &str) -> Vec<String> {
    view.files_with(field, term).unwrap().iter().map(|file| view.path(*file).to_owned()).collect()
}

fn store_files(project: &Project) -> Vec<PathBuf> {
    let folder = project.workspace.cache_folder("symbols-v3").unwrap();
    folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
fn an_edit_indexes_that_file_only() {
    let project = Project::new(FILES);
    assert_eq!(holders(&project.view(), Field::Uses, "alpha"), ["b.py"]);
    project.write("b.py", "def beta(): gamma()\n");
    let before = stored(&project.workspace, &project.workspace.snapshot().unwrap());
    assert_eq!(before.missing().iter().map(|(path, _)| *path).collect::<Vec<_>>(), ["b.py"]);
    assert!(holders(&before, Field::Defines, "beta").is_empty(), "an outdated file was served");
    let after = project.view();
    assert_eq!(
        (holders(&after, Field::Uses, "alpha"), holders(&after, Field::Uses, "gamma")),
        (vec![], vec!["b.py".into()])
    );
}

#[test]
fn a_query_that_cannot_index_all_takes_its_focus_first_and_says_so() {
    let project = Project::new(FILES);
    let snapshot = project.workspace.snapshot().unwrap();
    let view = view_within(1, &project.workspace, &snapshot, &|| vec!["c.py".to_owned()]).unwrap();
    assert_eq!(holders(&view, Field::Defines, "gamma"), ["c.py"]);
    assert_eq!((view.gaps.unindexed, view.gaps.files), (2, 3));
    sync(&project.workspace, &snapshot).unwrap();
    assert_eq!(project.view().gaps.unindexed, 0);
}

#[test]
fn files_that_are_read_during_a_commit_are_in_the_next() {
    for files in [7, 8, 9, 20] {
        let project = Project::new(&(0..files).map(|n| format!("--- {n}.py\nx = 1\n")).collect::<String>());
        let snapshot = project.workspace.snapshot().unwrap();
        let mut writer = Store::new(&project.workspace).unwrap().verified_writer(Duration::ZERO).unwrap();
        writer.add_in_batches(1800, &snapshot, &snapshot.files().collect::<Vec<_>>(), &|_| {}).unwrap();
        writer.finish().unwrap();
        assert_eq!(holders(&stored(&project.workspace, &snapshot), Field::Defines, "x").len(), files);
    }
}

#[test]
fn a_query_during_a_full_build_answers_from_memory() {
    let project = Project::new(FILES);
    let _building = Store::new(&project.workspace).unwrap().mark_building(Duration::ZERO).unwrap();
    assert_eq!(holders(&project.view(), Field::Defines, "beta"), ["b.py"]);
    assert!(store_files(&project).is_empty());
}

#[test]
fn damage_to_any_file_costs_only_a_rebuild() {
    let flip = |path: &Path| {
        let mut bytes = fs::read(path).unwrap();
        bytes.iter_mut().take(8).for_each(|byte| *byte ^= 0x55);
        fs::write(path, bytes).unwrap();
    };
    let harms: [&dyn Fn(&Path); 3] =
        [&flip, &|path| fs::write(path, "").unwrap(), &|path| fs::remove_file(path).unwrap()];
    let mut project = Project::new(FILES);
    for ending in ["meta.json", ".idx", ".term", ".store", ".fieldnorm"] {
        for harm in harms {
            project.view();
            project.restart();
            harm(store_files(&project).iter().find(|path| path.to_string_lossy().ends_with(ending)).unwrap());
            let view = project.view();
            assert_eq!(holders(&view, Field::Text, "alpha"), ["a.py", "b.py"], "{ending}");
            assert_eq!(view.facts(0).unwrap().symbols[0].name, "alpha", "{ending}");
        }
    }
}

/// If this fails, the format has changed: give the folder a new version, and add a store of that one.
#[test]
fn a_store_of_version_3_is_read() {
    let project = Project::new("");
    let folder = project.workspace.cache_folder("symbols-v3").unwrap();
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stores/symbols-v3");
    for file in kept.read_dir().unwrap().flatten() {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    let facts = store::load(&project.workspace, &[])[0].facts(0).unwrap();
    let references = facts.references();
    assert_eq!((&*facts.symbols[0].signature, facts.chunks.len()), ("def beta()", 1));
    assert_eq!(references.paths.name(references.uses[0].path), "alpha");
}

#[test]
fn a_file_too_large_is_counted() {
    let project = Project::new(FILES);
    project.write("table.c", &"int a;\n".repeat(700_000));
    assert_eq!(project.view().gaps.too_large, 1);
}

proptest! {
    #![proptest_config(crate::testing::seeded(6))]

    #[test]
    fn any_history_of_edits_gives_what_a_fresh_index_would(
        edits in prop::collection::vec((0..4_u8, prop::option::of("(def (ab|cd|ef)\\(\\): (ab|cd|ef)\\(\\)\n){0,3}")), 1..12),
    ) {
        let (edited, fresh) = (Project::new(""), Project::new(""));
        for (file, text) in &edits {
            for project in [&edited, &fresh] {
                let path = format!("{file}.py");
                match text {
                    Some(text) => project.write(&path, text),
                    None => drop(fs::remove_file(project.workspace.root().join(path))),
                }
            }
            edited.view();
        }
        let contents = |view: &View| {
            let mut found = Vec::new();
            for term in ["ab", "cd", "ef"] {
                view.postings(Field::Text, term, |it| found.push((term, view.path(it.file).to_owned(), it.chunk, it.count))).unwrap();
            }
            found.sort();
            (found, view.total_length(), view.chunk_count())
        };
        prop_assert_eq!(contents(&edited.view()), contents(&fresh.view()));
    }
}

#[test]
fn a_flipped_bit_under_a_loaded_workspace_costs_only_a_rebuild() {
    let project = Project::new(FILES);
    for (round, ending) in [".idx", ".term", ".store", ".fieldnorm"].iter().cycle().take(12).enumerate() {
        project.view();
        let files = store_files(&project);
        let path = files.iter().find(|path| path.to_string_lossy().ends_with(ending)).unwrap();
        let mut bytes = fs::read(path).unwrap();
        let place = round % bytes.len();
        bytes[place] ^= 0x40;
        let mut file = fs::File::options().write(true).open(path).unwrap();
        std::io::Write::write_all(&mut file, &bytes).unwrap();
        // The write may fall within the same tick of the clock as the build.
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(holders(&project.view(), Field::Text, "alpha"), ["a.py", "b.py"], "{ending}");
        assert!(!path.exists(), "{ending} was believed");
    }
}

#[test]
fn a_cancelled_build_stops_and_the_next_one_completes() {
    let project = Project::new(FILES);
    let snapshot = project.workspace.snapshot().unwrap();
    let stopped = crate::cancellation::Cancellation::during(|| true, || sync(&project.workspace, &snapshot));
    assert!(stopped.unwrap_err().message.contains("cancelled"));
    assert_eq!(stored(&project.workspace, &snapshot).gaps.unindexed, 3);
    assert_eq!(project.view().gaps.unindexed, 0);
}

#[test]
fn a_store_of_an_earlier_version_is_replaced() {
    for name in ["symbols-v1", "symbols-v2"] {
        let project = Project::new(FILES);
        let folder = project.workspace.cache_folder(name).unwrap();
        let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stores").join(name);
        for file in kept.read_dir().unwrap().flatten() {
            fs::copy(file.path(), folder.join(file.file_name())).unwrap();
        }
        assert_eq!(holders(&project.view(), Field::Text, "alpha"), ["a.py", "b.py"]);
        assert!(!folder.exists());
    }
}
