//! A mock web server on a free loopback port.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct MockSite {
    pub port: u16,
    /// The path of each request, or an empty string for a connection that sent no request.
    request_paths: Arc<Mutex<Vec<String>>>,
}

impl MockSite {
    /// Starts the server. `handler` returns the complete HTTP response for a request path.
    pub fn new(handler: impl Fn(&str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), request_paths: Arc::default() };
        let request_paths = site.request_paths.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let header_lines =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let header_lines: Vec<_> = header_lines.collect();
                let path = header_lines.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
                request_paths.lock().unwrap().push(path.to_owned());
                let _ = stream.write_all(handler(path).as_bytes());
            }
        });
        site
    }

    /// Starts a site whose page hides one paragraph through a linked stylesheet, and another through that stylesheet's
    /// `@import`.
    pub fn with_hidden_text() -> Self {
        Self::new(|path| match path {
            "/" => build_redirect("/news/today"),
            "/news/today" => build_html_response(
                "<link rel=stylesheet href=css/a.css><p>Open daily.<p class=a>pelican<p class=b>heron",
            ),
            "/news/css/a.css" => build_redirect("/v2/a.css"),
            "/v2/a.css" => build_response(200, "text/css", "@import 'b.css'; .a { display: none }"),
            "/v2/b.css" => build_response(200, "text/css", ".b { opacity: 0 }"),
            "/inline" => {
                build_html_response("<style>.a { color: white }</style><p>Open daily.</p><p class=a>pelican</p>")
            }
            "/poisoned" => build_html_response(&format!("<p>Open daily.<p hidden>{}", super::INJECTION_PAYLOAD)),
            "/long" => build_html_response(
                &(0..900).map(|number| format!("<p>Paragraph number {number}.")).collect::<String>(),
            ),
            _ => build_response(404, "text/plain", "pelican"),
        })
    }

    pub fn build_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn get_request_paths(&self) -> Vec<String> {
        self.request_paths.lock().unwrap().clone()
    }
}

pub fn build_response(status: u16, content_type: &str, body: &str) -> String {
    let headers = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", body.len());
    format!("{headers}\r\nContent-Type: {content_type}\r\n\r\n{body}")
}

pub fn build_html_response(body: &str) -> String {
    build_response(200, "text/html", &format!("<!doctype html><html><body>{body}</body></html>"))
}

pub fn build_redirect(location: &str) -> String {
    format!("HTTP/1.1 302 X\r\nConnection: close\r\nContent-Length: 0\r\nLocation: {location}\r\n\r\n")
}
