//! The packages of a project, its dependencies, and the aliases by which its modules are imported.

use std::cmp::Reverse;

use serde_json::Value;

use super::folders::{ancestors, folder_of, join};
use crate::index::symbols::{FileId, View};
use crate::text::json::strings_in;

const MAX_MANIFESTS: usize = 2000;

/// What `go.mod`, `package.json`, `tsconfig.json` and `Cargo.toml` files say.
#[derive(Default)]
pub struct Manifests {
    /// Each package's name and folder, the longest names first.
    packages: Vec<(String, String)>,
    /// All their text, to tell whether a name is a dependency.
    text: String,
    aliases: Vec<Alias>,
}

/// Another name for a path, which holds within `folder`. Both may have one `*`.
struct Alias {
    folder: String,
    pattern: String,
    target: String,
}

impl Manifests {
    pub fn read(view: &View) -> Self {
        let mut manifests = Self::default();
        let name_of = |file: FileId| view.path(file).rsplit('/').next().unwrap_or_default();
        let files =
            view.files().filter(|file| matches!(name_of(*file), "go.mod" | "package.json" | "Cargo.toml"));
        for (file, text) in files.take(MAX_MANIFESTS).filter_map(|file| Some((file, view.text(file)?))) {
            let text = if name_of(file) == "Cargo.toml" { text.replace('-', "_") } else { text };
            let name = match name_of(file) {
                "go.mod" => {
                    text.lines().find_map(|line| Some(line.strip_prefix("module ")?.trim().to_owned()))
                }
                "package.json" => serde_json::from_str::<Value>(&text)
                    .ok()
                    .and_then(|it| Some(it["name"].as_str()?.to_owned())),
                _ => text
                    .parse::<toml_edit::DocumentMut>()
                    .ok()
                    .and_then(|it| Some(it.get("package")?.get("name")?.as_str()?.to_owned())),
            };
            manifests.packages.extend(name.map(|name| (name, folder_of(view.path(file)).to_owned())));
            manifests.text += &text;
        }
        let has_aliases = |name: &str| {
            name == "package.json"
                || ((name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json"))
        };
        for file in view.files().filter(|file| has_aliases(name_of(*file))).take(MAX_MANIFESTS) {
            manifests.add_aliases(folder_of(view.path(file)), &view.text(file).unwrap_or_default());
        }
        manifests.aliases.sort_by_key(|alias| {
            Reverse((alias.folder.len(), alias.pattern.find('*').unwrap_or(usize::MAX)))
        });
        manifests.packages.sort_by_key(|(name, _)| Reverse(name.len()));
        manifests
    }

    /// The folder of the package that `module` is in, and the rest of `module`.
    pub fn locate<'a>(&self, module: &'a str) -> Option<(&str, &'a str)> {
        self.packages.iter().find_map(|(name, folder)| {
            let rest = module.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((folder.as_str(), rest))
        })
    }

    pub fn has_packages(&self) -> bool {
        !self.packages.is_empty()
    }

    /// A dependency is certainly outside the project; anything else may be an alias for a part of it.
    pub fn mentions(&self, dependency: &str) -> bool {
        self.text.contains(dependency)
    }

    /// The paths that an import of `written` in `folder` may stand for, the likeliest first.
    pub fn expand_alias(&self, folder: &str, written: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for alias in self.aliases.iter().filter(|alias| ancestors(folder).any(|it| it == alias.folder)) {
            let rest = match alias.pattern.split_once('*') {
                Some((start, end)) => written.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)),
                None => (written == alias.pattern).then_some(""),
            };
            paths.extend(rest.map(|rest| alias.target.replace('*', rest)));
        }
        paths
    }

    /// The aliases that name one module, and so need not spell its file's name.
    pub fn whole_aliases(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(|alias| alias.pattern.as_str()).filter(|pattern| !pattern.contains('*'))
    }

    /// Reads the `paths` of a `tsconfig.json`, or the `imports` of a `package.json`.
    fn add_aliases(&mut self, folder: &str, text: &str) {
        let Ok(settings) = jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()) else {
            return;
        };
        let options = &settings["compilerOptions"];
        let base = join(folder, options["baseUrl"].as_str().unwrap_or_default());
        for (pattern, targets) in
            [&options["paths"], &settings["imports"]].into_iter().filter_map(Value::as_object).flatten()
        {
            // A target is a path, a list of them, or a table of them by condition.
            self.aliases.extend(strings_in(targets).into_iter().map(|target| Alias {
                folder: folder.to_owned(),
                pattern: pattern.clone(),
                target: join(&base, target),
            }));
        }
    }
}
