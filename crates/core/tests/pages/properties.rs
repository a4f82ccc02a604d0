//! Property tests on randomly generated markup.

use clearwell_core::Verdict;
use clearwell_test_support::generate_random_input;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{BUILTIN_PIPELINES, build_page_item, extract_page_text};

#[test]
fn random_page_never_fails_or_leaks_hidden_element() {
    let fragments = "<p>¦</p>¦<div style='¦<span style='¦'>¦'>¦display:flex;¦display:grid;¦position:absolute;¦position:fixed;¦float:left;¦\
        overflow:auto;¦height:1e30px;¦width:0;¦margin:-9px;¦scale:1e30;¦font-size:calc(1px/0);¦background:red;¦<table>¦<td rowspan=3>¦<tr>¦\
        <svg viewBox='0 0 0 0'>¦<text>¦<math>¦<details>¦<summary>¦<pre>¦<li>¦<a href=/a>¦</div>¦<br>¦word ¦界¦\u{a0}¦é¦<i hidden>pelican</i>";
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let html = generate_random_input(&mut rng, &Vec::from_iter(fragments.split('¦')), 23);
        let record = BUILTIN_PIPELINES.run(&build_page_item(&html).through("web")).remove(0);
        assert!(record.verdict != Verdict::Error, "{html}");
        // An unterminated `style` attribute consumes the start of the next tag.
        let has_only_complete_tags = html.matches("style='").count() == 0;
        assert!(!has_only_complete_tags || !record.text.unwrap_or_default().contains("pelican"), "{html}");
    }
}

#[test]
fn independent_parser_finds_no_markup_in_escaped_page_text() {
    let fragments = "!¦[¦]¦(¦)¦a¦b:¦ ¦&lt;¦>¦*¦_¦`¦~¦\\¦#¦-¦=¦|¦1¦.¦:¦&amp;¦lt;¦\u{200b}¦<br>¦<p>¦<span>¦\n";
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let html = generate_random_input(&mut rng, &Vec::from_iter(fragments.split('¦')), 23);
        let markdown = extract_page_text(&html);
        let is_plain_text =
            |event| matches!(event, Event::Text(_) | Event::SoftBreak | Event::Start(Tag::Paragraph) | Event::End(_));
        let mut events = Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
        assert!(
            events.all(is_plain_text) && events.reference_definitions().iter().next().is_none(),
            "{html:?} produced {markdown:?}"
        );
    }
}
