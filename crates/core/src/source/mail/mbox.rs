//! Streaming reader for the messages of an mbox file.

use std::io::{self, BufRead, Read};

use clearwell_types::MAX_ITEM_BYTES;

/// One byte over `MAX_ITEM_BYTES` is enough to refuse a message, so the remainder is not buffered.
const MAX_BUFFERED_BYTES: usize = MAX_ITEM_BYTES + 1;

/// Whether `line` is a `From ` separator line. It must contain a time and a year, which excludes sentences that start
/// with "From".
pub fn is_mbox_separator(line: &[u8]) -> bool {
    let is_time = |window: &[u8]| matches!(window, [b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', b':' | b' ']);
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    line.starts_with(b"From ") && line.windows(5).any(is_time) && line.split(u8::is_ascii_whitespace).any(is_year)
}

/// Iterates over the messages of an mbox. The first line must be a separator.
pub struct Mbox<R> {
    reader: R,
    has_started: bool,
}

impl<R: BufRead> Mbox<R> {
    /// Creates an iterator over the messages in `reader`.
    pub fn new(reader: R) -> Self {
        Self { reader, has_started: false }
    }

    fn read_message(&mut self) -> io::Result<Option<Vec<u8>>> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.reader.skip_until(b'\n')?;
        }
        let (mut message, mut line) = (Vec::new(), Vec::new());
        loop {
            line.clear();
            if self.reader.by_ref().take(MAX_BUFFERED_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
                return Ok(Some(message).filter(|message| !message.is_empty()));
            }
            if line.len() == MAX_BUFFERED_BYTES && !line.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
            } else if is_mbox_separator(&line) {
                return Ok(Some(message));
            }
            // Reverses mboxrd quoting, which prefixes `>` to each body line that resembles a separator.
            let quote_depth = line.iter().take_while(|&&byte| byte == b'>').count();
            let unquoted_line = &line[usize::from(quote_depth > 0 && line[quote_depth..].starts_with(b"From "))..];
            message.extend_from_slice(&unquoted_line[..unquoted_line.len().min(MAX_BUFFERED_BYTES - message.len())]);
        }
    }
}

impl<R: BufRead> Iterator for Mbox<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_message().transpose()
    }
}
