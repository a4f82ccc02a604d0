//! Approximates an SVG gradient by the mean color of its stops.

use html5ever::local_name;

use super::build::FrameBuilder;
use super::svg;
use crate::css::value::{self, ParseContext, Rgba};
use crate::dom::Element;

/// Budget steps to parse one stop, in addition to one for each byte of its attributes.
const STEPS_PER_STOP: usize = 40;

/// Returns the value of the property `name` from the `style` attribute of `stop`, or else from the attribute `name`.
fn get_stop_property<'a>(stop: &'a Element, name: &str) -> Option<&'a str> {
    let declarations = stop.get_attribute(&local_name!("style")).unwrap_or_default().rsplit(';');
    let attributes = stop.attributes.iter().map(|attribute| (&*attribute.name.local, &*attribute.value));
    let mut properties = declarations.filter_map(|declaration| declaration.split_once(':')).chain(attributes);
    properties.find(|(property, _)| property.trim_ascii() == name).map(|(_, value)| value.trim_ascii())
}

fn parse_stop_color(stop: &Element) -> Option<Rgba> {
    let opacity: f32 = get_stop_property(stop, "stop-opacity").unwrap_or("1").parse().ok()?;
    let color = value::parse_entire_text(get_stop_property(stop, "stop-color").unwrap_or("black"), |input| {
        value::color::parse_color(input, &ParseContext::default())
    });
    color.ok().filter(|_| (0.0..=1.0).contains(&opacity)).map(|color| color.multiply_alpha(opacity))
}

impl FrameBuilder<'_> {
    /// Returns `None` unless `reference`, such as `url(#a)`, names a gradient with its own stops.
    pub(super) fn resolve_gradient_color(&self, reference: &str) -> Option<Rgba> {
        let dom = self.tree.dom;
        let (id, _) = svg::find_url_target(dom, self.document_index, reference)
            .filter(|(_, gradient)| is_named!(gradient.name, "linearGradient" | "radialGradient"))?;
        let mut colors = Vec::new();
        for child in dom.iter_children(id) {
            let stop = dom.get_element(child);
            let attributes = stop.into_iter().flat_map(|stop| stop.attributes.iter());
            let attribute_bytes: usize = attributes.map(|attribute| attribute.value.len()).sum();
            self.tree.budget.consume_steps(STEPS_PER_STOP + attribute_bytes).ok()?;
            if let Some(stop) = stop {
                colors.push(parse_stop_color(stop)?);
            }
        }
        let weight = 1.0 / colors.len() as f32;
        (!colors.is_empty()).then(|| Rgba::compute_weighted_sum(colors.into_iter().map(|color| (color, weight))))
    }
}
