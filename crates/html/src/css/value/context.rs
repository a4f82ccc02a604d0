//! The context in which a value is parsed and computed.

use std::cell::Cell;

use super::rgba::Rgba;
use crate::certainty::EffectScopes;
use crate::environment::{Dependencies, Device};
use crate::geometry::{Size2D, VIEWPORT};

/// The initial `font-size`, in pixels.
pub const MEDIUM_FONT_SIZE: f32 = 16.0;
/// The factor of `line-height: normal` in Chromium's default fonts.
pub const NORMAL_LINE_HEIGHT: f32 = 1.15;

/// The values that relative units and context-dependent colors resolve against.
#[derive(Clone, Copy)]
pub struct ComputeContext {
    pub font_size: f32,
    pub root_font_size: f32,
    pub line_height: f32,
    pub color: Rgba,
    pub is_dark_scheme: bool,
    pub container_width: f32,
    pub device: Device,
}

/// The inputs for parsing one value. Records whether the parser read `compute_context`.
pub struct ParseContext {
    compute_context: ComputeContext,
    is_context_dependent: Cell<bool>,
    unsupported_scopes: Cell<EffectScopes>,
    is_unvalidated: Cell<bool>,
    has_resolved_current_color: Cell<bool>,
    dependencies: Cell<Dependencies>,
    viewport_unit_count: Cell<usize>,
    /// In quirks mode, lengths may omit their unit and hex colors their `#`.
    pub is_quirks_mode: bool,
}

impl ParseContext {
    pub fn new(compute_context: ComputeContext, is_quirks_mode: bool) -> Self {
        Self {
            compute_context,
            is_context_dependent: Cell::new(false),
            unsupported_scopes: Cell::default(),
            is_unvalidated: Cell::new(false),
            has_resolved_current_color: Cell::new(false),
            dependencies: Cell::default(),
            viewport_unit_count: Cell::new(0),
            is_quirks_mode,
        }
    }

    /// Returns the `ComputeContext` and marks the value as dependent on it.
    pub fn get_compute_context(&self) -> &ComputeContext {
        self.is_context_dependent.set(true);
        &self.compute_context
    }

    /// Returns the value of `currentcolor`, and records that it was resolved at parse time.
    pub fn resolve_current_color(&self) -> Rgba {
        self.has_resolved_current_color.set(true);
        self.get_compute_context().color
    }

    pub fn has_resolved_current_color(&self) -> bool {
        self.has_resolved_current_color.get()
    }

    /// Returns a context that differs from this one only in its `device`, and has recorded nothing.
    pub fn with_device(&self, device: Device) -> Self {
        Self::new(ComputeContext { device, ..self.compute_context }, self.is_quirks_mode)
    }

    /// Returns the viewport size, and records the use of one viewport unit.
    pub fn resolve_viewport_unit(&self) -> Size2D {
        self.add_dependencies(Dependencies::VIEWPORT_UNIT);
        self.viewport_unit_count.update(|count| count + 1);
        self.compute_context.device.viewport
    }

    pub fn get_viewport_unit_count(&self) -> usize {
        self.viewport_unit_count.get()
    }

    /// Returns whether the user prefers the dark color scheme, and records the dependency on that.
    pub fn query_dark_scheme_preference(&self) -> bool {
        self.add_dependencies(Dependencies::DARK_SCHEME);
        self.compute_context.device.prefers_dark_scheme
    }

    pub fn add_dependencies(&self, dependencies: Dependencies) {
        self.dependencies.update(|existing_flags| existing_flags | dependencies);
    }

    pub fn get_dependencies(&self) -> Dependencies {
        self.dependencies.get()
    }

    /// Records that the parser ignored or approximated a part of the value that can hide text in `scopes`.
    pub fn add_unsupported_scopes(&self, scopes: EffectScopes) {
        self.unsupported_scopes.update(|existing_flags| existing_flags | scopes);
    }

    /// Records that the computed value is only an estimate, if `condition` is true.
    pub fn mark_approximate_if(&self, condition: bool) {
        if condition {
            self.add_unsupported_scopes(EffectScopes::UNBOUNDED);
        }
    }

    /// Records that the parser cannot tell whether Chromium accepts the value.
    pub fn mark_unvalidated(&self) {
        self.is_unvalidated.set(true);
        self.add_unsupported_scopes(EffectScopes::UNBOUNDED);
    }

    pub fn get_unsupported_scopes(&self) -> EffectScopes {
        self.unsupported_scopes.get()
    }

    pub fn is_unvalidated(&self) -> bool {
        self.is_unvalidated.get()
    }

    pub fn is_context_dependent(&self) -> bool {
        self.is_context_dependent.get()
    }
}

impl Default for ParseContext {
    /// Returns the context of the root element and of media queries.
    fn default() -> Self {
        let compute_context = ComputeContext {
            font_size: MEDIUM_FONT_SIZE,
            root_font_size: MEDIUM_FONT_SIZE,
            line_height: NORMAL_LINE_HEIGHT * MEDIUM_FONT_SIZE,
            color: Rgba::BLACK,
            is_dark_scheme: false,
            container_width: VIEWPORT.width(),
            device: Device::DEFAULT,
        };
        Self::new(compute_context, false)
    }
}
