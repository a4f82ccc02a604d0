//! Classifies how a value or a breakpoint depends on the size of the viewport.

use crate::environment::{Dependencies, Device, PROBE_DISTANCE, VIEWPORT_PROBES};
use crate::geometry::Size2D;

/// A length that is proportional to the viewport changes by less than this fraction between two probed sizes.
const MAX_RELATIVE_CHANGE: f32 = 0.25;
/// No length within a viewport-sized box changes by more than this.
const MAX_ABSOLUTE_CHANGE: f32 = 2.0 * PROBE_DISTANCE;
/// The rounding error of a length in pixels.
const TOLERANCE_PIXELS: f32 = 0.01;

/// Classifies a value from its result at the default viewport and at each of `VIEWPORT_PROBES`. Nearly every page has
/// lengths that scale with the viewport, so a length counts as different only if it changes much faster.
pub fn classify_value(default_value: f32, probed_values: [f32; 2], is_length: bool) -> Dependencies {
    let changes = probed_values.map(|value| value - default_value);
    let is_linear = (changes[0] + changes[1]).abs() < TOLERANCE_PIXELS;
    let is_monotonic = changes[0] * changes[1] <= 0.0;
    let mut dependencies = if is_linear { Dependencies::empty() } else { Dependencies::IRREGULAR };
    for ((probe, value), change) in VIEWPORT_PROBES.iter().zip(probed_values).zip(changes) {
        let is_shrinking = value * default_value.signum() < (1.0 - MAX_RELATIVE_CHANGE) * default_value.abs();
        let is_large_change = is_shrinking || default_value.abs() < 1.0 || change.abs() > MAX_ABSOLUTE_CHANGE;
        if change != 0.0 && (is_large_change || !is_length || !is_monotonic) {
            dependencies |= probe.difference;
        }
    }
    dependencies
}

/// Classifies a comparison of the media feature that `get_feature` reads with `breakpoint`. A breakpoint within
/// `tolerance` of the default value is the usual way to write a range that starts or ends there.
pub fn classify_breakpoint(breakpoint: f32, tolerance: f32, get_feature: fn(Size2D) -> f32) -> Dependencies {
    let default_value = get_feature(Device::DEFAULT.viewport);
    let offset = breakpoint - default_value;
    if offset.abs() <= tolerance {
        return Dependencies::NEARBY_BREAKPOINT;
    }
    let enclosing_probe = VIEWPORT_PROBES.iter().find(|probe| {
        let probe_offset = get_feature(probe.device.viewport) - default_value;
        offset * probe_offset > 0.0 && offset.abs() <= probe_offset.abs() + tolerance
    });
    enclosing_probe.map_or(Dependencies::empty(), |probe| Dependencies::NEARBY_BREAKPOINT | probe.irregularity)
}
