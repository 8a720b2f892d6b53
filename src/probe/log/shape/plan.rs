//! A plan of changes to infrastructure: what is destroyed or replaced comes first.

use std::fmt::Write;

use serde::Serialize;

use super::pattern::{first_match, matches_any};
use super::subject::{Parsed, Shaped, Subject};
use crate::answer::Format;
use crate::probe::log::fields;
use crate::probe::log::input::each_message;
use crate::probe::log::line::message_of;
use crate::probe::log::view::{Quote, View, most_that_fit};
use crate::text::budget::{Budget, clip_middle};
use crate::text::escapes::unescape;

/// Of each action. Further resources are only counted.
const MAX_RESOURCES: usize = 2000;
const MAX_DETAILED: usize = 30;
const MAX_DETAIL_LINES: usize = 16;
const MAX_ERROR_LINES: usize = 12;
const MAX_WARNINGS: usize = 4;

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Destroy,
    Replace,
    Update,
    Create,
    /// Moved, imported, forgotten, read, or changed outside the tool.
    Other,
}

const ACTIONS: [(Action, &str); 5] = [
    (Action::Destroy, "destroy"),
    (Action::Replace, "replace"),
    (Action::Update, "update"),
    (Action::Create, "create"),
    (Action::Other, "move, import, forget, read or drift"),
];

#[rustfmt::skip]
const RESOURCES: &[(&str, Action)] = &[
    // Terraform and OpenTofu.
    (" # {*} will be destroyed", Action::Destroy), (" # {*} is tainted, so *must be replaced", Action::Replace),
    (" # {*} must be replaced", Action::Replace), (" # {*} will be replaced*", Action::Replace),
    (" # {*} will be updated in-place", Action::Update), (" # {*} will be created", Action::Create),
    (" # {*} will be read during apply", Action::Other), (" # {*} will be imported", Action::Other),
    (" # {*} has moved to *", Action::Other), (" # {*} has changed", Action::Other),
    (" # {*} has been deleted", Action::Other), (" # {*} will no longer be managed*", Action::Other),
    (" # {*} will be removed from the *state*", Action::Other),
    // The same with `-json`.
    ("{*}: Plan to delete", Action::Destroy), ("{*}: Plan to replace", Action::Replace), ("{*}: Plan to update", Action::Update),
    ("{*}: Plan to create", Action::Create), ("{*}: Plan to %n", Action::Other),
    // Pulumi.
    (" - *─ {*:*:*} delete*", Action::Destroy), (" +- *─ {*:*:*} replace*", Action::Replace),
    (" ~ *─ {*:*:*} update*", Action::Update), (" + *─ {*:*:*} create*", Action::Create),
    (" - {*:*}: (delete)", Action::Destroy), (" +-{*:*}: (replace)", Action::Replace),
    (" ~ {*:*}: (update)", Action::Update), (" + {*:*}: (create)", Action::Create),
    // AWS CDK.
    ("[-] {AWS::*} orphan", Action::Other),
    ("[-] {AWS::*}", Action::Destroy), ("[~] {AWS::*} replace", Action::Replace),
    ("[~] {AWS::*} may be replaced", Action::Replace), ("[~] {AWS::*}", Action::Update), ("[+] {AWS::*}", Action::Create),
];
const TALLIES: &[&str] = &[
    "Plan: %d to *",
    "Apply complete! *",
    "Destroy complete! *",
    "No changes. *",
    " + %d to create",
    " ~ %d to update",
    " +-%d to replace",
    " - %d to delete",
];
/// Why a resource must go.
const CAUSES: &[&str] = &["*# forces replacement", " # (because *", "*(requires replacement)"];
const CHANGES: &[&str] = &[" ~ * = *", " + * = *", " - * = *"];

pub fn recognise(subject: &Subject<'_>) -> bool {
    if subject.is_ci_job() {
        return false;
    }
    let lines = || subject.scan.lines.iter().map(|line| message_of(line.bare()));
    let resources = lines().filter(|line| first_match(RESOURCES, line).is_some()).take(3).count();
    let has_tally = lines().any(|line| matches_any(TALLIES, line));
    (resources > 0 && has_tally)
        || resources == 3
        || (has_tally && lines().any(|line| line.contains(": Refreshing state...")))
}

struct Resource {
    address: String,
    heading: Quote,
    /// Why it goes, or for an update what changes.
    details: Vec<Quote>,
}

#[derive(Default)]
struct Plan {
    /// By action.
    resources: [Vec<Resource>; 5],
    counts: [u64; 5],
    tallies: Vec<Quote>,
    errors: Vec<Quote>,
    /// The first line of each.
    warnings: Vec<Quote>,
}

pub fn read(subject: &Subject<'_>) -> Parsed {
    let mut plan = Plan::default();
    let (mut open, mut is_in_error) = (None, false);
    each_message(subject.log, |number, text| {
        let is_event = fields::is_json(text);
        let message = is_event.then(|| subject.log.scrubber().text(&unescape(message_of(text))).into_owned());
        let text = message.as_deref().unwrap_or(text);
        let unboxed = text.trim_start_matches(['│', ' ']);
        is_in_error = unboxed.starts_with("Error: ") || (is_in_error && !is_event && !text.starts_with('╵'));
        if let Some((action, address)) = first_match(RESOURCES, text) {
            plan.counts[action as usize] += 1;
            let kept = &mut plan.resources[action as usize];
            (open, is_in_error) = ((kept.len() < MAX_RESOURCES).then_some(action), false);
            if open.is_some() {
                let address = clip_middle(address.trim(), 200).into_owned();
                kept.push(Resource { address, heading: Quote::new(number, text), details: Vec::new() });
            }
        } else if matches_any(TALLIES, text) && plan.tallies.len() < MAX_DETAIL_LINES {
            plan.tallies.push(Quote::new(number, text));
            open = None;
        } else if is_in_error {
            if !unboxed.is_empty() && plan.errors.len() < MAX_ERROR_LINES {
                plan.errors.push(Quote::new(number, text));
            }
        } else if unboxed.starts_with("Warning: ") {
            if plan.warnings.len() < MAX_WARNINGS && plan.warnings.iter().all(|known| known.text != text) {
                plan.warnings.push(Quote::new(number, text));
            }
            open = None;
        } else if text.starts_with(char::is_alphabetic) {
            open = None;
        } else if let Some(action) = open {
            let kept = &mut plan.resources[action as usize];
            let is_update = action == Action::Update && kept.len() <= MAX_DETAILED;
            if (matches_any(CAUSES, text) || (is_update && matches_any(CHANGES, text)))
                && let Some(resource) = kept.last_mut().filter(|it| it.details.len() < MAX_DETAIL_LINES)
            {
                resource.details.push(Quote::new(number, text));
            }
        }
    })?;
    if plan.counts == [0; 5] && plan.tallies.is_empty() {
        return Ok(None);
    }
    if plan.errors.is_empty() && subject.origin.has_failed() != Some(false) {
        plan.errors = subject.other_failures(|line| !line.traits.continues);
    }
    Ok(Some(Box::new(plan)))
}

/// How much of a plan is shown.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// How many resources are named, the gravest first.
    named: usize,
    /// How many of them have their details.
    detailed: usize,
    warnings: usize,
}

#[derive(Serialize)]
struct Details<'a> {
    actions: Vec<ActionJson<'a>>,
}

#[derive(Serialize)]
struct ActionJson<'a> {
    action: Action,
    count: u64,
    resources: Vec<&'a str>,
}

impl Plan {
    fn render(&self, extent: Extent) -> View {
        let mut view = View::default();
        for lines in [&self.tallies, &self.errors] {
            view.add_quotes("", None, &lines.iter().collect::<Vec<_>>());
        }
        let (mut to_name, mut to_detail, mut actions) = (extent.named, extent.detailed, Vec::new());
        let mut updates = Vec::new();
        for (action, words) in ACTIONS {
            let (all, count) = (&self.resources[action as usize], self.counts[action as usize]);
            if count == 0 {
                continue;
            }
            let named = &all[..to_name.min(all.len())];
            let (detailed, bare) = named.split_at(to_detail.min(named.len()));
            (to_name, to_detail) = (to_name - named.len(), to_detail - detailed.len());
            let is_grave = matches!(action, Action::Destroy | Action::Replace);
            let listed = if is_grave { bare } else { named };
            let mut names: Vec<String> = listed.iter().map(|it| it.address.clone()).collect();
            if let more @ 1.. = count - named.len() as u64 {
                names.push(format!("{more} not named"));
            }
            let _ = writeln!(view.sections, "to {words} ({count}): {}", names.join(", "));
            for resource in detailed {
                let lines: Vec<&Quote> =
                    std::iter::once(&resource.heading).chain(&resource.details).collect();
                if is_grave {
                    view.add_quotes("", None, &lines);
                } else if lines.len() > 1 {
                    updates.push(lines);
                }
            }
            actions.push(ActionJson {
                action,
                count,
                resources: named.iter().map(|it| it.address.as_str()).collect(),
            });
        }
        for lines in updates {
            view.add_quotes("", None, &lines);
        }
        view.add_quotes("", None, &self.warnings[..extent.warnings].iter().collect::<Vec<_>>());
        view.add_details(&Details { actions });
        view
    }
}

impl Shaped for Plan {
    fn view(&self, budget: Budget, format: Format) -> View {
        /// Updates are mostly alike, so a few show what they are.
        const DETAILED_UPDATES: usize = 3;
        let most = |count: usize, extent: &dyn Fn(usize) -> Extent| {
            most_that_fit(count, budget, format, |shown| self.render(extent(shown)))
        };
        let grave = self.resources[..=Action::Replace as usize].iter().map(Vec::len).sum();
        let mut now = Extent::default();
        now.named = most(grave, &|named| Extent { named, ..now });
        now.detailed = most(now.named, &|detailed| Extent { detailed, ..now });
        now.warnings = most(self.warnings.len(), &|warnings| Extent { warnings, ..now });
        now.named = most(self.resources.iter().map(Vec::len).sum(), &|named| Extent { named, ..now });
        now.detailed = most(now.named.min(grave + DETAILED_UPDATES), &|detailed| Extent { detailed, ..now });
        self.render(now)
    }
}
