//! Words and lines from the positions of glyphs. A PDF need not store a single space.

use pdf_extract::{ColorSpace, MediaBox, OutputDev, OutputError, Path, Transform};

/// In font sizes. Kerning stays under this, and the tightest word space is above it.
const WORD_GAP: f64 = 0.12;
/// In font sizes. A superscript moves less.
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.7;
const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

#[derive(Default)]
pub struct Lines {
    /// The pages that have ended.
    pub pages: Vec<String>,
    text: String,
    /// Where the last glyph ended, and its size.
    pen: Option<(f64, f64, f64)>,
}

impl Lines {
    /// The text since the last page ended.
    pub fn take(&mut self) -> String {
        self.pen = None;
        std::mem::take(&mut self.text)
            .lines()
            .map(without_leaders)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned()
    }

    /// `along` and `across` are the way from the last glyph to one that starts `next`, in font sizes.
    fn separate(&mut self, along: f64, across: f64, next: &str) {
        if across.abs() > LINE_GAP {
            self.text.truncate(self.text.trim_end().len());
            let stem =
                self.text.strip_suffix(['-', '\u{ad}']).filter(|stem| stem.ends_with(char::is_alphabetic));
            match stem.map(str::len) {
                Some(end) if next.starts_with(char::is_lowercase) && across.abs() < PARAGRAPH_GAP => {
                    self.text.truncate(end)
                }
                _ => self.text.push_str(if across.abs() > PARAGRAPH_GAP { "\n\n" } else { "\n" }),
            }
        } else if !(-1.0..=WORD_GAP).contains(&along) && !self.text.ends_with(char::is_whitespace) {
            self.text.push(' ');
        }
    }
}

impl OutputDev for Lines {
    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        _: f64,
        size: f64,
        glyph: &str,
    ) -> Result<(), OutputError> {
        let (x, y) = (at.m31, at.m32);
        let (scale, height) = (at.m11.hypot(at.m12), (at.m21.hypot(at.m22) * size).abs());
        if glyph.trim().is_empty() && !glyph.is_empty() {
            self.text.extend((!self.text.ends_with(char::is_whitespace)).then_some(' '));
            return Ok(());
        }
        if let Some((end_x, end_y, last_height)) = self.pen {
            // Measured in the direction of writing, so that rotated text reads like any other.
            let (dx, dy, unit) = (x - end_x, y - end_y, scale * height.max(last_height));
            self.separate((dx * at.m11 + dy * at.m12) / unit, (dy * at.m11 - dx * at.m12) / unit, glyph);
        }
        // The font does not say which character this is.
        if glyph.is_empty() && !self.text.ends_with(char::REPLACEMENT_CHARACTER) {
            self.text.push(char::REPLACEMENT_CHARACTER);
        }
        for c in glyph.chars().filter(|c| !c.is_control()) {
            match LIGATURES.iter().find(|(ligature, _)| *ligature == c) {
                Some((_, letters)) => self.text.push_str(letters),
                None => self.text.push(c),
            }
        }
        self.pen = Some((x + at.m11 * width * size, y + at.m12 * width * size, height));
        Ok(())
    }

    fn fill(&mut self, _: &Transform, _: &ColorSpace, _: &[f64], _: &Path) -> Result<(), OutputError> {
        let page = self.take();
        self.pages.push(page);
        Ok(())
    }

    fn begin_page(
        &mut self,
        _: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}

/// The row of dots between a title and its page number costs a token for each dot.
fn without_leaders(line: &str) -> String {
    match line.find(". . . . .").or_else(|| line.find("......")) {
        Some(at) => format!("{} … {}", line[..at].trim_end(), line[at..].trim_start_matches(['.', ' '])),
        None => line.to_owned(),
    }
}
