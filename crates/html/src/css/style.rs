//! The computed style of an element, limited to the properties that affect visibility.

use std::ops::Deref;

use cssparser::Parser;

use super::longhand_set::LonghandSet;
use super::value::animation::{self, AnimationDirection, AnimationFillMode, Easing};
use super::value::background::{self, Image, PaintingArea, Repeat};
use super::value::box_model::{
    self, Containment, ContentVisibility, Display, Float, Overflow, Position, ScrollbarWidth, Size, Visibility,
};
use super::value::color::{self, Paint};
use super::value::compositing::{self, MaskBox, MaskComposite, MaskMode, WillChange};
use super::value::effect::{self, BlendMode, Filter, Shadow};
use super::value::flex::{self, Align, FlexDirection};
use super::value::font::Font;
use super::value::fragmentation::{self, ListStyleType, OverflowWrap, TabSize, TextTransform, WordBreak};
use super::value::grid::{self, GridAutoFlow, GridLine, TrackListItem, TrackSize};
use super::value::math::{self, Length};
use super::value::parsing::parse_boolean;
use super::value::shape::{self, CornerRadius, Shape};
use super::value::text::{self, ContentItem, LineHeight, TextAlign, WhiteSpaceCollapse};
use super::value::transform::{self, TransformOperation};
use super::value::{MEDIUM_FONT_SIZE, ParseContext, ParseResult, Rgba, SharedList};
use crate::certainty::EffectScopes;
use crate::geometry::{SideOffsets2D, Size2D};

/// Content with a lower opacity or color alpha counts as hidden, whatever its background.
pub const MIN_VISIBLE_ALPHA: f32 = 0.1;
/// Text with a smaller font size, in pixels, is illegible.
pub const MIN_FONT_SIZE: f32 = 6.0;
/// A clipping box up to this many pixels high shows none of its content.
const MAX_COLLAPSED_HEIGHT: f32 = 1.0;

/// Each entry lists a longhand's variant, field, type, initial value and parser.
macro_rules! define_longhands {
    (
        inherited { $($inherited:ident $inherited_field:ident: $inherited_type:ty = $inherited_initial:expr, $inherited_parse:expr;)* }
        reset { $($reset:ident $reset_field:ident: $reset_type:ty = $reset_initial:expr, $reset_parse:expr;)* }
    ) => {
        #[derive(Clone, PartialEq)]
        pub struct InheritedStyle {
            $(pub $inherited_field: $inherited_type,)*
            pub propagated_style: PropagatedStyle,
        }

        #[derive(Clone)]
        pub struct Style {
            pub inherited: InheritedStyle,
            $(pub $reset_field: $reset_type,)*
            /// The text that winning declarations with an unsupported property or value could hide.
            pub unsupported_scopes: EffectScopes,
            /// The value of `display` before blockification.
            pub original_display: Display,
            /// Whether the children are flex or grid items, of this box or, with `display: contents`, of an ancestor.
            pub has_blockified_children: bool,
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Longhand {
            $($inherited,)*
            $($reset,)*
        }

        #[derive(Clone)]
        pub enum Value {
            $($inherited($inherited_type),)*
            $($reset($reset_type),)*
        }

        impl Longhand {
            pub const ALL: &[Self] = &[$(Self::$inherited,)* $(Self::$reset,)*];
            pub const COMPUTED: LonghandSet = LonghandSet::from_longhands(Self::ALL);
            pub const INHERITED: LonghandSet = LonghandSet::from_longhands(&[$(Self::$inherited),*]);

            pub fn parse(self, input: &mut Parser, context: &ParseContext) -> ParseResult<Value> {
                fn call_parser<T>(parse: fn(&mut Parser, &ParseContext) -> ParseResult<T>, input: &mut Parser, context: &ParseContext) -> ParseResult<T> {
                    parse(input, context)
                }
                match self {
                    $(Self::$inherited => call_parser($inherited_parse, input, context).map(Value::$inherited),)*
                    $(Self::$reset => call_parser($reset_parse, input, context).map(Value::$reset),)*
                }
            }
        }

        impl Value {
            pub fn get_longhand(&self) -> Longhand {
                match self {
                    $(Self::$inherited(_) => Longhand::$inherited,)*
                    $(Self::$reset(_) => Longhand::$reset,)*
                }
            }
        }

        impl Style {
            pub const INITIAL: Self = Self::from_inherited(InheritedStyle {
                $($inherited_field: $inherited_initial,)*
                propagated_style: PropagatedStyle { variable_scope: None, container_index: None, has_line_through: false, has_obscuring_line_through: false, first_line: None, unsupported_properties: LonghandSet::EMPTY },
            });

            pub const fn from_inherited(inherited: InheritedStyle) -> Self {
                Self { inherited, $($reset_field: $reset_initial,)* unsupported_scopes: EffectScopes::empty(), original_display: Display::Inline, has_blockified_children: false }
            }

            pub fn set_value(&mut self, value: Value) {
                match value {
                    $(Value::$inherited(value) => self.inherited.$inherited_field = value,)*
                    $(Value::$reset(value) => self.$reset_field = value,)*
                }
            }

            pub fn copy_longhand(&mut self, longhand: Longhand, source: &Self) {
                match longhand {
                    $(Longhand::$inherited => self.inherited.$inherited_field.clone_from(&source.inherited.$inherited_field),)*
                    $(Longhand::$reset => self.$reset_field.clone_from(&source.$reset_field),)*
                }
            }
        }
    };
}

define_longhands! {
    inherited {
        ColorScheme is_dark_scheme: bool = false, text::parse_color_scheme;
        Direction is_right_to_left: bool = false, text::parse_direction;
        FontSize font_size: f32 = MEDIUM_FONT_SIZE, text::parse_font_size;
        Color color: Rgba = Rgba::BLACK, color::parse_color;
        LineHeight line_height: LineHeight = LineHeight::NORMAL, LineHeight::parse;
        FontSizeAdjust font_scale: f32 = 1.0, text::parse_font_size_adjust;
        Font font: Font = Font::Serif, Font::parse;
        Visibility visibility: Visibility = Visibility::Visible, Visibility::parse;
        TextFillColor text_fill_color: Paint = None, color::parse_paint;
        TextStrokeWidth text_stroke_width: f32 = 0.0, box_model::parse_line_width;
        TextStrokeColor text_stroke_color: Paint = None, color::parse_paint;
        PaintOrder is_stroke_under_fill: bool = false, text::parse_paint_order;
        TextShadow text_shadows: SharedList<Shadow> = None, effect::parse_text_shadows;
        TextSecurity has_text_security: bool = false, text::parse_text_security;
        LetterSpacing letter_spacing: f32 = 0.0, text::parse_spacing;
        WordSpacing word_spacing: f32 = 0.0, text::parse_spacing;
        TextIndent text_indent: Length = Length::ZERO, text::parse_text_indent;
        TextAlign text_align: TextAlign = TextAlign::Start, TextAlign::parse;
        WhiteSpaceCollapse white_space_collapse: WhiteSpaceCollapse = WhiteSpaceCollapse::Collapse, WhiteSpaceCollapse::parse;
        BorderSpacing border_spacing: Size2D = Size2D::new(0.0, 0.0), box_model::parse_border_spacing;
        TextWrap can_wrap: bool = true, text::parse_text_wrap_mode;
        Fill fill: Paint = Some(Rgba::BLACK), color::parse_svg_paint;
        FillOpacity fill_opacity: f32 = 1.0, effect::parse_opacity;
        Stroke stroke: Paint = Some(Rgba::TRANSPARENT), color::parse_svg_paint;
        StrokeOpacity stroke_opacity: f32 = 1.0, effect::parse_opacity;
        TextAnchor text_anchor: f32 = 0.0, text::parse_text_anchor;
        StrokeWidth stroke_width: Length = Length::from_pixels(1.0), box_model::parse_stroke_width;
        PointerEvents has_pointer_events: bool = true, box_model::parse_pointer_events;
        Interactivity is_inert: bool = false, |input, _| parse_boolean(input, "auto", "inert");
        TabSize tab_size: TabSize = TabSize::INITIAL, TabSize::parse;
        TextAlignLast text_align_last: Option<TextAlign> = None, text::parse_text_align_last;
        TextTransform text_transform: TextTransform = TextTransform::None, TextTransform::parse;
        WordBreak word_break: WordBreak = WordBreak::Normal, WordBreak::parse;
        OverflowWrap overflow_wrap: OverflowWrap = OverflowWrap::Normal, OverflowWrap::parse;
        CaptionSide is_caption_at_bottom: bool = false, |input, _| parse_boolean(input, "top", "bottom");
        BorderCollapse has_collapsed_borders: bool = false, |input, _| parse_boolean(input, "separate", "collapse");
        ListStylePosition is_marker_inside: bool = false, |input, _| parse_boolean(input, "outside", "inside");
        ListStyleImage has_marker_image: bool = false, |input, context| Ok(background::parse_image(input, context)?.is_some());
        ListStyleType list_style_type: ListStyleType = ListStyleType::Bullet, ListStyleType::parse;
    }
    reset {
        Display display: Display = Display::Inline, box_model::parse_display;
        Position position: Position = Position::Static, Position::parse;
        Float float: Float = Float::None, Float::parse;
        Clear has_clear: bool = false, box_model::parse_clear;
        ZIndex z_index: Option<i32> = None, box_model::parse_z_index;
        Top top: Option<Length> = None, box_model::parse_length_or_auto;
        Right right: Option<Length> = None, box_model::parse_length_or_auto;
        Bottom bottom: Option<Length> = None, box_model::parse_length_or_auto;
        Left left: Option<Length> = None, box_model::parse_length_or_auto;
        Width width: Size = Size::Auto, box_model::parse_size;
        Height height: Size = Size::Auto, box_model::parse_size;
        MinWidth min_width: Size = Size::Auto, box_model::parse_size;
        MinHeight min_height: Size = Size::Auto, box_model::parse_size;
        MaxWidth max_width: Size = Size::Auto, box_model::parse_max_size;
        MaxHeight max_height: Size = Size::Auto, box_model::parse_max_size;
        AspectRatio aspect_ratio: Option<f32> = None, box_model::parse_aspect_ratio;
        BoxSizing is_border_box: bool = false, box_model::parse_box_sizing;
        MarginTop margin_top: Option<Length> = Some(Length::ZERO), box_model::parse_length_or_auto;
        MarginRight margin_right: Option<Length> = Some(Length::ZERO), box_model::parse_length_or_auto;
        MarginBottom margin_bottom: Option<Length> = Some(Length::ZERO), box_model::parse_length_or_auto;
        MarginLeft margin_left: Option<Length> = Some(Length::ZERO), box_model::parse_length_or_auto;
        PaddingTop padding_top: Length = Length::ZERO, math::parse_non_negative_length;
        PaddingRight padding_right: Length = Length::ZERO, math::parse_non_negative_length;
        PaddingBottom padding_bottom: Length = Length::ZERO, math::parse_non_negative_length;
        PaddingLeft padding_left: Length = Length::ZERO, math::parse_non_negative_length;
        BorderTop border_top: f32 = box_model::MEDIUM_LINE_WIDTH, box_model::parse_line_width;
        BorderRight border_right: f32 = box_model::MEDIUM_LINE_WIDTH, box_model::parse_line_width;
        BorderBottom border_bottom: f32 = box_model::MEDIUM_LINE_WIDTH, box_model::parse_line_width;
        BorderLeft border_left: f32 = box_model::MEDIUM_LINE_WIDTH, box_model::parse_line_width;
        BorderTopStyle has_border_top: bool = false, box_model::parse_line_style;
        BorderRightStyle has_border_right: bool = false, box_model::parse_line_style;
        BorderBottomStyle has_border_bottom: bool = false, box_model::parse_line_style;
        BorderLeftStyle has_border_left: bool = false, box_model::parse_line_style;
        BorderTopColor border_top_color: Paint = None, color::parse_paint;
        BorderRightColor border_right_color: Paint = None, color::parse_paint;
        BorderBottomColor border_bottom_color: Paint = None, color::parse_paint;
        BorderLeftColor border_left_color: Paint = None, color::parse_paint;
        BorderTopLeftRadius border_top_left_radius: CornerRadius = shape::SQUARE_CORNER, shape::parse_corner_radius;
        BorderTopRightRadius border_top_right_radius: CornerRadius = shape::SQUARE_CORNER, shape::parse_corner_radius;
        BorderBottomRightRadius border_bottom_right_radius: CornerRadius = shape::SQUARE_CORNER, shape::parse_corner_radius;
        BorderBottomLeftRadius border_bottom_left_radius: CornerRadius = shape::SQUARE_CORNER, shape::parse_corner_radius;
        BorderImage has_border_image_fill: bool = false, background::parse_border_image;
        OutlineWidth outline_width: f32 = box_model::MEDIUM_LINE_WIDTH, box_model::parse_line_width;
        OutlineStyle has_outline: bool = false, box_model::parse_outline_style;
        OutlineColor outline_color: Paint = None, color::parse_paint;
        OutlineOffset outline_offset: f32 = 0.0, math::parse_pixels;
        BoxShadow box_shadows: SharedList<Shadow> = None, effect::parse_box_shadows;
        OverflowX overflow_x: Overflow = Overflow::Visible, Overflow::parse;
        OverflowY overflow_y: Overflow = Overflow::Visible, Overflow::parse;
        Clip clip: Option<Shape> = None, shape::parse_clip;
        ClipPath clip_path: Option<Shape> = None, shape::parse_clip_path;
        LineClamp line_clamp: Option<i32> = None, text::parse_line_clamp;
        Contain contain: Containment = Containment::NONE, Containment::parse;
        ContainerType container_type: Containment = Containment::NONE, Containment::parse_container_type;
        ContainerName container_names: SharedList<Box<str>> = None, box_model::parse_container_names;
        ContentVisibility content_visibility: ContentVisibility = ContentVisibility::Visible, ContentVisibility::parse;
        Opacity opacity: f32 = 1.0, effect::parse_opacity;
        Filter filters: SharedList<Filter> = None, effect::parse_filters;
        BackdropFilter backdrop_filters: SharedList<Filter> = None, effect::parse_filters;
        BlendMode blend: BlendMode = BlendMode::Normal, effect::parse_blend_mode;
        MaskImage mask: SharedList<Image> = None, background::parse_images;
        MaskSize mask_sizes: SharedList<background::Size> = None, background::parse_sizes;
        MaskPosition mask_positions: SharedList<shape::Position> = None, background::parse_positions;
        MaskRepeat mask_repeats: SharedList<Repeat> = None, background::parse_repeats;
        MaskComposite mask_composites: SharedList<MaskComposite> = None, |input, context| compositing::parse_layer_list(input, context, MaskComposite::parse, MaskComposite::Add);
        MaskMode mask_modes: SharedList<MaskMode> = None, |input, context| compositing::parse_layer_list(input, context, MaskMode::parse, MaskMode::Alpha);
        MaskOrigin mask_origins: SharedList<MaskBox> = None, |input, context| compositing::parse_layer_list(input, context, MaskBox::parse, MaskBox::Border);
        MaskClip mask_clips: SharedList<Option<MaskBox>> = None, |input, context| compositing::parse_layer_list(input, context, compositing::parse_mask_clip, Some(MaskBox::Border));
        Isolation is_isolated: bool = false, |input, _| parse_boolean(input, "auto", "isolate");
        WillChange will_change: WillChange = WillChange::AUTO, WillChange::parse;
        TransformStyle preserves_3d: bool = false, |input, _| parse_boolean(input, "flat", "preserve-3d");
        BackgroundColor background_color: Paint = Some(Rgba::TRANSPARENT), color::parse_paint;
        BackgroundImage background_image: SharedList<Image> = None, background::parse_images;
        BackgroundSize background_sizes: SharedList<background::Size> = None, background::parse_sizes;
        BackgroundPosition background_positions: SharedList<shape::Position> = None, background::parse_positions;
        BackgroundRepeat background_repeats: SharedList<Repeat> = None, background::parse_repeats;
        BackgroundClip background_clip: PaintingArea = PaintingArea::BorderBox, background::parse_background_clip;
        Transform transform: SharedList<TransformOperation> = None, transform::parse_transform;
        Translate translate: SharedList<TransformOperation> = None, transform::parse_translate;
        Rotate rotate: SharedList<TransformOperation> = None, transform::parse_rotate;
        Scale scale: SharedList<TransformOperation> = None, transform::parse_scale;
        TransformOrigin transform_origin: Option<shape::Position> = None, |input, context| shape::parse_transform_origin(input, context).map(Some);
        Perspective perspective: Option<f32> = None, transform::parse_perspective;
        BackfaceVisibility is_backface_visible: bool = true, box_model::parse_backface_visibility;
        OffsetPath has_offset_path: bool = false, box_model::parse_offset_path;
        Zoom zoom: f32 = 1.0, box_model::parse_zoom;
        FlexDirection flex_direction: FlexDirection = FlexDirection::Row, FlexDirection::parse;
        FlexWrap flex_wrap: taffy::FlexWrap = taffy::FlexWrap::NoWrap, flex::parse_flex_wrap;
        FlexGrow flex_grow: f32 = 0.0, flex::parse_flex_factor;
        FlexShrink flex_shrink: f32 = 1.0, flex::parse_flex_factor;
        FlexBasis flex_basis: Size = Size::Auto, flex::parse_flex_basis;
        JustifyContent justify_content: Align = Align::Stretch, flex::parse_justify_content;
        AlignContent align_content: Align = Align::Stretch, flex::parse_align_content;
        AlignItems align_items: Align = Align::Stretch, flex::parse_align_items;
        AlignSelf align_self: Align = Align::Auto, flex::parse_align_self;
        GridColumns grid_columns: SharedList<TrackListItem> = None, grid::parse_track_list;
        GridRows grid_rows: SharedList<TrackListItem> = None, grid::parse_track_list;
        GridAreas grid_areas: grid::TemplateAreas = None, grid::parse_template_areas;
        GridAutoFlow grid_auto_flow: GridAutoFlow = GridAutoFlow::ROW, GridAutoFlow::parse;
        GridAutoColumns grid_auto_columns: SharedList<TrackSize> = None, grid::parse_implicit_tracks;
        GridAutoRows grid_auto_rows: SharedList<TrackSize> = None, grid::parse_implicit_tracks;
        JustifyItems justify_items: Align = Align::Stretch, flex::parse_justify_items;
        JustifySelf justify_self: Align = Align::Auto, flex::parse_justify_self;
        ColumnCount column_count: Option<i32> = None, fragmentation::parse_column_count;
        ColumnWidth column_width: Option<f32> = None, fragmentation::parse_column_width;
        ColumnFill has_balanced_columns: bool = true, |input, _| parse_boolean(input, "auto", "balance");
        ContainIntrinsicWidth contain_intrinsic_width: Option<f32> = None, box_model::parse_intrinsic_size;
        ContainIntrinsicHeight contain_intrinsic_height: Option<f32> = None, box_model::parse_intrinsic_size;
        ScrollbarWidth scrollbar_width: ScrollbarWidth = ScrollbarWidth::Auto, ScrollbarWidth::parse;
        TextOverflow has_ellipsis: bool = false, fragmentation::parse_text_overflow;
        GridRow grid_row: GridLine = None, grid::parse_grid_line;
        GridRowEnd grid_row_end: GridLine = None, grid::parse_grid_line;
        GridColumn grid_column: GridLine = None, grid::parse_grid_line;
        GridColumnEnd grid_column_end: GridLine = None, grid::parse_grid_line;
        Content content: SharedList<ContentItem> = None, text::parse_content;
        TextDecoration declares_line_through: bool = false, text::parse_text_decoration_line;
        TextDecorationThickness has_thick_decoration: bool = false, text::parse_text_decoration_thickness;
        VerticalAlign baseline_shift: f32 = 0.0, text::parse_vertical_align;
        TableLayout is_fixed_table: bool = false, box_model::parse_table_layout;
        Order order: i32 = 0, math::parse_integer;
        RowGap row_gap: Option<Length> = None, flex::parse_gap;
        ColumnGap column_gap: Option<Length> = None, flex::parse_gap;
        AnimationName animation_names: SharedList<Box<str>> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_animation_name);
        AnimationDuration animation_durations: SharedList<f32> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_duration);
        AnimationDelay animation_delays: SharedList<f32> = None, |input, context| animation::parse_animation_list(input, context, math::parse_seconds);
        AnimationIterationCount animation_iteration_counts: SharedList<f32> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_iteration_count);
        AnimationDirection animation_directions: SharedList<AnimationDirection> = None, |input, context| animation::parse_animation_list(input, context, AnimationDirection::parse);
        AnimationFillMode animation_fill_modes: SharedList<AnimationFillMode> = None, |input, context| animation::parse_animation_list(input, context, AnimationFillMode::parse);
        AnimationPlayState animation_paused_states: SharedList<bool> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_play_state);
        AnimationTimingFunction animation_easings: SharedList<Easing> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_easing);
        AnimationTimeline animation_custom_timelines: SharedList<bool> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_timeline);
        AnimationComposition animation_additive_states: SharedList<bool> = None, |input, context| animation::parse_animation_list(input, context, animation::parse_composition);
    }
}

pub const BACKGROUND_LONGHANDS: &[Longhand] = {
    use Longhand::*;
    &[BackgroundColor, BackgroundImage, BackgroundSize, BackgroundPosition, BackgroundRepeat, BackgroundClip]
};

/// State that propagates to descendants but is not a CSS property.
#[derive(Clone, Copy, PartialEq)]
pub struct PropagatedStyle {
    /// Index of the nearest custom property scope.
    pub variable_scope: Option<u32>,
    /// Index of the nearest query container.
    pub container_index: Option<u32>,
    pub has_line_through: bool,
    /// Whether the line-through is thick enough to make the text illegible.
    pub has_obscuring_line_through: bool,
    /// The font size and color from `::first-line`.
    pub first_line: Option<(f32, Rgba)>,
    /// The unsupported properties whose declared or inherited value is not neutral.
    pub unsupported_properties: LonghandSet,
}

/// The used values of `overflow-x` and `overflow-y`.
#[derive(Clone, Copy)]
pub struct UsedOverflow {
    pub x: Overflow,
    pub y: Overflow,
}

impl UsedOverflow {
    pub fn is_visible(self) -> bool {
        self.x == Overflow::Visible && self.y == Overflow::Visible
    }
}

impl Deref for Style {
    type Target = InheritedStyle;

    fn deref(&self) -> &InheritedStyle {
        &self.inherited
    }
}

impl Style {
    pub fn resolve_paint(&self, paint: Paint) -> Rgba {
        paint.unwrap_or(self.color)
    }

    pub fn is_positioned(&self) -> bool {
        self.position != Position::Static
    }

    /// Converts the cascaded `display` to its computed value. <https://drafts.csswg.org/css-display-3/#transformations>
    pub fn compute_display(&mut self, parent: &Self) {
        let is_out_of_flow = self.float != Float::None || matches!(self.position, Position::Absolute | Position::Fixed);
        self.original_display = self.display;
        if is_out_of_flow || parent.has_blockified_children {
            self.display = self.display.blockify();
        }
        self.has_blockified_children = self.display.is_flex_or_grid_container()
            || (self.display == Display::Contents && parent.has_blockified_children);
    }

    /// Returns whether the children are laid out as table cells. A blockified row wraps its cells in an anonymous row.
    pub fn has_row_layout(&self) -> bool {
        self.original_display == Display::Row
    }

    pub fn is_multi_line_flex(&self) -> bool {
        self.flex_wrap != taffy::FlexWrap::NoWrap
    }

    /// Returns whether a block container with this style has columns.
    pub fn is_multi_column(&self) -> bool {
        (self.column_count.is_some() || self.column_width.is_some())
            && matches!(self.display, Display::Block | Display::FlowRoot | Display::InlineBlock | Display::Cell)
    }

    pub fn has_percentage_height(&self) -> bool {
        self.height.has_percentage() || self.min_height.has_percentage() || self.max_height.has_percentage()
    }

    pub fn is_transformed(&self) -> bool {
        self.transform.is_some() || self.translate.is_some() || self.rotate.is_some() || self.scale.is_some()
    }

    pub fn get_containment(&self) -> Containment {
        let implied_containment = match self.content_visibility {
            ContentVisibility::Visible => Containment::NONE,
            ContentVisibility::Auto | ContentVisibility::Hidden => Containment::LAYOUT.union(Containment::PAINT),
        };
        self.contain.union(self.container_type).union(implied_containment)
    }

    /// Returns whether the box is scrollable, by the user or by a script. Such a box may shrink below its content size.
    pub fn is_scroll_container(&self) -> bool {
        [self.overflow_x, self.overflow_y]
            .iter()
            .any(|overflow| matches!(overflow, Overflow::Hidden | Overflow::Scroll))
    }

    /// Returns the horizontal and vertical overflow. One axis cannot be `visible` if the other is `scroll` or `hidden`.
    pub fn get_used_overflow(&self) -> UsedOverflow {
        let [x, y] = [self.overflow_x, self.overflow_y].map(|overflow| match overflow {
            Overflow::Visible if self.is_scroll_container() => Overflow::Scroll,
            Overflow::Visible if self.get_containment().intersects(Containment::PAINT) => Overflow::Clip,
            overflow => overflow,
        });
        UsedOverflow { x, y }
    }

    /// Returns the used border widths, which are 0 where `border-style` is `none` or `hidden`.
    pub fn get_border_widths(&self) -> SideOffsets2D {
        let get_used_width = |is_drawn: bool, width: f32| if is_drawn { width } else { 0.0 };
        SideOffsets2D::new(
            get_used_width(self.has_border_top, self.border_top),
            get_used_width(self.has_border_right, self.border_right),
            get_used_width(self.has_border_bottom, self.border_bottom),
            get_used_width(self.has_border_left, self.border_left),
        )
    }

    /// Returns the border colors clockwise from the top.
    pub fn resolve_border_colors(&self) -> [Rgba; 4] {
        [self.border_top_color, self.border_right_color, self.border_bottom_color, self.border_left_color]
            .map(|paint| self.resolve_paint(paint))
    }

    /// Returns the corner radii clockwise from the top left, or `None` if none is large enough to clip a word.
    pub fn get_clipping_radii(&self) -> Option<[CornerRadius; 4]> {
        let radii = [
            self.border_top_left_radius,
            self.border_top_right_radius,
            self.border_bottom_right_radius,
            self.border_bottom_left_radius,
        ];
        shape::has_clipping_radius(&radii).then_some(radii)
    }

    /// Returns border plus padding for each side. Percentages resolve against `containing_width`.
    pub fn resolve_border_padding(&self, containing_width: f32) -> SideOffsets2D {
        if matches!(self.display, Display::RowGroup | Display::Row) {
            return SideOffsets2D::zero();
        }
        let [top, right, bottom, left] = [self.padding_top, self.padding_right, self.padding_bottom, self.padding_left]
            .map(|padding| padding.resolve_pixels(containing_width).max(0.0));
        self.get_border_widths() + SideOffsets2D::new(top, right, bottom, left)
    }

    /// Returns the margin for each side, treating `auto` as 0. Percentages resolve against `containing_width`.
    pub fn resolve_margins(&self, containing_width: f32) -> SideOffsets2D {
        if matches!(self.display, Display::RowGroup | Display::Row | Display::Cell) {
            return SideOffsets2D::zero();
        }
        let [top, right, bottom, left] = [self.margin_top, self.margin_right, self.margin_bottom, self.margin_left]
            .map(|margin| margin.map_or(0.0, |margin| margin.resolve_pixels(containing_width)));
        SideOffsets2D::new(top, right, bottom, left)
    }

    pub fn is_visible(&self) -> bool {
        self.visibility == Visibility::Visible
    }

    /// Returns whether `visibility: collapse` removes this table row, column or group, regardless of the styles of its
    /// cells.
    pub fn is_collapsed(&self) -> bool {
        self.visibility == Visibility::Collapse
            && matches!(self.display, Display::Row | Display::RowGroup | Display::Column)
    }

    /// Returns whether this style hides the element regardless of layout and other elements.
    pub fn is_hidden_by_style(&self) -> bool {
        let is_near_zero = |size: Size| size.resolve_pixels(None).is_some_and(|pixels| pixels <= MAX_COLLAPSED_HEIGHT);
        self.display == Display::None
            || !self.is_visible()
            || self.opacity < MIN_VISIBLE_ALPHA
            || self.content_visibility == ContentVisibility::Hidden
            || (self.overflow_y != Overflow::Visible && (is_near_zero(self.height) || is_near_zero(self.max_height)))
    }

    /// Returns the style that a collapsed panel would have after a script expands it.
    pub fn to_expanded(&self, parent: &Self) -> Self {
        let mut expanded_style = Self::from_inherited(self.inherited.clone());
        expanded_style.inherited.visibility = parent.visibility;
        expanded_style.display = if matches!(self.original_display, Display::None | Display::Inline) {
            Display::Block
        } else {
            self.original_display
        };
        expanded_style.compute_display(parent);
        for &longhand in BACKGROUND_LONGHANDS.iter().chain(&[Longhand::FlexDirection]) {
            expanded_style.copy_longhand(longhand, self);
        }
        expanded_style
    }
}
