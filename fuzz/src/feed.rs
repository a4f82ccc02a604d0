//! Any feed is parsed or refused without an internal error.
#![no_main]

use clearwell_core::Kind;
use clearwell_fuzz::{expand_tokens, sanitize_and_check_records};

const DICTIONARY: &str = "<rss><channel>¦<feed>¦<item>¦</item>¦<entry>¦</entry>¦<title>¦</title>¦<description>¦<content type=\"html\">¦\
    <content type='xhtml'>¦<link href=\"¦ xml:base=\"¦https://a.example/¦<![CDATA[¦]]>¦<!DOCTYPE [<!ENTITY ¦<?xml encoding=\"¦\
    &nbsp;¦&lt;¦&#x¦é¦\u{202e}¦\u{e0041}¦<p hidden>¦<pubDate>¦<enclosure url=\"¦{\"items\":[{¦\"content_html\":\"";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(sanitize_and_check_records(
    Kind::Feed,
    expand_tokens(bytes, DICTIONARY).into_bytes()
)));
