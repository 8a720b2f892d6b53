//! Reduces page contents to what places text, in the few operators that the extractor gets right.

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document as Pdf, Object, ObjectId, Stream};
use rayon::prelude::*;

/// Forms may draw forms, and in a broken file themselves.
const MAX_FORM_DEPTH: usize = 8;
const TEXT_OPERATORS: [&str; 17] =
    ["BT", "ET", "cm", "q", "Q", "Tj", "TJ", "Tc", "Tw", "Tz", "TL", "Ts", "Tm", "Td", "TD", "T*", "Tf"];

/// Gives each page one stream with its forms drawn in, and tells whether any page draws an image.
///
/// The extractor panics on many colour spaces, skips the quote operators and ignores where a form is placed.
pub fn simplify(pdf: &mut Pdf, pages: &[ObjectId]) -> bool {
    let simplified: Vec<_> =
        pages.par_iter().filter_map(|page| Some((*page, flatten(pdf, *page)?))).collect();
    let mut has_images = false;
    for (page, Simplified { content, fonts, draws_image }) in simplified {
        has_images |= draws_image;
        let stream = pdf.add_object(Stream::new(Dictionary::new(), content));
        if let Ok(page) = pdf.get_dictionary_mut(page) {
            page.set("Contents", stream);
            page.set("Resources", Dictionary::from_iter([("Font", Object::from(fonts))]));
            page.set("MediaBox", [0, 0, 1, 1].map(Object::from).to_vec());
            page.remove(b"ArtBox");
        }
    }
    has_images
}

#[derive(Default)]
struct Simplified {
    content: Vec<u8>,
    fonts: Dictionary,
    draws_image: bool,
}

fn flatten(pdf: &Pdf, page: ObjectId) -> Option<Simplified> {
    let parents = std::iter::successors(pdf.get_dictionary(page).ok(), |node| inner(pdf, node, b"Parent"));
    let none = Dictionary::new();
    let resources = parents.take(64).find_map(|node| inner(pdf, node, b"Resources")).unwrap_or(&none);
    let mut flattener = Flattener { pdf, operations: Vec::new(), page: Simplified::default(), forms: 0 };
    flattener.draw(&pdf.get_page_content(page).ok()?, resources, 0)?;
    Some(Simplified {
        content: Content { operations: flattener.operations }.encode().ok()?,
        ..flattener.page
    })
}

/// The dictionary under `key`, directly or by reference.
pub fn inner<'a>(pdf: &'a Pdf, outer: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    outer.get_deref(key, pdf).ok()?.as_dict().ok()
}

struct Flattener<'a> {
    pdf: &'a Pdf,
    operations: Vec<Operation>,
    page: Simplified,
    forms: usize,
}

impl Flattener<'_> {
    fn draw(&mut self, content: &[u8], resources: &Dictionary, depth: usize) -> Option<()> {
        // Each form has font names of its own.
        let scope = format!("S{}.", self.forms);
        for mut operation in Content::decode(content).ok()?.operations {
            let name = operation.operands.first().and_then(|name| name.as_name().ok()).unwrap_or_default();
            match operation.operator.as_str() {
                "Do" => drop(self.object(name, resources, depth)),
                "BI" => self.page.draws_image = true,
                "Tf" => {
                    let font = inner(self.pdf, resources, b"Font").and_then(|fonts| fonts.get(name).ok());
                    let Some(font) = font else { continue };
                    let name = [scope.as_bytes(), name].concat();
                    self.page.fonts.set(name.clone(), font.clone());
                    operation.operands[0] = Object::Name(name);
                    self.operations.push(operation);
                }
                "'" | "\"" => {
                    let text = operation.operands.pop();
                    ["Tw", "Tc"]
                        .into_iter()
                        .zip(operation.operands)
                        .for_each(|(name, value)| self.emit(name, vec![value]));
                    self.emit("T*", Vec::new());
                    self.emit("Tj", text.into_iter().collect());
                }
                operator if TEXT_OPERATORS.contains(&operator) => self.operations.push(operation),
                _ => {}
            }
        }
        Some(())
    }

    fn object(&mut self, name: &[u8], resources: &Dictionary, depth: usize) -> Option<()> {
        let pdf = self.pdf;
        let object = inner(pdf, resources, b"XObject")?.get_deref(name, pdf).ok()?.as_stream().ok()?;
        if object.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image") {
            self.page.draws_image = true;
        } else if depth < MAX_FORM_DEPTH {
            self.forms += 1;
            self.emit("q", Vec::new());
            if let Ok(matrix) = object.dict.get(b"Matrix").and_then(Object::as_array) {
                self.emit("cm", matrix.clone());
            }
            let content = object.get_plain_content().unwrap_or_default();
            self.draw(&content, inner(pdf, &object.dict, b"Resources").unwrap_or(resources), depth + 1);
            self.emit("Q", Vec::new());
        }
        Some(())
    }

    fn emit(&mut self, operator: &str, operands: Vec<Object>) {
        self.operations.push(Operation::new(operator, operands));
    }
}
