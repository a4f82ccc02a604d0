//! Computes the transform and relative offset of a box.

use euclid::vec2;

use crate::css::Style;
use crate::css::value::box_model::{Display, Position};
use crate::css::value::{get_list_items, shape, transform};
use crate::geometry::{Box2D, Box2DExt, Transform2D, Transform3D, Vector2D};

/// A box whose homogeneous coordinate `w` is at most this value is behind the viewer, and is not rendered.
const MIN_PERSPECTIVE_DIVISOR: f32 = 1e-6;

/// The transform of one box.
pub struct BoxTransform {
    /// The transform, flattened to 2D.
    pub matrix: Transform2D,
    /// Whether the back face of the box is toward the viewer.
    pub is_back_facing: bool,
    /// Whether a perspective projection makes `matrix` an approximation.
    pub is_projective: bool,
}

/// Returns the transform of the box `rect`, whose parent has `perspective`.
pub fn compute_transform(style: &Style, perspective: Option<f32>, rect: Box2D) -> BoxTransform {
    let functions =
        [&style.translate, &style.rotate, &style.scale, &style.transform].into_iter().flat_map(get_list_items);
    let initial_matrix = perspective.map_or(Transform3D::identity(), transform::build_perspective_matrix);
    let matrix = functions.fold(initial_matrix, |accumulated, function| {
        function.resolve_matrix(rect.get_clamped_size()).then(&accumulated)
    });
    let scale = if matrix.m44 > MIN_PERSPECTIVE_DIVISOR { 1.0 / matrix.m44 } else { 0.0 };
    let local_transform = Transform2D::from_array(matrix.to_2d().to_array().map(|entry| entry * scale));
    let origin =
        rect.min + shape::resolve_position(style.transform_origin.unwrap_or(shape::CENTER), rect.get_clamped_size());
    BoxTransform {
        matrix: local_transform.then_translate(origin.to_vector()).pre_translate(-origin.to_vector()),
        is_back_facing: matrix.m33 < 0.0,
        is_projective: (matrix.m14, matrix.m24, matrix.m44) != (0.0, 0.0, 1.0),
    }
}

/// Returns the offset that `position: relative` and `vertical-align` apply to a box in `container`.
pub fn compute_relative_offset(style: &Style, container: Box2D) -> Vector2D {
    let baseline_shift = if style.display == Display::Inline { style.baseline_shift } else { 0.0 };
    compute_position_offset(style, container) - vec2(0.0, baseline_shift)
}

/// Returns the offset that `position: relative` applies to a box in `container`.
pub fn compute_position_offset(style: &Style, container: Box2D) -> Vector2D {
    if style.position != Position::Relative {
        return Vector2D::zero();
    }
    let (width, height) = (container.get_clamped_width(), container.get_clamped_height());
    let x = style.left.map(|left| left.resolve_pixels(width)).or(style.right.map(|right| -right.resolve_pixels(width)));
    let y =
        style.top.map(|top| top.resolve_pixels(height)).or(style.bottom.map(|bottom| -bottom.resolve_pixels(height)));
    vec2(x.unwrap_or(0.0), y.unwrap_or(0.0))
}
