//! Tests of flags, environment variables, settings files, tokens, TLS and reloading.

use clearwell_test_support::{
    Service, build_clearwell_command, create_client_builder, fetch_json, generate_certificate, run_clearwell,
    run_to_completion, wait_until, write_file,
};
use rustix::process::Signal;
use serde_json::json;

#[tokio::test]
async fn flag_overrides_environment_which_overrides_file() {
    let directory = tempfile::tempdir().unwrap();
    write_file(&directory, "more/custom.toml", "extends = 'text'");
    let text = "\u{feff}operation = 'file'\r\nmax_bytes = 5\r\npipelines = ['more']\r\nno-auth = false\r\n";
    let settings_path = write_file(&directory, "settings.toml", text);
    for (has_variable, has_flag, expected_operation) in
        [(false, false, "file"), (true, false, "variable"), (true, true, "flag")]
    {
        let mut command = build_clearwell_command(&["serve", "--config", &settings_path]);
        command
            .envs(has_variable.then_some(("CLEARWELL_OPERATION", "variable")))
            .args(has_flag.then_some("--operation=flag"));
        let (_, body) = Service::start_command(command.env("CLEARWELL_STRICT", "1"))
            .send_post_request("/v1/sanitize?pipeline=custom", "hello world")
            .await;
        assert_eq!(
            (&body["records"][0]["operation"], &body["records"][0]["text"]),
            (&json!(expected_operation), &json!("hello"))
        );
    }
}

#[test]
fn settings_error_is_reported_with_its_line_number() {
    let directory = tempfile::tempdir().unwrap();
    for (line, expected_message) in [
        ("lisen = '1'", "settings.toml:2: unknown setting `lisen`; did you mean `listen`?"),
        ("timeout = 'soon'", "settings.toml:2: invalid value 'soon'"),
        ("strict = 'yes'", "settings.toml:2: `strict` must be true or false"),
        ("hooks.a = { provider = 'gitlab' }", "settings.toml:2: unknown variant `gitlab`"),
        ("hooks.a = { provider = 'slack', to = 'b', secret = 'c' }", "--broker is required"),
    ] {
        let settings_path = write_file(&directory, "settings.toml", format!("# Settings\n{line}"));
        let output = run_clearwell(&["serve", "--listen", "0", "--config", &settings_path], "");
        assert!(output.exit_code == 2 && output.stderr.contains(expected_message), "{}", output.stderr);
    }
    assert!(run_clearwell(&["consume", "--to", "a"], "").stderr.contains("--from <NAME>"));
}

#[test]
fn non_loopback_listener_requires_a_token() {
    let output = run_clearwell(&["serve", "--listen", "0.0.0.0:0"], "");
    assert!(output.exit_code == 2 && output.stderr.contains("--no-auth"));
    let output =
        run_to_completion(build_clearwell_command(&["serve", "--listen", "0.0.0.0:0"]).env("CLEARWELL_TOKEN", " "), "");
    assert!(output.exit_code == 2 && output.stderr.contains("--token must not be empty"));
}

#[tokio::test]
async fn token_is_required_except_for_health_checks() {
    let service = Service::start_command(build_clearwell_command(&["serve"]).env("CLEARWELL_TOKEN", "s3cret"));
    for path in ["/v1/sanitize", "/v1/stream", "/v1/gate", "/v1/broker"] {
        assert_eq!(service.send_post_request(path, "hello").await.0, 401);
    }
    for (token, expected_status) in [("s3cret", 200), ("s3cre", 401), ("", 401)] {
        assert_eq!(
            fetch_json(service.client.post(service.build_url("/v1/sanitize")).bearer_auth(token).body("a")).await.0,
            expected_status
        );
    }
    for (path, expected_status) in [("/metrics", 401), ("/healthz", 200), ("/readyz", 200)] {
        assert_eq!(service.send_get_request(path).await.0, expected_status);
    }
}

#[tokio::test]
async fn cross_origin_requests_are_refused_without_a_token() {
    let service = Service::start_http_server(&[]);
    let service_origin = service.build_url("");
    for (origin, host, expected_status) in [
        (service_origin.as_str(), service.address.as_str(), 200),
        ("https://other.example", &service.address, 403),
        ("http://rebound.example", "rebound.example", 403),
        ("null", &service.address, 403),
    ] {
        let request =
            service.client.post(service.build_url("/v1/sanitize")).header("Origin", origin).header("Host", host);
        assert_eq!(fetch_json(request.body("a")).await.0, expected_status, "{origin}");
    }
}

#[tokio::test]
async fn tls_serves_both_http_versions_and_the_health_command() {
    let directory = tempfile::tempdir().unwrap();
    let (certificate_path, key_path) = generate_certificate(&directory);
    let mut service = Service::start_http_server(&["--tls-cert", &certificate_path, "--tls-key", &key_path]);
    let create_tls_client = || {
        create_client_builder()
            .tls_certs_only([reqwest::Certificate::from_pem(&std::fs::read(&certificate_path).unwrap()).unwrap()])
    };
    for (client, expected_version) in
        [(create_tls_client(), reqwest::Version::HTTP_2), (create_tls_client().http1_only(), reqwest::Version::HTTP_11)]
    {
        let request = client.build().unwrap().post(format!("https://{}/v1/sanitize", service.address)).body("a");
        let response = request.send().await.unwrap();
        assert_eq!((response.status().as_u16(), response.version()), (200, expected_version));
    }
    assert_eq!(run_clearwell(&["health", "--listen", &service.address], "").exit_code, 0);
    service.process.send_signal(Signal::STOP);
    assert_eq!(run_clearwell(&["health", "--listen", &service.address], "").exit_code, 1);
    service.process.kill_process();
}

#[tokio::test]
async fn sighup_reloads_settings_unless_a_file_is_invalid() {
    let directory = tempfile::tempdir().unwrap();
    let pipeline_path = write_file(&directory, "custom.toml", "extends = 'text'\noperation = 'first'");
    let service = Service::start_http_server(&[
        "--pipeline",
        &pipeline_path,
        "--token-file",
        &write_file(&directory, "tokens", "old\n"),
    ]);
    let get_operation = async |token| {
        let request = service.client.post(service.build_url("/v1/sanitize")).bearer_auth(token).body("a");
        fetch_json(request).await.1["records"][0]["operation"].clone()
    };
    write_file(&directory, "custom.toml", "extends = 'txet'");
    write_file(&directory, "tokens", "# Rotated\r\nnew\r\n");
    service.process.send_signal(Signal::HUP);
    service.wait_for_log("did you mean `text`").await;
    assert_eq!((get_operation("old").await, get_operation("new").await), (json!("first"), json!(null)));
    write_file(&directory, "custom.toml", "extends = 'text'\noperation = 'second'");
    service.process.send_signal(Signal::HUP);
    wait_until("the new files are loaded", async || (get_operation("new").await == "second").then_some(())).await;
    assert_eq!(get_operation("old").await, json!(null));
}
