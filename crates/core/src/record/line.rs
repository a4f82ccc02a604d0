//! Serializes a record as one line of JSON. A short record consists mostly of fixed names and hex digits, which
//! serde_json would scan byte by byte for characters to escape. A test checks that the output equals serde_json's.

use serde::Serialize;
use serde_json::Value;

use super::{Digest, Provenance, Record, ValueMap};

/// Each block is scanned without branches, so that the compiler vectorizes the scan.
const ESCAPE_SCAN_BLOCK_BYTES: usize = 256;

impl Record {
    /// Appends the record to `output` as one line of JSON.
    pub fn write_line(&self, output: &mut Vec<u8>) {
        let Self {
            v: 1,
            id,
            part,
            key,
            meta,
            kind,
            pipeline: Some(pipeline),
            trust,
            verdict,
            labels,
            verdict_labels: _,
            fields,
            text,
            prompt: None,
            operation: None,
            next_offset: None,
            findings,
            source: Provenance { bytes, sha256, identifiers },
            error: None,
            artifact_ref: None,
        } = self
        else {
            write_value(output, b"", self);
            return output.push(b'\n');
        };
        match id {
            Some(id) => write_string(output, br#"{"v":1,"id":"#, id),
            None => output.extend_from_slice(br#"{"v":1,"id":null"#),
        }
        write_value(output, br#","part":"#, part);
        write_hex(output, br#","key":""#, key);
        if let Some(meta) = meta {
            write_value(output, br#","meta":"#, meta);
        }
        write_string(output, br#","kind":"#, kind.as_str());
        write_string(output, br#","pipeline":"#, pipeline);
        write_string(output, br#","trust":"#, trust);
        write_string(output, br#","verdict":"#, verdict.as_str());
        write_value(output, br#","labels":"#, labels);
        if !fields.is_empty() {
            output.extend_from_slice(br#","fields":"#);
            write_members(output, b'{', fields);
        }
        if let Some(text) = text {
            write_string(output, br#","text":"#, text);
        }
        write_value(output, br#","findings":"#, findings);
        write_value(output, br#","source":{"bytes":"#, bytes);
        write_hex(output, br#","sha256":""#, sha256);
        write_members(output, b',', identifiers);
        output.extend_from_slice(b"}\n");
    }
}

#[inline]
fn write_value<const N: usize>(output: &mut Vec<u8>, prefix: &[u8; N], value: &(impl Serialize + ?Sized)) {
    output.extend_from_slice(prefix);
    serde_json::to_writer(output, value).expect("a record has only string keys");
}

#[inline]
fn write_string<const N: usize>(output: &mut Vec<u8>, prefix: &[u8; N], string: &str) {
    let needs_escape = |has_match: bool, &byte: &u8| has_match | (byte < b' ') | (byte == b'"') | (byte == b'\\');
    if string.as_bytes().chunks(ESCAPE_SCAN_BLOCK_BYTES).any(|chunk| chunk.iter().fold(false, needs_escape)) {
        return write_value(output, prefix, string);
    }
    output.extend_from_slice(prefix);
    output.push(b'"');
    output.extend_from_slice(string.as_bytes());
    output.push(b'"');
}

fn write_hex<const N: usize, const BYTES: usize>(output: &mut Vec<u8>, prefix: &[u8; N], digest: &Digest<BYTES>) {
    let to_hex_digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    output.extend_from_slice(prefix);
    output.extend_from_slice(digest.0.map(|byte| [to_hex_digit(byte >> 4), to_hex_digit(byte & 15)]).as_flattened());
    output.push(b'"');
}

/// Writes `values` as object members, with `separator` before the first, and closes the object.
fn write_members(output: &mut Vec<u8>, mut separator: u8, values: &ValueMap) {
    for (name, value) in values.iter() {
        write_string(output, &[std::mem::replace(&mut separator, b',')], name);
        match value {
            Value::String(value) => write_string(output, b":", value),
            other => write_value(output, b":", other),
        }
    }
    output.push(b'}');
}

#[cfg(test)]
mod tests {
    use crate::pipeline::Pipelines;
    use crate::record::Item;

    #[test]
    fn write_line_matches_serde_json() {
        for item in [
            r#"{"content":"plain é"}"#,
            r#"{"id":"a\"b","meta":{"job":[7]},"content":"two\nlines\u200b \\","url":"https://a.example"}"#,
            r#"{"kind":"issue","content":"{\"title\":\"a\\\"b\",\"number\":7,\"labels\":[\"c\"]}"}"#,
            r#"{"kind":"feed","content":"no feed"}"#,
            r#"{"content":"cut short","max_bytes":4}"#,
        ] {
            let record = Pipelines::builtin().run(&Item::from_json(item.as_bytes()).unwrap()).remove(0);
            let mut line = Vec::new();
            record.write_line(&mut line);
            assert_eq!(String::from_utf8(line).unwrap(), serde_json::to_string(&record).unwrap() + "\n");
        }
    }
}
