//! Tables that tools print in columns: each column's few values counted, and the rows that have a rare one.

use std::fmt::Write;

use foldhash::HashMap;
use serde::Serialize;

use crate::answer::Format;
use crate::probe::log::input::each_whole_line;
use crate::probe::log::shape::counts::{Count, Counts, listed};
use crate::probe::log::shape::pattern::capture;
use crate::probe::log::shape::subject::{Parsed, Shaped, Subject};
use crate::probe::log::view::{Quote, View, most_that_fit};
use crate::text::budget::Budget;
use crate::text::units;

const MAX_COLUMNS: usize = 24;
/// A column with more values than this names or measures its rows, unless one value has most of them.
const FEW_VALUES: usize = 12;
const MAX_VALUES: usize = 2000;
const MAX_ODD_ROWS: usize = 500;
const FIRST_ROWS: usize = 5;
/// Fewer words with capitals may be the start of any line.
const MIN_TITLES: usize = 4;
/// A number is odd if it is so many times the next greatest of its column.
const ODD_RATIO: f64 = 2.0;
/// These vary by themselves.
const TIME_COLUMNS: &[&str] =
    &["AGE", "CREATED", "TIME", "START", "LAST SEEN", "DURATION", "UPDATED", "MONTH", "DAY"];
/// What `ls -l` leaves unnamed.
const LS_COLUMNS: [&str; 9] = ["MODE", "LINKS", "OWNER", "GROUP", "SIZE", "MONTH", "DAY", "TIME", "NAME"];

pub struct Header {
    line: Quote,
    names: Vec<String>,
    /// Where each name starts, in characters.
    starts: Vec<usize>,
}

pub fn header(subject: &Subject<'_>) -> Option<Header> {
    let first = subject.scan.lines.iter().find(|line| !line.traits.is_blank)?;
    let line = Quote::new(first.number, &first.text);
    if capture("total %n", &first.text).is_some() {
        let is_entry = |row: &str| {
            row.starts_with(['-', 'd', 'l']) && row.split_whitespace().count() >= LS_COLUMNS.len()
        };
        let names = LS_COLUMNS.map(str::to_owned).into();
        return subject.mostly(90, is_entry).then_some(Header { line, names, starts: Vec::new() });
    }
    let is_capitals = !first.text.contains(char::is_lowercase);
    let is_ruled = subject.sample().nth(1).is_some_and(is_rule);
    let titles = titles(&first.text);
    let is_titled = !is_capitals && first.text.contains("  ") && titles.len() >= MIN_TITLES;
    let mut names = wide_cells(&first.text);
    let has_more_cells = || subject.mostly(50, |row| wide_cells(row).len() > names.len());
    if is_titled && has_more_cells() {
        names = titles;
    } else if names.len() < 2 || (is_capitals && has_more_cells()) {
        names = first.text.split_whitespace().collect();
    }
    let are_words = names.iter().all(|name| name.contains(char::is_alphabetic) && !name.ends_with(':'));
    if !(is_capitals || is_ruled || is_titled) || !are_words || !(2..=MAX_COLUMNS).contains(&names.len()) {
        return None;
    }
    let start = |name: &&str| first.text[..name.as_ptr().addr() - first.text.as_ptr().addr()].chars().count();
    let header = Header {
        line,
        starts: names.iter().map(start).collect(),
        names: names.into_iter().map(str::to_owned).collect(),
    };
    // The lines of a log may follow a title in capitals, but they do not stand in columns.
    let is_row =
        |row: &str| header.cells(row).is_some() && (row.trim().contains("  ") || row.trim().contains('\t'));
    subject.mostly(85, is_row).then_some(header)
}

/// The names in a header such as `Use% Mounted on`, each from a capital to the next. None if it has a digit.
fn titles(line: &str) -> Vec<&str> {
    if line.contains(|c: char| c.is_ascii_digit()) || !line.starts_with(char::is_uppercase) {
        return Vec::new();
    }
    let starts = line
        .match_indices(' ')
        .map(|(at, _)| at + 1)
        .filter(|at| line[*at..].starts_with(char::is_uppercase));
    let edges: Vec<usize> = std::iter::once(0).chain(starts).chain([line.len()]).collect();
    edges.windows(2).map(|title| line[title[0]..title[1]].trim_end()).collect()
}

fn quantity(cell: &str) -> Option<f64> {
    cell.strip_suffix('%').unwrap_or(cell).parse().ok().filter(|number: &f64| number.is_finite())
}

fn is_rule(line: &str) -> bool {
    line.contains("--") && line.chars().all(|c| "-=+| ".contains(c))
}

/// Cells that stand apart by a tab or several spaces.
fn wide_cells(row: &str) -> Vec<&str> {
    row.split('\t').flat_map(|part| part.split("  ")).map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

impl Header {
    fn cells<'a>(&self, row: &'a str) -> Option<Vec<&'a str>> {
        let cells = wide_cells(row);
        if cells.len() == self.names.len() {
            return Some(cells);
        }
        if let Some(cells) = self.cells_under_names(row) {
            return Some(cells);
        }
        let mut cells = Vec::new();
        let mut rest = row.trim();
        while cells.len() + 1 < self.names.len() {
            let (cell, after) = rest.split_once(char::is_whitespace)?;
            cells.push(cell);
            rest = after.trim_start();
        }
        cells.push(rest);
        Some(cells)
    }

    /// The cells of a row that is aligned with the header, some of which may be empty.
    fn cells_under_names<'a>(&self, row: &'a str) -> Option<Vec<&'a str>> {
        let byte_at = |start: &usize| row.char_indices().nth(*start).map_or(row.len(), |(at, _)| at);
        let mut edges: Vec<usize> = self.starts.iter().map(byte_at).collect();
        let is_aligned = edges.iter().skip(1).all(|edge| row[..*edge].ends_with("  "));
        edges.push(row.len());
        (is_aligned && edges.len() > 2)
            .then(|| edges.windows(2).map(|cell| row[cell[0]..cell[1]].trim()).collect())
    }
}

struct Column {
    position: usize,
    name: String,
    values: Counts,
    commonest: u64,
}

struct Table {
    header: Quote,
    rows: u64,
    /// Those that sort the rows into a few groups.
    columns: Vec<Column>,
    /// The oddest first.
    odd_rows: Vec<Quote>,
    odd_count: u64,
    first_rows: Vec<Quote>,
}

pub fn read(subject: &Subject<'_>, header: Header) -> Parsed {
    let is_row =
        |number: u64, text: &str| number > header.line.number && !text.trim().is_empty() && !is_rule(text);
    let mut counts: Vec<Counts> = header.names.iter().map(|_| Counts::default()).collect();
    // Of each column, the greatest number and the next.
    let mut greatest = vec![(0.0, 0.0); header.names.len()];
    let mut rows = 0;
    each_whole_line(subject.log, |number, text| {
        let Some(cells) = header.cells(text).filter(|_| is_row(number, text)) else { return };
        rows += 1;
        for ((first, second), cell) in greatest.iter_mut().zip(&cells) {
            let value = quantity(cell).unwrap_or(0.0);
            (*first, *second) = (value.max(*first), value.min(*first).max(*second));
        }
        for (counts, cell) in counts.iter_mut().zip(cells) {
            if counts.names() < MAX_VALUES || counts.get(cell) > 0 {
                counts.add(cell, 1);
            }
        }
    })?;
    let mut columns = Vec::new();
    for (position, (name, values)) in header.names.iter().zip(counts).enumerate() {
        let commonest = values.commonest_first().first().map_or(0, |first| first.count);
        let has_groups =
            (values.names() <= FEW_VALUES && values.names() as u64 * 3 <= rows) || commonest * 2 > rows;
        if has_groups && !TIME_COLUMNS.contains(&name.to_uppercase().as_str()) {
            columns.push(Column { position, name: name.clone(), values, commonest });
        }
    }
    let (mut odd_rows, mut odd_count, mut first_rows) = (Vec::new(), 0, Vec::new());
    let mut alike: HashMap<Vec<String>, u64> = HashMap::default();
    each_whole_line(subject.log, |number, text| {
        if !is_row(number, text) {
            return;
        }
        // A row that does not fit the columns is as odd as can be.
        let (mut rarity, mut odd_cells) = (0, Vec::new());
        if let Some(cells) = header.cells(text) {
            let stands_out = |((first, second), cell): (&(f64, f64), &&str)| {
                *second > 0.0 && *first >= ODD_RATIO * second && quantity(cell) == Some(*first)
            };
            rarity = if greatest.iter().zip(&cells).any(stands_out) { 1 } else { u64::MAX };
            for Column { position, values, commonest, .. } in &columns {
                let count = values.get(cells[*position]);
                if count * 2 < *commonest && (count * 10 <= rows || *commonest * 2 > rows) {
                    rarity = rarity.min(count);
                    odd_cells.push(cells[*position].replace(|c: char| c.is_ascii_digit(), ""));
                }
            }
        }
        if rarity < u64::MAX {
            odd_count += 1;
            let earlier =
                if alike.len() < MAX_VALUES { alike.entry(odd_cells.clone()).or_default() } else { &mut 0 };
            odd_rows.push(((*earlier, std::cmp::Reverse(odd_cells.len()), rarity), Quote::new(number, text)));
            *earlier += 1;
        } else if first_rows.len() < FIRST_ROWS {
            first_rows.push(Quote::new(number, text));
        }
        if odd_rows.len() == 2 * MAX_ODD_ROWS {
            odd_rows.sort_by_key(|(rank, _)| *rank);
            odd_rows.truncate(MAX_ODD_ROWS);
        }
    })?;
    odd_rows.sort_by_key(|(rank, _)| *rank);
    let odd_rows = odd_rows.into_iter().map(|(_, row)| row).collect();
    if columns.is_empty() {
        // With nothing to count by, the rows themselves are all that there is to show.
        let lines = subject.scan.lines.iter().filter(|line| is_row(line.number, &line.text));
        first_rows = lines.take(MAX_ODD_ROWS).map(|line| Quote::new(line.number, &line.text)).collect();
    }
    Ok(Some(Box::new(Table { header: header.line, rows, columns, odd_rows, odd_count, first_rows })))
}

/// How much of a table is shown.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// Of each column.
    values: usize,
    odd_rows: usize,
    first_rows: usize,
}

#[derive(Serialize)]
struct Details<'a> {
    rows: u64,
    columns: Vec<ColumnJson<'a>>,
    odd_rows: u64,
}

#[derive(Serialize)]
struct ColumnJson<'a> {
    name: &'a str,
    counts: Vec<Count<'a>>,
}

impl Table {
    fn render(&self, extent: Extent) -> View {
        let mut view = View::default();
        let _ = writeln!(view.summary, "listing: {}", units::count(self.rows, "row"));
        let mut columns = Vec::new();
        for Column { name, values, .. } in self.columns.iter().filter(|_| extent.values > 0) {
            let mut counts = values.commonest_first();
            counts.truncate(extent.values);
            // The values may be numbers themselves.
            let quoted: Vec<String> = counts.iter().map(|it| format!("`{}`", it.value)).collect();
            let quoted: Vec<Count<'_>> =
                quoted.iter().zip(&counts).map(|(value, it)| Count { value, ..*it }).collect();
            let _ = writeln!(view.summary, "rows by {name}: {}", listed(&quoted, quoted.len(), self.rows));
            columns.push(ColumnJson { name, counts });
        }
        let first: Vec<&Quote> =
            std::iter::once(&self.header).chain(&self.first_rows[..extent.first_rows]).collect();
        view.add_quotes("the first usual rows", None, &first);
        let title = format!("{} of {}", extent.odd_rows, units::count(self.odd_count, "odd row"));
        view.add_numbered_quotes(&title, &self.odd_rows[..extent.odd_rows]);
        view.add_details(&Details { rows: self.rows, columns, odd_rows: self.odd_count });
        view
    }
}

impl Shaped for Table {
    fn view(&self, budget: Budget, format: Format) -> View {
        let most = |count: usize, room: Budget, extent: &dyn Fn(usize) -> Extent| {
            most_that_fit(count, room, format, |shown| self.render(extent(shown)))
        };
        let mut now = Extent::default();
        now.values = most(FEW_VALUES, budget.divided(2), &|values| Extent { values, ..now });
        now.odd_rows = most(self.odd_rows.len(), budget, &|odd_rows| Extent { odd_rows, ..now });
        now.first_rows = most(self.first_rows.len(), budget, &|first_rows| Extent { first_rows, ..now });
        self.render(now)
    }
}
