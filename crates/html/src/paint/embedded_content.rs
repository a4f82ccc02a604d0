//! Images, frames and controls, whose pixels are not known from their style.

use clearwell_types::EstimateCause;
use html5ever::local_name;

use super::scene::{PaintState, Scene};
use crate::css::Style;
use crate::css::tiling::MAX_LAYERS;
use crate::css::value::Rgba;
use crate::css::value::background::{Image, REPEAT_BOTH_AXES};
use crate::css::value::get_list_items;
use crate::css::value::inline_image::{self, ImageColors};
use crate::dom::Element;
use crate::frame::{FrameId, FrameKind};

/// The color assumed for opaque content that is not decoded: middle gray.
pub const UNKNOWN_CONTENT_COLOR: Rgba = Rgba::from_hex(0x80_8080);

fn is_data_url(url: &str) -> bool {
    url.trim_ascii_start().get(.."data:".len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// Returns the colors of the replaced `element` if it is painted without a network request.
fn find_local_content(element: &Element) -> Option<ImageColors> {
    let get_data_url = |name| element.get_attribute(&name).filter(|url| is_data_url(url));
    match element.name {
        local_name!("img") => get_data_url(local_name!("src")).map(inline_image::decode_colors),
        local_name!("video") => get_data_url(local_name!("poster")).map(inline_image::decode_colors),
        local_name!("object") => get_data_url(local_name!("data")).map(inline_image::decode_colors),
        local_name!("iframe") if element.has_attribute(&local_name!("srcdoc")) => Some(ImageColors::Unknown),
        local_name!("iframe") | local_name!("embed") => get_data_url(local_name!("src")).map(|_| ImageColors::Unknown),
        local_name!("progress") | local_name!("meter") => Some(ImageColors::Unknown),
        _ => None,
    }
}

impl Scene<'_> {
    /// Returns the colors of the content of frame `id`, if it is a replaced element that is certain to be painted and
    /// can overlap text.
    pub(super) fn find_replaced_content(&self, id: FrameId, paint_state: &PaintState) -> Option<ImageColors> {
        // Many pages have a placeholder for every image, so decode only displaced images.
        if self.frames[id].kind != FrameKind::Replaced || paint_state.ancestor_ids.plane_id == 0 {
            return None;
        }
        let colors = find_local_content(self.dom.get_element(self.frames[id].node)?);
        if !matches!(colors, Some(ImageColors::Solid(_))) {
            self.record_embedded_cover(paint_state);
        }
        colors
    }

    /// Records that displaced content with unknown pixels could cover any text, or be its background.
    fn record_embedded_cover(&self, paint_state: &PaintState) {
        if paint_state.ancestor_ids.plane_id != 0 && !paint_state.clip.rect.is_empty() {
            self.estimates.add_cause(EstimateCause::EmbeddedContent);
        }
    }

    /// Updates `paint_state` for the background images in `style` other than gradients.
    pub(super) fn apply_background_images(&mut self, style: &Style, paint_state: &mut PaintState) {
        if style.resolve_paint(style.background_color).alpha * style.opacity >= 1.0 {
            paint_state.has_unknown_background = false;
        }
        // A browser may reject or animate an image that decodes to a solid color here.
        if get_list_items(&style.background_image)
            .iter()
            .take(MAX_LAYERS)
            .any(|image| !matches!(image, Image::Gradient(_)))
        {
            paint_state.has_unknown_background = true;
            self.record_embedded_cover(paint_state);
        }
    }

    /// Returns the colors of the top background layer, if it is a raster `data:` image that is repeated over the whole
    /// box. SVG patterns and scaled previews are common behind legible text.
    pub(super) fn find_tiled_image(&mut self, style: &Style) -> Option<ImageColors> {
        let Image::Embedded(url, _) = get_list_items(&style.background_image).first()? else { return None };
        let is_repeated =
            get_list_items(&style.background_repeats).first().is_none_or(|&repeat| repeat == REPEAT_BOTH_AXES);
        (is_repeated && style.background_sizes.is_none() && is_data_url(url) && !url.starts_with("data:image/svg"))
            .then(|| {
                *self.decoded_images.entry(url.as_ptr().addr()).or_insert_with(|| inline_image::decode_colors(url))
            })
    }
}
