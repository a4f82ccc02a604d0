//! Size reduction: the text and fields of delivered records compared with their input, without truncation.

use clearwell::{Item, Kind, Pipelines};

use crate::corpus::Corpus;

pub fn print_report(corpus: &Corpus) -> anyhow::Result<()> {
    let mut pipelines = Pipelines::builtin();
    pipelines.options.max_bytes = Some(usize::MAX >> 1);
    let count_bytes_and_tokens =
        |text: &str| [text.len(), tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()];
    let pages = corpus.load_pages()?;
    let lines = corpus.load_column("chat/lines.jsonl", "text")?.into_iter().map(|line| Item::new(Kind::Text, line));

    println!("\n| Source | Inputs delivered | Bytes saved | Tokens saved (o200k_base) |\n|---|--:|--:|--:|");
    for (name, items) in [
        ("Pages, `web`", pages.clone()),
        ("Pages, `page`", pages.into_iter().map(|page| page.through("page")).collect()),
        ("Plain text", lines.collect()),
        ("Markdown", corpus.load_markdown()?),
        ("Webhooks", corpus.load_files("issues", &["json"], Kind::Issue)?),
        ("Feeds", corpus.load_feeds()?),
        ("Chat events", corpus.load_files("chat", &["json"], Kind::Chat)?),
        ("Mail", corpus.load_mail()?),
        ("Any JSON", corpus.load_files("issues", &["json"], Kind::Json)?),
    ] {
        let (mut input_sizes, mut output_sizes) = (Vec::new(), Vec::new());
        for item in &items {
            let records = pipelines.run(item);
            // A withheld input does not count as a size reduction.
            if records.iter().all(|record| record.verdict.is_delivered()) {
                input_sizes.push(count_bytes_and_tokens(&String::from_utf8_lossy(item.content.as_bytes())));
                output_sizes.extend(records.iter().map(|record| count_bytes_and_tokens(&record.format_content())));
            }
        }
        let sum_sizes =
            |sizes: &[[usize; 2]], unit_index: usize| sizes.iter().map(|size| size[unit_index]).sum::<usize>() as f64;
        let [bytes_saved_percent, tokens_saved_percent] = [0, 1].map(|unit_index| {
            100.0 * (1.0 - sum_sizes(&output_sizes, unit_index) / sum_sizes(&input_sizes, unit_index))
        });
        println!(
            "| {name} | {} of {} | {bytes_saved_percent:.1}% | {tokens_saved_percent:.1}% |",
            input_sizes.len(),
            items.len()
        );
    }
    Ok(())
}
