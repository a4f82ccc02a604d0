//! The `cap` stage: truncation and pagination.

use clearwell_core::{Item, Kind, Record, Verdict};
use clearwell_test_support::generate_random_input;
use clearwell_types::Label;
use serde_json::{Value, json};

use super::{
    BUILTIN_PIPELINES, get_config_error, get_text, sanitize_annotated_text, sanitize_text, sanitize_with_settings,
};

fn read_page(text: &str, offset: usize, max_bytes: usize) -> Record {
    BUILTIN_PIPELINES.run(&Item { offset, max_bytes: Some(max_bytes), ..Item::new(Kind::Text, text) }).remove(0)
}

/// Sanitizes `value` as a field. Returns the resulting JSON and whether it was truncated.
fn sanitize_field(value: &Value) -> (Value, bool) {
    let record = sanitize_annotated_text(&value.to_string());
    (serde_json::to_value(&record).unwrap()["fields"]["value"].take(), record.has(Label::TRUNCATED))
}

#[test]
fn truncation_prefers_paragraph_then_word_then_grapheme_boundary() {
    for (text, max_bytes, expected) in [
        ("One two three four.\n\nFive six seven.", 27, "One two three four.\n\n"),
        ("One two three fourteen", 20, "One two three "),
        ("One two three", 7, "One two"),
        ("界界👩🏽‍🍳界", 18, "界界"),
        ("界界", 1, "界"),
    ] {
        let record = read_page(text, 0, max_bytes);
        assert_eq!((get_text(&record), record.next_offset), (expected, Some(expected.len())));
        assert!(record.has(Label::TRUNCATED));
    }
    assert!(read_page("One two", 0, 7).labels.is_empty());
}

#[test]
fn max_bytes_defaults_to_64_kib_and_is_configurable() {
    assert_eq!(get_text(&sanitize_text(&"abc ".repeat(20_000))).len(), 64 << 10);
    assert_eq!(get_text(&sanitize_with_settings("[cap]\nmax_bytes = 4", "abc def")), "abc ");
    assert!(get_config_error("[cap]\nmax_bytes = 0").starts_with("custom.toml:3"));
}

#[test]
fn concatenated_pages_equal_original_text() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let text = "a".to_owned()
            + &generate_random_input(
                &mut rng,
                &["word", "a b", "            ", "c\n\nd", "界", "é", "👩🏽‍🍳", "🇫🇷", "क्षि", "。"],
                60,
            );
        let (max_bytes, mut concatenated_text, mut next_offset) = (rng.usize(8..50), String::new(), Some(0));
        while let Some(offset) = next_offset {
            let record = read_page(&text, offset, max_bytes);
            assert!(
                (1..=max_bytes).contains(&get_text(&record).len()),
                "{text:?} at {offset} with max_bytes {max_bytes}"
            );
            concatenated_text.push_str(get_text(&record));
            next_offset = record.next_offset;
        }
        assert_eq!(concatenated_text, text);
    }
}

#[test]
fn misaligned_or_out_of_range_offset_causes_no_error() {
    assert_eq!(get_text(&read_page("界面", 4, 99)), "面");
    assert_eq!(read_page("界面", usize::MAX, usize::MAX).verdict, Verdict::Filtered);
}

#[test]
fn structure_within_limit_is_unchanged() {
    let value = json!({"body": "word ".repeat(9000), "rows": vec![json!({"id": 7}); 1000]});
    assert_eq!(sanitize_field(&value), (value, false));
}

#[test]
fn large_fields_are_truncated_and_keep_their_structure() {
    let (title, is_truncated) = sanitize_field(&json!("word ".repeat(9000)));
    assert!(is_truncated && title.as_str().unwrap().len() <= 8 << 10);

    let (value, is_truncated) = sanitize_field(&json!({"body": "word ".repeat(40_000), "name": "kept"}));
    assert!(is_truncated && (60_000..66_000).contains(&value.to_string().len()) && value["name"] == "kept");

    let row = json!({"id": 7, "name": "ladder"});
    let (value, is_truncated) = sanitize_field(&json!({"rows": vec![&row; 9000], "total": 9000}));
    assert!(is_truncated && value.to_string().len() < 90_000 && value["total"] == 9000);
    assert!(value["rows"].as_array().unwrap().iter().all(|retained_row| *retained_row == row));
}

#[cfg(feature = "tokens")]
#[test]
fn max_tokens_uses_tokenizer_count() {
    let record = sanitize_with_settings("[cap]\nmax_tokens = 20", &"Ein Donaudampfer fährt 界面 vorbei. ".repeat(40));
    let token_count = tiktoken_rs::o200k_base_singleton().encode_ordinary(get_text(&record)).len();
    assert!((14..=20).contains(&token_count) && record.next_offset.is_some(), "{token_count}");
}
