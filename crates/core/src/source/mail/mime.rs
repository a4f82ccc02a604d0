//! MIME entity parser. mail-parser parses the headers. Multipart bodies are split here, because mail-parser falls back
//! to a boundary in the middle of a line, where mail clients see only text, and would return parts that no client
//! displays.

use std::borrow::Cow;
use std::sync::LazyLock;

use clearwell_types::Refusal;
use encoding_rs::{Encoding, UTF_8};
use mail_parser::{Charset, ContentType, Header, HeaderForm, HeaderName, Headers, Message, MessageParser, PartFlags};

use super::transfer_encoding::{compute_base64_decoded_size, decode_base64, decode_quoted_printable};
use crate::source::charset::detect_encoding;

/// mail-parser keeps this many parameters of a header, and drops the rest without setting a flag.
const MAX_PARAMETER_COUNT: usize = 1000;

/// A MIME entity: a message or one of its body parts.
pub(super) struct Entity<'a> {
    header_section: Message<'a>,
    body: &'a [u8],
}

/// The body of a multipart entity, split at its boundary delimiters.
pub(super) struct MultipartBody<'a> {
    /// The body parts between the delimiters.
    pub body_parts: Vec<&'a [u8]>,
    /// The bytes before the first delimiter and after the close delimiter.
    pub preamble_and_epilogue: [&'a [u8]; 2],
    /// Whether a line has other text after a delimiter. Some clients treat it as a delimiter.
    pub has_ambiguous_delimiter: bool,
}

impl<'a> Entity<'a> {
    /// Parses the headers of `raw_entity`. Fails if mail-parser would skip a header or a parameter, because the skipped one
    /// could be a second `From` or could change how the body is decoded.
    pub fn parse(raw_entity: &'a [u8]) -> Result<Self, Refusal> {
        static PARSER: LazyLock<MessageParser> = LazyLock::new(MessageParser::new);
        let Some(header_section) = PARSER.parse_headers(raw_entity) else {
            return Ok(Self { header_section: Message::default(), body: b"" });
        };
        let root_part = header_section.root_part();
        let limit_flags = PartFlags::HEADER_LIMIT | PartFlags::LIMIT_REACHED | PartFlags::NESTING_LIMIT;
        if root_part.flags().intersects(limit_flags) || root_part.headers().iter().any(may_exceed_parameter_limit) {
            return Err(Refusal::Malformed { expected: "a message within the limits on header size and count" });
        }
        let body = raw_entity.get(root_part.offset_body() as usize..).unwrap_or_default();
        Ok(Self { header_section, body })
    }

    /// Returns all headers in source order, including duplicates.
    pub fn get_headers(&self) -> Headers<'_> {
        self.header_section.headers()
    }

    /// Returns the first header called `name`, which is the one that clients use. `Headers::get` returns the last.
    pub fn get_header(&self, name: &HeaderName) -> Option<Header<'_>> {
        self.get_headers().all_key(name.key()).next()
    }

    fn get_parameterized_header(&self, name: &HeaderName) -> Option<ContentType<'_>> {
        self.get_header(name)?.value().as_content_type()
    }

    fn get_content_type_parameter(&self, name: &str) -> Option<&str> {
        self.get_parameterized_header(&HeaderName::ContentType)?.attribute(name)
    }

    /// Returns the declared type and subtype, in lower case.
    pub fn get_media_type(&self) -> Option<(&str, &str)> {
        self.get_parameterized_header(&HeaderName::ContentType)
            .map(|content_type| (content_type.ctype(), content_type.subtype().unwrap_or_default()))
    }

    pub fn get_file_name(&self) -> Option<&str> {
        let disposition = self.get_parameterized_header(&HeaderName::ContentDisposition);
        disposition
            .and_then(|disposition| disposition.attribute("filename"))
            .or_else(|| self.get_content_type_parameter("name"))
    }

    pub fn is_attachment(&self) -> bool {
        self.get_parameterized_header(&HeaderName::ContentDisposition)
            .is_some_and(|disposition| disposition.is_attachment())
    }

    /// Whether the disposition is not `inline`, or the entity has a file name. Some clients list it as an attachment.
    pub fn may_be_attachment(&self) -> bool {
        let disposition = self.get_parameterized_header(&HeaderName::ContentDisposition);
        self.get_file_name().is_some() || disposition.is_some_and(|disposition| disposition.ctype() != "inline")
    }

    /// Whether clients may decode the body differently: a MIME header or parameter is repeated, or the transfer encoding
    /// or the charset is not one that all clients support.
    pub fn has_ambiguous_headers(&self) -> bool {
        let has_repeated_header =
            [HeaderName::ContentType, HeaderName::ContentTransferEncoding, HeaderName::ContentDisposition]
                .iter()
                .any(|name| self.get_headers().all_key(name.key()).nth(1).is_some());
        let has_repeated_parameter = self.get_parameterized_header(&HeaderName::ContentType).is_some_and(|value| {
            ["boundary", "charset"].iter().any(|name| value.attributes().filter(|(key, _)| key == name).count() > 1)
        });
        let has_unknown_encoding = self.get_header(&HeaderName::ContentTransferEncoding).is_some()
            && !["7bit", "8bit", "binary", "base64", "quoted-printable"]
                .iter()
                .any(|name| self.has_transfer_encoding(name));
        let has_unknown_charset = self
            .get_content_type_parameter("charset")
            .is_some_and(|label| Encoding::for_label_no_replacement(label.as_bytes()).is_none());
        has_repeated_header || has_repeated_parameter || has_unknown_encoding || has_unknown_charset
    }

    /// Returns the index in `parts` of the root of a `multipart/related`: the part named by the `start` parameter, else
    /// 0. <https://www.rfc-editor.org/rfc/rfc2387#section-3.2>
    pub fn find_root_part_index(&self, parts: &[Entity]) -> usize {
        let root_id = self.get_content_type_parameter("start").map(|id| id.trim_matches(['<', '>']));
        let is_root =
            |part: &Entity| part.get_header(&HeaderName::ContentId).and_then(|id| id.value().as_text()) == root_id;
        root_id.and_then(|_| parts.iter().position(is_root)).unwrap_or(0)
    }

    /// Splits the body at its boundary delimiters. Returns `None` if there are none.
    /// <https://www.rfc-editor.org/rfc/rfc2046#section-5.1.1>
    pub fn split_multipart(&self) -> Option<MultipartBody<'a>> {
        let delimiter = format!("--{}", self.get_content_type_parameter("boundary")?.trim_end());
        let body = self.body;
        let (mut body_parts, mut start, mut is_closed) = (Vec::new(), 0, false);
        let mut has_ambiguous_delimiter = false;
        let line_starts = [0].into_iter().chain(memchr::memmem::find_iter(body, b"\n--").map(|offset| offset + 1));
        for offset in line_starts {
            let line = body[offset..].split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
            let Some(suffix @ (b"" | b"--")) = line.trim_ascii_end().strip_prefix(delimiter.as_bytes()) else {
                let suffix = line.strip_prefix(delimiter.as_bytes()).unwrap_or_default();
                // The boundary of a nested part often extends that of its parent.
                has_ambiguous_delimiter |= suffix.starts_with(b"--") || suffix.starts_with(b" ");
                continue;
            };
            let body_part = &body[start..offset];
            body_parts.push(body_part.strip_suffix(b"\r\n").or(body_part.strip_suffix(b"\n")).unwrap_or(body_part));
            (start, is_closed) = (offset + line.len(), !suffix.is_empty());
            if is_closed {
                break;
            }
        }
        let preamble = (!body_parts.is_empty()).then(|| body_parts.remove(0))?;
        let remainder = &body[start..];
        body_parts.extend((!is_closed).then_some(remainder));
        Some(MultipartBody {
            body_parts,
            has_ambiguous_delimiter,
            preamble_and_epilogue: [preamble, if is_closed { remainder } else { b"" }],
        })
    }

    fn has_transfer_encoding(&self, name: &str) -> bool {
        let header = self.get_header(&HeaderName::ContentTransferEncoding);
        header.and_then(|header| header.value().as_text()).is_some_and(|value| value.trim().eq_ignore_ascii_case(name))
    }

    /// Returns the decoded size of the body in bytes. A base64 body, which may be large, is measured without decoding.
    pub fn compute_body_size(&self) -> usize {
        if self.has_transfer_encoding("base64") {
            compute_base64_decoded_size(self.body)
        } else {
            self.decode_body().len()
        }
    }

    /// Returns the body with its `Content-Transfer-Encoding` decoded.
    pub fn decode_body(&self) -> Cow<'a, [u8]> {
        if self.has_transfer_encoding("base64") {
            decode_base64(self.body).into()
        } else if self.has_transfer_encoding("quoted-printable") {
            decode_quoted_printable(self.body).into()
        } else {
            self.body.into()
        }
    }

    /// Returns the body as text with LF line endings. `is_decoded` means that the message arrived as text, so its raw
    /// bytes are UTF-8.
    pub fn decode_text(&self, is_decoded: bool) -> String {
        let bytes = self.decode_body();
        // Non-ASCII mail that declares an ASCII charset is usually UTF-8.
        let label =
            self.get_content_type_parameter("charset").filter(|label| !label.to_ascii_lowercase().contains("ascii"));
        let label = label.map(|label| label.trim().as_bytes());
        // mail-parser supports charsets that the Encoding Standard omits, such as UTF-7.
        let mail_charset = label.and_then(Charset::from_label).filter(|&charset| charset != Charset::Utf8);
        let text = match (label.and_then(Encoding::for_label_no_replacement), mail_charset) {
            _ if is_decoded && !self.body.is_ascii() => UTF_8.decode(&bytes).0,
            (Some(encoding), _) => encoding.decode(&bytes).0,
            (None, Some(charset)) => charset.decode(&bytes),
            (None, None) => detect_encoding(&bytes).decode(&bytes).0,
        };
        let mut normalized_text = String::with_capacity(text.len());
        let mut copied_offset = 0;
        for offset in memchr::memchr_iter(b'\r', text.as_bytes()).filter(|&offset| text[offset + 1..].starts_with('\n'))
        {
            normalized_text.push_str(&text[copied_offset..offset]);
            copied_offset = offset + 1;
        }
        normalized_text + &text[copied_offset..]
    }
}

/// Returns the value of `header` with RFC 2047 encoded words and legacy charsets decoded.
pub(super) fn decode_header_value(header: Header) -> String {
    let raw_value = header.raw_value();
    let text = detect_encoding(raw_value).decode_without_bom_handling(raw_value).0;
    HeaderForm::Text.parse(text.as_bytes()).value().as_text().unwrap_or_default().to_owned()
}

/// Whether `header` may have `MAX_PARAMETER_COUNT` parameters. Delimiters are counted, since the parsed value does not
/// show how many RFC 2231 sections and language tags counted towards the limit.
fn may_exceed_parameter_limit(header: Header) -> bool {
    header.value().as_content_type().is_some()
        && header.raw_value().iter().filter(|byte| b";='".contains(byte)).count() >= MAX_PARAMETER_COUNT
}
