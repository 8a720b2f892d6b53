//! From the way that a symbol was written to its definitions.

use crate::error::{Error, Result};
use crate::index::graph::{Def, Entity, Resolver, Served};
use crate::index::symbols::{Field, FileId};
use crate::syntax::SymbolKind;
use crate::syntax::routes::path::{Fit, Request};
use crate::text::suggest;
use crate::tools::job::Job;

const MAX_NEAR_ROUTES: usize = 5;

/// How a symbol was asked for.
pub struct Wanted<'a> {
    path: Option<String>,
    /// A name, or else a line of `path`.
    pub name: &'a str,
    line: Option<u32>,
    route: Option<Request>,
}

impl<'a> Wanted<'a> {
    pub fn parse(job: &Job<'_>, written: &'a str) -> Result<Self> {
        let written = written.trim().trim_end_matches("()");
        if written.is_empty() {
            return Err(
                Error::user("the symbol is empty").hint("give NAME, Type.NAME, PATH#NAME or PATH:LINE")
            );
        }
        let snapshot = job.snapshot()?;
        let is_file = std::path::Path::new(written).starts_with(snapshot.root());
        if let Some(route) = Request::within(written).filter(|request| request.is_alone && !is_file) {
            return Ok(Self { path: None, name: written, line: None, route: Some(route) });
        }
        for (at, _) in written.match_indices(['#', ':']) {
            let (given, rest) = (&written[..at], written[at + 1..].trim_start_matches(':'));
            let path =
                job.path(given).ok().filter(|path| !given.is_empty() && snapshot.stamp(path).is_some());
            if path.is_some() {
                let line = rest.split('-').next().and_then(|line| line.parse().ok());
                return Ok(Self {
                    path,
                    name: if line.is_some() { written } else { rest },
                    line,
                    route: None,
                });
            } else if given.contains('/') {
                job.scope(&[given.to_owned()], &[])?;
            }
        }
        Ok(Self { path: None, name: written, line: None, route: None })
    }

    pub fn leaf(&self) -> &str {
        if let Some(route) = &self.route {
            return route.last_word();
        }
        let name = self.path.as_deref().filter(|_| self.line.is_some());
        name.map_or_else(
            || self.name.rsplit(['.', ':', '>', '\\', '#']).next().unwrap_or(self.name),
            |path| crate::index::symbols::folders_and_stem(path).1,
        )
    }

    /// The file of `PATH#NAME`.
    pub fn file(&self) -> Option<&str> {
        self.path.as_deref().filter(|_| self.line.is_none())
    }

    /// The files whose code uses it, if it is a bare name.
    pub fn users(&self, resolver: &Resolver<'_>) -> Vec<FileId> {
        let is_bare = self.path.is_none() && self.route.is_none() && self.name == self.leaf();
        if is_bare { resolver.files_with(Field::Uses, self.name) } else { Vec::new() }
    }

    pub fn entities(&self, resolver: &Resolver<'_>) -> Vec<Entity> {
        if let Some(request) = &self.route {
            let routes = resolver.routes_for(request);
            let best = routes.iter().filter(|(fit, _)| *fit > Fit::Part && *fit == routes[0].0);
            return best.map(|(_, route)| Entity(vec![route.def()])).collect();
        }
        let files: Vec<FileId> = match &self.path {
            Some(path) => resolver.view.find(path).into_iter().collect(),
            None => [self.leaf(), self.name]
                .iter()
                .flat_map(|key| resolver.files_with(Field::Defines, &key.to_lowercase()))
                .collect(),
        };
        let matching = |is_wanted: &dyn Fn(FileId, &crate::syntax::Symbol) -> bool| {
            let mut defs = Vec::new();
            for file in files.iter().map(|id| resolver.file(*id)) {
                let symbols = (0..)
                    .zip(&file.facts.symbols)
                    .filter(|(_, it)| !matches!(it.kind, SymbolKind::Impl | SymbolKind::Heading));
                defs.extend(
                    symbols
                        .filter(|(_, symbol)| is_wanted(file.id, symbol))
                        .map(|(index, _)| file.def(index)),
                );
            }
            defs.sort_unstable();
            defs.dedup();
            defs
        };
        if let Some(line) = self.line {
            let mut around: Vec<Def> = matching(&|_, symbol| symbol.lines.contains(line));
            let routes = files.iter().flat_map(|file| resolver.routes().in_file(*file));
            around.extend(routes.filter(|route| route.symbol.name_line == line).map(Served::def));
            let named_there =
                around.iter().find(|def| resolver.with_symbol(**def, |it| it.name_line == line));
            return named_there.or(around.last()).map(|def| resolver.entity(*def)).into_iter().collect();
        }
        let mut defs = matching(&|_, symbol| symbol.kind.defines_its_name() && symbol.answers_to(self.name));
        if defs.is_empty() {
            // `module.name`, where the module is a file or a folder.
            let is_in = |path: &str, module: &str| path.split(['/', '.']).any(|segment| segment == module);
            let module =
                self.name.rsplit(['.', ':']).filter(|part| !part.is_empty()).nth(1).unwrap_or_default();
            let tail = &self.name[self.name.rfind(module).unwrap_or(0)..];
            defs = matching(&|file, it| {
                let is_in_module =
                    || is_in(resolver.view.path(file), module) || is_in_go_package(resolver, file, module);
                it.answers_to(tail) || (it.name == self.leaf() && is_in_module())
            });
        }
        resolver.entities(defs)
    }

    /// The defined names that resemble it.
    pub fn near_names(&self, resolver: &Resolver<'_>) -> Result<Vec<String>> {
        if self.route.is_some() {
            let near = Request::within(&format!("/{}", self.leaf()))
                .map_or_else(Vec::new, |it| resolver.routes_for(&it));
            return Ok(near
                .iter()
                .take(MAX_NEAR_ROUTES)
                .map(|(_, route)| route.symbol.name.clone())
                .collect());
        }
        let leaf = self.leaf().to_lowercase();
        let is_near =
            |name: &str| (!name.contains('.') && name.len().abs_diff(leaf.len()) <= 4).then_some(());
        let keys = resolver.view.terms(Field::Defines, &leaf[..leaf.floor_char_boundary(2)], is_near)?;
        let spelled = |key: &str| {
            resolver.files_with(Field::Defines, key).into_iter().find_map(|id| {
                let file = resolver.file(id);
                let mut defined = file
                    .facts
                    .symbols
                    .iter()
                    .filter(|it| it.kind.defines_its_name() && it.kind != SymbolKind::Heading);
                Some(defined.find(|symbol| symbol.name.to_lowercase() == key)?.qualified_name())
            })
        };
        let nearest = suggest::nearest(&leaf, &keys.keys().map(String::as_str).collect::<Vec<_>>());
        Ok(nearest.into_iter().filter_map(spelled).collect())
    }
}

/// A Go package at the root, or `main`, has no folder of its name. `package` may be the end of an import path.
fn is_in_go_package(resolver: &Resolver<'_>, file: FileId, package: &str) -> bool {
    let clause = ["package", package.rsplit('/').next().unwrap_or(package)];
    let declares = |text: String| text.lines().any(|line| line.split_whitespace().take(2).eq(clause));
    resolver.view.path(file).ends_with(".go") && resolver.view.text(file).is_some_and(declares)
}
