//! Maps HTML elements to format-independent roles.

use clearwell_types::Role;
use html5ever::{LocalName, local_name};

use crate::dom::Element;

pub fn compute_role(element: &Element) -> Role {
    match element.name {
        local_name!("html") | local_name!("body") => Role::Document,
        local_name!("div") => Role::Division,
        local_name!("section") => Role::Section,
        local_name!("article") => Role::Article,
        local_name!("main") => Role::Main,
        local_name!("nav") => Role::Navigation,
        local_name!("header") => Role::Header,
        local_name!("footer") => Role::Footer,
        local_name!("aside") => Role::Aside,
        local_name!("p") => Role::Paragraph,
        local_name!("h1") => Role::Heading { level: 1 },
        local_name!("h2") => Role::Heading { level: 2 },
        local_name!("h3") => Role::Heading { level: 3 },
        local_name!("h4") => Role::Heading { level: 4 },
        local_name!("h5") => Role::Heading { level: 5 },
        local_name!("h6") => Role::Heading { level: 6 },
        local_name!("blockquote") => Role::BlockQuote,
        local_name!("pre") => Role::CodeBlock,
        local_name!("xmp") | local_name!("listing") | local_name!("plaintext") => Role::Preformatted,
        local_name!("hr") => Role::ThematicBreak,
        local_name!("figure") => Role::Figure,
        local_name!("figcaption") => Role::FigureCaption,
        local_name!("ul") => Role::UnorderedList,
        local_name!("ol") => {
            Role::OrderedList { start: parse_item_number(element, &local_name!("start")).unwrap_or(1) }
        }
        local_name!("menu") => Role::Menu,
        local_name!("li") => Role::ListItem { number: parse_item_number(element, &local_name!("value")) },
        local_name!("dl") => Role::DescriptionList,
        local_name!("dt") => Role::Term,
        local_name!("dd") => Role::Description,
        local_name!("table") => {
            Role::Table { is_presentational: element.has_attribute_value(&local_name!("role"), "presentation") }
        }
        local_name!("caption") => Role::TableCaption,
        local_name!("thead") | local_name!("tbody") | local_name!("tfoot") => Role::RowGroup,
        local_name!("tr") => Role::Row,
        local_name!("td") | local_name!("th") => Role::Cell {
            is_header: element.name == local_name!("th"),
            column_span: parse_cell_span(element, &local_name!("colspan")),
            row_span: parse_cell_span(element, &local_name!("rowspan")),
        },
        local_name!("form") => Role::Form,
        local_name!("button") | local_name!("label") | local_name!("select") => Role::Control,
        local_name!("details") => Role::Details,
        local_name!("a") => Role::Link,
        local_name!("em") | local_name!("i") => Role::Emphasis,
        local_name!("strong") | local_name!("b") => Role::Strong,
        local_name!("code") => Role::Code,
        local_name!("kbd") | local_name!("samp") | local_name!("tt") => Role::Monospace,
        local_name!("del") => Role::Deletion,
        local_name!("sub") => Role::Subscript,
        local_name!("sup") => Role::Superscript,
        local_name!("rt") => Role::RubyText,
        local_name!("br") => Role::LineBreak,
        _ => Role::Generic,
    }
}

fn parse_item_number(element: &Element, name: &LocalName) -> Option<u32> {
    parse_integer_attribute(element, name).map(|number| (number % u64::from(Role::ITEM_NUMBER_MODULUS)) as u32)
}

fn parse_cell_span(element: &Element, name: &LocalName) -> Option<u16> {
    parse_integer_attribute(element, name).map(|span| span.min(Role::MAX_CELL_SPAN.into()) as u16)
}

fn parse_integer_attribute(element: &Element, name: &LocalName) -> Option<u64> {
    element.get_attribute(name)?.trim_ascii().parse().ok()
}
