//! What a page says by position and paint alone: struck and hidden text, scripts, fractions, and a field's label.
//!
//! Distances are in font sizes. They allow for what LibreOffice, TeX, browsers and ReportLab draw.

use std::ops::{Range, RangeInclusive};

use super::annotations::Annotations;
use super::glyphs::{Glyph, Glyphs, WORD_GAP};
use super::paint::{Bounds, Ink, Painted};
use crate::document::marks::Script;
use crate::document::math;

/// Above the baseline. An underline is below this, and an overline above.
const STRIKE_HEIGHT: RangeInclusive<f64> = 0.15..=0.5;
/// How far a line through text may reach beyond it. A longer one belongs to a table or a drawing.
const STRIKE_OVERHANG: f64 = 1.0;
const UNDERLINED_RISE: RangeInclusive<f64> = 0.0..=0.3;
const SCRIPT_SIZE: RangeInclusive<f64> = 0.45..=0.9;
const SUPERSCRIPT_RISE: RangeInclusive<f64> = 0.15..=0.7;
const SUBSCRIPT_RISE: RangeInclusive<f64> = -0.6..=-0.06;
/// A digit that is not smaller must move at least this far.
const FULL_SIZE_RISE: f64 = 0.25;
/// From the glyph before. A script under another starts well before that one's end.
const SCRIPT_GAP: RangeInclusive<f64> = -4.0..=0.4;
/// A longer run of small text is set beside something large, such as an initial.
const MAX_SCRIPT_GLYPHS: usize = 24;
const MAX_NOTE_NUMBER_GLYPHS: usize = 3;
/// Of each baseline, from a fraction's bar.
const NUMERATOR_RISE: RangeInclusive<f64> = 0.1..=1.0;
const DENOMINATOR_RISE: RangeInclusive<f64> = -1.3..=-0.3;
const NEIGHBOUR_RISE: RangeInclusive<f64> = -0.5..=-0.1;
/// How far a fraction's bar may reach beyond its wider part, and how far off its middle a part may be.
const BAR_TOLERANCE: f64 = 0.4;
const NEIGHBOUR_GAP: f64 = 1.5;
/// In points: how far from a line glyphs are looked for, which is enough for type of twice this size.
const REACH: f64 = 24.0;

pub fn page_text(glyphs: &mut Glyphs, painted: &Painted, annotations: &Annotations) -> String {
    mark_hidden(&mut glyphs.all, painted);
    for area in &annotations.struck {
        for glyph in &mut glyphs.all {
            glyph.marks.is_struck |=
                area.contains(glyph.centre(), glyph.y + glyph.size * STRIKE_HEIGHT.start());
        }
    }
    follow_rules(glyphs, &painted.rules);
    mark_scripts(glyphs);
    let mut lines = Vec::new();
    for (place, field) in &annotations.fields {
        if place.is_none_or(|place| !put_beside_label(glyphs, place, field)) {
            lines.push(field.as_str());
        }
    }
    lines.extend(annotations.comments.iter().map(String::as_str));
    format!("{}\n\n{}", glyphs.to_text(), lines.join("\n")).trim().to_owned()
}

fn mark_hidden(glyphs: &mut [Glyph], painted: &Painted) {
    let invisible = glyphs.iter().filter(|glyph| glyph.ink == Ink::Invisible).count();
    let is_scan = painted.has_image && invisible * 2 > glyphs.len();
    for glyph in glyphs {
        glyph.marks.is_hidden = match glyph.ink {
            Ink::Visible => false,
            Ink::White => painted.is_blank_at(glyph.centre(), glyph.y + glyph.size * STRIKE_HEIGHT.start()),
            Ink::Invisible => !is_scan,
            Ink::LayerOff => true,
        };
    }
}

/// Finds the lines that strike text out, and those that are a fraction's bar.
fn follow_rules(glyphs: &mut Glyphs, rules: &[Bounds]) {
    if rules.is_empty() {
        return;
    }
    // Sorting runs of one baseline is far less work than sorting their glyphs.
    let (mut by_height, mut start) = (Vec::<(f64, Range<usize>)>::new(), 0);
    for run in glyphs.all.chunk_by(|a, b| a.y == b.y && a.direction.0 == b.direction.0) {
        by_height.extend((run[0].direction.0 > 0.99).then(|| (run[0].y, start..start + run.len())));
        start += run.len();
    }
    by_height.sort_by(|a, b| a.0.total_cmp(&b.0));
    for rule in rules {
        let first = by_height.partition_point(|(y, _)| *y < rule.middle() - REACH);
        let below = by_height[first..]
            .iter()
            .take_while(|(y, _)| *y < rule.middle())
            .flat_map(|(_, run)| run.clone());
        let (mut crossed, mut denominators) = (Vec::new(), Vec::new());
        for index in below {
            let glyph = &glyphs.all[index];
            // Most are in the line under an underline or a table's border, and too far down for either.
            if glyph.y - rule.middle() < DENOMINATOR_RISE.start() * glyph.size {
                continue;
            }
            if stands_at(glyph, rule, &(-STRIKE_HEIGHT.end()..=-STRIKE_HEIGHT.start())) {
                crossed.push(index);
            }
            let follows_numerator = || index > 0 && stands_at(&glyphs.all[index - 1], rule, &NUMERATOR_RISE);
            if stands_at(glyph, rule, &DENOMINATOR_RISE) && follows_numerator() {
                denominators.push(index);
            }
        }
        if !denominators.into_iter().any(|start| join_fraction(glyphs, rule, start)) {
            strike(&mut glyphs.all, rule, &crossed);
        }
    }
}

/// Whether `glyph` is within the rule's width, with its baseline `rise` above it.
fn stands_at(glyph: &Glyph, rule: &Bounds, rise: &RangeInclusive<f64>) -> bool {
    (rule.left..=rule.right).contains(&glyph.centre())
        && rise.contains(&((glyph.y - rule.middle()) / glyph.size))
}

fn strike(glyphs: &mut [Glyph], rule: &Bounds, crossed: &[usize]) {
    let near = |end: fn(&Glyph) -> f64, edge: f64| {
        crossed
            .iter()
            .any(|index| (end(&glyphs[*index]) - edge).abs() <= STRIKE_OVERHANG * glyphs[*index].size)
    };
    // An underline crosses the subscripts of its text.
    let underlines_base = crossed.iter().any(|index| {
        let before = glyphs[..*index].last().filter(|before| before.size > glyphs[*index].size);
        before.is_some_and(|before| stands_at(before, rule, &UNDERLINED_RISE))
    });
    if !underlines_base && near(|glyph| glyph.x, rule.left) && near(Glyph::right, rule.right) {
        for index in crossed {
            glyphs[*index].marks.is_struck = true;
        }
    }
}

/// Writes the glyphs before and from `split` as one fraction, if they are centred on a bar that stands in a line.
fn join_fraction(glyphs: &mut Glyphs, bar: &Bounds, split: usize) -> bool {
    let all = &glyphs.all;
    let is_on_side = |glyph: &Glyph, is_above: bool| {
        let rise = (glyph.y - bar.middle()) / all[split].size;
        (bar.left..=bar.right).contains(&glyph.centre()) && rise.abs() < 1.5 && (rise > 0.0) == is_above
    };
    let start = split - all[..split].iter().rev().take_while(|glyph| is_on_side(glyph, true)).count();
    let end = split + all[split..].iter().take_while(|glyph| is_on_side(glyph, false)).count();
    if start == split || end == split {
        return false;
    }
    let tolerance = BAR_TOLERANCE * all[split].size;
    let margins = |part: Range<usize>| (all[part.start].x - bar.left, bar.right - all[part.end - 1].right());
    let margins = [margins(start..split), margins(split..end)];
    let is_centred = margins.iter().all(|(left, right)| (left - right).abs() < tolerance);
    let is_tight = margins.iter().any(|(left, _)| left.abs() < tolerance);
    let is_beside = |glyph: &&Glyph| {
        let gap = (bar.left - glyph.right()).max(glyph.x - bar.right) / glyph.size;
        (-0.2..NEIGHBOUR_GAP).contains(&gap)
            && NEIGHBOUR_RISE.contains(&((glyph.y - bar.middle()) / glyph.size))
    };
    let neighbour = all[..start].last().filter(is_beside).or(all.get(end).filter(is_beside));
    let Some(baseline) = neighbour.map(|glyph| glyph.y).filter(|_| is_centred && is_tight) else {
        return false;
    };
    for part in [start..split, split..end] {
        let rise = glyphs.all[part.start].y - baseline;
        for glyph in &mut glyphs.all[part.clone()] {
            glyph.y -= rise;
        }
        let text: String = part.clone().map(|index| glyphs.text(index)).collect();
        if math::operand(&text) != text {
            glyphs.surround(part.start, "(", "");
            glyphs.surround(part.end - 1, "", ")");
        }
    }
    glyphs.surround(start, "(", "");
    glyphs.surround(split, "/", "");
    glyphs.surround(end - 1, "", ")");
    glyphs.all[split].is_joined = true;
    true
}

fn mark_scripts(glyphs: &mut Glyphs) {
    let mut base = 0;
    while base < glyphs.all.len() {
        // Nearly every glyph is level with both its neighbours.
        if let Some([before, glyph, after]) = glyphs.all.get(base.saturating_sub(1)..base + 2)
            && before.y == glyph.y
            && after.y == glyph.y
        {
            base += 1;
            continue;
        }
        let scripts = (base + 1..glyphs.all.len()).map_while(|index| script_after(glyphs, base, index));
        let mut scripts: Vec<Script> = scripts.take(MAX_SCRIPT_GLYPHS + 1).collect();
        if scripts.len() > MAX_SCRIPT_GLYPHS {
            scripts.clear();
        }
        // From the last, since a script of a script is judged by where the one before still stands.
        for (offset, script) in scripts.iter().enumerate().rev() {
            let index = base + 1 + offset;
            match script_of(&glyphs.all[index], &glyphs.all[index - 1]).filter(|_| offset > 0) {
                Some(Script::Super) => glyphs.surround(index, "^", ""),
                Some(_) => glyphs.surround(index, "_", ""),
                None => {}
            }
            put_on_line(&mut glyphs.all, index, base, *script);
        }
        mark_note_number(&mut glyphs.all, base);
        base += 1 + scripts.len();
    }
}

/// How `glyph` stands to `base`, if it is smaller and off its baseline.
fn script_of(glyph: &Glyph, base: &Glyph) -> Option<Script> {
    if !SCRIPT_SIZE.contains(&(glyph.size / base.size)) {
        return None;
    }
    script_by_rise(glyph.offset_from(base).1 / base.size)
}

fn script_by_rise(rise: f64) -> Option<Script> {
    let script = Script::of_rise(rise, 0.0);
    (SUPERSCRIPT_RISE.contains(&rise) || SUBSCRIPT_RISE.contains(&rise)).then_some(script)
}

/// The script of the glyph at `index`, if those between it and `base` are scripts too.
fn script_after(glyphs: &Glyphs, base: usize, index: usize) -> Option<Script> {
    let (glyph, of) = (&glyphs.all[index], &glyphs.all[base]);
    let rise = glyph.offset_from(of).1 / of.size;
    let script = script_by_rise(rise)?;
    let gap = glyph.offset_from(&glyphs.all[index - 1]).0 / of.size;
    let last = glyphs.text(base).chars().next_back()?;
    // A bullet or an icon is often larger than the text beside it, and on another baseline.
    let takes_scripts = last.is_alphanumeric() || ")]}|.,;:!?%\"'”’∑∏∫".contains(last);
    let is_raised_digit = || {
        rise.abs() >= FULL_SIZE_RISE
            && (glyph.size / of.size - 1.0).abs() < 0.11
            && gap.abs() <= WORD_GAP
            && last.is_alphanumeric()
            && glyphs.text(index).chars().all(|c| c.is_ascii_digit() || "-−+".contains(c))
    };
    let is_script = SCRIPT_SIZE.contains(&(glyph.size / of.size)) || is_raised_digit();
    (is_script && takes_scripts && SCRIPT_GAP.contains(&gap) && !glyph.is_joined).then_some(script)
}

/// A footnote's number stands before the text that it is measured against.
fn mark_note_number(glyphs: &mut [Glyph], base: usize) {
    let is_raised = |index: &usize| {
        glyphs[*index].marks.script == Script::Baseline
            && script_of(&glyphs[*index], &glyphs[base]) == Some(Script::Super)
            && (-WORD_GAP..=*SCRIPT_GAP.end())
                .contains(&(glyphs[index + 1].offset_from(&glyphs[*index]).0 / glyphs[base].size))
    };
    let count = (0..base).rev().take(MAX_NOTE_NUMBER_GLYPHS + 1).take_while(is_raised).count();
    if count <= MAX_NOTE_NUMBER_GLYPHS {
        for index in base - count..base {
            put_on_line(glyphs, index, base, Script::Super);
        }
    }
}

/// Marks a script and moves it to its base's line, so that it starts no line of its own.
fn put_on_line(glyphs: &mut [Glyph], index: usize, base: usize, script: Script) {
    let (rise, size) = (glyphs[index].offset_from(&glyphs[base]).1, glyphs[base].size);
    let glyph = &mut glyphs[index];
    glyph.x += rise * glyph.direction.1;
    glyph.y -= rise * glyph.direction.0;
    (glyph.size, glyph.marks.script) = (size, script);
}

/// Puts `field` after the nearest text to its left, or before the text that touches its right, as a check box's does.
fn put_beside_label(glyphs: &mut Glyphs, place: Bounds, field: &str) -> bool {
    let is_level =
        |glyph: &Glyph| (place.bottom..=place.top).contains(&(glyph.y + glyph.size * STRIKE_HEIGHT.start()));
    let level = || glyphs.all.iter().enumerate().filter(|(_, glyph)| is_level(glyph));
    let nearest = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
    let left = level()
        .filter(|(_, it)| it.centre() < place.left)
        .map(|(index, it)| (index, place.left - it.right()));
    let right =
        level().filter(|(_, it)| it.centre() > place.right).map(|(index, it)| (index, it.x - place.right));
    let is_box = place.right - place.left < 2.0 * (place.top - place.bottom);
    match (left.min_by(nearest), right.min_by(nearest)) {
        (left, Some((index, gap))) if left.is_none_or(|(_, left_gap)| is_box && gap < left_gap) => {
            glyphs.surround(index, &format!("{field} "), "");
        }
        (Some((index, _)), _) => glyphs.surround(index, "", &format!(" {field}")),
        _ => return false,
    }
    true
}
