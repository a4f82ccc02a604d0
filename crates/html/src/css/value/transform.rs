//! Transform values, stored as operations that resolve to a matrix once the box size is known.

use cssparser::Parser;

use super::context::ParseContext;
use super::math::{self, Length};
use super::parsing::{
    ParseResult, parse_function, parse_into_slot, parse_keyword, parse_keyword_or, parse_optional_value,
    parse_space_separated, reject_value, require_valid,
};
use super::shared_list::SharedList;
use crate::geometry::{Size2D, Transform3D};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TransformOperation {
    Translate([Length; 2], f32),
    Matrix(Transform3D),
}

impl TransformOperation {
    pub fn resolve_matrix(&self, box_size: Size2D) -> Transform3D {
        match *self {
            Self::Translate([x, y], z) => {
                Transform3D::translation(x.resolve_pixels(box_size.width), y.resolve_pixels(box_size.height), z)
            }
            Self::Matrix(matrix) => matrix,
        }
    }
}

/// A `depth` below 1 pixel is treated as 1 pixel. <https://drafts.csswg.org/css-transforms-2/#perspective-property>
pub fn build_perspective_matrix(depth: f32) -> Transform3D {
    Transform3D::perspective(depth.max(1.0))
}

fn build_rotation_matrix(axis: [f32; 3], degrees: f32) -> Transform3D {
    let length = axis[0].hypot(axis[1]).hypot(axis[2]);
    if length == 0.0 {
        return Transform3D::identity();
    }
    let [x, y, z] = axis.map(|component| component / length);
    let (sin, cos) = degrees.to_radians().sin_cos();
    let versine = 1.0 - cos;
    Transform3D::from_arrays([
        [cos + x * x * versine, y * x * versine + z * sin, z * x * versine - y * sin, 0.0],
        [x * y * versine - z * sin, cos + y * y * versine, z * y * versine + x * sin, 0.0],
        [x * z * versine + y * sin, y * z * versine - x * sin, cos + z * z * versine, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ])
}

const X_AXIS: [f32; 3] = [1.0, 0.0, 0.0];
const Y_AXIS: [f32; 3] = [0.0, 1.0, 0.0];
const Z_AXIS: [f32; 3] = [0.0, 0.0, 1.0];

pub fn parse_transform(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TransformOperation>> {
    parse_space_separated(input, |input| {
        parse_function(input, |name, input| parse_transform_function(name, input, context))
    })
}

fn parse_transform_function(name: &str, input: &mut Parser, context: &ParseContext) -> ParseResult<TransformOperation> {
    if let Some(axes) = name.strip_prefix("translate") {
        let zero = Length::ZERO;
        return match (axes, &input.parse_comma_separated(|input| math::parse_length(input, context))?[..]) {
            ("" | "x", &[x]) => Ok(TransformOperation::Translate([x, zero], 0.0)),
            ("y", &[y]) => Ok(TransformOperation::Translate([zero, y], 0.0)),
            ("z", &[z]) if z.fraction == 0.0 => Ok(TransformOperation::Translate([zero; 2], z.pixels)),
            ("", &[x, y]) => Ok(TransformOperation::Translate([x, y], 0.0)),
            ("3d", &[x, y, z]) if z.fraction == 0.0 => Ok(TransformOperation::Translate([x, y], z.pixels)),
            _ => reject_value(),
        };
    }
    let mut argument_count = 0;
    let arguments = input.parse_comma_separated(|input| {
        argument_count += 1;
        match name {
            "perspective" => Ok(parse_perspective(input, context)?.unwrap_or(f32::MAX)),
            _ if name.starts_with("scale") => math::parse_number_or_percentage(input, context),
            _ if name.starts_with("matrix") || (name == "rotate3d" && argument_count < 4) => {
                math::parse_number(input, context)
            }
            _ => math::parse_degrees(input, context),
        }
    })?;
    let build_skew_matrix =
        |x: f32, y: f32| Transform3D::new_2d(1.0, y.to_radians().tan(), x.to_radians().tan(), 1.0, 0.0, 0.0);
    Ok(TransformOperation::Matrix(match (name, &arguments[..]) {
        ("scale", &[factor]) => Transform3D::scale(factor, factor, 1.0),
        ("scale", &[x, y]) => Transform3D::scale(x, y, 1.0),
        ("scalex", &[x]) => Transform3D::scale(x, 1.0, 1.0),
        ("scaley", &[y]) => Transform3D::scale(1.0, y, 1.0),
        ("scalez", &[z]) => Transform3D::scale(1.0, 1.0, z),
        ("scale3d", &[x, y, z]) => Transform3D::scale(x, y, z),
        ("rotatex", &[angle]) => build_rotation_matrix(X_AXIS, angle),
        ("rotatey", &[angle]) => build_rotation_matrix(Y_AXIS, angle),
        ("rotate" | "rotatez", &[angle]) => build_rotation_matrix(Z_AXIS, angle),
        ("rotate3d", &[x, y, z, angle]) => build_rotation_matrix([x, y, z], angle),
        ("skew" | "skewx", &[x]) => build_skew_matrix(x, 0.0),
        ("skewy", &[y]) => build_skew_matrix(0.0, y),
        ("skew", &[x, y]) => build_skew_matrix(x, y),
        ("perspective", &[depth]) => build_perspective_matrix(depth),
        ("matrix", &[a, b, c, d, e, f]) => Transform3D::new_2d(a, b, c, d, e, f),
        ("matrix3d", elements) if let Some(&elements) = elements.as_array() => Transform3D::from_array(elements),
        _ => return reject_value(),
    }))
}

pub fn parse_perspective(input: &mut Parser, context: &ParseContext) -> ParseResult<Option<f32>> {
    parse_keyword_or(input, "none", |input| math::parse_non_negative(input, context, math::parse_pixels))
}

fn parse_single_operation(
    input: &mut Parser,
    parse: impl FnOnce(&mut Parser) -> ParseResult<TransformOperation>,
) -> ParseResult<SharedList<TransformOperation>> {
    parse_keyword_or(input, "none", |input| Ok([parse(input)?].into()))
}

pub fn parse_translate(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TransformOperation>> {
    parse_single_operation(input, |input| {
        let x = math::parse_length(input, context)?;
        let y = parse_optional_value(input, |input| math::parse_length(input, context)).unwrap_or_default();
        Ok(TransformOperation::Translate(
            [x, y],
            parse_optional_value(input, |input| math::parse_pixels(input, context)).unwrap_or_default(),
        ))
    })
}

pub fn parse_scale(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TransformOperation>> {
    parse_single_operation(input, |input| {
        let x = math::parse_number_or_percentage(input, context)?;
        let mut parse_next_factor = |default| {
            parse_optional_value(input, |input| math::parse_number_or_percentage(input, context)).unwrap_or(default)
        };
        Ok(TransformOperation::Matrix(Transform3D::scale(x, parse_next_factor(x), parse_next_factor(1.0))))
    })
}

pub fn parse_rotate(input: &mut Parser, context: &ParseContext) -> ParseResult<SharedList<TransformOperation>> {
    parse_single_operation(input, |input| {
        let parse_axis = |input: &mut Parser| {
            input.try_parse(|input| parse_keyword(input, &[("x", X_AXIS), ("y", Y_AXIS), ("z", Z_AXIS)])).or_else(
                |_| {
                    Ok([
                        math::parse_number(input, context)?,
                        math::parse_number(input, context)?,
                        math::parse_number(input, context)?,
                    ])
                },
            )
        };
        let (mut rotation_axis, mut angle) = (None, None);
        while parse_into_slot(&mut rotation_axis, input, parse_axis)
            || parse_into_slot(&mut angle, input, |input| {
                require_valid(input.try_parse(Parser::expect_number).is_err())?;
                math::parse_degrees(input, context)
            })
        {}
        Ok(TransformOperation::Matrix(build_rotation_matrix(
            rotation_axis.unwrap_or(Z_AXIS),
            angle.map_or_else(reject_value, Ok)?,
        )))
    })
}
