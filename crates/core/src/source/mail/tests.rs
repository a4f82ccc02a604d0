use super::*;
use crate::record::Kind;

const LIMIT_REFUSAL: Refusal = Refusal::Malformed { expected: "a message within the limits on header size and count" };

fn read_message(message: &str) -> Result<Document, Refusal> {
    Ok(read_messages(&Item::new(Kind::Mail, message))?.remove(0))
}

fn get_header_values<'a>(document: &'a Document, name: &str) -> Vec<&'a str> {
    document.headers.iter().filter(|(header_name, _)| header_name == name).map(|(_, value)| value.trim()).collect()
}

#[test]
fn headers_over_a_parser_limit_are_refused_at_any_depth() {
    let oversized_headers = [
        "X: y\n".repeat(70_000),
        format!("X: {}\n", "y".repeat(1 << 20)),
        format!("Content-Type: text/plain{}; charset=utf-7\n", "; a=b".repeat(1000)),
        format!("Content-Type: text/plain{}; charset=utf-7\n", "; a*=utf-8'en'b".repeat(500)),
    ];
    let enclosing_prefixes =
        ["", "Content-Type: multipart/mixed; boundary=b\n\n--b\n", "Content-Type: message/rfc822\n\n"];
    for prefix in enclosing_prefixes {
        let build_message = |headers| format!("{prefix}From: a@one.example\n{headers}From: b@two.example\n\nHello");
        for headers in &oversized_headers {
            assert_eq!(read_message(&build_message(headers.as_str())).err(), Some(LIMIT_REFUSAL), "{prefix}");
        }
        assert!(read_message(&build_message("X: y\n")).is_ok(), "{prefix}");
    }
}

#[test]
fn duplicate_headers_keep_their_order() {
    let document = read_message(
        "Authentication-Results: first\nFrom: a@one.example\nauthentication-results: =?utf-8?q?second?=\n\
         FROM : Team: b@two.example;\n\nHello",
    )
    .unwrap();
    assert_eq!(get_header_values(&document, "Authentication-Results"), ["first", "=?utf-8?q?second?="]);
    assert_eq!(get_header_values(&document, "From"), ["a@one.example", "b@two.example"]);
}

#[test]
fn first_content_type_applies() {
    let entity = Entity::parse(b"Content-Type: text/html\nContent-Type: text/plain\n\nHello").unwrap();
    assert_eq!(entity.get_media_type(), Some(("text", "html")));
}

#[test]
fn vendor_headers_are_not_standard() {
    let is_standard_name = |name| is_standard_header(&HeaderName::parse(name).unwrap());
    assert!(["from", "Delivered-To", "X400-Trace"].into_iter().all(is_standard_name));
    assert!(!["x-mailer", "user-agent", "Thread-Topic", "Unknown"].into_iter().any(is_standard_name));
}

#[test]
fn header_name_with_inner_whitespace_is_not_from() {
    let document = read_message("Fr om: a@one.example\nFrom: b@two.example\n\nHello").unwrap();
    assert_eq!(get_header_values(&document, "From"), ["b@two.example"]);
}

#[test]
fn address_with_a_control_character_is_an_empty_sender() {
    let document = read_message("From: a@one.example\r@two.example\n\nHello").unwrap();
    assert_eq!(get_header_values(&document, "From"), [""]);
}

#[test]
fn adjacent_encoded_words_are_joined_without_a_space() {
    let document = read_message("Subject: caf=?utf-8?q?=C3?= =?utf-8?q?=A9?=\n\nHello").unwrap();
    assert_eq!(get_header_values(&document, "Subject"), ["café"]);
}

#[test]
fn obsolete_zone_names_are_case_insensitive() {
    assert_eq!(parse_date("1 Jul 2021 10:52:37 edt x"), parse_date("2021-07-01T14:52:37Z"));
}
