//! Converts presentational hints, such as `bgcolor` and SVG's `fill`, to CSS declarations.

use std::fmt::Write;

use html5ever::{LocalName, local_name};

use crate::dom::{Element, Namespace};
use crate::layout::attributes::{parse_html_dimension, parse_svg_transform};

/// Appends the presentational hints of `element` to `output` as declarations.
pub fn write_presentational_hints(element: &Element, output: &mut String) {
    for attribute in &element.attributes {
        let (name, value) = (&attribute.name.local, &*attribute.value);
        let _infallible = match element.namespace {
            Namespace::Html => write_html_hint(element, name, value, output),
            Namespace::Svg => write_svg_hint(name, value.trim_ascii(), output),
            Namespace::MathMl => write_math_hint(element, name, value.trim_ascii(), output),
        };
    }
}

/// Returns the user-agent declarations for an SVG or MathML element. The user-agent sheet only applies to HTML.
pub fn get_foreign_defaults(element: &Element) -> &'static str {
    match (element.namespace, &element.name) {
        (Namespace::Svg, name) if is_named!(*name, "svg" | "foreignObject") => "overflow:hidden;",
        (Namespace::MathMl, &local_name!("math")) => "white-space:nowrap;direction:ltr;",
        (Namespace::MathMl, &local_name!("mphantom")) => "visibility:hidden;",
        (Namespace::MathMl, &local_name!("merror")) => "background-color:lightyellow;",
        _ => "",
    }
}

/// <https://html.spec.whatwg.org/multipage/rendering.html>
fn write_html_hint(element: &Element, name: &LocalName, value: &str, output: &mut String) -> std::fmt::Result {
    let tag = &element.name;
    let write_color = |property: &str, output: &mut String| {
        parse_legacy_color(value).map_or(Ok(()), |color| write!(output, "{property}:{color};"))
    };
    let write_pixels = |property: &str, output: &mut String| {
        parse_non_negative_integer(value).map_or(Ok(()), |pixels| write!(output, "{property}:{pixels}px;"))
    };
    let write_dimension = |property: &str, output: &mut String| match parse_html_dimension(value) {
        Some((number, is_percentage)) => {
            write!(output, "{property}:{number}{};", if is_percentage { "%" } else { "px" })
        }
        None => Ok(()),
    };
    let has_background =
        || is_named!(*tag, "body" | "table" | "thead" | "tbody" | "tfoot" | "tr" | "td" | "th" | "col" | "colgroup");
    let is_embedded_element = || is_named!(*tag, "img" | "object" | "embed" | "iframe" | "marquee" | "input" | "video");
    match *name {
        local_name!("class") | local_name!("href") | local_name!("id") => Ok(()),
        local_name!("hidden") if value.eq_ignore_ascii_case("until-found") => {
            write!(output, "content-visibility:hidden;")
        }
        // In Chromium, the `display` that the shadow tree of a `<marquee>` sets overrides this hint.
        local_name!("hidden") if !is_named!(*tag, "marquee") => write!(output, "display:none;"),
        local_name!("inert") => write!(output, "interactivity:inert;"),
        local_name!("dir") => write_direction(value, output),
        local_name!("bgcolor") if has_background() || is_named!(*tag, "marquee") => {
            write_color("background-color", output)
        }
        local_name!("background") if has_background() && !value.trim_ascii().is_empty() => {
            output.push_str("background-image:url(");
            cssparser::serialize_string(value.trim_ascii(), output)?;
            write!(output, ");")
        }
        local_name!("text") if is_named!(*tag, "body") => write_color("color", output),
        local_name!("color") if is_named!(*tag, "font") => write_color("color", output),
        local_name!("color") if is_named!(*tag, "hr") => {
            ["color", "background-color", "border-color"].iter().try_for_each(|property| write_color(property, output))
        }
        local_name!("noshade") if is_named!(*tag, "hr") && !element.has_attribute(&local_name!("color")) => {
            write!(output, "background-color:gray;")
        }
        local_name!("face") if is_named!(*tag, "font") && is_single_value(value) => {
            write!(output, "font-family:{value};")
        }
        local_name!("size") if is_named!(*tag, "font") => {
            parse_legacy_font_size(value).map_or(Ok(()), |size| write!(output, "font-size:{size}px;"))
        }
        local_name!("size") if is_named!(*tag, "hr") => write_pixels("height", output),
        local_name!("align") => write_alignment(tag, &value.to_ascii_lowercase(), output),
        local_name!("clear") if is_named!(*tag, "br") => match &*value.to_ascii_lowercase() {
            "all" | "both" => write!(output, "clear:both;"),
            side @ ("left" | "right") => write!(output, "clear:{side};"),
            _ => Ok(()),
        },
        local_name!("nowrap") if is_named!(*tag, "td" | "th") => write!(output, "white-space:nowrap;"),
        local_name!("wrap") if is_named!(*tag, "textarea") && value.eq_ignore_ascii_case("off") => {
            write!(output, "white-space:pre;")
        }
        local_name!("cellspacing") if is_named!(*tag, "table") => write_pixels("border-spacing", output),
        local_name!("border")
            if is_named!(*tag, "table" | "img" | "object" | "input")
                && let Some(width @ 1..) = parse_non_negative_integer(value) =>
        {
            write!(output, "border-width:{width}px;border-style:solid;")
        }
        local_name!("frameborder")
            if is_named!(*tag, "iframe") && parse_non_negative_integer(value).unwrap_or(0) == 0 =>
        {
            write!(output, "border-width:0;")
        }
        local_name!("hspace") if is_embedded_element() => write_dimension("margin-inline", output),
        local_name!("vspace") if is_embedded_element() => write_dimension("margin-block", output),
        local_name!("width") | local_name!("height") if is_named!(*tag, "marquee" | "iframe" | "hr" | "tr") => {
            write_dimension(name, output)
        }
        local_name!("width") | local_name!("height")
            if is_named!(*tag, "table" | "td" | "th")
                && parse_html_dimension(value).is_some_and(|(size, _)| size > 0.0) =>
        {
            write_dimension(name, output)
        }
        _ if is_named!(*tag, "body" | "table") => match (&**tag, &**name) {
            ("body", "marginwidth" | "leftmargin") => write_pixels("margin-inline", output),
            ("body", "marginheight" | "topmargin") => write_pixels("margin-block", output),
            ("table", "bordercolor") => write_color("border-color", output),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

fn write_direction(value: &str, output: &mut String) -> std::fmt::Result {
    match &*value.to_ascii_lowercase() {
        direction @ ("ltr" | "rtl") => write!(output, "direction:{direction};"),
        // Automatic right-to-left text has an unsupported scope.
        "auto" => write!(output, "direction:ltr;"),
        _ => Ok(()),
    }
}

fn write_alignment(tag: &LocalName, alignment: &str, output: &mut String) -> std::fmt::Result {
    let can_float = is_named!(*tag, "table" | "img" | "iframe" | "object" | "embed");
    match alignment {
        "left" | "right" if can_float => write!(output, "float:{alignment};"),
        "center" if is_named!(*tag, "table") => write!(output, "margin-inline:auto;"),
        _ if can_float || is_named!(*tag, "input" | "select" | "button" | "textarea" | "hr" | "caption") => Ok(()),
        "left" | "right" | "center" | "middle" => {
            let has_legacy_alignment = is_named!(*tag, "div" | "p" | "td" | "th" | "tr" | "thead" | "tbody" | "tfoot");
            let alignment = if alignment == "middle" { "center" } else { alignment };
            write!(output, "text-align:{}{alignment};", if has_legacy_alignment { "-webkit-" } else { "" })
        }
        _ => Ok(()),
    }
}

/// Whether the SVG attribute `name` is passed to the cascade as the property of the same name.
#[rustfmt::skip]
pub fn is_svg_presentation_attribute(name: &str) -> bool {
    matches!(name,
        "clip-path" | "color" | "direction" | "display" | "fill" | "fill-opacity" | "filter" | "font-family"
        | "font-size" | "font-size-adjust" | "letter-spacing" | "mask" | "opacity" | "overflow" | "paint-order" | "stroke"
        | "stroke-opacity" | "stroke-width" | "text-anchor" | "text-decoration" | "visibility" | "word-spacing"
    )
}

fn write_svg_hint(name: &LocalName, value: &str, output: &mut String) -> std::fmt::Result {
    match &**name {
        "transform" => parse_svg_transform(value).filter(|_| !value.is_empty()).map_or(Ok(()), |transform| {
            let [a, b, c, d, e, f] = transform.as_coeffs().map(|coefficient| coefficient as f32);
            write!(output, "transform:matrix({a},{b},{c},{d},{e},{f});")
        }),
        "space" if value == "preserve" => write!(output, "white-space-collapse:preserve;"),
        // The frame builder resolves the reference.
        "clip-path" if value.starts_with("url(") => Ok(()),
        name if is_svg_presentation_attribute(name) && is_single_value(value) => write!(output, "{name}:{value};"),
        _ => Ok(()),
    }
}

fn write_math_hint(element: &Element, name: &LocalName, value: &str, output: &mut String) -> std::fmt::Result {
    let property = match *name {
        local_name!("dir") => return write_direction(value, output),
        local_name!("display") if element.name == local_name!("math") && value.eq_ignore_ascii_case("block") => {
            return write!(output, "display:block;text-align:center;");
        }
        local_name!("mathcolor") => "color",
        local_name!("mathbackground") => "background-color",
        // Chromium ignores a keyword, and a number other than zero without a unit.
        local_name!("mathsize")
            if value.contains(|c: char| c.is_ascii_digit())
                && value.parse::<f32>().ok().is_none_or(|size| size == 0.0) =>
        {
            "font-size"
        }
        _ => return Ok(()),
    };
    if is_single_value(value) { write!(output, "{property}:{value};") } else { Ok(()) }
}

/// Whether `value` can neither terminate its declaration nor extend into the next one.
pub fn is_single_value(value: &str) -> bool {
    let (mut depth, mut open_quote) = (0usize, None);
    for character in value.chars() {
        match (character, open_quote) {
            (';' | '!' | '{' | '[' | '\\' | '*', _) | ('(' | ')' | '\n' | '\r' | '\x0c', Some(_)) => return false,
            (_, Some(quote)) => open_quote = (character != quote).then_some(quote),
            ('"' | '\'', None) => open_quote = Some(character),
            ('(', None) => depth += 1,
            (')', None) if depth == 0 => return false,
            (')', None) => depth -= 1,
            _ => {}
        }
    }
    depth == 0 && open_quote.is_none()
}

/// <https://html.spec.whatwg.org/multipage/common-microsyntaxes.html#rules-for-parsing-non-negative-integers>
pub fn parse_non_negative_integer(value: &str) -> Option<u32> {
    let value = value.trim_ascii_start();
    let digits = value.strip_prefix('+').unwrap_or(value);
    digits[..digits.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

/// Parses a legacy color value, which accepts almost any string.
/// <https://html.spec.whatwg.org/multipage/common-microsyntaxes.html#rules-for-parsing-a-legacy-colour-value>
pub fn parse_legacy_color(value: &str) -> Option<String> {
    // Chromium also strips the Unicode bidirectional class WS. A value of only white space is black.
    let is_whitespace = |c: char| c.is_whitespace() && !matches!(c, '\u{85}' | '\u{a0}' | '\u{2029}' | '\u{202f}');
    let value = (!value.is_empty()).then(|| value.trim_matches(is_whitespace))?;
    if value.eq_ignore_ascii_case("transparent") {
        return None;
    }
    let is_short_hex =
        value.strip_prefix('#').is_some_and(|hex| hex.len() == 3 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if is_short_hex || cssparser::color::parse_named_color(value).is_ok() {
        return Some(value.to_owned());
    }
    let code_units = value.encode_utf16().take(128).skip(usize::from(value.starts_with('#')));
    let mut digits: Vec<u32> = code_units
        .map(|code_unit| char::from_u32(code_unit.into()).and_then(|digit| digit.to_digit(16)).unwrap_or(0))
        .collect();
    digits.resize(digits.len().max(1).next_multiple_of(3), 0);
    let mut channels: Vec<&[u32]> =
        digits.chunks(digits.len() / 3).map(|channel| &channel[channel.len().saturating_sub(8)..]).collect();
    while channels.iter().all(|channel| channel.len() > 2 && channel[0] == 0) {
        channels.iter_mut().for_each(|channel| *channel = &channel[1..]);
    }
    let rgb = channels
        .iter()
        .fold(0, |rgb, channel| rgb << 8 | channel.iter().take(2).fold(0, |byte, digit| byte << 4 | digit));
    Some(format!("#{rgb:06x}"))
}

/// Returns the size in pixels.
/// <https://html.spec.whatwg.org/multipage/rendering.html#rules-for-parsing-a-legacy-font-size>
fn parse_legacy_font_size(value: &str) -> Option<u8> {
    let value = value.trim_ascii();
    let digits = value.strip_prefix(['+', '-']).unwrap_or(value);
    let number = parse_non_negative_integer(digits).filter(|_| digits.starts_with(|c: char| c.is_ascii_digit()))?;
    let legacy_size = match value.as_bytes()[0] {
        b'+' => number.saturating_add(3),
        b'-' => 3u32.saturating_sub(number),
        _ => number,
    };
    Some([10, 13, 16, 18, 24, 32, 48][legacy_size.clamp(1, 7) as usize - 1])
}
