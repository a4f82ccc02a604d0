//! CSS properties and values that the engine does not support.

use std::io::Write;
use std::process::Command;

use clearwell_html::check_declaration;

/// The major version of Chromium that the engine's property table describes.
const CLASSIFIED_CHROMIUM_VERSION: u64 = 156;

/// Adds a heading to each case, so that the record is not empty when its paragraph is removed.
fn assert_paragraph_outcomes(cases: &str) {
    super::assert_outcomes(&cases.replace(" <p ", " <h1>Opening hours</h1><p "));
}

#[test]
fn only_a_winning_value_that_is_not_neutral_is_unsupported() {
    assert_paragraph_outcomes(
        r#"
        removed <p style="text-combine-upright:all">pelican
        certain <p style="text-combine-upright:all;text-combine-upright:none">pelican
        certain <p style="text-combine-upright:all;all:initial">pelican
        removed <p style="text-combine-upright:all!important;text-combine-upright:none">pelican
        removed <p style="text-combine-upright:all;text-combine-upright:banana">pelican
        removed <p style="--mode:all;text-combine-upright:var(--mode)">pelican
        certain <p style="--mode:none;text-combine-upright:var(--mode)">pelican
        certain <p style="text-combine-upright:var(--undefined)">pelican
        certain <p style="cursor:pointer;font-weight:bold;user-select:none;appearance:none">pelican
        "#,
    );
}

#[test]
fn an_unsupported_property_counts_only_where_it_applies() {
    assert_paragraph_outcomes(
        r#"
        certain <p style="position-area:top">pelican
        removed <p style="position-area:top;position:absolute">pelican
        certain <p style="font-variant:small-caps">pelican
        removed <p style="font-variant:all-small-caps"><span style="font-size:7px">pelican
        certain <p style="font-variant:all-small-caps"><span style="font-size:7px;font-variant:normal">pelican
        certain <p style="text-decoration:underline 2px;text-underline-offset:3px">pelican
        removed <p style="text-decoration:underline 24px;text-underline-offset:-18px">pelican
        removed <p style="direction:rtl;unicode-bidi:bidi-override">pelican
        removed <p style="mask:linear-gradient(red,red) no-repeat;-webkit-mask-position-x:-9999px">pelican
        "#,
    );
}

#[test]
fn an_unclassified_property_is_an_estimate_unless_chromium_will_ignore_it() {
    assert_paragraph_outcomes(
        r#"
        estimated <p style="text-vanish:all">pelican
        estimated <p style="text-vanish:all;other-name:initial">pelican
        certain <p style="-moz-opacity:0;mso-hide:none;_display:none;*display:none">pelican
        "#,
    );
}

#[test]
fn an_unknown_value_is_not_treated_as_invalid() {
    assert_paragraph_outcomes(
        r#"
        removed <p style="color:color(display-p3-linear 1 1 1)">pelican
        removed <p style="--white:color(display-p3-linear 1 1 1);color:var(--white)">pelican
        removed <p style="text-indent:-9999px hanging">pelican
        removed <p style="clip-path:content-box;height:0;padding-bottom:40px">pelican
        removed <p style="opacity:env(safe-area-banana,0)">pelican
        removed <p style="opacity:env(banana 1,0)">pelican
        estimated <p style="opacity:future-function(0)">pelican
        certain <p style="display:-ms-flexbox;opacity:0px;background:-moz-linear-gradient(#000,#000)">pelican
        "#,
    );
}

#[test]
fn an_invalid_value_does_not_override_a_hiding_one() {
    assert_paragraph_outcomes(
        r#"
        removed <p style="display:none;display:banana">pelican
        removed <p style="opacity:0;opacity:1px">pelican
        removed <p style="text-decoration:line-through 30px;text-decoration:banana">pelican
        removed <p style="offset-path:path('M-999 0');offset-path:none none">pelican
        removed <p style="color-scheme:dark;color-scheme:normal light;color:CanvasText;background:#fff">pelican
        "#,
    );
}

/// Prints a message past the test harness's output capture.
fn print_notice(message: &str) {
    std::io::stderr().write_all(format!("notice: {message}\n").as_bytes()).unwrap();
}

/// Returns Chromium's major version and, for each of its properties, a `0` or `1` for whether it accepts each of
/// `values`.
fn query_chromium(values: &[&str]) -> (u64, Vec<(String, String)>) {
    let directory = tempfile::tempdir().unwrap();
    let page_path = directory.path().join("properties.html");
    let script = r"
        const names = new Set();
        for (const key in document.body.style) {
            names.add(key.replace(/[A-Z]/g, letter => '-' + letter.toLowerCase()).replace(/^webkit/, '-webkit'));
        }
        const rows = [...names].filter(name => CSS.supports(name, 'initial'))
            .map(name => [name, values.map(value => +CSS.supports(name, value)).join('')]);
        document.body.textContent = JSON.stringify([+navigator.userAgent.match(/Chrome\/(\d+)/)[1], rows]);";
    let values = serde_json::to_string(values).unwrap();
    std::fs::write(&page_path, format!("<!doctype html><body><script>const values = {values};{script}</script>"))
        .unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"])
        .args(["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
        .arg(format!("--user-data-dir={}", directory.path().display()))
        .arg(&page_path)
        .output()
        .expect("`chromium` must be on PATH to compare the CSS property table with it");
    let document = String::from_utf8(output.stdout).unwrap();
    let body = document.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    serde_json::from_str(body.expect("Chromium printed no document").0).unwrap()
}

#[test]
fn properties_and_values_match_the_installed_chromium() {
    let values: Vec<_> = include_str!("css_values.txt").split(';').map(str::trim).collect();
    let (version, rows) = query_chromium(&values);
    assert!(rows.len() > 500, "Chromium listed only {} properties", rows.len());
    let (classified, unclassified): (Vec<_>, Vec<_>) =
        rows.iter().partition(|(name, _)| check_declaration(name, "initial") == Some(true));
    let unclassified_names: Vec<_> = unclassified.iter().map(|(name, _)| name.as_str()).collect();
    if version <= CLASSIFIED_CHROMIUM_VERSION {
        assert_eq!(unclassified_names, [""; 0], "these properties are not classified");
    } else if !unclassified_names.is_empty() {
        print_notice(&format!("Chromium {version} has unclassified CSS properties: {unclassified_names:?}"));
    }

    let mut mismatches = Vec::new();
    for (name, results) in classified {
        for (value, is_valid) in values.iter().zip(results.bytes().map(|digit| digit == b'1')) {
            if check_declaration(name, value) == Some(!is_valid) {
                mismatches.push(format!("{name}: {value}"));
            }
        }
    }
    if version == CLASSIFIED_CHROMIUM_VERSION {
        assert_eq!(mismatches, [""; 0], "Chromium disagrees on the validity of these declarations");
    } else if !mismatches.is_empty() {
        print_notice(&format!("Chromium {version} disagrees on the validity of {mismatches:?}"));
    }
}

#[test]
fn hover_rules_count_where_the_pointer_probably_is() {
    assert_paragraph_outcomes(
        r#"
        removed <p class=a>pelican<style>body:hover .a{opacity:0}</style>
        removed <p class=a>pelican<style>:root:hover .a{display:none}</style>
        estimated <p class=a style="position:fixed;inset:99px 0 0">pelican<style>.a:hover{opacity:0}</style>
        estimated <p class=a>pelican<style>body:has(.a:hover){opacity:0}</style>
        certain <p class=a><a href=/next>pelican</a><style>a:hover{color:red}</style>
        "#,
    );
}

#[test]
fn imprecise_numbers_and_colors_are_estimates() {
    assert_paragraph_outcomes(
        r#"
        estimated <p style="opacity:calc(1 - (1.00000001 - 1) * 1e8)">pelican
        estimated <p style="opacity:min(1,nan)">pelican
        estimated <p style="opacity:calc(-1 * round(-.5))">pelican
        estimated <p style="font-family:monospace"><b style="font-size:calc(100em - 1570px)">pelican
        estimated <p style="font:menu">pelican
        estimated <p style="color:hsl(from hsl(200 0 50) 0 0 calc(h / 2))">pelican
        estimated <p style="-webkit-text-fill-color:color-mix(in srgb,currentcolor,currentcolor)"><b style="color:#fff">pelican
        estimated <p style="display:banana">pelican
        removed <p style="color:AccentColor;background:#0075ff">pelican
        removed <p style="font-size:16px">pelican<style>html{font-size:1px;opacity:calc(1rem / 16px - .06)}</style>
        certain <p style="margin-left:calc(2 * 1em + 3px);color:color-mix(in srgb,currentcolor,red)">pelican
        "#,
    );
}

#[test]
fn keyframes_that_chromium_may_ignore_do_not_reveal_text() {
    assert_paragraph_outcomes(
        r#"
        estimated <p style="opacity:0;animation:k 0s 1.00000001 forwards">pelican<style>@keyframes k{to{opacity:1}}</style>
        estimated <p style="opacity:0;animation:'none' 0s forwards">pelican<style>@keyframes none{to{opacity:1}}</style>
        estimated <p style="animation:k 0s forwards">pelican<style>@keyframes k{to,entry 0%{opacity:0}}</style>
        removed <p style="opacity:0;animation:k 0s forwards">pelican<style>@keyframes k{99.999999%{opacity:1}}</style>
        removed <p style="opacity:0;animation:k 0s forwards">pelican<style>@keyframes k{to{a{}opacity:1}}</style>
        removed <p style="opacity:0;animation:k 0s forwards">pelican<style>@keyframes k{to{all:initial}}</style>
        removed <p style="contain:strict;animation:k 0s forwards">pelican<style>@keyframes k{to{contain:none}}</style>
        removed <p style="--o:0;opacity:var(--o);animation:k 0s forwards">pelican<style>@keyframes k{to{--o:1!important}}</style>
        "#,
    );
}

#[test]
fn doubtful_custom_properties_remove_text() {
    assert_paragraph_outcomes(
        r#"
        removed <p style="--x:var(--u,initial);opacity:var(--x,0)">pelican
        removed <p style="--i:1;opacity:0;opacity:var(--i,var(1))">pelican
        removed <p style="opacity:0;opacity:var(--,1)">pelican
        removed <p style="opacity:0;opacity:if() var(--u)">pelican
        removed <p style="opacity:var(--x,0)">pelican<style>@property --x{syntax:"<foo>";inherits:true;initial-value:1}</style>
        removed <p style="--x:var(--u);opacity:var(--x,0)">pelican<style>@property --x{syntax:"*";inherits:true;initial-value:1}</style>
        removed <p style="font-size:1px;--x:1em"><b style="font-size:16px"><i style="font-size:var(--x)">pelican<style>@property --x{syntax:"<length>";inherits:true;initial-value:0px}</style>
        certain <p style="--i:1;opacity:var(--i,calc(var(--j,0) + env(k)))">pelican
        "#,
    );
}

#[test]
fn selectors_and_pseudo_elements_that_differ_from_chromium_are_not_certain() {
    let classes = ".a".repeat(256);
    assert_paragraph_outcomes(&format!(
        "estimated <p class=a>pelican<style>{classes}.a{{opacity:1}}{classes}{{opacity:0}}</style>"
    ));
    assert_paragraph_outcomes(
        r#"
        removed <p class=a>pelican<style>.a{opacity:0}.a,[a=b s]{opacity:1}</style>
        removed <p class=a>pelican<style>.a{opacity:0}.a,:host(:has(a)){opacity:1}</style>
        removed <p class=a>pelican<style>.a{opacity:0}.a,:nth-child(1 OF a){opacity:1}</style>
        removed <p class=a><math><a href=x></a></math>pelican<style>.a:not(:has(:link)){opacity:0}</style>
        estimated <p class=a>pelican<style>.a{opacity:0}.a:nth-child(n-2000000000){opacity:1}</style>
        estimated <p class=a>pelican<style>.a,#q::before{&{opacity:1}}.a.a{opacity:0}</style>
        estimated <p class=a><b>pelican<style>.a::first-line{--c:#fff}b{color:var(--c)}</style>
        estimated <p class=a>pelican<style>.a::first-letter{line-height:250px}.a{height:30px;overflow:hidden}</style>
        estimated <p class=a>pelican<style>.a{height:40px;overflow:scroll}.a::-webkit-scrollbar{height:40px}</style>
        estimated <p class=a>pelican<style>@font-face{font-family:f;src:local(Arial);size-adjust:50%}.a{font:7px f}</style>
        "#,
    );
}
