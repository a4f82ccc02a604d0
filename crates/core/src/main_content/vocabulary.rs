//! The keywords in roles, classes and IDs that identify the parts of a page.

use std::hint::select_unpredictable;
use std::sync::LazyLock;

use clearwell_types::Role;
use foldhash::HashMap;

/// A bit set with one bit for each entry of [`TOPIC_KEYWORDS`], followed by [`ROLE_TOPIC_COUNT`] bits for roles.
pub type TopicSet = u64;

/// Keywords in classes and IDs. Each entry is one topic.
const TOPIC_KEYWORDS: [&str; 30] = [
    "nav navigation navbar menu menus submenu megamenu dropdown topbar toolbar menubar skip",
    "footer foot contentinfo colophon copyright legal disclaimer disclosure",
    "cookie cookies consent gdpr privacy modal popup dialog overlay lightbox drawer offcanvas tooltip",
    "sidebar aside rail complementary secondary side widget widgets",
    "related recommended recommendations popular trending more similar upsell upsells latest recent recirc next prev previous also",
    "header masthead banner head",
    "comment comments respond disqus discussion commentlist",
    "share sharing social follow print sharedaddy",
    "ad ads advert advertisement sponsor sponsored promo promotion cta",
    "newsletter subscribe subscription signup login signin register paywall donate",
    "caption credit credits figure gallery photo image img media video slideshow",
    "meta byline date time timestamp published posted dateline stats info",
    "author bio profile user avatar signature username",
    "tags tag category categories topics labels taxonomy",
    "breadcrumb breadcrumbs crumbs pagination pager paging toc",
    "search filter filters facet facets sort refine form select",
    "btn button actions controls cart wishlist compare toggle",
    "article story entry articlebody blog",
    "content body text prose richtext rte wysiwyg copy paragraph",
    "main primary",
    "product products price sku shop collection",
    "description details specs specifications features overview summary excerpt intro faq accordion",
    "post message reply answer question thread topic forum cooked postbody",
    "review reviews rating testimonial testimonials",
    "card item tile teaser grid list listing results",
    "doc docs documentation markdown reference api highlight code",
    "title headline heading subtitle hero",
    "carousel slider slide swiper slick",
    "tweet twitter instagram embed quote",
    "hidden sr screen mobile hide",
];

/// Number of topics that are derived from element roles, which are more reliable than classes and IDs.
const ROLE_TOPIC_COUNT: usize = 13;
pub const TOPIC_COUNT: usize = TOPIC_KEYWORDS.len() + ROLE_TOPIC_COUNT;

const fn get_role_topic(index: usize) -> TopicSet {
    1 << (TOPIC_KEYWORDS.len() + index)
}

pub const COMMENT_TOPIC: TopicSet = 1 << 6;
pub const CAPTION_TOPICS: TopicSet = 1 << 10 | get_role_topic(7);
pub const PRODUCT_TOPIC: TopicSet = 1 << 20;
pub const POST_TOPIC: TopicSet = 1 << 22;
pub const DOCUMENTATION_TOPIC: TopicSet = 1 << 25;
pub const MAIN_ROLE: TopicSet = get_role_topic(4);
pub const ARTICLE_ROLE: TopicSet = get_role_topic(5);
/// Topics that are rarely content.
pub const BOILERPLATE_TOPICS: TopicSet = 0b1_1111 | get_role_topic(2);
/// Roles that are never content.
pub const BOILERPLATE_ROLES: TopicSet = get_role_topic(0) | get_role_topic(1);

/// Keywords in page text that indicate a call to action, navigation or an attribution, in that order.
const CUE_KEYWORDS: [&str; 3] = [
    "subscribe newsletter newsletters inbox sign signup login log follow click share email cookies download donate app register",
    "related more popular trending latest recommended comments comment reply replies reviews viewed also previous next tags",
    "copyright rights reserved photo image getty credit advertisement sponsored updated published posted terms privacy",
];
pub const CALL_TO_ACTION_CUE: u8 = 1;
pub const NAVIGATION_CUE: u8 = 2;
pub const ATTRIBUTION_CUE: u8 = 4;

/// The length of the prefix of a text or attribute that is searched for keywords.
const MAX_SCANNED_BYTES: usize = 160;

static CUES_BY_KEYWORD: LazyLock<HashMap<u64, TopicSet>> = LazyLock::new(|| build_keyword_index(&CUE_KEYWORDS));
static TOPICS_BY_KEYWORD: LazyLock<HashMap<u64, TopicSet>> = LazyLock::new(|| build_keyword_index(&TOPIC_KEYWORDS));

fn build_keyword_index(lines: &[&str]) -> HashMap<u64, TopicSet> {
    let lines = lines.iter().enumerate();
    lines
        .flat_map(|(topic_index, line)| {
            line.split(' ').map(move |word| (word.bytes().fold(0, hash_letter), 1 << topic_index))
        })
        .collect()
}

/// Returns a bit set of the cues in the first `MAX_SCANNED_BYTES` of `text`.
pub fn detect_cues(text: &str) -> u8 {
    match_keywords(text, &CUES_BY_KEYWORD) as u8
}

fn hash_letter(word_hash: u64, letter: u8) -> u64 {
    word_hash.rotate_left(5) ^ u64::from(letter & 31)
}

/// Returns the topics of the keywords in `value`, the value of an attribute.
pub fn match_topic_keywords(value: &str) -> TopicSet {
    match_keywords(value, &TOPICS_BY_KEYWORD)
}

/// Returns the topic of an element's `role`, if any.
pub fn get_role_topics(role: Role) -> TopicSet {
    match role {
        Role::Navigation => get_role_topic(0),
        Role::Footer => get_role_topic(1),
        Role::Aside => get_role_topic(2),
        Role::Header => get_role_topic(3),
        Role::Main => MAIN_ROLE,
        Role::Article => ARTICLE_ROLE,
        Role::Form => get_role_topic(6),
        Role::Figure | Role::FigureCaption => get_role_topic(7),
        Role::BlockQuote => get_role_topic(8),
        Role::Table { .. } => get_role_topic(9),
        Role::ListItem { .. } => get_role_topic(10),
        Role::DescriptionList | Role::Details => get_role_topic(11),
        Role::Control => get_role_topic(12),
        _ => 0,
    }
}

/// Splits `text` at non-letters and camel-case boundaries, and returns the union of the words' bits in `keyword_index`.
fn match_keywords(text: &str, keyword_index: &HashMap<u64, TopicSet>) -> TopicSet {
    // Word boundaries are unpredictable, so the hashes are collected without branching, and looked up afterwards.
    let mut word_hashes = [0; MAX_SCANNED_BYTES + 1];
    let (mut word_index, mut word_hash, mut was_lowercase) = (0, 0, false);
    for byte in text.bytes().take(MAX_SCANNED_BYTES) {
        let is_letter = byte.is_ascii_alphabetic();
        let is_boundary = !is_letter | (was_lowercase & byte.is_ascii_uppercase());
        word_index += usize::from(is_boundary & (word_hash != 0));
        word_hash = hash_letter(select_unpredictable(is_boundary, 0, word_hash), byte * u8::from(is_letter));
        word_hashes[word_index] = word_hash;
        was_lowercase = byte.is_ascii_lowercase();
    }
    word_hashes[..=word_index].iter().filter_map(|hash| keyword_index.get(hash)).fold(0, |topics, bits| topics | bits)
}
