//! The device and CSS support for which a page is rendered, and the parts of them that a rendering depends on.

use std::cell::Cell;

use crate::geometry::{Box2D, Size2D, VIEWPORT};

/// The distance in pixels, on each axis, from the default viewport to the smaller and the larger one. It is below the
/// distance to the common breakpoints at 1200 and 1366 pixels.
pub const PROBE_DISTANCE: f32 = 70.0;
/// A mail client on a phone zooms out to fit a fixed layout of about this width.
const MIN_LAYOUT_WIDTH: f32 = 640.0;

/// The device that media queries and viewport units are evaluated for. Its other features are those of desktop Chromium.
#[derive(Clone, Copy, PartialEq)]
pub struct Device {
    pub viewport: Size2D,
    pub prefers_dark_scheme: bool,
    /// Whether it has a high-resolution touch screen and no mouse.
    pub is_phone: bool,
}

impl Device {
    pub const DEFAULT: Self = Self::from_size(VIEWPORT.max.x, VIEWPORT.max.y);
    pub const DARK: Self = Self { prefers_dark_scheme: true, ..Self::DEFAULT };
    pub const PHONE: Self = Self { is_phone: true, ..Self::from_size(360.0, 780.0) };
    pub const READING_PANE: Self = Self::from_size(800.0, 600.0);

    const fn from_size(width: f32, height: f32) -> Self {
        Self { viewport: Size2D::new(width, height), prefers_dark_scheme: false, is_phone: false }
    }

    pub fn get_layout_viewport(self) -> Box2D {
        Box2D::from_size(self.viewport * (MIN_LAYOUT_WIDTH / self.viewport.width).max(1.0))
    }
}

/// A viewport next to the default one.
#[derive(Clone, Copy)]
pub struct ViewportProbe {
    pub device: Device,
    /// Set if a style differs from that at the default viewport.
    pub difference: Dependencies,
    /// Set if the styles at the two viewports do not determine those at the sizes between them.
    pub irregularity: Dependencies,
}

/// The larger and the smaller viewport. Their aspect ratios are on opposite sides of the default one.
pub const VIEWPORT_PROBES: [ViewportProbe; 2] = [
    ViewportProbe {
        device: Device::from_size(VIEWPORT.max.x + PROBE_DISTANCE, VIEWPORT.max.y + PROBE_DISTANCE),
        difference: Dependencies::LARGER_VIEWPORT,
        irregularity: Dependencies::IRREGULAR_ABOVE,
    },
    ViewportProbe {
        device: Device::from_size(VIEWPORT.max.x - PROBE_DISTANCE, VIEWPORT.max.y - PROBE_DISTANCE),
        difference: Dependencies::SMALLER_VIEWPORT,
        irregularity: Dependencies::IRREGULAR_BELOW,
    },
];

/// The CSS that a viewer applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CssSupport {
    Full,
    /// The subset that `css::mail_subset` defines.
    MailSubset,
    /// `MailSubset` without recent units and keywords, and with the text color that quirks mode gives a table.
    LegacyClient,
    /// `style` attributes, but no style sheets.
    StyleAttributes,
    None,
}

bitflags::bitflags! {
    /// The changes of environment that could change a rendering.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Dependencies: u16 {
        const SMALLER_VIEWPORT = 1;
        const LARGER_VIEWPORT = 1 << 1;
        const IRREGULAR_BELOW = 1 << 2;
        const IRREGULAR_ABOVE = 1 << 3;
        const IRREGULAR = Self::IRREGULAR_BELOW.bits() | Self::IRREGULAR_ABOVE.bits();
        /// A media query has a breakpoint between the smaller and the larger viewport.
        const NEARBY_BREAKPOINT = 1 << 4;
        const VIEWPORT_UNIT = 1 << 5;
        const CONTAINER_QUERY = 1 << 6;
        const PHONE = 1 << 7;
        const READING_PANE = 1 << 8;
        const DARK_SCHEME = 1 << 9;
        /// Nested media queries, which can select a combination of devices that is not rendered.
        const NESTED_QUERY = 1 << 10;
        const STYLE_ATTRIBUTE = 1 << 11;
        /// CSS outside [`CssSupport::MailSubset`].
        const NON_SUBSET_CSS = 1 << 12;
        /// A style that differs in [`CssSupport::LegacyClient`].
        const LEGACY_CLIENT = 1 << 13;
    }
}

/// The conditions of one rendering. It collects that rendering's dependencies.
pub struct Environment {
    pub device: Device,
    pub css_support: CssSupport,
    /// Whether the user's application is unknown, as for mail and feeds.
    pub has_other_viewers: bool,
    dependencies: Cell<Dependencies>,
}

impl Environment {
    pub fn new(device: Device, css_support: CssSupport, has_other_viewers: bool) -> Self {
        Self { device, css_support, has_other_viewers, dependencies: Cell::default() }
    }

    pub fn add_dependencies(&self, dependencies: Dependencies) {
        self.dependencies.update(|previous_dependencies| previous_dependencies | dependencies);
    }

    pub fn get_dependencies(&self) -> Dependencies {
        self.dependencies.get()
    }

    /// Returns whether a construct is dropped. `is_in_subset` tells whether it is in [`CssSupport::MailSubset`].
    #[inline]
    pub fn should_drop_css(&self, is_in_subset: impl FnOnce() -> bool) -> bool {
        if !self.has_other_viewers || is_in_subset() {
            return false;
        }
        self.add_dependencies(Dependencies::NON_SUBSET_CSS);
        matches!(self.css_support, CssSupport::MailSubset | CssSupport::LegacyClient)
    }

    /// Returns whether the rendering is for [`CssSupport::LegacyClient`], and records the dependency on that.
    pub fn query_legacy_client(&self) -> bool {
        self.add_dependencies(Dependencies::LEGACY_CLIENT);
        self.css_support == CssSupport::LegacyClient
    }

    /// Records whether `css`, which the media query list `query` guards, may have further conditions.
    pub fn record_nested_queries(&self, query: &str, css: &str) {
        if self.has_other_viewers && query.contains('(') && css.contains('@') {
            self.add_dependencies(Dependencies::NESTED_QUERY);
        }
    }
}
