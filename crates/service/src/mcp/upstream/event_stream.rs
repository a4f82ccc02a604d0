//! Parser for server-sent events.
//! <https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation>

use std::time::Duration;

use clearwell_types::MAX_LINE_BYTES;

/// Incremental event stream parser. Retains the state needed to resume the stream.
#[derive(Default)]
pub(super) struct EventStreamParser {
    line_buffer: Vec<u8>,
    data_buffer: Vec<u8>,
    is_after_carriage_return: bool,
    pub last_event_id: Option<String>,
    pub retry_delay: Option<Duration>,
}

impl EventStreamParser {
    /// Returns the data of each event that `chunk` completes, or `None` if an event exceeds `MAX_LINE_BYTES`.
    pub fn parse_chunk(&mut self, chunk: &[u8]) -> Option<Vec<Vec<u8>>> {
        let mut events = Vec::new();
        for segment in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            if std::mem::replace(&mut self.is_after_carriage_return, segment.ends_with(b"\r")) && segment == b"\n" {
                continue;
            }
            self.line_buffer.extend_from_slice(segment);
            if self.line_buffer.len() + self.data_buffer.len() > MAX_LINE_BYTES {
                return None;
            }
            if self.line_buffer.pop_if(|byte| matches!(byte, b'\n' | b'\r')).is_some() {
                events.extend(self.process_line());
            }
        }
        Some(events)
    }

    /// Discards the incomplete event left by a dropped connection.
    pub fn discard_partial_event(&mut self) {
        *self = Self { last_event_id: self.last_event_id.take(), retry_delay: self.retry_delay, ..Self::default() };
    }

    fn process_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line_buffer);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let parse_field = |field_prefix: &[u8]| Some(str::from_utf8(line.strip_prefix(field_prefix)?).ok()?.trim());
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data_buffer.extend_from_slice(data);
            self.data_buffer.push(b'\n');
        }
        self.last_event_id = parse_field(b"id:").map(str::to_owned).or(self.last_event_id.take());
        self.retry_delay =
            parse_field(b"retry:").and_then(|delay| delay.parse().ok()).map(Duration::from_millis).or(self.retry_delay);
        line.is_empty().then(|| std::mem::take(&mut self.data_buffer)).filter(|data| !data.trim_ascii().is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parsed_events_are_independent_of_chunk_size() {
        let stream =
            b": hello\r\nid: 7\r\nretry: 20\r\ndata:\r\n\r\nevent: message\ndata: {\ndata:}\n\ndata:1\r\rdata: half";
        for chunk_size in 1..=stream.len() {
            let mut parser = EventStreamParser::default();
            let parsed_events: Vec<_> =
                stream.chunks(chunk_size).flat_map(|chunk| parser.parse_chunk(chunk).unwrap()).collect();
            assert_eq!(parsed_events, [&b" {\n}\n"[..], b"1\n"]);
            assert_eq!(
                (parser.last_event_id.as_deref(), parser.retry_delay),
                (Some("7"), Some(Duration::from_millis(20)))
            );
        }
    }
}
