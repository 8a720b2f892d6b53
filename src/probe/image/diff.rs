//! Where two pictures differ.

use image::RgbaImage;
use serde::Serialize;

use super::look::{self, Area};

/// Changes in touching tiles are one region, which makes a changed line of text one and not twenty.
const TILE: u32 = 16;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Region {
    #[serde(flatten)]
    pub area: Area,
    pub changed_pixels: u64,
}

impl Region {
    fn join(this: Option<Self>, other: Self) -> Self {
        this.map_or(other, |this| Self {
            area: this.area.union(other.area),
            changed_pixels: this.changed_pixels + other.changed_pixels,
        })
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    pub changed_pixels: u64,
    pub changed_share: f64,
    /// The largest change in a channel, from 0 to 255, where both have a pixel.
    pub max_change: u8,
    /// The most changed first.
    pub regions: Vec<Region>,
}

/// Lays one over the other from the top left. A pixel that only one of them has counts as changed.
pub fn compare(a: &RgbaImage, b: &RgbaImage, tolerance: u8) -> Difference {
    let (width, height) = (a.width().max(b.width()), a.height().max(b.height()));
    let columns = width.div_ceil(TILE) as usize;
    let mut tiles: Vec<Option<Region>> = Vec::new();
    let (mut compared, mut max_change) = (0, 0);
    for y in 0..height {
        let row_width = |image: &RgbaImage| if y < image.height() { image.width() } else { 0 };
        for x in 0..row_width(a).max(row_width(b)) {
            let both = a.get_pixel_checked(x, y).zip(b.get_pixel_checked(x, y));
            let change = both.map(|(a, b)| look::distance(*a, *b));
            compared += 1;
            max_change = max_change.max(change.unwrap_or(0));
            if change.is_none_or(|change| change > tolerance) {
                let index = (y / TILE) as usize * columns + (x / TILE) as usize;
                tiles.resize(tiles.len().max(index + 1), None);
                tiles[index] =
                    Some(Region::join(tiles[index], Region { area: Area::pixel(x, y), changed_pixels: 1 }));
            }
        }
    }
    let mut regions: Vec<Region> =
        (0..tiles.len()).filter_map(|start| flood(&mut tiles, columns, start)).collect();
    regions.sort_by_key(|region| std::cmp::Reverse(region.changed_pixels));
    let changed_pixels = regions.iter().map(|region| region.changed_pixels).sum();
    Difference { changed_pixels, changed_share: look::share(changed_pixels, compared), max_change, regions }
}

/// Takes the changed tile at `start` and all that touch it, as one region.
fn flood(tiles: &mut [Option<Region>], columns: usize, start: usize) -> Option<Region> {
    tiles[start]?;
    let (mut region, mut pending) = (None, vec![start]);
    while let Some(index) = pending.pop() {
        let Some(tile) = tiles.get_mut(index).and_then(Option::take) else { continue };
        region = Some(Region::join(region, tile));
        let (row, column) = (index / columns, index % columns);
        for row in row.saturating_sub(1)..=row + 1 {
            pending.extend(
                (column.saturating_sub(1)..columns.min(column + 2)).map(|column| row * columns + column),
            );
        }
    }
    region
}

#[cfg(test)]
mod tests {
    use image::Rgba;

    use super::*;

    fn page(height: u32, ink: impl Fn(u32, u32) -> bool) -> RgbaImage {
        RgbaImage::from_fn(200, height, |x, y| Rgba(if ink(x, y) { [250, 255, 255, 255] } else { [255; 4] }))
    }

    fn regions(difference: &Difference) -> Vec<String> {
        difference.regions.iter().map(|region| region.area.to_string()).collect()
    }

    #[test]
    fn near_changes_join_and_far_ones_stay_apart() {
        let changed = page(100, |x, y| (y == 5 && x < 60 && x % 3 == 0) || (x, y) == (199, 99));
        let difference = compare(&page(100, |_, _| false), &changed, 0);
        assert_eq!(regions(&difference), ["58x1 at 0,5", "1x1 at 199,99"]);
        assert_eq!((difference.changed_pixels, difference.max_change), (21, 5));
        assert_eq!(compare(&page(100, |_, _| false), &changed, 5).changed_pixels, 0);
    }

    #[test]
    fn added_rows_are_a_change() {
        let difference = compare(&page(75, |_, _| false), &page(100, |_, _| false), 0);
        assert_eq!(
            (regions(&difference), difference.changed_share),
            (vec!["200x25 at 0,75".to_owned()], 0.25)
        );
    }
}
