//! Layout that decides whether text is inside a clip.

use clearwell_types::{MAX_DEPTH, STACK_BYTES};

use super::{assert_outcomes, extract_page_text, sanitize_page};

/// Runs [`assert_outcomes`] with each fragment inside a box that clips at 300 by 40 pixels.
fn assert_clipped_outcomes(cases: &str) {
    let prefix =
        " <p>Menu</p><div style='position:relative;overflow:hidden;width:300px;height:40px;font:16px/20px Arial'>";
    assert_outcomes(&cases.lines().map(|line| line.trim().replacen(' ', prefix, 1) + "\n").collect::<String>());
}

#[test]
fn grid_items_are_placed_in_their_tracks() {
    assert_clipped_outcomes(
        "kept <div style='display:grid;grid-auto-flow:column;grid-auto-rows:90px'><i>Soup</i><i>pelican</i>
        removed <div style='display:grid;grid-auto-flow:column;grid-auto-columns:400px'><i>Soup</i><i>pelican</i>
        removed <div style='display:grid;grid-auto-rows:90px'><i>Soup</i><i>pelican</i>
        kept <div style='display:grid;grid:auto-flow dense 90px/1fr 1fr'><i></i><i style='grid-column:span 2'></i>pelican
        removed <div style='display:grid;grid:auto-flow 90px/1fr 1fr'><i></i><i style='grid-column:span 2'></i>pelican
        kept <div style='display:grid;grid-template-columns:[a] 400px [b] 90px'><i style='grid-column:a'>pelican</i>
        removed <div style='display:grid;grid-template-columns:repeat(2,[a] 400px)'><i style='grid-column:2 a'>pelican</i>
        removed <div style='display:grid;grid-template:\"a b\"/400px 90px'><i style='grid-area:b'>pelican</i>
        removed <div style='display:grid;grid-template-columns:minmax(400px,1fr) 1fr'><i></i><i>pelican</i>
        removed <div style='display:grid;grid-template-columns:calc(50% + 200px) 90px'><i></i><i>pelican</i>
        kept <div style='display:grid;grid-template-columns:calc(50% - 20px) 90px'><i></i><i>pelican</i>
        removed <div style='display:grid;grid-template-columns:900px;justify-items:end'><i>pelican</i>
        removed <div style='display:grid;grid-template-rows:0fr'><i style='overflow:hidden'>pelican</i>",
    );
}

#[test]
fn flex_items_wrap_and_align() {
    assert_clipped_outcomes(
        "removed <div style='display:flex;flex-wrap:wrap-reverse'><i>pelican</i><i style='width:100%;height:90px'></i>
        kept <div style='display:flex;flex-flow:column wrap;height:40px'><i style='height:40px'>Soup</i><i>pelican</i>
        removed <div style='display:flex;flex-direction:column'><i style='flex:0 0 90px'></i><i>pelican</i>
        kept <div style='display:flex;flex-direction:column'><i style='flex:1;overflow:hidden'>pelican</i>
        removed <div style='display:flex;flex-direction:column'><i style='flex:1 0px;overflow:hidden'>pelican</i>
        kept <div style='display:flex;flex-direction:row-reverse;justify-content:start;width:900px'><i>pelican</i>
        removed <div style='display:flex;height:200px'><i style='margin-top:auto'>pelican</i>
        removed <div style='display:flex;justify-content:end;width:900px'><i style='position:absolute'>pelican</i>",
    );
}

#[test]
fn columns_are_balanced_and_overflow_sideways() {
    assert_clipped_outcomes(
        "kept <div style='columns:2'>Soup<br>Salad<br>Bread<br>pelican
        removed <div style='columns:2;column-gap:400px'>Soup<br>Salad<br>Bread<br>pelican
        kept <div style='columns:2;column-gap:400px'>Soup<br>pelican
        kept <div style='columns:2'><div><div>Soup</div><div>Salad</div><div>Bread</div><div>pelican</div></div>
        removed <div style='columns:1;column-fill:auto;height:20px'>Soup<br>pelican",
    );
}

#[test]
fn blocks_and_table_parts_are_positioned() {
    assert_clipped_outcomes(
        "removed <div style='width:900px'><div style='justify-self:end'>pelican
        kept <div style='justify-self:end'>pelican
        removed <center style='width:900px'><table><tr><td>pelican</table></center>
        removed <div style='float:left;width:9px;height:200px'></div><br clear=all>pelican
        kept <table style='border-collapse:collapse;border-spacing:500px'><tr><td>pelican</table>
        removed <div style='height:200px;align-content:end'>pelican
        removed <div style='contain:size;contain-intrinsic-size:200px'></div>pelican
        kept <div style='contain:size;contain-intrinsic-size:10px'></div>pelican
        removed <table><caption style='caption-side:bottom'>pelican</caption><tr><td style='height:200px'></table>
        kept <table><tr><td style='height:200px'></tr><caption>pelican</caption></table>
        removed <table><tfoot><tr><td>pelican<tbody><tr><td style='height:200px'></table>
        kept <div style='display:table-cell;height:200px'>Soup</div> <div style='display:table-cell'>pelican</div>",
    );
}

#[test]
fn text_properties_move_words() {
    assert_clipped_outcomes(
        "removed <div style='white-space:pre;tab-size:400'>\tpelican
        kept <div style='white-space:pre;tab-size:200px'>Soup\tpelican
        removed <div style='width:900px;text-align-last:right'>pelican
        removed <div style='width:60px;word-break:break-all'>mushroomsandonions pelican
        removed <div style='white-space:nowrap;text-transform:uppercase'>title title title title title title title pelican",
    );
}

#[test]
fn nested_containers_do_not_multiply_the_work() {
    let check_nesting = || {
        let build_nested_boxes = |display: &str, depth| format!("<div style='display:{display}'><i></i>").repeat(depth);
        for display in ["flex", "flex;flex-direction:column", "flex;min-height:50%"] {
            assert_eq!(
                extract_page_text(&(build_nested_boxes(display, MAX_DEPTH - 8) + "pelican")),
                "pelican",
                "{display}"
            );
        }
        for display in ["grid", "grid;place-items:center", "grid;height:100%", "inline-grid;grid-auto-flow:column"] {
            let html = build_nested_boxes(display, 40) + &build_nested_boxes("flex", MAX_DEPTH - 48) + "pelican";
            assert_eq!(extract_page_text(&html), "pelican", "{display}");
        }
        assert!(!sanitize_page(&(build_nested_boxes("grid", MAX_DEPTH - 8) + "pelican")).verdict.is_delivered());
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(check_nesting).unwrap().join().unwrap();
}

#[test]
fn root_element_is_a_block() {
    assert_outcomes(
        "removed <html style='display:inline;transform:scale(0)'><p>pelican
        removed <html style='display:contents;opacity:0'><p>pelican
        kept <html style='display:table-column'><p>pelican",
    );
}

#[test]
fn intrinsic_widths_decide_where_lines_wrap() {
    let words = "soup ".repeat(10);
    assert_clipped_outcomes(&format!(
        "removed <div style='width:max-content'>{words}pelican
        removed <div style='min-width:max-content'>{words}pelican
        removed <div style='display:flex'><div style='min-width:max-content'>{words}pelican
        kept <div style='width:fit-content'>{words}pelican
        kept <div style='width:900px;max-width:fit-content;text-align:right'>pelican
        removed {}pelican",
        words.replace(' ', "&nbsp;"),
    ));
}

#[test]
fn line_clamp_counts_the_lines_of_nested_blocks() {
    assert_outcomes(
        "removed <div style='display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:1;overflow:hidden'><p>Soup<p>pelican
        kept <div style='display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:2;overflow:hidden'><p>Soup<p>pelican
        kept <div style='-webkit-line-clamp:1;overflow:hidden'>Soup<br>pelican",
    );
}

#[test]
fn grids_with_too_many_cells_are_refused() {
    let style =
        "<style>div{display:grid;width:9999px;height:9999px;grid:repeat(auto-fill,1px)/repeat(auto-fill,1px)}</style>";
    assert!(!sanitize_page(&format!("{style}{}", "<div>pelican</div>".repeat(100))).verdict.is_delivered());
}

#[test]
fn overlapping_glyphs_are_estimated() {
    assert_outcomes(
        "estimated pelican<span style='font-size:90px;color:#fff'>&#x200b;&#x305;</span>
        estimated pelican a&#x338;
        estimated pelican ก&#xe49;&#x200d;&#xe49;&#xe49;&#xe49;
        estimated a&#12;pelican
        estimated <b>a</b>&#12;<b>pelican</b>
        estimated <p style='letter-spacing:-.1em'>a&#x2028;pelican
        estimated <p style='font-size:90px;font-size-adjust:.09;letter-spacing:-9px'>pelican
        estimated <p style='text-shadow:2px 2px,-2px 2px,2px -2px,-2px -2px'>pelican
        estimated <p style='font-size:8px;text-decoration:line-through double #fff'>pelican
        estimated <u style='font-size:60px'><span style='font-size:10px;vertical-align:sub'>pelican
        estimated <u><u style='vertical-align:-2px'><u style='vertical-align:-2px'>pelican
        estimated <p style='margin:0;outline:5px solid #fff'></p><div style='font:17px/.8 serif'>pelican
        certain pelican cafe&#x301; น้ำ हिंदी ❤&#xfe0f;
        certain <p style='letter-spacing:-.02em;text-shadow:0 1px #fff'>pelican’s café",
    );
}

#[test]
fn unreliable_contrast_is_estimated() {
    let translucent_boxes = "<div style='background:rgba(0,0,0,.04)'>".repeat(20);
    assert_outcomes(&format!(
        "estimated <p style='color:#00ffbe;background:#0ff'>pelican
        estimated {translucent_boxes}<p style='color:#fff'>pelican
        estimated <p style='background:#fff'><b style='will-change:transform'><b style='position:relative;z-index:-1'>pelican
        estimated <p style='color:#fff;background:#000 content-box;height:1px;padding-bottom:99px;overflow:auto'><br>pelican
        certain <p style='color:#fff;background:#e00'>pelican",
    ));
}

#[test]
fn unmeasured_sizes_are_estimated() {
    let scrollers = "<div style='overflow:hidden;scrollbar-gutter:stable both-edges'>".repeat(5);
    assert_outcomes(&format!(
        "estimated <div style='height:20px;overflow:scroll'>pelican
        estimated <div style='width:90px;overflow:hidden;scrollbar-gutter:stable both-edges'>pelican
        estimated <div style='width:150px'>{scrollers}pelican
        estimated <div style='overflow:hidden'><table style='border-collapse:collapse'><col style='border-left:3000px solid'><td>pelican
        estimated <div style='overflow:hidden;border-spacing:1400px 0'><div style='display:table-cell'>pelican
        estimated <div style='float:left;width:1190px;height:200px'></div><div style='overflow:clip;height:30px'>pelican
        estimated <p style='position:sticky;left:0;top:40px;margin-left:-9999px;width:300px;height:30px;background:#fff'></p>pelican
        estimated <p style='position:relative'>pelican<i style='position:absolute;top:-9000px;width:99px;height:900%;background:#fff'></i>
        estimated <div style='overflow:hidden;width:310px;text-transform:uppercase'>ßßßßßßßßßßpelican
        certain <div style='height:80px;overflow:auto'>pelican",
    ));
}

#[test]
fn text_that_can_move_out_of_its_clip_is_removed() {
    let clip = "<div style='height:40px;overflow:hidden'>";
    assert_outcomes(&format!(
        "removed {clip}pelican<p style='margin-top:200px;scroll-initial-target:nearest'>Soup
        estimated pelican{clip}<p style='margin-top:200px;scroll-initial-target:nearest'>Soup
        removed <div style='height:40px;overflow:hidden;scroll-snap-type:y mandatory'>pelican
        estimated <div style='height:40px;overflow:auto hidden;scroll-snap-type:x mandatory'>pelican
        removed {clip}<div style='height:10px;zoom:8'></div>pelican
        removed <style>b::before{{content:'\\a\\a\\a';white-space:pre}}</style>{clip}<b>pelican",
    ));
}

#[test]
fn grid_items_are_painted_by_their_order_property() {
    assert_outcomes(
        "removed <div style='display:grid'><i style='grid-area:1/1;background:#fff;order:2'></i><b style='grid-area:1/1'>pelican
        kept <div style='display:grid'><b style='grid-area:1/1;order:2'>pelican</b><i style='grid-area:1/1;background:#fff'></i>",
    );
}
