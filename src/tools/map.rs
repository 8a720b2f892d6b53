//! `map`: a project at a glance: its folders, where it starts, and the symbols that it refers to most.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::one_or_many;
use super::call::Dialect;
use super::gaps::{self, CoverageJson};
use super::job::Job;
use super::ranked::view_about;
use super::tool::Tool;
use crate::answer::{self, Answer, fit};
use crate::error::Result;
use crate::index::graph::{Def, Resolver, Served, UNMOUNTED, folder_of};
use crate::index::symbols::{Field, FileId, Gaps, Role, View};
use crate::syntax::SymbolKind;
use crate::text::budget::{Budget, clip};
use crate::text::units;

/// References are counted in an even sample of the files when there are more lines than this.
const SAMPLED_LINES: usize = 250_000;
const MAX_FOLDER_DEPTH: usize = 6;
const MAX_SYMBOLS: usize = 500;
const SIGNATURE_BYTES: usize = 100;
/// Beside the files that define `main`.
const ENTRY_FILES: &[&str] = &[
    "Cargo.toml",
    "CMakeLists.txt",
    "Gemfile",
    "Makefile",
    "Program.cs",
    "README.md",
    "README.rst",
    "__init__.py",
    "__main__.py",
    "app.py",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "config.ru",
    "go.mod",
    "index.js",
    "index.php",
    "index.ts",
    "index.tsx",
    "lib.rs",
    "main.js",
    "main.py",
    "main.ts",
    "main.tsx",
    "manage.py",
    "mix.exs",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "server.js",
    "server.ts",
];

#[derive(clap::Args, Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Args {
    /// Only these folders
    #[arg(value_name = "PATH")]
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
}

#[derive(Debug)]
pub struct Overview {
    files: usize,
    /// With their lines, the most first.
    languages: Vec<(String, u64)>,
    /// The largest first, so each after its parent.
    folders: Vec<Folder>,
    entry_points: Vec<String>,
    routes: Vec<Route>,
    /// A file has more routes than are read.
    may_lack_routes: bool,
    symbols: Vec<Referenced>,
    /// References were counted in one of so many files.
    stride: usize,
    gaps: Gaps,
    dialect: Dialect,
}

#[derive(Debug, Clone, Default, Serialize)]
struct Folder {
    path: String,
    files: usize,
    lines: u64,
    #[serde(skip)]
    code_lines: u64,
}

#[derive(Debug, Serialize)]
struct Referenced {
    path: String,
    line: u32,
    symbol: String,
    signature: String,
    /// The other files with a resolved reference to it.
    used_by: usize,
}

#[derive(Debug, Serialize)]
struct Route {
    path: String,
    line: u32,
    symbol: String,
    signature: String,
    may_lack_prefix: bool,
}

pub struct Map;

impl Tool for Map {
    const NAME: &'static str = "map";
    const ABOUT: &'static str =
        "Give an overview: folders, entry points, routes and the most referenced symbols";
    const EXAMPLES: &'static [&'static str] = &["cctx map --budget 3000"];
    type Args = Args;
    type Answer<'a> = Overview;

    fn run(job: &Job<'_>, args: &Args) -> Result<Overview> {
        let scope = job.scope(&args.paths, &[])?;
        let view = view_about(job, &[], &scope)?;
        let files: Vec<FileId> = view.files().filter(|file| scope.contains(view.path(*file))).collect();
        let code: Vec<FileId> =
            files.iter().copied().filter(|file| view.entry(*file).role == Role::Code).collect();
        let code = if code.is_empty() { &files } else { &code };
        let stride = code
            .iter()
            .map(|file| view.entry(*file).lines as usize)
            .sum::<usize>()
            .div_ceil(SAMPLED_LINES)
            .max(1);
        let mut languages: BTreeMap<&str, u64> = BTreeMap::new();
        for entry in files
            .iter()
            .map(|file| view.entry(*file))
            .filter(|entry| !matches!(&*entry.language, "" | "text"))
        {
            *languages.entry(&entry.language).or_default() += u64::from(entry.lines);
        }
        let mut languages: Vec<_> =
            languages.into_iter().map(|(name, lines)| (name.to_owned(), lines)).collect();
        languages.sort_by_key(|(_, lines)| Reverse(*lines));
        let (symbols, routes, may_lack_routes) = Resolver::run(&view, |resolver| {
            let is_cut = resolver.routes().cut_files.iter().any(|file| files.binary_search(file).is_ok());
            Ok((most_referenced(resolver, code, stride), routes(resolver, &files), is_cut))
        })?;
        let (folders, entry_points) = (folders(&view, &files), entry_points(&view, &files)?);
        Ok(Overview {
            files: files.len(),
            languages,
            folders,
            entry_points,
            routes,
            may_lack_routes,
            symbols,
            stride,
            gaps: view.gaps,
            dialect: job.call.dialect,
        })
    }
}

fn folders(view: &View, files: &[FileId]) -> Vec<Folder> {
    let mut folders: BTreeMap<&str, Folder> = BTreeMap::new();
    for entry in files.iter().map(|file| view.entry(*file)) {
        for (end, _) in entry.path.match_indices('/').take(MAX_FOLDER_DEPTH) {
            let folder = folders.entry(&entry.path[..end]).or_default();
            folder.files += 1;
            folder.lines += u64::from(entry.lines);
            folder.code_lines += if entry.role == Role::Code { u64::from(entry.lines) } else { 0 };
        }
    }
    // A folder that only leads to another is told by that one.
    let passages: HashSet<&str> = folders
        .iter()
        .filter(|(path, it)| folders.get(folder_of(path)).is_some_and(|outer| outer.files == it.files))
        .map(|(path, _)| folder_of(path))
        .collect();
    let level = |path: &str| {
        path.match_indices('/').filter(|(end, _)| !passages.contains(&path[..*end])).count() as u32
    };
    let kept = folders.iter().filter(|(path, _)| !passages.contains(*path));
    let mut folders: Vec<Folder> =
        kept.map(|(path, folder)| Folder { path: (*path).to_owned(), ..folder.clone() }).collect();
    // The top level comes whole; below it, code counts most and each level halves a folder's claim.
    folders.sort_by_cached_key(|it| {
        (level(&it.path) > 0, Reverse((it.code_lines + it.lines / 8) >> level(&it.path)))
    });
    folders
}

fn entry_points(view: &View, files: &[FileId]) -> Result<Vec<String>> {
    let mains = view.files_with(Field::Defines, "main")?;
    let is_entry = |file: &&FileId| {
        let (path, role) = (view.path(**file), view.entry(**file).role);
        let name = path.rsplit('/').next().unwrap_or(path);
        // An index file deep in a tree starts only its own folder.
        let is_near_top = path.matches('/').count() <= 2
            && (name != "__init__.py"
                || view.find(&format!("{}/__init__.py", folder_of(folder_of(path)))).is_none());
        matches!(role, Role::Code | Role::Data | Role::Docs)
            && ((role == Role::Code && mains.binary_search(file).is_ok())
                || (is_near_top && ENTRY_FILES.contains(&name)))
    };
    let mut paths: Vec<String> =
        files.iter().filter(is_entry).map(|file| view.path(*file).to_owned()).collect();
    paths.sort_by_key(|path| path.matches('/').count());
    Ok(paths)
}

fn routes(resolver: &Resolver<'_>, files: &[FileId]) -> Vec<Route> {
    let describe = |route: &Served| Route {
        path: resolver.view.path(route.file).to_owned(),
        line: route.symbol.name_line,
        symbol: route.symbol.name.clone(),
        signature: route.symbol.signature.clone(),
        may_lack_prefix: route.may_lack_prefix,
    };
    let mut routes: Vec<&Served> =
        resolver.routes().rows().iter().filter(|it| files.binary_search(&it.file).is_ok()).collect();
    // Those of tests, examples and vendored code are listed only where there are no others.
    let is_own = |route: &&Served| {
        !route.is_in_test && matches!(resolver.view.entry(route.file).role, Role::Code | Role::Data)
    };
    if routes.iter().any(is_own) {
        routes.retain(is_own);
    }
    routes.into_iter().map(describe).collect()
}

fn most_referenced(resolver: &Resolver<'_>, code: &[FileId], stride: usize) -> Vec<Referenced> {
    let mut users: HashMap<Def, usize> = HashMap::default();
    for file in code.iter().step_by(stride) {
        let mut used = HashSet::default();
        resolver.resolved_in(*file, |def| used.extend((def.file != *file).then_some(def)));
        used.into_iter().for_each(|def| *users.entry(def).or_default() += 1);
    }
    let mut ranked: Vec<(Def, usize)> =
        users.into_iter().filter(|(def, _)| code.binary_search(&def.file).is_ok()).collect();
    ranked.sort_unstable_by_key(|(def, count)| (Reverse(*count), *def));
    let describe = |(def, used_by): (Def, usize)| {
        resolver.with_symbol(def, |symbol| {
            (!symbol.kind.is_member() && symbol.kind != SymbolKind::Module).then(|| Referenced {
                path: resolver.view.path(def.file).to_owned(),
                line: symbol.name_line,
                symbol: symbol.qualified_name(),
                signature: clip(&symbol.title(), SIGNATURE_BYTES).into_owned(),
                used_by,
            })
        })
    };
    ranked.into_iter().filter_map(describe).take(MAX_SYMBOLS).collect()
}

impl Overview {
    /// The three lists grow together, at two symbols and half an entry point for each folder.
    fn parts(&self, size: usize) -> (Vec<&Folder>, &[String], &[Referenced]) {
        let mut folders: Vec<&Folder> = self.folders.iter().take(size).collect();
        folders.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
        (
            folders,
            &self.entry_points[..self.entry_points.len().min(size.div_ceil(2))],
            &self.symbols[..self.symbols.len().min(size.saturating_mul(2))],
        )
    }

    /// There are as many of these as of symbols.
    fn shown_routes(&self, size: usize) -> &[Route] {
        &self.routes[..self.routes.len().min(size.saturating_mul(2))]
    }

    fn full_size(&self) -> usize {
        let longest = self.symbols.len().max(self.routes.len());
        self.folders.len().max(self.entry_points.len() * 2).max(longest.div_ceil(2))
    }

    fn text_of(&self, size: usize) -> String {
        let (folders, entry_points, symbols) = self.parts(size);
        let languages: Vec<String> =
            self.languages.iter().take(6).map(|(name, lines)| format!("{name} {lines}")).collect();
        let mut text = units::count(self.files, "file");
        if !languages.is_empty() {
            let _ = write!(text, "; lines of {}", languages.join(", "));
        }
        if size < self.full_size() {
            let _ =
                write!(text, "; cut to fit: name a folder, or use {}", self.dialect.argument("budget", 0));
        }
        let _ = writeln!(text, "{}", gaps::notice(self.gaps, false));
        let heading = |title: &str, shown: usize, total: usize| match total {
            0 => String::new(),
            _ if shown < total => format!("{title}, {shown} of {total}:\n"),
            _ => format!("{title}:\n"),
        };
        text += &heading("folders (files, lines)", folders.len(), self.folders.len());
        text.extend(
            folders.iter().map(|Folder { path, files, lines, .. }| format!(" {path}/ {files}, {lines}\n")),
        );
        text += &heading("entry points", entry_points.len(), self.entry_points.len());
        text.extend(entry_points.iter().map(|path| format!(" {path}\n")));
        let title = if self.may_lack_routes {
            "routes (those past a file's limit are not counted)"
        } else {
            "routes"
        };
        text += &heading(title, self.shown_routes(size).len(), self.routes.len());
        for of_file in self.shown_routes(size).chunk_by(|a, b| a.path == b.path) {
            // What all the routes of a file lack is said once.
            let is_shared = of_file.iter().all(|route| route.may_lack_prefix);
            let doubt = if is_shared { UNMOUNTED } else { "" };
            let _ = writeln!(text, " {}{doubt}", of_file[0].path);
            text.extend(
                of_file.iter().map(|it| format!("  {} {}\n", it.line, it.signature.trim_end_matches(doubt))),
            );
        }
        let sample =
            if self.stride > 1 { format!(", counted in 1 file of {}", self.stride) } else { String::new() };
        text +=
            &heading(&format!("most referenced (by other files{sample})"), symbols.len(), self.symbols.len());
        let mut by_file: Vec<&Referenced> = symbols.iter().collect();
        by_file.sort_by_cached_key(|symbol| symbols.iter().position(|first| first.path == symbol.path));
        for of_file in by_file.chunk_by(|a, b| a.path == b.path) {
            let _ = writeln!(text, " {}", of_file[0].path);
            text.extend(
                of_file.iter().map(|it| format!("  {} {} ({})\n", it.line, it.signature, it.used_by)),
            );
        }
        text
    }
}

#[derive(Serialize)]
struct OverviewJson<'a> {
    files: usize,
    #[serde(serialize_with = "answer::as_object")]
    languages: &'a [(String, u64)],
    truncated: bool,
    coverage: CoverageJson,
    sampled_one_in: usize,
    folders: Vec<&'a Folder>,
    entry_points: &'a [String],
    routes: &'a [Route],
    total_routes: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    total_routes_is_lower_bound: bool,
    symbols: &'a [Referenced],
}

impl Answer for Overview {
    fn text(&self, budget: Budget) -> String {
        fit::rows(self.full_size(), budget, |size| self.text_of(size))
    }

    fn json(&self, budget: Budget) -> Value {
        let render = |size: usize| {
            let (folders, entry_points, symbols) = self.parts(size);
            answer::to_json(&OverviewJson {
                files: self.files,
                languages: &self.languages,
                truncated: size < self.full_size(),
                coverage: self.gaps.into(),
                sampled_one_in: self.stride,
                folders,
                entry_points,
                routes: self.shown_routes(size),
                total_routes: self.routes.len(),
                total_routes_is_lower_bound: self.may_lack_routes,
                symbols,
            })
        };
        fit::rows(self.full_size(), budget, render)
    }

    fn status(&self) -> u8 {
        u8::from(self.files == 0)
    }
}
