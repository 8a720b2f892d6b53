//! Takes the glyphs that the extractor places, and makes each page's text of them.

use pdf_extract::{ColorSpace, MediaBox, OutputDev, OutputError, Path, Transform};

use super::content::Simplified;
use super::glyphs::{Glyph, Glyphs};
use super::meaning;
use super::paint::Ink;
use crate::document::marks::Marks;

const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

pub struct Lines<'a> {
    /// The pages being drawn, each after its position in the file.
    batch: &'a [(usize, Simplified)],
    /// The text of those that have ended.
    pub pages: Vec<String>,
    glyphs: Glyphs,
    ink: Ink,
    follows_space: bool,
}

impl<'a> Lines<'a> {
    pub fn new(batch: &'a [(usize, Simplified)]) -> Self {
        Self { batch, pages: Vec::new(), glyphs: Glyphs::default(), ink: Ink::Visible, follows_space: false }
    }

    /// The text since the last page ended.
    pub fn take(&mut self) -> String {
        self.ink = Ink::Visible;
        let Some((_, page)) = self.batch.get(self.pages.len()) else { return String::new() };
        let text = meaning::page_text(&mut self.glyphs, &page.painted, &page.annotations);
        self.glyphs.all.clear();
        self.glyphs.characters.clear();
        text
    }
}

impl OutputDev for Lines<'_> {
    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        _: f64,
        size: f64,
        glyph: &str,
    ) -> Result<(), OutputError> {
        if glyph.trim().is_empty() && !glyph.is_empty() {
            self.follows_space = true;
            return Ok(());
        }
        let characters = &mut self.glyphs.characters;
        let start = characters.len();
        // The font does not say which character this is.
        characters.extend(glyph.is_empty().then_some(char::REPLACEMENT_CHARACTER));
        for c in glyph.chars().filter(|c| !c.is_control()) {
            match LIGATURES.iter().find(|(ligature, _)| *ligature == c) {
                Some((_, letters)) => characters.push_str(letters),
                None => characters.push(c),
            }
        }
        let length = |x: f64, y: f64| (x * x + y * y).sqrt();
        let scale = length(at.m11, at.m12);
        self.glyphs.all.push(Glyph {
            x: at.m31,
            y: at.m32,
            direction: (at.m11 / scale, at.m12 / scale),
            width: scale * width * size,
            size: (length(at.m21, at.m22) * size).abs(),
            text: start..characters.len(),
            ink: self.ink,
            marks: Marks::default(),
            follows_space: std::mem::take(&mut self.follows_space),
            is_joined: false,
        });
        Ok(())
    }

    fn stroke(&mut self, _: &Transform, _: &ColorSpace, colour: &[f64], _: &Path) -> Result<(), OutputError> {
        self.ink = colour.first().and_then(|code| Ink::ALL.get(*code as usize)).copied().unwrap_or_default();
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
