//! The answer of `pctx image`: one image in full, or a line for each of many with the problems first.

use serde_json::Value;

use super::diff::Difference;
use super::fit::within;
use super::json::{CopyJson, DiffJson, FactsJson, FileJson, ImageJson, ReportJson};
use super::load::{Animation, Picture};
use super::look::{Look, Verdict, percent};
use crate::answer::{Answer, ERROR_STATUS, fit, to_json};
use crate::error::Result;
use crate::text::budget::Budget;
use crate::text::units;

/// Past this, clients scale an image down, and a request that holds many is refused.
const MAX_ATTACHED_SIDE: u32 = 2000;
/// Claude's rate. Other models are within a factor of about two.
const PIXELS_A_TOKEN: u64 = 750;
/// Below the size at which any current model scales an image down again.
const SUGGESTED_SIDE: u32 = 1568;

#[derive(Debug)]
pub struct Facts {
    format: &'static str,
    size: (u32, u32),
    channels: &'static str,
    bit_depth: u16,
    orientation: Option<u8>,
    animation: Option<Animation>,
    undrawn: usize,
    bytes: u64,
    look: Look,
}

#[derive(Debug)]
pub struct Entry {
    pub path: String,
    pub facts: Result<Facts>,
}

#[derive(Debug)]
pub struct Comparison {
    pub other: String,
    pub other_size: (u32, u32),
    pub undrawn_differs: bool,
    pub difference: Difference,
}

#[derive(Debug)]
pub struct SmallCopy {
    pub path: String,
    pub size: (u32, u32),
    pub bytes: u64,
}

#[derive(Debug)]
pub struct Report {
    entries: Vec<Entry>,
    expect: Option<(u32, u32)>,
    pub comparison: Option<Comparison>,
    pub copy: Option<SmallCopy>,
}

impl Facts {
    pub fn new(picture: &Picture, mut look: Look) -> Self {
        if !picture.undrawn.is_empty() {
            // What was not drawn may be all that it shows.
            (look.verdict, look.reason) = (Verdict::Ok, None);
        }
        Self {
            format: picture.format,
            size: picture.size,
            channels: picture.channels,
            bit_depth: picture.bit_depth,
            orientation: picture.orientation,
            animation: picture.animation,
            undrawn: picture.undrawn.len(),
            bytes: picture.file_bytes,
            look,
        }
    }

    fn is_oversized(&self) -> bool {
        self.size.0.max(self.size.1) > MAX_ATTACHED_SIDE
    }

    fn identity(&self) -> String {
        let depth = if self.bit_depth == 8 { String::new() } else { format!(" {}-bit", self.bit_depth) };
        let mut text = format!(
            "{} {} {}{depth}, {}",
            self.format,
            sides(self.size),
            self.channels,
            units::bytes(self.bytes)
        );
        text.extend(self.orientation.map(|orientation| format!(", after EXIF orientation {orientation}")));
        text.extend(self.animation.map(|Animation { frames, is_counted_whole }| {
            format!(", {frames}{} frames (the first is described)", if is_counted_whole { "" } else { "+" })
        }));
        text
    }

    fn verdict(&self) -> String {
        let word = match self.look.verdict {
            Verdict::Ok => "ok",
            Verdict::Blank => "blank",
            Verdict::NearlyBlank => "nearly blank",
            Verdict::Black => "black",
            Verdict::Clipped => "clipped",
        };
        self.look.reason.as_ref().map_or_else(|| word.to_owned(), |reason| format!("{word}: {reason}"))
    }

    fn details(&self) -> Vec<String> {
        let look = &self.look;
        let mut lines = vec![format!("verdict: {}", self.verdict())];
        if self.undrawn > 0 {
            lines.push(format!(
                "not drawn, so not judged: {} of text or pictures",
                units::count(self.undrawn, "element")
            ));
        }
        lines.extend(look.luminance.map(|tone| {
            let (shadows, highlights) = (percent(tone.shadow_share), percent(tone.highlight_share));
            format!(
                "luminance: mean {} of 255 ({} exposure), range {}-{}, shadows {shadows}, highlights {highlights}",
                tone.mean,
                tone.exposure(),
                tone.min,
                tone.max
            )
        }));
        let colours: Vec<_> =
            look.colours.iter().map(|colour| format!("{} {}", colour.hex, percent(colour.share))).collect();
        lines.extend((!colours.is_empty()).then(|| format!("colours: {}", colours.join(", "))));
        lines.push(if look.transparent_share + look.translucent_share == 0.0 {
            "transparency: none".to_owned()
        } else {
            format!(
                "transparency: {} clear, {} partly",
                percent(look.transparent_share),
                percent(look.translucent_share)
            )
        });
        let content = look.content.filter(|area| (area.width, area.height) != self.size);
        lines.extend(content.map(|area| format!("content: {area}")));
        lines.push(format!("attaching it: about {} tokens", tokens(self.size)));
        if self.is_oversized() {
            lines.push(format!(
                "warning: over {MAX_ATTACHED_SIDE} pixels a side, so it may be scaled or refused; \
                 use --fit {SUGGESTED_SIDE} --out FILE"
            ));
        }
        lines
    }

    fn json(&self) -> FactsJson<'_> {
        FactsJson {
            format: self.format.to_lowercase(),
            width: self.size.0,
            height: self.size.1,
            channels: self.channels,
            bit_depth: self.bit_depth,
            bytes: self.bytes,
            exif_orientation: self.orientation,
            frames: self.animation.map(|animation| animation.frames),
            undrawn_elements: (self.undrawn > 0).then_some(self.undrawn),
            tokens: tokens(self.size),
            oversized: self.is_oversized(),
            exposure: self.look.luminance.map(|tone| tone.exposure()),
            look: &self.look,
        }
    }
}

impl Comparison {
    fn text(&self, size: (u32, u32), regions: usize) -> String {
        let difference = &self.difference;
        let mut text = format!("diff with {}: ", self.other);
        if size != self.other_size {
            text += &format!("sizes differ ({} and {}); ", sides(size), sides(self.other_size));
        }
        text += &match (difference.changed_pixels, difference.max_change) {
            (0, 0) => "no pixel changed".to_owned(),
            (0, most) => format!("no pixel changed by more than {most} of 255"),
            (changed, most) => format!(
                "{} of the pixels changed ({changed}), by up to {most} of 255, in {}",
                percent(difference.changed_share),
                units::count(difference.regions.len(), "region")
            ),
        };
        text.extend(self.undrawn_differs.then_some("; the text or pictures that are not drawn differ"));
        for region in difference.regions.iter().take(regions) {
            text += &format!("\n  {}: {}", region.area, units::count(region.changed_pixels, "pixel"));
        }
        text
    }
}

impl Report {
    pub fn new(mut entries: Vec<Entry>, expect: Option<(u32, u32)>) -> Self {
        entries.sort_by_key(|entry| !has_problem(entry, expect));
        Self { entries, expect, comparison: None, copy: None }
    }

    /// What attaching the images would have cost, in bytes of text at four a token.
    pub fn raw_bytes(&self) -> u64 {
        self.readable().map(|facts| tokens(facts.size) * 4).sum()
    }

    fn readable(&self) -> impl Iterator<Item = &Facts> {
        self.entries.iter().filter_map(|entry| entry.facts.as_ref().ok())
    }

    fn expectation(&self, facts: &Facts) -> Option<String> {
        self.expect.map(|size| {
            if size == facts.size {
                format!("expected {}: yes", sides(size))
            } else {
                format!("expected {}: NO, it is {}", sides(size), sides(facts.size))
            }
        })
    }

    fn one(&self, path: &str, facts: &Facts, budget: Budget) -> String {
        let all = self.comparison.as_ref().map_or(0, |comparison| comparison.difference.regions.len());
        let text = |regions: usize| {
            let cut = if regions < all {
                format!(" [{regions} of {all} changed regions shown; all with --budget 0]")
            } else {
                String::new()
            };
            let mut lines = vec![format!("{path}: {}{cut}", facts.identity())];
            lines.extend(self.expectation(facts));
            lines.extend(self.copy.as_ref().map(|copy| {
                let size = units::bytes(copy.bytes);
                format!(
                    "wrote {}: {}, {size}, about {} tokens",
                    copy.path,
                    sides(copy.size),
                    tokens(copy.size)
                )
            }));
            lines.extend(self.comparison.as_ref().map(|comparison| comparison.text(facts.size, regions)));
            lines.extend(facts.details());
            lines.join("\n") + "\n"
        };
        fit::rows(all, budget, text)
    }

    fn line(&self, entry: &Entry) -> String {
        let facts = match &entry.facts {
            Ok(facts) => facts,
            Err(error) => return format!("{}: error: {}\n", entry.path, error.message),
        };
        let mut parts = vec![facts.identity(), format!("~{} tokens", tokens(facts.size))];
        parts.extend(facts.is_oversized().then(|| format!("over {MAX_ATTACHED_SIDE} pixels a side")));
        parts.extend(self.expectation(facts).filter(|_| self.expect != Some(facts.size)));
        parts.push(facts.verdict());
        format!("{}: {}\n", entry.path, parts.join(", "))
    }

    fn many(&self, budget: Budget) -> String {
        let lines: Vec<String> = self.entries.iter().map(|entry| self.line(entry)).collect();
        let problems = self.entries.iter().filter(|entry| has_problem(entry, self.expect)).count();
        let heading = format!(
            "{} images, {problems} with a problem (listed first), about {} tokens to attach them all",
            lines.len(),
            self.readable().map(|facts| tokens(facts.size)).sum::<u64>()
        );
        let text = |shown: usize| {
            let cut = if shown < lines.len() {
                format!("; {shown} of {} shown, all with --budget 0", lines.len())
            } else {
                String::new()
            };
            format!("{heading}{cut}\n{}", lines[..shown].concat())
        };
        fit::rows(lines.len(), budget, text)
    }
}

impl Answer for Report {
    fn text(&self, budget: Budget) -> String {
        match &self.entries[..] {
            [Entry { path, facts: Ok(facts) }] => self.one(path, facts, budget),
            _ => self.many(budget),
        }
    }

    fn json(&self, _: Budget) -> Value {
        let images = self.entries.iter().map(|Entry { path, facts }| ImageJson {
            facts: facts.as_ref().ok().map(Facts::json),
            error: facts.as_ref().err().map(|error| error.message.as_str()),
            path,
            as_expected: self.expect.zip(facts.as_ref().ok()).map(|(size, facts)| size == facts.size),
        });
        let diff = self.comparison.as_ref().map(|comparison| DiffJson {
            difference: &comparison.difference,
            total_regions: comparison.difference.regions.len(),
            undrawn_differs: comparison.undrawn_differs,
            other: FileJson::new(&comparison.other, comparison.other_size),
        });
        let fit = self.copy.as_ref().map(|copy| CopyJson {
            file: FileJson::new(&copy.path, copy.size),
            bytes: copy.bytes,
            tokens: tokens(copy.size),
        });
        to_json(&ReportJson { total: self.entries.len(), images: images.collect(), diff, fit })
    }

    fn status(&self) -> u8 {
        if self.readable().count() < self.entries.len() {
            return ERROR_STATUS;
        }
        self.expect.is_some_and(|size| self.readable().any(|facts| facts.size != size)).into()
    }
}

fn has_problem(entry: &Entry, expect: Option<(u32, u32)>) -> bool {
    let is_fine =
        |facts: &Facts| facts.look.verdict == Verdict::Ok && expect.is_none_or(|size| size == facts.size);
    !entry.facts.as_ref().is_ok_and(is_fine)
}

fn tokens(size: (u32, u32)) -> u64 {
    let (width, height) = within(size, MAX_ATTACHED_SIDE);
    (u64::from(width) * u64::from(height)).div_ceil(PIXELS_A_TOKEN)
}

fn sides((width, height): (u32, u32)) -> String {
    format!("{width}x{height}")
}
