//! Images embedded as `data:` URLs. A solid-color image can hide text in the same way as a background color.

use std::io::Cursor;

use clearwell_types::Budget;
use data_url::DataUrl;
use html5ever::local_name;

use super::color;
use super::context::ParseContext;
use super::parsing::parse_entire_text;
use super::rgba::Rgba;
use crate::dom::NodeId;
use crate::parse;

/// A solid-color image compresses well, so a longer URL is assumed to contain several colors.
pub const MAX_DATA_URL_BYTES: usize = 4096;
/// Bounds the decoding cost of a decompression bomb.
const MAX_PIXELS_PER_BYTE: usize = 128;
/// Maximum per-channel difference between pixels that count as the same color.
const CHANNEL_TOLERANCE: u8 = 12;
/// Allows an XML declaration and the start and end tags of `<svg>` and `<rect>`.
const MAX_SVG_TAG_COUNT: usize = 5;
const EMPTY_SVG_TAG_COUNT: usize = 2;
const RGBA_CHANNEL_COUNT: usize = 4;
/// The first byte of each format's file signature.
const PNG_FIRST_BYTE: u8 = 0x89;
const GIF_FIRST_BYTE: u8 = b'G';

/// What is known about the pixels of an image.
#[derive(Clone, Copy)]
pub enum ImageColors {
    Solid(Rgba),
    /// The mean of several colors.
    Mean(Rgba),
    Unknown,
}

/// Returns the color of the PNG, GIF or SVG image in `data_url`, if the image has a single color.
pub fn detect_solid_color(data_url: &str) -> Option<Rgba> {
    match decode_colors(data_url) {
        ImageColors::Solid(color) => Some(color),
        ImageColors::Mean(_) | ImageColors::Unknown => None,
    }
}

/// Returns the colors of the image in `data_url`. Only small PNG and GIF images and trivial SVG images are decoded.
pub fn decode_colors(data_url: &str) -> ImageColors {
    try_decode_colors(data_url).unwrap_or(ImageColors::Unknown)
}

fn try_decode_colors(data_url: &str) -> Option<ImageColors> {
    let (bytes, _) =
        DataUrl::process(data_url).ok().filter(|_| data_url.len() <= MAX_DATA_URL_BYTES)?.decode_to_vec().ok()?;
    let is_within_pixel_limit =
        |width: usize, height: usize| width.saturating_mul(height) <= MAX_PIXELS_PER_BYTE * bytes.len();
    match *bytes.first()? {
        PNG_FIRST_BYTE => {
            let mut decoder = png::Decoder::new(Cursor::new(&bytes));
            decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
            let mut reader = decoder
                .read_info()
                .ok()
                .filter(|candidate| is_within_pixel_limit(candidate.info().width as _, candidate.info().height as _))?;
            let mut pixels = vec![0; reader.output_buffer_size()?];
            let channel_count = reader.next_frame(&mut pixels).ok()?.color_type.samples();
            summarize_pixels(&pixels, channel_count)
        }
        GIF_FIRST_BYTE => {
            let mut options = gif::DecodeOptions::new();
            options.set_color_output(gif::ColorOutput::RGBA);
            options.check_frame_consistency(true);
            let mut reader = options
                .read_info(&bytes[..])
                .ok()
                .filter(|candidate| is_within_pixel_limit(candidate.width().into(), candidate.height().into()))?;
            summarize_pixels(&reader.read_next_frame().ok()??.buffer, RGBA_CHANNEL_COUNT)
        }
        _ => {
            let svg = str::from_utf8(&bytes).ok()?;
            // Lazy-loaded images commonly have an `<svg>` without children as their placeholder.
            let is_empty =
                svg.contains("<svg") && !svg.contains("style") && svg.matches('<').count() <= EMPTY_SVG_TAG_COUNT;
            if is_empty { Some(Rgba::TRANSPARENT) } else { find_svg_rect_color(svg) }.map(ImageColors::Solid)
        }
    }
}

/// Returns the colors of `pixels`. Each pixel is gray and alpha, or RGBA, according to `channel_count`.
fn summarize_pixels(pixels: &[u8], channel_count: usize) -> Option<ImageColors> {
    let first_pixel = pixels.get(..channel_count)?;
    let is_uniform = pixels
        .iter()
        .zip(first_pixel.iter().cycle())
        .all(|(sample, first_sample)| sample.abs_diff(*first_sample) <= CHANNEL_TOLERANCE);
    let to_color = |pixel: &[u8]| {
        let get_channel = |index: usize| f32::from(pixel[index]) / 255.0;
        Rgba {
            rgb: [0, 1, 2].map(|index| get_channel(index % (channel_count - 1))),
            alpha: get_channel(channel_count - 1),
        }
    };
    if is_uniform {
        return Some(ImageColors::Solid(to_color(first_pixel)));
    }
    let weight = channel_count as f32 / pixels.len() as f32;
    let weighted_colors = pixels.chunks_exact(channel_count).map(|pixel| (to_color(pixel), weight));
    Some(ImageColors::Mean(Rgba::compute_weighted_sum(weighted_colors)))
}

/// Returns the fill color if `svg` consists of a single `<rect>` with the same size as the image.
fn find_svg_rect_color(svg: &str) -> Option<Rgba> {
    if !svg.contains("<rect") || svg.matches('<').count() > MAX_SVG_TAG_COUNT {
        return None;
    }
    let dom = parse::parse_document(svg, false, &Budget::from_input_size(0)).ok()?;
    let mut elements = dom.iter_descendants(NodeId::DOCUMENT).filter_map(|id| dom.get_element(id));
    let svg_root = elements.find(|element| element.name == local_name!("svg"))?;
    let rectangle =
        elements.next().filter(|element| element.name == local_name!("rect") && elements.next().is_none())?;
    let is_full_size = [local_name!("width"), local_name!("height")].iter().all(|dimension| {
        rectangle
            .get_attribute(dimension)
            .is_some_and(|length| length == "100%" || Some(length) == svg_root.get_attribute(dimension))
    });
    let fill = rectangle.get_attribute(&local_name!("fill")).unwrap_or("black");
    let has_only_basic_attributes =
        rectangle.attributes.iter().all(|attribute| matches!(&*attribute.name.local, "width" | "height" | "fill"));
    parse_entire_text(fill, |input| color::parse_color(input, &ParseContext::default()))
        .ok()
        .filter(|_| is_full_size && has_only_basic_attributes)
}
