//! The answer of `graph`.

use std::collections::BTreeSet;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::Value;

use super::args::{Op, Question};
use super::doubts::{Doubts, some_files};
use super::wanted::Wanted;
use crate::answer::{self, Answer, fit};
use crate::index::graph::{Def, Edge, Entity, Resolver, Usage, Walk};
use crate::index::symbols::{FileId, Gaps};
use crate::syntax::{LineRange, SymbolKind};
use crate::text::budget::{Budget, clip};
use crate::text::units;
use crate::tools::call::Dialect;
use crate::tools::gaps::{self, CoverageJson};
use crate::tools::job::Job;

const CODE_BYTES: usize = 120;
/// No row is shorter, which bounds how many a budget could show.
const MIN_ROW_BYTES: usize = 16;
const MAX_LISTED_NAMES: usize = 12;
/// A list of paths may take about a quarter of the budget.
const BUDGET_FOR_A_NAME: usize = 200;
const MAX_LISTED_TARGETS: usize = 3;

#[derive(Debug)]
pub struct Report {
    op: Op,
    symbol: String,
    definitions: Vec<Definition>,
    /// How many different things the symbol names.
    namesakes: usize,
    rows: Vec<Row>,
    /// The files with tests among the rows.
    tests: BTreeSet<String>,
    /// The other files with tests that may run it.
    possible_tests: BTreeSet<String>,
    external: Vec<String>,
    /// The revision, if the start was what differs from one.
    diff: Option<String>,
    pub(super) doubts: Doubts,
    /// It stands in for the counts when there was no walk.
    verdict: Option<String>,
    pub(super) note: &'static str,
    is_capped: bool,
    /// How many test files, and how many starting symbols, are listed.
    most_names: usize,
    gaps: Gaps,
    dialect: Dialect,
}

#[derive(Debug, Clone, Serialize)]
struct Definition {
    path: String,
    start_line: u32,
    end_line: u32,
    symbol: String,
    kind: SymbolKind,
    signature: String,
    #[serde(skip)]
    title: String,
}

#[derive(Debug, Serialize)]
struct Row {
    path: String,
    line: u32,
    /// The symbol that the line is in.
    from: Option<String>,
    to: String,
    usage: Usage,
    resolution: &'static str,
    depth: u32,
    in_test: bool,
    #[serde(skip)]
    file: FileId,
    /// Where `to` is defined; several places if the name could mean any.
    targets: Vec<String>,
    /// The line itself, or for a callee its signature.
    text: String,
}

const NAME_ONLY: &str = "name-only";

impl Definition {
    fn of(resolver: &Resolver<'_>, def: Def) -> Self {
        resolver.with_symbol(def, |symbol| Self {
            path: resolver.view.path(def.file).to_owned(),
            start_line: symbol.lines.start,
            end_line: symbol.lines.end,
            symbol: symbol.qualified_name(),
            kind: symbol.kind,
            signature: symbol.signature.clone(),
            title: symbol.title(),
        })
    }

    fn citation(&self) -> String {
        format!("{}:{}", self.path, LineRange::new(self.start_line, self.end_line))
    }
}

impl Report {
    pub(super) fn new(job: &Job<'_>, args: &Question, resolver: &Resolver<'_>) -> Self {
        Self {
            op: args.op,
            symbol: args.symbol.clone(),
            definitions: Vec::new(),
            namesakes: 0,
            rows: Vec::new(),
            tests: BTreeSet::new(),
            external: Vec::new(),
            verdict: None,
            note: "",
            possible_tests: BTreeSet::new(),
            diff: args.diff.clone(),
            doubts: Doubts::default(),
            is_capped: false,
            most_names: (job.call.budget.bytes() / BUDGET_FOR_A_NAME).max(MAX_LISTED_NAMES),
            gaps: resolver.view.gaps,
            dialect: job.call.dialect,
        }
    }

    pub(super) fn undefined(self, resolver: &Resolver<'_>, wanted: &Wanted<'_>, near: &[String]) -> Self {
        let advice = match near {
            [] => format!("`{}` finds it as text", self.dialect.tool("grep")),
            _ => format!("nearest symbols: {}", near.join(", ")),
        };
        let everywhere = if self.gaps.denied > 0 { "the files that may be read" } else { "this project" };
        let (name, place) = (wanted.name, wanted.file().unwrap_or(everywhere));
        // After a rename, "no definition" alone reads as if nothing were left to change.
        let users = some_files(resolver, &wanted.users(resolver))
            .map_or(String::new(), |files| format!(", though it is used in {files}"));
        Self { verdict: Some(format!("no definition of {name} in {place}{users}; {advice}")), ..self }
    }

    pub(super) fn too_ambiguous(self) -> Self {
        Self {
            verdict: Some(format!(
                "{} symbols are called {}: name one as Type.NAME or PATH:LINE",
                self.namesakes, self.symbol
            )),
            ..self
        }
    }

    pub(super) fn define(&mut self, resolver: &Resolver<'_>, starts: &[Entity], ends: &[Entity]) {
        // Whoever renames by `refs` has to change the overloads and prototypes too.
        let shows_all = matches!(self.op, Op::Def | Op::Refs);
        let shown = |entity: &Entity| entity.0[..if shows_all { entity.0.len() } else { 1 }].to_vec();
        let mut seen = HashSet::default();
        let defs = starts.iter().chain(ends).flat_map(shown).filter(|def| seen.insert(*def));
        self.definitions = defs.map(|def| Definition::of(resolver, def)).collect();
        self.namesakes = if self.diff.is_some() { 0 } else { starts.len() };
    }

    pub(super) fn add(&mut self, resolver: &Resolver<'_>, walk: Walk, budget: Budget) {
        let mut edges = if self.op == Op::Callees { walk.edges } else { merged(walk.edges) };
        if self.op == Op::Impact {
            let mut seen = HashSet::default();
            edges.sort_by_key(|edge| (edge.depth, edge.site.is_name_only));
            edges.retain(|edge| seen.insert((edge.site.file, edge.site.within)));
        }
        if !matches!(self.op, Op::Callees | Op::Path) {
            edges.sort_by_cached_key(|Edge { site, depth, .. }| {
                (*depth, site.is_name_only, resolver.is_test(site.file, site.within), site.file, site.line)
            });
        }
        if self.op == Op::Refs {
            // A decorator with several HTTP methods is part of a route for each.
            edges.dedup_by(|a, b| (a.site.file, a.site.line, &a.name) == (b.site.file, b.site.line, &b.name));
        }
        self.rows = edges.iter().map(|edge| self.row(resolver, edge)).collect();
        self.doubts.pruned = walk.pruned + walk.unfollowed;
        if !matches!(self.op, Op::Callees | Op::Impact) {
            let mut rows = self.rows.iter_mut().take(budget.bytes() / MIN_ROW_BYTES);
            for of_file in edges.chunk_by(|a, b| a.site.file == b.site.file).take(rows.len()) {
                let text = resolver.view.text(of_file[0].site.file).unwrap_or_default();
                let lines: Vec<&str> = text.lines().collect();
                for row in rows.by_ref().take(of_file.len()) {
                    row.text =
                        clip(lines.get(row.line as usize - 1).unwrap_or(&"").trim(), CODE_BYTES).into_owned();
                }
            }
        }
        (self.external, self.is_capped) = (walk.external, walk.is_capped);
    }

    pub(super) fn add_tests(&mut self, resolver: &Resolver<'_>, starts: &[Entity], modules: &[FileId]) {
        let affected = resolver.affected_tests(starts, modules);
        let reached: HashSet<&str> = self
            .rows
            .iter()
            .filter(|row| row.in_test && resolver.holds_tests(row.file))
            .map(|row| row.path.as_str())
            .collect();
        let changed: HashSet<FileId> = starts.iter().map(|start| start.main().file).collect();
        for file in affected.tests.into_iter().filter(|file| resolver.holds_tests(*file)) {
            let path = resolver.view.path(file);
            let is_sure = reached.contains(path) || changed.contains(&file);
            if is_sure { &mut self.tests } else { &mut self.possible_tests }.insert(path.to_owned());
        }
        self.tests.extend(reached.into_iter().map(str::to_owned));
        self.is_capped |= affected.is_capped;
    }

    fn row(&self, resolver: &Resolver<'_>, edge: &Edge) -> Row {
        let targets: Vec<Definition> =
            edge.targets.iter().map(|def| Definition::of(resolver, *def)).collect();
        let only = targets.first().filter(|_| targets.len() == 1);
        Row {
            path: resolver.view.path(edge.site.file).to_owned(),
            file: edge.site.file,
            line: edge.site.line,
            from: edge.source().map(|def| resolver.with_symbol(def, |symbol| symbol.short_name())),
            to: only.map_or(edge.name.clone(), |_| {
                resolver.with_symbol(edge.targets[0], |symbol| symbol.short_name())
            }),
            usage: edge.site.usage,
            resolution: if edge.site.is_name_only { NAME_ONLY } else { "resolved" },
            depth: edge.depth,
            in_test: resolver.is_test(edge.site.file, edge.site.within),
            text: only
                .filter(|_| self.op == Op::Callees)
                .map_or(String::new(), |it| clip(&it.title, CODE_BYTES).into_owned()),
            targets: targets.iter().map(Definition::citation).collect(),
        }
    }

    fn counts(&self) -> String {
        let noun = match self.op {
            Op::Def => {
                return format!("{} of {}", units::count(self.definitions.len(), "definition"), self.symbol);
            }
            Op::Path if self.rows.is_empty() => return "no chain of calls joins them".to_owned(),
            Op::Path => "step",
            Op::Callers if self.note.is_empty() => "call",
            Op::Callers | Op::Refs => "reference",
            Op::Callees => "callee",
            Op::Impact => "dependant",
            Op::Implementations => "implementation",
        };
        let name_only = self.rows.iter().filter(|row| row.resolution == NAME_ONLY).count();
        let mut text = units::count(self.rows.len(), noun);
        if let Some(revision) = &self.diff {
            text = format!(
                "{} since {revision}; {text}",
                units::count(self.definitions.len(), "changed symbol")
            );
        }
        let _ = match name_only {
            _ if self.rows.is_empty() => Ok(()),
            0 => write!(text, ", resolved"),
            _ => write!(text, ": {} resolved, {name_only} {NAME_ONLY}", self.rows.len() - name_only),
        };
        let handed_over = self.rows.iter().filter(|row| row.usage == Usage::Use).count();
        if noun == "call" && handed_over > 0 {
            let _ = write!(text, "; in {handed_over} it is only taken as a value");
        }
        if self.namesakes > 1 {
            let _ = write!(text, "; {} symbols have this name, and PATH:LINE picks one", self.namesakes);
        }
        text
    }

    fn headline(&self, shown: usize) -> String {
        let mut line = self.verdict.clone().unwrap_or_else(|| self.counts());
        if shown < self.listed() {
            let _ = write!(line, "; {shown} shown, all with {}", self.dialect.argument("budget", 0));
        }
        let capped = if self.is_capped { "the walk stopped at its limit, so there may be more" } else { "" };
        line.extend(
            [self.note, capped].iter().filter(|it| !it.is_empty()).map(|remark| format!("; {remark}")),
        );
        line + &self.doubts.remarks() + &gaps::notice(self.gaps, self.listed() == 0) + "\n"
    }

    /// What a budget cuts: the rows, or the definitions where they are the answer.
    fn listed(&self) -> usize {
        if self.lists_definitions() { self.definitions.len() } else { self.rows.len() }
    }

    fn lists_definitions(&self) -> bool {
        self.op == Op::Def || self.verdict.is_some()
    }

    fn split(&self, shown: usize) -> (&[Definition], &[Row]) {
        if self.lists_definitions() {
            (&self.definitions[..shown], &[])
        } else {
            (&self.definitions[..self.definitions.len().min(self.most_names)], &self.rows[..shown])
        }
    }

    fn text_of(&self, shown: usize) -> String {
        let (definitions, rows) = self.split(shown);
        let mut text = self.headline(shown);
        let (label, width) = if self.op == Op::Def { ("", usize::MAX) } else { ("def ", CODE_BYTES) };
        text.extend(
            definitions.iter().map(|it| format!("{label}{} {}\n", it.citation(), clip(&it.title, width))),
        );
        if definitions.len() < self.definitions.len() && !self.lists_definitions() {
            let _ = writeln!(text, "and {} more", self.definitions.len() - definitions.len());
        }
        // A small budget cuts from the end, and a warning matters more than a list.
        text += &self.doubts.lines(self.dialect);
        if self.op == Op::Impact && self.verdict.is_none() {
            text += &self.test_lines();
        }
        let is_same_group = |a: &Row, b: &Row| {
            a.path == b.path
                && (a.depth == b.depth || self.op == Op::Path)
                && (self.op != Op::Callees || a.from == b.from)
        };
        for group in rows.chunk_by(is_same_group) {
            let Row { path, from, depth, .. } = &group[0];
            let caller = from
                .as_ref()
                .filter(|_| self.op == Op::Callees)
                .map_or(String::new(), |from| format!(" {from}"));
            let level =
                if *depth > 1 && self.op != Op::Path { format!(" (depth {depth})") } else { String::new() };
            let _ = writeln!(text, "{path}{caller}{level}");
            text.extend(
                group
                    .iter()
                    .map(|row| if self.op == Op::Callees { row.as_callee() } else { self.as_caller(row) }),
            );
        }
        text + &name_list("outside this project:", self.external.iter(), MAX_LISTED_NAMES)
    }

    fn test_lines(&self) -> String {
        if self.tests.is_empty() && self.possible_tests.is_empty() {
            return "no test was found that reaches it; calls by a string, by reflection or from another program are not seen\n".to_owned();
        }
        name_list("tests in", self.tests.iter(), self.most_names)
            + &name_list(
                "tests that may reach it by a common name, a class or an import:",
                self.possible_tests.iter(),
                self.most_names,
            )
    }

    fn as_caller(&self, row: &Row) -> String {
        let mut text = format!(" {}", row.line);
        text.extend(row.from.iter().map(|from| format!(" {from}")));
        let is_first_step = row.depth == 1 && self.op != Op::Path && self.diff.is_none();
        let _ = match &row.targets[..] {
            [target] if is_first_step && self.namesakes > 1 => {
                write!(text, " -> {}", target.rsplit('/').next().unwrap_or(target))
            }
            _ if is_first_step => Ok(()),
            _ => write!(text, " -> {}", row.to),
        };
        if row.resolution == NAME_ONLY {
            let _ = write!(text, " [{NAME_ONLY}]");
        }
        if !row.text.is_empty() {
            let _ = write!(text, ": {}", row.text);
        }
        text + "\n"
    }
}

impl Row {
    fn as_callee(&self) -> String {
        let Self { line, to, targets, text, .. } = self;
        let mark = if self.resolution == NAME_ONLY { format!(" [{NAME_ONLY}]") } else { String::new() };
        match &targets[..] {
            [target] => format!(" {line} -> {target} {text}{mark}\n"),
            _ if (2..=MAX_LISTED_TARGETS).contains(&targets.len()) => {
                format!(" {line} -> {to}{mark}: {}\n", targets.join(" or "))
            }
            [] => format!(" {line} -> {to}{mark}: many namesakes\n"),
            _ => format!(" {line} -> {to}{mark}: {} namesakes\n", targets.len()),
        }
    }
}

/// One edge for each place, with all the namesakes that it could mean.
fn merged(edges: Vec<Edge>) -> Vec<Edge> {
    let mut places = HashMap::default();
    let mut merged: Vec<Edge> = Vec::new();
    for edge in edges {
        let place = *places
            .entry((edge.site.file, edge.site.line, edge.site.within, edge.name.clone()))
            .or_insert(merged.len());
        match merged.get_mut(place) {
            None => merged.push(edge),
            Some(known) if known.site.is_name_only && !edge.site.is_name_only => *known = edge,
            Some(known) if known.site.is_name_only == edge.site.is_name_only => {
                known.targets.extend(edge.targets)
            }
            Some(_) => {}
        }
    }
    merged
}

/// A line with the first of `names`, or nothing if there are none.
fn name_list<'a>(label: &str, names: impl ExactSizeIterator<Item = &'a String>, most: usize) -> String {
    let more = match names.len() {
        0 => return String::new(),
        all if all > most => format!(" and {} more", all - most),
        _ => String::new(),
    };
    format!("{label} {}{more}\n", names.take(most).map(String::as_str).collect::<Vec<_>>().join(", "))
}

#[derive(Serialize)]
struct ReportJson<'a> {
    op: Op,
    summary: &'a str,
    total: usize,
    truncated: bool,
    coverage: CoverageJson,
    definitions: &'a [Definition],
    edges: &'a [Row],
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<Vec<&'a String>>,
    /// How many at the end of `tests` have no edge that leads to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    possible_tests: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    external: Option<&'a [String]>,
    doubts: &'a Doubts,
}

impl Answer for Report {
    fn text(&self, budget: Budget) -> String {
        fit::rows(self.listed(), budget, |shown| self.text_of(shown))
    }

    fn json(&self, budget: Budget) -> Value {
        let render = |shown: usize| {
            let (definitions, edges) = self.split(shown);
            answer::to_json(&ReportJson {
                op: self.op,
                summary: self.headline(shown).trim_end(),
                total: self.listed(),
                truncated: shown < self.listed()
                    || self.is_capped
                    || definitions.len() < self.definitions.len(),
                coverage: self.gaps.into(),
                definitions,
                edges,
                tests: (self.op == Op::Impact)
                    .then(|| self.tests.iter().chain(&self.possible_tests).collect()),
                possible_tests: (self.op == Op::Impact).then_some(self.possible_tests.len()),
                doubts: &self.doubts,
                external: (self.op == Op::Callees).then_some(&self.external),
            })
        };
        fit::rows(self.listed(), budget, render)
    }

    fn status(&self) -> u8 {
        u8::from(
            self.listed() == 0
                && self.external.is_empty()
                && self.tests.is_empty()
                && self.possible_tests.is_empty(),
        )
    }
}
