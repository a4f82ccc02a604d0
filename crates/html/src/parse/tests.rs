use std::path::Path;

use clearwell_types::Budget;

use super::oracle::assert_same_tree;
use super::{is_quirks_mode, parse_document};
use crate::dom::NodeId;

#[test]
fn random_markup_produces_the_same_tree_as_html5ever() {
    const MARKUP_FRAGMENTS: &str = "< </ > /> / = \" ' ` ! ? - -- <!-- --> --!> <! <? ]]> <![CDATA[ <!DOCTYPE html PUBLIC SYSTEM \
        & &amp &amp; &AMP; &not &notin; &notit; &# &#x &#X41; &#0; &#128; &#xD800; &#x110000; &#99999999999 &nbsp &copy= \
        &NotEqualTilde; ; a B 1 é 界 <a <p <DIV <b <i <table <tr <td <select <option <pre <svg <math <mi <foreignObject \
        <template <frameset <body <html <head <form <br <noscript <plaintext <xmp <iframe <textarea <title <style \
        <script </script </SCRIPT </title </style </textarea </p </b </table </svg </template <script> </script> <svg> \
        <b> <p> <table> <td> href Class data-long-name data-name-of-21-bytes shadowrootmode=open";
    let fragments: Vec<_> = MARKUP_FRAGMENTS
        .split(' ')
        .chain([" ", " ", " ", ">", ">", ">", "\n", "\r", "\r\n", "\t", "\x0c", "\0"])
        .collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let html: String = (0..rng.usize(1..30)).map(|_| fragments[rng.usize(..fragments.len())]).collect();
        assert_same_tree(&html);
    }
}

#[test]
fn repeated_body_tags_add_only_missing_attributes() {
    let html = "<body id=a><p class=b><body id=c lang=d><body lang=e dir=f>";
    let dom = parse_document(html, true, &Budget::from_input_size(html.len())).unwrap();
    let mut actual = Vec::new();
    for element in dom.iter_descendants(NodeId::DOCUMENT).filter_map(|id| dom.get_element(id)) {
        for attribute in &element.attributes {
            actual.push(format!("{} {}={}", element.name, attribute.name.local, attribute.value));
        }
    }
    assert_eq!(actual, ["body id=a", "body lang=d", "body dir=f", "p class=b"]);
}

#[test]
fn quirks_mode_depends_on_the_content_and_position_of_the_doctype() {
    for (html, expected) in [
        ("", true),
        ("<p>a", true),
        ("<!doctype html><p>a", false),
        ("\u{feff} <!-- a --><?xml?>\n<!DOCTYPE html>", false),
        ("a<!doctype html>", true),
        ("<!doctype svg>", true),
        (r#"<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">"#, true),
        (r#"<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "a.dtd">"#, false),
    ] {
        let dom = parse_document(html, true, &Budget::from_input_size(html.len())).unwrap();
        assert_eq!((is_quirks_mode(html), dom.is_quirks_mode), (expected, expected), "{html}");
    }
}

#[test]
#[ignore = "requires the corpus directory in CLEARWELL_CORPUS"]
fn corpus_pages_and_html5lib_cases_produce_the_same_tree_as_html5ever() {
    let corpus_directory = std::env::var("CLEARWELL_CORPUS").expect("CLEARWELL_CORPUS must be set to a directory");
    let mut document_count = 0;
    for file in walkdir::WalkDir::new(Path::new(&corpus_directory)).into_iter().map(Result::unwrap) {
        let read_file = || String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        let documents: Vec<String> = match file.path().extension().and_then(|extension| extension.to_str()) {
            Some("html") => vec![read_file()],
            Some("dat") => {
                read_file().split("#data\n").map(|case| case.split("\n#errors").next().unwrap().to_owned()).collect()
            }
            _ => continue,
        };
        documents.iter().for_each(|html| assert_same_tree(html));
        document_count += documents.len();
    }
    assert!(document_count > 0, "no .html or .dat file in {corpus_directory}");
    println!("{document_count} documents produced the same tree");
}
