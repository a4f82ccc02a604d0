//! Values for stacking contexts and for the compositing of mask layers.

use cssparser::Parser;

use super::context::ParseContext;
use super::parsing::{ParseResult, consume_any_keyword, consume_keyword, parse_custom_identifier, parse_keyword};
use super::shared_list::SharedList;
use crate::certainty::EffectScopes;

/// The side effects of `will-change`. <https://drafts.csswg.org/css-will-change-1/#will-change>
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WillChange {
    pub creates_stacking_context: bool,
    /// Whether the box is the containing block of absolutely positioned descendants.
    pub contains_absolute: bool,
    /// Whether the box is the containing block of fixed descendants.
    pub contains_fixed: bool,
}

impl WillChange {
    pub const AUTO: Self = Self { creates_stacking_context: false, contains_absolute: false, contains_fixed: false };

    pub fn parse(input: &mut Parser, _: &ParseContext) -> ParseResult<Self> {
        let mut effects = Self::AUTO;
        if consume_keyword(input, "auto") {
            return Ok(effects);
        }
        input.parse_comma_separated(|input| {
            let name = parse_custom_identifier(input, &["auto", "none", "all", "will-change"])?.to_ascii_lowercase();
            match name.strip_prefix("-webkit-").unwrap_or(&name) {
                "transform" | "translate" | "rotate" | "scale" | "perspective" | "transform-style" | "offset-path"
                | "offset-position" | "filter" | "backdrop-filter" | "contain" => {
                    effects = Self { creates_stacking_context: true, contains_absolute: true, contains_fixed: true };
                }
                "position" => (effects.creates_stacking_context, effects.contains_absolute) = (true, true),
                "opacity"
                | "clip-path"
                | "mask"
                | "mask-image"
                | "mask-box-image"
                | "box-reflect"
                | "isolation"
                | "mix-blend-mode"
                | "view-transition-name" => effects.creates_stacking_context = true,
                _ => {}
            }
            Ok(())
        })?;
        Ok(effects)
    }
}

define_keyword_enum! {
    /// The Porter-Duff operator that combines a mask layer with the layers under it.
    MaskComposite {
        Add = "add",
        Subtract = "subtract",
        Intersect = "intersect",
        Exclude = "exclude",
    }
}

impl MaskComposite {
    /// Parses a keyword of `-webkit-mask-composite`.
    pub fn parse_prefixed(input: &mut Parser, context: &ParseContext) -> ParseResult<Self> {
        if consume_any_keyword(
            input,
            &["clear", "copy", "source-atop", "destination-out", "destination-atop", "plus-lighter"],
        ) {
            context.add_unsupported_scopes(EffectScopes::SUBTREE | EffectScopes::UNBOUNDED);
            return Ok(Self::Add);
        }
        let keywords = [
            ("source-over", Self::Add),
            ("destination-over", Self::Add),
            ("source-out", Self::Subtract),
            ("source-in", Self::Intersect),
            ("destination-in", Self::Intersect),
            ("xor", Self::Exclude),
        ];
        parse_keyword(input, &keywords)
    }
}

define_keyword_enum! {
    MaskMode {
        Alpha = "match-source" | "alpha",
        Luminance = "luminance",
    }
}

define_keyword_enum! {
    /// The box of `mask-clip` or `mask-origin`.
    MaskBox {
        Border = "border-box" | "stroke-box" | "view-box",
        Padding = "padding-box",
        Content = "content-box" | "fill-box",
    }
}

/// Parses one value for each layer. Returns `None` if all values equal `initial`.
pub fn parse_layer_list<T: PartialEq>(
    input: &mut Parser,
    context: &ParseContext,
    parse: fn(&mut Parser, &ParseContext) -> ParseResult<T>,
    initial: T,
) -> ParseResult<SharedList<T>> {
    let values = input.parse_comma_separated(|input| parse(input, context))?;
    Ok(values.iter().any(|value| *value != initial).then(|| values.into()))
}

/// Returns `None` for `no-clip`.
pub fn parse_mask_clip(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<MaskBox>> {
    super::parsing::parse_keyword_or(input, "no-clip", |input| MaskBox::parse(input, context))
}
