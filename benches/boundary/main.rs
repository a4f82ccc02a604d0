//! Benchmarks of the gate, the action broker and the MCP proxy.
//!
//! `cargo bench --bench boundary`

mod proxy;

use clearwell::boundary::broker::{Answer, Broker, Policy};
use clearwell::boundary::gate::Scope;
use cpu_time::ThreadTime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// Both counts are odd, so that the median is a measured value.
const GATE_ROUND_COUNT: usize = 21;
const ACTION_BROKER_ROUND_COUNT: usize = 2001;

const SECTION_TEMPLATE: &str = "## notes on part NUMBER

The tide tables for [harbour NUMBER](https://sea.example/NUMBER) list *two* high waters a day — one near dawn, and one \
in the late afternoon. Boats with a deep keel should leave within an hour of either, and call `channel 12` first.

- Fuel is sold at the north quay.
- Visitors moor on the outer pontoon, where the fee is paid at a machine.

```sh
## prints today's table
tides --harbour NUMBER --today
```

### what changed in NUMBER

The channel was dredged last spring, so the old soundings no longer hold. Keep the white tower in line with the church.

";

/// HTML appended to each section. A container element can hide a heading, so it forces the gate to check both documents
/// in full.
const HTML_VARIANTS: [(&str, &str); 3] = [
    ("no HTML", ""),
    ("comments", "<!-- checked -->\n\nPress <kbd>T</kbd>.\n\n"),
    ("<div>s", "<div class=\"note\">\n\nMind the ferry.\n\n</div>\n\n"),
];

fn main() -> anyhow::Result<()> {
    if std::env::args().any(|argument| argument == proxy::SERVER_FLAG) {
        return proxy::run_echo_server();
    }
    benchmark_gate()?;
    benchmark_action_broker()?;
    proxy::benchmark_proxy()
}

fn benchmark_gate() -> anyhow::Result<()> {
    let all_invariants = serde_json::from_value(serde_json::json!({
        "headings": [2, 3], "max_changed_lines": 100_000, "keep_frontmatter": true, "keep_code_blocks": true,
        "no_new_links": true, "no_new_hidden_content": true, "protected": ["channel \\d+"]
    }))?;
    let scopes = [("headings", Scope::headings()), ("every invariant", all_invariants)];
    println!("Gate, median CPU ms");
    for document_bytes in [100_000, 1_000_000] {
        for (variant, html) in HTML_VARIANTS {
            let section = format!("{SECTION_TEMPLATE}{html}");
            let sections =
                (0..document_bytes / section.len()).map(|number| section.replace("NUMBER", &format!("{number:06}")));
            let original: String = sections.collect();
            let valid_candidate = original.replace("## notes", "## Notes").replace("## what", "## What");
            let invalid_candidate = valid_candidate.replace("Fuel", "Diesel");
            for (name, scope) in &scopes {
                let accepted_ms = measure_median_seconds(GATE_ROUND_COUNT, || {
                    assert!(scope.judge(&original, &valid_candidate).accepted)
                }) * 1e3;
                let rejected_ms = measure_median_seconds(GATE_ROUND_COUNT, || {
                    assert!(!scope.judge(&original, &invalid_candidate).accepted)
                }) * 1e3;
                println!(
                    "  {document_bytes:>7} B, {variant:9}  {name:15}  accepted {accepted_ms:6.2}  rejected {rejected_ms:6.2}"
                );
            }
        }
    }
    Ok(())
}

fn benchmark_action_broker() -> anyhow::Result<()> {
    let broker = Broker::new(Policy::from_toml(
        "[workflows.w.tools]
        browse.args.url.hosts = ['vendor.example']
        write.args.path.under = ['notes']
        shell.args.command.commands = ['xmllint --html *']",
    )?);
    println!("Action broker in memory, median CPU µs");
    let calls = [
        ("browse", "url", "https://vendor.example/a"),
        ("write", "path", "notes/a.md"),
        ("shell", "command", "xmllint --html a"),
    ];
    for (tool, name, value) in calls {
        let proposal = serde_json::json!({ "workflow": "w", "tool": tool, "args": { name: value } }).to_string();
        let decide_proposal = || assert_eq!(broker.decide_json(proposal.as_bytes()).decision, Answer::Allow);
        println!("  {name:7} {:6.1}", measure_median_seconds(ACTION_BROKER_ROUND_COUNT, decide_proposal) * 1e6);
    }
    Ok(())
}

fn measure_median_seconds(round_count: usize, operation: impl Fn()) -> f64 {
    let measure_round = |_| {
        let start_time = ThreadTime::now();
        operation();
        start_time.elapsed().as_secs_f64()
    };
    compute_quantile(&mut (0..round_count).map(measure_round).collect::<Vec<_>>(), 0.5)
}

fn compute_quantile(values: &mut [f64], fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * fraction) as usize]
}
