//! Draws an SVG's shapes. It loads no font and opens no other file, so text and pictures are only listed.

use image::RgbaImage;
use resvg::{tiny_skia, usvg};

use super::load::{self, Picture};
use crate::error::Result;
use crate::text::decode::Decoder;

const MAX_TEXT_BYTES: u64 = 50_000_000;
/// A drawing is judged as well at this size as at any larger one.
const MAX_DRAWN_SIDE: f32 = 4096.0;

/// `None` if `bytes` are no SVG at all.
pub fn draw(bytes: &[u8]) -> Option<Result<Picture>> {
    let mut decoder = Decoder::new(bytes).ok().filter(|decoder| !decoder.is_binary())?;
    let text = decoder.read_all(MAX_TEXT_BYTES).ok()?;
    let text = text.trim_start();
    let before_svg = &text[..text.find("<svg").or_else(|| text.find(":svg"))?];
    let is_svg = text.starts_with('<') && !before_svg.to_ascii_lowercase().contains("<html");
    is_svg.then(|| picture(text, bytes.len() as u64))
}

fn picture(text: &str, file_bytes: u64) -> Result<Picture> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(text, options).map_err(load::damaged)?;
    let image_href = usvg::ImageHrefResolver {
        resolve_data: Box::new(|_, _, _, _| None),
        resolve_string: Box::new(|_, _, _| None),
    };
    let tree =
        usvg::Tree::from_xmltree(&document, &usvg::Options::default(), &usvg::Resolvers { image_href })
            .map_err(load::damaged)?;
    let size = tree.size().to_int_size();
    load::check_size(size.width(), size.height())?;
    let is_undrawn =
        |node: &roxmltree::Node<'_, '_>| matches!(node.tag_name().name(), "text" | "image" | "foreignObject");
    Ok(Picture {
        format: "SVG",
        size: size.dimensions(),
        channels: "vector",
        bit_depth: 8,
        orientation: None,
        animation: None,
        undrawn: document
            .descendants()
            .filter(is_undrawn)
            .map(|node| text[node.range()].to_owned())
            .collect(),
        file_bytes,
        pixels: render(&tree).ok_or_else(|| load::damaged("it cannot be drawn"))?,
    })
}

fn render(tree: &usvg::Tree) -> Option<RgbaImage> {
    let size = tree.size();
    let scale = (MAX_DRAWN_SIDE / size.width().max(size.height())).min(1.0);
    let side = |length: f32| ((length * scale).round() as u32).max(1);
    let mut canvas = tiny_skia::Pixmap::new(side(size.width()), side(size.height()))?;
    resvg::render(tree, tiny_skia::Transform::from_scale(scale, scale), &mut canvas.as_mut());
    RgbaImage::from_raw(canvas.width(), canvas.height(), canvas.take_demultiplied())
}
