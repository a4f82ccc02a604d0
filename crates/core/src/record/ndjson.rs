//! Splits an NDJSON byte stream into items, one per line, in bounded memory.

use clearwell_types::{MAX_ITEM_BYTES, MAX_LINE_BYTES, Refusal};

use super::item::{Item, ItemParseError};

/// Accepts chunks of any size and returns the lines that they complete.
#[derive(Debug, Default)]
pub struct LineSplitter {
    partial_line: Vec<u8>,
    /// Whether the current line exceeds `MAX_LINE_BYTES`, in which case its remainder is discarded.
    is_oversized: bool,
}

/// Complete lines, which can be parsed on another thread.
#[derive(Debug, Default)]
pub struct LineBatch {
    is_first_line_oversized: bool,
    bytes: Vec<u8>,
}

impl LineSplitter {
    /// Appends `chunk` and returns the lines that it completes.
    pub fn push(&mut self, chunk: &[u8]) -> Option<LineBatch> {
        let Some(first_newline) = memchr::memchr(b'\n', chunk) else {
            self.extend_line(chunk);
            return None;
        };
        let last_newline = memchr::memrchr(b'\n', chunk).unwrap_or(first_newline);
        self.extend_line(&chunk[..first_newline]);
        let mut lines = std::mem::take(self).finish();
        lines.bytes.extend_from_slice(&chunk[first_newline..last_newline]);
        self.extend_line(&chunk[last_newline + 1..]);
        Some(lines)
    }

    /// Returns the last line, which does not need a trailing newline.
    pub fn finish(self) -> LineBatch {
        LineBatch { is_first_line_oversized: self.is_oversized, bytes: self.partial_line }
    }

    /// Returns the number of bytes buffered for the incomplete line.
    pub fn get_buffered_byte_count(&self) -> usize {
        self.partial_line.len()
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        self.is_oversized |= self.partial_line.len() + bytes.len() > MAX_LINE_BYTES;
        match self.is_oversized {
            true => self.partial_line = Vec::new(),
            false => self.partial_line.extend_from_slice(bytes),
        }
    }
}

impl LineBatch {
    /// Returns the total size of the lines.
    pub fn get_byte_count(&self) -> usize {
        self.bytes.len()
    }

    /// Parses each non-blank line as an item.
    pub fn parse_items(&self) -> impl Iterator<Item = Result<Item, ItemParseError>> {
        let create_size_error =
            || Err(ItemParseError { item: Box::default(), refusal: Refusal::TooLarge { limit: MAX_ITEM_BYTES } });
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', &self.bytes).chain([self.bytes.len()]).map(move |end| {
            let line = &self.bytes[std::mem::replace(&mut start, end + 1)..end];
            line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
        });
        self.is_first_line_oversized
            .then(create_size_error)
            .into_iter()
            .chain(lines.filter(|line| !line.is_empty()).map(Item::from_json))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_outcomes(stream: &[u8], chunk_bytes: usize) -> Vec<String> {
        let mut splitter = LineSplitter::default();
        let mut batches: Vec<_> = stream.chunks(chunk_bytes).filter_map(|chunk| splitter.push(chunk)).collect();
        batches.push(splitter.finish());
        let format_outcome = |item: Result<Item, ItemParseError>| {
            item.map_or_else(|error| error.refusal.get_code().into(), |item| item.id.unwrap())
        };
        batches.iter().flat_map(LineBatch::parse_items).map(format_outcome).collect()
    }

    #[test]
    fn output_is_independent_of_chunk_boundaries() {
        let stream = "\u{feff}{\"id\":1,\"content\":\"a\"}\r\n\n  \nnot json\n{\"id\":\"b\",\"content\":\"\"}";
        for chunk_bytes in 1..=stream.len() {
            assert_eq!(collect_outcomes(stream.as_bytes(), chunk_bytes), ["1", "BAD_ITEM", "b"]);
        }
    }

    #[test]
    fn oversized_line_is_refused_and_parsing_continues() {
        let mut stream = vec![b'x'; MAX_LINE_BYTES + 1];
        stream.extend_from_slice(b"\n{\"id\":2,\"content\":\"a\"}\n");
        assert_eq!(collect_outcomes(&stream, 1 << 20), ["TOO_LARGE", "2"]);
    }
}
