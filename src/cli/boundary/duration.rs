//! The value parser for `--timeout`.

use std::time::Duration;

/// Parses a duration such as `2m`. A number without a unit is in seconds.
pub fn parse_duration(text: &str) -> Result<Duration, humantime::DurationError> {
    humantime::parse_duration(text).or_else(|error| humantime::parse_duration(&format!("{text}s")).or(Err(error)))
}
