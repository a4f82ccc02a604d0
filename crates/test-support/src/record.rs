//! Accessors for records.

use clearwell_core::Record;

/// Returns the error code of `record`, or `"none"`.
pub fn get_error_code(record: &Record) -> &'static str {
    record.error.map_or("none", |refusal| refusal.get_code())
}
