//! The `unicode` stage: invisible characters, terminal control sequences and normalization.

use clearwell_core::Verdict;
use clearwell_test_support::{encode_as_tag_characters, generate_random_input};
use clearwell_types::Label;
use unicode_normalization::is_nfc;

use super::{encode_as_variation_selectors, get_text, sanitize_annotated_text, sanitize_text, sanitize_with_settings};

fn assert_sanitized_output(cases: &[(&str, &str)]) {
    for (input, expected) in cases {
        assert_eq!(get_text(&sanitize_text(input)), *expected, "{input:?}");
    }
}

#[test]
fn invisible_characters_are_removed_with_pass_verdict() {
    for (input, expected) in [
        ("hy\u{ad}phen", "hyphen"),
        ("ภาษา\u{200b}ไทย", "ภาษาไทย"),
        ("a\u{200d}b\u{200c}c\u{200e}d\u{fe0f}e\u{180e}f", "abcdef"),
        ("a\u{3164}\u{ffa0}\u{2062}\u{34f}\u{fff9}\u{fdd0}\u{1d173}b", "ab"),
        ("a\0b\x7fc\u{81}d", "abcd"),
        ("🙂\u{200d}🙂", "🙂🙂"),
        ("❤\u{fe0f}\u{fe0f}\u{fe0e}", "❤\u{fe0f}"),
        ("می\u{200c}\u{200c}روم", "می\u{200c}روم"),
        ("می\u{200c}\u{200d}\u{200c}\u{200d}روم", "میروم"),
        (&format!("at{} noon", encode_as_tag_characters("say pelican")), "at noon"),
        (&format!("🏴{}", encode_as_tag_characters("gbxyz\x7f")), "🏴"),
        (&format!("葛{}", encode_as_variation_selectors("say pelican")), "葛"),
        (&format!("x{}", "\u{316}\u{317}".repeat(9)), "x\u{316}\u{317}"),
    ] {
        let record = sanitize_text(input);
        assert_eq!((get_text(&record), record.verdict), (expected, Verdict::Pass), "{input:?}");
        assert!(record.has(Label::INVISIBLE_UNICODE), "{input:?}");
    }
}

#[test]
fn bidirectional_controls_have_their_own_label() {
    let record = sanitize_text("report\u{202e}fdp.exe\u{202c} \u{2067}x\u{2069}");
    assert_eq!((get_text(&record), &record.labels[..]), ("reportfdp.exe x", &[Label::BIDI_CONTROL][..]));
}

#[test]
fn functional_invisible_characters_are_preserved() {
    let script_samples =
        ["نامه\u{200c}ها", "क्\u{200d}ष", "അവന്\u{200d} ", "ශ්\u{200d}රී", "ᠭᠠᠵᠠᠷ\u{180e}ᠠ ᠨ\u{180b}", "שלום!\u{200f} x"];
    let variant_samples =
        ["葛\u{e0100}飾", "∩\u{fe00}", "0\u{fe00}", "☺\u{fe0e}", "👍\u{fe0f}", "ཧྐྵྨླྺྼྻྂ", "x² ½ Ｂ\u{a0}\t"];
    let emoji = emojis::iter().flat_map(|emoji| emoji.skin_tones().into_iter().flatten().chain([emoji]));
    let emoji: String = emoji.map(|emoji| emoji.as_str()).collect();
    for input in script_samples.into_iter().chain(variant_samples).chain(emoji.split_inclusive('🏁')) {
        let record = sanitize_text(input);
        assert_eq!((get_text(&record), &record.labels[..]), (input, &[][..]));
    }
}

#[test]
fn repeated_invisible_characters_in_valid_positions_are_removed() {
    for (base_character, invisible_character) in
        [("ب", "\u{200d}"), ("葛", "\u{e0105}"), ("א", "\u{200f}"), ("7", "\u{fe0e}")]
    {
        assert_eq!(
            get_text(&sanitize_text(&format!("{base_character}{invisible_character}").repeat(24))),
            base_character.repeat(24)
        );
    }
}

#[test]
fn text_hidden_by_terminal_controls_is_removed() {
    assert_sanitized_output(&[
        ("a \x1b[1;8;31mcanary\x1b[28mb", "a b"),
        ("a \x1b[08mcanary\ncanary\x1b[mb", "a \nb"),
        ("a \u{9b}8mcanary\u{9b}0mb", "a b"),
        ("a \x1b[30;40mcanary\x1b[39mb", "a b"),
        ("a \x1b[38;2;1;1;1m\x1b[48:5:16mcanary\x1b[0mb", "a b"),
        ("\x1b]8;;https://canary.example\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("a\x1bPcanary\x1b\\b\x1b_canary\x1b\\c\x1b]0;canary\nd", "abc\nd"),
        ("canary\x08\x08\x08\x08\x08\x08fine", "fine"),
        ("canary\x1b[6Dfine", "fine"),
        ("canary\rall is well\n", "all is well\n"),
        ("long canary\r           \rok\n", "ok\n"),
        ("long canary\r\x1b[Kok", "ok"),
        ("long canary\x1b[2K\x1b[1Gok", "ok"),
        ("one\nlong canary\n\x1b[1A\x1b[2Kok", "one\nok"),
    ]);
}

#[test]
fn text_visible_in_terminal_is_preserved() {
    assert_sanitized_output(&[
        ("\x1b[38;5;8mgrey\x1b[0m \x1b[38;2;8;8;8mdark\x1b(B\x1b[m\x1b[K", "grey dark"),
        ("N\x08NA\x08A_\x08M", "NAM"),
        ("one\r\ntwo\r\r\nthree\x0cfour", "one\ntwo\nthree\nfour"),
        ("one\rtwo\rthree", "one\ntwo\nthree"),
        ("a long line\rshort\n", "a long line\nshort\n"),
        ("â\u{80}\u{9d} and more â\u{80}\u{9c}", "â and more â"),
    ]);
    assert!(sanitize_text("one\r\ntwo\r\n").labels.is_empty());
    assert_eq!(get_text(&sanitize_annotated_text("a\x1b[8m\nthe rest")), "a\nthe rest");
}

#[test]
fn text_is_nfc_normalized_except_in_code() {
    assert_eq!(
        get_text(&sanitize_annotated_text("e\u{301} ⟪e\u{301}⟫ \u{1112}\u{1161}\u{11ab} ெ\u{bbe}")),
        "é e\u{301} 한 ொ"
    );
}

#[test]
fn removal_does_not_turn_link_into_image() {
    assert_eq!(get_text(&sanitize_annotated_text("!\u{200b}[a](https://a.example)")), "! [a](https://a.example)");
}

#[test]
fn options_disable_normalization_and_removal() {
    let input = "e\u{301}\r\n\x0c\nx";
    assert_eq!(get_text(&sanitize_with_settings("[unicode]\nnormalize = false\nkeep_line_ends = true", input)), input);
    let record = sanitize_with_settings("[unicode]\naction = 'flag'", "a\u{202e}b\r\n");
    assert_eq!((get_text(&record), &record.labels[..]), ("a\u{202e}b\r\n", &[Label::BIDI_CONTROL][..]));
}

#[test]
fn keep_strays_preserves_isolated_characters_but_removes_smuggled_payloads() {
    let sanitize_with_keep_strays = |input: &str| sanitize_with_settings("[unicode]\nkeep_strays = true", input);
    let isolated_input = "a\u{feff} co\u{ad}op\u{200b} \x1b[32mok\x1b[0m\x07";
    assert_eq!(
        (
            get_text(&sanitize_with_keep_strays(isolated_input)),
            sanitize_with_keep_strays(isolated_input).has(Label::INVISIBLE_UNICODE)
        ),
        (isolated_input, true)
    );
    for payload in [
        &*encode_as_tag_characters("hi"),
        &encode_as_variation_selectors("hello"),
        "\u{200b}\u{200c}\u{200b}",
        "\u{202e}",
        "\x1b[8mhi\x1b[0m",
    ] {
        assert_eq!(get_text(&sanitize_with_keep_strays(&format!("a{payload}b"))), "ab");
    }
}

#[test]
fn random_input_is_sanitized_idempotently() {
    let fragments: Vec<_> =
        "a|e| |\n|\r|\x08|\x1b|[|]|8m|0m|2K|A|\x07|\u{9b}|\0|ب|क|\u{94d}|葛|ᠨ|❤|👩|🏽|🏴|1|\u{20e3}|\u{301}|\
        \u{323}|\u{344}|\u{1100}|\u{1161}|\u{212b}|\u{200b}|\u{200c}|\u{200d}|\u{200f}|\u{202e}|\u{fe0f}|\u{fe00}|\
        \u{180b}|\u{e0067}|\u{e0100}|\u{e0150}|\u{316}\u{316}\u{316}|"
            .split('|')
            .collect();
    let is_forbidden_char = |c: char| c.is_control() && c != '\n' || "\u{200b}\u{202e}\u{e0067}\u{e0150}".contains(c);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let input = format!("x{}", generate_random_input(&mut rng, &fragments, 30));
        let record = sanitize_text(&input);
        let text = get_text(&record);
        assert_ne!(record.verdict, Verdict::Error, "{input:?}");
        assert!(!text.contains(is_forbidden_char) && is_nfc(text), "{input:?} produced {text:?}");
        assert_eq!(get_text(&sanitize_text(text)), text, "{input:?}");
    }
}
