//! The symbols that differ between a revision and the files as they are now.

use std::collections::BTreeSet;

use foldhash::HashMap;
use similar::DiffTag;

use crate::error::{Error, Result};
use crate::index::git;
use crate::index::graph::{Def, Entity, Resolver, innermost};
use crate::index::symbols::{FileId, Role, View};
use crate::policy::Policy;
use crate::syntax::references::References;
use crate::syntax::{Language, Outline, Symbol, SymbolKind, without_comments};
use crate::text::diff;

/// More than this is a merge or a reformatting, after which every test should run.
const MAX_FILES: usize = 500;

#[derive(Default)]
pub struct Changes {
    pub symbols: Vec<Entity>,
    /// The files with changed code outside any symbol.
    pub modules: Vec<FileId>,
    /// The names that were defined and are no longer, so that nothing leads to their users.
    pub removed: BTreeSet<String>,
    /// The files of code that were deleted or moved away.
    pub deleted: Vec<String>,
    /// The changed files that are not code, or not covered.
    pub other_files: Vec<String>,
}

impl Changes {
    pub fn since(revision: &str, resolver: &Resolver<'_>) -> Result<Self> {
        let (view, mut changes) = (resolver.view, Self::default());
        let root = view.snapshot.root();
        let (revision, paths) = changed_paths(view, revision)?;
        let policy = Policy::load(root);
        for path in paths {
            let file =
                view.find(&path).filter(|file| !matches!(view.entry(*file).role, Role::Docs | Role::Data));
            let is_gone = root.join(&path).symlink_metadata().is_err();
            if file.is_none() && (!is_gone || policy.denies(&root.join(&path), false)) {
                changes.other_files.push(path);
                continue;
            }
            let old =
                git::run(root, &["cat-file", "blob", &format!("{revision}:./{path}")]).unwrap_or_default();
            let old = String::from_utf8_lossy(&old);
            let (outline, old_references, _) = Outline::with_references(&path, &old);
            let old_symbols = outline.symbols;
            let kept: BTreeSet<String> = file.map_or_else(BTreeSet::new, |id| {
                resolver.file(id).facts.symbols.iter().map(Symbol::qualified_name).collect()
            });
            let removed = old_symbols.iter().filter(|it| {
                it.kind.is_callable()
                    || it.kind.is_type()
                    || matches!(it.kind, SymbolKind::Constant | SymbolKind::Variable | SymbolKind::Variant)
            });
            changes
                .removed
                .extend(removed.filter(|it| !kept.contains(&it.qualified_name())).map(|it| it.name.clone()));
            match file {
                Some(id) => changes.add_file(resolver, id, &old, &old_symbols, &old_references),
                None if Language::of(&path, &old).is_some_and(Language::is_code) => {
                    changes.deleted.push(path)
                }
                None => changes.other_files.push(path),
            }
        }
        Ok(changes)
    }

    fn add_file(
        &mut self,
        resolver: &Resolver<'_>,
        id: FileId,
        old: &str,
        old_symbols: &[Symbol],
        old_references: &References,
    ) {
        let (file, new) = (resolver.file(id), resolver.view.text(id).unwrap_or_default());
        let path = resolver.view.path(id);
        let (old, new) = (without_comments(path, old), without_comments(path, &new));
        // Git may keep other line ends than the work tree has.
        let (old_lines, new_lines): (Vec<&str>, Vec<&str>) =
            (old.lines().map(str::trim_end).collect(), new.lines().map(str::trim_end).collect());
        let operations = diff::operations(&old_lines, &new_lines, Some(std::time::Duration::from_secs(1)));
        let (mut changed, mut is_module_changed) = (BTreeSet::new(), false);
        let symbols = &file.facts.symbols;
        let places: HashMap<String, usize> = symbols
            .iter()
            .map(Symbol::qualified_name)
            .enumerate()
            .rev()
            .map(|(at, name)| (name, at))
            .collect();
        for operation in operations.iter().filter(|operation| operation.tag() != DiffTag::Equal) {
            for at in operation.new_range().filter(|at| !new_lines[*at].is_empty()) {
                let inner = symbol_of(symbols, at);
                let is_import =
                    file.facts.references().imports.iter().any(|import| import.line as usize == at + 1);
                is_module_changed |= inner.is_none() && !is_import;
                changed.extend(inner);
            }
            for at in operation.old_range().filter(|at| !old_lines[*at].is_empty()) {
                match symbol_of(old_symbols, at).map(|index| old_symbols[index].qualified_name()) {
                    Some(name) => changed.extend(places.get(&name)),
                    None => is_module_changed = true,
                }
            }
        }
        // A name that is imported from elsewhere changes the code that uses it.
        for (name, ..) in
            imports_of(old_references).symmetric_difference(&imports_of(file.facts.references()))
        {
            changed.extend(file.uses_of(name).filter_map(|it| symbol_of(symbols, it.line as usize - 1)));
        }
        for index in changed {
            let entity = resolver.entity(Def { file: id, index: index as u32 });
            if self.symbols.last() != Some(&entity) {
                self.symbols.push(entity);
            }
        }
        self.modules.extend(is_module_changed.then_some(id));
    }
}

/// The commit that `revision` names, and the files that differ from it or are new. `A...` is where `A` forked.
fn changed_paths(view: &View, revision: &str) -> Result<(String, Vec<String>)> {
    let text = |words: &[&str]| {
        git::run(view.snapshot.root(), words).map(|out| String::from_utf8_lossy(&out).into_owned())
    };
    let commit = match revision.strip_suffix("...").or(revision.strip_suffix("...HEAD")) {
        Some(branch) => text(&["merge-base", "--end-of-options", branch, "HEAD"]),
        None => text(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]),
    };
    let commit = commit.map_err(|error| {
        Error::caused_by(format!("cannot compare with `{revision}`"), &error)
            .hint("in a Git work tree, name one commit or branch, such as HEAD~2 or main; main... is where this branch left it")
    })?;
    let commit = commit.trim();
    let listed = text(&["diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--"])?
        + &text(&["ls-files", "--others", "--exclude-standard", "-z"])?;
    let paths: Vec<String> = listed.split_terminator('\0').map(str::to_owned).collect();
    if paths.iter().filter(|path| view.find(path).is_some()).count() > MAX_FILES {
        return Err(Error::user(format!("over {MAX_FILES} files differ from `{revision}`"))
            .hint("run all the tests, or name a nearer revision"));
    }
    Ok((commit.to_owned(), paths))
}

fn imports_of(references: &References) -> BTreeSet<(&str, &str, &str)> {
    references.imports.iter().map(|it| (&*it.local, &*it.module, &*it.name)).collect()
}

/// The symbol whose code the line at index `at` is.
fn symbol_of(symbols: &[Symbol], at: usize) -> Option<usize> {
    let inner = innermost(symbols, at as u32 + 1).map(|index| index as usize);
    let mut around = std::iter::successors(inner, |inner| symbols[*inner].parent);
    around.find(|at| !matches!(symbols[*at].kind, SymbolKind::Impl | SymbolKind::Module))
}
