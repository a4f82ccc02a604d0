//! Sanitized Markdown contains no HTML comment that an independent parser can find.
#![no_main]

use clearwell_core::Kind;
use clearwell_fuzz::{expand_tokens, sanitize_and_check_records};
use pulldown_cmark::{Event, Options, Parser};

const DICTIONARY: &str = "<!--¦-->¦<!-- pelican -->¦<div hidden>¦</div>¦<span style=opacity:0>¦</span>¦<details>¦<summary>¦```¦\n\n¦\
    [a]: b¦![¦](¦[^1]¦|-|-|¦&#8203;¦\u{200b}¦é¦> ¦- ¦    ¦<a href=¦<img alt=\"";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(text) = sanitize_and_check_records(Kind::Markdown, expand_tokens(bytes, DICTIONARY)).remove(0).text else {
        return;
    };
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES) {
        assert!(!matches!(event, Event::InlineHtml(html) if html.starts_with("<!-- pelican")), "{text:?}");
    }
});
