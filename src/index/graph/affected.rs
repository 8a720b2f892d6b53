//! Every test that could run some code. A test that is left out lets a break through, so doubt counts as yes.
//!
//! Besides all edges, name-only ones too, this follows the ways in which code runs without being named: as
//! part of its class or function, by a string, when its module is imported, and as a fixture of a whole folder.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::edges::{Entity, Usage};
use super::family::Family;
use super::file::innermost;
use super::folders::folder_of;
use super::resolve::{Def, File, Resolver, Value};
use crate::cancellation::Cancellation;
use crate::index::symbols::{Field, FileId, Role, folders_and_stem};
use crate::syntax::{Language, SymbolKind};

const MAX_SYMBOLS: usize = 5000;
const MAX_FILES: usize = 40_000;
/// The nearest symbols that no code names are also looked for in strings and templates.
const MAX_SEARCHES: usize = 40;
/// Functions that reach a method by a computed name.
const REFLECTION: [&str; 5] = ["__send__", "call_user_func", "getMethod", "getattr", "public_send"];

/// What is left of them.
struct Limits {
    files: usize,
    searches: usize,
}

#[derive(Debug, Default)]
pub struct Affected {
    pub tests: BTreeSet<FileId>,
    pub is_capped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Code {
    Symbol(Def),
    /// What runs when the file is imported.
    Module(FileId),
}

impl Resolver<'_> {
    pub fn affected_tests(&self, starts: &[Entity], modules: &[FileId]) -> Affected {
        let mut affected = Affected::default();
        let mut waiting: Vec<Code> = starts.iter().map(|start| Code::Symbol(start.main())).collect();
        waiting.extend(modules.iter().copied().map(Code::Module));
        let mut seen: HashSet<Code> = waiting.iter().copied().collect();
        let (mut next, mut limits) = (0, Limits { files: MAX_FILES, searches: MAX_SEARCHES });
        while let Some(code) = waiting.get(next).copied() {
            next += 1;
            let (id, within) = match code {
                Code::Symbol(def) => (def.file, Some(def.index)),
                Code::Module(id) => (id, None),
            };
            let file = self.file(id);
            let is_marked = |index: u32| self.is_marked_as_test(&file, index);
            if !self.is_conftest(id) && (self.is_test(id, within) || within.is_some_and(is_marked)) {
                affected.tests.insert(id);
            } else if self.is_conftest(id)
                && within.is_none_or(|index| self.runs_for_every_test(&file, index))
            {
                affected.tests.extend(self.tests_below(folder_of(self.view.path(id))));
            }
            // Past the limit, what is known already is still told.
            affected.is_capped |=
                next > MAX_SYMBOLS || limits.files == 0 || Cancellation::current().is_cancelled();
            if !affected.is_capped {
                let runners = match within {
                    Some(index) => self.runners(&file, index, &mut limits),
                    None => self.importers(id).into_iter().map(Code::Module).collect(),
                };
                waiting.extend(runners.into_iter().filter(|runner| seen.insert(*runner)));
            }
        }
        affected
    }

    /// The files that use or import a `name` that leads to no definition, as after one was removed.
    pub fn files_left_using(&self, name: &str) -> Vec<FileId> {
        let is_lost = |value: Value| matches!(value, Value::Unknown | Value::Opaque);
        let mut files = self.files_with(Field::Uses, name);
        files.retain(|id| {
            let file = self.file(*id);
            let references = file.facts.references();
            file.uses_of(name).any(|it| is_lost(self.eval(&file, it.within, it.path)))
                || references.imports.iter().any(|it| it.name == name && is_lost(self.import(&file, it)))
        });
        files
    }

    /// The files that may still import the module that was at `path`.
    pub fn files_left_importing(&self, path: &str) -> Vec<FileId> {
        let stem = folders_and_stem(path).1;
        let mut files = self.files_with(Field::Uses, stem);
        files.retain(|id| {
            let file = self.file(*id);
            file.facts.references().imports.iter().any(|it| {
                (it.name == stem || it.module.split(['/', '.', ':', '\\']).any(|part| part == stem))
                    && !matches!(self.import(&file, it), Value::Defs(_) | Value::Module(_))
            })
        });
        files
    }

    /// The code that may run the symbol at `index`.
    fn runners(&self, file: &File, index: u32, limits: &mut Limits) -> Vec<Code> {
        let (mut mentions, is_whole) = self.mentions(&self.entity(file.def(index)), limits.files);
        let files = mentions.chunk_by(|a, b| a.file == b.file).count();
        limits.files = if is_whole { limits.files.saturating_sub(files) } else { 0 };
        mentions.retain(|mention| mention.usage != Usage::Import);
        let mut runners: Vec<Code> = mentions.iter().map(|it| self.code_at(it.file, it.within)).collect();
        let symbol = file.symbol(index);
        if file.family == Family::Go && symbol.kind == SymbolKind::Function && symbol.name == "init" {
            let folder = folder_of(self.view.path(file.id));
            let is_of_package = |path: &str| path.ends_with("_test.go") && folder_of(path) == folder;
            runners
                .extend(self.view.files().filter(|id| is_of_package(self.view.path(*id))).map(Code::Module));
        }
        // If only tests and its own body name it, the product runs it in some other way or not at all.
        let is_unnamed = mentions.iter().all(|it| {
            self.is_test(it.file, it.within)
                || (it.file == file.id && file.around(it.within).any(|at| at == index))
        });
        if is_unnamed
            && symbol.kind.is_callable()
            && !self.is_test(file.id, Some(index))
            && limits.searches > 0
        {
            limits.searches -= 1;
            runners.extend(self.naming_in_text(&symbol.name));
        }
        let parent = symbol.parent.map(|parent| parent as u32);
        if parent.is_some_and(|parent| {
            file.symbol(parent).kind.is_callable() || file.symbol(parent).kind.is_value()
        }) {
            runners.push(self.code_at(file.id, parent));
        } else if let Value::Defs(class) = self.this(file, Some(index))
            && class[0] != file.def(index)
        {
            // What the language, a library or a base from outside calls is never named here.
            if is_unnamed
                || file.family.calls_by_convention(&symbol.name)
                || parent.is_some_and(|parent| self.has_foreign_base(file, parent))
                || self.dispatches_by_name(class[0])
            {
                runners.push(Code::Symbol(class[0]));
            }
        } else if is_unnamed
            && self.lead_of(file, index).lines().any(|line| line.trim_start().starts_with('@'))
        {
            // A decorator has registered it somewhere.
            runners.push(Code::Module(file.id));
        }
        runners
    }

    fn code_at(&self, file: FileId, within: Option<u32>) -> Code {
        let def = within.map(|index| Def { file, index });
        match def.filter(|def| {
            self.with_symbol(*def, |it| !matches!(it.kind, SymbolKind::Impl | SymbolKind::Module))
        }) {
            Some(def) => Code::Symbol(def),
            None => Code::Module(file),
        }
    }

    /// Whether the class or one of its bases looks methods up by name, as a visitor does, or extends a foreign one.
    fn dispatches_by_name(&self, class: Def) -> bool {
        let (mut waiting, mut seen) = (vec![class], HashSet::default());
        while let Some(class) = waiting.pop() {
            let file = self.file(class.file);
            let lines = file.symbol(class.index).lines;
            let mut reflection = REFLECTION.iter().flat_map(|name| file.uses_of(name));
            if reflection.any(|it| lines.contains(it.line)) || self.has_foreign_base(&file, class.index) {
                return true;
            }
            waiting.extend(self.bases(class).into_iter().filter(|base| seen.insert(*base)));
        }
        false
    }

    /// The code around the lines that spell `name` in a string or the like.
    fn naming_in_text(&self, name: &str) -> Vec<Code> {
        let lines = self.unexplained(name).lines.into_iter();
        let code = lines.filter(|(id, _)| self.view.entry(*id).role != Role::Data);
        code.map(|(id, line)| self.code_at(id, innermost(&self.file(id).facts.symbols, line))).collect()
    }

    fn importers(&self, module: FileId) -> Vec<FileId> {
        let mut files = self.files_with(Field::Uses, folders_and_stem(self.view.path(module)).1);
        files.retain(|id| {
            let file = self.file(*id);
            let imports = file.facts.references().imports.iter().filter(|import| !import.module.is_empty());
            imports
                .flat_map(|it| [self.module(&file, &it.module), self.import(&file, it)])
                .any(|it| it == Value::Module(module))
        });
        files
    }

    /// Whether a runner would collect the file. Helpers, sample apps and pages about testing are tests' files too.
    pub fn holds_tests(&self, id: FileId) -> bool {
        let path = self.view.path(id);
        match path.rsplit('.').next() {
            Some("go") => path.ends_with("_test.go"),
            Some("py") => {
                let (stem, file) = (folders_and_stem(path).1, self.file(id));
                let is_test = |name: &str| name.starts_with("test_") || name.starts_with("Test");
                is_collected_by_pytest(stem)
                    || (stem != "conftest" && file.facts.symbols.iter().any(|symbol| is_test(&symbol.name)))
            }
            _ => Language::of_path(path).is_some_and(|language| language.is_code()),
        }
    }

    fn is_conftest(&self, file: FileId) -> bool {
        self.view.path(file).rsplit('/').next() == Some("conftest.py")
    }

    /// Rust's `#[test]` and `#[tokio::test]` may stand in any module.
    fn is_marked_as_test(&self, file: &File, index: u32) -> bool {
        let is_mark =
            |line: &str| line.starts_with("#[test") || (line.starts_with("#[") && line.contains("::test"));
        file.family == Family::Rust && self.lead_of(file, index).lines().map(str::trim).any(is_mark)
    }

    fn runs_for_every_test(&self, conftest: &File, index: u32) -> bool {
        conftest.symbol(index).name.starts_with("pytest_")
            || self.lead_of(conftest, index).contains("autouse")
    }

    /// The comments and decorators before a symbol.
    fn lead_of(&self, file: &File, index: u32) -> String {
        let symbol = file.symbol(index);
        let count = symbol.name_line.saturating_sub(symbol.lines.start) as usize;
        let text = if count > 0 { self.view.text(file.id).unwrap_or_default() } else { String::new() };
        text.split_inclusive('\n').skip(symbol.lines.start as usize - 1).take(count).collect()
    }

    fn tests_below(&self, folder: &str) -> Vec<FileId> {
        let is_wanted = |file: &FileId| {
            let (path, stem) = (self.view.path(*file), folders_and_stem(self.view.path(*file)).1);
            let is_inside =
                folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
            is_inside
                && self.view.entry(*file).role == Role::Test
                && path.ends_with(".py")
                && is_collected_by_pytest(stem)
        };
        self.view.files().filter(is_wanted).collect()
    }
}

fn is_collected_by_pytest(stem: &str) -> bool {
    stem.starts_with("test_") || stem.ends_with("_test")
}
