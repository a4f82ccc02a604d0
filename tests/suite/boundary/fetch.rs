//! Tests of URL fetching through `run` and `mcp --fetch`. Every URL points to a server that the test starts.

use clearwell_test_support::TestDirectory;
use serde_json::{Value, json};

use super::mcp_session::{McpSession, get_result_text, parse_tool_error};
use super::mock_site::{MockSite, build_html_response, build_redirect, build_response};

fn fetch_record(url: &str) -> Value {
    TestDirectory::new().run_clearwell(&["run", url], "").parse_records().remove(0)
}

#[test]
fn text_hidden_by_a_linked_or_imported_stylesheet_is_removed() {
    let site = MockSite::with_hidden_text();
    let record = fetch_record(&site.build_url("/"));
    assert_eq!((&record["text"], &record["labels"]), (&json!("Open daily."), &json!(["hidden-content"])));
    assert_eq!(record["id"], site.build_url("/"));
}

#[test]
fn redirects_and_stylesheets_cannot_reach_another_private_origin() {
    let other_site = MockSite::new(|_| build_response(200, "text/css", "p { display: none }"));
    let target_url = other_site.build_url("/a.css");
    let site = MockSite::new(move |path| match path {
        "/links" => build_html_response(&format!("<link rel=stylesheet href={target_url}><p>Open daily.")),
        "/imports" => build_html_response(&format!("<style>@import '{target_url}';</style><p>Open daily.")),
        "/links-a-redirect" => build_html_response("<link rel=stylesheet href=/redirect><p>Open daily."),
        _ => build_redirect(&target_url),
    });
    assert!(fetch_record(&site.build_url("/redirect"))["safe_message"].as_str().unwrap().contains("private network"));
    for path in ["/links", "/imports", "/links-a-redirect"] {
        let record = fetch_record(&site.build_url(path));
        assert_eq!(
            (&record["text"], &record["labels"]),
            (&json!("Open daily."), &json!(["styles-missing", "visibility-estimated"])),
            "{path}"
        );
    }
    assert_eq!(other_site.get_request_paths(), [""; 0]);
}

#[test]
fn fetch_errors_state_the_reason_and_omit_the_response() {
    let site = MockSite::new(|path| match path {
        "/loop" => build_redirect("/loop"),
        "/data" => build_redirect("data:text/plain,pelican"),
        "/oversized" => build_html_response(&"pelican ".repeat(3 << 20)),
        "/pdf" => build_response(200, "application/pdf", "pelican"),
        "/malformed" => "pelican\r\n\r\n".to_owned(),
        _ => build_response(404, "text/html", "pelican"),
    });
    let reasons = [
        ("/loop", "redirects"),
        ("/data", "not an HTTP"),
        ("/oversized", "exceeds"),
        ("/pdf", "PDF"),
        ("/malformed", "failed"),
        ("/x", "404"),
    ];
    for (path, reason) in reasons {
        let record = fetch_record(&site.build_url(path));
        assert!(record["safe_message"].as_str().unwrap().contains(reason), "{record}");
        assert!(!record.to_string().contains("pelican"));
    }
    assert_eq!(site.get_request_paths().iter().filter(|path| *path == "/loop").count(), 11);
}

#[test]
fn stylesheet_import_count_is_limited() {
    let site = MockSite::new(|path| match path {
        "/" => build_html_response("<link rel=stylesheet href=x><p>Open daily."),
        stylesheet_path => build_response(
            200,
            "text/css",
            &format!("@import '{stylesheet_path}'; @import '{stylesheet_path}x'; @import '{stylesheet_path}y';"),
        ),
    });
    fetch_record(&site.build_url("/"));
    assert_eq!(site.get_request_paths().len(), 1 + 128);
}

#[test]
fn stylesheet_with_wrong_content_type_is_ignored() {
    let site = MockSite::new(|path| match path {
        "/" => build_html_response("<link rel=stylesheet href=a.css><p>Open daily.<p hidden>pelican"),
        _ => build_response(200, "text/plain", "p { display: block }"),
    });
    assert_eq!(fetch_record(&site.build_url("/"))["text"], "Open daily.");
}

#[test]
fn content_type_selects_the_kind_and_url_password_is_omitted() {
    let site = MockSite::new(|_| build_response(200, "text/html", "<p>See <a href=/more>more</a>."));
    let record = fetch_record(&site.build_url("/page.txt").replace("//", "//me:pelican@"));
    assert!(record["kind"] == "html" && !record.to_string().contains("pelican"), "{record}");
}

#[test]
fn fetch_tool_refuses_private_addresses_by_default() {
    let (site, directory) = (MockSite::with_hidden_text(), TestDirectory::new());
    let mut session = McpSession::start_proxy(&directory, &["--fetch"]);
    for host in ["127.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:127.0.0.1]"] {
        let result = session.call_tool("fetch", json!({ "url": format!("http://{host}:{}/", site.port) }));
        assert_eq!(parse_tool_error(&result)["error_code"], "PRIVATE_ADDRESS");
    }
    assert_eq!(site.get_request_paths(), [""; 0]);
    assert_eq!(parse_tool_error(&session.call_tool("fetch", json!({ "url": 7 })))["error_code"], "INVALID_ARGUMENTS");
}

#[test]
fn long_page_is_paginated() {
    let (site, directory) = (MockSite::with_hidden_text(), TestDirectory::new());
    let mut session = McpSession::start_proxy(&directory, &["--fetch", "--allow-private"]);
    let (mut next_index, mut full_text) = (Some(0), String::new());
    while let Some(index) = next_index {
        let result = session.call_tool("fetch", json!({ "url": site.build_url("/long"), "start_index": index }));
        let text = get_result_text(&result);
        assert!(text.starts_with("<untrusted-") && text.len() < 5400, "{text}");
        next_index =
            text.split_once("start_index of ").map(|(_, remainder)| remainder.trim_end_matches(".]").parse().unwrap());
        full_text += text;
    }
    assert!((0..900).all(|number| full_text.matches(&format!("number {number}.")).count() == 1));
}

#[test]
fn redirects_are_restricted_to_policy_hosts() {
    let other_site = MockSite::with_hidden_text();
    let target_url = other_site.build_url("/");
    let site = MockSite::new(move |_| build_redirect(&target_url));
    let policy = format!("workflows.w.tools.fetch.args.url.hosts = ['127.0.0.1:{}']", site.port);
    let directory = TestDirectory::with_files(&[("policy.toml", &policy)]);
    let mut session = McpSession::start_proxy(&directory, &["--fetch", "--allow-private", "--policy", "policy.toml"]);
    for url in [site.build_url("/"), other_site.build_url("/")] {
        assert_eq!(
            parse_tool_error(&session.call_tool("fetch", json!({ "url": url })))["error_code"],
            "HOST_NOT_ALLOWED"
        );
    }
    assert_eq!((site.get_request_paths().len(), other_site.get_request_paths().len()), (1, 0));
}
