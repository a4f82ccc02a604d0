//! Truncates fields, preserving the structure of JSON values.

use clearwell_types::{Label, Report, Text};
use serde_json::Value;

use super::boundary;
use crate::document::Field;

/// Strings in a structure are never truncated below this length; items are dropped instead.
const MIN_STRING_BYTES: usize = 256;
/// Extra bytes beyond the limit for object members, so that a `total` after a long list is kept.
const MEMBER_RESERVE_BYTES: isize = 2 << 10;
/// The two quotation marks and the colon of an object member's key.
const KEY_SYNTAX_BYTES: usize = 3;

pub(super) fn truncate_string(text: &mut Text, max_bytes: usize, report: &mut Report) {
    if text.len() > max_bytes {
        let end = boundary::find_truncation_offset(text, max_bytes, text.markup);
        report.add_label(Label::TRUNCATED);
        report.find("field-cut", &text[end..]);
        text.retain_range(0..end);
    }
}

/// Truncates the longest strings first, then drops trailing items until `field` fits in `max_bytes` bytes.
pub(super) fn truncate_structure(field: &mut Field, max_bytes: usize, report: &mut Report) {
    let Some(excess_bytes) = estimate_json_bytes(field).checked_sub(max_bytes).filter(|&excess_bytes| excess_bytes > 0)
    else {
        return;
    };
    let mut lengths = Vec::new();
    field.for_each_text(&mut |text| lengths.push(text.len()));
    lengths.sort_unstable_by_key(|&length| std::cmp::Reverse(length));
    let (mut cumulative_length, mut max_string_bytes) = (0, 0);
    for (index, length) in lengths.iter().enumerate() {
        cumulative_length += length;
        max_string_bytes = cumulative_length.saturating_sub(excess_bytes) / (index + 1);
        if lengths.get(index + 1).is_none_or(|&next_length| next_length <= max_string_bytes) {
            break;
        }
    }
    _ = field.for_each_text_mut(&mut |text| {
        truncate_string(text, max_string_bytes.max(MIN_STRING_BYTES), report);
        Ok(())
    });
    if estimate_json_bytes(field) > max_bytes {
        remove_entries_over_limit(field, &mut (max_bytes as isize), report);
    }
}

fn remove_entries_over_limit(field: &mut Field, remaining_bytes: &mut isize, report: &mut Report) {
    let report_dropped_field = |dropped_field: &Field, report: &mut Report| {
        report.add_label(Label::TRUNCATED);
        report.find("item-dropped", &dropped_field.clone().into_json().to_string());
    };
    match field {
        Field::List(items) => {
            *remaining_bytes -= 1;
            let mut kept_count = 0;
            // An item is kept or dropped entirely, except the first, which is truncated so that the list is not empty.
            while let Some(item) = items
                .get_mut(kept_count)
                .filter(|item| kept_count == 0 || estimate_json_bytes(item) as isize <= *remaining_bytes)
            {
                remove_entries_over_limit(item, remaining_bytes, report);
                kept_count += 1;
            }
            items.drain(kept_count..).for_each(|item| report_dropped_field(&item, report));
        }
        Field::Map(members) => {
            *remaining_bytes -= 1;
            members.retain_mut(|(key, value)| {
                let is_within_limit = *remaining_bytes > -MEMBER_RESERVE_BYTES;
                if is_within_limit {
                    *remaining_bytes -= (key.len() + KEY_SYNTAX_BYTES) as isize;
                    remove_entries_over_limit(value, remaining_bytes, report);
                } else {
                    report_dropped_field(value, report);
                }
                is_within_limit
            });
        }
        _ => *remaining_bytes -= estimate_json_bytes(field) as isize,
    }
}

/// Returns a close lower bound on the JSON byte count of `field`, so that a field within the limit is never truncated.
fn estimate_json_bytes(field: &Field) -> usize {
    match field {
        Field::Verbatim(Value::String(string)) => string.len() + 2,
        Field::Verbatim(value) => value.to_string().len() + 1,
        Field::Text(text) => text.len() + 2,
        Field::List(items) => 1 + items.iter().map(estimate_json_bytes).sum::<usize>(),
        Field::Map(members) => {
            1 + members
                .iter()
                .map(|(key, value)| key.len() + KEY_SYNTAX_BYTES + estimate_json_bytes(value))
                .sum::<usize>()
        }
    }
}
