use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};

/// Parses `date` in the formats used by pages, feeds, issue trackers and chat exports. The default time zone is UTC.
pub fn parse_date(date: &str) -> Option<DateTime<Utc>> {
    let date = date.trim();
    if date.is_empty() {
        return None;
    }
    let zoned_date = DateTime::parse_from_rfc3339(date)
        .or_else(|_| DateTime::parse_from_rfc2822(date))
        .or_else(|_| DateTime::parse_from_str(date, "%Y-%m-%dT%H:%M:%S%.f%z"))
        .or_else(|_| DateTime::parse_from_str(date, "%Y-%m-%dT%H:%M%#z"))
        .or_else(|_| DateTime::parse_from_str(date, "%Y-%m-%d %H:%M:%S %z"));
    let parse_naive_date = || {
        NaiveDateTime::parse_from_str(date.trim_end_matches(" UTC"), "%Y-%m-%d %H:%M:%S")
            .or_else(|_| date.parse())
            .or_else(|_| date.parse::<NaiveDate>().map(NaiveDateTime::from))
    };
    zoned_date.map(|date| date.to_utc()).or_else(|_| parse_naive_date().map(|date| date.and_utc())).ok().or_else(|| {
        let lenient_date = mail_parser::DateTime::parse_rfc822(date).filter(mail_parser::DateTime::is_valid)?;
        DateTime::from_timestamp(lenient_date.to_timestamp(), 0)
    })
}
