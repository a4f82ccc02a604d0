//! Composites mask layers that have their own operator, mode or box. <https://drafts.csswg.org/css-masking-1/#compositing>

use crate::css::Style;
use crate::css::tiling::{BoxRegion, MAX_LAYERS};
use crate::css::value::background::Image;
use crate::css::value::compositing::{MaskBox, MaskComposite, MaskMode};
use crate::css::value::{SharedList, get_list_items};
use crate::geometry::{Box2D, Box2DExt};

const LUMINANCE_WEIGHTS: [f32; 3] = [0.2125, 0.7154, 0.0721];

fn has_layer_options(style: &Style) -> bool {
    style.mask_composites.is_some()
        || style.mask_modes.is_some()
        || style.mask_origins.is_some()
        || get_list_items(&style.mask_clips).iter().any(|clip| clip.is_some_and(|clip| clip != MaskBox::Border))
}

/// Whether the mask has too many layers, or combines layer options with tiling.
pub fn has_unsupported_mask(style: &Style) -> bool {
    let Some(images) = &style.mask else { return false };
    images.len() > MAX_LAYERS
        || (has_layer_options(style) && (style.mask_sizes.is_some() || style.mask_positions.is_some()))
}

/// Returns the alpha of the mask over `region`. A layer with an image that is not a gradient is transparent.
pub fn compute_mask_alpha(style: &Style, region: Option<BoxRegion>) -> f32 {
    let Some(images) = style.mask.as_ref().filter(|_| has_layer_options(style)) else {
        return style.compute_mask_alpha_in(region);
    };
    let Some(BoxRegion { box_rect, rect }) = region else { return 0.0 };
    let resolve_box = |mask_box: MaskBox| match mask_box {
        MaskBox::Border => box_rect,
        MaskBox::Padding => box_rect.inner_box(style.get_border_widths()),
        MaskBox::Content => box_rect.inner_box(style.resolve_border_padding(box_rect.get_clamped_width())),
    };
    let compute_layer_alpha = |index: usize| {
        let clip =
            get_layer_value(&style.mask_clips, index, Some(MaskBox::Border)).map_or(Box2D::UNBOUNDED, resolve_box);
        let (Image::Gradient(gradient), true) = (&images[index], clip.contains_inclusive(rect.center())) else {
            return 0.0;
        };
        let origin = resolve_box(get_layer_value(&style.mask_origins, index, MaskBox::Border));
        let color = gradient.sample_color(origin.get_clamped_size(), rect.translate(-origin.min.to_vector()));
        match get_layer_value(&style.mask_modes, index, MaskMode::Alpha) {
            MaskMode::Alpha => color.alpha,
            MaskMode::Luminance => {
                color.alpha * (0..3).map(|channel| LUMINANCE_WEIGHTS[channel] * color.rgb[channel]).sum::<f32>()
            }
        }
    };
    let bottom_index = images.len().min(MAX_LAYERS) - 1;
    (0..bottom_index).rev().fold(compute_layer_alpha(bottom_index), |destination, index| {
        let source = compute_layer_alpha(index);
        match get_layer_value(&style.mask_composites, index, MaskComposite::Add) {
            MaskComposite::Add => source + destination * (1.0 - source),
            MaskComposite::Subtract => source * (1.0 - destination),
            MaskComposite::Intersect => source * destination,
            MaskComposite::Exclude => source * (1.0 - destination) + destination * (1.0 - source),
        }
    })
}

/// Returns the value for the layer `index`. A list that is shorter than the layers repeats.
fn get_layer_value<T: Copy>(list: &SharedList<T>, index: usize, initial: T) -> T {
    list.as_ref().map_or(initial, |values| values[index % values.len()])
}
