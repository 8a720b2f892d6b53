//! Lists of paths, and of a search's hits: counted by folder, file and extension.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::answer::Format;
use crate::probe::log::input::each_whole_line;
use crate::probe::log::shape::counts::{Count, Counts, folder_at, listed};
use crate::probe::log::shape::pattern::{capture, matches_any};
use crate::probe::log::shape::subject::{Parsed, Shaped, Subject};
use crate::probe::log::view::{Quote, View, most_that_fit};
use crate::text::budget::Budget;
use crate::text::units;

/// Rows are kept up to this many budgets, and after that only the first of each place.
const KEPT_BUDGETS: usize = 64;
const MAX_PLACES: usize = 20_000;
const MAX_ROWS_OF_A_PLACE: usize = 1000;
const MAX_ODD_ROWS: usize = 8;
const FIRST_NAMES: usize = 3;
const MAX_FOLDERS: usize = 40;
const MAX_DEPTH: usize = 12;
const MAX_TYPES: usize = 12;
/// A status or an extension with no more rows than this is odd.
const RARE: u64 = 3;
/// A hit and a line near it, under their file's name.
const NUMBERED: &str = "%d:*";
const NUMBERED_CONTEXT: &str = "%d-*";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A path a line, perhaps after a status, as `git status --short` prints it.
    Paths,
    /// `path:12:text`, or `path:text`.
    Hits,
    /// `12:text` under a line with the path, as ripgrep prints to a terminal.
    HitsUnderPaths,
    /// `path:12`, as `grep -c` prints it.
    Counts,
}

impl Form {
    fn is_of_hits(self) -> bool {
        self != Self::Paths
    }
}

pub fn form(subject: &Subject<'_>) -> Option<Form> {
    let is_hit = |line: &str| hit(line).is_some() || is_context(line);
    if subject.mostly(90, |line| path(line).is_some())
        && subject.mostly(50, |line| line.contains(['/', '\\', '.']))
    {
        Some(Form::Paths)
    } else if subject.mostly(90, |line| count(line).is_some()) {
        // Only the command tells a count from a line's number or a port, unless a path comes twice.
        let mut files = HashSet::default();
        let has_repeats = !subject.sample().filter_map(hit).all(|file| files.insert(file));
        if subject.origin.counts_hits() { Some(Form::Counts) } else { has_repeats.then_some(Form::Hits) }
    } else if subject.sample().next().and_then(path).is_some()
        && subject.mostly(90, |line| path(line).is_some() || is_under_a_path(line))
        && subject.mostly(5, |line| capture(NUMBERED, line).is_some())
    {
        Some(Form::HitsUnderPaths)
    } else {
        (subject.mostly(90, is_hit) && subject.mostly(5, |line| hit(line).is_some())).then_some(Form::Hits)
    }
}

/// The status, if any, and the path that `line` consists of.
fn path(line: &str) -> Option<(&str, &str)> {
    let is_status = |status: &str| {
        status.len() <= 4 && status.chars().all(|c| "MADRCUT?! ".contains(c) || c.is_ascii_digit())
    };
    let by_git =
        line.split_once('\t').or_else(|| line.split_at_checked(2).filter(|(_, rest)| rest.starts_with(' ')));
    let (status, path) = match by_git
        .filter(|(status, _)| is_status(status) && status.contains(|c: char| !c.is_ascii_digit() && c != ' '))
    {
        Some((status, path)) => {
            (status.trim().trim_end_matches(|c: char| c.is_ascii_digit()), path.trim_start())
        }
        None => ("", line),
    };
    let has_folder = path.split(' ').next().is_some_and(|first| first.contains(['/', '\\']));
    let is_path = path.matches(' ').count() <= if has_folder { 3 } else { 0 }
        && !path.get(2..).unwrap_or_default().contains([':', '"', '=', '<', ',', ';'])
        && path.contains(char::is_alphabetic);
    is_path.then_some((status, path))
}

/// The file of a search's hit.
fn hit(line: &str) -> Option<&str> {
    let drive = if line.get(1..3) == Some(":\\") { 2 } else { 0 };
    let colon = drive + line[drive..].find(':')?;
    let (file, rest) = (&line[..colon], &line[colon + 1..]);
    let has_number = capture("%d:*", rest).is_some();
    let is_file = file.contains(['/', '\\', '.']) || (has_number && file.starts_with(char::is_alphabetic));
    let is_plain = !file.contains([' ', '"', '(', '['])
        // A URL, and a test's name as pytest has it.
        && !rest.starts_with("//")
        && !rest.starts_with(':')
        && !file.ends_with(|c: char| c.is_ascii_digit() && !file.contains('/'));
    (is_file && is_plain && !is_context(line)).then_some(file)
}

fn is_under_a_path(line: &str) -> bool {
    matches_any(&[NUMBERED, NUMBERED_CONTEXT, "--"], line)
}

/// A file and its number of hits.
fn count(line: &str) -> Option<(&str, u64)> {
    let (file, number) = line.rsplit_once(':')?;
    Some((hit(line).filter(|own| *own == file)?, number.parse::<u32>().ok()?.into()))
}

/// The lines around a hit, as `grep -C` prints them.
fn is_context(line: &str) -> bool {
    let before_colon = line.split(':').next().unwrap_or(line);
    line == "--"
        || capture("{*.*}-%d-*", before_colon).is_some_and(|file| !file.contains(' '))
            && !matches_any(&["*:%d:*"], line.split(' ').next().unwrap_or(line))
}

/// A row, and where its own part starts: a path's name after its folder, or a hit after its file.
struct Row {
    line: Quote,
    status: String,
    own_start: usize,
}

struct Paths {
    form: Form,
    rows: u64,
    /// By file for hits, and by folder for paths.
    places: Counts,
    /// By status if rows have one, and otherwise by extension.
    types: Counts,
    has_statuses: bool,
    /// The first rows of each place, as far as there was room.
    kept: HashMap<String, Vec<Row>>,
    odd_rows: Vec<Quote>,
    odd_count: u64,
}

pub fn read(subject: &Subject<'_>, form: Form) -> Parsed {
    let has_statuses = form == Form::Paths
        && subject.mostly(50, |line| path(line).is_some_and(|(status, _)| !status.is_empty()));
    let (places, types, kept) = Default::default();
    let mut paths =
        Paths { form, rows: 0, places, types, has_statuses, kept, odd_rows: Vec::new(), odd_count: 0 };
    let mut room = subject.budget.bytes().saturating_mul(KEPT_BUDGETS);
    let mut maybe_rare: Vec<(String, Quote)> = Vec::new();
    let mut heading = String::new();
    each_whole_line(subject.log, |number, text| {
        if form == Form::HitsUnderPaths && !is_under_a_path(text) && path(text).is_some() {
            return text.clone_into(&mut heading);
        }
        let row = match form {
            Form::Paths => path(text).map(|(status, path)| (status, path, 1)),
            Form::Hits => hit(text).map(|file| ("", file, 1)),
            Form::HitsUnderPaths => capture(NUMBERED, text).map(|_| ("", heading.as_str(), 1)),
            Form::Counts => count(text).map(|(file, hits)| ("", file, hits)),
        };
        let Some((status, file, weight @ 1..)) = row else {
            let is_context =
                form.is_of_hits() && (is_context(text) || capture(NUMBERED_CONTEXT, text).is_some());
            if !(text.trim().is_empty() || is_context || row.is_some()) {
                paths.add_odd(Quote::new(number, text));
            }
            return;
        };
        let name_start = file.trim_end_matches('/').rfind(['/', '\\']).map_or(0, |slash| slash + 1);
        let (folder, name) = file.split_at(name_start);
        let (place, own_start) = match form {
            Form::Hits | Form::Counts => (file, file.len() + 1),
            Form::HitsUnderPaths => (file, 0),
            Form::Paths => (if folder.is_empty() { "./" } else { folder }, text.len() - name.len()),
        };
        let extension = name.rfind('.').filter(|dot| *dot > 0).map_or("(none)", |dot| &name[dot..]);
        let sort = if has_statuses { status } else { extension };
        let count = paths.places.get(place) as usize + 1;
        paths.rows += weight;
        paths.places.add(place, weight);
        paths.types.add(sort, weight);
        if (room > 0 && count <= MAX_ROWS_OF_A_PLACE) || (count == 1 && paths.kept.len() < MAX_PLACES) {
            room = room.saturating_sub(text.len());
            let row = Row { line: Quote::new(number, text), status: status.to_owned(), own_start };
            paths.kept.entry(place.to_owned()).or_default().push(row);
        }
        if form == Form::Paths && paths.types.get(sort) <= RARE && maybe_rare.len() < MAX_PLACES {
            maybe_rare.push((sort.to_owned(), Quote::new(number, text)));
        }
    })?;
    maybe_rare.retain(|(sort, _)| paths.types.get(sort) <= RARE);
    // Where much is rare, nothing is odd.
    if maybe_rare.len() <= MAX_ODD_ROWS {
        for (_, row) in maybe_rare {
            paths.add_odd(row);
        }
    }
    Ok((paths.rows > 0).then(|| Box::new(paths) as Box<dyn Shaped>))
}

/// How much of a listing is shown.
#[derive(Clone, Copy, Default)]
struct Extent {
    types: usize,
    folders: usize,
    odd_rows: usize,
    places: usize,
    rows_of_each: usize,
}

#[derive(Serialize)]
struct Details<'a> {
    rows: u64,
    by_type: &'a [Count<'a>],
    by_folder: &'a [Count<'a>],
    /// The files of the hits, or the folders of the paths, that are shown.
    places: &'a [Count<'a>],
    odd_rows: u64,
}

/// What a listing is counted by, commonest first.
struct Groups<'a> {
    types: Vec<Count<'a>>,
    folders: Vec<Count<'a>>,
    places: Vec<Count<'a>>,
}

impl Paths {
    fn add_odd(&mut self, row: Quote) {
        self.odd_count += 1;
        // The last ones stay too, since a command that failed says why at its end.
        if self.odd_rows.len() == MAX_ODD_ROWS {
            self.odd_rows.remove(MAX_ODD_ROWS / 2);
        }
        self.odd_rows.push(row);
    }

    /// The rows by the deepest folders of which there are not too many.
    fn by_folder(&self) -> Counts {
        let places = self.places.commonest_first();
        let mut best = Counts::default();
        for depth in 1..=MAX_DEPTH {
            let mut folders = Counts::default();
            for place in &places {
                folders.add(folder_at(place.value, depth), place.count);
            }
            if folders.names() > MAX_FOLDERS && best.names() > RARE as usize {
                break;
            }
            best = folders;
        }
        best
    }

    fn render(&self, extent: Extent, groups: &Groups<'_>) -> View {
        let mut view = View::default();
        let (row, place) = if self.form.is_of_hits() { ("hit", "file") } else { ("path", "folder") };
        let all_places = self.places.described(place);
        let _ = writeln!(view.summary, "listing: {} in {all_places}", units::count(self.rows, row));
        let sort = if self.has_statuses { "status" } else { "extension" };
        for (by, counts, shown) in
            [(sort, &groups.types, extent.types), ("folder", &groups.folders, extent.folders)]
        {
            if shown > 0 {
                let _ = writeln!(view.summary, "by {by}: {}", listed(counts, shown, self.rows));
            }
        }
        let title = format!("{} of {}", extent.odd_rows, units::count(self.odd_count, "odd row"));
        view.add_numbered_quotes(&title, &self.odd_rows[..extent.odd_rows]);
        let mut places = groups.places[..extent.places].to_vec();
        places.sort_by_key(|place| place.value);
        if (1..self.places.names()).contains(&places.len()) {
            let _ = writeln!(view.sections, "the {} of {all_places} with the most {row}s:", places.len());
        }
        for place in &places {
            self.add_place(&mut view, *place, extent.rows_of_each);
        }
        view.add_details(&Details {
            rows: self.rows,
            by_type: &groups.types[..extent.types],
            by_folder: &groups.folders[..extent.folders],
            places: &places,
            odd_rows: self.odd_count,
        });
        view
    }

    /// A file with its hits under it, or a folder with its names after it.
    fn add_place(&self, view: &mut View, place: Count<'_>, most: usize) {
        let rows = &self.kept[place.value];
        let rows = &rows[..most.min(rows.len())];
        let part = if (rows.len() as u64) < place.count && self.form != Form::Counts {
            format!(" ({} of {})", rows.len(), place.count)
        } else {
            String::new()
        };
        let _ = write!(view.sections, "{}{part}:", place.value);
        for (index, Row { line, status, own_start }) in rows.iter().enumerate() {
            let own = line.text.get(*own_start..).unwrap_or(&line.text);
            let _ = match self.form {
                Form::Hits | Form::HitsUnderPaths => write!(view.sections, "\n  {own}"),
                Form::Counts => write!(view.sections, "{own}"),
                Form::Paths => write!(
                    view.sections,
                    "{} {}",
                    if index > 0 { "," } else { "" },
                    format!("{status} {own}").trim_start()
                ),
            };
            view.excerpt.push_about(None, line.number, line.text.clone());
            view.excerpt.clipped_lines += u64::from(line.is_clipped);
        }
        view.sections.push('\n');
    }
}

impl Shaped for Paths {
    fn view(&self, budget: Budget, format: Format) -> View {
        let folders = self.by_folder();
        let mut places = self.places.commonest_first();
        places.retain(|place| self.kept.contains_key(place.value));
        let groups =
            Groups { types: self.types.commonest_first(), folders: folders.commonest_first(), places };
        let most = |count: usize, room: Budget, extent: &dyn Fn(usize) -> Extent| {
            most_that_fit(count, room, format, |shown| self.render(extent(shown), &groups))
        };
        let mut now = Extent {
            rows_of_each: if self.form.is_of_hits() { 1 } else { FIRST_NAMES },
            ..Extent::default()
        };
        now.types =
            most(groups.types.len().min(MAX_TYPES), budget.divided(6), &|types| Extent { types, ..now });
        now.odd_rows = most(self.odd_rows.len(), budget.divided(2), &|odd_rows| Extent { odd_rows, ..now });
        now.places = most(groups.places.len(), budget, &|places| Extent { places, ..now });
        if now.places < self.places.names() {
            // Some places go unnamed, so their folders must count them.
            now.places = 0;
            now.folders = most(groups.folders.len(), budget.divided(2), &|folders| Extent { folders, ..now });
            now.places = most(groups.places.len(), budget, &|places| Extent { places, ..now });
        }
        let longest = self.kept.values().map(Vec::len).max().unwrap_or(0);
        now.rows_of_each = most(longest, budget, &|rows_of_each| Extent { rows_of_each, ..now });
        self.render(now, &groups)
    }
}
