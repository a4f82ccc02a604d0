//! sRGB colors and alpha compositing.

/// An sRGB color with channels from 0 to 1 and non-premultiplied alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rgba {
    pub rgb: [f32; 3],
    pub alpha: f32,
}

impl Rgba {
    pub const TRANSPARENT: Self = Self { rgb: [0.0; 3], alpha: 0.0 };
    pub const BLACK: Self = Self::from_hex(0);
    pub const WHITE: Self = Self::from_hex(0xff_ffff);

    pub const fn from_hex(hex: u32) -> Self {
        let [_, red, green, blue] = hex.to_be_bytes();
        Self::from_bytes(red, green, blue, 1.0)
    }

    pub const fn from_bytes(red: u8, green: u8, blue: u8, alpha: f32) -> Self {
        Self { rgb: [red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0], alpha }
    }

    /// Returns the `Canvas` system color, the default page background.
    pub fn get_canvas_color(is_dark_scheme: bool) -> Self {
        if is_dark_scheme { Self::from_hex(0x12_1212) } else { Self::WHITE }
    }

    pub fn multiply_alpha(self, opacity: f32) -> Self {
        Self { alpha: self.alpha * opacity, ..self }
    }

    /// Composites this color over `backdrop` with the source-over operator.
    pub fn composite_over(self, backdrop: Self) -> Self {
        if self.alpha >= 1.0 { self } else { Self::compute_weighted_sum([(self, 1.0), (backdrop, 1.0 - self.alpha)]) }
    }

    /// Sums `weighted_colors` with premultiplied alpha. Each weight is the fraction of an area that its color covers.
    pub fn compute_weighted_sum(weighted_colors: impl IntoIterator<Item = (Self, f32)>) -> Self {
        let (mut rgb, mut alpha) = ([0.0; 3], 0.0);
        for (color, weight) in weighted_colors {
            rgb = std::array::from_fn(|channel| rgb[channel] + color.rgb[channel] * color.alpha * weight);
            alpha += color.alpha * weight;
        }
        if alpha > 0.0 { Self { rgb: rgb.map(|channel| channel / alpha), alpha } } else { Self::TRANSPARENT }
    }

    /// Returns the maximum absolute difference between corresponding RGB channels.
    pub fn compute_distance(self, other: Self) -> f32 {
        (0..3).map(|channel| (self.rgb[channel] - other.rgb[channel]).abs()).fold(0.0, f32::max)
    }
}
