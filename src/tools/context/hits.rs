//! From matching lines to hits that know their role and their block.
//!
//! Parsing every matching file would take seconds for a common name. So each line is first judged by its
//! looks, and files are parsed in the order of their likelihood.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::member::Member;
use crate::error::Result;
use crate::index::outlines;
use crate::index::pattern::Pattern;
use crate::index::snapshot::{Line, Snapshot};
use crate::index::source;
use crate::index::symbols;
use crate::index::workspace::Workspace;
use crate::syntax::{self, LineRange, Outline, Symbol, SymbolKind};
use crate::tools::call::Dialect;
use crate::tools::job::Job;
use crate::tools::lines::{Lines, MAX_LINE_BYTES, excerpt, line_width};
use crate::tools::query::Query;
use crate::tools::tally::Tally;

/// A budgeted search stops here: what matches this often is not a name.
const MAX_MATCHES: usize = 100_000;
/// How many files are parsed for a definition: of those that look it, of any, and before giving up.
const MAX_LIKELY_FILES: usize = 24;
const FEW_FILES: usize = 4;
const MAX_SEARCHED_FILES: usize = 32;
const NOT_DEFINING: [&str; 10] =
    ["//", "/*", "* ", "# ", "--", "import ", "from ", "use ", "return ", "#include"];

/// How much a line looks like the definition of what matched. The best comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    Likely,
    Possible,
    /// It seems to define a longer name.
    Similar,
    #[default]
    Unlikely,
}

/// A file with matches, before it is parsed.
#[derive(Debug, Default)]
pub struct Matched<'a> {
    pub path: &'a str,
    pub lines: Vec<u32>,
    pub likelihood: Likelihood,
    /// What ripgrep would have printed.
    pub raw_bytes: usize,
    /// The searching threads work it out, since for thousands of files it takes a while.
    role: Option<symbols::Role>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    /// A prototype, a field or a heading of that name.
    Declaration,
    /// The definition of a longer name.
    Similar,
    Use,
    /// A definition among the tests, of a name that the source has too.
    Stub,
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub line: u32,
    pub column: usize,
    pub role: Role,
    pub block: LineRange,
    pub header: LineRange,
    pub symbol: Option<String>,
    /// Whether the block is the definition of a method whose first line does not name its type.
    pub needs_owner: bool,
    /// For the definition of a type, the lines that name its functions.
    pub members: Vec<u32>,
}

/// A hit in the file of that index.
#[derive(Debug, Clone)]
pub struct Pick {
    pub file: usize,
    pub hit: Hit,
}

/// A file as it was read for showing.
#[derive(Debug)]
pub struct Parsed {
    pub lines: Lines,
    /// By line.
    pub hits: Vec<Hit>,
    line_width: usize,
}

pub struct Matches<'a> {
    /// The likeliest first.
    pub files: Vec<Matched<'a>>,
    /// The first so many of `files`.
    pub parsed: Vec<Parsed>,
    pub tally: Tally,
    pattern: Pattern,
    /// What the pattern names, if a definition was found that way.
    member: Option<Member>,
    is_in_source: bool,
    workspace: &'a Workspace,
    snapshot: &'a Snapshot,
    line_width: usize,
}

impl<'a> Matches<'a> {
    pub fn find(job: &'a Job<'_>, query: &Query) -> Result<Self> {
        let (pattern, scope) = query.compile(job)?;
        let (snapshot, budget) = (job.snapshot()?, job.call.budget);
        let (mut files, mut tally) = (Vec::new(), Tally::default());
        let on_line = |file: &mut Matched<'a>, line: Line<'_>| file.add(line, &pattern);
        let skipped = snapshot.search(&pattern, &scope, on_line, |path, file| {
            tally.add_file(file.lines.len());
            files.push(Matched { path, ..file });
            tally.is_partial = tally.matches >= MAX_MATCHES && !budget.is_unlimited();
            if tally.is_partial { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let mut member = query.literal().filter(|_| !query.fixed_strings).and_then(Member::parse);
        let definitions =
            member.iter().flat_map(|member| member.definitions(&job.workspace, snapshot, &scope));
        if add_definitions(&mut files, &mut tally, definitions) == 0 {
            member = None;
        }
        tally.conclude(job, query, &scope, skipped)?;
        let is_in_source = files.iter().any(|file| file.role() == symbols::Role::Code);
        for file in files.iter_mut().filter(|file| is_in_source && file.role() == symbols::Role::Test) {
            file.likelihood = Likelihood::Unlikely;
        }
        files.sort_by_cached_key(|file| (file.likelihood, file.role()));
        let (workspace, line_width) = (&*job.workspace, line_width(budget));
        Ok(Self {
            files,
            parsed: Vec::new(),
            tally,
            pattern,
            member,
            is_in_source,
            workspace,
            snapshot,
            line_width,
        })
    }

    /// The lines that follow the first.
    pub fn remarks(&self, dialect: Dialect) -> String {
        let other_uses = self.member.as_ref().map_or(String::new(), |member| {
            format!(
                "uses that spell only `{}` are not counted; {} finds the callers\n",
                member.name,
                dialect.tool("graph")
            )
        });
        other_uses + &self.tally.skipped_line()
    }

    /// Parses the files that look like a definition, and more while none has turned up.
    pub fn parse_likeliest(&mut self) {
        let up_to = |likelihood: Likelihood| self.files.partition_point(|file| file.likelihood <= likelihood);
        let (likely, possible) = (up_to(Likelihood::Likely), up_to(Likelihood::Possible));
        self.parse_first(likely.min(MAX_LIKELY_FILES).max(possible.min(FEW_FILES)));
        let last = possible.clamp(FEW_FILES, MAX_SEARCHED_FILES).min(self.files.len());
        let defines = |parsed: &Parsed| parsed.hits.iter().any(|hit| hit.role == Role::Definition);
        while self.parsed.len() < last && !self.parsed.iter().any(defines) {
            self.parse_first(self.parsed.len() + 2);
        }
    }

    pub fn parse_first(&mut self, count: usize) {
        let more = self.files.get(self.parsed.len()..count.min(self.files.len())).unwrap_or_default();
        let parsed: Vec<Parsed> = more.par_iter().map(|file| self.parse(file)).collect();
        self.parsed.extend(parsed);
    }

    pub fn picks_of(&self, file: usize) -> impl Iterator<Item = Pick> {
        self.parsed[file].hits.iter().map(move |hit| Pick { file, hit: hit.clone() })
    }

    /// The hits of parsed files that have a `wanted` role, the best first.
    pub fn picks(&self, wanted: impl Fn(Role) -> bool) -> Vec<Pick> {
        let all = (0..self.parsed.len()).flat_map(|file| self.picks_of(file));
        let mut picks: Vec<Pick> = all.filter(|pick| wanted(pick.hit.role)).collect();
        picks.sort_by_cached_key(|pick| (pick.hit.role, self.files[pick.file].role()));
        picks
    }

    /// Reads `file` afresh. A line that no longer matches is dropped, as are all of a file that is gone.
    fn parse(&self, file: &Matched<'_>) -> Parsed {
        let text = self.snapshot.read(file.path).and_then(|source| Ok(source.text()?.into_owned()));
        let lines = Lines::new(text.unwrap_or_default());
        let outline = outlines::outline(self.workspace, file.path, lines.text());
        let present = file.lines.iter().take_while(|line| **line <= lines.count());
        let spans = |line: &str| match (self.pattern.matches_in(line), &self.member) {
            (spans, Some(member)) if spans.is_empty() => member.pattern.matches_in(line),
            (spans, _) => spans,
        };
        let mut hits: Vec<Hit> =
            present.filter_map(|line| hit(&outline, *line, &spans(lines.raw_line(*line)))).collect();
        if self.is_in_source && file.role() == symbols::Role::Test {
            hits.iter_mut().filter(|hit| hit.role == Role::Definition).for_each(|hit| hit.role = Role::Stub);
        }
        Parsed { lines, hits, line_width: self.line_width }
    }
}

/// Counts the lines of `definitions` as matches, and returns how many were not already.
fn add_definitions<'a>(
    files: &mut Vec<Matched<'a>>,
    tally: &mut Tally,
    definitions: impl Iterator<Item = (&'a str, Vec<u32>)>,
) -> usize {
    let mut added = 0;
    for (path, lines) in definitions {
        let place = files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            tally.add_file(0);
            files.push(Matched { path, ..Matched::default() });
            files.len() - 1
        });
        let file = &mut files[place];
        file.likelihood = Likelihood::Likely;
        for line in lines {
            if let Err(at) = file.lines.binary_search(&line) {
                file.lines.insert(at, line);
                added += 1;
            }
        }
    }
    tally.matches += added;
    added
}

impl Matched<'_> {
    fn role(&self) -> symbols::Role {
        self.role.unwrap_or_else(|| symbols::Role::of_path(self.path))
    }

    fn add(&mut self, line: Line<'_>, pattern: &Pattern) {
        self.role.get_or_insert_with(|| symbols::Role::of_path(line.path));
        self.lines.push(line.number);
        self.raw_bytes += line.ripgrep_bytes();
        if self.likelihood != Likelihood::Likely && line.bytes.len() <= MAX_LINE_BYTES {
            let text = source::line_text(line.bytes);
            let likelihoods = pattern.matches_in(&text).into_iter().map(|span| likelihood(&text, span));
            self.likelihood = likelihoods.fold(self.likelihood, Ord::min);
        }
    }
}

fn likelihood(line: &str, span: Range<usize>) -> Likelihood {
    let (before, after) = (line[..span.start].trim_start(), &line[span.end..]);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole = !before.ends_with(is_word) && !after.starts_with(is_word);
    let is_statement = before.is_empty() && line.starts_with([' ', '\t']) && after.ends_with(");");
    if is_statement || NOT_DEFINING.iter().any(|start| line.trim_start().starts_with(start)) {
        return Likelihood::Unlikely;
    }
    let could_define =
        !before.contains(['=', '"', '\'']) && before.matches('(').count() == before.matches(')').count();
    match (is_whole, syntax::looks_like_definition(line, span)) {
        (true, true) => Likelihood::Likely,
        (true, false) if could_define => Likelihood::Possible,
        (false, true) => Likelihood::Similar,
        _ => Likelihood::Unlikely,
    }
}

impl Parsed {
    /// The line as it is shown: a long one only around its match.
    pub fn shown_line(&self, number: u32) -> Cow<'_, str> {
        excerpt(self.lines.line(number), self.hit_at(number).map_or(0, |hit| hit.column), self.line_width)
    }

    pub fn hit_at(&self, line: u32) -> Option<&Hit> {
        self.hits.binary_search_by_key(&line, |hit| hit.line).ok().map(|index| &self.hits[index])
    }
}

fn hit(outline: &Outline, line: u32, spans: &[Range<usize>]) -> Option<Hit> {
    /// A minified line can match thousands of times, and each look-up goes through every symbol.
    const MAX_SPANS: usize = 8;
    let column = spans.first()?.start;
    let defined = spans.iter().take(MAX_SPANS).filter_map(|span| {
        outline.definition_at(line, span.clone()).map(|symbol| (role(symbol, span), symbol))
    });
    let (role, symbol) = defined.min_by_key(|(role, _)| *role).unzip();
    let (block, header, symbol) = match symbol.filter(|symbol| !symbol.kind.is_member()) {
        Some(symbol) => (symbol.lines, symbol.header, Some(symbol)),
        None => {
            let block = outline.block_at(line);
            (block.lines, block.header, block.symbol)
        }
    };
    let block = LineRange::new(block.start.min(line), block.end.max(line));
    let is_type = role == Some(Role::Definition) && symbol.is_some_and(|symbol| !symbol.kind.is_callable());
    let members = symbol.filter(|_| is_type).map(|symbol| member_lines(outline, symbol)).unwrap_or_default();
    let hides_owner = |it: &Symbol| it.kind == SymbolKind::Method && it.title() != it.signature;
    let needs_owner = role == Some(Role::Definition) && symbol.is_some_and(hides_owner);
    let (role, symbol) = (role.unwrap_or(Role::Use), symbol.map(Symbol::qualified_name));
    Some(Hit { line, column, role, block, header, symbol, needs_owner, members })
}

fn member_lines(outline: &Outline, owner: &Symbol) -> Vec<u32> {
    let is_inside =
        |symbol: &&Symbol| symbol.parent.is_some_and(|parent| std::ptr::eq(&outline.symbols[parent], owner));
    outline
        .symbols
        .iter()
        .filter(is_inside)
        .filter(|symbol| !symbol.kind.is_member())
        .map(|symbol| symbol.name_line)
        .collect()
}

fn role(symbol: &Symbol, span: &Range<usize>) -> Role {
    let name = &symbol.name_columns;
    let is_title = symbol.kind == SymbolKind::Heading;
    match span.start <= name.start && name.end <= span.end {
        false if is_title => Role::Use,
        false => Role::Similar,
        true if symbol.is_prototype || symbol.kind.is_member() || is_title => Role::Declaration,
        true => Role::Definition,
    }
}
