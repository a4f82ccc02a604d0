//! Rejects style rules that cannot match, without parsing their selectors.

use clearwell_types::hash_name;

use super::scan;
use crate::name_index::NameIndex;

/// Returns `false` if every selector in `list` requires `:active`, or a class or id that no element has.
pub fn may_match_selector_list(names: &NameIndex, list: &str) -> bool {
    let (bytes, mut offset) = (list.as_bytes(), 0);
    loop {
        let Some(&byte) = bytes.get(offset) else { return true };
        offset += 1;
        let can_match = match byte {
            b',' | b'/' | b'\\' => return true,
            b'(' | b'[' => {
                offset += scan::find_top_level_delimiter(&list[offset..], [if byte == b'(' { b')' } else { b']' }; 2]);
                true
            }
            b'.' | b'#' => match consume_name_hash(list, &mut offset) {
                Some(hash) => names.may_contain(hash),
                None => return true,
            },
            b':' => !bytes[offset..].starts_with(b"active"),
            _ => true,
        };
        if !can_match {
            offset += scan::find_top_level_delimiter(&list[offset..], [b','; 2]) + 1;
            if offset > bytes.len() {
                return false;
            }
        }
    }
}

/// Hashes the name at `offset` and advances `offset` past it. Returns `None` if the name has escapes other than the
/// single-character ones that utility classes use.
#[inline]
fn consume_name_hash(text: &str, offset: &mut usize) -> Option<u32> {
    let (bytes, start) = (text.as_bytes(), *offset);
    let mut is_escaped = false;
    loop {
        *offset += bytes[*offset..].iter().take_while(|&&byte| scan::is_name_byte(byte) && byte != 0).count();
        match bytes[*offset..] {
            [b'\\', byte @ b' '..=b'~', ..] if !byte.is_ascii_hexdigit() && byte != b'\\' => {
                (*offset, is_escaped) = (*offset + 2, true)
            }
            [b'\\' | 0, ..] => return None,
            _ if is_escaped => return Some(hash_name(&text[start..*offset].replace('\\', ""))),
            _ => return Some(hash_name(&text[start..*offset])),
        }
    }
}
