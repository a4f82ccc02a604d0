//! Classifies every HTML, SVG and MathML element and attribute by its effect on visibility.
//!
//! Chromium ignores unknown HTML elements and attributes, so they have no effect. SVG and MathML use allowlists.

use html5ever::{LocalName, local_name};

use super::svg;
use crate::certainty::Support::{NoVisibilityEffect, Supported, Unsupported};
use crate::certainty::{EffectScopes, Support};
use crate::css::hints::{self, is_single_value, parse_non_negative_integer};
use crate::dom::{Element, Namespace};
use crate::layout::attributes::{parse_aspect_ratio_mode, parse_svg_length, parse_svg_transform, parse_view_box};

/// The element may paint anything, anywhere in its `<svg>` or `<math>`.
pub const UNKNOWN_PAINTING: EffectScopes = EffectScopes::SUBTREE.union(EffectScopes::COVER);
/// A larger `cellpadding`, in pixels, moves text by more than a line.
const MAX_IGNORED_CELL_PADDING: u32 = 20;
/// MathML spacing up to this many pixels moves text by about one word.
const MAX_SMALL_MATH_SPACING: f32 = 40.0;
/// The `scrollamount` values, in pixels for each step, at which a `<marquee>` is legible.
const LEGIBLE_SCROLL_AMOUNTS: std::ops::RangeInclusive<u32> = 2..=20;

const IGNORED_BY_CHROMIUM: Support = NoVisibilityEffect("Chromium does not implement it");
const METADATA: Support = NoVisibilityEffect("it is metadata for scripts, forms, links or assistive technology");
const INTERACTION: Support = NoVisibilityEffect("it only affects the response to user input");

/// Returns the combined scopes of `element` and its attributes.
pub fn compute_unsupported_scopes(element: &Element) -> EffectScopes {
    let get_scopes = |support| if let Unsupported(scopes) = support { scopes } else { EffectScopes::empty() };
    element.attributes.iter().fold(get_scopes(classify_element(element)), |scopes, attribute| {
        let (name, value) = (&attribute.name.local, &*attribute.value);
        scopes
            | get_scopes(match element.namespace {
                Namespace::Html => classify_html_attribute(element, name, value),
                Namespace::Svg => classify_svg_attribute(element, name, value.trim_ascii()),
                Namespace::MathMl => classify_math_attribute(element, name, value.trim_ascii()),
            })
    })
}

/// Returns the scopes of the attributes that can move or extend the box of the `<svg>` `element`, which has no text.
pub fn compute_svg_box_scopes(element: &Element) -> EffectScopes {
    let is_supported = element.attributes.iter().all(|attribute| match &*attribute.name.local {
        "transform" => parse_svg_transform(attribute.value.trim_ascii()).is_some(),
        "transform-origin" => false,
        name => !hints::is_svg_presentation_attribute(name) || is_single_value(&attribute.value),
    });
    if is_supported { EffectScopes::empty() } else { EffectScopes::UNBOUNDED }
}

fn require_support(is_supported: bool, scopes: EffectScopes) -> Support {
    if is_supported { Supported } else { Unsupported(scopes) }
}

#[inline]
fn classify_element(element: &Element) -> Support {
    match element.namespace {
        Namespace::Html => classify_html_element(&element.name),
        Namespace::Svg => classify_svg_element(&element.name),
        Namespace::MathMl => classify_math_element(&element.name),
    }
}

/// Whether `name` is a browser-drawn control or frame whose children are fallback content.
pub fn is_browser_widget(name: &str) -> bool {
    matches!(name, "geolocation" | "usermedia" | "camera" | "microphone" | "install" | "permission" | "fencedframe")
}

#[inline]
#[rustfmt::skip]
fn classify_html_element(name: &LocalName) -> Support {
    match *name {
        _ if is_named!(*name,
            "a" | "address" | "area" | "article" | "aside" | "audio" | "base" | "basefont" | "bdi" | "big"
            | "blockquote" | "body" | "br" | "button" | "canvas" | "caption" | "center" | "code" | "col" | "colgroup"
            | "datalist" | "dd" | "del" | "details" | "dialog" | "dir" | "div" | "dl" | "dt" | "embed" | "fieldset"
            | "figcaption" | "figure" | "font" | "footer" | "form" | "frame" | "frameset" | "h1" | "h2" | "h3" | "h4"
            | "h5" | "h6" | "head" | "header" | "hgroup" | "hr" | "html" | "iframe" | "img" | "input" | "kbd" | "legend"
            | "li" | "link" | "listing" | "main" | "mark" | "menu" | "meta" | "meter" | "nav" | "nobr"
            | "noembed" | "noframes" | "noscript" | "ol" | "p" | "param"
            | "plaintext" | "pre" | "progress" | "rp" | "ruby" | "s" | "samp" | "script" | "search" | "section"
            | "select" | "slot" | "small" | "strike" | "style" | "sub" | "summary" | "sup" | "table" | "tbody" | "td"
            | "template" | "textarea" | "tfoot" | "th" | "thead" | "title" | "tr" | "tt" | "ul" | "video" | "xmp"
        ) => Supported,
        _ if is_named!(*name,
            "abbr" | "acronym" | "b" | "cite" | "data" | "dfn" | "em" | "i" | "ins" | "label" | "map" | "output"
            | "picture" | "q" | "rb" | "rtc" | "source" | "span" | "strong" | "time" | "track" | "u" | "var" | "wbr"
        ) => NoVisibilityEffect("it is an inline box with at most a font style, an underline or quotation marks"),
        // An annotation is laid out above its base, and an override reverses the order of the letters.
        local_name!("rt") | local_name!("bdo") => Unsupported(EffectScopes::LAYOUT),
        // Its text may take any time to scroll into view.
        local_name!("marquee") => Unsupported(EffectScopes::UNBOUNDED),
        // Chromium gives it a label and a minimum height, even if it is empty. A drop-down box has no such frames.
        local_name!("optgroup") | local_name!("option") => Unsupported(EffectScopes::UNBOUNDED),
        // Its box depends on whether it displays its fallback content.
        local_name!("object") => Unsupported(EffectScopes::UNBOUNDED),
        // Chromium replaces its children with those of the selected option.
        local_name!("selectedcontent") => Unsupported(EffectScopes::SUBTREE),
        _ if is_browser_widget(name) => Supported,
        _ => IGNORED_BY_CHROMIUM,
    }
}

#[inline]
#[rustfmt::skip]
fn classify_html_attribute(element: &Element, name: &LocalName, value: &str) -> Support {
    match *name {
        local_name!("cellpadding") => require_support(
            parse_non_negative_integer(value).is_none_or(|padding| padding <= MAX_IGNORED_CELL_PADDING),
            EffectScopes::LAYOUT,
        ),
        // The browsing history determines whether `link` or `vlink` applies.
        local_name!("link") | local_name!("vlink") if element.name == local_name!("body") => require_support(
            element.get_attribute(&local_name!("link")) == element.get_attribute(&local_name!("vlink")),
            EffectScopes::UNBOUNDED,
        ),
        local_name!("face") if element.name == local_name!("font") => require_support(is_single_value(value), EffectScopes::UNBOUNDED),
        _ if is_named!(*name, "loop" | "scrolldelay" | "direction") && element.name == local_name!("marquee") => {
            classify_marquee_attribute(name, value)
        }
        _ if is_named!(*name,
            "align" | "autofocus" | "background" | "bgcolor" | "border" | "cellspacing" | "checked" | "class" | "clear"
            | "color" | "cols" | "colspan" | "command" | "commandfor" | "content" | "controls" | "data" | "dir"
            | "disabled" | "frameborder" | "height" | "hidden" | "href" | "hspace" | "http-equiv" | "id" | "inert"
            | "label" | "lang" | "marginheight" | "marginwidth" | "media" | "multiple" | "name" | "nomodule"
            | "nowrap" | "open" | "exportparts" | "popover" | "popovertarget" | "popovertargetaction" | "rel"
            | "rows" | "rowspan" | "scrolling" | "selected" | "shadowrootmode" | "shadowrootslotassignment" | "size"
            | "slot" | "span" | "src" | "srcdoc" | "style" | "tabindex" | "text" | "type" | "value" | "vspace" | "width"
            | "wrap"
        ) => Supported,
        _ if is_named!(*name,
            "abbr" | "accept" | "accept-charset" | "action" | "allow" | "allowfullscreen" | "as" | "async" | "blocking"
            | "charset" | "cite" | "crossorigin" | "datetime" | "decoding" | "defer" | "dirname" | "download"
            | "enctype" | "fetchpriority" | "for" | "form" | "formaction" | "formenctype" | "formmethod"
            | "formnovalidate" | "formtarget" | "headers" | "hreflang" | "integrity" | "itemid" | "itemprop" | "itemref"
            | "itemscope" | "itemtype" | "loading" | "method" | "nonce" | "novalidate" | "ping" | "preload"
            | "referrerpolicy" | "role" | "sandbox" | "scope" | "target" | "translate"
        ) => METADATA,
        _ if is_named!(*name,
            "accesskey" | "alink" | "autocomplete" | "contenteditable" | "coords" | "draggable" | "inputmode" | "ismap"
            | "list" | "max" | "maxlength" | "min" | "minlength" | "pattern" | "readonly" | "required" | "shape"
            | "spellcheck" | "step" | "usemap"
        ) => INTERACTION,
        _ if is_named!(*name,
            "alt" | "autoplay" | "high" | "loop" | "low" | "muted" | "optimum" | "placeholder" | "poster" | "sizes"
            | "srcset" | "title"
        ) => NoVisibilityEffect("it changes the content of a replaced element or a tooltip, which is not output"),
        _ if is_named!(*name, "frame" | "noshade" | "reversed" | "rules" | "start") => {
            NoVisibilityEffect("it changes a thin line or a list marker")
        }
        local_name!("valign") => NoVisibilityEffect("it moves content inside a cell, which grows to contain it"),
        _ if element.name == local_name!("marquee") => classify_marquee_attribute(name, value),
        _ => IGNORED_BY_CHROMIUM,
    }
}

/// A `<marquee>` that stops, or moves too slowly or too fast, does not show its text.
fn classify_marquee_attribute(name: &str, value: &str) -> Support {
    let is_supported = match name {
        "scrollamount" => {
            parse_non_negative_integer(value).is_none_or(|amount| LEGIBLE_SCROLL_AMOUNTS.contains(&amount))
        }
        "behavior" => value.eq_ignore_ascii_case("scroll"),
        "direction" => ["left", "right"].iter().any(|direction| value.eq_ignore_ascii_case(direction)),
        "loop" | "scrolldelay" | "truespeed" => false,
        _ => return IGNORED_BY_CHROMIUM,
    };
    require_support(is_supported, EffectScopes::SUBTREE)
}

#[rustfmt::skip]
fn classify_svg_element(name: &LocalName) -> Support {
    match *name {
        _ if is_named!(*name,
            "a" | "foreignObject" | "g" | "line" | "path" | "polygon" | "polyline" | "rect" | "svg" | "switch" | "text"
            | "tspan"
        ) => Supported,
        // The path is not styled, and each word is positioned as a whole.
        local_name!("textPath") => Unsupported(EffectScopes::UNBOUNDED),
        // They are approximated by rectangles.
        local_name!("circle") | local_name!("ellipse") => Unsupported(EffectScopes::UNBOUNDED),
        // The area that they cover is estimated.
        local_name!("use") | local_name!("image") => Unsupported(EffectScopes::UNBOUNDED),
        _ => NoVisibilityEffect("it is never rendered directly, and a reference to it or an animation has its own scope"),
    }
}

#[rustfmt::skip]
fn classify_svg_attribute(element: &Element, name: &LocalName, value: &str) -> Support {
    let is_supported = match &**name {
        // They remove parts of a shape, which may be the background of a text.
        "rx" | "ry" if value != "0" && element.name == local_name!("rect") => return Unsupported(EffectScopes::UNBOUNDED),
        "fill-rule" => return require_support(value == "nonzero", EffectScopes::UNBOUNDED),
        "fill" | "stroke" if svg::is_paint_reference(value) && is_single_value(value) => return Unsupported(EffectScopes::UNBOUNDED),
        "x" | "y" | "dx" | "dy" | "cx" | "cy" | "r" | "rx" | "ry" | "x1" | "y1" | "x2" | "y2" | "startOffset"
        | "textLength" => parse_svg_length(value, 1.0, 1.0).is_some(),
        "width" | "height" => value == "auto" || parse_svg_length(value, 1.0, 1.0).is_some_and(|length| length >= 0.0),
        "viewBox" => parse_view_box(element).is_some(),
        "preserveAspectRatio" => parse_aspect_ratio_mode(value).is_some(),
        "transform" => parse_svg_transform(value).is_some(),
        "dominant-baseline" | "alignment-baseline" | "lengthAdjust" | "d" | "points" | "href" | "id" | "class"
        | "style" | "space" | "lang" | "systemLanguage" | "requiredExtensions" | "autofocus" => true,
        "baseline-shift" => matches!(value, "0" | "baseline" | "sub" | "super"),
        "rotate" => value == "0",
        "marker-start" | "marker-mid" | "marker-end" if svg::is_svg_shape(element) || element.name == local_name!("line") => {
            return require_support(value == "none", EffectScopes::UNBOUNDED);
        }
        "marker-start" | "marker-mid" | "marker-end" | "vector-effect" => value == "none",
        "transform-origin" | "clip" | "mask-type" | "method" | "path" | "side" | "spacing" => false,
        "writing-mode" => matches!(value, "lr" | "lr-tb" | "horizontal-tb"),
        "unicode-bidi" => matches!(value, "normal" | "embed" | "isolate"),
        "stroke-dasharray" => return require_support(value == "none", EffectScopes::UNBOUNDED),
        name if hints::is_svg_presentation_attribute(name) => is_single_value(value),
        "clip-rule" | "color-interpolation" | "color-interpolation-filters" | "color-rendering"
        | "font-stretch" | "font-style" | "font-variant" | "font-weight" | "image-rendering" | "pathLength"
        | "shape-rendering" | "stroke-dashoffset" | "stroke-linecap" | "stroke-linejoin"
        | "stroke-miterlimit" | "text-rendering" => {
            return NoVisibilityEffect("it changes details of a glyph, or of a stroke, which has its own scope");
        }
        "cursor" | "pointer-events" | "tabindex" | "target" | "zoomAndPan" => return INTERACTION,
        "crossorigin" | "download" | "rel" | "role" | "title" | "type" | "xlink" | "xmlns" => return METADATA,
        "alt" | "baseProfile" | "enable-background" | "focusable" | "hidden" | "name" | "requiredFeatures"
        | "version" => return IGNORED_BY_CHROMIUM,
        // Diagram editors add attributes of their own.
        name => return classify_unlisted_attribute(name, EffectScopes::UNBOUNDED),
    };
    require_support(is_supported, UNKNOWN_PAINTING)
}

/// Classifies an SVG or MathML attribute that no allowlist contains.
fn classify_unlisted_attribute(name: &str, scopes: EffectScopes) -> Support {
    let is_custom = ["data-", "aria-", "on", "_ng", "ng-"].iter().any(|prefix| name.starts_with(prefix));
    if is_custom || name.contains(':') { METADATA } else { Unsupported(scopes) }
}

#[rustfmt::skip]
fn classify_math_element(name: &LocalName) -> Support {
    match *name {
        _ if is_named!(*name,
            "maction" | "math" | "menclose" | "merror" | "mfenced" | "mi" | "mmultiscripts" | "mn" | "mo" | "mpadded"
            | "mphantom" | "mprescripts" | "mroot" | "mrow" | "ms" | "mspace" | "msqrt" | "mstyle" | "msub" | "msubsup"
            | "msup" | "mtd" | "mtext" | "mtr" | "none" | "semantics"
        ) => Supported,
        // They stack their children, which are laid out in one line here.
        _ if is_named!(*name, "mfrac" | "mover" | "mtable" | "munder" | "munderover") => {
            Unsupported(EffectScopes::LAYOUT)
        }
        _ => Unsupported(EffectScopes::SUBTREE),
    }
}

#[rustfmt::skip]
fn classify_math_attribute(element: &Element, name: &LocalName, value: &str) -> Support {
    let is_supported = match &**name {
        "width" | "height" | "depth" | "lspace" | "rspace" | "voffset" | "minsize" | "maxsize" | "linethickness" => {
            let length = parse_svg_length(value, f32::INFINITY, crate::css::value::MEDIUM_FONT_SIZE);
            let is_small = length.map_or(value.ends_with("mathspace"), |length| length.abs() <= MAX_SMALL_MATH_SPACING);
            if is_small && element.name != local_name!("mpadded") {
                return require_support(length == Some(0.0), EffectScopes::LAYOUT);
            }
            false
        }
        "scriptlevel" => value == "0",
        // The cascade would accept a hexadecimal color without `#`.
        "mathcolor" | "mathbackground" => is_single_value(value) && !value.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "mathsize" => is_single_value(value) && !value.contains('('),
        "autofocus" | "class" | "dir" | "display" | "id" | "style" => true,
        "accent" | "accentunder" | "columnspan" | "displaystyle" | "fence" | "form" | "largeop" | "mathvariant"
        | "movablelimits" | "rowspan" | "separator" | "stretchy" | "symmetric" => {
            return NoVisibilityEffect("it changes the form or the spacing of a symbol");
        }
        "alttext" | "encoding" | "href" | "intent" | "arg" | "lang" | "role" | "tabindex" | "title" | "xmlns" => {
            return METADATA;
        }
        "actiontype" | "close" | "columnalign" | "columnlines" | "columnspacing" | "notation" | "open" | "overflow"
        | "rowalign" | "rowlines" | "rowspacing" | "selection" | "separators" => return IGNORED_BY_CHROMIUM,
        name => return classify_unlisted_attribute(name, UNKNOWN_PAINTING),
    };
    require_support(is_supported, UNKNOWN_PAINTING)
}
