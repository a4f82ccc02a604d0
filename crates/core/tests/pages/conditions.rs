//! Selectors, at-rules and animations whose result is unknown.

use clearwell_core::{Item, Kind};
use clearwell_types::Label;

use super::{BUILTIN_PIPELINES, assert_outcomes};

/// Appends a heading to each line of `cases`, because a record without text is not delivered.
fn assert_outcomes_with_heading(cases: &str) {
    assert_outcomes(&cases.lines().map(|line| format!("{line}<h1>Opening hours</h1>\n")).collect::<String>());
}

#[test]
fn unknown_element_state_is_tried_with_both_values() {
    assert_outcomes_with_heading(
        r#"removed <style>input:in-range+p{display:none}</style><input type=number min=1 max=5 value=3><p>pelican
        removed <style>input:not(:in-range)+p{display:none}</style><input type=number min=1 max=5 value=9><p>pelican
        removed <style>p{display:none}input:in-range+p{display:block}</style><input type=number max=5 value=9><p>pelican
        removed <style>div:has(:default) p{opacity:0}</style><form><div><button>Go</button><p>Hours<p>pelican</div>
        removed <style>:nth-child(2 of :dir(rtl)){display:none}</style><div><p dir=auto>א<p dir=auto>א pelican</div>
        removed <style>p:lang(fr){color:#fff}</style><meta http-equiv=content-language content=fr><p>pelican
        removed <style>select:has(:checked)+p{display:none}</style><select><option>One</select><p>pelican
        removed <style>:invalid+p{display:none}</style><input pattern=a value=b><p>pelican
        removed <style>a:visited{color:#fff}</style><a href="">pelican</a>
        estimated <style>input:in-range+p{color:green}</style><input type=number min=1 value=3><p>pelican
        certain <style>input:in-range+p{display:none}</style><input><p>pelican
        certain <style>.other input:in-range+p{display:none}</style><i class=other></i><input type=number><p>pelican
        certain <style>p:lang(fr){display:none}</style><p lang=en>pelican
        certain <style>:invalid+p{display:none}</style><input required value=b><p>pelican
        certain <style>:focus{display:none}</style><p>pelican"#,
    );
}

#[test]
fn unknown_rules_are_combined() {
    assert_outcomes_with_heading(
        "removed <style>p{--a:1;--b:1;--c:0;opacity:calc(var(--a) + var(--b) + var(--c))}@media (future-a){p{--a:0}}@media (future-b){p{--b:0}}@media (future-c){p{--c:1}}</style><p>pelican
        estimated <style>@media (future-a){p{margin:4px}}@media (future-b){p{font-size:20px}}</style><p>pelican",
    );
}

#[test]
fn selector_list_is_valid_only_if_chromium_accepts_each_name() {
    assert_outcomes_with_heading(
        "removed <style>p,a:future-state{display:none}</style><p>pelican
        removed <style>p{display:none}p,:future-state{display:block}</style><p>pelican
        removed <style>p,::selection:window-inactive{display:none}</style><p>pelican
        removed <style>p,:host-context(a){display:none}</style><p>pelican
        removed <style>p{display:none}p,::-webkit-scrollbar:focus{display:block}</style><p>pelican
        removed <style>:-webkit-any(p){display:none}body p{display:block}</style><p>pelican
        certain <style>p,::-moz-selection{display:none}</style><p>pelican",
    );
}

#[test]
fn conditions_are_exact_or_unknown() {
    assert_outcomes_with_heading(
        "removed <style>@supports not (cursor:banana){p{display:none}}</style><p>pelican
        removed <style>p{display:none}@supports selector(::-webkit-banana){p{display:block}}</style><p>pelican
        removed <style>p{display:none}@supports selector(:is(:-moz-any-link)){p{display:block}}</style><p>pelican
        removed <style>@media (future-feature){p{display:none}}</style><p>pelican
        removed <style>@media (resolution:calc(1x)){p{display:none}}</style><p>pelican
        removed <style>p{display:none}@media (color) and (color) or (color){p{display:block}}</style><p>pelican
        removed <style>p{display:none}@media (1px < width > 2px){p{display:block}}</style><p>pelican
        removed <style>@future-rule{p{display:none}}</style><p>pelican
        removed <style>div{container-type:inline-size;float:left}@container (width<9px){p{display:none}}</style><div><p>pelican</div>
        removed <style>div{--n:3}@container style(--n > 1){p{display:none}}</style><div><p>pelican</div>
        estimated <style>div{container-type:inline-size}@container (width>400px){p{font-size:20px}}</style><div><p>pelican
        certain <style>div{container-type:inline-size;width:500px}@container (width<400px){p{display:none}}</style><div><p>pelican
        certain <style>div{--mode:a}@container style(--mode:b){p{display:none}}</style><div><p>pelican
        certain <style>@supports not (display:grid){p{display:none}}</style><p>pelican
        certain <style>@supports (-webkit-touch-callout:none){p{display:none}}</style><p>pelican
        certain <style>@media (-ms-high-contrast:none),print and (future-feature){p{display:none}}</style><p>pelican
        certain <style>@-moz-document url-prefix(){p{display:none}}</style><p>pelican",
    );
}

#[test]
fn pseudo_elements_count_only_with_a_harmful_style() {
    assert_outcomes_with_heading(
        "removed <style>p::first-letter{margin-right:900px}</style><p>A pelican
        removed <style>p::first-line{background:#000}</style><p>pelican
        removed <style>li::marker{font-size:900px}</style><ul><li>pelican</ul>
        removed <style>div{overflow:scroll;width:200px}div::-webkit-scrollbar:vertical{width:200px}</style><div>pelican</div>
        kept <style>p::first-letter{font-size:3em;float:left}</style><p>A pelican
        certain <style>li::marker{color:red}::selection{color:#fff}</style><ul><li>pelican
        certain <style>::-webkit-scrollbar{width:8px}::-webkit-scrollbar-thumb{min-height:60px}</style><p>pelican",
    );
}

#[test]
fn animated_text_is_legible_in_every_lasting_state() {
    assert_outcomes_with_heading(
        "removed <style>@keyframes k{from{opacity:0}}p{animation:k 1s linear(0,0) both}</style><p>pelican
        removed <style>@keyframes k{from{opacity:0;animation-timing-function:linear(0,0)}}p{animation:k 1s both}</style><p>pelican
        removed <style>@keyframes k{50%{opacity:0}}p{animation:k 1s .5 forwards}</style><p>pelican
        removed <style>@keyframes k{50%{opacity:0}}p{animation:k 2s -1s paused}</style><p>pelican
        removed <style>@keyframes k{to{opacity:1}}p{opacity:0;animation:k 1s 9999s forwards}</style><p>pelican
        removed <style>@keyframes k{to{opacity:1}}p{opacity:0;animation:k 1s forwards;animation-timeline:none}</style><p>pelican
        removed <style>@keyframes k{to,200%{opacity:1}}p{opacity:0;animation:k 1s forwards}</style><p>pelican
        removed <style>@keyframes k{to{opacity:1}}p{opacity:0;animation:k 1s steps(0) forwards}</style><p>pelican
        removed <style>@keyframes k{0%,99%{opacity:0}}p{animation:k 1s infinite}</style><p>pelican
        removed <style>p{transition:opacity 1s 9999s;@starting-style{opacity:0}}</style><p>pelican
        estimated <style>@keyframes k{50%{opacity:0}}p{animation:k 1s infinite}</style><p>pelican
        estimated <style>@keyframes k{to{translate:-50%}}p{animation:k 30s linear infinite}</style><p>pelican
        certain <style>@keyframes k{to{opacity:1}}p{opacity:0;animation:k 1s steps(9) forwards}</style><p>pelican
        certain <style>p{transition:opacity 1s;@starting-style{opacity:0}}</style><p>pelican",
    );
}

#[test]
fn fonts_with_unknown_glyphs_are_reported() {
    assert_outcomes_with_heading(
        "removed <style>@font-face{font-family:f;src:local(Arial);size-adjust:1%}p{font:16px f}</style><p>pelican
        estimated <style>@font-face{font-family:'My Font';src:url(f.woff)}p{--f:my font;font:bold 1em var(--f)}</style><p>pelican
        estimated <p style=font-family:Wingdings>pelican
        certain <style>@font-face{font-family:f;src:url(f.woff)}</style><p>pelican
        certain <style>@font-face{font-family:f;src:local(Arial)}p{font-family:f,'Segoe UI Symbol'}</style><p>pelican",
    );
}

#[test]
fn sheets_that_may_not_apply_are_unknown() {
    assert_outcomes_with_heading(
        r#"removed <meta http-equiv=content-security-policy content="style-src-attr 'none'"><p hidden style=display:block>pelican
        removed <meta http-equiv=content-security-policy content="style-src 'none'"><style>dialog{display:block}</style><dialog>pelican</dialog>
        removed <meta http-equiv=default-style content=b><style title=a></style><style title=b>p{display:none}</style><p>pelican
        removed <link rel=stylesheet type="text/css; charset=utf-8" href="data:text/css,p{display:none}"><p>pelican
        estimated <link rel=stylesheet href="data:text/css;charset=utf-16,a"><p>pelican
        kept <meta http-equiv=content-security-policy content="img-src 'none'"><p style=color:red>pelican"#,
    );
}

#[test]
fn linked_sheet_makes_mail_an_estimate() {
    let mail = "Content-Type: text/html\r\n\r\n<link rel=stylesheet href=https://mail.example/a.css><p>pelican";
    assert!(BUILTIN_PIPELINES.run(&Item::new(Kind::Mail, mail))[0].has(Label::VISIBILITY_ESTIMATED));
}

#[test]
fn blocks_inside_declarations_are_parsed_as_in_chromium() {
    assert_outcomes_with_heading(
        "removed <p style='opacity:0;a{}opacity:1'>pelican
        removed <style>p{--:{}opacity:0}</style><p>pelican
        removed <style>@property --x{syntax:'<number>';inherits:true;a{}initial-value:1}p{opacity:var(--x,0)}</style><p>pelican
        removed <p style='opacity:0;opacity:var(--u){}'>pelican
        estimated <style>p{color:{var(--x)}}</style><p>pelican
        certain <style>p{a:link{color:var(--x)}}</style><p>pelican",
    );
}

#[test]
fn substituted_values_have_their_computed_form() {
    assert_outcomes_with_heading(
        "removed <body text=white><p style='--x: 0;color:rgb(calc(0 +var(--x)) 0 0)'>pelican
        removed <body text=white><p style='--x:0 /**/;color:rgb(calc(var(--x)+ 0) 0 0)'>pelican
        removed <style>@property --x{syntax:'<length>';inherits:true;initial-value:0}p{color:rgb(var(--x) 0 0)}</style><body text=white><p>pelican
        removed <style>@property --x{syntax:' * ';inherits:false}body{--x:1}p{opacity:var(--x,0)}</style><p>pelican
        estimated <style>@property --x{syntax:'*';inherits:true;inherits:no;initial-value:0}p{opacity:var(--x,1)}</style><p>pelican
        certain <style>@property --x{syntax:'<color>';inherits:true;initial-value:navy}p{color:var(--x)}</style><body text=white><p>pelican
        certain <body text=white><p style='--x: 0 ;color:rgb(calc(var(--x) + var(--x)) 0 0)'>pelican",
    );
}

#[test]
fn invalid_or_misplaced_at_rules_do_not_reveal_text() {
    assert_outcomes_with_heading(
        r#"removed <style>@layer b,1;@layer c{p{opacity:1}}@layer b{p{opacity:0}}</style><p>pelican
        removed <style>@layer b,;@layer c{p{opacity:1}}@layer b{p{opacity:0}}</style><p>pelican
        removed <style>p{opacity:0}@layer a . b{p{opacity:1!important}}</style><p>pelican
        removed <style>@starting-style foo{@layer b{}}@layer c{p{opacity:1}}@layer b{p{opacity:0}}</style><p>pelican
        removed <style>p{opacity:0}@scope(p::before,p){:scope{opacity:1}}</style><p>pelican
        removed <style>@import "data:text/css,p{opacity:1!important}" layer();p{opacity:0}</style><p>pelican
        estimated <style>p{opacity:0;animation:k 0s forwards}@container 1 2{@keyframes k{to{opacity:1}}}</style><p>pelican
        estimated <style>p{animation:k 0s forwards}@keyframes k{}@scope(p){@keyframes k{to{opacity:0}}}</style><p>pelican
        estimated <style>p{@layer b;i{}}@layer c{p{opacity:1}}@layer b{p{opacity:0}}</style><p>pelican
        estimated <style>@font-face x{}@namespace "x";p{opacity:1}</style><p>pelican
        estimated <style>p{opacity:0}@scope(p){@media all{opacity:1!important}}</style><p>pelican
        certain <style>@layer b.c , d;@layer d{p{opacity:1}}@layer b.c{p{opacity:0}}</style><p>pelican"#,
    );
}

#[test]
fn invalid_conditions_do_not_reveal_text() {
    let conditions = [
        "@supports not (])",
        "@supports (color:red) or (url(a b))",
        "@media (color) or (])",
        "@media not (grid:2)",
        "@media (min-resolution:-1x)",
        "@media (device-orientation:landscape)",
        "@media (min--webkit-device-pixel-ratio:1)",
        "@media (min-horizontal-viewport-segments:1)",
        "@container (width>1px) or (height>1px)",
        "@container (width>1px),1",
        "@container not style(--)",
        "@container style(--x:ab)",
    ];
    let base_rules = "body{container-type:inline-size;width:300px;--x:a/**/b}p{opacity:0}";
    let cases = conditions
        .map(|condition| format!("removed <style>{base_rules}{condition}{{p{{opacity:1}}}}</style><p>pelican"));
    assert_outcomes_with_heading(&cases.join("\n"));
    assert_outcomes("removed <style>html{opacity:0}@container not style(--x){html{opacity:1}}</style><p>pelican");
}

#[test]
fn implicit_boxes_and_states_are_accounted_for() {
    assert_outcomes_with_heading(
        "removed <style>q::before{position:fixed;inset:0;background:#fff}</style><p>pelican <q>a</q>
        removed <style>p{overflow:auto;resize:both}p::-webkit-resizer{outline:200px solid #fff}</style><p>pelican
        estimated <style>:target-current{opacity:0}</style><p style=scroll-target-group:auto><a href=#x id=x>pelican</a>
        estimated <style>body{animation:k .2s}@keyframes k{from,to{color:#fff}}p{transition:color 0s 9999s}</style><p>pelican
        estimated <p style='text-indent:-900px;padding-left:56.3em;font-family:monospace'>pelican
        certain <pre style='padding:1em;font-size:.9em'>pelican</pre>
        certain <p><q>pelican</q>",
    );
}

#[test]
fn quirks_mode_colors_match_chromium() {
    let is_text_kept = |html: &str| {
        let item = Item::new(Kind::Html, format!("<body text=white>{html}")).through("page");
        BUILTIN_PIPELINES.run(&item)[0].format_content().contains("pelican")
    };
    assert!(is_text_kept("<p style=color:a00>pelican"));
    assert!(!is_text_kept("<p style=color:light-dark(a00,a00)>pelican"));
    assert!(!is_text_kept("<div style=color:#000><table><td>pelican"));
    assert!(is_text_kept("<table style=color:#000><td>pelican"));
}

#[test]
fn fallback_for_a_recent_unit_makes_mail_an_estimate() {
    for (style, is_estimate) in [("font-size:0;font-size:1rem", true), ("font-size:16px;font-size:1rem", false)] {
        let mail = format!("Content-Type: text/html\r\n\r\n<p style='{style}'>pelican");
        let record = BUILTIN_PIPELINES.run(&Item::new(Kind::Mail, mail)).remove(0);
        assert!(record.format_content().contains("pelican"), "{style}");
        assert_eq!(record.has(Label::VISIBILITY_ESTIMATED), is_estimate, "{style}");
    }
}
