use std::io::Cursor;

use image::codecs::gif::GifEncoder;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, Frame, ImageEncoder, ImageFormat, Rgb, RgbImage};
use serde_json::json;

use crate::sandbox::Sandbox;

const FORMATS: [(ImageFormat, &str); 5] = [
    (ImageFormat::Png, "PNG"),
    (ImageFormat::Jpeg, "JPEG"),
    (ImageFormat::WebP, "WebP"),
    (ImageFormat::Gif, "GIF"),
    (ImageFormat::Bmp, "BMP"),
];

fn pattern(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([(x * 37 % 5 * 50) as u8, (x * y % 7 * 30) as u8, 90]))
}

fn encoded(image: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn png(image: &RgbImage) -> Vec<u8> {
    encoded(image, ImageFormat::Png)
}

#[test]
fn each_format_is_known_by_content_and_refused_when_cut_short() {
    let sandbox = Sandbox::new();
    for (format, name) in FORMATS {
        let bytes = encoded(&pattern(96, 64), format);
        sandbox.write("picture", &bytes);
        sandbox.pctx(&["image", "picture"]).exits(0).shows(&format!("{name} 96x64")).shows("verdict: ok");
        sandbox.write("picture", &bytes[..bytes.len() * 2 / 3]);
        sandbox.pctx(&["image", "picture"]).fails_with("truncated");
    }
}

#[test]
fn an_absurd_declared_size_is_refused() {
    let sandbox = Sandbox::new();
    let mut bytes = png(&pattern(8, 8));
    bytes[16..24].copy_from_slice(&[60_000_u32.to_be_bytes(); 2].concat());
    let checksum = crc32fast::hash(&bytes[12..29]);
    bytes[29..33].copy_from_slice(&checksum.to_be_bytes());
    sandbox.write("a.png", bytes);
    sandbox.pctx(&["image", "a.png"]).fails_with("declares 60000x60000 pixels");
    sandbox.write("a.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="900000" height="900000"/>"#);
    sandbox.pctx(&["image", "a.svg"]).fails_with("over the limit");
}

#[test]
fn what_is_not_an_image_is_named() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        ("", "empty"),
        ("<!DOCTYPE html><html><svg></svg>", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS pointer"),
        ("II*\0rest", "image/tiff"),
    ] {
        sandbox.write("a.png", content);
        sandbox.pctx(&["image", "a.png"]).fails_with(cause);
    }
}

#[test]
fn the_size_is_that_after_exif_orientation() {
    let sandbox = Sandbox::new();
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    let turned_right = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    encoder.set_exif_metadata(turned_right.to_vec()).unwrap();
    pattern(40, 20).write_with_encoder(encoder).unwrap();
    sandbox.write("a.jpg", bytes);
    sandbox.pctx(&["image", "a.jpg", "--expect", "20x40"]).exits(0).shows("EXIF orientation 6");
    sandbox.pctx(&["image", "a.jpg", "--expect", "40x20"]).exits(1).shows("NO, it is 20x40");
}

#[test]
fn frames_are_counted() {
    let sandbox = Sandbox::new();
    let mut bytes = Vec::new();
    let frame = Frame::new(DynamicImage::from(pattern(8, 8)).into_rgba8());
    GifEncoder::new(&mut bytes).encode_frames(vec![frame; 3]).unwrap();
    sandbox.write("a.gif", bytes);
    sandbox.pctx(&["image", "a.gif"]).shows("3 frames");
}

#[test]
fn an_svg_is_drawn_and_its_text_is_never_called_blank() {
    let sandbox = Sandbox::new();
    let svg = |inside: &str| {
        format!("\u{feff}<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 40 10'>{inside}</svg>")
    };
    sandbox.write("box.svg", svg("<rect width='10' height='10' fill='red'/>"));
    sandbox.write("none.svg", svg(""));
    sandbox.write("a.svg", svg("<text y='9'>pass</text>"));
    sandbox.write("b.svg", svg("<text y='9'>fail</text>"));
    sandbox.pctx(&["image", "box.svg"]).shows("SVG 40x10").shows("#ff0000 25%").shows("75% clear");
    sandbox.pctx(&["image", "none.svg"]).shows("verdict: blank");
    sandbox.pctx(&["image", "a.svg", "--diff", "b.svg"]).hides("blank").shows("that are not drawn differ");
}

#[test]
fn a_diff_locates_the_change() {
    let sandbox = Sandbox::new();
    let mut changed = pattern(100, 100);
    (10..30).for_each(|x| (50..55).for_each(|y| changed.put_pixel(x, y, Rgb([255; 3]))));
    sandbox.write("old.png", png(&pattern(100, 100)));
    sandbox.write("new.png", png(&changed));
    sandbox
        .pctx(&["image", "new.png", "--diff", "old.png"])
        .shows("1% of the pixels changed")
        .shows("20x5 at 10,50");
    sandbox.pctx(&["image", "old.png", "--diff", "old.png"]).exits(0).shows("no pixel changed");
}

#[test]
fn fit_writes_a_smaller_copy_and_spares_the_original() {
    let sandbox = Sandbox::new();
    let original = sandbox.write("wide.png", png(&pattern(2400, 30)));
    sandbox.pctx(&["image", "wide.png"]).shows("warning: over 2000 pixels").shows("about 67 tokens");
    for out in ["small.jpg", "small.webp", "small.png"] {
        sandbox.pctx(&["image", "wide.png", "--fit", "800", "--out", out]).exits(0).shows("800x10");
        assert_eq!(image::image_dimensions(sandbox.project.join(out)).unwrap(), (800, 10));
    }
    sandbox
        .pctx(&["image", "wide.png", "--fit", "8", "--out", "./wide.png"])
        .fails_with("replace the original");
    sandbox.pctx(&["image", "wide.png", "--fit", "8", "--out", "small"]).fails_with("gives no format");
    assert_eq!(image::image_dimensions(original).unwrap(), (2400, 30));
}

#[test]
fn a_folder_lists_its_problems_first_and_says_what_it_cut() {
    let sandbox = Sandbox::new();
    (0..30).for_each(|index| drop(sandbox.write(format!("shots/{index}.png"), png(&pattern(16, 16)))));
    sandbox.write("shots/y/black.PNG", png(&RgbImage::new(16, 16)));
    sandbox.write("shots/z.png", "broken");
    let run = sandbox
        .pctx(&["image", "shots", "--budget", "600"])
        .exits(2)
        .shows("black.PNG")
        .shows("z.png: error");
    assert!(run.stdout.lines().next().unwrap().contains("of 32 shown") && run.stdout.len() <= 600, "{run:?}");
    let answer = sandbox.pctx(&["image", "shots", "--json"]).json();
    assert_eq!(
        json!([answer["total"], answer["truncated"], answer["images"][0]["verdict"]]),
        json!([32, true, "black"])
    );
}

#[test]
fn a_missing_file_is_named_once() {
    Sandbox::new().pctx(&["image", "missing.png"]).fails_with("error: cannot read missing.png");
}
