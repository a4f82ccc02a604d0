//! Reads line-delimited messages with a size limit.

use std::io::{self, BufRead, Read};

/// Reads the next non-blank line. A line longer than `max_bytes` is truncated to `max_bytes + 1` bytes.
pub fn read_nonblank_line(reader: &mut impl BufRead, max_bytes: usize) -> io::Result<Option<Vec<u8>>> {
    loop {
        let mut line = Vec::new();
        if reader.by_ref().take(max_bytes as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() > max_bytes && !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
            return Ok(Some(line));
        }
        let content = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !content.is_empty() {
            return Ok(Some(content.to_vec()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_lines_are_skipped_and_oversized_lines_are_truncated() {
        let mut reader = &b"\n  \n0123456789\nend\n"[..];
        let lines: Vec<_> = std::iter::from_fn(|| read_nonblank_line(&mut reader, 4).unwrap()).collect();
        assert_eq!(lines, [&b"01234"[..], b"end"]);
    }
}
