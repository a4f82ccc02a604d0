//! Composites the colors painted below and above a word to compute its contrast.

use clearwell_types::Budget;
use euclid::point2;
use smallvec::SmallVec;

use super::masks;
use super::scene::PaintState;
use super::shape_path::ShapePath;
use super::stacking::{PaintOrder, PaintPhase, StackingContextTree};
use crate::Map;
use crate::css::Style;
use crate::css::tiling::BoxRegion;
use crate::css::value::Rgba;
use crate::css::value::effect::BlendMode;
use crate::css::value::get_list_items;
use crate::frame::{FrameId, Frames};
use crate::geometry::{Box2D, Box2DExt, MAX_COORDINATE, Transform2DExt};

/// Surfaces are indexed by horizontal bands of `BAND_HEIGHT` pixels. A surface that spans more than
/// `MAX_BANDS_PER_SURFACE` bands goes in a shared list.
const BAND_HEIGHT: f32 = 128.0;
const MAX_BANDS_PER_SURFACE: i32 = 32;
/// Minimum fraction of a word's area that a surface must overlap to affect its contrast.
const MIN_OVERLAP_FRACTION: f32 = 0.6;
/// A surface narrower or shorter than this many pixels cannot cover a word, and is not indexed.
const MIN_SURFACE_LENGTH: f32 = 4.0;
/// A surface above a word is reported as its occluder if its alpha exceeds this value.
const MIN_OCCLUDER_ALPHA: f32 = 0.5;
/// A surface within this many pixels of a scrollport's edge counts as reaching it.
const EDGE_TOLERANCE: f32 = 1.0;
/// The distance in pixels from each end of a line at which its background is sampled.
const LINE_END_INSET: f32 = 1.0;
/// The fraction of a word's height, at both top and bottom, that gradient sampling skips because layout is approximate.
const GRADIENT_SAMPLE_INSET_FRACTION: f32 = 0.3;
/// Budget steps to sort one surface by paint order. Each comparison traverses the enclosing stacking contexts.
const STEPS_PER_SORTED_SURFACE: usize = 16;
const STEPS_PER_STACKING_LEVEL: usize = 8;
/// The weights of the red, green and blue channels in ITU-R BT.601.
const LUMA_WEIGHTS: [f32; 3] = [0.299, 0.587, 0.114];

/// A painted area.
pub struct Surface {
    pub frame: FrameId,
    pub rect: Box2D,
    /// The unpainted interior of a border, outline or shadow.
    pub inner_rect: Box2D,
    /// The fill color, or the mean color of a gradient background.
    pub color: Rgba,
    pub content: SurfaceContent,
    /// The filled shape, or `None` if all of `rect` is filled.
    pub shape_path: Option<ShapePath>,
    pub is_inline: bool,
    pub paint_order: PaintOrder,
    pub ancestor_ids: PaintAncestorIds,
}

/// How much is known about the pixels of a surface.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SurfaceContent {
    Known,
    /// An image or a frame that is certain to be painted. It is assumed to be opaque.
    Undecoded,
    /// It can have any color, so it is assumed to have that of the text.
    Unsupported,
    /// An estimated area that may hide the text under it. It is ignored as a background.
    Cover,
}

/// IDs of the ancestors that affect how a surface or text is painted.
#[derive(Clone, Copy, Default)]
pub struct PaintAncestorIds {
    /// The nearest enclosing [`Layer`].
    pub layer_id: Option<u32>,
    /// The nearest box displaced from its normal-flow position; its subtree is one plane. Layout is too approximate to
    /// trust an overlap within a plane.
    pub plane_id: u32,
    /// The nearest enclosing [`Scrollport`].
    pub scrollport_id: u32,
    /// The nearest block inside an inline box. The background of the inline box does not extend behind that block.
    pub block_in_inline_id: u32,
}

impl PaintAncestorIds {
    /// Returns these IDs with a new plane, for paint that extends outside the box of `frame`.
    pub fn with_separate_plane(self, frame: FrameId) -> Self {
        Self { plane_id: u32::MAX - frame as u32, ..self }
    }
}

/// An ancestor whose background or effects change the color of all its descendants.
pub struct Layer {
    pub frame: FrameId,
    pub parent_id: Option<u32>,
    pub background_id: Option<u32>,
    pub has_effects: bool,
    /// Whether this layer or an ancestor layer has effects.
    pub has_cumulative_effects: bool,
    /// The box and scrollport ID of the layer, if it has a gradient with known geometry.
    pub gradient_box: Option<(Box2D, u32)>,
    /// Whether this layer or an ancestor layer varies in color along a line of text.
    pub has_horizontal_gradient: bool,
    /// Budget steps to composite one word through this layer and its ancestors.
    pub cost_per_word: usize,
}

impl Layer {
    /// Returns the area of the layer's gradients under the vertical center of `fragment`, or `None` if `fragment`
    /// scrolls relative to them.
    fn get_gradient_sample_area(&self, fragment: TextFragment) -> Option<BoxRegion> {
        let rect = fragment.rect.inflate(0.0, -GRADIENT_SAMPLE_INSET_FRACTION * fragment.rect.get_clamped_height());
        self.gradient_box
            .filter(|&(_, scrollport_id)| scrollport_id == fragment.ancestor_ids.scrollport_id)
            .map(|(gradient_box, _)| BoxRegion { box_rect: gradient_box, rect })
    }
}

/// The visible area of a scroll container.
#[derive(Clone, Copy)]
pub struct Scrollport {
    /// Empty for a collapsed region, which has no position until it is expanded.
    pub rect: Box2D,
    /// Whether the scrollport stays fixed while the page scrolls.
    pub is_fixed: bool,
}

pub struct Canvas {
    pub color: Rgba,
    /// Whether the page sets `color`. Blend modes do not apply to the default canvas color.
    pub has_author_color: bool,
    pub stacking_contexts: StackingContextTree,
    pub layers: Vec<Layer>,
    pub scrollports: Vec<Scrollport>,
    pub surfaces: Vec<Surface>,
    /// Maximum vertical scroll offset of the page.
    pub max_scroll_offset: f32,
    /// Surface IDs keyed by `(is_displaced, band index)`. The band index is `None` for tall or fixed surfaces.
    surfaces_by_band: Map<(bool, Option<i32>), Vec<u32>>,
}

/// The position and paint order of a word or a line of text.
#[derive(Clone, Copy)]
pub struct TextFragment {
    pub frame: FrameId,
    pub rect: Box2D,
    pub ancestor_ids: PaintAncestorIds,
    pub paint_order: PaintOrder,
}

impl TextFragment {
    /// Returns the line of text frame `frame` that has the layout coordinates `rect`.
    pub fn from_line(frame: FrameId, rect: Box2D, paint_state: &PaintState) -> Self {
        Self {
            frame,
            rect: paint_state.transform.transform_bounds(rect),
            ancestor_ids: paint_state.ancestor_ids,
            paint_order: PaintOrder::new(paint_state.paint_group_id, 0, PaintPhase::Inlines, frame),
        }
    }

    /// Returns the left and right ends, which have no width.
    pub fn get_line_ends(self) -> [Self; 2] {
        let Box2D { min, max } = self.rect;
        [min.x + LINE_END_INSET, max.x - LINE_END_INSET]
            .map(|x| Self { rect: Box2D::new(point2(x, min.y), point2(x, max.y)), ..self })
    }
}

/// The color distance, from 0 to 1, between a word and its background, and the frame that occludes the word, if any.
pub struct Contrast {
    pub color_distance: f32,
    /// The absolute difference in luma, from 0 to 1.
    pub luma_distance: f32,
    pub occluder: Option<FrameId>,
    /// The frame of a surface with unknown pixels that could hide the word.
    pub unknown_surface: Option<FrameId>,
}

pub type SurfaceIds = SmallVec<u32, 8>;

fn compute_band_index(y: f32) -> i32 {
    (y / BAND_HEIGHT).floor() as i32
}

impl Canvas {
    pub fn new(color: Rgba) -> Self {
        let scrollports = vec![Scrollport { rect: Box2D::UNBOUNDED, is_fixed: false }];
        Self {
            color,
            has_author_color: false,
            stacking_contexts: StackingContextTree::new(),
            layers: Vec::new(),
            scrollports,
            surfaces: Vec::new(),
            max_scroll_offset: 0.0,
            surfaces_by_band: Map::default(),
        }
    }

    pub fn add_surface(&mut self, surface: Surface) -> u32 {
        let id = self.surfaces.len() as u32;
        let (first_band, last_band) = (compute_band_index(surface.rect.min.y), compute_band_index(surface.rect.max.y));
        let mut add_to_band =
            |band| self.surfaces_by_band.entry((surface.ancestor_ids.plane_id != 0, band)).or_default().push(id);
        if surface.rect.get_clamped_width() >= MIN_SURFACE_LENGTH
            && surface.rect.get_clamped_height() >= MIN_SURFACE_LENGTH
        {
            let is_fixed = self.scrollports[surface.ancestor_ids.scrollport_id as usize].is_fixed;
            if is_fixed || last_band.saturating_sub(first_band) > MAX_BANDS_PER_SURFACE {
                add_to_band(None);
            } else {
                (first_band..=last_band).for_each(|band| add_to_band(Some(band)));
            }
        }
        self.surfaces.push(surface);
        id
    }

    /// Returns the surfaces in other planes that intersect `fragment`, in reverse paint order.
    pub fn find_intersecting_surfaces(&self, fragment: TextFragment, frames: &Frames, budget: &Budget) -> SurfaceIds {
        let mut surface_ids = SurfaceIds::new();
        if self.surfaces_by_band.is_empty()
            || self.scrollports[fragment.ancestor_ids.scrollport_id as usize].rect == Box2D::EMPTY
        {
            return surface_ids;
        }
        let bands = [None, Some(compute_band_index(fragment.rect.center().y))];
        for is_displaced in [true, false].into_iter().take(if fragment.ancestor_ids.plane_id == 0 { 1 } else { 2 }) {
            for band_surface_ids in bands.iter().filter_map(|&band| self.surfaces_by_band.get(&(is_displaced, band))) {
                budget.deduct_steps(band_surface_ids.len());
                surface_ids.extend(band_surface_ids.iter().copied().filter(|&id| {
                    let surface = &self.surfaces[id as usize];
                    surface.ancestor_ids.plane_id != fragment.ancestor_ids.plane_id
                        && self.compute_persistent_coverage(surface, fragment).intersects(&fragment.rect)
                        && !self.is_ancestor_background(id, fragment.frame, frames)
                }));
            }
        }
        let get_paint_order = |id: &u32| self.surfaces[*id as usize].paint_order;
        let depths = surface_ids.iter().map(|id| self.stacking_contexts.get_depth(get_paint_order(id)) as usize);
        budget.deduct_steps(depths.map(|depth| STEPS_PER_SORTED_SURFACE + STEPS_PER_STACKING_LEVEL * depth).sum());
        surface_ids.sort_by(|first_id, second_id| {
            self.stacking_contexts
                .compare_paint_order(get_paint_order(second_id), get_paint_order(first_id))
                .then(second_id.cmp(first_id))
        });
        surface_ids
    }

    /// Whether the background of every ancestor is behind all of `line`, and no other surface overlaps it.
    pub fn has_only_ancestor_backgrounds(&self, line: TextFragment, frames: &Frames, budget: &Budget) -> bool {
        let layers = self.iter_ancestor_layers(line.ancestor_ids.layer_id).inspect(|_| budget.deduct_steps(1));
        let mut backgrounds = layers.filter_map(|layer| Some(&self.surfaces[layer.background_id? as usize]));
        let line_ends = line.get_line_ends();
        backgrounds.all(|background| line_ends.iter().all(|&line_end| self.is_behind_fragment(background, line_end)))
            && self
                .find_intersecting_surfaces(line, frames, budget)
                .iter()
                .all(|&id| self.surfaces[id as usize].inner_rect.contains_edges(&line.rect))
    }

    fn is_ancestor_background(&self, id: u32, text_frame: FrameId, frames: &Frames) -> bool {
        let surface = &self.surfaces[id as usize];
        frames.get_subtree_range(surface.frame).contains(&text_frame) && self.find_background_layer(surface).is_some()
    }

    /// Returns the layer that has `surface` as its background.
    fn find_background_layer(&self, surface: &Surface) -> Option<&Layer> {
        let is_same_surface = |id: u32| std::ptr::eq(&self.surfaces[id as usize], surface);
        self.iter_ancestor_layers(surface.ancestor_ids.layer_id)
            .next()
            .filter(|layer| layer.background_id.is_some_and(is_same_surface))
    }

    fn sample_surface_color(&self, surface: &Surface, fragment: TextFragment, frames: &Frames) -> Rgba {
        let layer = self.find_background_layer(surface).filter(|_| surface.content == SurfaceContent::Known);
        let sample_area = layer.and_then(|layer| layer.get_gradient_sample_area(fragment));
        sample_area.map_or(surface.color, |sample_area| {
            frames.get_style(surface.frame).compute_background_in(Some(sample_area))
        })
    }

    /// Returns the budget steps to compute the contrast of `fragment` against `surface_ids`.
    pub fn compute_contrast_cost(&self, fragment: TextFragment, surface_ids: &[u32]) -> usize {
        let get_layer_cost = |layer| self.iter_ancestor_layers(layer).next().map_or(0, |layer| layer.cost_per_word);
        let surfaces = surface_ids.iter().map(|&id| &self.surfaces[id as usize]);
        let surface_costs = surfaces.map(|surface| {
            get_layer_cost(surface.ancestor_ids.layer_id)
                + surface.shape_path.as_ref().map_or(0, ShapePath::get_hit_test_cost)
        });
        get_layer_cost(fragment.ancestor_ids.layer_id) * (1 + 2 * surface_ids.len()) + surface_costs.sum::<usize>()
    }

    /// Returns the part of `surface` that overlaps `fragment` at every scroll offset.
    fn compute_persistent_coverage(&self, surface: &Surface, fragment: TextFragment) -> Box2D {
        let [text_scrollport, surface_scrollport] = [fragment.ancestor_ids, surface.ancestor_ids]
            .map(|ancestor_ids| self.scrollports[ancestor_ids.scrollport_id as usize]);
        let rect = surface.rect.intersection_unchecked(&surface_scrollport.rect);
        if surface.ancestor_ids.scrollport_id == fragment.ancestor_ids.scrollport_id {
            surface.rect
        } else if surface_scrollport.is_fixed && !text_scrollport.is_fixed && fragment.ancestor_ids.scrollport_id == 0 {
            let top = if rect.min.y <= EDGE_TOLERANCE { rect.min.y } else { rect.min.y + self.max_scroll_offset };
            let is_at_scrollport_bottom = rect.max.y >= surface_scrollport.rect.max.y - EDGE_TOLERANCE;
            let bottom = if is_at_scrollport_bottom { MAX_COORDINATE } else { rect.max.y };
            Box2D::new(point2(rect.min.x, top), point2(rect.max.x, bottom))
        } else if rect.contains_edges(&text_scrollport.rect.inflate(-EDGE_TOLERANCE, -EDGE_TOLERANCE)) {
            Box2D::UNBOUNDED
        } else if text_scrollport.rect.contains_edges(&fragment.rect) {
            rect
        } else {
            Box2D::EMPTY
        }
    }

    fn is_overlapping_fragment(&self, surface: &Surface, rect: Box2D, fragment: TextFragment) -> bool {
        let overlap_area = fragment.rect.intersection_unchecked(&rect).get_clamped_area()
            - fragment.rect.intersection_unchecked(&surface.inner_rect).get_clamped_area();
        overlap_area >= MIN_OVERLAP_FRACTION * fragment.rect.get_clamped_area()
            && surface.shape_path.as_ref().is_none_or(|shape_path| shape_path.contains_word(fragment.rect))
    }

    /// Composites one pixel of the word and one adjacent background pixel, and compares their colors.
    pub fn compute_contrast(
        &self,
        text_color: Rgba,
        shadow_color: Rgba,
        fragment: TextFragment,
        surface_ids: &[u32],
        frames: &Frames,
    ) -> Contrast {
        let surfaces = surface_ids.iter().map(|&id| &self.surfaces[id as usize]);
        let mut pending_surfaces: SmallVec<&Surface, 4> = surfaces
            .filter(|surface| {
                self.is_overlapping_fragment(surface, self.compute_persistent_coverage(surface, fragment), fragment)
            })
            .collect();
        let mut pixels = PixelPair {
            colors: [text_color.composite_over(shadow_color), shadow_color],
            occluder: None,
            unknown_surface: None,
        };
        let is_above_text = |surface: &Surface| {
            self.stacking_contexts.compare_paint_order(surface.paint_order, fragment.paint_order).is_gt()
        };
        for layer in self.iter_ancestor_layers(fragment.ancestor_ids.layer_id) {
            let background = layer.background_id.map(|id| &self.surfaces[id as usize]);
            pending_surfaces.retain(|surface| {
                let is_in_layer = frames.get_subtree_range(layer.frame).contains(&surface.frame);
                let is_above_background = || {
                    background.is_some_and(|layer_background| {
                        self.stacking_contexts
                            .compare_paint_order(surface.paint_order, layer_background.paint_order)
                            .is_ge()
                    })
                };
                let should_composite = if is_above_text(surface) {
                    is_in_layer && layer.has_effects
                } else {
                    is_above_background() || (is_in_layer && layer.has_effects)
                };
                if should_composite {
                    pixels.composite_surface(
                        surface,
                        self.compute_composited_color(surface, fragment, frames),
                        is_above_text(surface),
                    );
                }
                !should_composite
            });
            if let Some(background) = background.filter(|background| self.is_behind_fragment(background, fragment)) {
                pixels.composite_surface(
                    background,
                    self.sample_surface_color(background, fragment, frames),
                    is_above_text(background),
                );
            }
            if layer.has_effects {
                let style = frames.get_style(layer.frame);
                pixels.colors = pixels
                    .colors
                    .map(|color| apply_color_effects(color, style, layer.get_gradient_sample_area(fragment)));
                if style.blend != BlendMode::Normal {
                    let backdrop = self.compute_backdrop_color(layer.parent_id, fragment);
                    if backdrop.alpha > 0.0 {
                        pixels.colors = pixels
                            .colors
                            .map(|color| style.blend.blend_colors(color, backdrop.composite_over(self.color)));
                    }
                }
            }
        }
        for surface in pending_surfaces {
            pixels.composite_surface(
                surface,
                self.compute_composited_color(surface, fragment, frames),
                is_above_text(surface),
            );
        }
        let [text_pixel, background_pixel] = pixels.colors.map(|color| color.composite_over(self.color));
        Contrast {
            color_distance: text_pixel.compute_distance(background_pixel),
            luma_distance: (compute_luma(text_pixel) - compute_luma(background_pixel)).abs(),
            occluder: pixels.occluder,
            unknown_surface: pixels.unknown_surface,
        }
    }

    pub fn iter_ancestor_layers(&self, layer_id: Option<u32>) -> impl Iterator<Item = &Layer> {
        let get_layer = |id: Option<u32>| id.map(|id| &self.layers[id as usize]);
        std::iter::successors(get_layer(layer_id), move |layer| get_layer(layer.parent_id))
    }

    /// Whether the ancestor's `background` is behind `fragment` once that is scrolled into view or expanded.
    fn is_behind_fragment(&self, background: &Surface, fragment: TextFragment) -> bool {
        let scrollport = self.scrollports[fragment.ancestor_ids.scrollport_id as usize];
        if background.is_inline
            && background.ancestor_ids.block_in_inline_id != fragment.ancestor_ids.block_in_inline_id
        {
            false
        } else if background.ancestor_ids.scrollport_id == fragment.ancestor_ids.scrollport_id || scrollport.is_fixed {
            background.rect.contains_inclusive(fragment.rect.center())
        } else {
            scrollport.rect == Box2D::EMPTY || background.rect.intersects(&scrollport.rect)
        }
    }

    fn compute_backdrop_color(&self, layer: Option<u32>, fragment: TextFragment) -> Rgba {
        let backgrounds =
            self.iter_ancestor_layers(layer).filter_map(|layer| Some(&self.surfaces[layer.background_id? as usize]));
        let backgrounds_behind_text = backgrounds.filter(|background| self.is_behind_fragment(background, fragment));
        backgrounds_behind_text
            .fold(Rgba::TRANSPARENT, |color, background| color.composite_over(background.color))
            .composite_over(if self.has_author_color { self.color } else { Rgba::TRANSPARENT })
    }

    /// Returns the color of `surface` after applying the effects that it does not share with `fragment`.
    fn compute_composited_color(&self, surface: &Surface, fragment: TextFragment, frames: &Frames) -> Rgba {
        let unshared_layers = self.iter_ancestor_layers(surface.ancestor_ids.layer_id).take_while(|layer| {
            layer.has_cumulative_effects && !frames.get_subtree_range(layer.frame).contains(&fragment.frame)
        });
        unshared_layers.filter(|layer| layer.has_effects).fold(
            self.sample_surface_color(surface, fragment, frames),
            |color, layer| {
                let style = frames.get_style(layer.frame);
                // A blended surface only tints its backdrop. It is opaque only if the result is the same on black and
                // on white.
                let [on_black, on_white] =
                    [Rgba::BLACK, Rgba::WHITE].map(|backdrop| style.blend.blend_colors(color, backdrop));
                apply_color_effects(
                    Rgba::compute_weighted_sum([(on_black, 0.5), (on_white, 0.5)])
                        .multiply_alpha(1.0 - on_black.compute_distance(on_white)),
                    style,
                    layer.get_gradient_sample_area(fragment),
                )
            },
        )
    }
}

/// The color of a glyph pixel and of an adjacent background pixel.
struct PixelPair {
    colors: [Rgba; 2],
    occluder: Option<FrameId>,
    unknown_surface: Option<FrameId>,
}

impl PixelPair {
    fn composite_surface(&mut self, surface: &Surface, mut color: Rgba, is_above_text: bool) {
        if surface.content == SurfaceContent::Cover && !is_above_text {
            return;
        }
        if surface.content == SurfaceContent::Unsupported {
            color.rgb = self.colors[0].rgb;
        }
        if surface.content != SurfaceContent::Known && (is_above_text || self.colors[1].alpha < 1.0) {
            self.unknown_surface = Some(surface.frame);
        }
        if is_above_text && color.alpha > MIN_OCCLUDER_ALPHA {
            self.occluder = Some(surface.frame);
        }
        self.colors = self
            .colors
            .map(|pixel| if is_above_text { color.composite_over(pixel) } else { pixel.composite_over(color) });
    }
}

fn compute_luma(color: Rgba) -> f32 {
    color.rgb.iter().zip(LUMA_WEIGHTS).map(|(channel, weight)| channel * weight).sum()
}

pub fn has_effects(style: &Style) -> bool {
    style.opacity < 1.0 || style.filters.is_some() || style.mask.is_some() || style.blend != BlendMode::Normal
}

fn apply_color_effects(color: Rgba, style: &Style, sample_area: Option<BoxRegion>) -> Rgba {
    get_list_items(&style.filters)
        .iter()
        .fold(color, |color, filter| filter.apply_to_color(color))
        .multiply_alpha(style.opacity * masks::compute_mask_alpha(style, sample_area))
}
