//! Text that is legible only in a narrow range of viewport sizes.

use super::{assert_outcomes, extract_page_text};

#[test]
fn text_in_a_narrow_media_range_is_removed() {
    assert_outcomes(
        "removed <style>p{display:none}@media (width:1280px){p{display:block}}</style><p>pelican
        removed <style>p{opacity:0}@media (700px<height<740px){p{opacity:1}}</style><p>pelican
        removed <style>@media (device-aspect-ratio<16/9){p{visibility:hidden}}</style><p>pelican
        removed <style>p{color:#fff}@media (aspect-ratio:16/9){p{color:#000}}</style><p>pelican
        removed <style>@media (max-width:1279px){p{display:none}}@media (min-width:1281px){b{font-size:0}}</style><p><b>pelican
        removed <style>p{display:none}</style><style media='(device-width:80em)'>p{display:block}</style><p>pelican
        removed <style>@media not (width:1280px){p{display:none}}</style><script>start()</script><p>pelican
        removed <style>@media not (width:1280px){[open] p{display:none}}</style><details><summary>More</summary><p>pelican",
    );
}

#[test]
fn text_at_common_breakpoints_is_kept() {
    assert_outcomes(
        "certain <style>p{display:none}@media (min-width:1280px){p{display:block}}</style><p>pelican
        certain <style>p{display:none}@media (max-width:1280px){p{display:block}}</style><p>pelican
        certain <style>p{display:none}@media (1200px<=width<1400px){p{display:block}}</style><p>pelican
        certain <style>@media (max-width:1250px){p{display:none}}</style><p>pelican
        certain <p style='font-size:clamp(1rem,2vw,3rem)'>pelican",
    );
}

#[test]
fn text_that_viewport_units_confine_is_removed() {
    assert_outcomes(
        "removed <p style='font-size:calc(16px - abs(100vw - 1280px))'>pelican
        removed <p style='opacity:calc(1 - abs(sign(100vh - 720px)))'>pelican
        removed <p style='position:relative;left:calc((100vw - 1280px)*1000)'>pelican
        removed <p style='opacity:calc((100vw - 1270px)/1px)'><b style='font-size:clamp(0px,1296px - 100vw,16px)'>pelican
        removed <style>@media (min-width:1281px){p{display:none}}</style><p style='font-size:.48vw'>pelican",
    );
}

#[test]
fn text_that_is_shown_at_exactly_the_probed_sizes_is_an_estimate() {
    assert_outcomes(
        "estimated <style>p{display:none}@media (width:1210px),(width:1280px),(width:1350px){p{display:block}}</style><p>pelican
        estimated <p style='font-size:calc(16px - mod(100vw - 1140px,70px))'>pelican",
    );
}

#[test]
fn each_word_needs_only_one_nearby_viewport() {
    let style = "<style>@media (width<1280px){.wide{display:none}}@media (width>1280px){.narrow{display:none}}</style>";
    let html = format!("{style}<p class=wide>Wide<p class=narrow>Narrow<p class='wide narrow'>pelican");
    assert_eq!(extract_page_text(&html), "Wide\n\nNarrow");
}
