//! HTML tokenizer for a complete in-memory document. <https://html.spec.whatwg.org/multipage/parsing.html#tokenization>
//!
//! html5ever's tokenizer can suspend at any character, which makes it three times slower. This one scans for the next
//! significant byte and emits slices of the source. html5ever's tokenizer is its test oracle.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ops::Range;

use clearwell_types::{Budget, MAX_ATTRIBUTES, Refusal};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{self, BufferQueue, Doctype, Tag, TagKind, Token, TokenSink, TokenSinkResult};
use html5ever::{Attribute, LocalName, QualName, local_name, ns};
use memchr::{memchr, memchr2};
use wide::u8x16;

use super::entity::{CharacterReference, ReferenceContext, append_decoded_text};
use crate::Map;

/// Entry count of the direct-mapped name cache, which avoids hashing a name to create its atom.
const NAME_CACHE_ENTRY_COUNT: usize = 256;
/// The multiplier of Fibonacci hashing: 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// The check for duplicate attributes is quadratic, but comparing two atoms costs a fraction of a budget step.
const NAME_COMPARISONS_PER_STEP: usize = 8;
/// The global atom table has a fixed bucket count, so an insertion costs one more budget step per this many names.
const INTERNED_NAMES_PER_STEP: usize = 128;

/// Sends the tokens of `html` to `sink`. After each tag, calls `should_continue` and stops unless it returns
/// `Ok(true)`.
/// `sink` may return an emptied attribute vector through `attribute_buffer`, for reuse.
pub fn tokenize_document<S: TokenSink>(
    html: &str,
    sink: &S,
    attribute_buffer: &Cell<Vec<Attribute>>,
    budget: &Budget,
    should_continue: impl Fn() -> Result<bool, Refusal>,
) -> Result<(), Refusal> {
    let source = normalize_newlines(html.strip_prefix('\u{feff}').unwrap_or(html));
    let mut tokenizer = Tokenizer {
        source_tendril: &source,
        text: &source,
        offset: 0,
        has_nul: memchr(0, source.as_bytes()).is_some(),
        interned_names: Map::default(),
        name_cache: std::array::from_fn(|_| (u128::MAX, local_name!(""))),
        decode_buffer: String::new(),
        attribute_buffer,
        sink,
        budget,
    };
    while tokenizer.offset < source.len() {
        tokenizer.consume_text_and_markup()?;
        if !should_continue()? {
            return Ok(());
        }
    }
    tokenizer.emit_token(Token::EOFToken);
    sink.end();
    Ok(())
}

fn normalize_newlines(html: &str) -> StrTendril {
    let mut source = StrTendril::with_capacity(html.len() as u32);
    let mut copied_offset = 0;
    for offset in memchr::memchr_iter(b'\r', html.as_bytes()) {
        source.push_slice(&html[copied_offset..offset]);
        if !html[offset + 1..].starts_with('\n') {
            source.push_char('\n');
        }
        copied_offset = offset + 1;
    }
    source.push_slice(&html[copied_offset..]);
    source
}

/// Whether and how character references are decoded in a range of text.
#[derive(Clone, Copy, PartialEq)]
enum ReferenceMode {
    Literal,
    InText,
    InAttribute,
}

struct Tokenizer<'a, S> {
    source_tendril: &'a StrTendril,
    text: &'a str,
    offset: usize,
    has_nul: bool,
    interned_names: Map<&'a str, LocalName>,
    /// Each key contains the bytes of a name, padded with `0xff`, which does not occur in UTF-8.
    name_cache: [(u128, LocalName); NAME_CACHE_ENTRY_COUNT],
    decode_buffer: String,
    attribute_buffer: &'a Cell<Vec<Attribute>>,
    sink: &'a S,
    budget: &'a Budget,
}

impl<'a, S: TokenSink> Tokenizer<'a, S> {
    /// Consumes the text up to the next `<` and the markup that starts there.
    fn consume_text_and_markup(&mut self) -> Result<(), Refusal> {
        let (bracket_offset, reference_mode) =
            self.find_byte_and_reference_mode(b'<', self.offset, ReferenceMode::InText);
        self.emit_characters(self.offset..bracket_offset, reference_mode);
        self.offset = bracket_offset;
        match self.get_remaining_bytes() {
            [] => {}
            [_, letter, ..] if letter.is_ascii_alphabetic() => {
                return self.consume_tag(TagKind::StartTag, bracket_offset + 1);
            }
            [_, b'/', letter, ..] if letter.is_ascii_alphabetic() => {
                return self.consume_tag(TagKind::EndTag, bracket_offset + 2);
            }
            [_, b'/', b'>', ..] => self.offset += "</>".len(),
            [_, b'!', b'-', b'-', ..] => self.consume_comment(bracket_offset + "<!--".len()),
            [_, b'!', remaining_input @ ..] if has_prefix_ignore_ascii_case(remaining_input, b"doctype") => {
                self.consume_doctype()
            }
            [_, b'!', remaining_input @ ..]
                if remaining_input.starts_with(b"[CDATA[")
                    && self.sink.adjusted_current_node_present_but_not_in_html_namespace() =>
            {
                self.consume_cdata(bracket_offset + "<![CDATA[".len());
            }
            [_, b'!', ..] | [_, b'/', _, ..] => self.consume_bogus_comment(bracket_offset + 2),
            [_, b'?', ..] => self.consume_bogus_comment(bracket_offset + 1),
            _ => {
                self.emit_characters(bracket_offset..bracket_offset + 1, ReferenceMode::Literal);
                self.offset += 1;
            }
        }
        Ok(())
    }

    fn consume_tag(&mut self, kind: TagKind, name_start: usize) -> Result<(), Refusal> {
        self.offset = name_start;
        let name = self.consume_name(b'>')?;
        let raw_name = &self.text.as_bytes()[name_start..self.offset];
        let mut tag = Tag { kind, name, self_closing: false, attrs: Vec::new(), had_duplicate_attributes: false };
        for attribute_count in 0.. {
            let separator_start = self.offset;
            self.skip_while(|byte| byte.is_ascii_whitespace() || byte == b'/');
            match self.get_remaining_bytes().first() {
                // A tag truncated by the end of input is dropped.
                None => return Ok(()),
                Some(b'>') => {
                    tag.self_closing = self.offset > separator_start && self.text.as_bytes()[self.offset - 1] == b'/';
                    break;
                }
                Some(_) if attribute_count == MAX_ATTRIBUTES => {
                    return Err(Refusal::TooManyAttributes { limit: MAX_ATTRIBUTES });
                }
                Some(_) => self.consume_attribute(&mut tag)?,
            }
        }
        self.offset += 1;
        self.budget.consume_steps(tag.attrs.len() * tag.attrs.len() / NAME_COMPARISONS_PER_STEP)?;
        let (end, reference_mode) = match self.sink.process_token(Token::TagToken(tag), 1) {
            TokenSinkResult::RawData(RawKind::Rcdata) => (self.find_raw_text_end(raw_name), ReferenceMode::InText),
            TokenSinkResult::RawData(RawKind::Rawtext) => (self.find_raw_text_end(raw_name), ReferenceMode::Literal),
            TokenSinkResult::RawData(_) => (self.find_script_end(), ReferenceMode::Literal),
            TokenSinkResult::Plaintext => (self.text.len(), ReferenceMode::Literal),
            _ => return Ok(()),
        };
        if end > self.offset {
            let text = self.decode_range(self.offset..end, reference_mode);
            self.emit_token(Token::CharacterTokens(text));
        }
        self.offset = end;
        Ok(())
    }

    fn consume_attribute(&mut self, tag: &mut Tag) -> Result<(), Refusal> {
        let name = self.consume_name(b'=')?;
        self.skip_while(|byte| byte.is_ascii_whitespace());
        let (mut value, mut reference_mode) = (self.offset..self.offset, ReferenceMode::InAttribute);
        if self.get_remaining_bytes().starts_with(b"=") {
            self.offset += 1;
            self.skip_while(|byte| byte.is_ascii_whitespace());
            let start = self.offset;
            if let Some(&quote @ (b'"' | b'\'')) = self.get_remaining_bytes().first() {
                value.start = start + 1;
                (value.end, reference_mode) = self.find_byte_and_reference_mode(quote, start + 1, reference_mode);
                self.offset = self.text.len().min(value.end + 1);
            } else {
                self.skip_while(|byte| !byte.is_ascii_whitespace() && byte != b'>');
                value = start..self.offset;
            }
        }
        if tag.attrs.iter().any(|existing_attribute| existing_attribute.name.local == name) {
            tag.had_duplicate_attributes = true;
        } else {
            let value = self.decode_range(value, reference_mode);
            if tag.attrs.is_empty() {
                tag.attrs = self.attribute_buffer.take();
            }
            tag.attrs.push(Attribute { name: QualName::new(None, ns!(), name), value });
        }
        Ok(())
    }

    /// Consumes a name up to the next tag name terminator or `extra_terminator`. The first byte is always part of the
    /// name.
    #[inline]
    fn consume_name(&mut self, extra_terminator: u8) -> Result<LocalName, Refusal> {
        let start = self.offset;
        // A name that fits in one SIMD vector needs no loop, whose iteration count would be mispredicted.
        if let Some(&chunk) = self.get_remaining_bytes().first_chunk()
            && let terminator_mask @ 1.. = find_name_terminators(u8x16::from_array(chunk), extra_terminator) & !1
        {
            let length = terminator_mask.trailing_zeros();
            self.offset += length as usize;
            let key = u128::from_le_bytes(chunk) | u128::MAX << (u8::BITS * length);
            let hash = (key as u64 ^ (key >> u64::BITS) as u64).wrapping_mul(HASH_MULTIPLIER);
            let cache_index = (hash >> (u64::BITS - NAME_CACHE_ENTRY_COUNT.ilog2())) as usize;
            if self.name_cache[cache_index].0 != key {
                self.name_cache[cache_index] = (key, self.intern_name(&self.text[start..self.offset])?);
            }
            return Ok(self.name_cache[cache_index].1.clone());
        }
        self.offset += 1;
        self.skip_while(|byte| !is_tag_name_terminator(byte) && byte != extra_terminator);
        self.intern_name(&self.text[start..self.offset])
    }

    fn intern_name(&mut self, raw_name: &'a str) -> Result<LocalName, Refusal> {
        if let Some(name) = self.interned_names.get(raw_name) {
            return Ok(name.clone());
        }
        self.budget.consume_steps(self.interned_names.len() / INTERNED_NAMES_PER_STEP)?;
        let name = if raw_name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
            LocalName::from(raw_name.to_ascii_lowercase().replace('\0', "\u{fffd}"))
        } else {
            LocalName::from(raw_name)
        };
        self.interned_names.insert(raw_name, name.clone());
        Ok(name)
    }

    fn find_raw_text_end(&self, name: &[u8]) -> usize {
        let mut bracket_offsets =
            memchr::memchr_iter(b'<', self.get_remaining_bytes()).map(|offset| self.offset + offset);
        bracket_offsets
            .find(|&bracket_offset| self.is_tag_at_offset(bracket_offset, b"</", name))
            .unwrap_or(self.text.len())
    }

    /// Returns the end offset of the script data. Inside `<!-- … -->`, a `<script>` makes the next `</script>` part of
    /// the text.
    fn find_script_end(&self) -> usize {
        let bytes = self.text.as_bytes();
        let (mut is_escaped, mut is_double_escaped) = (false, false);
        let mut offset = self.offset;
        while let Some(relative_offset) =
            if is_escaped { memchr2(b'<', b'>', &bytes[offset..]) } else { memchr(b'<', &bytes[offset..]) }
        {
            offset += relative_offset;
            if bytes[offset] == b'>' && bytes[..offset].ends_with(b"--") {
                (is_escaped, is_double_escaped) = (false, false);
            } else if self.is_tag_at_offset(offset, b"</", b"script") {
                if !std::mem::take(&mut is_double_escaped) {
                    return offset;
                }
            } else {
                is_double_escaped |= is_escaped && self.is_tag_at_offset(offset, b"<", b"script");
                is_escaped |= bytes[offset..].starts_with(b"<!--");
            }
            offset += 1;
        }
        bytes.len()
    }

    fn is_tag_at_offset(&self, offset: usize, prefix: &[u8], name: &[u8]) -> bool {
        self.text.as_bytes()[offset..].strip_prefix(prefix).is_some_and(|remaining_input| {
            has_prefix_ignore_ascii_case(remaining_input, name)
                && remaining_input.get(name.len()).copied().is_some_and(is_tag_name_terminator)
        })
    }

    fn consume_comment(&mut self, start: usize) {
        let remaining_input = &self.text[start..];
        let terminated_lengths = memchr::memchr_iter(b'>', remaining_input.as_bytes()).find_map(|bracket_offset| {
            let body = match &remaining_input[..bracket_offset] {
                "" | "-" => "",
                preceding_text => preceding_text.strip_suffix("--").or_else(|| preceding_text.strip_suffix("--!"))?,
            };
            Some((body.len(), bracket_offset + 1))
        });
        let get_unterminated_length = || {
            ["--!", "--", "-"]
                .iter()
                .find_map(|suffix| remaining_input.strip_suffix(suffix))
                .unwrap_or(remaining_input)
                .len()
        };
        let (body_length, consumed_length) =
            terminated_lengths.unwrap_or_else(|| (get_unterminated_length(), remaining_input.len()));
        self.emit_comment(start..start + body_length, start + consumed_length);
    }

    fn consume_bogus_comment(&mut self, start: usize) {
        let end = self.find_byte(b'>', start);
        self.emit_comment(start..end, end + 1);
    }

    fn emit_comment(&mut self, body_range: Range<usize>, next_offset: usize) {
        let text = self.decode_range(body_range, ReferenceMode::Literal);
        self.emit_token(Token::CommentToken(text));
        self.offset = next_offset.min(self.text.len());
    }

    fn consume_cdata(&mut self, start: usize) {
        let end = self.text[start..].find("]]>").map_or(self.text.len(), |length| start + length);
        self.emit_characters(start..end, ReferenceMode::Literal);
        self.offset = self.text.len().min(end + "]]>".len());
    }

    /// Delegates to html5ever's tokenizer, since a doctype occurs once and always ends at the first `>`.
    fn consume_doctype(&mut self) {
        struct DoctypeSink(RefCell<Doctype>);
        impl TokenSink for DoctypeSink {
            type Handle = ();
            fn process_token(&self, token: Token, _line_number: u64) -> TokenSinkResult<()> {
                if let Token::DoctypeToken(doctype) = token {
                    self.0.replace(doctype);
                }
                TokenSinkResult::Continue
            }
        }
        let end = self.text.len().min(self.find_byte(b'>', self.offset) + 1);
        let input = BufferQueue::default();
        input.push_back(self.decode_range(self.offset..end, ReferenceMode::Literal));
        let html5ever_tokenizer = tokenizer::Tokenizer::new(DoctypeSink(RefCell::default()), Default::default());
        let _result = html5ever_tokenizer.feed(&input);
        html5ever_tokenizer.end();
        self.emit_token(Token::DoctypeToken(html5ever_tokenizer.sink.0.take()));
        self.offset = end;
    }

    /// Emits the text in `range`. Each NUL is a separate token, which the tree builder drops or replaces.
    fn emit_characters(&mut self, mut range: Range<usize>, reference_mode: ReferenceMode) {
        while !range.is_empty() {
            let nul_offset = self.has_nul.then(|| memchr(0, &self.text.as_bytes()[range.clone()])).flatten();
            let end = nul_offset.map_or(range.end, |offset| range.start + offset);
            if end > range.start {
                let text = self.decode_range(range.start..end, reference_mode);
                self.emit_token(Token::CharacterTokens(text));
            }
            if nul_offset.is_some() {
                self.emit_token(Token::NullCharacterToken);
            }
            range.start = end + 1;
        }
    }

    #[inline]
    fn decode_range(&mut self, range: Range<usize>, reference_mode: ReferenceMode) -> StrTendril {
        if reference_mode == ReferenceMode::Literal && !self.has_nul {
            return self.source_tendril.subtendril(range.start as u32, range.len() as u32);
        }
        let mut text = Cow::from(&self.text[range.clone()]);
        if self.has_nul && text.contains('\0') {
            text = text.replace('\0', "\u{fffd}").into();
        }
        if reference_mode != ReferenceMode::Literal && memchr(b'&', text.as_bytes()).is_some() {
            self.decode_buffer.clear();
            let context = match reference_mode {
                ReferenceMode::InAttribute => ReferenceContext::Attribute,
                _ => ReferenceContext::Text,
            };
            append_decoded_text(
                &text,
                |remaining_input| CharacterReference::parse(remaining_input, context),
                &mut self.decode_buffer,
            );
            return StrTendril::from_slice(&self.decode_buffer);
        }
        match text {
            Cow::Borrowed(_) => self.source_tendril.subtendril(range.start as u32, range.len() as u32),
            Cow::Owned(text) => text.into(),
        }
    }

    /// Emits a `token` that cannot change the tokenizer state.
    fn emit_token(&self, token: Token) {
        let _result = self.sink.process_token(token, 1);
    }

    fn get_remaining_bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    /// Returns the same offset as `find_byte`, and the mode for the text before it: `Literal` if that text is known to
    /// contain no `&`, otherwise `reference_mode`.
    #[inline]
    fn find_byte_and_reference_mode(
        &self,
        byte: u8,
        start: usize,
        reference_mode: ReferenceMode,
    ) -> (usize, ReferenceMode) {
        // Inline SIMD scan: most ranges are too short to amortize a call to `memchr`.
        let mut offset = start;
        for chunk in self.text.as_bytes()[start..].as_chunks().0 {
            let chunk = u8x16::from_array(*chunk);
            let match_mask = (chunk.simd_eq(u8x16::splat(byte)) | chunk.simd_eq(u8x16::splat(b'&'))).to_bitmask();
            offset += match_mask.trailing_zeros().min(16) as usize;
            match match_mask {
                0 => {}
                _ if self.text.as_bytes()[offset] == byte => return (offset, ReferenceMode::Literal),
                _ => break,
            }
        }
        (self.find_byte(byte, offset), reference_mode)
    }

    fn find_byte(&self, byte: u8, start: usize) -> usize {
        memchr(byte, &self.text.as_bytes()[start..]).map_or(self.text.len(), |offset| start + offset)
    }

    #[inline]
    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) {
        self.offset += self.get_remaining_bytes().iter().take_while(|&&byte| predicate(byte)).count();
    }
}

fn is_tag_name_terminator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}

/// Returns one bit for each byte of `chunk` that satisfies `is_tag_name_terminator` or equals `extra_terminator`.
#[inline]
fn find_name_terminators(chunk: u8x16, extra_terminator: u8) -> u32 {
    let match_byte = |byte| chunk.simd_eq(u8x16::splat(byte));
    b"\t\n\x0c\r />".iter().fold(match_byte(extra_terminator), |matches, &byte| matches | match_byte(byte)).to_bitmask()
}

fn has_prefix_ignore_ascii_case(bytes: &[u8], prefix: &[u8]) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}
