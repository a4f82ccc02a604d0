//! The method, path and access level of a route.

use hyper::Method;

#[derive(Clone)]
pub struct Endpoint {
    pub method: Method,
    /// A path that ends in `/{name}` matches any final segment.
    pub path: &'static str,
    pub access_level: AccessLevel,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AccessLevel {
    Public,
    /// Requires a bearer token, if any is configured.
    Authenticated,
}

impl Endpoint {
    pub fn matches_path(&self, path: &str) -> bool {
        self.path.strip_suffix("{name}").map_or(self.path == path, |prefix| path.starts_with(prefix))
    }
}
