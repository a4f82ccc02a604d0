//! Fallback styles for well-known CSS framework classes, used when a page's style sheets were not supplied.
//!
//! These styles only hide content. A class such as `md:block` cancels `hidden` and nothing else; otherwise a page could
//! expose hidden text to the agent by linking a nonexistent style sheet.

use std::sync::LazyLock;

use clearwell_types::hash_name;

use crate::name_index::BloomFilter;

const DISPLAY_NONE: &str = "display:none";
const DISPLAY_NONE_IMPORTANT: &str = "display:none!important";

/// Classes that hide an element at every width, or at least at the viewport width.
const ALWAYS_HIDDEN_CLASSES: &str = "sr-only sr-only-focusable visually-hidden visually-hidden-focusable visuallyhidden is-sr-only \
    screen-reader-text screen-reader-only screenreader-only show-for-sr element-invisible a11y-hidden assistive-text \
    u-visually-hidden u-sr-only hide is-hidden u-hidden is-invisible hidden-lg hidden-xl hidden-desktop visible-print \
    visible-print-block is-hidden-tablet is-hidden-desktop is-hidden-widescreen is-hidden-widescreen-only \
    hide-for-medium hide-for-large show-for-small-only";

/// Classes that hide an element unless another class overrides them.
const CONDITIONALLY_HIDDEN_CLASSES: &str = "hidden sm:hidden md:hidden lg:hidden xl:hidden invisible opacity-0 d-none d-sm-none \
    d-md-none d-lg-none d-xl-none visible-xs visible-sm visible-md";

/// The breakpoints at or below the viewport width, in ascending order.
const BREAKPOINTS: [&str; 4] = ["sm", "md", "lg", "xl"];

static HIDING_CLASS_FILTER: LazyLock<BloomFilter<256>> = LazyLock::new(|| {
    let mut filter = BloomFilter::default();
    [ALWAYS_HIDDEN_CLASSES, CONDITIONALLY_HIDDEN_CLASSES]
        .iter()
        .flat_map(|list| list.split(' '))
        .for_each(|class| filter.insert(hash_name(class)));
    filter
});

pub fn may_contain_hiding_class(hashes: &[u32]) -> bool {
    let filter = &*HIDING_CLASS_FILTER;
    hashes.iter().any(|hash| filter.may_contain(*hash))
}

/// Returns the declarations implied by `classes`, the value of a `class` attribute.
pub fn get_fallback_declarations(classes: &str) -> Option<&'static str> {
    let iter_classes = || classes.split_ascii_whitespace();
    let get_rank =
        |breakpoint: &str| BREAKPOINTS.iter().position(|candidate| *candidate == breakpoint).map(|index| index + 1);
    let iter_prefixed_classes = || {
        iter_classes().filter_map(|class| {
            class.split_once(':').map_or(Some((0, class)), |(breakpoint, suffix)| Some((get_rank(breakpoint)?, suffix)))
        })
    };
    // Among classes for the same property, the widest breakpoint wins. On a tie, the hiding class wins.
    let is_winning_class = |hiding_class: &str, is_competing_class: fn(&str) -> bool| {
        let competing_classes =
            iter_prefixed_classes().filter(|(_, class)| *class == hiding_class || is_competing_class(class));
        competing_classes
            .map(|(rank, class)| (rank, class == hiding_class))
            .max()
            .is_some_and(|(_, is_hiding)| is_hiding)
    };
    let display_classes = iter_classes().filter_map(|class| {
        let suffix = class.strip_prefix("d-")?;
        let (rank, display) = suffix
            .split_once('-')
            .and_then(|(breakpoint, display)| Some((get_rank(breakpoint)?, display)))
            .unwrap_or((0, suffix));
        (display == "none" || is_display_keyword(display)).then_some((rank, display == "none"))
    });
    let has_class_prefix = |prefix: &str| iter_classes().any(|class| class.starts_with(prefix));
    let is_always_hidden = iter_classes()
        .any(|class| ALWAYS_HIDDEN_CLASSES.split(' ').any(|candidate| candidate == class))
        && !iter_prefixed_classes().any(|(_, class)| class == "not-sr-only");
    let is_for_small_screens =
        ["visible-xs", "visible-sm", "visible-md"].into_iter().any(has_class_prefix) && !has_class_prefix("visible-lg");
    if is_always_hidden || is_for_small_screens || display_classes.max().is_some_and(|(_, is_hiding)| is_hiding) {
        Some(DISPLAY_NONE_IMPORTANT)
    } else if is_winning_class("hidden", is_display_keyword) {
        Some(DISPLAY_NONE)
    } else if is_winning_class("invisible", |class| class == "visible") {
        Some("visibility:hidden")
    } else {
        (is_winning_class("opacity-0", |class| class.starts_with("opacity-")) && !has_class_prefix("animate"))
            .then_some("opacity:0")
    }
}

fn is_display_keyword(keyword: &str) -> bool {
    let inner_display = keyword.strip_prefix("inline-").unwrap_or(keyword);
    matches!(inner_display, "block" | "inline" | "flex" | "grid" | "contents" | "flow-root" | "list-item")
        || inner_display.starts_with("table")
}
