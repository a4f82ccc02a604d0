//! Byte sizes with a unit.

use std::fmt;
use std::str::FromStr;

const MEBIBYTE: u64 = 1 << 20;

/// A size in bytes, written as in `4096`, `500MB` or `2GiB`.
#[derive(Clone, Copy)]
pub struct ByteSize(pub u64);

impl fmt::Display for ByteSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes.is_multiple_of(MEBIBYTE) => write!(formatter, "{}MiB", bytes / MEBIBYTE),
            bytes => write!(formatter, "{bytes}"),
        }
    }
}

impl FromStr for ByteSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const ERROR_MESSAGE: &str = "expected an integer number of bytes with an optional unit, such as 500MB or 2GiB";
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let bytes_per_unit: u64 = match unit.trim().to_ascii_lowercase().as_str() {
            "" | "b" => 1,
            "kb" => 1_000,
            "mb" => 1_000_000,
            "gb" => 1_000_000_000,
            "k" | "kib" => 1 << 10,
            "m" | "mib" => MEBIBYTE,
            "g" | "gib" => 1 << 30,
            _ => return Err(ERROR_MESSAGE),
        };
        number.parse::<u64>().ok().and_then(|number| number.checked_mul(bytes_per_unit)).map(Self).ok_or(ERROR_MESSAGE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn displayed_size_parses_to_the_same_value() {
        for (text, expected_text) in [("48MiB", "48MiB"), ("2g", "2048MiB"), ("500 kB", "500000")] {
            let size: ByteSize = text.parse().unwrap();
            assert_eq!(size.to_string(), expected_text);
            assert_eq!(expected_text.parse::<ByteSize>().unwrap().0, size.0);
        }
    }

    #[test]
    fn invalid_or_overflowing_size_is_rejected() {
        for text in ["", "1.5GiB", "-1", "1TB", "18446744073709551615k"] {
            assert!(text.parse::<ByteSize>().is_err(), "{text}");
        }
    }
}
