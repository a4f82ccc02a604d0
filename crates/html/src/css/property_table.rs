//! Classifies each property, and gives the longhands and grammar of each supported one.

use cssparser::Parser;

use super::longhand_set::LonghandSet;
use super::property::LonghandValues;
use super::shorthand::*;
use super::style::Longhand::{self, *};
use super::style::{BACKGROUND_LONGHANDS, Style};
use super::unsupported::*;
use super::value::{self, ParseContext, ParseResult};
use crate::certainty::EffectScopes;

/// How a supported property is parsed, or why another property is not.
#[derive(Clone, Copy)]
pub enum Grammar {
    /// One value per longhand. An omitted value repeats the opposite side, as in `margin`.
    Sides,
    /// Values separated by slashes.
    SlashSeparated,
    /// Parsed by the given function. Longhands that it omits are reset.
    Custom(fn(&mut Parser, &ParseContext, &[Longhand]) -> ParseResult<LonghandValues>),
    /// The property cannot hide text, for the given reason.
    NoVisibilityEffect(#[expect(dead_code, reason = "documents the table entry")] &'static str),
    /// A winning value that is not neutral can hide text in the scopes, on an element that meets the precondition.
    Unsupported(EffectScopes, NeutralValues, Precondition),
}

use Grammar::{Custom, NoVisibilityEffect, Sides, SlashSeparated, Unsupported};
use NeutralValues::{Listed, Never, Parsed};

const OWN_TEXT: EffectScopes = EffectScopes::OWN_TEXT;
const SUBTREE: EffectScopes = EffectScopes::SUBTREE;
const COVER: EffectScopes = EffectScopes::COVER;
const LAYOUT: EffectScopes = EffectScopes::LAYOUT;
const UNBOUNDED: EffectScopes = EffectScopes::UNBOUNDED;

/// Stands for every name that a newer Chromium could implement. No declaration has this name.
pub const UNCLASSIFIED_NAME: &str = "(Unclassified)";
/// Prefixes of names that Chromium will not implement: vendor prefixes, hacks, and extensions of Internet Explorer,
/// Microsoft Office and SVG editors.
pub const IGNORED_NAME_PREFIXES: &[&str] = &[
    "-",
    "_",
    "mso-",
    "moz-",
    "webkit-",
    "layout-grid",
    "tab-stops",
    "behavior",
    "enable-background",
    "font-smooth",
    "color-adjust",
    "scrollbar-face",
    "scrollbar-arrow",
    "scrollbar-shadow",
    "scrollbar-darkshadow",
    "scrollbar-track",
    "scrollbar-highlight",
    "scrollbar-3dlight",
    "scrollbar-base",
];

const BORDER_LONGHANDS: &[Longhand] = &[
    BorderTop,
    BorderTopStyle,
    BorderRight,
    BorderRightStyle,
    BorderBottom,
    BorderBottomStyle,
    BorderLeft,
    BorderLeftStyle,
    BorderTopColor,
    BorderRightColor,
    BorderBottomColor,
    BorderLeftColor,
];
const ANIMATION_LONGHANDS: &[Longhand] = &[
    AnimationName,
    AnimationDuration,
    AnimationDelay,
    AnimationIterationCount,
    AnimationDirection,
    AnimationFillMode,
    AnimationPlayState,
    AnimationTimingFunction,
    AnimationTimeline,
];
/// The `animation-*` longhands, which keyframes cannot set.
pub const ANIMATION_LONGHAND_SET: LonghandSet = LonghandSet::from_longhands(ANIMATION_LONGHANDS);

/// Classifies every property of Chromium 156. Names are separated by spaces. The prefix `~` adds a `-webkit-` alias, `?`
/// sets `has_quirks`, and `>` sets `is_logical`. Each unsupported name cascades on its own, unless `=` joins it to an
/// alias, and `^` makes it inherited.
pub const PROPERTIES: &[(&str, &[Longhand], Grammar)] = &[
    ("all", Longhand::ALL, Custom(|_, _, _| value::reject_value())),
    ("color-scheme", &[ColorScheme], Sides),
    ("direction", &[Direction], Sides),
    ("?font-size", &[FontSize], Sides),
    ("?color", &[Color], Sides),
    ("line-height", &[LineHeight], Sides),
    ("font-size-adjust", &[FontSizeAdjust], Sides),
    ("font-family", &[Font], Sides),
    ("font", &[FontSize, LineHeight, FontSizeAdjust, Font], Custom(parse_font)),
    ("visibility", &[Visibility], Sides),
    ("-webkit-text-fill-color", &[TextFillColor], Sides),
    ("-webkit-text-stroke-width", &[TextStrokeWidth], Sides),
    ("-webkit-text-stroke-color", &[TextStrokeColor], Sides),
    ("-webkit-text-stroke", &[TextStrokeWidth, TextStrokeColor], Custom(parse_in_any_order)),
    ("paint-order", &[PaintOrder], Sides),
    ("text-shadow", &[TextShadow], Sides),
    ("-webkit-text-security", &[TextSecurity], Sides),
    ("?letter-spacing", &[LetterSpacing], Sides),
    ("?word-spacing", &[WordSpacing], Sides),
    ("?text-indent", &[TextIndent], Sides),
    ("text-align", &[TextAlign], Sides),
    ("white-space-collapse", &[WhiteSpaceCollapse], Sides),
    ("text-wrap-mode", &[TextWrap], Sides),
    ("text-wrap", &[TextWrap], Custom(parse_text_wrap)),
    ("white-space", &[WhiteSpaceCollapse, TextWrap], Custom(parse_white_space)),
    ("?border-spacing", &[BorderSpacing], Sides),
    ("fill", &[Fill], Sides),
    ("fill-opacity", &[FillOpacity], Sides),
    ("stroke", &[Stroke], Sides),
    ("stroke-opacity", &[StrokeOpacity], Sides),
    ("text-anchor", &[TextAnchor], Sides),
    ("display", &[Display], Sides),
    ("position", &[Position], Sides),
    ("float", &[Float], Sides),
    ("clear", &[Clear], Sides),
    ("z-index", &[ZIndex], Sides),
    ("?top inset-block-start", &[Top], Sides),
    ("?right", &[Right], Sides),
    ("?bottom inset-block-end", &[Bottom], Sides),
    ("?left", &[Left], Sides),
    ("inset", &[Top, Right, Bottom, Left], Sides),
    ("inset-block", &[Top, Bottom], Sides),
    (">inset-inline", &[Left, Right], Sides),
    (">inset-inline-start", &[Left], Sides),
    (">inset-inline-end", &[Right], Sides),
    ("?width inline-size -webkit-logical-width", &[Width], Sides),
    ("?height block-size -webkit-logical-height", &[Height], Sides),
    ("?min-width min-inline-size -webkit-min-logical-width", &[MinWidth], Sides),
    ("?min-height min-block-size -webkit-min-logical-height", &[MinHeight], Sides),
    ("?max-width max-inline-size -webkit-max-logical-width", &[MaxWidth], Sides),
    ("?max-height max-block-size -webkit-max-logical-height", &[MaxHeight], Sides),
    ("aspect-ratio", &[AspectRatio], Sides),
    ("~box-sizing", &[BoxSizing], Sides),
    ("?margin-top margin-block-start -webkit-margin-before", &[MarginTop], Sides),
    ("?margin-right", &[MarginRight], Sides),
    ("?margin-bottom margin-block-end -webkit-margin-after", &[MarginBottom], Sides),
    ("?margin-left", &[MarginLeft], Sides),
    ("?margin", &[MarginTop, MarginRight, MarginBottom, MarginLeft], Sides),
    ("margin-block", &[MarginTop, MarginBottom], Sides),
    (">margin-inline", &[MarginLeft, MarginRight], Sides),
    (">margin-inline-start >-webkit-margin-start", &[MarginLeft], Sides),
    (">margin-inline-end >-webkit-margin-end", &[MarginRight], Sides),
    ("?padding-top padding-block-start -webkit-padding-before", &[PaddingTop], Sides),
    ("?padding-right", &[PaddingRight], Sides),
    ("?padding-bottom padding-block-end -webkit-padding-after", &[PaddingBottom], Sides),
    ("?padding-left", &[PaddingLeft], Sides),
    ("?padding", &[PaddingTop, PaddingRight, PaddingBottom, PaddingLeft], Sides),
    ("padding-block", &[PaddingTop, PaddingBottom], Sides),
    (">padding-inline", &[PaddingLeft, PaddingRight], Sides),
    (">padding-inline-start >-webkit-padding-start", &[PaddingLeft], Sides),
    (">padding-inline-end >-webkit-padding-end", &[PaddingRight], Sides),
    ("?border-top-width border-block-start-width -webkit-border-before-width", &[BorderTop], Sides),
    ("?border-right-width >border-inline-end-width >-webkit-border-end-width", &[BorderRight], Sides),
    ("?border-bottom-width border-block-end-width -webkit-border-after-width", &[BorderBottom], Sides),
    ("?border-left-width >border-inline-start-width >-webkit-border-start-width", &[BorderLeft], Sides),
    ("border-block-width", &[BorderTop, BorderBottom], Sides),
    (">border-inline-width", &[BorderLeft, BorderRight], Sides),
    ("?border-width", &[BorderTop, BorderRight, BorderBottom, BorderLeft], Sides),
    ("border-top-style border-block-start-style -webkit-border-before-style", &[BorderTopStyle], Sides),
    ("border-right-style >border-inline-end-style >-webkit-border-end-style", &[BorderRightStyle], Sides),
    ("border-bottom-style border-block-end-style -webkit-border-after-style", &[BorderBottomStyle], Sides),
    ("border-left-style >border-inline-start-style >-webkit-border-start-style", &[BorderLeftStyle], Sides),
    ("border-block-style", &[BorderTopStyle, BorderBottomStyle], Sides),
    (">border-inline-style", &[BorderLeftStyle, BorderRightStyle], Sides),
    ("border-style", &[BorderTopStyle, BorderRightStyle, BorderBottomStyle, BorderLeftStyle], Sides),
    ("?border-top-color border-block-start-color -webkit-border-before-color", &[BorderTopColor], Sides),
    ("?border-right-color >border-inline-end-color >-webkit-border-end-color", &[BorderRightColor], Sides),
    ("?border-bottom-color border-block-end-color -webkit-border-after-color", &[BorderBottomColor], Sides),
    ("?border-left-color >border-inline-start-color >-webkit-border-start-color", &[BorderLeftColor], Sides),
    ("border-block-color", &[BorderTopColor, BorderBottomColor], Sides),
    (">border-inline-color", &[BorderLeftColor, BorderRightColor], Sides),
    ("?border-color", &[BorderTopColor, BorderRightColor, BorderBottomColor, BorderLeftColor], Sides),
    (
        "border-top border-block-start -webkit-border-before",
        &[BorderTop, BorderTopStyle, BorderTopColor],
        Custom(parse_border),
    ),
    (
        "border-right >border-inline-end >-webkit-border-end",
        &[BorderRight, BorderRightStyle, BorderRightColor],
        Custom(parse_border),
    ),
    (
        "border-bottom border-block-end -webkit-border-after",
        &[BorderBottom, BorderBottomStyle, BorderBottomColor],
        Custom(parse_border),
    ),
    (
        "border-left >border-inline-start >-webkit-border-start",
        &[BorderLeft, BorderLeftStyle, BorderLeftColor],
        Custom(parse_border),
    ),
    (
        "border-block",
        &[BorderTop, BorderTopStyle, BorderTopColor, BorderBottom, BorderBottomStyle, BorderBottomColor],
        Custom(parse_border),
    ),
    (
        ">border-inline",
        &[BorderLeft, BorderLeftStyle, BorderLeftColor, BorderRight, BorderRightStyle, BorderRightColor],
        Custom(parse_border),
    ),
    ("border", BORDER_LONGHANDS, Custom(parse_border)),
    ("~border-top-left-radius >border-start-start-radius", &[BorderTopLeftRadius], Sides),
    ("~border-top-right-radius >border-start-end-radius", &[BorderTopRightRadius], Sides),
    ("~border-bottom-right-radius >border-end-end-radius", &[BorderBottomRightRadius], Sides),
    ("~border-bottom-left-radius >border-end-start-radius", &[BorderBottomLeftRadius], Sides),
    ("~border-image", &[BorderImage], Sides),
    ("outline-width", &[OutlineWidth], Sides),
    ("outline-style", &[OutlineStyle], Sides),
    ("outline-color", &[OutlineColor], Sides),
    ("outline", &[OutlineWidth, OutlineStyle, OutlineColor], Custom(parse_in_any_order)),
    ("~box-shadow", &[BoxShadow], Sides),
    ("overflow-x overflow-inline", &[OverflowX], Sides),
    ("overflow-y overflow-block", &[OverflowY], Sides),
    ("overflow", &[OverflowX, OverflowY], Sides),
    ("?clip", &[Clip], Sides),
    ("~clip-path", &[ClipPath], Sides),
    ("-webkit-line-clamp", &[LineClamp], Sides),
    ("contain", &[Contain], Sides),
    ("container-type", &[ContainerType], Sides),
    ("container-name", &[ContainerName], Sides),
    ("container", &[ContainerName, ContainerType], SlashSeparated),
    ("content-visibility", &[ContentVisibility], Sides),
    ("~opacity", &[Opacity], Sides),
    ("~filter", &[Filter], Sides),
    ("backdrop-filter", &[BackdropFilter], Sides),
    ("mix-blend-mode", &[BlendMode], Sides),
    ("~mask-image", &[MaskImage], Sides),
    ("~mask-size", &[MaskSize], Sides),
    ("mask-position", &[MaskPosition], Custom(parse_mask_position)),
    ("-webkit-mask-position", &[MaskPosition], Sides),
    ("~mask-repeat", &[MaskRepeat], Sides),
    (
        "~mask",
        &[MaskImage, MaskSize, MaskPosition, MaskRepeat, MaskComposite, MaskMode, MaskOrigin, MaskClip],
        Custom(parse_mask),
    ),
    ("?background-color", &[BackgroundColor], Sides),
    ("background-image", &[BackgroundImage], Sides),
    ("~background-size", &[BackgroundSize], Sides),
    ("?background-position", &[BackgroundPosition], Sides),
    ("background-repeat", &[BackgroundRepeat], Sides),
    ("~background-clip", &[BackgroundClip], Sides),
    ("background", BACKGROUND_LONGHANDS, Custom(parse_background)),
    ("~transform", &[Transform], Sides),
    ("translate", &[Translate], Sides),
    ("rotate", &[Rotate], Sides),
    ("scale", &[Scale], Sides),
    ("~transform-origin", &[TransformOrigin], Sides),
    ("~perspective", &[Perspective], Sides),
    ("~backface-visibility", &[BackfaceVisibility], Sides),
    ("offset-path offset", &[OffsetPath], Sides),
    ("zoom", &[Zoom], Sides),
    ("~flex-direction", &[FlexDirection], Sides),
    ("~flex-wrap", &[FlexWrap], Sides),
    ("~flex-flow", &[FlexDirection, FlexWrap], Custom(parse_in_any_order)),
    ("~flex-grow", &[FlexGrow], Sides),
    ("~flex-shrink", &[FlexShrink], Sides),
    ("~flex-basis", &[FlexBasis], Sides),
    ("~flex", &[FlexGrow, FlexShrink, FlexBasis], Custom(parse_flex)),
    ("~justify-content", &[JustifyContent], Sides),
    ("~align-content", &[AlignContent], Sides),
    ("place-content", &[AlignContent, JustifyContent], Custom(parse_place_content)),
    ("~align-items", &[AlignItems], Sides),
    ("place-items", &[AlignItems, JustifyItems], Sides),
    ("~align-self", &[AlignSelf], Sides),
    ("place-self", &[AlignSelf, JustifySelf], Sides),
    ("grid-template-columns", &[GridColumns], Sides),
    ("grid-template-rows", &[GridRows], Sides),
    ("grid-template-areas", &[GridAreas], Sides),
    ("grid-row-start", &[GridRow], Sides),
    ("grid-row", &[GridRow, GridRowEnd], Custom(parse_grid_row)),
    ("grid-column-start", &[GridColumn], Sides),
    ("grid-column-end", &[GridColumnEnd], Sides),
    ("grid-column", &[GridColumn, GridColumnEnd], Custom(parse_grid_column)),
    ("grid-area", &[GridRow, GridRowEnd, GridColumn, GridColumnEnd], Custom(parse_grid_area)),
    ("content", &[Content], Sides),
    ("text-decoration", &[TextDecoration, TextDecorationThickness], Custom(parse_text_decoration)),
    ("text-decoration-line", &[TextDecoration], Sides),
    ("text-decoration-thickness", &[TextDecorationThickness], Sides),
    ("?vertical-align", &[VerticalAlign], Sides),
    ("table-layout", &[TableLayout], Sides),
    ("order -webkit-order", &[Order], Sides),
    ("row-gap grid-row-gap", &[RowGap], Sides),
    ("~column-gap grid-column-gap", &[ColumnGap], Sides),
    ("gap grid-gap", &[RowGap, ColumnGap], Sides),
    (
        "~border-radius",
        &[BorderTopLeftRadius, BorderTopRightRadius, BorderBottomRightRadius, BorderBottomLeftRadius],
        Custom(parse_border_radius),
    ),
    ("isolation", &[Isolation], Sides),
    ("will-change", &[WillChange], Sides),
    ("outline-offset", &[OutlineOffset], Sides),
    ("stroke-width", &[StrokeWidth], Sides),
    ("pointer-events", &[PointerEvents], Sides),
    ("interactivity", &[Interactivity], Sides),
    ("scrollbar-width", &[ScrollbarWidth], Sides),
    ("tab-size", &[TabSize], Sides),
    ("text-align-last", &[TextAlignLast], Sides),
    ("text-overflow", &[TextOverflow], Sides),
    ("text-transform -epub-text-transform", &[TextTransform], Sides),
    ("word-break -epub-word-break", &[WordBreak], Sides),
    ("grid-auto-flow", &[GridAutoFlow], Sides),
    ("grid-auto-columns", &[GridAutoColumns], Sides),
    ("grid-auto-rows", &[GridAutoRows], Sides),
    ("grid-row-end", &[GridRowEnd], Sides),
    ("justify-items", &[JustifyItems], Sides),
    ("justify-self", &[JustifySelf], Sides),
    ("column-fill", &[ColumnFill], Sides),
    ("caption-side -epub-caption-side", &[CaptionSide], Sides),
    ("border-collapse", &[BorderCollapse], Sides),
    ("list-style-type", &[ListStyleType], Sides),
    ("list-style-position", &[ListStylePosition], Sides),
    ("list-style-image", &[ListStyleImage], Sides),
    ("mask-composite", &[MaskComposite], Sides),
    ("mask-mode", &[MaskMode], Sides),
    ("~transform-style", &[TransformStyle], Sides),
    ("~mask-clip", &[MaskClip], Sides),
    ("~mask-origin", &[MaskOrigin], Sides),
    ("~column-count", &[ColumnCount], Sides),
    ("~column-width", &[ColumnWidth], Sides),
    ("overflow-wrap word-wrap", &[OverflowWrap], Sides),
    ("-webkit-mask-composite", &[MaskComposite], Custom(parse_prefixed_mask_composite)),
    ("~columns", &[ColumnWidth, ColumnCount], Custom(parse_columns)),
    ("list-style", &[ListStylePosition, ListStyleImage, ListStyleType], Custom(parse_list_style)),
    ("contain-intrinsic-width contain-intrinsic-inline-size", &[ContainIntrinsicWidth], Sides),
    ("contain-intrinsic-height contain-intrinsic-block-size", &[ContainIntrinsicHeight], Sides),
    ("contain-intrinsic-size", &[ContainIntrinsicWidth, ContainIntrinsicHeight], Sides),
    ("grid-template", &[GridRows, GridColumns, GridAreas], Custom(parse_grid_template)),
    ("grid", &[GridRows, GridColumns, GridAreas, GridAutoFlow, GridAutoRows, GridAutoColumns], Custom(parse_grid)),
    ("~animation-name", &[AnimationName], Sides),
    ("~animation-duration", &[AnimationDuration], Sides),
    ("~animation-delay", &[AnimationDelay], Sides),
    ("~animation-iteration-count", &[AnimationIterationCount], Sides),
    ("~animation-direction", &[AnimationDirection], Sides),
    ("~animation-fill-mode", &[AnimationFillMode], Sides),
    ("~animation-play-state", &[AnimationPlayState], Sides),
    ("~animation-timing-function", &[AnimationTimingFunction], Sides),
    ("animation-timeline", &[AnimationTimeline], Sides),
    ("animation-composition", &[AnimationComposition], Sides),
    ("~animation", ANIMATION_LONGHANDS, Custom(parse_animation)),
    // Properties that cannot hide text.
    (
        "cursor ~user-select -webkit-user-drag -webkit-user-modify touch-action ~app-region window-drag \
         caret-animation caret-color caret-shape -webkit-tap-highlight-color interest-delay interest-delay-end \
         interest-delay-start resize",
        &[],
        NoVisibilityEffect("affects only pointing, selecting and editing"),
    ),
    ("speak reading-flow reading-order", &[], NoVisibilityEffect("affects only speech and the focus order")),
    (
        "overscroll-behavior overscroll-behavior-block overscroll-behavior-inline overscroll-behavior-x \
         overscroll-behavior-y scroll-behavior overflow-anchor scroll-axis-lock \
         scrollbar-color",
        &[],
        NoVisibilityEffect("leaves the scrollable area reachable"),
    ),
    (
        "scroll-margin scroll-margin-block scroll-margin-block-end scroll-margin-block-start scroll-margin-bottom \
         scroll-margin-inline scroll-margin-inline-end scroll-margin-inline-start scroll-margin-left \
         scroll-margin-right scroll-margin-top scroll-padding scroll-padding-block scroll-padding-block-end \
         scroll-padding-block-start scroll-padding-bottom scroll-padding-inline scroll-padding-inline-end \
         scroll-padding-inline-start scroll-padding-left scroll-padding-right scroll-padding-top \
         scroll-snap-align scroll-snap-stop",
        &[],
        NoVisibilityEffect("needs `scroll-snap-type` or a scroll target"),
    ),
    (
        "page size page-margin-safety page-orientation page-break-after page-break-before page-break-inside \
         ~print-color-adjust forced-color-adjust",
        &[],
        NoVisibilityEffect("applies only to printing or forced colors"),
    ),
    (
        "break-inside -webkit-column-break-inside",
        &[],
        NoVisibilityEffect("moves content only within a multi-column box"),
    ),
    (
        "-webkit-transition -webkit-transition-delay -webkit-transition-duration -webkit-transition-property \
         -webkit-transition-timing-function transition transition-behavior transition-delay transition-duration \
         transition-property transition-timing-function interpolate-size overlay view-transition-class \
         view-transition-group view-transition-scope",
        &[],
        NoVisibilityEffect("needs a style change, from a script or `@starting-style`"),
    ),
    (
        "scroll-timeline scroll-timeline-axis scroll-timeline-name timeline-scope timeline-trigger \
         timeline-trigger-activation-range timeline-trigger-activation-range-end \
         timeline-trigger-activation-range-start timeline-trigger-active-range timeline-trigger-active-range-end \
         timeline-trigger-active-range-start timeline-trigger-name timeline-trigger-source view-timeline \
         view-timeline-axis view-timeline-inset view-timeline-name trigger-scope",
        &[],
        NoVisibilityEffect("needs `animation-timeline` or `animation-trigger`"),
    ),
    ("anchor-name anchor-scope", &[], NoVisibilityEffect("needs `position-anchor` or an anchor function")),
    (
        "font-weight font-style font-stretch font-kerning font-optical-sizing font-language-override \
         -webkit-locale font-synthesis font-synthesis-small-caps font-synthesis-style font-synthesis-weight \
         font-variant-alternates font-variant-east-asian font-variant-emoji font-variant-ligatures \
         font-variant-numeric -webkit-font-smoothing text-rendering",
        &[],
        NoVisibilityEffect("selects among the legible glyphs of a system font"),
    ),
    ("font-variation-settings font-palette", &[], NoVisibilityEffect("needs a web font to make glyphs illegible")),
    (
        "hyphens hyphenate-limit-chars ~line-break text-wrap-style text-justify text-autospace text-spacing-trim \
         ruby-align ruby-overhang ~ruby-position baseline-source math-shift math-style",
        &[],
        NoVisibilityEffect("moves text only within its line or by a line break"),
    ),
    (
        "text-decoration-color text-decoration-style text-decoration-skip-ink text-underline-position \
         -webkit-text-decorations-in-effect",
        &[],
        NoVisibilityEffect("needs a large `text-decoration-thickness`"),
    ),
    (
        "~text-emphasis-color -epub-text-emphasis-color ~text-emphasis-position",
        &[],
        NoVisibilityEffect("needs `text-emphasis-style`"),
    ),
    ("~text-orientation -epub-text-orientation", &[], NoVisibilityEffect("needs a vertical `writing-mode`")),
    (
        "counter-increment counter-reset counter-set",
        &[],
        NoVisibilityEffect("changes only the number in a marker or in `content`"),
    ),
    (
        "-webkit-box-orient -webkit-box-flex -webkit-box-ordinal-group",
        &[],
        NoVisibilityEffect("needs `display: -webkit-box`, which is an estimate"),
    ),
    ("offset-anchor offset-distance offset-position offset-rotate", &[], NoVisibilityEffect("needs `offset-path`")),
    ("~shape-margin ~shape-image-threshold", &[], NoVisibilityEffect("needs `shape-outside`")),
    (
        "border-image-repeat -webkit-mask-box-image-outset -webkit-mask-box-image-repeat \
         -webkit-mask-box-image-slice -webkit-mask-box-image-width",
        &[],
        NoVisibilityEffect("needs an image source, which is unsupported"),
    ),
    (
        "-webkit-column-rule-color -webkit-column-rule-width column-rule-break column-rule-color \
         column-rule-inset column-rule-inset-cap column-rule-inset-cap-end column-rule-inset-cap-start \
         column-rule-inset-end column-rule-inset-junction column-rule-inset-junction-end \
         column-rule-inset-junction-start column-rule-inset-start column-rule-visibility-items column-rule-width \
         row-rule-break row-rule-color row-rule-inset row-rule-inset-cap row-rule-inset-cap-end \
         row-rule-inset-cap-start row-rule-inset-end row-rule-inset-junction row-rule-inset-junction-end \
         row-rule-inset-junction-start row-rule-inset-start row-rule-visibility-items row-rule-width rule-break \
         rule-color rule-inset rule-inset-cap rule-inset-end rule-inset-junction rule-inset-start rule-overlap \
         rule-visibility-items rule-width",
        &[],
        NoVisibilityEffect("needs a rule style"),
    ),
    (
        "object-fit object-position object-view-box image-orientation image-rendering dynamic-range-limit \
         accent-color",
        &[],
        NoVisibilityEffect("changes only the pixels of a replaced element, which are unknown"),
    ),
    (
        "stop-color stop-opacity flood-color flood-opacity lighting-color color-interpolation-filters mask-type \
         clip-rule",
        &[],
        NoVisibilityEffect("needs a `url()` reference, which is unsupported"),
    ),
    (
        "color-interpolation color-rendering shape-rendering buffered-rendering",
        &[],
        NoVisibilityEffect("is a hint for rasterization"),
    ),
    ("stroke-dashoffset", &[], NoVisibilityEffect("needs `stroke-dasharray`")),
    (UNCLASSIFIED_NAME, &[], Unsupported(UNBOUNDED, Never, is_any_element)),
    // Unsupported properties of text.
    (
        "^writing-mode=-webkit-writing-mode=-epub-writing-mode",
        &[],
        Unsupported(LAYOUT, Listed("horizontal-tb"), is_any_element),
    ),
    (
        "^text-combine-upright=-webkit-text-combine=-epub-text-combine ^text-fit",
        &[],
        Unsupported(SUBTREE.union(LAYOUT), Listed("none"), is_any_element),
    ),
    ("unicode-bidi", &[], Unsupported(SUBTREE, Parsed(parse_bidi_embedding), is_right_to_left)),
    ("^-webkit-rtl-ordering", &[], Unsupported(UNBOUNDED, Listed("logical"), is_any_element)),
    (
        "^font-variant ^font-variant-caps ^font-variant-position \
         ^font-feature-settings=-webkit-font-feature-settings",
        &[],
        Unsupported(OWN_TEXT, Listed("normal"), has_small_font),
    ),
    ("^math-depth", &[], Unsupported(SUBTREE, Listed("0"), is_any_element)),
    (
        "^text-size-adjust=-webkit-text-size-adjust",
        &[],
        Unsupported(UNBOUNDED, Parsed(parse_legible_size_adjustment), is_any_element),
    ),
    ("^text-underline-offset", &[], Unsupported(UNBOUNDED, Parsed(parse_small_underline_offset), is_any_element)),
    (
        "^text-emphasis=-webkit-text-emphasis=-epub-text-emphasis \
         ^text-emphasis-style=-webkit-text-emphasis-style=-epub-text-emphasis-style",
        &[],
        Unsupported(LAYOUT, Listed("none"), is_any_element),
    ),
    (
        "^hyphenate-character=-webkit-hyphenate-character",
        &[],
        Unsupported(LAYOUT, Listed("auto|\"-\""), is_any_element),
    ),
    ("^quotes", &[], Unsupported(LAYOUT, Parsed(parse_short_quotes), is_any_element)),
    ("initial-letter", &[], Unsupported(COVER.union(LAYOUT), Listed("normal"), is_any_element)),
    ("text-box", &[], Unsupported(LAYOUT, Listed("normal|none"), is_any_element)),
    ("text-box-trim", &[], Unsupported(LAYOUT, Listed("none"), is_any_element)),
    ("text-box-edge", &[], NoVisibilityEffect("needs `text-box-trim`")),
    ("baseline-shift", &[], Unsupported(SUBTREE.union(UNBOUNDED), Parsed(parse_small_baseline_shift), is_any_element)),
    ("alignment-baseline ^dominant-baseline", &[], Unsupported(UNBOUNDED, Listed("auto|alphabetic"), is_any_element)),
    // Unsupported properties of layout.
    (
        "position-area position-try position-try-fallbacks",
        &[],
        Unsupported(SUBTREE.union(UNBOUNDED), Listed("none"), is_absolutely_positioned),
    ),
    ("position-anchor", &[], Unsupported(SUBTREE.union(UNBOUNDED), Listed("normal|none"), is_absolutely_positioned)),
    (
        "position-visibility",
        &[],
        Unsupported(SUBTREE.union(UNBOUNDED), Listed("always|anchors-visible"), is_absolutely_positioned),
    ),
    ("position-try-order", &[], NoVisibilityEffect("needs `position-try-fallbacks`")),
    ("-webkit-box-align", &[], Unsupported(LAYOUT, Listed("stretch|start"), may_be_legacy_box)),
    ("-webkit-box-pack", &[], Unsupported(LAYOUT, Listed("start"), may_be_legacy_box)),
    ("-webkit-box-direction", &[], Unsupported(LAYOUT, Listed("normal"), may_be_legacy_box)),
    ("~shape-outside", &[], Unsupported(LAYOUT, Listed("none"), is_floated)),
    ("margin-trim ~column-span scroll-marker-group", &[], Unsupported(LAYOUT, Listed("none"), is_any_element)),
    ("column-height column-wrap frame-sizing", &[], Unsupported(LAYOUT, Listed("auto"), is_any_element)),
    (
        "break-after break-before",
        &[],
        Unsupported(LAYOUT, Listed("auto|avoid|avoid-page|avoid-column|page|left|right|recto|verso"), is_any_element),
    ),
    (
        "-webkit-column-break-after -webkit-column-break-before",
        &[],
        Unsupported(LAYOUT, Listed("auto|avoid"), is_any_element),
    ),
    ("^orphans ^widows", &[], Unsupported(UNBOUNDED, Listed("1|2|3|4"), is_any_element)),
    ("flex-line-count", &[], Unsupported(LAYOUT, Listed("1"), is_any_element)),
    ("field-sizing", &[], Unsupported(LAYOUT, Listed("fixed"), is_any_element)),
    ("~box-decoration-break", &[], Unsupported(UNBOUNDED, Listed("slice"), is_any_element)),
    (
        "-webkit-border-horizontal-spacing -webkit-border-vertical-spacing",
        &[],
        Unsupported(LAYOUT, Never, is_any_element),
    ),
    (
        "~appearance",
        &[],
        Unsupported(
            SUBTREE.union(LAYOUT),
            Listed(
                "none|auto|button|checkbox|listbox|menulist|menulist-button|meter|progress-bar|radio|searchfield|textarea|textfield",
            ),
            is_any_element,
        ),
    ),
    ("overflow-clip-margin", &[], Unsupported(LAYOUT, Listed("0px|padding-box"), has_overflow_clip)),
    (
        "scroll-snap-type",
        &[],
        Unsupported(UNBOUNDED.union(EffectScopes::SCROLL), Listed("none"), Style::is_scroll_container),
    ),
    ("scrollbar-gutter", &[], Unsupported(UNBOUNDED, Listed("auto"), Style::is_scroll_container)),
    ("scroll-initial-target", &[], Unsupported(LAYOUT.union(EffectScopes::SCROLL), Listed("none"), is_any_element)),
    // It makes `:target-current` and its siblings match.
    ("scroll-target-group", &[], Unsupported(UNBOUNDED, Listed("none"), is_any_element)),
    // Unsupported properties of paint.
    ("background-attachment", &[], Unsupported(UNBOUNDED, Listed("scroll"), has_gradient)),
    ("~background-origin", &[], Unsupported(UNBOUNDED, Listed("padding-box"), has_gradient)),
    ("background-position-x background-position-y", &[], Unsupported(UNBOUNDED, Never, has_gradient)),
    ("background-blend-mode", &[], Unsupported(SUBTREE.union(COVER), Listed("normal"), has_gradient)),
    ("-webkit-mask-position-x -webkit-mask-position-y", &[], Unsupported(SUBTREE.union(UNBOUNDED), Never, has_mask)),
    (
        "-webkit-mask-box-image -webkit-mask-box-image-source border-shape",
        &[],
        Unsupported(SUBTREE.union(UNBOUNDED), Listed("none"), is_any_element),
    ),
    ("border-image-source", &[], Unsupported(UNBOUNDED, Listed("none"), is_any_element)),
    ("border-image-slice", &[], Unsupported(SUBTREE.union(COVER), Listed("100%|1|2|3|4|5|10|20|30"), is_any_element)),
    ("border-image-width", &[], Unsupported(SUBTREE.union(COVER), Listed("1"), is_any_element)),
    ("border-image-outset", &[], Unsupported(COVER, Listed("0"), is_any_element)),
    (
        "corner-block-end-shape corner-block-start-shape corner-bottom-left-shape corner-bottom-right-shape \
         corner-bottom-shape corner-end-end-shape corner-end-start-shape corner-inline-end-shape \
         corner-inline-start-shape corner-left-shape corner-right-shape corner-shape corner-start-end-shape \
         corner-start-start-shape corner-top-left-shape corner-top-right-shape corner-top-shape",
        &[],
        Unsupported(SUBTREE.union(UNBOUNDED), Listed("round|squircle|square"), has_corner_radius),
    ),
    (
        "~column-rule ~column-rule-style row-rule row-rule-style rule rule-style",
        &[],
        Unsupported(UNBOUNDED, Parsed(parse_absent_rule), is_any_element),
    ),
    (
        "-webkit-box-reflect",
        &[],
        Unsupported(COVER.union(UNBOUNDED), Parsed(|_, _| value::reject_value()), is_any_element),
    ),
    ("^empty-cells", &[], Unsupported(UNBOUNDED, Listed("show"), is_any_element)),
    ("view-transition-name", &[], Unsupported(UNBOUNDED, Listed("none"), is_any_element)),
    ("transform-box", &[], Unsupported(SUBTREE.union(UNBOUNDED), Listed("view-box"), Style::is_transformed)),
    (
        "-webkit-transform-origin-x -webkit-transform-origin-y -webkit-transform-origin-z",
        &[],
        Unsupported(SUBTREE.union(UNBOUNDED), Never, Style::is_transformed),
    ),
    ("~perspective-origin", &[], Unsupported(SUBTREE.union(UNBOUNDED), Parsed(parse_inner_origin), has_perspective)),
    (
        "-webkit-perspective-origin-x -webkit-perspective-origin-y",
        &[],
        Unsupported(SUBTREE.union(UNBOUNDED), Never, has_perspective),
    ),
    // Unsupported properties of SVG.
    ("x y cx cy r rx ry d", &[], Unsupported(COVER.union(UNBOUNDED), Never, is_any_element)),
    (
        "^marker ^marker-start ^marker-mid ^marker-end vector-effect",
        &[],
        Unsupported(UNBOUNDED, Listed("none"), is_any_element),
    ),
    ("^fill-rule", &[], Unsupported(UNBOUNDED, Listed("nonzero"), is_any_element)),
    ("^stroke-dasharray", &[], Unsupported(OWN_TEXT.union(UNBOUNDED), Listed("none"), has_stroke)),
    ("^stroke-linecap", &[], Unsupported(UNBOUNDED, Listed("butt"), has_wide_stroke)),
    ("^stroke-linejoin", &[], Unsupported(UNBOUNDED, Listed("miter|round|bevel"), has_wide_stroke)),
    ("^stroke-miterlimit", &[], Unsupported(UNBOUNDED, Listed("4|10"), has_stroke)),
    // Unsupported properties of animations.
    ("animation-trigger", &[], Unsupported(SUBTREE.union(UNBOUNDED), Listed("none"), has_animation)),
    (
        "animation-range animation-range-start animation-range-end",
        &[],
        NoVisibilityEffect("needs `animation-timeline`"),
    ),
];
