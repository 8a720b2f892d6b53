//! What a check's arguments select and set. A flag that is not known is taken to matter.

use std::collections::BTreeSet;

use crate::journal::wording::is_in;

/// They change how much is printed or how fast it goes, and not what runs.
const COSMETIC: &str = "- -- -q -qq -s -v -vv -vvv -x -rA -ra --bail --color --disable-warnings --exitfirst --ff --no-color \
    --no-fail-fast --no-header --nocapture --no-capture --pretty --quiet --runInBand --show-output --showlocals --silent \
    --trace --verbose";
const COSMETIC_WITH_VALUE: &str = "-count -j --colors --durations --format --jobs --max-failures --maxfail --message-format \
    --output-format --reporter --tb --test-threads";
/// A run without one of these includes the run with it.
const FILTERS: &str = "--bins --doc --exact --failed --last-failed --lf --lib --onlyChanged --stale";
const FILTERS_WITH_VALUE: &str = "-g -k -m -run -skip -t --bin --deselect --example --exclude --filter --grep --ignore --only \
    --skip --test --testNamePattern --testPathPattern";
/// These filters choose among tests that have all been compiled.
const FILTERS_AFTER_BUILD: &str = "-run -skip --exact --failed --filter --only --skip";
/// A run with one of these includes the run without it.
const WIDENERS: &str =
    "-race --all --all-features --all-files --all-targets --force --strict --warnings-as-errors --workspace";
/// Other flags that take no value.
const SWITCHES: &str = "--check --check-formatted --fix --locked --noEmit --offline --release";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// Files, folders and test names. None stands for all.
    targets: BTreeSet<String>,
    /// What a task runner is to do.
    tasks: BTreeSet<String>,
    filters: BTreeSet<String>,
    wideners: BTreeSet<String>,
    /// Two runs compare only if these are equal.
    settings: BTreeSet<String>,
}

impl Scope {
    pub fn of(program: &str, arguments: &[String]) -> Self {
        let mut scope = Self::default();
        let mut words = arguments.iter().peekable();
        while let Some(word) = words.next() {
            let (name, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let is_listed = |list: &str| list.split_ascii_whitespace().any(|flag| flag == name);
            if !word.starts_with(['-', '+']) {
                scope.targets.insert(word.trim_start_matches("./").trim_end_matches('/').to_owned());
            } else if is_listed(COSMETIC_WITH_VALUE) {
                words.next_if(|_| attached.is_none());
            } else if is_listed(FILTERS_WITH_VALUE) && !(name == "--filter" && program == "pnpm") {
                let value = attached.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
                scope.filters.insert(format!("{name} {value}"));
            } else if is_listed(FILTERS) {
                scope.filters.insert(word.clone());
            } else if is_listed(WIDENERS) && attached.is_none() {
                scope.wideners.insert(word.clone());
            } else if !is_listed(COSMETIC) {
                let takes_a_value = attached.is_none() && !is_listed(SWITCHES) && !word.starts_with('+');
                let value = words.next_if(|next| takes_a_value && !next.starts_with('-'));
                scope
                    .settings
                    .insert(format!("{name} {}", attached.or(value.map(String::as_str)).unwrap_or_default()));
            }
        }
        // Go takes no target for the current package alone, and `./...` for all.
        if program == "go" && scope.targets.is_empty() {
            scope.targets.insert(".".to_owned());
        } else if scope.targets.contains(if program == "go" { "..." } else { "." }) {
            scope.targets.clear();
        }
        scope
    }

    /// For `make` and its like, whose operands are tasks and variables.
    pub fn of_tasks(arguments: &[String]) -> Self {
        let mut scope = Self::default();
        let mut words = arguments.iter().peekable();
        while let Some(word) = words.next() {
            if word.starts_with("-j") {
                words.next_if(|next| next.parse::<u32>().is_ok());
            } else if matches!(word.as_str(), "-C" | "-f" | "-p" | "-pl" | "-x") {
                scope.settings.insert(format!("{word} {}", words.next().map_or("", String::as_str)));
            } else if word == "--tests" || word.starts_with("-Dtest=") {
                let value = words.next_if(|_| word == "--tests").map_or("", String::as_str);
                scope.filters.insert(format!("{word} {value}"));
            } else if !word.starts_with('-') && !word.contains('=') {
                scope.tasks.insert(word.clone());
            } else if !matches!(word.as_str(), "-k" | "-q" | "-s" | "--quiet" | "--silent") {
                scope.settings.insert(word.clone());
            }
        }
        scope.tasks.retain(|task| task != "run");
        scope
    }

    pub fn tasks(&self) -> impl Iterator<Item = &str> {
        self.tasks.iter().map(String::as_str)
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(String::as_str)
    }

    pub fn narrowed_to(&self, target: &str) -> Self {
        Self { targets: BTreeSet::from([target.to_owned()]), ..self.clone() }
    }

    /// What a test run of this scope compiles.
    pub fn compiled(&self) -> Self {
        let mut scope = self.clone();
        scope
            .filters
            .retain(|filter| !is_in(FILTERS_AFTER_BUILD, filter.split(' ').next().unwrap_or(filter)));
        scope
    }

    pub fn covers(&self, other: &Self) -> bool {
        let is_included = |target: &String| self.targets.iter().any(|own| includes(own, target));
        let has_targets =
            self.targets.is_empty() || (!other.targets.is_empty() && other.targets.iter().all(is_included));
        let has_tasks =
            self.tasks == other.tasks || (!other.tasks.is_empty() && self.tasks.is_superset(&other.tasks));
        let is_one_package =
            |setting: &String| setting.starts_with("-p ") || setting.starts_with("--package ");
        let has_every_package = self.wideners.contains("--workspace");
        let mut differences = self.settings.symmetric_difference(&other.settings);
        has_targets
            && has_tasks
            && self.filters.is_subset(&other.filters)
            && self.wideners.is_superset(&other.wideners)
            && differences.all(|setting| has_every_package && is_one_package(setting))
    }
}

/// `tests` includes `tests/a.py`, which includes `tests/a.py::one`.
fn includes(outer: &str, inner: &str) -> bool {
    let outer = outer.strip_suffix("/...").unwrap_or(outer);
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '[']))
}
