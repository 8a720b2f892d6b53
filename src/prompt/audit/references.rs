//! Paths that an instruction file names and that no longer exist.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag};
use regex::Regex;

use super::loading;
use crate::document::markdown;
use crate::env::Env;
use crate::platform;
use crate::prompt::pattern;

/// Enough for any project that a person writes instructions for.
const MAX_LISTED_PATHS: usize = 200_000;

/// Where `path`, as written in `file`, leads.
pub fn resolve(path: &str, file: &Path, env: &Env) -> PathBuf {
    match (path.strip_prefix("~/"), &env.home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => file.parent().unwrap_or(&env.root).join(path),
    }
}

/// Every path of the project, each with a leading slash so that a tail can be matched by whole names.
pub fn project_paths(root: &Path) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let relative = |entry: ignore::DirEntry| {
        Some(format!("/{}", platform::slashed(entry.path().strip_prefix(root).ok()?)))
    };
    walk.flatten().take(MAX_LISTED_PATHS).filter_map(relative).collect()
}

/// The missing paths, each with its place in `text`. A path given from some inner folder is not missing.
pub fn missing(
    text: &str,
    file: &Path,
    env: &Env,
    project: &LazyCell<Vec<String>, impl FnOnce() -> Vec<String>>,
) -> Vec<(usize, String)> {
    let imports = loading::imports(text).into_iter().filter(|(_, path)| has_extension(path));
    let mut named: Vec<(usize, String)> = imports.map(|(at, path)| (at, path.to_owned())).collect();
    for (event, range) in markdown::events(text) {
        match event {
            Event::Code(code) => named.extend(
                code.split(' ').filter_map(|word| as_path(word, env)).map(|path| (range.start, path)),
            ),
            Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains(':') => {
                let path = dest_url.split(['#', '?']).next().unwrap_or_default().trim_start_matches('/');
                named.push((
                    range.start,
                    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned(),
                ));
            }
            _ => {}
        }
    }
    named.retain(|(_, path)| {
        let tail = format!("/{}", path.trim_start_matches("./").trim_end_matches('/'));
        let exists = resolve(path, file, env).exists() || env.root.join(path).exists();
        !exists && !project.iter().any(|known| known.ends_with(&tail))
    });
    named.sort();
    named
}

/// `word` as a path, unless it may as well be a package, a branch, a route or a pattern.
fn as_path(word: &str, env: &Env) -> Option<String> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^((\.{0,2}[\w-]+|\.{1,2})/(?:[\w.-]+/)*[\w.-]*)(?::\d+(?:-\d+)?|#\S*)?$"));
    let found = PATH.captures(word).filter(|_| !word.contains("...") && !word.contains("path/to"))?;
    let (path, first) = (&found[1], &found[2]);
    let is_path = path.ends_with('/') || has_extension(path) || env.root.join(first).is_dir();
    is_path.then(|| path.to_owned())
}

fn has_extension(path: &str) -> bool {
    let extension = Path::new(path).extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|end| end.len() <= 5 && end.starts_with(|c: char| c.is_ascii_lowercase()))
}
