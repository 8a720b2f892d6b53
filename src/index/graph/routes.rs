//! The project's routes, and the edge from each to its handler.

use super::edges::{Callee, Entity, Mention, Target, Usage};
use super::mounts::{Mounts, use_of};
use super::resolve::{Def, File, Resolver, Value};
use super::served::{FIRST_ROUTE_INDEX, RouteTable, Served, UNMOUNTED};
use crate::index::symbols::{Field, ROUTES_TERM};
use crate::syntax::routes::path::{self, Fit, Request};
use crate::syntax::routes::{Handler, Reference, Route};
use crate::syntax::{Symbol, SymbolKind};

/// With so many, an index still tells its file in `sql`'s ids.
const MAX_ROWS: usize = 1_000_000;

impl Served {
    pub fn def(&self) -> Def {
        Def { file: self.file, index: self.index }
    }
}

impl Resolver<'_> {
    pub fn routes(&self) -> &RouteTable {
        self.routes.get_or_init(|| {
            let files = self.files_with(Field::Uses, ROUTES_TERM);
            let (mut mounts, mut table) = (Mounts::of(self, &files), RouteTable::default());
            for file in files.iter().map(|id| self.file(*id)) {
                let mut routes: Vec<(usize, &Route)> = file.facts.routing.routes.iter().enumerate().collect();
                routes.sort_by_key(|(_, route)| route.lines.start);
                let room = MAX_ROWS.saturating_sub(table.rows.len());
                if file.facts.routing.is_full() || routes.len() > room {
                    table.cut_files.push(file.id);
                }
                for (declared, route) in routes.into_iter().take(room) {
                    let own = self.with_constants(&file, &route.path);
                    let is_in_test =
                        self.is_test(file.id, file.facts.routing.routers[route.router as usize].function);
                    for prefix in mounts.prefixes((file.id, route.router)) {
                        let path = path::normalize(&path::join(&prefix.path, &own));
                        add_row(&mut table, &file, declared, path, prefix.is_partial, is_in_test);
                    }
                }
            }
            table
        })
    }

    /// The routes that fit `request`, the best first, and those of real code before others.
    pub fn routes_for(&self, request: &Request) -> Vec<(Fit, &Served)> {
        let rows = self.routes().rows.iter();
        let mut found: Vec<_> = rows
            .filter_map(|row| Some((request.fit(&row.method, &row.path, row.may_lack_prefix)?, row)))
            .collect();
        found.sort_by_key(|(fit, row)| {
            (
                std::cmp::Reverse(*fit),
                row.is_in_test,
                self.view.entry(row.file).role,
                row.path.matches('/').count(),
            )
        });
        found
    }

    pub fn route(&self, def: Def) -> Option<&Served> {
        self.routes.get()?.at(def.index)
    }

    /// `External` if its code is written in place, or is not the project's.
    pub fn handler(&self, route: &Served) -> Target {
        let file = self.file(route.file);
        let names = match &file.facts.routing.routes[route.declared].handler {
            Handler::Inline => return Target::External,
            Handler::Symbol(index) => return Target::Resolved(Entity(vec![file.def(*index)])),
            Handler::Named(names) => names,
        };
        let defs = |name| if let Value::Defs(defs) = self.referent(&file, name) { Some(defs) } else { None };
        let is_code =
            |def: &Def| self.with_symbol(*def, |it| it.kind.is_callable() || it.kind == SymbolKind::Class);
        let mut resolved: Vec<Vec<Def>> = names.iter().filter_map(defs).collect();
        resolved.sort_by_key(|defs| !defs.iter().any(is_code));
        match resolved.into_iter().next().and_then(|defs| self.entities(defs).into_iter().next()) {
            Some(entity) => Target::Resolved(entity),
            None => names
                .iter()
                .find_map(|name| use_of(&file, name))
                .map_or(Target::External, |found| self.target(&file, found)),
        }
    }

    /// `mentions` with each route that leads to `entity`. A mention within a route's own lines becomes the route's.
    pub fn with_routes(&self, entity: &Entity, mentions: Vec<Mention>) -> Vec<Mention> {
        let table = self.routes();
        let leads_there = |route: &Served| match self.handler(route) {
            Target::Resolved(handler) => entity.0.iter().any(|def| handler.0.contains(def)).then_some(false),
            Target::NameOnly(handlers) => {
                handlers.iter().any(|it| it.0.contains(&entity.main())).then_some(true)
            }
            Target::External => None,
        };
        let from = |route: &Served, line, is_name_only| Mention {
            file: route.file,
            line,
            usage: Usage::Call,
            is_name_only,
            within: Some(route.index),
            is_handed_over: false,
        };
        let mut all = Vec::new();
        for mention in mentions {
            let file = self.file(mention.file);
            let own_lines = mention.within.map(|index| file.symbol(index).lines);
            let is_around = |route: &&Served| {
                let lines = route.symbol.lines;
                let decorates =
                    matches!(file.facts.routing.routes[route.declared].handler, Handler::Symbol(_));
                lines.contains(mention.line)
                    && !decorates
                    && own_lines.is_none_or(|own| own.start <= lines.start)
            };
            let around: Vec<&Served> = table.in_file(mention.file).iter().filter(is_around).collect();
            let leading =
                around.iter().filter_map(|route| Some(from(route, mention.line, leads_there(route)?)));
            match leading.collect::<Vec<_>>() {
                leading if !leading.is_empty() => all.extend(leading),
                _ if around.is_empty() => all.push(mention),
                _ => all.extend(around.iter().map(|route| Mention { within: Some(route.index), ..mention })),
            }
        }
        let listed: foldhash::HashSet<_> = all.iter().map(|mention| mention.within).collect();
        let named = self.with_symbol(entity.main(), |symbol| table.by_handler_name.get(&symbol.name));
        for route in named
            .into_iter()
            .flatten()
            .map(|row| &table.rows[*row])
            .filter(|it| !listed.contains(&Some(it.index)))
        {
            all.extend(
                leads_there(route).map(|is_name_only| from(route, route.symbol.lines.start, is_name_only)),
            );
        }
        all
    }

    /// A route's handler, or what its own code calls.
    pub(super) fn route_callees(&self, route: &Served) -> Vec<Callee> {
        let (file, lines) = (self.file(route.file), route.symbol.lines);
        let (references, declared) = (file.facts.references(), &file.facts.routing.routes[route.declared]);
        if let Some(name) = handler_names(&file, declared).next() {
            return vec![Callee { name: name.to_owned(), line: lines.start, target: self.handler(route) }];
        }
        let mut callees: Vec<Callee> = Vec::new();
        for found in references.uses.iter().filter(|found| found.is_call && lines.contains(found.line)) {
            let (name, target) = (references.paths.name(found.path), self.target(&file, found));
            let is_declaration = found.line == lines.start && name.eq_ignore_ascii_case(&route.method);
            if !is_declaration && !callees.iter().any(|known| known.name == name && known.target == target) {
                callees.push(Callee { name: name.to_owned(), line: found.line, target });
            }
        }
        callees
    }
}

fn handler_names<'f>(file: &'f File, route: &'f Route) -> impl Iterator<Item = &'f str> {
    let (own, named) = match &route.handler {
        Handler::Inline => (None, &[][..]),
        Handler::Symbol(index) => (Some(&*file.symbol(*index).name), &[][..]),
        Handler::Named(names) => (None, &names[..]),
    };
    own.into_iter().chain(named.iter().map(Reference::leaf))
}

fn add_row(
    table: &mut RouteTable,
    file: &File,
    declared: usize,
    path: String,
    may_lack_prefix: bool,
    is_in_test: bool,
) {
    let route = &file.facts.routing.routes[declared];
    let name = format!("{} {path}", route.method);
    let handler = match &route.handler {
        Handler::Inline => String::new(),
        Handler::Symbol(index) => format!(" -> {}", file.symbol(*index).short_name()),
        Handler::Named(names) => match &names[0] {
            Reference::Name(dotted, _) => format!(" -> {dotted}"),
            Reference::Action(path, action) => {
                format!(
                    " -> {}#{action}",
                    path.trim_start_matches("app/controllers/").trim_end_matches("_controller.rb")
                )
            }
            _ => String::new(),
        },
    };
    let doubt = if may_lack_prefix { UNMOUNTED } else { "" };
    let symbol = Symbol::of_route(&name, format!("{name}{handler}{doubt}"), route.lines);
    for name in handler_names(file, route) {
        table.by_handler_name.entry(name.to_owned()).or_default().push(table.rows.len());
    }
    let (index, method) = (FIRST_ROUTE_INDEX + table.rows.len() as u32, route.method.clone());
    table.rows.push(Served {
        file: file.id,
        index,
        declared,
        method,
        path,
        may_lack_prefix,
        is_in_test,
        symbol,
    });
}
