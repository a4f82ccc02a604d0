//! Error responses.

use hyper::StatusCode;
use hyper::header::{ACCEPT_ENCODING, ALLOW, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};

use super::response::{JSON_CONTENT_TYPE, Response, build_response};

pub type HandlerResult = Result<Response, Problem>;

/// An HTTP error response. Like a `Refusal`, it never quotes the request.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
pub struct Problem {
    #[serde(skip)]
    status: u16,
    /// A fixed code, such as `OVERLOADED`.
    pub error_code: &'static str,
    /// A fixed message that quotes no input.
    pub safe_message: &'static str,
}

impl Problem {
    pub const BODY_READ_FAILED: Self =
        Self::new(400, "READ_FAILED", "the body ended early or is not in its Content-Encoding");
    pub const UNKNOWN_PIPELINE: Self =
        Self::new(400, "UNKNOWN_PIPELINE", "`pipeline` is not the name of a loaded pipeline");
    pub const UNAUTHORIZED: Self =
        Self::new(401, "UNAUTHORIZED", "send a valid token as `Authorization: Bearer TOKEN`");
    pub const BAD_SIGNATURE: Self = Self::new(401, "BAD_SIGNATURE", "the signature is missing, invalid or expired");
    pub const FOREIGN_ORIGIN: Self = Self::new(403, "FOREIGN_ORIGIN", "cross-origin requests are not allowed");
    pub const NOT_FOUND: Self = Self::new(404, "NOT_FOUND", "unknown route; see /openapi.json");
    pub const GET_ONLY: Self = Self::new(405, "METHOD_NOT_ALLOWED", "this route requires the GET method");
    pub const POST_ONLY: Self = Self::new(405, "METHOD_NOT_ALLOWED", "this route requires the POST method");
    pub const REQUEST_TIMEOUT: Self = Self::new(408, "TOO_SLOW", "the body arrived too slowly");
    pub const BODY_TOO_LARGE: Self =
        Self::new(413, "TOO_LARGE", "the decompressed body exceeds this route's size limit");
    pub const UNKNOWN_ENCODING: Self = Self::new(415, "UNKNOWN_ENCODING", "Content-Encoding must be gzip, br or zstd");
    pub const MULTIPART_FORM: Self = Self::new(
        415,
        "UNSUPPORTED_TYPE",
        "multipart/form-data is not supported; send each file as a request body, as in `curl --data-binary @FILE`",
    );
    pub const INTERNAL_ERROR: Self = Self::new(500, "INTERNAL", "processing failed unexpectedly");
    pub const OVERLOADED: Self = Self::new(503, "OVERLOADED", "the service is at its limit; try again shortly");
    pub const NOT_READY: Self =
        Self::new(503, "NOT_READY", "the service is shutting down or a dependency is unavailable");
    pub const AUDIT_FAILED: Self = Self::new(503, "AUDIT_FAILED", "withheld content could not be stored; try again");
    pub const MESSAGE_BROKER_FAILED: Self =
        Self::new(503, "BROKER_FAILED", "the message broker did not confirm the record; retry the request");

    pub const fn new(status: u16, error_code: &'static str, safe_message: &'static str) -> Self {
        Self { status, error_code, safe_message }
    }

    pub const fn new_bad_request(safe_message: &'static str) -> Self {
        Self::new(400, "BAD_REQUEST", safe_message)
    }
}

impl From<Problem> for Response {
    fn from(problem: Problem) -> Self {
        let mut response = build_response(JSON_CONTENT_TYPE, format!("{}\n", serde_json::json!(problem)));
        *response.status_mut() = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let (name, value) = match problem {
            Problem::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            Problem::GET_ONLY => (ALLOW, "GET, HEAD"),
            Problem::POST_ONLY => (ALLOW, "POST"),
            Problem::UNKNOWN_ENCODING => (ACCEPT_ENCODING, "gzip, br, zstd"),
            Problem { status: 503, .. } => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
