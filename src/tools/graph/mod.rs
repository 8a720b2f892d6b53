//! `graph`: a symbol's definitions, and the edges into and out of it.

mod args;
mod changes;
mod doubts;
mod report;
mod wanted;

use self::args::{Args, Op, Question};
use self::changes::Changes;
use self::report::Report;
use self::wanted::Wanted;
use super::job::Job;
use super::ranked::view_about;
use super::schema::{PATHS, ROOT, Schema, Takes, parameter};
use super::tool::Tool;
use crate::error::Result;
use crate::index::graph::{Entity, Resolver, Target, Usage, Walk};
use crate::index::pattern::Scope;

/// With more namesakes than this, their edges together would answer nothing.
const MAX_NAMESAKES: usize = 12;

pub struct Graph;

impl Tool for Graph {
    const NAME: &'static str = "graph";
    const ABOUT: &'static str = "Show a symbol's definitions, references, callers, callees or dependants";
    const EXAMPLES: &'static [&'static str] =
        &["cctx graph impact Shelf.lend", "cctx graph impact --diff main", "cctx graph path main save"];
    const SCHEMA: Option<Schema> = Some(Schema {
        description: "Call graph of a name, Type.name or path:line. path needs to; impact lists tests, also for diff=HEAD.",
        parameters: &[&[
            parameter(
                "op",
                Takes::OneOf(&["def", "refs", "callers", "callees", "path", "impact", "implementations"]),
            ),
            parameter("symbol", Takes::Text),
            parameter("depth", Takes::Number),
            parameter("to", Takes::Text),
            parameter("diff", Takes::Text),
            ROOT,
        ]],
        unlisted: &[&[PATHS]],
        required: &[],
        is_core: false,
    });
    type Args = Args;
    type Answer<'a> = Report;

    fn run(job: &Job<'_>, args: &Args) -> Result<Report> {
        let question = &args.question()?;
        match &question.diff {
            Some(revision) => of_changes(job, question, revision),
            None => of_symbol(job, question),
        }
    }
}

fn of_symbol(job: &Job<'_>, question: &Question) -> Result<Report> {
    let from = Wanted::parse(job, &question.symbol)?;
    let to = question.to.as_deref().map(|to| Wanted::parse(job, to)).transpose()?;
    let scope = job.scope(&question.paths, &[])?;
    let words: Vec<&str> = [Some(&from), to.as_ref()].into_iter().flatten().map(Wanted::leaf).collect();
    let view = view_about(job, &words, &Scope::default())?;
    Resolver::run(&view, |resolver| {
        let mut report = Report::new(job, question, resolver);
        let mut starts = from.entities(resolver);
        // Models also name the file where they saw it used, so a path that has no definition narrows nothing.
        let is_in_scope = |entity: &Entity| scope.contains(view.path(entity.main().file));
        if starts.iter().any(is_in_scope) {
            starts.retain(is_in_scope);
        }
        // A Go interface often has the name of its one method.
        let is_type = |entity: &Entity| resolver.with_symbol(entity.main(), |symbol| symbol.kind.is_type());
        if question.op == Op::Implementations && starts.iter().any(is_type) {
            starts.retain(is_type);
        }
        let ends = to.as_ref().map_or_else(Vec::new, |to| to.entities(resolver));
        let missing = if starts.is_empty() { Some(&from) } else { to.as_ref().filter(|_| ends.is_empty()) };
        if let Some(wanted) = missing {
            return Ok(report.undefined(resolver, wanted, &wanted.near_names(resolver)?));
        }
        report.define(resolver, &starts, &ends);
        if question.op != Op::Def && starts.len() > MAX_NAMESAKES {
            return Ok(report.too_ambiguous());
        }
        if resolver.route(starts[0].main()).is_some() && !matches!(question.op, Op::Callees | Op::Path) {
            return Ok(of_routes(job, question, resolver, &starts, report));
        }
        let walk = follow(resolver, question, &starts, &ends, &mut report);
        report.add(resolver, walk, job.call.budget);
        if question.op == Op::Impact {
            report.add_tests(resolver, &starts, &[]);
        }
        if matches!(question.op, Op::Refs | Op::Callers | Op::Impact) {
            let name = resolver.with_symbol(starts[0].main(), |symbol| symbol.name.clone());
            report.doubts.find_unexplained(resolver, name, question.op);
        }
        Ok(report)
    })
}

/// Nothing names a route, so the question is put to its handler.
fn of_routes(
    job: &Job<'_>,
    question: &Question,
    resolver: &Resolver<'_>,
    starts: &[Entity],
    mut report: Report,
) -> Report {
    let (mut handlers, mut modules) = (Vec::new(), Vec::new());
    for route in starts.iter().filter_map(|start| resolver.route(start.main())) {
        match resolver.handler(route) {
            Target::Resolved(handler) => handlers.push(handler),
            _ => modules.push(route.file),
        }
    }
    report.define(resolver, starts, &handlers);
    let walk = follow(resolver, question, &handlers, &[], &mut report);
    report.add(resolver, walk, job.call.budget);
    if question.op == Op::Impact {
        report.add_tests(resolver, &handlers, &modules);
    }
    if question.op != Op::Def {
        report.note = "requests for a route are strings, which are not seen: search for its path as text";
    }
    report
}

fn of_changes(job: &Job<'_>, question: &Question, revision: &str) -> Result<Report> {
    let view = view_about(job, &[], &Scope::default())?;
    Resolver::run(&view, |resolver| {
        let mut report = Report::new(job, question, resolver);
        let changes = Changes::since(revision, resolver)?;
        report.define(resolver, &changes.symbols, &[]);
        let walk = follow(resolver, question, &changes.symbols, &[], &mut report);
        report.add(resolver, walk, job.call.budget);
        let mut modules = changes.modules.clone();
        modules.extend(changes.removed.iter().flat_map(|name| resolver.files_left_using(name)));
        modules.extend(changes.deleted.iter().flat_map(|path| resolver.files_left_importing(path)));
        report.add_tests(resolver, &changes.symbols, &modules);
        report.doubts.note_changes(resolver, changes);
        Ok(report)
    })
}

fn follow(
    resolver: &Resolver<'_>,
    question: &Question,
    starts: &[Entity],
    ends: &[Entity],
    report: &mut Report,
) -> Walk {
    let depth = question.depth;
    let walk_up = |depth, wanted: &[Usage]| resolver.walk_up(starts, depth, |it| wanted.contains(&it.usage));
    match question.op {
        Op::Def => Walk::default(),
        Op::Refs => walk_up(depth, &[Usage::Call, Usage::Use, Usage::Import]),
        Op::Impact => {
            let walk = walk_up(depth, &[Usage::Call, Usage::Use]);
            report.doubts.has_no_edge_to_a_test = !starts.is_empty()
                && !starts.iter().any(|start| resolver.is_test(start.main().file, Some(start.main().index)))
                && !walk.edges.iter().any(|edge| resolver.is_test(edge.site.file, edge.site.within));
            walk
        }
        Op::Callees => resolver.walk_down(starts, depth),
        Op::Implementations => resolver.implementations(starts, depth),
        // For these two, an empty answer would mislead where a neighbouring question has one.
        Op::Callers => {
            let calls = resolver.walk_up(starts, depth, |it| it.usage == Usage::Call || it.is_handed_over);
            let uses = walk_up(1, &[Usage::Use]);
            if !calls.edges.iter().any(|it| it.site.usage == Usage::Call) && !uses.edges.is_empty() {
                report.note = "nothing calls it by name, so these are its other uses";
                return uses;
            }
            report.doubts.other_uses = uses.edges.iter().filter(|it| !it.site.is_handed_over).count();
            calls
        }
        Op::Path => {
            let forward = resolver.chain(starts, ends, depth);
            let backward =
                if forward.edges.is_empty() { resolver.chain(ends, starts, depth) } else { Walk::default() };
            if backward.edges.is_empty() {
                return forward;
            }
            report.note = "the calls run only the other way";
            backward
        }
    }
}
