//! Validates the dashboards and alert rules with Prometheus, `promtool` and Grafana's schema.

use std::fs;
use std::process::{Command, Stdio};

use clearwell_test_support::{
    ChildProcess, MessageBroker, Protocol, Service, find_free_port, path_to_str, run_clearwell, run_to_completion,
    wait_until, write_file,
};
use serde_json::{Value, json};

use super::INJECTION_PAYLOAD;

fn load_dashboards() -> Vec<Value> {
    let parse_file =
        |file: std::io::Result<fs::DirEntry>| serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap());
    fs::read_dir("grafana/dashboards").unwrap().map(parse_file).collect::<Result<_, _>>().unwrap()
}

fn run_promtool(arguments: &[&str], input: &str) {
    let output = run_to_completion(Command::new("promtool").args(arguments), input);
    assert_eq!(output.exit_code, 0, "{}{}", output.stdout, output.stderr);
}

/// Returns the queries of all panels, with the dashboard variables set to "All".
fn collect_panel_queries() -> Vec<String> {
    let (dashboards, mut queries) = (load_dashboards(), Vec::new());
    for panel in dashboards
        .iter()
        .flat_map(|dashboard| dashboard["panels"].as_array().unwrap())
        .filter(|panel| panel["type"] != "row")
    {
        assert!(panel["description"].is_string() && panel["fieldConfig"]["defaults"]["unit"].is_string());
        queries.extend(
            panel["targets"].as_array().unwrap().iter().map(|target| target["expr"].as_str().unwrap().to_owned()),
        );
    }
    let variables =
        [("$instance", ".*"), ("$pipeline", ".*"), ("$stage", ".*"), ("$__rate_interval", "1m"), ("$__range", "1h")];
    queries
        .into_iter()
        .map(|query| variables.iter().fold(query, |query, (name, value)| query.replace(name, value)))
        .collect()
}

#[tokio::test]
async fn every_panel_query_returns_data_from_prometheus() {
    let (broker, directory) = (MessageBroker::start_server(Protocol::Nats).await, tempfile::tempdir().unwrap());
    let (service, consumer) = (Service::start_http_server(&["--strict"]), broker.start_consumer(&[]));
    let scrape_config =
        json!({"job_name": "clearwell", "static_configs": [{"targets": [service.address, consumer.address]}]});
    let config_path = write_file(
        &directory,
        "config.yaml",
        json!({"global": {"scrape_interval": "500ms"}, "scrape_configs": [scrape_config]}).to_string(),
    );
    let address = format!("127.0.0.1:{}", find_free_port());
    let mut command = Command::new("prometheus");
    command.args([
        "--config.file",
        &config_path,
        "--web.listen-address",
        &address,
        "--storage.tsdb.path",
        path_to_str(directory.path()),
    ]);
    let _prometheus = ChildProcess::spawn_command(command.stderr(Stdio::null()));
    let check_query_has_data = async |query: &str| {
        let url = url::Url::parse_with_params(&format!("http://{address}/api/v1/query"), [("query", query)]).unwrap();
        let response: Value =
            serde_json::from_slice(&service.client.get(url).send().await.ok()?.bytes().await.ok()?).ok()?;
        assert_eq!(response["status"], "success", "{query}: {response}");
        response["data"]["result"].as_array()?.iter().any(|series| series["value"][1] != "NaN").then_some(())
    };
    let queries = collect_panel_queries();
    assert!(queries.len() > 20);
    // An alert on a series that does not exist would never fire.
    let rules = fs::read_to_string("grafana/prometheus/alerts.yaml").unwrap();
    let series_pattern = regex::Regex::new(r#"clearwell_\w+(\{code="\w+"\})?"#).unwrap();
    for query in queries.iter().map(String::as_str).chain(series_pattern.find_iter(&rules).map(|name| name.as_str())) {
        wait_until(query, async || {
            for body in ["he\u{200b}llo", INJECTION_PAYLOAD, "%PDF-1.7"] {
                assert_eq!(service.send_post_request("/v1/sanitize", body).await.0, 200);
            }
            broker.publish_messages(&[r#"{"content":"hello"}"#]).await;
            check_query_has_data(query).await
        })
        .await;
    }
    assert_eq!(check_query_has_data("clearwell_no_such_series").await, None);
    for process in [&service, &consumer] {
        run_promtool(&["check", "metrics"], &process.send_get_request("/metrics").await.1);
    }
}

#[test]
fn metrics_file_of_run_is_well_formed() {
    let directory = tempfile::tempdir().unwrap();
    let metrics_path = write_file(&directory, "run.prom", "");
    run_clearwell(&["run", "--metrics-file", &metrics_path], "hello");
    let metrics = fs::read_to_string(metrics_path).unwrap();
    assert!(metrics.contains("clearwell_run_finished_timestamp_seconds"));
    run_promtool(&["check", "metrics"], &metrics);
}

#[test]
fn alerts_fire_on_failures_only() {
    run_promtool(&["test", "rules", "grafana/prometheus/alerts.test.yaml"], "");
    run_promtool(&["check", "config", "--syntax-only", "grafana/prometheus/prometheus.yaml"], "");
}

#[test]
fn dashboards_match_the_grafana_schema() {
    let directory = tempfile::tempdir().unwrap();
    let search_path = std::env::var_os("PATH").unwrap();
    let bin_directory = std::env::split_paths(&search_path).find(|directory| directory.ends_with("node_modules/.bin"));
    std::os::unix::fs::symlink(
        bin_directory.expect("PATH should contain node_modules/.bin; use tests/run").parent().unwrap(),
        directory.path().join("node_modules"),
    )
    .unwrap();
    let check_types = |dashboards: &str| {
        let types = include_str!("../../scripts/grafana_types.ts");
        write_file(&directory, "check.ts", format!("{types}export const dashboards: DashboardJson[] = {dashboards};"));
        let options = "--noEmit --strict --skipLibCheck --module preserve --target es2025 --types node check.ts";
        run_to_completion(Command::new("tsc").args(options.split(' ')).current_dir(&directory), "")
    };
    let dashboards = format!("{:#}", json!(load_dashboards()));
    let output = check_types(&dashboards);
    assert_eq!(output.exit_code, 0, "{}", output.stdout);
    assert!(check_types(&dashboards.replacen("\"bottom\"", "\"pelican\"", 1)).stdout.contains("pelican"));
}
