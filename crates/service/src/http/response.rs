//! The response type and its constructors.

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{Either, Full};
use hyper::header::{CONTENT_TYPE, HeaderValue, X_CONTENT_TYPE_OPTIONS};

pub const JSON_CONTENT_TYPE: &str = "application/json";
pub const NDJSON_CONTENT_TYPE: &str = "application/x-ndjson";

/// A response whose body is either buffered or streamed.
pub type Response = hyper::Response<Either<Full<Bytes>, UnsyncBoxBody<Bytes, std::io::Error>>>;

pub fn build_response(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    set_content_type(content_type, Response::new(Either::Left(Full::new(body.into()))))
}

pub fn set_content_type(content_type: &'static str, mut response: Response) -> Response {
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
