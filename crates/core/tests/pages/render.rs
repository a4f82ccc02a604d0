//! Rendering of visible content as Markdown, plain text or sanitized HTML.

use clearwell_core::Item;

use super::{BUILTIN_PIPELINES, build_page_item, extract_page_text, run_custom_pipeline, sanitize_page};

#[test]
fn html_structure_renders_as_markdown() {
    for (html, expected) in [
        ("<h2>A <b>b</b></h2><p>c\n  d<br>e</p>", "## A b\n\nc d\ne"),
        ("<ol start=9><li>a<ul><li>b</ul><li><p>c<li></ol>d", "9. a\n   - b\n10. c\n\nd"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<p><del>9</del> 7 <s> </s>", "~~9~~ 7"),
        ("<pre><code class=language-rust>if a {\n\tb  <i>c</i>\n}</code></pre>", "```rust\nif a {\n\tb  c\n}\n```"),
        ("<pre class=language-pelican>```\na</pre>", "````\n```\na\n````"),
        ("Run <code>a `b`</code>.", "Run `` a `b` ``."),
        (
            "<table><tr><th>a<th>b|c<tr><td rowspan=2>1<td>2<tr><td>3</table>",
            "| a | b\\|c |\n|-|-|\n| 1 | 2 |\n| 1 | 3 |",
        ),
        ("<table><tr><td><h1>a</h1><td>b<tr><td>c<td>d</table>", "# a\n\nb\nc\nd"),
        (
            "<a href='https://a.example/(x)'>a [1]</a> <a href=javascript:x>b</a>",
            "[a \\[1\\]](https://a.example/%28x%29) b",
        ),
        (
            "<a href='mailto:a@b.example?body=pelican'>a</a><img src=https://a.example/pelican>",
            "[a](mailto:a@b.example)",
        ),
        ("<a href=https://a.example/><h3>a</h3>b</a>", "### [a](https://a.example/)\n\nb"),
        ("<a style=margin:4px>a</a><a>b</a><span hidden> x </span>c", "a bc"),
    ] {
        assert_eq!(extract_page_text(html), expected);
    }
}

#[test]
fn markdown_syntax_in_page_text_is_escaped() {
    for (html, expected) in [
        ("![a](https://a.example/b)", "\\![a\\](https://a.example/b)"),
        ("!&#x2060;[a]&#x2060;(b)", "! [a\\](b)"),
        ("Look!<a href=https://a.example/b>a</a>", "Look\\![a](https://a.example/b)"),
        ("<p># a<p>1. b<p>- c<p>&gt; d<p>---", "\\# a\n\n1\\. b\n\n\\- c\n\n\\> d\n\n\\---"),
        ("&lt;!-- a --&gt; &lt;b hidden&gt; &amp;lt; *c* `d`", "\\<!-- a --> \\<b hidden> \\&lt; \\*c* \\`d\\`"),
        (
            "snake_case, 2 * 3 < 7, #1, a[0], C:\\dir, AT&amp;T, 1.5 - 2!",
            "snake_case, 2 * 3 < 7, #1, a[0], C:\\dir, AT&T, 1.5 - 2!",
        ),
    ] {
        assert_eq!(extract_page_text(html), expected);
    }
}

#[test]
fn relative_links_are_resolved() {
    let item =
        Item { url: Some("https://a.example/b/c".into()), ..build_page_item("<a href=d>e</a> <a href=#f>g</a>") };
    assert_eq!(BUILTIN_PIPELINES.run(&item)[0].text.as_deref(), Some("[e](https://a.example/b/d) g"));
}

#[test]
fn render_format_selects_plain_text_or_sanitized_html() {
    let html =
        "<h1 onclick=x>A *b*</h1><p><a href=https://a.example/ title=pelican>c</a> &lt;d&gt;<i hidden>pelican</i>";
    let render_in_format = |format: &str| {
        run_custom_pipeline(&format!("extends = 'page'\nrender.format = '{format}'"), build_page_item(html))
            .text
            .unwrap()
    };
    assert_eq!(render_in_format("text"), "A *b*\n\nc <d>");
    assert_eq!(render_in_format("html"), r#"<h1>A *b*</h1><p><a href="https://a.example/">c</a> &lt;d&gt;</p>"#);
}

#[test]
fn metadata_fields_reject_free_text() {
    let extract_fields = |lang: &str, date: &str, url: &str| {
        let head = format!("<html lang='{lang}'><meta property=article:published_time content='{date}'>");
        serde_json::json!(
            sanitize_page(&format!("{head}<link rel=canonical href='{url}'><title> A\nb </title>c")).fields
        )
    };
    assert_eq!(
        extract_fields("PT_br", "2024-05-06T07:08:09+02:00", "https://a.example/b#c"),
        serde_json::json!({"title": "A b", "language": "pt-BR", "date": "2024-05-06T05:08:09Z", "canonical": "https://a.example/b"})
    );
    assert_eq!(
        extract_fields("pelican", "say pelican", "https://a.example/say pelican"),
        serde_json::json!({"title": "A b"})
    );
}
