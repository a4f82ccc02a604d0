//! The semantics of elements, independent of the input format.

use serde::{Deserialize, Serialize};

/// The semantics of an element. Rendering and main-content selection depend on it instead of on tag names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// No particular semantics.
    #[default]
    Generic,
    /// A wrapper around the entire content.
    Document,
    /// A grouping that HTML output preserves even if it is inline.
    Division,

    /// A thematic section.
    Section,
    /// A self-contained composition.
    Article,
    /// The dominant content of the document.
    Main,
    /// A group of navigation links.
    Navigation,
    /// The introductory content of a document or section.
    Header,
    /// The closing content of a document or section.
    Footer,
    /// Tangential content, such as a sidebar.
    Aside,

    /// A paragraph.
    Paragraph,
    /// A heading.
    Heading {
        /// The rank, from 1 to 6.
        level: u8,
    },
    /// A quoted block.
    BlockQuote,
    /// A block of code.
    CodeBlock,
    /// Preformatted text. Markdown represents it as a code block, and HTML output has no tag for it.
    Preformatted,
    /// A horizontal rule.
    ThematicBreak,
    /// An illustration with its caption.
    Figure,
    /// The caption of a figure.
    FigureCaption,

    /// A bulleted list.
    UnorderedList,
    /// A numbered list.
    OrderedList {
        /// The number of the first item.
        start: u32,
    },
    /// A list of commands.
    Menu,
    /// An item of a list or menu.
    ListItem {
        /// The item's number in an ordered list. `None` continues the sequence.
        number: Option<u32>,
    },
    /// A list of terms and their descriptions.
    DescriptionList,
    /// A term in a description list.
    Term,
    /// A description in a description list.
    Description,

    /// A table.
    Table {
        /// Whether the author declares that the table only positions its content.
        is_presentational: bool,
    },
    /// The caption of a table.
    TableCaption,
    /// A group of table rows.
    RowGroup,
    /// A table row.
    Row,
    /// A table cell.
    Cell {
        /// Whether the cell is a row or column header.
        is_header: bool,
        /// The number of columns that the cell spans, if specified.
        column_span: Option<u16>,
        /// The number of rows that the cell spans, if specified.
        row_span: Option<u16>,
    },

    /// A form.
    Form,
    /// A button, a label or a selection list.
    Control,
    /// A summary with expandable details.
    Details,

    /// A link, whose target is [`AttributeName::Href`](crate::AttributeName::Href).
    Link,
    /// Emphasized or italic text.
    Emphasis,
    /// Important or bold text.
    Strong,
    /// Inline code.
    Code,
    /// Keyboard input, program output or other monospace text. Markdown represents it as inline code, and HTML output
    /// has no tag for it.
    Monospace,
    /// Deleted text. Its markup is determined by [`Node::is_strikethrough`](crate::Node::is_strikethrough).
    Deletion,
    /// A subscript.
    Subscript,
    /// A superscript.
    Superscript,
    /// A ruby annotation.
    RubyText,
    /// A forced line break.
    LineBreak,
}

impl Role {
    /// The maximum number of columns or rows that a cell spans in the output. It is the HTML limit for `colspan`.
    pub const MAX_CELL_SPAN: u16 = 1000;
    /// List item numbers are output modulo this value, which bounds the width of a list marker.
    pub const ITEM_NUMBER_MODULUS: u32 = 1_000_000;
}
