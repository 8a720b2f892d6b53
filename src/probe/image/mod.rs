//! `pctx image`: what a picture is and whether it is worth attaching, without attaching it.

mod diff;
mod fit;
mod json;
mod load;
mod look;
mod report;
mod svg;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::load::Picture;
use self::look::Look;
pub use self::report::Report;
use self::report::{Comparison, Entry, Facts, SmallCopy};
use super::source::Input;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::platform;

const EXTENSIONS: [&str; 8] = ["png", "jpg", "jpeg", "webp", "gif", "bmp", "svg", "svgz"];
const MAX_IMAGES: usize = 2000;

#[derive(Debug, Default)]
pub struct Request {
    pub paths: Vec<String>,
    pub expect: Option<(u32, u32)>,
    pub diff: Option<String>,
    pub tolerance: u8,
    /// The longest side of a copy, and where to write it.
    pub fit: Option<(u32, PathBuf)>,
}

pub fn inspect(env: &Env, request: &Request) -> Result<Report> {
    let mut paths = Vec::new();
    for path in &request.paths {
        paths.extend(expand(env, path)?);
    }
    if let [path] = &paths[..] {
        return inspect_one(env, path, request);
    }
    if request.diff.is_some() || request.fit.is_some() {
        return Err(Error::user(format!("--diff and --fit take one image, not {}", paths.len()))
            .hint("for example: pctx image new.png --diff old.png"));
    }
    let entry = |path: &String| Entry {
        path: env.scrubber.text(&env.display_path(Path::new(path))).into_owned(),
        facts: Input::open(env, Some(path))
            .and_then(read)
            .map(|picture| Facts::new(&picture, Look::of(&picture.pixels))),
    };
    Ok(Report::new(paths.par_iter().map(entry).collect(), request.expect))
}

fn inspect_one(env: &Env, path: &str, request: &Request) -> Result<Report> {
    let open_named =
        |path: &str| read(Input::open(env, Some(path))?).map_err(|error| Error::caused_by(path, &error));
    let shown = |path: &Path| env.scrubber.text(&env.display_path(path)).into_owned();
    let picture = open_named(path)?;
    let facts = Facts::new(&picture, Look::of(&picture.pixels));
    let mut report =
        Report::new(vec![Entry { path: shown(Path::new(path)), facts: Ok(facts) }], request.expect);
    if let Some(other_path) = &request.diff {
        let other = open_named(other_path)?;
        report.comparison = Some(Comparison {
            other: shown(Path::new(other_path)),
            other_size: other.size,
            undrawn_differs: other.undrawn != picture.undrawn,
            difference: diff::compare(&picture.pixels, &other.pixels, request.tolerance),
        });
    }
    if let Some((longest, out)) = &request.fit {
        refuse_to_replace(env, out, [path].into_iter().chain(request.diff.as_deref()))?;
        let size = fit::within(picture.pixels.dimensions(), *longest);
        let bytes = fit::write(&picture.pixels, size, out)?;
        report.copy = Some(SmallCopy { path: shown(out), size, bytes });
    }
    Ok(report)
}

fn read(input: Input) -> Result<Picture> {
    match input {
        Input::Stored(source) => load::read(source.bytes()?),
        Input::Stream { bytes, .. } => load::read(bytes),
    }
}

/// The images under `path` if it is a folder, else `path` itself.
fn expand(env: &Env, path: &str) -> Result<Vec<String>> {
    if !env.cwd.join(path).is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    // Screenshots are usually ignored by Git, so its rules do not apply here.
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != "node_modules");
    let is_image = |file: &PathBuf| {
        let extension = file.extension().unwrap_or_default();
        EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && file.is_file()
    };
    let files = walk.build().flatten().map(ignore::DirEntry::into_path).filter(is_image);
    let files: Vec<String> = files.take(MAX_IMAGES + 1).map(|file| file.display().to_string()).collect();
    match files.len() {
        0 => Err(Error::user(format!("there are no images in {path}"))
            .hint(format!("a folder is searched for .{}", EXTENSIONS.join(", .")))),
        1..=MAX_IMAGES => Ok(files),
        _ => Err(Error::user(format!("{path} holds more than {MAX_IMAGES} images"))
            .hint("name a folder inside it")),
    }
}

fn refuse_to_replace<'a>(env: &Env, out: &Path, inputs: impl Iterator<Item = &'a str>) -> Result<()> {
    let Ok(target) = platform::canonical(out) else { return Ok(()) };
    let mut candidates = inputs.flat_map(|input| [env.cwd.join(input), env.root.join(input)]);
    if candidates.any(|input| platform::canonical(&input).is_ok_and(|input| input == target)) {
        return Err(Error::user(format!("--out would replace the original, {}", out.display()))
            .hint("give the copy another name"));
    }
    Ok(())
}
