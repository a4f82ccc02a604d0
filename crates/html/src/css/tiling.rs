//! Computes the color of background or mask layers over a region of a box.

use euclid::{point2, size2};

use super::style::Style;
use super::value::Rgba;
use super::value::background::{AUTO_SIZE, Image, REPEAT_BOTH_AXES, Repeat, Size, TOP_LEFT};
use super::value::inline_image;
use super::value::shape::Position;
use super::value::{SharedList, get_list_items};
use crate::geometry::{Box2D, Box2DExt};

/// Layers beyond this limit are ignored, because every layer is sampled for every word.
pub const MAX_LAYERS: usize = 12;
/// Budget steps to sample an embedded image, whose color is decoded once and cached.
const STEPS_PER_IMAGE_SAMPLE: usize = 8;
/// A layer that covers less than this fraction of a region is treated as transparent there.
const MIN_COVERAGE: f32 = 0.01;
/// Prevents division by zero for a region without width or height.
const MIN_REGION_LENGTH: f32 = 1e-3;

/// The region `rect` within the box `box_rect`.
#[derive(Clone, Copy)]
pub struct BoxRegion {
    pub box_rect: Box2D,
    pub rect: Box2D,
}

impl BoxRegion {
    /// A box the size of a typical banner, used when the actual box or the position within it is unknown.
    const FALLBACK: Self = {
        let default_rect = Box2D::new(point2(0.0, 0.0), point2(400.0, 100.0));
        Self { box_rect: default_rect, rect: default_rect }
    };
}

impl Style {
    /// Returns the mean color of all background layers.
    pub fn compute_mean_background(&self) -> Rgba {
        self.compute_background_in(None)
    }

    pub fn compute_background_in(&self, region: Option<BoxRegion>) -> Rgba {
        let color = self.resolve_paint(self.background_color);
        let Some(images) = &self.background_image else { return color };
        let tiling_values = (&self.background_sizes, &self.background_positions, &self.background_repeats);
        composite_layers(images, tiling_values, region).composite_over(color)
    }

    /// Returns the mask's alpha over `region`: the fraction of paint that stays visible.
    pub fn compute_mask_alpha_in(&self, region: Option<BoxRegion>) -> f32 {
        let tiling_values = (&self.mask_sizes, &self.mask_positions, &self.mask_repeats);
        self.mask.as_ref().map_or(1.0, |images| composite_layers(images, tiling_values, region).alpha)
    }

    /// Returns whether the background or mask can vary along a line of text.
    pub fn can_vary_horizontally(&self) -> bool {
        let is_tiled =
            self.background_sizes.is_some() || self.background_positions.is_some() || self.background_repeats.is_some();
        let has_horizontal_gradient =
            |image: &Image| matches!(image, Image::Gradient(gradient) if !gradient.is_vertical());
        is_tiled
            || self.mask.is_some()
            || get_list_items(&self.background_image).iter().take(MAX_LAYERS).any(has_horizontal_gradient)
    }

    /// Returns the budget steps needed to sample the background and mask once, or 0 if they are uniform.
    pub fn estimate_shading_cost(&self) -> usize {
        let layers = [&self.background_image, &self.mask]
            .into_iter()
            .flat_map(|list| get_list_items(list).iter().take(MAX_LAYERS));
        let estimate_layer_cost = |image: &Image| match image {
            Image::Gradient(gradient) => gradient.estimate_sampling_cost(),
            Image::Embedded(..) => STEPS_PER_IMAGE_SAMPLE,
            Image::Unknown => 0,
        };
        layers.map(estimate_layer_cost).sum()
    }
}

fn composite_layers(
    images: &[Image],
    (sizes, positions, repeats): (&SharedList<Size>, &SharedList<Position>, &SharedList<Repeat>),
    region: Option<BoxRegion>,
) -> Rgba {
    fn cycle_values<T: Copy>(list: &SharedList<T>, initial: T) -> impl Iterator<Item = T> {
        get_list_items(list).iter().copied().cycle().chain(std::iter::repeat(initial))
    }
    let tilings = cycle_values(sizes, AUTO_SIZE)
        .zip(cycle_values(positions, TOP_LEFT))
        .zip(cycle_values(repeats, REPEAT_BOTH_AXES));
    let layers = images.iter().take(MAX_LAYERS).zip(tilings);
    let colors =
        layers.map(|(image, ((size, position), repeat))| sample_tiled_layer(image, size, position, repeat, region));
    colors.reduce(Rgba::composite_over).unwrap_or(Rgba::TRANSPARENT)
}

/// The part of a tile that lies under a region, on one axis.
struct TileSpan {
    tile_length: f32,
    start: f32,
    end: f32,
    /// The fraction of the region that tiles cover.
    coverage: f32,
}

fn sample_tiled_layer(
    image: &Image,
    size: Size,
    position: Position,
    repeat: Repeat,
    region: Option<BoxRegion>,
) -> Rgba {
    let BoxRegion { box_rect, rect } = region.unwrap_or(BoxRegion::FALLBACK);
    let axes = [
        (box_rect.get_clamped_width(), rect.min.x - box_rect.min.x, rect.get_clamped_width()),
        (box_rect.get_clamped_height(), rect.min.y - box_rect.min.y, rect.get_clamped_height()),
    ];
    let [horizontal, vertical] = [0, 1].map(|axis| {
        let (box_length, start, length) = axes[axis];
        let auto_length = if matches!(image, Image::Gradient(_)) {
            box_length
        } else {
            size[1 - axis].map_or(1.0, |other_size| other_size.resolve_pixels(box_length))
        };
        let tile_length = size[axis].map_or(auto_length, |size| size.resolve_pixels(box_length));
        let mut center = start + length / 2.0 - position[axis].resolve_pixels(box_length - tile_length);
        if repeat[axis] {
            center = if tile_length <= length { tile_length / 2.0 } else { center.rem_euclid(tile_length) };
        }
        let (range_start, range_end) = ((center - length / 2.0).max(0.0), (center + length / 2.0).min(tile_length));
        let coverage = if repeat[axis] && tile_length > 0.0 {
            1.0
        } else {
            (range_end - range_start).max(0.0) / length.max(MIN_REGION_LENGTH)
        };
        TileSpan { tile_length, start: range_start, end: range_end, coverage }
    });
    let coverage = horizontal.coverage * vertical.coverage;
    let color = match image {
        _ if coverage < MIN_COVERAGE => Rgba::TRANSPARENT,
        Image::Gradient(gradient) if region.is_some() => gradient.sample_color(
            size2(horizontal.tile_length, vertical.tile_length),
            Box2D::new(point2(horizontal.start, vertical.start), point2(horizontal.end, vertical.end)),
        ),
        Image::Gradient(gradient) => gradient.mean_color,
        Image::Embedded(url, color) => {
            *color.get_or_init(|| inline_image::detect_solid_color(url).unwrap_or(Rgba::TRANSPARENT))
        }
        Image::Unknown => Rgba::TRANSPARENT,
    };
    color.multiply_alpha(coverage.min(1.0))
}
