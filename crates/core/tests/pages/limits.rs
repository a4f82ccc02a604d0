//! Pages with worst-case resource usage. Each must terminate with a record or a specific error code.

use clearwell_test_support::get_error_code;

use super::sanitize_page;

fn concat_fragments(count: usize, generate_fragment: impl Fn(usize) -> String) -> String {
    (0..count).map(generate_fragment).collect()
}

#[test]
fn exceeded_limit_yields_specific_error_code() {
    assert_eq!(get_error_code(&sanitize_page(&"<div>".repeat(100_000))), "TOO_DEEP");
    assert_eq!(
        get_error_code(&sanitize_page(&format!("<p {}>", concat_fragments(100_000, |index| format!("a{index}=1 "))))),
        "TOO_MANY_ATTRIBUTES"
    );
    let base_tag = format!("<base href=https://a.example/{}>", "a/".repeat(900));
    assert_eq!(get_error_code(&sanitize_page(&(base_tag + &"<a href=b>w</a>".repeat(20_000)))), "TOO_COMPLEX");
    let rules = concat_fragments(50_000, |index| format!("p:not([a{index}]){{opacity:1}}"));
    assert_eq!(
        get_error_code(&sanitize_page(&format!("<style>{rules}</style>{}", "<p>a".repeat(50_000)))),
        "TOO_COMPLEX"
    );
}

#[test]
fn deepest_allowed_nesting_fits_in_stack_bytes() {
    let check_nesting = || {
        for opening_tag in [
            "<div>",
            "<span>",
            "<div style=display:flex>",
            "<blockquote style=margin:0>",
            "<b style=position:absolute>",
        ] {
            assert!(
                sanitize_page(&format!("{}deep", opening_tag.repeat(500))).text.unwrap().ends_with("deep"),
                "{opening_tag}"
            );
        }
    };
    std::thread::Builder::new().stack_size(clearwell_types::STACK_BYTES).spawn(check_nesting).unwrap().join().unwrap();
}

#[test]
fn exponential_variable_expansion_leaks_no_hidden_text() {
    let variable_chain = concat_fragments(60, |index| format!("--v{}:var(--v{index}) var(--v{index});", index + 1));
    let record =
        sanitize_page(&format!("<p>Shown.<p style='--v0:a;{variable_chain}opacity:0;color:var(--v60)'>pelican"));
    assert!(record.text.as_deref() == Some("Shown.") || get_error_code(&record) == "TOO_COMPLEX", "{record:?}");
}

#[test]
fn many_rules_matching_one_element_each_stay_within_budget() {
    let (rules, elements) = (
        concat_fragments(5000, |index| format!(".c{index}{{opacity:{}}}", index % 2)),
        concat_fragments(5000, |index| format!("<p class=c{index}>w")),
    );
    assert_eq!(sanitize_page(&format!("<style>{rules}</style>{elements}")).text.unwrap().matches('w').count(), 2500);
}

#[test]
fn per_word_paint_cost_is_bounded_within_one_text_node() {
    let (words, color_stops) = ("a b ".repeat(100_000), "#fff1 1%,".repeat(30));
    for style in [
        format!("background:{}#fff", format!("conic-gradient({color_stops}#fff1),").repeat(11)),
        format!("clip-path:polygon(0 0,100% 0,100% 100%{})", ",0 100%".repeat(5000)),
    ] {
        assert_eq!(get_error_code(&sanitize_page(&format!("<div style='{style}'>{words}"))), "TOO_COMPLEX");
    }
    for typical_style in
        ["background:linear-gradient(45deg,#fff,#eee)", "border-radius:48px;overflow:hidden;padding:30px"]
    {
        assert_eq!(
            sanitize_page(&format!("<div style='{typical_style}'>{}", "some words ".repeat(100_000))).error,
            None
        );
    }
}

#[test]
fn nested_flex_and_grid_items_avoid_exponential_relayout() {
    let opening_tags = "<div style=display:flex><div style=display:grid>".repeat(30);
    assert!(sanitize_page(&format!("{opening_tags}<p style=height:100%>deep")).text.unwrap().ends_with("deep"));
}
