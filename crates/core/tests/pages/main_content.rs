//! Main content extraction: boilerplate is removed and the article is kept.

use super::{BUILTIN_PIPELINES, build_page_item};

fn extract_main_content(html: &str) -> String {
    BUILTIN_PIPELINES.run(&build_page_item(html).through("web")).remove(0).text.unwrap_or_default()
}

fn build_link_list(words: &str) -> String {
    words.split(' ').map(|word| format!("<li><a href=/{word}>{word}</a>")).collect()
}

fn wrap_in_boilerplate(content: &str) -> String {
    let (menu_links, related_links) = (
        build_link_list("Home Shop News Events About Contact Account"),
        build_link_list("Kettles Teapots Cups Spoons Trays"),
    );
    format!(
        "<title>Descaling a kettle</title><header><nav><ul>{menu_links}</ul></nav></header>\
        <div class=cookie-banner><p>We use cookies to improve this site.</p><button>Accept</button></div>\
        <div id=content>{content}</div><aside><h3>Related</h3><ul>{related_links}</ul></aside>\
        <footer><p>Copyright Kettle Works. All rights reserved.</p></footer>"
    )
}

#[test]
fn article_keeps_prose_code_table_and_list_in_any_writing_system() {
    for sentence in [
        "Limescale builds up wherever hard water boils, and it slows the kettle down over the months. ",
        "Накипь образуется там, где кипит жёсткая вода, и со временем замедляет работу чайника. ",
        "硬水を沸かすと水あかがたまり、数か月のうちにやかんの沸く速さが落ちていきます。",
    ] {
        let paragraph = format!("<p>{}</p>", sentence.repeat(3));
        let text = extract_main_content(&wrap_in_boilerplate(&format!(
            "<h1>Descaling a kettle</h1>{paragraph}<pre>soak --minutes 20</pre>{paragraph}<ul><li>Fill it halfway.<li>Rinse it twice.</ul>\
            <table><tr><th>Acid<th>Grams<tr><td>Citric<td>30</table>{paragraph}<p hidden>pelican</p>"
        )));
        assert_eq!(text.matches(sentence.trim()).count(), 9, "{text}");
        assert!(
            ["soak --minutes 20", "- Rinse it twice.", "| Citric | 30 |"]
                .iter()
                .all(|expected| text.contains(expected)),
            "{text}"
        );
        assert!(
            ["Shop", "cookies", "Teapots", "Copyright", "pelican"].iter().all(|unexpected| !text.contains(unexpected)),
            "{text}"
        );
    }
}

#[test]
fn page_without_boilerplate_is_kept_entirely() {
    assert_eq!(
        extract_main_content("<h1>Hours</h1><p>9 to 5</p><p><a href=/map>Map</a></p>"),
        "# Hours\n\n9 to 5\n\n[Map](/map)"
    );
    assert_eq!(extract_main_content("<footer>Only this.</footer>"), "Only this.");
}
