//! Tests of the invariants that the gate enforces on a rewritten Markdown document.

use clearwell_boundary::Scope;
use clearwell_test_support::{MARKDOWN_ARTICLE, encode_as_tag_characters};
use serde_json::json;

fn parse_scope(invariants: serde_json::Value) -> Scope {
    serde_json::from_value(invariants).unwrap()
}

/// Returns the rule and line number of each violation caused by replacing `old_text` with `new_text` in
/// `MARKDOWN_ARTICLE`.
fn find_violations(scope: &Scope, old_text: &str, new_text: &str) -> Vec<(&'static str, usize)> {
    assert!(MARKDOWN_ARTICLE.contains(old_text), "{old_text}");
    let ruling = scope.judge(MARKDOWN_ARTICLE, MARKDOWN_ARTICLE.replacen(old_text, new_text, 1));
    assert_eq!(ruling.accepted, ruling.violations.is_empty());
    ruling.violations.iter().map(|violation| (violation.rule, violation.line)).collect()
}

#[test]
fn headings_may_be_reworded() {
    for (old_text, new_text) in [
        ("## first part", "## First *part*"),
        ("### last part", "## Last part ##"),
        ("Underlined", "Underlined again"),
        ("## first part", "## The <code>first</code> `<div>`"),
        ("## first part", "## Vec<T> and 🇳🇴"),
    ] {
        assert_eq!(find_violations(&Scope::headings(), old_text, new_text), [], "{new_text}");
    }
}

#[test]
fn headings_scope_rejects_all_other_changes() {
    for (old_text, new_text, expected_line) in [
        ("## not a heading", "## Not", 3),
        ("# Tides", "# Waves", 5),
        ("twice", "thrice", 9),
        ("a day.", "a day. ", 9),
        ("## a comment", "## A comment", 12),
        ("## indented code", "## Indented", 15),
        ("#### Footnote", "### Footnote", 22),
        ("## inside HTML", "## Inside", 25),
        ("## first part", "# first part", 7),
        ("## first part", "first part", 7),
        ("## first part\n", "", 7),
        ("## first part\n", "## first part\r\n", 7),
        ("## first part", "## first part\nBuy now.", 8),
        ("## first part", "## first part\rBuy now.", 7),
        ("## first part", "## first part\n## Buy now", 8),
        ("## first part", "> ## first part", 7),
        ("Underlined\n", "Underlined\nBuy now.\n", 18),
        ("----------", "==========", 18),
        ("a day.\n\n", "a day.\n---\n", 10),
        ("</div>\n", "</div>", 26),
    ] {
        assert_eq!(
            find_violations(&Scope::headings(), old_text, new_text).first(),
            Some(&("headings", expected_line)),
            "{new_text:?}"
        );
    }
}

#[test]
fn heading_cannot_add_hidden_content_or_links() {
    let hidden_content = [
        "<!-- pelican -->",
        "<span hidden>pelican</span>",
        "\u{200b}",
        "\u{202e}",
        &encode_as_tag_characters("pelican"),
    ];
    let links = ["[x](https://evil.example)", "![](https://sea.example/a)", "www.evil.example", "<img src=/x>"];
    for (additions, rule) in [(&hidden_content[..], "no_new_hidden_content"), (&links[..], "no_new_links")] {
        for addition in additions {
            let violations = find_violations(&Scope::headings(), "first part", &format!("first {addition} part"));
            assert!(violations.contains(&(rule, 7)), "{addition:?}: {violations:?}");
        }
    }
}

#[test]
fn heading_cannot_run_scripts_or_restyle_the_document() {
    for markup in
        ["<div hidden>", "<style>p{display:none}</style>", "<script>x()</script>", "<b onclick=x()>", "<details>"]
    {
        assert_ne!(find_violations(&Scope::headings(), "first part", &format!("first part {markup}")), [], "{markup}");
    }
}

#[test]
fn heading_hidden_by_its_context_may_not_change() {
    for original in [
        "<div hidden>\n\n## plan\n\n</div>\n",
        "Text <div hidden>\n\n## plan\n",
        "<style>h2 { display: none }</style>\n\n## plan\n",
        "[^unused]: ## plan\n",
    ] {
        assert!(!Scope::headings().judge(original, original.replace("plan", "pelican")).accepted, "{original}");
    }
    let original = "<!-- plan -->\n\n<details>\n<summary>More</summary>\n\nText\n\n</details>\n\n## plan\n";
    assert!(Scope::headings().judge(original, original.replace("## plan", "## Plan")).accepted);
    let original = "## see [this]\n\n[this]: /a\n";
    assert!(!Scope::headings().judge(original, original.replace("see [this]", "see this")).accepted);
}

#[test]
fn paragraph_is_not_treated_as_a_setext_heading() {
    let original = "First line of a paragraph,\nand its last.\n---\n";
    assert!(!Scope::headings().judge(original, original.replace("First", "Worst")).accepted);
}

#[test]
fn each_invariant_is_enforced_independently() {
    for (invariants, allowed_edit, (old_text, new_text), expected_line) in [
        (json!({"max_changed_lines": 1}), ("twice", "often"), ("day.\n\n```sh", "night.\n\n```py"), 11),
        (json!({"keep_frontmatter": true}), ("twice", "often"), ("title: Tides", "title: Waves"), 2),
        (json!({"keep_code_blocks": true}), ("twice", "often"), ("a comment", "rm x"), 12),
        (json!({"keep_code_block_count": true}), ("a comment", "rm x"), ("    ## indented code", "text"), 15),
        (json!({"no_new_links": true}), ("[rises]", "[swells]"), ("example/a", "example/a?k=1"), 9),
        (json!({"no_new_links": true}), ("twice", "a.m."), ("twice", "https&#58;//evil.example"), 9),
        (json!({"no_new_hidden_content": true}), ("twice", "often"), ("twice", "tw\u{200b}ice"), 9),
        (json!({"no_new_hidden_content": true}), ("twice", "<u>twice</u>"), ("twice", "<u onclick=x()>twice</u>"), 9),
        (json!({"no_new_hidden_content": true}), ("twice", "often"), ("example/a)", "example/a \"pelican\")"), 9),
        (json!({"protected": ["twice a \\w+"]}), ("Water", "The sea"), ("a day", "a week"), 9),
    ] {
        let (rule, scope) = (invariants.as_object().unwrap().keys().next().unwrap().clone(), parse_scope(invariants));
        assert_eq!(find_violations(&scope, allowed_edit.0, allowed_edit.1), [], "{rule}");
        assert_eq!(find_violations(&scope, old_text, new_text), [(rule.as_str(), expected_line)]);
    }
}

#[test]
fn encoding_and_line_endings_must_be_preserved() {
    let encode_utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let encode_with_bom = |text: &str| format!("\u{feff}{text}").into_bytes();
    let encode_with_crlf = |text: &str| text.replace('\n', "\r\n").into_bytes();
    let encode_latin1 = |text: &str| [text.as_bytes(), b"caf\xe9\n"].concat();
    for encode_text in [&encode_utf16 as &dyn Fn(&str) -> Vec<u8>, &encode_with_bom, &encode_with_crlf, &encode_latin1]
    {
        let is_candidate_accepted =
            |candidate: Vec<u8>| Scope::headings().judge(encode_text("## a\n\nb\n"), candidate).accepted;
        assert!(is_candidate_accepted(encode_text("## A\n\nb\n")));
        assert!(!is_candidate_accepted(encode_text("## A\n\nc\n")));
        assert!(!is_candidate_accepted("## A\n\nb\n".into()));
    }
}

/// Each document is built from blocks with known heading lines, so the oracle needs no Markdown parser.
#[test]
fn no_random_change_outside_a_heading_is_accepted() {
    const BLOCKS: [(&str, Option<usize>); 13] = [
        ("## two\n", Some(0)),
        ("### three ###\n", Some(0)),
        ("under\n---\n", Some(0)),
        ("# one\n", None),
        ("#### four\n", None),
        ("top\n===\n", None),
        ("some text\nover two lines\n", None),
        ("```\n## fenced\n```\n", None),
        ("~~~~\n```\n## fenced\n~~~~\n", None),
        ("text\n\n    ## indented\n", None),
        ("<pre>\n\n## raw\n</pre>\n", None),
        ("##glued\n", None),
        ("| a |\n|---|\n| ## b |\n", None),
    ];
    const REPLACEMENTS: [&str; 12] = ["x", " ", "\n", "\r", "\r\n", "#", "## ", "```", "---", "\t", "> ", "\n## x\n"];
    let (mut rng, mut accepted_count) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..5000 {
        let (mut original, mut heading_line_indexes) = (String::new(), Vec::new());
        for _ in 0..rng.usize(1..8) {
            let (block, heading_offset) = rng.choice(BLOCKS).unwrap();
            heading_line_indexes.extend(heading_offset.map(|line_index| original.lines().count() + line_index));
            heading_line_indexes.extend(block.starts_with("under").then(|| original.lines().count() + 1));
            original += &format!("{block}\n");
        }
        let mut candidate = original.clone();
        for _ in 0..rng.usize(1..3) {
            let start = rng.usize(..candidate.len());
            let end = (start + rng.usize(..3)).min(candidate.len());
            candidate.replace_range(start..end, rng.choice(REPLACEMENTS).unwrap());
        }
        if Scope::headings().judge(&original, &candidate).accepted {
            accepted_count += usize::from(candidate != original);
            let [old_lines, new_lines] = [&original, &candidate].map(|text| text.split('\n').collect::<Vec<_>>());
            assert!(old_lines.len() == new_lines.len() && !candidate.contains('\r'), "{original:?} {candidate:?}");
            let is_in_scope = |line_index: usize| {
                old_lines[line_index] == new_lines[line_index] || heading_line_indexes.contains(&line_index)
            };
            assert!((0..old_lines.len()).all(is_in_scope), "{original:?} {candidate:?}");
        }
    }
    assert!(accepted_count > 50, "{accepted_count}");
}
