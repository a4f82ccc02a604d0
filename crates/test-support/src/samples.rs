//! Sample documents of every structured input kind.

use clearwell_core::Kind;
use serde_json::{Value, json};

/// Builds a mail message with additional `headers` and `body`.
pub fn build_mail(headers: &str, body: &str) -> String {
    format!("From: Ada <ada@sender.example>\nTo: bot@home.example\nSubject: Notes\n{headers}\n{body}")
}

/// Builds an RSS feed that contains `items`.
pub fn build_rss_feed(items: &str) -> String {
    format!("<?xml version=\"1.0\"?>\n<rss version=\"2.0\"><channel><title>News</title>\n{items}\n</channel></rss>\n")
}

/// Builds one sample input per format, with the `§` in each string replaced by `replacement`.
pub fn build_samples(replacement: &str) -> Vec<(Kind, String)> {
    let to_pretty_json = |value: Value| serde_json::to_string_pretty(&value).unwrap();
    let url = "https://a.example/§";
    let attachment = json!({"name": "a§", "filename": "a§", "file_name": "a§", "mimetype": "a/b§", "mimeType": "a/b§", "description": "a§"});
    let entry = json!({"id": "1§", "title": "a§", "body": "a§", "state": "a§", "html_url": url, "user": {"login": "a§"},
        "author_association": "a§", "labels": [{"name": "a§"}], "head": {"ref": "a§"}, "path": "a§", "created_at": "2026§", "number": "1§"});
    let jira_fields = json!({"summary": "a§", "description": "a§", "status": {"name": "a§"}, "issuetype": {"name": "a§"}, "priority": {"name": "a§"},
        "labels": ["a§"], "reporter": {"displayName": "a§"}, "attachment": [attachment],
        "comment": {"comments": [{"body": {"content": [{"type": "text", "text": "a§", "marks": [{"type": "link", "attrs": {"href": url}}]}]}}]}});
    let embed = json!({"title": "a§", "url": url, "description": "a§", "author": {"name": "a§"}, "footer": {"text": "a§"}, "fields": [{"name": "a§", "value": "a§"}]});
    let inline_elements = json!([{"type": "text", "text": "a§"}, {"type": "link", "url": url, "text": "a§"}, {"type": "user", "user_id": "U§"}, {"type": "emoji", "name": "a§"}]);
    let mail = "From: \"a§\" <a§@b§.example>\nTo: a§ <a@b.example>\nCc: a§@b.example\nReply-To: a§ <a@b.example>\nSubject: a§\nDate: §\n\
        Message-ID: <§@a>\nX-Note: a§\nContent-Type: multipart/mixed; boundary=b\n\na§\n--b\n\na§\n--b\nContent-Type: text/html\n\n\
        <a href=\"https://a.example/§\">a§</a>\n--b\nContent-Type: a/b§; name=\"a§\"\n\na\n--b\nContent-Type: message/rfc822\n\n\
        From: a§ <a@b.example>\nSubject: a§\nDate: a§\n\na§\n--b--\n";
    let samples = [
        (Kind::Markdown, "# a§\n\n[a§](https://a.example/§) `a§` <b>a§</b>\n\n```a§\na§\n```\n".to_owned()),
        (Kind::Issue, to_pretty_json(json!({"action": "a§", "issue": entry, "comment": entry, "review": entry, "repository": {"full_name": "a/b§"}}))),
        (Kind::Issue, to_pretty_json(json!({"object_kind": "a§", "user": {"username": "a§"}, "project": {"path_with_namespace": "a/b§"},
            "object_attributes": {"title": "a§", "description": "a§", "source_branch": "a§", "url": url, "action": "open"}}))),
        (Kind::Issue, to_pretty_json(json!({"key": "A§-1", "webhookEvent": "a§", "fields": jira_fields}))),
        (Kind::Feed, build_rss_feed("<item><title>a§</title><link>https://a.example/§</link><guid>§</guid><author>a§</author><category>a§</category>\n\
            <pubDate>§</pubDate><description>a§</description><enclosure url='https://a.example/§' type='a/b§' length='§'/></item>")),
        (Kind::Feed, "<feed xml:base='https://a.example/§/'><entry><title>a§</title><link href='b§'/><author><name>a§</name></author>\n\
            <category term='a§'/><summary>b§</summary><content type='xhtml'><a href='c§'>a§</a></content></entry></feed>".to_owned()),
        (Kind::Feed, to_pretty_json(json!({"items": [{"id": "§", "title": "a§", "url": url, "content_html": "<p>a§</p>", "summary": "b§", "tags": ["a§"],
            "authors": [{"name": "a§"}], "attachments": [{"url": url, "mime_type": "a/b§"}]}]}))),
        (Kind::Chat, to_pretty_json(json!({"text": "b§", "user": "U§", "channel": "C§", "ts": "1§", "thread_ts": "1§", "files": [attachment],
            "blocks": [{"type": "rich_text_section", "elements": inline_elements}, {"type": "markdown", "text": "a§"}],
            "attachments": [{"title": "a§", "title_link": url, "text": "<https://a.example/§|a§>", "footer": "a§", "fallback": "a§"}]}))),
        (Kind::Chat, to_pretty_json(json!({"content": "a§", "id": "1§", "channel_id": "1§", "author": {"username": "a§"}, "embeds": [embed],
            "attachments": [attachment], "components": [{"label": "a§", "url": url}], "poll": {"question": {"text": "a§"}}}))),
        (Kind::Chat, to_pretty_json(json!({"message_id": "1§", "chat": {"id": "1§"}, "from": {"first_name": "a§"}, "caption": "a§", "document": attachment,
            "caption_entities": [{"offset": 0, "length": 1, "url": url}], "poll": {"question": "a§", "options": [{"text": "a§"}]},
            "quote": {"text": "a§"}, "venue": {"title": "a§"}, "contact": {"first_name": "a§"}, "forward_origin": {"sender_user_name": "a§"},
            "reply_markup": {"inline_keyboard": [[{"text": "a§", "url": url}]]}}))),
        (Kind::Mail, mail.to_owned()),
        (Kind::Tool, to_pretty_json(json!({"structuredContent": {"a§": ["a§"]}, "_meta": {"a§": "a§"}, "a§": "a§", "content": [
            {"type": "text", "text": "a§"}, {"type": "image", "data": "§", "mimeType": "a/b§"},
            {"type": "resource", "resource": {"uri": url, "text": "a§"}}, {"type": "resource_link", "uri": url, "name": "a§", "description": "a§"}]}))),
        (Kind::Tool, to_pretty_json(json!({"jsonrpc": "2.0", "error": {"message": "a§", "data": {"a§": "a§"}}}))),
        (Kind::Json, to_pretty_json(json!({"a§": [{"b": "a§"}, "{\"a§\": \"a§\"}"]}))),
    ];
    samples.map(|(kind, sample)| (kind, sample.replace('§', replacement))).into()
}
