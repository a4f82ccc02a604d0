//! The `euclid` types in CSS pixels, and the operations on them that `euclid` lacks.

use euclid::point2;

/// The unit of all coordinates.
pub enum CssPixel {}

pub type Box2D = euclid::Box2D<f32, CssPixel>;
pub type Point2D = euclid::Point2D<f32, CssPixel>;
pub type SideOffsets2D = euclid::SideOffsets2D<f32, CssPixel>;
pub type Size2D = euclid::Size2D<f32, CssPixel>;
pub type Transform2D = euclid::Transform2D<f32, CssPixel, CssPixel>;
pub type Transform3D = euclid::Transform3D<f32, CssPixel, CssPixel>;
pub type Vector2D = euclid::Vector2D<f32, CssPixel>;

/// The default viewport.
pub const VIEWPORT: Box2D = Box2D::new(point2(0.0, 0.0), point2(1280.0, 720.0));

/// Larger than any coordinate on a page, but finite so that arithmetic does not produce NaN.
pub const MAX_COORDINATE: f32 = 1e12;

/// Operations for boxes that may be empty or negative.
///
/// In layout, a box with no area still has a position, whereas `euclid`'s `union` and `contains_box` ignore it.
/// Clipping uses `intersection_unchecked`, which returns a negative box for disjoint operands. That method replaces a
/// NaN coordinate only in its receiver, so the clip must be its argument.
pub trait Box2DExt: Sized {
    /// The identity element of `union_inclusive` and the absorbing element of `intersection_unchecked`.
    const EMPTY: Self;
    const UNBOUNDED: Self;

    /// Returns the bounding box of `points`. Unlike `from_points`, it skips NaN coordinates.
    fn enclose_points(points: impl IntoIterator<Item = Point2D>) -> Self;

    /// Returns the width, or 0 if it is negative or NaN.
    fn get_clamped_width(&self) -> f32;

    /// Returns the height, or 0 if it is negative or NaN.
    fn get_clamped_height(&self) -> f32;

    fn get_clamped_size(&self) -> Size2D {
        Size2D::new(self.get_clamped_width(), self.get_clamped_height())
    }

    fn get_clamped_area(&self) -> f32 {
        self.get_clamped_size().area()
    }

    /// Returns the bounding box of `self` and `other`, even if either has no area.
    fn union_inclusive(&self, other: &Self) -> Self;

    /// Whether all edges of `other` are within `self`, even if `other` has no area.
    fn contains_edges(&self, other: &Self) -> bool;
}

impl Box2DExt for Box2D {
    const EMPTY: Self = Self::new(Self::UNBOUNDED.max, Self::UNBOUNDED.min);
    const UNBOUNDED: Self = Self::new(point2(-MAX_COORDINATE, -MAX_COORDINATE), point2(MAX_COORDINATE, MAX_COORDINATE));

    fn enclose_points(points: impl IntoIterator<Item = Point2D>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union_inclusive(&Self::new(point, point)))
    }

    fn get_clamped_width(&self) -> f32 {
        self.width().max(0.0)
    }

    fn get_clamped_height(&self) -> f32 {
        self.height().max(0.0)
    }

    fn union_inclusive(&self, other: &Self) -> Self {
        Self::new(
            point2(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            point2(self.max.x.max(other.max.x), self.max.y.max(other.max.y)),
        )
    }

    fn contains_edges(&self, other: &Self) -> bool {
        self.min.x <= other.min.x && self.min.y <= other.min.y && self.max.x >= other.max.x && self.max.y >= other.max.y
    }
}

/// Operations on transforms for clipping and for measuring text.
pub trait Transform2DExt {
    /// Whether the transform has no rotation, skew or reflection.
    fn is_axis_aligned(&self) -> bool;

    /// Returns the bounding box of the transformed `rect`. Unlike `outer_transformed_box`, it keeps a negative box
    /// negative.
    fn transform_bounds(&self, rect: Box2D) -> Box2D;

    /// Returns the minimum scale factor over all directions (the smaller singular value).
    fn compute_min_scale(&self) -> f32;
}

impl Transform2DExt for Transform2D {
    fn is_axis_aligned(&self) -> bool {
        self.m12 == 0.0 && self.m21 == 0.0 && self.m11 > 0.0 && self.m22 > 0.0
    }

    fn transform_bounds(&self, rect: Box2D) -> Box2D {
        if is_translation(self) {
            return rect.translate(Vector2D::new(self.m31, self.m32));
        }
        if rect.is_negative() {
            return Box2D::EMPTY;
        }
        let corners = [rect.min, point2(rect.max.x, rect.min.y), point2(rect.min.x, rect.max.y), rect.max];
        Box2D::enclose_points(corners.map(|corner| self.transform_point(corner)))
    }

    fn compute_min_scale(&self) -> f32 {
        if is_translation(self) {
            return 1.0;
        }
        let Self { m11, m12, m21, m22, .. } = *self;
        let scale = ((m11 + m22).hypot(m12 - m21) - (m11 - m22).hypot(m12 + m21)).abs() / 2.0;
        if scale.is_finite() { scale } else { 0.0 }
    }
}

fn is_translation(transform: &Transform2D) -> bool {
    (transform.m11, transform.m12, transform.m21, transform.m22) == (1.0, 0.0, 0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SQUARE: Box2D = Box2D::new(point2(0.0, 0.0), point2(10.0, 10.0));
    const DISJOINT_SQUARE: Box2D = Box2D::new(point2(20.0, 20.0), point2(30.0, 30.0));
    const VERTICAL_LINE: Box2D = Box2D::new(point2(20.0, 0.0), point2(20.0, 10.0));

    #[test]
    fn intersection_of_disjoint_boxes_has_no_area_after_any_transform() {
        let intersection = SQUARE.intersection_unchecked(&DISJOINT_SQUARE);
        assert_eq!(intersection.get_clamped_size(), Size2D::zero());
        for transform in [Transform2D::translation(5.0, 5.0), Transform2D::scale(-2.0, -2.0)] {
            assert_eq!(transform.transform_bounds(intersection).get_clamped_area(), 0.0);
        }
    }

    #[test]
    fn box_without_area_keeps_its_position() {
        assert_eq!(SQUARE.union_inclusive(&VERTICAL_LINE), Box2D::new(SQUARE.min, VERTICAL_LINE.max));
        assert!(!SQUARE.contains_edges(&VERTICAL_LINE));
        assert!(VIEWPORT.contains_edges(&VERTICAL_LINE));
    }

    #[test]
    fn nan_coordinates_do_not_propagate_to_bounds_or_clips() {
        let nan_point = Point2D::splat(f32::NAN);
        assert_eq!(Box2D::enclose_points([nan_point, SQUARE.max, SQUARE.min]), SQUARE);
        assert_eq!(Box2D::new(nan_point, nan_point).intersection_unchecked(&SQUARE), SQUARE);
    }

    #[test]
    fn rotation_preserves_min_scale_but_not_axis_alignment() {
        let scale = Transform2D::scale(2.0, 0.5);
        let rotated_scale = scale.then(&Transform2D::new(0.0, 1.0, -1.0, 0.0, 0.0, 0.0));
        assert_eq!((scale.compute_min_scale(), scale.is_axis_aligned()), (0.5, true));
        assert_eq!((rotated_scale.compute_min_scale(), rotated_scale.is_axis_aligned()), (0.5, false));
        assert_eq!(rotated_scale.transform_bounds(SQUARE), Box2D::new(point2(-5.0, 0.0), point2(0.0, 20.0)));
    }
}
