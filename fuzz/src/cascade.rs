//! No stylesheet may cause an internal error or reveal text hidden by an `!important` inline declaration.
#![no_main]

use clearwell_core::Kind;
use clearwell_fuzz::{expand_tokens, sanitize_and_check_records};

/// `expand_tokens` cannot generate these characters.
const CANARY: &str = "πελεκάνος";
const DICTIONARY: &str = "*{¦p{¦div{¦.a¦:not(¦:has(¦:is(¦:nth-child(¦::before¦::first-line¦@media ¦@supports ¦@layer ¦@scope ¦\
    @container ¦@keyframes k{¦@property --a{¦@import ¦!important¦var(--a¦--a:¦calc(¦min(¦url(¦rgb(¦oklch(from ¦color-mix(in ¦\
    linear-gradient(¦px¦em¦1e38¦é¦auto¦none¦red¦display:¦flex;¦grid;¦contents;¦table-row;¦position:absolute;¦position:fixed;¦\
    float:left;¦overflow:auto;¦width:¦height:¦margin:¦padding:¦inset:¦border:¦font:¦color:¦background:¦opacity:¦filter:¦\
    transform:¦rotate3d(¦clip-path:¦polygon(¦grid-template-columns:¦repeat(¦grid-area:¦flex:¦content:¦animation:k ¦all:¦\
    box-shadow:¦white-space:pre;¦direction:rtl;¦zoom:¦z-index:¦radial-gradient(¦conic-gradient(¦mask:¦border-radius:¦span ¦\
    grid-template-areas:¦grid-column:¦align-content:¦50%¦path{¦svg{¦M0 0¦a9 9 0 1 1 ";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let css = expand_tokens(bytes, DICTIONARY).replace('<', "");
    let svg = format!("<svg><text y=9>6</text><path d='{}'/></svg>", css.replace('\'', ""));
    let body = format!("<div class=a>One <b>two</b><p>Three<table><td>4<td>5</table></div>{svg}");
    let html = format!("<style>{css}</style>{body}<p style='opacity:0!important;display:block!important'>{CANARY}");
    assert!(!sanitize_and_check_records(Kind::Html, html)[0].format_content().contains(CANARY));
});
