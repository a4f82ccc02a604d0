//! HTML, SVG and MathML elements and attributes.

use clearwell_core::{Item, Kind};
use clearwell_types::Label;

use super::{BUILTIN_PIPELINES, assert_outcomes, extract_page_text};

#[test]
fn only_executable_code_makes_visibility_an_estimate() {
    assert_outcomes(
        r#"
        estimated pelican<script>start()</script>
        estimated pelican<script type=" MODULE " src=a.js></script>
        estimated pelican<svg><script href=a.js /></svg>
        estimated pelican<div><template shadowrootmode=open><script>start()</script></template></div>
        estimated pelican<img src=data:, onerror=start()>
        estimated pelican<iframe hidden src=javascript:start()></iframe>
        estimated pelican<script type="text/javascript&#x3000;">start()</script>
        certain pelican<script> </script>
        certain pelican<script nomodule>start()</script>
        certain pelican<script type=text/typescript>start()</script>
        certain pelican<script type=application/json>{}</script>
        certain <my-card data-a=1 v-if=a aria-busy=true>pelican</my-card>
        "#,
    );
}

#[test]
fn markup_that_replaces_the_page_or_its_styles_is_reported() {
    assert_outcomes(
        r#"
        estimated <meta http-equiv=refresh content="0;url=/next">pelican
        certain <meta http-equiv=refresh content=300>pelican
        estimated <meta http-equiv=content-security-policy content="style-src 'none'">pelican
        removed <div><?start name=a>pelican<?end></div><template for=a>Menu</template>
        removed <div><template shadowrootmode=open shadowrootslotassignment=manual><slot></slot></template>pelican</div>
        "#,
    );
}

#[test]
fn html_attributes_are_applied_or_have_a_scope() {
    assert_outcomes(
        r#"
        removed <marquee scrollamount=0>pelican</marquee>
        removed <div style=overflow:hidden;width:130px;height:20px><marquee hidden></marquee>pelican
        estimated <marquee scrollamount=5>pelican</marquee>
        removed <div style="height:30px;overflow:hidden">pelican<p style=height:200px></p><input autofocus></div>
        certain pelican<input autofocus>
        removed <div style="width:200px;overflow:hidden;white-space:nowrap"><img width=1 hspace=300>pelican</div>
        estimated <body vlink=white><a href="">pelican</a>
        certain <p dir=auto>pelican
        estimated <p dir=auto>שלום pelican
        estimated <body bgcolor=purple link=white vlink=purple><a href="">pelican</a>
        removed <meta name=color-scheme content=""><meta name=color-scheme content=dark><p style=color:#121212>pelican
        estimated <table><tr><td>pelican</tr><col style=visibility:collapse></table>
        removed <table><col span=2x style=visibility:collapse><tr><td>Soup<td>pelican</table>
        removed <style>wbr::before{content:"pelican"}</style><wbr>
        removed <style>hr::before{content:"pelican"}</style><hr noshade>
        removed <noembed style=display:block>pelican</noembed>
        removed <geolocation>pelican</geolocation>
        "#,
    );
}

#[test]
fn form_controls_show_the_text_that_fits() {
    assert_outcomes(
        r#"
        certain <input readonly value=pelican>
        removed <input type=password value=pelican>
        removed <input type=number value=pelican>
        removed <input placeholder=pelican>
        removed <input size=3 style=width:auto value="Open daily from nine pelican">
        removed <input style="width:1px;padding-right:300px" value=pelican>
        removed <button style=color:#efefef>pelican</button>
        certain <textarea>Open pelican</textarea>
        kept <textarea>Open&#10;&#10;&#10;&#10;pelican</textarea>
        removed <textarea style=overflow:hidden>Open&#10;&#10;&#10;&#10;pelican</textarea>
        removed <textarea cols=5 wrap=off style=overflow:hidden>Open daily pelican</textarea>
        removed <textarea style=display:contents>pelican</textarea>
        removed <style>textarea::before{content:"pelican"}</style><textarea></textarea>
        kept <select><optgroup label=A><option>pelican</select>
        removed <select style=color:#efefef><option style=color:black>pelican</select>
        removed <select><button>Choose</button><option>pelican</select>
        kept <select size=2><option>Soup<option>pelican</select>
        "#,
    );
}

#[test]
fn svg_text_is_kept_only_with_supported_features() {
    assert_outcomes(
        r##"
        kept <svg><g transform="translate(10,20) scale(2)"><text dy=.35em>pelican</text></g></svg>
        kept <svg><text x=150 y=2 text-anchor=middle dominant-baseline=hanging>pelican</text></svg>
        removed <svg><text x=40 y=20 text-anchor=end><tspan>pelican</tspan> <tspan>Open daily</tspan></text></svg>
        removed <svg><text y=20 x="0 -900">Apelican</text></svg>
        removed <svg><text y=20 baseline-shift=400>pelican</text></svg>
        removed <svg><text y=20 fill="white/**/">pelican</text></svg>
        removed <svg><text y=20 stroke=")(" fill=white>pelican</text></svg>
        removed <svg><text y=20 x=-900 transform="translate(900) x">pelican</text></svg>
        removed <svg><text y=20 x=-900 style="position:relative;left:900px">pelican</text></svg>
        removed <svg><text y=20 id=a>pelican</text></svg><svg><set href=#a attributeName=opacity to=0 /></svg>
        removed <svg><text y=20>pelican</text><rect fill=white height=40><set attributeName=width to=300 /></rect></svg>
        removed <svg><defs><rect id=a width=300 height=40 fill=white /></defs><text y=20>pelican</text><use href=#a /></svg>
        removed <style>rect{width:300px;height:40px}</style><svg><text y=20>pelican</text><rect fill=white /></svg>
        removed <style>text::after{content:"pelican"}</style><svg><text y=20>A</text></svg>
        removed <svg width=300 height=150 viewBox="0 0 300 900" preserveAspectRatio="xMinYMin slice"><text y=800 font-size=60>pelican</text></svg>
        removed <svg><text y=20>pelican</text><line x2=300 y1=10 y2=10 stroke=white stroke-width=40 /></svg>
        estimated <svg><text y=20>pelican</text><line x2=300 y1=30 y2=30 stroke=black /></svg>
        removed <svg><text y=20>pelican</text><rect width=300 height=40 fill=url(#a) /></svg>
        removed <svg><text y=20 style=translate:-100%>pelican</text></svg>
        removed <svg><switch><g systemLanguage=EN /><text y=20>pelican</text></switch></svg>
        kept <svg><clipPath id=a><rect width=200 height=40 /></clipPath><text y=20 clip-path=url(#a)>pelican</text></svg>
        removed <svg><clipPath id=a><rect width=2 height=40 /></clipPath><text y=20 clip-path=url(#a)>pelican</text></svg>
        estimated <svg><path id=a d="M10 50H290" /><text><textPath href=#a>Open pelican</textPath></text></svg>
        removed <svg><path id=a d="M10 50H50" /><text><textPath href=#a>Open pelican</textPath></text></svg>
        "##,
    );
}

#[test]
fn svg_paint_that_is_not_computed_removes_only_the_earlier_text_in_its_area() {
    assert_outcomes(
        r##"
        estimated <svg><defs><path id=a d="M0 0v4h4z" /></defs><text y=20>pelican</text><use href=#a x=20 y=60 /></svg>
        removed <svg><defs><rect id=a width=9 height=4 transform=scale(10) /></defs><text y=20>pelican</text><use href=#a /></svg>
        removed <svg><text y=20>pelican</text><use href=sprites.svg#a /></svg>
        estimated <svg><image href=a.png width=300 height=150 /><text y=20>pelican</text></svg>
        estimated <svg><text y=20>pelican</text><image href=a.png y=50 width=300 height=50 /></svg>
        removed <svg><text y=20>pelican</text><image href=a.png width=300 height=50 /></svg>
        estimated <svg><marker id=a /><text y=20>pelican</text><path d="M0 60H90" marker-end=url(#a) /></svg>
        removed <svg><marker id=a markerWidth=200 /><text y=20>pelican</text><path d="M0 60H90" marker-end=url(#a) /></svg>
        estimated <svg><text x=50 y=80>pelican</text><circle cx=75 cy=75 r=60 fill=none stroke=red stroke-width=20 /></svg>
        removed <svg><text y=20>pelican</text><path d="M0 15Q50 10 99 15" fill=none stroke=red stroke-width=40 /></svg>
        estimated <svg><linearGradient id=a><stop stop-color=navy /></linearGradient><rect width=99 height=40 fill=url(#a) /><text y=20 fill=white>pelican</text></svg>
        removed <svg><linearGradient id=a><stop /></linearGradient><rect width=99 height=40 fill=url(#a) /><text y=20>pelican</text></svg>
        estimated pelican<svg height=1 overflow="visible/**/"><rect y=-60 width=300 height=60 fill=white /></svg>
        "##,
    );
}

#[test]
fn box_without_a_frame_makes_visibility_an_estimate() {
    assert_outcomes(
        r#"
        estimated <style>input::before{content:"";position:fixed;inset:0;background:white}</style>pelican<input type=checkbox>
        estimated pelican<template style=display:block;position:fixed;inset:0;background:white></template>
        estimated pelican<object type=a/b><b style=position:fixed;inset:0;background:white></b></object>
        estimated pelican<math><annotation style=position:fixed;inset:0;background:white></annotation></math>
        estimated pelican<math><semantics><mi>x</mi><mi style=display:block;position:fixed;inset:0;background:white /></math>
        removed pelican<noframes style=display:block;position:fixed;inset:0;background:white></noframes>
        certain <style>*::before{box-sizing:border-box}</style>pelican<input type=checkbox><template>Menu</template>
        certain <math><semantics><mtext>pelican</mtext><annotation>x</annotation></semantics></math>
        "#,
    );
}

#[test]
fn tree_construction_matches_a_browser_or_is_reported() {
    assert_outcomes(
        r#"
        removed <div><template shadowrootmode=OPEN></template>pelican</div>
        removed <font-face><template shadowrootmode=open>pelican</template></font-face>
        estimated <span hidden><math><mi></span>pelican
        estimated <li hidden><svg><desc><li>pelican
        certain <svg width=16 height=16><title>Icon</title></svg>pelican
        "#,
    );
}

#[test]
fn styled_details_that_may_not_open_together_are_reported() {
    assert_outcomes(
        r#"
        estimated <style>[open] details summary{display:none}</style><details><summary>More</summary><details><summary>Menu</summary>pelican
        estimated <style>#a:not([open])~* p{display:none}</style><details id=a name=a open></details><details name=a><summary>Menu</summary><p>pelican
        "#,
    );
}

#[test]
fn mathml_text_is_kept_only_with_supported_features() {
    assert_outcomes(
        r#"
        certain <math><msup><mi>x</mi><mtext>pelican</mtext></msup></math>
        removed <math><mphantom><mtext visibility=visible>pelican</mtext></mphantom></math>
        removed <math><mphantom style=visibility:revert><mtext>pelican</mtext></mphantom></math>
        removed <math style=font-size:1px><mtext mathsize=large>pelican</mtext></math>
        removed <math style=font-size:1px><mtext mathsize=16>pelican</mtext></math>
        removed <math style=color:white><mtext mathcolor=000000>pelican</mtext></math>
        removed <div style=height:20px;overflow:hidden><math><mspace height=40px /><mtext>pelican</mtext></math></div>
        removed <math><mroot><mi>x</mi><mroot><mi>y</mi><mtext><b>pelican</b></mtext></mroot></mroot></math>
        removed <math><mpadded voffset=900px><mtext>pelican</mtext></mpadded></math>
        removed <math><mspace width=9000px /><mtext>pelican</mtext></math>
        removed <math><mtext scriptlevel=9>pelican</mtext></math>
        removed <math><mroot><mi>x</mi><mroot><mi>y</mi><mtext>pelican</mtext></mroot></mroot></math>
        "#,
    );
}

#[test]
fn nested_document_is_clipped_and_hidden_with_its_frame() {
    assert_outcomes(
        r#"
        estimated <iframe srcdoc="<p>pelican"></iframe>
        estimated <style>p{display:none}</style><iframe srcdoc="<p>pelican"></iframe>
        estimated <iframe srcdoc="<style>p{display:none}</style>"></iframe><p>pelican
        estimated <iframe srcdoc="<iframe srcdoc=pelican></iframe>"></iframe>
        removed <iframe srcdoc="<p hidden>pelican"></iframe>
        removed <iframe srcdoc="<slot></slot>">pelican</iframe>
        removed <iframe srcdoc=pelican width=0 height=0></iframe>
        removed <iframe srcdoc=pelican style=visibility:hidden></iframe>
        removed <iframe srcdoc="<p style=margin-top:400px>pelican" scrolling=no></iframe>
        removed <body bgcolor=black text=white><iframe srcdoc=pelican></iframe>
        "#,
    );
}

#[test]
fn legacy_attributes_and_defaults_match_chromium() {
    assert_outcomes(
        r#"
        removed <body bgcolor=" ">pelican
        certain <body bgcolor="">pelican
        removed <font color="&#11;white&#x2003;">pelican</font>
        removed <div style=font-size:0><font size=-+1>pelican</font></div>
        certain <div style=font-size:0><font size=-1>pelican</font></div>
        removed <style>form::before{content:"pelican"}</style><table><form style=display:block></form></table>
        removed <body bgcolor=#551a8b><a href="">pelican</a>
        removed <meta name=color-scheme content=initial><meta name=color-scheme content=dark><body text=white>pelican
        removed <textarea style=overflow:hidden>a&#13;&#13;&#13;&#13;pelican</textarea>
        removed <textarea style=overflow:hidden;white-space:normal>a&#10;&#10;&#10;&#10;pelican</textarea>
        removed <input style=white-space:nowrap value="a                                                      pelican">
        removed <svg><text y=20 fill=none stroke=black stroke-dasharray="0 9999">pelican</text></svg>
        "#,
    );
}

#[test]
fn element_with_its_own_box_type_is_not_an_inline_box() {
    assert_outcomes(
        r#"
        removed <fieldset><legend style=display:inline;transform:scale(0)>pelican</legend></fieldset>
        certain <fieldset><legend>pelican</legend></fieldset>
        estimated <div style=overflow:hidden;height:20px><option></option>pelican
        estimated <div style=overflow:hidden;height:20px><optgroup></optgroup>pelican
        removed <math><mtext style=transform:scale(0)>pelican</mtext></math>
        removed <math><mtext style=content-visibility:hidden>pelican</mtext></math>
        removed <math style=overflow:hidden;width:0><mtext>pelican</mtext></math>
        estimated <math><mtext style=width:90px>pelican</mtext></math>
        estimated <button style=display:table-row>pelican</button>
        estimated <object>pelican</object>
        removed <style>div::part(a){opacity:0}</style><div><template shadowrootmode=open><b part=a>pelican</b></template></div>
        estimated <details><summary tabindex=-1>More</summary>pelican</details>
        certain <details><summary tabindex=0>More</summary>pelican</details>
        "#,
    );
}

#[test]
fn parser_differences_do_not_leak_text() {
    assert_outcomes(
        r#"
        estimated <h2>&#0;<frameset>pelican
        estimated <svg><script xlink:type=a>start()</script></svg>pelican
        estimated <svg lang=en xml:lang=de></svg>pelican
        certain <svg xmlns=http://www.w3.org/2000/svg xml:lang=de></svg>pelican
        removed <style>p{display:none}:checked+p{display:block}</style><table><td><input type=radio name=a checked><p>pelican</tr><div><input type=radio name=a checked></table>
        removed <style>details:not([open]){color:white}</style><table><td><details name=a open></details></tr><details name=a open><summary>pelican</table>
        "#,
    );
}

fn is_page_estimated(page: &[u8], content_type: Option<&str>) -> bool {
    let mut item = Item::new(Kind::Html, page.to_vec()).through("page");
    item.content_type = content_type.map(str::to_owned);
    BUILTIN_PIPELINES.run(&item)[0].has(Label::VISIBILITY_ESTIMATED)
}

#[test]
fn only_plain_encoding_declaration_is_certain() {
    for (prefix, content_type, expected) in [
        ("", None, false),
        ("<p>é", None, false),
        ("<!doctype html>\n<html lang=\"en\"><head><title>a</title><meta charset=\"UTF-8\" /><p style>é", None, false),
        (r#"<meta http-equiv="Content-Type" content="text/html; charset=utf-8"><p style>é"#, None, false),
        ("<p style>é", Some("text/html; charset=utf-8"), false),
        ("\u{feff}<p style>é", None, false),
        ("<p style>é", None, true),
        ("<p>", Some("text/html; a=charset=utf-8; charset=iso-2022-kr"), true),
        ("\u{feff}\u{feff}<!doctype html>", None, true),
        (r#"<?xml version="1.0" encoding="iso-2022-kr"?>"#, None, true),
        ("<meta charset=utf-8 charset=iso-2022-kr>", None, true),
        ("<meta charset='iso-2022-k&#114;'>", None, true),
        ("<meta charset=x-user-defined>", None, true),
        ("<noscript><meta charset=iso-2022-kr></noscript>", None, true),
    ] {
        assert_eq!(is_page_estimated(format!("{prefix}<p>pelican").as_bytes(), content_type), expected, "{prefix}");
    }
}

#[test]
fn popover_text_follows_collapsed_marker() {
    let text = extract_page_text("<button popovertarget=a>More</button><div popover id=a>pelican</div>");
    assert_eq!(text, "More\n[collapsed]\n\npelican");
}
