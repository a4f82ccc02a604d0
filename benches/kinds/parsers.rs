//! Complete pipelines compared with the standard parser for each format, with and without the cost of embedded HTML.

use std::hint::black_box;

use clearwell::{Item, Kind, Pipelines};
use cpu_time::ProcessTime;
use mail_parser::{MessageParser, PartKind};
use pulldown_cmark::{Event, Options, Parser};

use crate::corpus::Corpus;

const ROUND_COUNT: usize = 15;

/// A standalone parser, and a function that extracts the HTML fragments embedded in an input.
struct Baseline {
    name: &'static str,
    parse_input: fn(&[u8]),
    extract_html: fn(&[u8]) -> Vec<String>,
}

const MARKDOWN_BASELINE: Baseline = Baseline {
    name: "Markdown, pulldown-cmark",
    parse_input: |input| parse_markdown(input).for_each(|event| drop(black_box(event))),
    extract_html: |input| {
        let to_raw_html = |event| {
            if let Event::Html(html) | Event::InlineHtml(html) = event { Some(html.into_string()) } else { None }
        };
        vec![parse_markdown(input).filter_map(to_raw_html).collect()]
    },
};

const FEED_BASELINE: Baseline = Baseline {
    name: "Feeds, feed-rs",
    parse_input: |input| drop(black_box(feed_rs::parser::parse(input))),
    extract_html: |input| {
        let entries = feed_rs::parser::parse(input).into_iter().flat_map(|feed| feed.entries);
        entries
            .filter_map(|entry| {
                entry.content.and_then(|content| content.body).or(entry.summary.map(|text| text.content))
            })
            .collect()
    },
};

const MAIL_BASELINE: Baseline = Baseline {
    name: "Mail, mail-parser",
    // mail-parser decodes a body only on access.
    parse_input: |input| {
        let message = MessageParser::new().parse(input).unwrap_or_default();
        message.parts().for_each(|part| drop(black_box(part.text())));
    },
    extract_html: |input| {
        let message = MessageParser::new().parse(input).unwrap_or_default();
        let html_parts = message.parts().filter(|part| matches!(part.kind(), PartKind::Html));
        html_parts.filter_map(|part| Some(part.text()?.into_owned())).collect()
    },
};

const JSON_BASELINE: Baseline = Baseline {
    name: "",
    parse_input: |input| drop(black_box(serde_json::from_slice::<serde_json::Value>(input))),
    extract_html: |_| Vec::new(),
};

fn parse_markdown(input: &[u8]) -> Parser<'_> {
    Parser::new_ext(str::from_utf8(input).unwrap_or_default(), Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
}

/// Returns the minimum CPU time, in seconds, of `ROUND_COUNT` passes of `process_item` over `items`.
fn measure_cpu_seconds(items: &[Item], process_item: impl Fn(&Item)) -> f64 {
    let measure_pass = |_| {
        let start_time = ProcessTime::now();
        items.iter().for_each(&process_item);
        start_time.elapsed().as_secs_f64()
    };
    (0..ROUND_COUNT).map(measure_pass).fold(f64::MAX, f64::min)
}

fn sum_megabytes(items: &[Item]) -> f64 {
    items.iter().map(Item::get_byte_count).sum::<usize>() as f64 / 1e6
}

pub fn print_report(corpus: &Corpus) -> anyhow::Result<()> {
    let pipelines = Pipelines::builtin();
    let sanitize_item = |item: &Item| drop(black_box(pipelines.run(item)));
    let pages: Vec<_> = corpus.load_pages()?.into_iter().map(|page| page.through("page")).collect();
    let page_throughput = sum_megabytes(&pages) / measure_cpu_seconds(&pages, sanitize_item);
    let mut feeds = corpus.load_feeds()?;
    // feed-rs stops at the first error in a feed, which would understate its time.
    feeds.retain(|feed| feed_rs::parser::parse(feed.content.as_bytes()).is_ok());

    println!(
        "\nThe `page` pipeline processes saved pages at {page_throughput:.0} MB/s. The last two columns (target: at most 3) give CPU time"
    );
    println!(
        "relative to the parser, excluding embedded HTML: estimated from that throughput, or measured with `page`.\n"
    );
    println!(
        "| Kind, parser | MB | MB/s | Parser's MB/s | Time ratio | Excluding HTML (estimated) | Excluding HTML (measured) |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (baseline, items) in [
        (MARKDOWN_BASELINE, corpus.load_markdown()?),
        (FEED_BASELINE, feeds),
        (MAIL_BASELINE, corpus.load_mail()?),
        (
            Baseline { name: "Webhooks, serde_json", ..JSON_BASELINE },
            corpus.load_files("issues", &["json"], Kind::Issue)?,
        ),
        (
            Baseline { name: "Chat events, serde_json", ..JSON_BASELINE },
            corpus.load_files("chat", &["json"], Kind::Chat)?,
        ),
        (
            Baseline { name: "Any JSON, serde_json", ..JSON_BASELINE },
            corpus.load_files("issues", &["json"], Kind::Json)?,
        ),
    ] {
        let html_fragments = items
            .iter()
            .flat_map(|item| (baseline.extract_html)(item.content.as_bytes()))
            .filter(|html| html.contains('<'));
        let html: Vec<_> = html_fragments.map(|html| Item::new(Kind::Html, html).through("page")).collect();
        let (clearwell_seconds, baseline_seconds) = (
            measure_cpu_seconds(&items, sanitize_item),
            measure_cpu_seconds(&items, |item| (baseline.parse_input)(item.content.as_bytes())),
        );
        let [total_ratio, ratio_excluding_estimated_html, ratio_excluding_measured_html] =
            [0.0, sum_megabytes(&html) / page_throughput, measure_cpu_seconds(&html, sanitize_item)]
                .map(|html_seconds| (clearwell_seconds - html_seconds) / baseline_seconds);
        let size_megabytes = sum_megabytes(&items);
        println!(
            "| {} | {size_megabytes:.2} | {:.0} | {:.0} | {total_ratio:.1} | {ratio_excluding_estimated_html:.1} | {ratio_excluding_measured_html:.1} |",
            baseline.name,
            size_megabytes / clearwell_seconds,
            size_megabytes / baseline_seconds
        );
    }
    Ok(())
}
