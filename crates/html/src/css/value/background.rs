//! Values for backgrounds and masks.

use std::sync::OnceLock;

use cssparser::Parser;

use super::color::{self, Paint};
use super::compositing::{self, MaskBox, MaskComposite, MaskMode};
use super::context::ParseContext;
use super::gradient::Gradient;
use super::inline_image;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, consume_delimiter, consume_keyword, consume_remaining_tokens, expect_any_keyword, parse_function,
    parse_into_slot, parse_keyword, parse_keyword_or, parse_optional_value, peek_any_keyword, require_valid,
};
use super::rgba::Rgba;
use super::shape::{Position, parse_background_position};
use super::shared_list::SharedList;
use crate::certainty::EffectScopes;

pub enum Image {
    Gradient(Gradient),
    /// A `data:` URL and its lazily decoded solid color.
    Embedded(Box<str>, OnceLock<Rgba>),
    /// An image with unknown pixels. It may never load, so it is treated as transparent: text must be legible without
    /// it.
    Unknown,
}

/// Width and height; `None` is `auto`.
pub type Size = [Option<Length>; 2];
pub type Repeat = [bool; 2];

pub const AUTO_SIZE: Size = [None; 2];
pub const TOP_LEFT: Position = [Length::ZERO; 2];
pub const REPEAT_BOTH_AXES: Repeat = [true; 2];

define_keyword_enum! {
    /// The background painting area, which `background-clip` selects.
    PaintingArea {
        BorderBox = "border-box",
        PaddingBox = "padding-box",
        ContentBox = "content-box",
        Border = "border-area",
        Text = "text",
    }
}

pub fn parse_image(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<Image>> {
    parse_keyword_or(input, "none", |input| {
        if let Ok(url) = input.try_parse(Parser::expect_url) {
            let can_be_solid_color = url.len() <= inline_image::MAX_DATA_URL_BYTES && url.contains(',');
            return Ok(if can_be_solid_color {
                Image::Embedded((*url).into(), OnceLock::new())
            } else {
                Image::Unknown
            });
        }
        parse_function(input, |name, input| match name.strip_prefix("-webkit-").unwrap_or(name) {
            "image-set" | "cross-fade" | "gradient" | "paint" => {
                context.mark_unvalidated();
                if consume_remaining_tokens(input).contains("gradient(") {
                    context.add_unsupported_scopes(EffectScopes::SUBTREE | EffectScopes::COVER);
                }
                Ok(Image::Unknown)
            }
            _ => Gradient::parse(name, input, context).map(Image::Gradient),
        })
    })
}

/// Collects `images`, topmost first. A `none` layer keeps its index, because the other lists are indexed by layer.
fn collect_image_layers(images: Vec<Option<Image>>) -> SharedList<Image> {
    let has_image = images.iter().any(Option::is_some);
    has_image.then(|| images.into_iter().map(|image| image.unwrap_or(Image::Unknown)).collect())
}

pub fn parse_images(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Image>> {
    input.parse_comma_separated(|input| parse_image(input, context)).map(collect_image_layers)
}

fn parse_size(input: &mut Parser, context: &ParseContext) -> ParseResult<Size> {
    if parse_optional_value(input, |input| expect_any_keyword(input, &["cover", "contain"])).is_some() {
        return Ok([Some(Length::from_fraction(1.0)); 2]);
    }
    let parse_dimension =
        |input: &mut Parser| parse_keyword_or(input, "auto", |input| math::parse_non_negative_length(input, context));
    Ok([parse_dimension(input)?, parse_optional_value(input, parse_dimension).flatten()])
}

fn parse_repeat(input: &mut Parser, context: &ParseContext) -> ParseResult<Repeat> {
    let parse_axis_repeat = |input: &mut Parser| {
        context.mark_approximate_if(peek_any_keyword(input, &["space", "round"]));
        parse_keyword(input, &[("repeat", true), ("space", true), ("round", true), ("no-repeat", false)])
    };
    match parse_optional_value(input, parse_axis_repeat) {
        Some(is_x_repeated) => {
            Ok([is_x_repeated, parse_optional_value(input, parse_axis_repeat).unwrap_or(is_x_repeated)])
        }
        None => parse_keyword(input, &[("repeat-x", [true, false]), ("repeat-y", [false, true])]),
    }
}

/// Collects one value per layer. Returns `None` if all `values` equal `initial`.
fn collect_unless_initial<T: PartialEq>(values: impl Iterator<Item = T> + Clone, initial: T) -> SharedList<T> {
    values.clone().any(|value| value != initial).then(|| values.collect())
}

pub fn parse_sizes(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Size>> {
    Ok(collect_unless_initial(input.parse_comma_separated(|input| parse_size(input, context))?.into_iter(), AUTO_SIZE))
}

pub fn parse_positions(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Position>> {
    Ok(collect_unless_initial(
        input.parse_comma_separated(|input| parse_background_position(input, context))?.into_iter(),
        TOP_LEFT,
    ))
}

pub fn parse_repeats(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<Repeat>> {
    Ok(collect_unless_initial(
        input.parse_comma_separated(|input| parse_repeat(input, context))?.into_iter(),
        REPEAT_BOTH_AXES,
    ))
}

pub fn parse_background_clip(input: &mut Parser, context: &ParseContext) -> ParseResult<PaintingArea> {
    let areas = input.parse_comma_separated(|input| PaintingArea::parse(input, context))?;
    let last_area = areas.last().copied().unwrap_or(PaintingArea::BorderBox);
    // Every layer is painted in the area of the last.
    context.mark_approximate_if(areas.iter().any(|area| *area != last_area || *area == PaintingArea::Border));
    Ok(last_area)
}

/// Returns true if `border-image` has a gradient source and the `fill` keyword, so that it also paints the middle of
/// the box.
pub fn parse_border_image(input: &mut Parser, context: &ParseContext) -> ParseResult<bool> {
    let (mut has_fill, mut is_gradient) = (false, false);
    if consume_keyword(input, "none") && input.is_exhausted() {
        return Ok(false);
    }
    context.mark_unvalidated();
    while !input.is_exhausted() {
        match parse_optional_value(input, |input| parse_image(input, context)) {
            Some(image) => is_gradient = matches!(image, Some(Image::Gradient(_))),
            // A width or an outset extends the image beyond the border.
            None if consume_delimiter(input, '/') => context.add_unsupported_scopes(EffectScopes::COVER),
            None => {
                has_fill |=
                    matches!(input.next()?, cssparser::Token::Ident(keyword) if keyword.eq_ignore_ascii_case("fill"))
            }
        }
    }
    Ok(has_fill && is_gradient)
}

/// The longhand values of the `background` or `mask` shorthand.
pub struct BackgroundLayers {
    pub color: Paint,
    pub images: SharedList<Image>,
    pub sizes: SharedList<Size>,
    pub positions: SharedList<Position>,
    pub repeats: SharedList<Repeat>,
    pub painting_area: PaintingArea,
    pub mask_composites: SharedList<MaskComposite>,
    pub mask_modes: SharedList<MaskMode>,
    pub mask_origins: SharedList<MaskBox>,
    pub mask_clips: SharedList<Option<MaskBox>>,
}

pub fn parse_layers(input: &mut Parser, context: &ParseContext, is_mask: bool) -> ParseResult<BackgroundLayers> {
    let (mut color, mut painting_area, mut images) = (None, None, Vec::new());
    let mut mask_layers = Vec::new();
    let layer_geometries = input.parse_comma_separated(|input| {
        // Only the last layer may have a color.
        require_valid(color.is_none() && !input.is_exhausted())?;
        let (mut image, mut position_and_size, mut repeat_style) = (None, None, None);
        let (mut origin, mut clip, mut attachment) = (None, None, None);
        let (mut composite, mut mode, mut mask_origin, mut mask_clip) = (None, None, None, None);
        let parse_position_and_size = |input: &mut Parser| {
            Ok((
                parse_background_position(input, context)?,
                if consume_delimiter(input, '/') { parse_size(input, context)? } else { AUTO_SIZE },
            ))
        };
        while !input.is_exhausted() {
            let is_parsed = (!is_mask
                && parse_into_slot(&mut color, input, |input| color::parse_paint(input, context)))
                || parse_into_slot(&mut image, input, |input| parse_image(input, context))
                || parse_into_slot(&mut repeat_style, input, |input| parse_repeat(input, context))
                || parse_into_slot(&mut position_and_size, input, parse_position_and_size)
                || if is_mask {
                    parse_into_slot(&mut mask_origin, input, |input| MaskBox::parse(input, context))
                        || parse_into_slot(&mut mask_clip, input, |input| compositing::parse_mask_clip(input, context))
                        || parse_into_slot(&mut composite, input, |input| MaskComposite::parse(input, context))
                        || parse_into_slot(&mut mode, input, |input| MaskMode::parse(input, context))
                } else {
                    parse_into_slot(&mut origin, input, |input| {
                        require_valid(!peek_any_keyword(input, &["text", "border-area"]))?;
                        PaintingArea::parse(input, context)
                    }) || parse_into_slot(&mut clip, input, |input| PaintingArea::parse(input, context))
                        || parse_into_slot(&mut attachment, input, |input| {
                            parse_keyword(input, &[("scroll", false), ("fixed", true), ("local", true)])
                        })
                };
            require_valid(is_parsed)?;
        }
        // The positioning area is taken to be the border box, and every layer is clipped like the last.
        let is_gradient = matches!(image, Some(Some(Image::Gradient(_))));
        context.mark_approximate_if(
            (is_gradient && (attachment == Some(true) || clip.or(origin).is_some()))
                || painting_area.is_some()
                || clip == Some(PaintingArea::Border),
        );
        images.push(image.flatten());
        painting_area = clip.or(origin);
        let mask_origin = mask_origin.unwrap_or(MaskBox::Border);
        mask_layers.extend(is_mask.then_some((composite, mode, mask_origin, mask_clip.unwrap_or(Some(mask_origin)))));
        Ok((position_and_size.unwrap_or((TOP_LEFT, AUTO_SIZE)), repeat_style.unwrap_or(REPEAT_BOTH_AXES)))
    })?;
    Ok(BackgroundLayers {
        color: color.unwrap_or(Some(Rgba::TRANSPARENT)),
        images: collect_image_layers(images),
        sizes: collect_unless_initial(layer_geometries.iter().map(|((_, size), _)| *size), AUTO_SIZE),
        positions: collect_unless_initial(layer_geometries.iter().map(|((position, _), _)| *position), TOP_LEFT),
        repeats: collect_unless_initial(layer_geometries.iter().map(|(_, repeat)| *repeat), REPEAT_BOTH_AXES),
        painting_area: painting_area.unwrap_or(PaintingArea::BorderBox),
        mask_composites: collect_unless_initial(
            mask_layers.iter().map(|(composite, ..)| composite.unwrap_or(MaskComposite::Add)),
            MaskComposite::Add,
        ),
        mask_modes: collect_unless_initial(
            mask_layers.iter().map(|(_, mode, ..)| mode.unwrap_or(MaskMode::Alpha)),
            MaskMode::Alpha,
        ),
        mask_origins: collect_unless_initial(mask_layers.iter().map(|(.., origin, _)| *origin), MaskBox::Border),
        mask_clips: collect_unless_initial(mask_layers.iter().map(|(.., clip)| *clip), Some(MaskBox::Border)),
    })
}
