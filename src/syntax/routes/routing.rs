//! Routers, their routes, and what is mounted on them. A router is known by its position.

use serde::{Deserialize, Serialize};

use crate::syntax::symbol::LineRange;

/// The variable that a CommonJS module stands for.
pub const EXPORTS: &str = "module.exports";
/// Loops of `concerns` and lists of paths multiply, so a file's routes are bounded.
const MAX_ROUTES: usize = 20_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Routing {
    pub routers: Vec<Router>,
    pub routes: Vec<Route>,
    pub mounts: Vec<Mount>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Router {
    /// In any path, `${name}` stands for a value that the file does not spell out.
    pub prefix: String,
    pub mounting: Mounting,
    /// The variable at the top of the file that holds it.
    pub variable: String,
    /// The function that makes it or is handed it.
    pub function: Option<u32>,
    /// Set if it only stands for a router that is made elsewhere.
    pub elsewhere: Option<Reference>,
}

/// What a router's paths are worth if nothing is seen to mount it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mounting {
    /// It serves from the root.
    Optional,
    /// They may lack a prefix.
    #[default]
    Needed,
    /// It serves from the root if it lies beside a Django project's settings.
    UnlessBesideSettings,
    /// As for this other router, which stands for the function that made it.
    Like(u32),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Route {
    pub router: u32,
    /// In capitals, or `ANY`.
    pub method: String,
    pub path: String,
    pub lines: LineRange,
    pub handler: Handler,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Handler {
    /// Its code is within the route's own lines.
    Inline,
    Symbol(u32),
    /// The first of these that is a function or a class: `auth(show)` names a wrapper and a handler.
    Named(Vec<Reference>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mount {
    pub parent: u32,
    pub child: u32,
    pub prefix: String,
    /// Whether the prefix stands in place of the child's own.
    pub replaces_prefix: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reference {
    /// Names joined by dots, and the line of the last.
    Name(String, u32),
    /// A module, as an import would write it.
    Module(String),
    /// A file, by its path from some folder above this one.
    File(String),
    /// A file, or all those of a folder, by its path from this one's folder.
    Below(String),
    /// A method of the class in such a file.
    Action(String, String),
    /// The Next.js application in this folder, if there is one.
    NextApp(String),
}

impl Routing {
    pub(super) fn add_router(&mut self, router: Router) -> u32 {
        self.routers.push(router);
        self.routers.len() as u32 - 1
    }

    /// A router that serves from the root.
    pub(super) fn add_root(&mut self, prefix: &str) -> u32 {
        self.add_router(Router {
            prefix: prefix.to_owned(),
            mounting: Mounting::Optional,
            ..Router::default()
        })
    }

    pub(super) fn add_mount(&mut self, parent: u32, prefix: &str, child: u32) {
        self.mounts.push(Mount { parent, child, prefix: prefix.to_owned(), replaces_prefix: false });
    }

    pub(super) fn add_route(
        &mut self,
        router: u32,
        method: &str,
        path: &str,
        lines: LineRange,
        handler: &Handler,
    ) {
        if !self.is_full() {
            let (method, path, handler) = (method.to_owned(), path.to_owned(), handler.clone());
            self.routes.push(Route { router, method, path, lines, handler });
        }
    }

    pub fn is_full(&self) -> bool {
        self.routes.len() >= MAX_ROUTES
    }

    pub fn is_empty(&self) -> bool {
        self.routes.is_empty() && self.mounts.is_empty()
    }
}

impl Reference {
    /// The last name, for a function or a method.
    pub fn leaf(&self) -> &str {
        match self {
            Self::Name(dotted, _) => dotted.rsplit('.').next().unwrap_or(dotted),
            Self::Action(_, method) => method,
            _ => "",
        }
    }
}
