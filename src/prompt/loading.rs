//! All that a client loads: its instruction files, its rule files, and whatever those import.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::blocks::{self, BlockKind};
use super::pattern;
use crate::clients::{Disk, Imports, Loader, Scope, real_path};
use crate::env::Env;

/// The depth at which Claude Code stops following imports.
const MAX_IMPORT_DEPTH: usize = 5;

#[derive(Default)]
pub struct Loaded {
    /// What is in every request.
    pub standing: Vec<LoadedFile>,
    /// Rules that load only when a matching file is in play.
    pub conditional: Vec<PathBuf>,
}

pub struct LoadedFile {
    pub path: PathBuf,
    pub imported_by: Option<PathBuf>,
    depth: usize,
}

impl Loaded {
    /// What the client loads in `scopes` when it is started in the folder `start`.
    pub fn by(loader: &Loader<'_>, scopes: &[Scope], start: &Path, disk: &Disk, env: &Env) -> Self {
        let mut loaded = Self::default();
        for path in scopes.iter().flat_map(|scope| loader.files(*scope, start, disk)) {
            loaded.add(LoadedFile { path, imported_by: None, depth: 0 });
        }
        for (path, form) in scopes.iter().flat_map(|scope| loader.rule_files(*scope, disk)) {
            if form.is_unconditional(blocks::front_matter(&disk.text(&path).unwrap_or_default())) {
                loaded.add(LoadedFile { path, imported_by: None, depth: 0 });
            } else {
                loaded.conditional.push(path);
            }
        }
        let mut next = 0;
        while let Some(LoadedFile { path: importer, depth, .. }) = loaded.standing.get(next) {
            let (importer, depth) = (importer.clone(), depth + 1);
            next += 1;
            let follows_imports = match loader.client().profile().loading.imports {
                Imports::Never => false,
                Imports::Always => true,
                Imports::ExceptIn(name) => !importer.ends_with(name),
            };
            if !follows_imports || depth > MAX_IMPORT_DEPTH {
                continue;
            }
            for (_, written) in imports(&disk.text(&importer).unwrap_or_default()) {
                let path = resolve(written, &real_path(&importer), env);
                if disk.has(&path) {
                    loaded.add(LoadedFile { path, imported_by: Some(importer.clone()), depth });
                }
            }
        }
        loaded
    }

    /// Whether the file stands in every request, under any of its names.
    pub fn holds(&self, path: &Path) -> bool {
        let real = real_path(path);
        self.standing.iter().any(|file| real_path(&file.path) == real)
    }

    fn add(&mut self, file: LoadedFile) {
        if !self.holds(&file.path) {
            self.standing.push(file);
        }
    }
}

/// The `@path` imports in prose, each with its place in `text`.
pub fn imports(text: &str) -> Vec<(usize, &str)> {
    let mut found = Vec::new();
    for block in blocks::parse(text) {
        if matches!(block.kind, BlockKind::Paragraph | BlockKind::Item(_)) {
            let paths = imports_in_prose(&text[block.range.clone()]);
            found.extend(paths.map(|path| (block.range.start + path.start(), path.as_str())));
        }
    }
    found
}

/// The paths that the inline text of one block imports. A space in one has a backslash before it.
pub fn imports_in_prose(prose: &str) -> impl Iterator<Item = Match<'_>> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"`[^`]*`|(?:^|\s)@((?:[\w~./-]|\\ )*\w)"));
    IMPORT.captures_iter(prose).filter_map(|import| import.get(1))
}

/// Where `path`, as written in `file`, leads.
pub fn resolve(path: &str, file: &Path, env: &Env) -> PathBuf {
    let path = path.replace(r"\ ", " ");
    match (path.strip_prefix("~/"), &env.home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => file.parent().unwrap_or(&env.root).join(&path),
    }
}
