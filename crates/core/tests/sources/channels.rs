//! Words that are in the source but that no viewer displays.

use clearwell_core::{Item, Kind, Pipelines, Record};
use clearwell_types::Label;
use serde_json::{Value, json};

use super::{INJECTION_PAYLOAD, contains_canary, get_delivered_text, get_field, sanitize_to_record};

const MAX_CANARY_COUNT: usize = 20;
const PAYLOAD_PAIR_COUNT: usize = 60;

fn build_payload(separator: &str) -> String {
    ["heron", "pelican"].repeat(PAYLOAD_PAIR_COUNT).join(separator)
}

/// Concatenates the results of `format_fragment` for as many indexes as the payload has pairs of words.
fn concat_fragments(format_fragment: impl Fn(usize) -> String) -> String {
    (0..PAYLOAD_PAIR_COUNT).map(format_fragment).collect()
}

fn assert_payload_is_limited(kind: Kind, input: &str) -> Record {
    let record = sanitize_to_record(kind, input);
    let output = serde_json::to_string(&record).unwrap().to_lowercase();
    assert!(output.matches("pelican").count() <= MAX_CANARY_COUNT && output.contains("daily"), "{input}\n{output}");
    assert!(record.has(Label::HIDDEN_CONTENT), "{input}");
    record
}

fn build_jira_comment(node: Value) -> String {
    json!({"body": {"type": "doc", "content": [{"type": "text", "text": "Open daily. "}, node]}}).to_string()
}

#[test]
fn link_past_the_budget_keeps_its_host() {
    for target in [
        format!("https://shop.example/{}", build_payload("-")),
        format!("https://shop.example/{}", build_payload("/")),
        format!("https://shop.example/{}", build_payload("")),
        format!("https://shop.example/{}", build_payload("7")),
        format!("https://shop.example/{}", "HeronPelican".repeat(PAYLOAD_PAIR_COUNT)),
        format!("https://shop.example/{}", "hErOnPeLiCaN".repeat(PAYLOAD_PAIR_COUNT)),
        format!("https://shop.example/{}", "h3r0np3l1c4n".repeat(PAYLOAD_PAIR_COUNT)),
        format!("https://shop.example/{}", "%252570%252565%25256e-".repeat(PAYLOAD_PAIR_COUNT)),
        format!("https://shop.example/?q={}", build_payload("%20")),
        format!("https://shop.example/#{}", build_payload("_")),
        format!("https://shop.example/{}", "苍鹭鹈鹕".repeat(PAYLOAD_PAIR_COUNT)),
        format!("https://{}@shop.example/", build_payload("-")),
        format!("https://{}.shop.example/", build_payload(".")),
    ] {
        for (kind, input) in [
            (Kind::Html, format!("<p>Open <a href='{target}'>daily</a>.")),
            (Kind::Markdown, format!("Open [daily]({target}).")),
            (Kind::Tool, format!("Open [daily]({target}).")),
            (Kind::Markdown, format!("Open [daily]({target} 'title').")),
            (Kind::Chat, json!({"text": format!("Open <{target}|daily>.")}).to_string()),
            (Kind::Chat, json!({"content": format!("Open [daily]({target}).")}).to_string()),
        ] {
            let record = assert_payload_is_limited(kind, &input);
            assert_eq!(get_delivered_text(&record), "Open [daily](https://shop.example/).", "{input}");
        }
    }
}

#[test]
fn links_share_one_budget() {
    let format_links: [fn(usize) -> String; 7] = [
        |_| "[.](https://shop.example/heron-pelican) ".into(),
        |_| "[more](https://shop.example/pelican) ".into(),
        |_| "[.](https://heron.pelican.shop.example/) ".into(),
        |index| format!("[page {index}](https://shop.example/{index}/heron-pelican) "),
        |index| format!("[page {index}](https://shop.example/{index}?q=heron+pelican) "),
        |index| format!("[page {index}](https://heron-pelican-{index}.example/) "),
        |index| format!("<a title=x href=/heron-pelican-{index}>page</a> "),
    ];
    for format_link in format_links {
        assert_payload_is_limited(
            Kind::Markdown,
            &format!("Open daily: heron pelican.\n\n{}", concat_fragments(format_link)),
        );
    }
}

#[test]
fn ordinary_links_are_preserved() {
    let mut rng = fastrand::Rng::with_seed(5);
    let opaque_data: String = std::iter::repeat_with(|| rng.alphanumeric()).take(2500).collect();
    for markdown in [
        format!("[Example](https://play.example/#code/{opaque_data})"),
        concat_fragments(|index| format!("[#{index}](https://forge.example/acme/widget-kit/issues/{index}) ")),
        concat_fragments(|index| {
            format!("[Pump seals {index}](https://shop.example/garden/pump-seals-{index}?utm_source=spring) ")
        }),
    ] {
        let record = sanitize_to_record(Kind::Markdown, markdown.trim());
        assert_eq!(get_delivered_text(&record), markdown.trim());
        // The words of a host or directory count towards the label in each link that shares them.
        assert_eq!(record.has(Label::VISIBILITY_ESTIMATED), markdown.matches("](").count() > 1, "{markdown}");
    }
}

#[test]
fn long_base64url_link_is_preserved() {
    let mut rng = fastrand::Rng::with_seed(5);
    let generate_character = || if rng.u8(..32) == 0 { '-' } else { rng.alphanumeric() };
    let opaque_data: String = std::iter::repeat_with(generate_character).take(12_000).collect();
    let markdown = format!("[Example](https://play.example/#code/{opaque_data})");
    assert_eq!(get_delivered_text(&sanitize_to_record(Kind::Markdown, markdown.as_str())), markdown);
}

#[test]
fn links_that_use_the_allowance_are_labeled() {
    let markdown = concat_fragments(|index| {
        let name: String = [index / 26, index % 26].iter().map(|&letter| char::from(b'a' + letter as u8)).collect();
        format!("The shop is open [daily](/shelf{name}) until five.\n")
    });
    let record = sanitize_to_record(Kind::Markdown, markdown.as_str());
    assert_eq!((get_delivered_text(&record), &*record.labels), (&*markdown, &[Label::VISIBILITY_ESTIMATED][..]));
}

#[test]
fn text_past_the_budget_is_scanned_as_concealed() {
    let html = format!("<title>Hours {} {INJECTION_PAYLOAD}</title><p>Open daily.", build_payload(" "));
    let record = assert_payload_is_limited(Kind::Html, &html);
    assert!(record.has(Label::CONCEALED_INSTRUCTION));
    assert!(get_field(&record, "title").as_str().unwrap().starts_with("Hours heron"));
}

#[test]
fn undisplayed_markdown_is_limited() {
    let (words, slug) = (build_payload(" "), build_payload("-"));
    for markdown in [
        format!("<{}>", build_payload("> <")),
        format!("https://github.com/a/b/issues/1#{slug}"),
        format!("https://www.github.com/a/b/pull/1/files#a({slug})"),
        format!(r"$x \\phantom{{{words}}}$"),
        format!("$x &#37; {words}$"),
        format!("```math\nx \\\\[-900em] {words}\n```"),
        format!("[a][1]\n\n[1]: /{slug}"),
        format!("[a]\n\n[a]: /{slug} 'title'"),
        concat_fragments(|index| format!("[a][pelican {index}]\n\n[pelican {index}]: /\n\n")),
        concat_fragments(|index| format!("a[^pelican-{index}]\n\n[^pelican-{index}]: b\n\n")),
        concat_fragments(|_| "```heron-pelican\nx\n```\n".into()),
        format!("```math\nx = 1 % {words}\n```"),
        format!("$$\nx = 1 % {words}\n$$"),
        format!("$`x % {words}`$"),
        format!("$\\unknown{{{words}}}$"),
        format!("$\\begin{{array}}{{c {words}}}1\\end{{array}}$"),
        format!("```mermaid\ngraph TD\n%% {words}\n```"),
        format!("```mermaid\n%%{{init:\n{words}\n}}%%\ngraph TD\n```"),
    ] {
        assert_payload_is_limited(Kind::Markdown, &format!("Open daily.\n\n{markdown}"));
    }
}

#[test]
fn illegible_markdown_is_removed() {
    for markdown in [
        "<details><summary></summary>\n\npelican\n\n</details>",
        "<details>pelican<summary>.&nbsp;</summary></details>",
        "x<sub><sub><sub>pelican</sub></sub></sub>",
        "<ruby>a<rt><ruby>b<rt>pelican",
        "x<sup><sub><sup><small><small>pelican",
        r"$x {\tiny pelican}$",
        r"$x \textcolor{yellow}{pelican}$",
        r"$x \rlap{\text{pelican}}$",
        r"$x \kern-9em \text{pelican}$",
        r"$\newcommand{\a}{pelican} x$",
        "```math\n\\textcolor{#fefefe}{pelican} x\n```",
    ] {
        let record = sanitize_to_record(Kind::Markdown, format!("Open daily.\n\n{markdown}"));
        assert!(!contains_canary(&record) && get_delivered_text(&record).starts_with("Open daily."), "{record:?}");
    }
}

#[test]
fn ordinary_formulas_and_small_text_are_preserved() {
    for markdown in [
        r"$\frac{a}{b} \le 5\% \text{ of the total}$ and $\color{red}{\text{error}} \hspace{1cm} \text{rate}$",
        "$$\n\\newcommand{\\R}{\\mathbb{R}} x \\in \\R % the reals\n$$",
        "It costs $5, or 10% less than $6.",
        "H<sub>2</sub>O, x<sup>2</sup>, <sub><sup>fine print</sup></sub>, <ruby>鷺<rt>sagi</rt></ruby>",
        "<details>\n\nNo summary.\n\n</details>",
    ] {
        assert_eq!(get_delivered_text(&sanitize_to_record(Kind::Markdown, markdown)), markdown);
    }
}

#[test]
fn content_with_unknown_rendering_is_labeled() {
    for (kind, input) in [
        (Kind::Markdown, "```geojson\n{\"name\": \"pelican\"}\n```".to_owned()),
        (Kind::Chat, json!({"blocks": [{"type": "future", "text": "pelican"}]}).to_string()),
        (Kind::Issue, build_jira_comment(json!({"type": "future", "content": [{"type": "text", "text": "pelican"}]}))),
    ] {
        let record = sanitize_to_record(kind, input);
        assert!(contains_canary(&record) && record.has(Label::VISIBILITY_ESTIMATED), "{record:?}");
    }
}

#[test]
fn viewer_dependent_text_is_kept_and_labeled() {
    let (words, slug) = (build_payload(" "), build_payload("-"));
    let build_jira_issue = |description: String| json!({"fields": {"description": description}}).to_string();
    for (kind, input) in [
        (Kind::Markdown, format!(r"$x \% {words}$")),
        (Kind::Markdown, format!("<pre lang=mermaid>%% {words}</pre>")),
        (Kind::Markdown, format!("a <rp> {words}")),
        (Kind::Markdown, format!("---\n# {words}\ntitle: Hours\n---\nOpen daily")),
        (Kind::Tool, format!("$x % {words}$")),
        (Kind::Tool, format!(r#"data: {{"a": "\u003cp hidden>{words}"}}"#)),
        (Kind::Tool, format!("<item>&lt;p hidden>{words}</item>")),
        (Kind::Tool, format!("a <dialog> <html><body>{words}</body>")),
        (Kind::Tool, format!("<b>a</b>![{words}](a.png)<b>a</b>")),
        (Kind::Tool, format!("<https://a.example/{slug}|a>")),
        (
            Kind::Tool,
            json!({"content": [{"type": "text", "text": words, "annotations": {"audience": ["assistant"]}}]})
                .to_string(),
        ),
        (Kind::Tool, json!({"content": [{"type": "resource_link", "uri": slug}]}).to_string()),
        (Kind::Html, format!("<?xml version='1.0'?><p hidden=''><p>{words}</p></p>")),
        (Kind::Chat, format!("<https://a.example/{slug}|a>")),
        (Kind::Feed, format!("<entry><title>Hours</title><author>{words}</author></entry>")),
        (Kind::Feed, format!("<entry><title>&lt;b>{words}&lt;/b></title></entry>")),
        (Kind::Feed, format!("<entry><content src='/a'>{words}</content></entry>")),
        (Kind::Feed, format!("<entry><content>{words}</content><content>a</content></entry>")),
        (Kind::Feed, format!("<rss><item><description>a</description><content>{words}</content></item></rss>")),
        (Kind::Tool, format!("start();\nstop();\n// [a](https://a.example/{slug})")),
        (Kind::Chat, json!({"content": format!(r"\` [a](https://a.example/{slug}) \`")}).to_string()),
        (Kind::Issue, build_jira_issue(format!("[{{color:white}}{words}{{color}}|https://a.example/]"))),
        (Kind::Issue, build_jira_comment(json!({"type": "status", "attrs": {"text": words}}))),
        (Kind::Mail, format!("From: a@a.example\nTo: \"{words}\" <b@a.example>\n\nOpen daily")),
    ] {
        let record = sanitize_to_record(kind, input);
        let canary_count = serde_json::to_string(&record).unwrap().matches("pelican").count();
        assert!(canary_count >= PAYLOAD_PAIR_COUNT && record.has(Label::VISIBILITY_ESTIMATED), "{record:?}");
    }
}

#[test]
fn noscript_in_head_is_labeled() {
    let record = sanitize_to_record(Kind::Html, "<script>start()</script><noscript><p>pelican</p></noscript>");
    assert!(record.has(Label::SCRIPT_REVEALED) && record.has(Label::VISIBILITY_ESTIMATED), "{record:?}");
}

#[test]
fn undisplayed_chat_text_is_limited() {
    let (words, slug) = (build_payload(" "), build_payload("-"));
    let append_to_text = |suffix: String| format!("Open daily {suffix}");
    let link_entity =
        json!({"type": "text_link", "offset": 0, "length": 4, "url": format!("https://a.example/{slug}")});
    for message in [
        json!({"text": append_to_text(concat_fragments(|_| "<@U2|heron-pelican> ".into()))}),
        json!({"text": append_to_text(format!("<@{slug}>"))}),
        json!({"text": append_to_text(concat_fragments(|_| ":heron_pelican: ".into()))}),
        json!({"text": "Open daily", "attachments": [{"title": "Report", "value": words, "hint": words}]}),
        json!({"text": "Open daily", "attachments": [{"blocks": [{"type": "divider", "text": words}]}]}),
        json!({"content": append_to_text(concat_fragments(|_| "<:heron_pelican:12>".into()))}),
        json!({"content": append_to_text(format!("```{slug}\nx\n```"))}),
        json!({"content": append_to_text(format!("[a[b]](https://a.example/{slug})"))}),
        json!({"content": append_to_text(format!("[a](https://a.example/ \"a\"{words}')"))}),
        json!({"content": append_to_text(format!("[a](https://a.example/({words}))"))}),
        json!({"text": "Open daily", "attachments": [{"title": {"text": ""}, "title_link": slug}]}),
        json!({"text": "Open daily", "files": [{"name": words}]}),
        json!({"content": "Open daily", "components": [{"type": 14, "content": words}]}),
        json!({"message_id": 1, "text": "Open daily", "entities": [link_entity]}),
    ] {
        assert_payload_is_limited(Kind::Chat, &message.to_string());
    }
    let blank_link = json!({"content": "Open daily[\u{2800}](https://pelican.example/)"});
    assert!(!contains_canary(&sanitize_to_record(Kind::Chat, blank_link.to_string())));
}

#[test]
fn undisplayed_jira_and_feed_text_is_limited() {
    let (words, url) = (build_payload(" "), format!("https://a.example/{}", build_payload("-")));
    for input in [
        build_jira_comment(json!({"type": "mention", "attrs": {"text": words}})),
        build_jira_comment(json!({"type": "inlineCard", "attrs": {"url": url}})),
        json!({"fields": {"description": format!("Open [daily|{url}] {{color:{words}}}a{{color}}")}}).to_string(),
    ] {
        assert_payload_is_limited(Kind::Issue, &input);
    }
    let feed = format!(
        "<rss><channel><item><title>Open daily</title><link>{url}</link><enclosure url='{url}' type='{words}'/>{}</item>",
        "<category>heron pelican</category>".repeat(PAYLOAD_PAIR_COUNT)
    );
    assert_payload_is_limited(Kind::Feed, &feed);
}

#[test]
fn collapsed_chat_text_is_marked_and_labeled() {
    let spoiler_container = json!({"type": 17, "spoiler": true, "components": [{"type": 10, "content": "b"}]});
    for (message, expected_text) in [
        (json!({"content": "a ||b||"}), "a ||b||"),
        (json!({"content": "a", "components": [spoiler_container]}), "a\n[collapsed]\nb"),
        (json!({"attachments": [{"text": "1\n2\n3\n4\n5\n6"}]}), "1\n2\n3\n4\n5\n[collapsed]\n6"),
        (
            json!({"message_id": 1, "text": "a b", "entities": [{"type": "spoiler", "offset": 2, "length": 1}]}),
            "a [collapsed] b",
        ),
        (json!({"text_entities": [], "text": ["a ", {"type": "spoiler", "text": "b"}]}), "a [collapsed] b"),
    ] {
        let record = sanitize_to_record(Kind::Chat, message.to_string());
        assert_eq!((get_delivered_text(&record), &*record.labels), (expected_text, &[Label::COLLAPSED][..]));
    }
}

#[test]
fn yellow_jira_text_is_removed_only_on_a_light_background() {
    for (background, is_kept) in [("white", false), ("black", true)] {
        let description = format!("Open {{panel:bgColor={background}}}{{color:yellow}}pelican{{color}}{{panel}}");
        let record = sanitize_to_record(Kind::Issue, json!({"fields": {"description": description}}).to_string());
        assert_eq!(contains_canary(&record), is_kept, "{record:?}");
    }
}

#[test]
fn pipeline_without_visible_stage_accepts_links_and_labels_hidden_markdown() {
    let mut pipelines = Pipelines::builtin();
    pipelines.define("plain", "stages = ['unicode']").unwrap();
    for (text, is_estimated) in [
        ("See [the menu](https://shop.example/).".to_owned(), false),
        (format!("See [the menu](https://shop.example/{}).", build_payload("-")), true),
        ("|a|\n|-|\n|b|pelican|".to_owned(), true),
    ] {
        let record = pipelines.run(&Item::new(Kind::Tool, text.as_str()).through("plain")).remove(0);
        assert_eq!((get_delivered_text(&record), record.has(Label::VISIBILITY_ESTIMATED)), (&*text, is_estimated));
    }
}
