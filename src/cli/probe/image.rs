//! `pctx image`.

use std::path::PathBuf;

use clap::Args;

use crate::answer::Output;
use crate::cli::options::Options;
use crate::error::Result;
use crate::probe::image::{self, Request};

#[derive(Args, Debug)]
#[command(after_help = "Examples:
  pctx image shot.png --expect 1280x720
  pctx image new.png --diff old.png
  pctx image photo.jpg --fit 1024 --out small.jpg
  pctx image screenshots/")]
pub struct ImageArgs {
    /// PNG, JPEG, WebP, GIF, BMP or SVG files, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Exit with status 1 unless each image has this size
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    expect: Option<(u32, u32)>,
    /// Compare with another image: the share of changed pixels and the changed regions
    #[arg(long, value_name = "OTHER")]
    diff: Option<String>,
    /// With --diff, ignore changes of up to this much (0-255) in a channel
    #[arg(long, value_name = "N", default_value_t = 0, requires = "diff")]
    tolerance: u8,
    /// Write a copy whose longer side is at most this
    #[arg(long, value_name = "PIXELS", requires = "out", value_parser = clap::value_parser!(u32).range(1..))]
    fit: Option<u32>,
    /// Where --fit writes; the extension chooses the format
    #[arg(long, value_name = "FILE", requires = "fit")]
    out: Option<PathBuf>,
}

pub fn run(args: ImageArgs, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let ImageArgs { paths, expect, diff, tolerance, fit, out } = args;
    let report = image::inspect(&env, &Request { paths, expect, diff, tolerance, fit: fit.zip(out) })?;
    super::common::answer(&env, options, &report, env.ledger_entry("image", report.raw_bytes()))
}

fn parse_size(text: &str) -> Result<(u32, u32), &'static str> {
    let sides = text.split_once(['x', 'X', '×']);
    let size = sides.and_then(|(width, height)| width.trim().parse().ok().zip(height.trim().parse().ok()));
    size.ok_or("write the width and the height, as in 1280x720")
}
