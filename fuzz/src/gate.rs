//! With the scope `headings`, an accepted rewrite preserves every line that cannot be a heading.
#![no_main]

use clearwell_boundary::Scope;
use clearwell_fuzz::expand_tokens;

const DICTIONARY: &str = "## ¦### ¦\n¦\r\n¦```¦---¦> ¦- ¦<!--¦-->¦[a](b)¦é¦    ¦<div>";

libfuzzer_sys::fuzz_target!(|parts: [&[u8]; 4]| {
    let [prefix, old_infix, new_infix, suffix] = parts.map(|part| expand_tokens(part, DICTIONARY));
    let [original, candidate] = [old_infix, new_infix].map(|infix| format!("{prefix}{infix}{suffix}"));
    if Scope::headings().judge(&original, &candidate).accepted && !original.contains('-') {
        let collect_body_lines = |text: &str| -> Vec<String> {
            text.split(['\n', '\r']).filter(|line| !line.contains("##")).map(str::to_owned).collect()
        };
        assert_eq!(collect_body_lines(&original), collect_body_lines(&candidate));
    }
});
