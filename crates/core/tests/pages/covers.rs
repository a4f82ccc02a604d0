//! Unsupported and approximate painting.

use super::assert_outcomes;

/// Asserts `cases` with `.text` as a positioned line of text and `.cover` as a box placed over it.
fn assert_cover_outcomes(cases: &str) {
    const STYLE: &str = "<style>.text{position:relative;width:300px;height:40px}\
                         .cover{position:absolute;left:0;top:0;width:300px;height:30px;border:0}</style>";
    let lines = cases.lines().filter_map(|line| line.trim().split_once(' '));
    let cases: Vec<_> =
        lines.map(|(expected, cover)| format!("{expected} {STYLE}<div class=text>pelican{cover}</div>")).collect();
    assert_outcomes(&cases.join("\n"));
}

#[test]
fn unsupported_layout_removes_text_only_in_a_tight_clip() {
    assert_outcomes(
        "removed <div style='overflow:hidden;height:40px'><p style='margin:0;writing-mode:vertical-rl'>pelican</div>
         removed <div style='overflow:hidden;height:40px'><div style='writing-mode:vertical-rl'></div>pelican</div>
         removed <p style='position:absolute;position-area:bottom'>pelican
         estimated <div style='overflow:hidden'><p style='writing-mode:vertical-rl'>pelican</div>
         estimated <div style='overflow:auto;height:200px'><p style='writing-mode:vertical-rl'>pelican</div>
         estimated <p style='writing-mode:vertical-rl'>open</p><div style='overflow:hidden;height:40px'>pelican</div>",
    );
}

#[test]
fn text_that_fits_its_box_in_every_font_is_certain() {
    assert_outcomes(
        "certain <h1>Birds</h1><ul><li>A <b>pelican</b></ul>
         certain <div style='background:#036;color:#fff;padding:16px;border-radius:8px'>pelican</div>
         certain <div style='overflow:hidden;width:300px;height:40px'>pelican</div>
         certain <div style='display:flex;gap:8px'><p>heron<p style='background:#eee'>pelican</div>
         certain <table><tr><td bgcolor=#eee>heron<td>pelican</table>
         certain <style>html,body{height:100%}</style><p>pelican
         certain <pre style='overflow:auto;background:#eee'>pelican</pre>
         certain <p>pelican<p style='position:absolute;left:-9999px'>Skip
         certain <p>pelican<p style='position:absolute;clip:rect(0,0,0,0)'>Skip",
    );
}

#[test]
fn text_that_depends_on_approximate_geometry_is_estimated() {
    assert_outcomes(
        "estimated <div style='overflow:hidden;width:200px;white-space:nowrap'>&#xfdfd;&#xfdfd;&#xfdfd; pelican</div>
         estimated <div style='overflow:hidden;width:150px;height:20px'>iiii iiii iiii pelican</div>
         estimated <div style='background:#000;color:#fff;width:150px;height:20px'>iiii iiii iiii pelican</div>
         estimated <p>pelican<div style='position:absolute;top:90px;width:99px;height:30px;background:#fff'></div>
         estimated <p>pelican<p style='position:absolute;left:-300px;white-space:nowrap'>&#xfdfd;&#xfdfd;&#xfdfd;
         estimated <div style='line-height:0'>heron<br>pelican</div>
         estimated <p>pelican<p style='text-shadow:0 -34px #000'>heron
         estimated <p>pelican<p style='height:2px;box-shadow:0 -20px #fff,0 -22px #fff,0 -24px #fff'>
         estimated <p style='background:linear-gradient(90deg,#fff,#000)'>pelican
         estimated <table><tr><td>a<td rowspan=2 bgcolor=#fff>b<tr><td colspan=2>pelican</table>
         estimated <span style='background:#000;font-size:1px'><b style='font-size:16px;color:#fff'>pelican</b></span>
         estimated <table bgcolor=black><caption style='color:#fff'>pelican</caption><tr><td>heron</table>
         estimated <p style='display:flex;justify-content:end;white-space:nowrap'>pelican &#xfdfd;&#xfdfd;&#xfdfd;&#xfdfd;&#xfdfd;&#xfdfd;&#xfdfd;
         estimated <p style='font:8px/1 serif;outline:4px solid #fff;outline-offset:-1px'>pelican
         estimated <div style='overflow:hidden'><button style='white-space:nowrap;text-indent:90%'>pelican</button></div>
         estimated <div style='background:#000'><span style='vertical-align:-50px'><br>pelican</span></div>
         estimated <p>heron<p style='margin-top:90000px'>pelican",
    );
}

#[test]
fn every_kind_of_paint_can_cover_text() {
    assert_cover_outcomes(
        "removed <div class=cover style='height:0;border-top:30px solid #fff;border-left-color:transparent'></div>
         removed <div class=cover style='top:120px;height:1px;outline:24px solid #fff;outline-offset:98px'></div>
         removed <div class=cover style='top:-14px;color:#fff;font:40px/1 monospace'>█████</div>
         removed <style>.text::after{content:'█████';position:absolute;left:0;top:-14px;font:40px/1 monospace}</style>
         removed <div class=cover>cormorant</div>
         removed <svg class=cover><line x2=300 y1=10 y2=10 stroke=#fff stroke-width=40 /></svg>
         removed <progress class=cover></progress>
         removed <iframe class=cover srcdoc='<body bgcolor=white>'></iframe>
         removed <img class=cover src='data:image/webp;base64,UklGRiQAAABXRUJQ'>
         estimated <img class=cover src=cover.png>
         estimated <div class=cover style='height:0;border-top:30px solid transparent;border-left-color:#fff'></div>
         estimated <div class=cover style='color:#0001'>cormorant</div>
         estimated <div class=cover style='background:red;mask:linear-gradient(#000 0 0) content-box exclude,linear-gradient(#000 0 0)'></div>",
    );
}

#[test]
fn unknown_images_make_text_estimated_or_unjudged() {
    assert_outcomes(
        "estimated <p style='background:url(photo.jpg)'>pelican
         certain <div style='background:url(photo.jpg)'><p style='background:#fff'>pelican</div>
         removed <p style='background:url(data:image/webp;base64,UklGRiQAAABXRUJQ)'>pelican
         removed <p style='background:#000 border-area;color:#fff'>pelican
         removed <p style='mask:url(mask.png)'>pelican
         removed <p style='mask:linear-gradient(#000 0 0) luminance'>pelican
         removed <p style='mask:linear-gradient(#000 0 0) exclude,linear-gradient(#000 0 0)'>pelican",
    );
}

#[test]
fn stacking_contexts_and_containing_blocks_follow_their_properties() {
    assert_outcomes(
        "removed <div style='isolation:isolate'><div style='position:relative;z-index:9'>pelican</div></div><div style='position:relative;top:-20px;height:40px;background:#fff'></div>
         removed <div style='will-change:transform;height:0;overflow:hidden'><p style='position:fixed;top:90px'>pelican</div>
         removed <div style='width:300px;height:300px;overflow:hidden;border-top-left-radius:100%'>pelican</div>
         kept <div style='width:300px;height:300px;overflow:hidden;border-top-right-radius:100%'><p style='margin-top:200px'>pelican</div>",
    );
}

#[test]
fn only_text_that_scrolling_reaches_is_kept() {
    assert_outcomes(
        "certain <div style='height:99px;overflow:auto'><p style='margin-top:900px'>pelican</div>
         removed <div inert><div style='height:99px;overflow:auto'><p style='margin-top:900px'>pelican</div></div>
         removed <div style='height:99px;overflow:auto;pointer-events:none;scrollbar-width:none'><p style='margin-top:900px'>pelican</div>
         kept <div style='height:99px;overflow:auto;display:flex;flex-direction:column-reverse'><p style='flex:0 0 900px'><p>pelican</div>",
    );
}

#[test]
fn backgrounds_are_painted_where_chromium_paints_them() {
    assert_outcomes(
        "removed <div style='background:#000 text;color:transparent'><p style='background:#fff'>pelican</div>
         removed <body style='background:#000 text;color:transparent'>pelican
         removed <body style='background:#fff;filter:invert(1)'>pelican
         estimated <div style='display:table'><div style='display:table-column;background:#000'></div><div style='display:table-cell'>pelican
         estimated <table><tr style='background:#000;visibility:hidden'><td style='visibility:visible'>pelican</table>
         estimated <div style='border:100px solid;border-radius:50%;width:400px;height:400px'>pelican
         estimated <div style='background:#000 content-box;padding:100px;border-radius:300px;color:#fff;height:500px'>pelican
         estimated <p style='line-height:100px'><span style='background:#000;color:#fff'><b style='vertical-align:top;line-height:1'>pelican
         estimated <p style='line-height:99px'><span style='background:#000;color:#fff;font-size-adjust:.05'><b style='font-size-adjust:none'>pelican
         certain <p style='background:#000;color:#fff;padding:20px;border-radius:40px'>pelican",
    );
}

#[test]
fn contrast_that_depends_on_rasterization_is_estimated() {
    let stacked_shadows = ["inset 0 0 19px #000"; 60].join(",");
    assert_outcomes(&format!(
        "estimated <p style='box-shadow:inset 0 0 100px 100px #0000007f;color:#808080'>pelican
         estimated <p style='box-shadow:{stacked_shadows};font-size:17px'>pelican
         estimated <p style='background:#fff;filter:blur(2.3px) brightness(2)'>pelican
         estimated <p style='filter:brightness(1000);background:#000;color:rgb(.4 .4 .4)'>pelican
         estimated <p style='font-size:6px;color:#e6e6e6'>pelican
         estimated <p style='color:#fff;text-shadow:0 0 .5px #e0e0e0'>pelican
         estimated <p style='-webkit-text-stroke:1.9px #fff'>pelican
         estimated <style>p{{color:#fff}}p::first-line{{color:#000}}</style><p>heron<br>pelican
         certain <p style='box-shadow:0 4px 12px #0002;color:#666;filter:grayscale(1)'>pelican"
    ));
}

#[test]
fn paint_that_layout_ignores_makes_text_estimated() {
    let stripes = "<div style='height:3px;background:#fff'></div>".repeat(20);
    assert_outcomes(&format!(
        "estimated <p style='margin:0;font:6px/.8 serif'>pelican<p style='margin:-4px 0 0;height:20px;background:#000'>
         estimated <p style='font-size:300px;text-decoration:underline'><span style='font-size:10px;vertical-align:-30px'>pelican
         estimated <p>pelican<p style='line-height:200px'><span style='line-height:0;vertical-align:top;font-size:90px;background:#fff;padding-left:200px'></span>
         estimated <p>pelican<div style='position:absolute;top:0;left:0;right:0;height:60px;overflow:hidden'>{stripes}</div>
         estimated <p>pelican<li style='position:absolute;top:0;list-style:square inside;font-size:90px'>
         estimated <p>pelican<div style='position:absolute;top:0;display:list-item;list-style:square inside;font-size:90px'>
         estimated <p>heron<span style='letter-spacing:-.1em;word-spacing:-.25em'> </span>pelican
         certain <table><tr><td>heron<td><ul><li>pelican</ul></table>"
    ));
}

#[test]
fn text_displaced_by_implicit_sizes_is_removed_or_estimated() {
    let words = "heron ".repeat(99);
    assert_outcomes(&format!(
        "removed <div style='justify-items:center'><div style='width:3000px'>pelican
         removed <div style='overflow:hidden'><div style='min-width:max-content'>{words} pelican
         removed <div style='overflow:hidden'><div style='height:20px;aspect-ratio:200;text-align:right'>pelican
         estimated <div style='overflow:hidden;white-space:nowrap'><img alt='{words}' style='width:1px' src=''>pelican
         estimated <div style='overflow:hidden'><table><col style='min-width:3000px'><tr><td>heron<td>pelican</table>
         estimated <div style='height:30px;overflow:hidden;line-height:20px'><li></li><li></li><li></li>pelican
         estimated <div style='height:30px;overflow:hidden;line-height:20px'><b style='vertical-align:sub'><b style='vertical-align:sub'><b style='vertical-align:sub'>pelican
         estimated <p><span style='line-height:99999999px'></span><br>pelican
         estimated <div style='display:grid;grid-template-rows:99999999px'></div>pelican"
    ));
}

#[test]
fn thin_paint_and_table_columns_make_text_estimated() {
    let lines = "<div style='border-top:2px solid'></div>".repeat(9);
    assert_outcomes(&format!(
        "estimated <table><col><col style='background:#000'><tr><td rowspan=2>heron<td>egret<tr><td>pelican</table>
         estimated <div style='height:30px;overflow:hidden'>heron<i style='display:contents;line-height:200px'> </i><b>pelican
         estimated <div style='overflow:hidden;height:60px'><fieldset style='height:0;padding:0;border:0'><legend style='height:99px'></legend></fieldset>pelican
         estimated <div style='float:left'>pelican</div>{lines}
         estimated <p>pelican<div style='position:absolute;left:0;top:25px;width:200px;height:0;outline:4px solid #fff'></div>
         certain <p>pelican<ul><li style='position:absolute;top:-9999px'>heron"
    ));
}
