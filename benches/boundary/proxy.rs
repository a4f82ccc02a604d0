//! Measures round-trip latency to an echo server, with and without the proxy. This executable is also the server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::compute_quantile;

pub const SERVER_FLAG: &str = "--echo-server";
const SENTENCE: &str = "The harbour office is open daily from eight until the evening tide. ";

pub fn run_echo_server() -> anyhow::Result<()> {
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let text = SENTENCE.repeat(request["params"]["arguments"]["sentences"].as_u64().unwrap_or(0) as usize);
        let result = json!({ "content": [{ "type": "text", "text": text }] });
        let response = json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
        std::io::stdout().write_all(format!("{response}\n").as_bytes())?;
    }
    Ok(())
}

pub fn benchmark_proxy() -> anyhow::Result<()> {
    // Avoids the system temporary directory, which may be in memory, because a decision includes a disk write.
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    std::fs::write(directory.path().join("policy.toml"), "workflows.w.tools.echo.args.sentences.min = 0")?;
    let server_path = std::env::current_exe()?;
    let build_proxy_command = |flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clearwell"));
        command.current_dir(directory.path()).args(["mcp", "--state", "state"]).args(flags).arg("--").arg(&server_path);
        command
    };
    println!("Proxy, wall-clock ms per call: median and 99th percentile");
    for (sentence_count, call_count) in [(1, 3000), (900, 300), (9000, 100)] {
        let routes = [
            ("direct", Command::new(&server_path)),
            ("proxy", build_proxy_command(&[])),
            ("policy", build_proxy_command(&["--policy", "policy.toml"])),
        ];
        print!("  {:>7} B", sentence_count * SENTENCE.len());
        for (name, mut command) in routes {
            let mut latencies_ms = measure_round_trips(command.arg(SERVER_FLAG), sentence_count, call_count)?;
            print!(
                "  {name} {:6.3} {:6.3}",
                compute_quantile(&mut latencies_ms, 0.5),
                compute_quantile(&mut latencies_ms, 0.99)
            );
        }
        println!();
    }
    Ok(())
}

fn measure_round_trips(command: &mut Command, sentence_count: usize, call_count: usize) -> anyhow::Result<Vec<f64>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut stdin, stdout) =
        child.stdin.take().zip(child.stdout.take()).context("stdin or stdout of the child is not piped")?;
    let (mut stdout, mut latencies_ms) = (BufReader::new(stdout), Vec::new());
    for id in 0..call_count {
        let params = json!({ "name": "echo", "arguments": { "sentences": sentence_count } });
        let request = format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }));
        let (start_time, mut response) = (Instant::now(), String::new());
        stdin.write_all(request.as_bytes())?;
        stdout.read_line(&mut response)?;
        latencies_ms.push(start_time.elapsed().as_secs_f64() * 1e3);
        ensure!(response.contains(SENTENCE), "the call failed: {response}");
    }
    drop(stdin);
    child.wait()?;
    Ok(latencies_ms)
}
