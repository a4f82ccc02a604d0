//! Positions words along the path of an SVG `<textPath>`. <https://www.w3.org/TR/SVG2/text.html#TextLayoutPath>

use euclid::{point2, vec2};
use kurbo::{BezPath, ParamCurve, ParamCurveArclen, PathSeg};

use crate::geometry::{Box2D, Point2D};

/// The limits bound the number of segments, which each word searches.
const MAX_PATH_DATA_BYTES: usize = 512;
const MAX_INTEGER_DIGITS: usize = 5;
/// The maximum error of an arc length, in user units.
const ARC_LENGTH_TOLERANCE: f64 = 0.5;
/// The glyphs of a word overlap if its ends are closer than this fraction of its width.
const MIN_CHORD_FRACTION: f32 = 0.7;

pub struct TextPath {
    /// Each segment with its length.
    segments: Vec<(PathSeg, f64)>,
}

impl TextPath {
    /// Returns an empty path, on which no word fits, if `path_data` is invalid or exceeds a limit.
    pub fn parse(path_data: &str) -> Self {
        let is_within_limits = path_data.len() <= MAX_PATH_DATA_BYTES
            && !path_data.contains(['e', 'E'])
            && path_data
                .split(|c: char| !c.is_ascii_digit() && c != '.')
                .all(|number| number.split('.').next().is_some_and(|integer| integer.len() <= MAX_INTEGER_DIGITS));
        let path = is_within_limits.then(|| BezPath::from_svg(path_data).ok()).flatten().unwrap_or_default();
        Self { segments: path.segments().map(|segment| (segment, segment.arclen(ARC_LENGTH_TOLERANCE))).collect() }
    }

    pub fn get_length(&self) -> f32 {
        self.segments.iter().map(|(_, length)| length).sum::<f64>() as f32
    }

    fn find_point(&self, distance: f32) -> Option<Point2D> {
        let mut remaining_distance = Some(f64::from(distance)).filter(|distance| *distance >= 0.0)?;
        for (segment, length) in &self.segments {
            if remaining_distance < *length {
                let point = segment.eval(segment.inv_arclen(remaining_distance, ARC_LENGTH_TOLERANCE));
                return Some(point2(point.x as f32, point.y as f32));
            }
            remaining_distance -= length;
        }
        None
    }

    /// Maps `word`, whose x axis is the distance along the path and whose y axis is the distance from it, to an
    /// unrotated box around its center. Returns `None` if the word is not legible on the path.
    pub fn position_word(&self, word: Box2D) -> Option<Box2D> {
        let (start, end) = (self.find_point(word.min.x)?, self.find_point(word.max.x)?);
        let chord = Some(end - start).filter(|chord| chord.length() >= MIN_CHORD_FRACTION * word.width())?;
        let center = start.lerp(end, 0.5) + vec2(-chord.y, chord.x).try_normalize()? * word.center().y;
        Some(word.translate(center - word.center()))
    }
}
