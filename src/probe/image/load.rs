//! Bytes to pixels, the right way up. A file that is cut short is an error, never a half-grey picture.

use std::io::{Cursor, Read};

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{
    AnimationDecoder, DynamicImage, Frames, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult,
    Limits, RgbaImage,
};

use super::svg;
use crate::error::{Context, Error, Result};
use crate::panics;
use crate::text::units;

/// Above any camera's picture or a full-page screenshot, and 600 MB once decoded.
pub const MAX_PIXELS: u64 = 150_000_000;
const MAX_FILE_BYTES: u64 = 500_000_000;
/// Frames are counted by decoding them, so the count stops after this many pixels.
const MAX_ANIMATION_PIXELS: u64 = 100_000_000;
/// A JPEG spends at least a bit on each block of 8 by 8.
const MAX_JPEG_PIXELS_A_BYTE: u64 = 8 * 64;

pub struct Picture {
    pub format: &'static str,
    /// As a viewer shows it. A large SVG is drawn smaller than this.
    pub size: (u32, u32),
    pub channels: &'static str,
    pub bit_depth: u16,
    /// The EXIF orientation that was applied, unless it changes nothing.
    pub orientation: Option<u8>,
    pub animation: Option<Animation>,
    /// The text and pictures in an SVG, which are missing from `pixels`.
    pub undrawn: Vec<String>,
    pub file_bytes: u64,
    /// Of the first frame.
    pub pixels: RgbaImage,
}

#[derive(Debug, Clone, Copy)]
pub struct Animation {
    pub frames: u64,
    pub is_counted_whole: bool,
}

pub fn read(input: impl Read) -> Result<Picture> {
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).context(|| "reading failed")?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::user(format!("it is larger than the limit of {}", units::bytes(MAX_FILE_BYTES))));
    }
    let decode = || match image::guess_format(&bytes) {
        Ok(format) if format.reading_enabled() => raster(&bytes, format),
        _ => svg::draw(&bytes).unwrap_or_else(|| Err(unsupported(&bytes))),
    };
    panics::contain(decode).map_err(damaged)?
}

pub fn check_size(width: u32, height: u32) -> Result<()> {
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        let limit = MAX_PIXELS / 1_000_000;
        return Err(Error::user(format!(
            "it declares {width}x{height} pixels, over the limit of {limit} million"
        ))
        .hint("its header is probably damaged; if not, scale it down with another tool"));
    }
    if width == 0 || height == 0 {
        return Err(damaged(format_args!("it declares {width}x{height} pixels")));
    }
    Ok(())
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::user(format!("the image is damaged or truncated: {}", cause.to_string().trim_end()))
        .hint("write or download it again, and wait for that to finish")
}

fn raster(bytes: &[u8], format: ImageFormat) -> Result<Picture> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_PIXELS * 8);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let pixel_count = u64::from(width) * u64::from(height);
    if is_cut_short(bytes, format, pixel_count) {
        return Err(damaged(format_args!("the file ends before its {width}x{height} pixels do")));
    }
    let colour = decoder.color_type();
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    image.apply_orientation(orientation);
    Ok(Picture {
        format: format_name(format),
        size: (image.width(), image.height()),
        channels: ["grey", "grey+alpha", "RGB", "RGBA"][usize::from(colour.channel_count().clamp(1, 4)) - 1],
        bit_depth: colour.bits_per_pixel() / u16::from(colour.channel_count()),
        orientation: (orientation != Orientation::NoTransforms).then(|| orientation.to_exif()),
        animation: animation(bytes, format, pixel_count).map_err(explain)?,
        undrawn: Vec::new(),
        file_bytes: bytes.len() as u64,
        pixels: image.into_rgba8(),
    })
}

fn format_name(format: ImageFormat) -> &'static str {
    match format {
        ImageFormat::Png => "PNG",
        ImageFormat::Jpeg => "JPEG",
        ImageFormat::WebP => "WebP",
        ImageFormat::Gif => "GIF",
        _ => "BMP",
    }
}

/// The decoders of these two formats fill in what is missing and say nothing.
fn is_cut_short(bytes: &[u8], format: ImageFormat, pixel_count: u64) -> bool {
    match (format, bytes) {
        (ImageFormat::Jpeg, _) => {
            pixel_count > bytes.len() as u64 * MAX_JPEG_PIXELS_A_BYTE || lacks_end_marker(bytes)
        }
        (ImageFormat::WebP, [_, _, _, _, a, b, c, d, rest @ ..]) => {
            rest.len() + 1 < u32::from_le_bytes([*a, *b, *c, *d]) as usize
        }
        _ => false,
    }
}

/// Skips the segments before the first scan, since a thumbnail in one has an end marker of its own.
fn lacks_end_marker(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = jpeg.get(2..).unwrap_or_default();
    while let [0xff, marker @ ..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    memchr::memmem::rfind(rest, &[0xff, 0xd9]).is_none()
}

fn animation(bytes: &[u8], format: ImageFormat, pixel_count: u64) -> ImageResult<Option<Animation>> {
    let input = Cursor::new(bytes);
    let frames: Option<Frames<'_>> = match format {
        ImageFormat::Gif => Some(GifDecoder::new(input)?.into_frames()),
        ImageFormat::WebP => {
            Some(WebPDecoder::new(input)?).filter(WebPDecoder::has_animation).map(|webp| webp.into_frames())
        }
        ImageFormat::Png => {
            let png = PngDecoder::new(input)?;
            if png.is_apng()? { Some(png.apng()?.into_frames()) } else { None }
        }
        _ => None,
    };
    let Some(frames) = frames else { return Ok(None) };
    let most = (MAX_ANIMATION_PIXELS / pixel_count).max(2);
    let frames = frames.take(most as usize).try_fold(0, |count, frame| frame.map(|_| count + 1))?;
    Ok((frames > 1).then_some(Animation { frames, is_counted_whole: frames < most }))
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::Limits(_) => Error::user("it declares a size over the limit of what can be decoded")
            .hint("its header is probably damaged; if not, scale it down with another tool"),
        ImageError::Unsupported(cause) => Error::user(cause.to_string()).hint("convert it to PNG"),
        other => damaged(other),
    }
}

fn unsupported(bytes: &[u8]) -> Error {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(64)]).trim_start().to_ascii_lowercase();
    let what = match image::guess_format(bytes) {
        Ok(format) => format!("its format, {}, is not supported", format.to_mime_type()),
        Err(_) if bytes.is_empty() => "the file is empty".to_owned(),
        Err(_) if start.starts_with("version https://git-lfs") => {
            return Error::user("it is a Git LFS pointer, not the image").hint("run `git lfs pull`");
        }
        Err(_) if start.starts_with("<!doctype html") || start.starts_with("<html") => {
            return Error::user("it is an HTML page, not an image")
                .hint("a download probably failed: fetch it again");
        }
        Err(_) => "it is not an image of a known format".to_owned(),
    };
    Error::user(what).hint("PNG, JPEG, WebP, GIF, BMP and SVG can be read")
}
