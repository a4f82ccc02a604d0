//! `clearwell run`: inputs, output order and exit status.

use std::fs;

use clearwell_test_support::run_clearwell;
use serde_json::json;

#[test]
fn parallel_run_preserves_input_order() {
    let items: String =
        (0..20_000).map(|id| format!("{}\n", json!({"id": id, "content": format!("line {id}")}))).collect();
    let records = run_clearwell(&["run", "--ndjson", "--jobs", "4"], items).parse_records();
    assert_eq!(records.len(), 20_000);
    for (id, record) in records.iter().enumerate() {
        assert_eq!((&record["id"], &record["text"]), (&json!(id.to_string()), &json!(format!("line {id}"))));
    }
}

#[test]
fn invalid_item_yields_one_error_without_quoting_input_and_stream_continues() {
    let items = r#"{"id":"a","kind":"pelican","content":"x","meta":{"job":7}}
pelican
{"id":"c","content":"x","pipeline":"pelican"}
{"id":"d","content":"%PDF-1.7 pelican"}
{"id":"e","content":"fine"}"#;
    let output = run_clearwell(&["run", "--ndjson"], items);
    let records = output.parse_records();
    let error_codes: Vec<_> = records.iter().map(|record| record["error_code"].as_str()).collect();
    assert_eq!(
        error_codes,
        [Some("BAD_ITEM"), Some("BAD_ITEM"), Some("UNKNOWN_PIPELINE"), Some("UNSUPPORTED_TYPE"), None]
    );
    assert_eq!((&records[0]["id"], &records[0]["meta"]), (&json!("a"), &json!({"job": 7})));
    assert_eq!(output.exit_code, 1);
    assert!(!output.stdout.contains("pelican") && !output.stderr.contains("pelican"));
}

#[test]
fn directory_is_read_in_name_order_in_any_encoding() {
    let directory = tempfile::tempdir().unwrap();
    let utf16: Vec<u8> = "\u{feff}café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::create_dir(directory.path().join("b")).unwrap();
    fs::write(directory.path().join("a.TXT"), "\u{feff}café").unwrap();
    fs::write(directory.path().join("b/c.txt"), utf16).unwrap();
    fs::write(directory.path().join("d.txt"), b"un caf\xe9 tr\xe8s serr\xe9").unwrap();
    fs::write(directory.path().join(".hidden"), "skipped").unwrap();
    let output = run_clearwell(&["run", "--output", "text", directory.path().to_str().unwrap()], "");
    assert_eq!(output.stdout, "café\ncafé\nun café très serré\n");
}

#[test]
fn page_that_a_browser_parses_as_xml_is_an_estimate() {
    let directory = tempfile::tempdir().unwrap();
    for file_name in ["a.html", "b.XHTML"] {
        fs::write(directory.path().join(file_name), "<html><body><p>Open daily.</p></body></html>").unwrap();
    }
    let records = run_clearwell(&["run", directory.path().to_str().unwrap()], "").parse_records();
    assert_eq!((&records[0]["labels"], &records[1]["labels"]), (&json!([]), &json!(["visibility-estimated"])));
}

#[test]
fn oversized_input_is_refused() {
    let output = run_clearwell(&["run"], vec![b'a'; (16 << 20) + 1]);
    assert_eq!((output.exit_code, &output.parse_records()[0]["error_code"]), (1, &json!("TOO_LARGE")));
}

#[test]
fn empty_input_yields_one_filtered_record() {
    let output = run_clearwell(&["run"], " \n");
    let record = &output.parse_records()[0];
    assert_eq!((output.exit_code, &record["verdict"], &record["labels"]), (0, &json!("filtered"), &json!(["empty"])));
}

#[test]
fn usage_errors_exit_with_code_2() {
    assert_eq!(run_clearwell(&["run", "no-such-file"], "").exit_code, 2);
    assert_eq!(run_clearwell(&["run", "--pipeline", "no-such-pipeline"], "").exit_code, 2);
    assert_eq!(run_clearwell(&["run", "--kind", "pdf"], "").exit_code, 2);
}

#[test]
fn record_keys_are_deterministic_and_distinguish_items() {
    let items = r#"{"id":1,"content":"ok"}
{"id":1,"content":"ok","meta":7}
{"id":2,"content":"ok"}
{"id":1,"content":"no"}"#;
    let keys: Vec<_> = run_clearwell(&["run", "--ndjson"], items)
        .parse_records()
        .into_iter()
        .map(|record| record["key"].clone())
        .collect();
    assert!(keys[0] == keys[1] && keys[0] != keys[2] && keys[0] != keys[3]);
}

#[test]
fn page_is_detected_on_standard_input_and_under_any_file_name() {
    let page = "<!doctype html><p>Open daily.<p hidden>pelican";
    assert_eq!(run_clearwell(&["run"], page).parse_records()[0]["text"], "Open daily.");
    let directory = tempfile::tempdir().unwrap();
    for file_name in ["index.php@id=3", "page.txt"] {
        let path = directory.path().join(file_name);
        fs::write(&path, page).unwrap();
        assert_eq!(run_clearwell(&["run", path.to_str().unwrap()], "").parse_records()[0]["text"], "Open daily.");
    }
}
