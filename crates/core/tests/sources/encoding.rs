//! Records do not depend on a file's encoding, byte order mark or line endings.

use clearwell_test_support::build_samples;
use serde_json::json;

use super::sanitize_to_records;

#[test]
fn bom_utf16_line_endings_and_blank_lines_do_not_affect_records() {
    for (kind, sample) in build_samples("é") {
        let sanitize_bytes = |bytes: Vec<u8>| -> Vec<_> {
            let records = sanitize_to_records(kind, bytes).into_iter();
            records
                .map(|record| json!([record.verdict, record.text.as_deref().map(str::trim), record.fields]))
                .collect()
        };
        let encode_as_utf16 =
            |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{sample}").encode_utf16().flat_map(to_bytes).collect();
        let expected = sanitize_bytes(sample.clone().into());
        for variant in [
            format!("\u{feff}{sample}").into(),
            encode_as_utf16(u16::to_le_bytes),
            encode_as_utf16(u16::to_be_bytes),
            sample.replace('\n', "\r\n").into(),
            sample.replace('\n', "\r").into(),
            format!("\n\n{sample}\n\n").into(),
        ] {
            assert_eq!(sanitize_bytes(variant), expected, "{kind:?}");
        }
    }
}
