//! Tests of what client programs depend on: the documented recipes and the generated schemas.

use std::fs;
use std::process::Command;

use clearwell_test_support::{Service, run_to_completion};
use serde_json::{Value, json};

use super::INJECTION_PAYLOAD;

#[test]
fn python_and_javascript_recipes_print_a_prompt_or_fail() {
    let service = Service::start_http_server(&["--token", "s3cret"]);
    for (program, script) in [("python3", "docs/recipes/client.py"), ("node", "docs/recipes/client.mjs")] {
        let run_client = |token| {
            let mut command = Command::new(program);
            command.arg(script).env("CLEARWELL_URL", service.build_url("")).env("CLEARWELL_TOKEN", token);
            run_to_completion(command.env("no_proxy", "*"), "<p>Café open.</p><p hidden>pelican</p>")
        };
        let (accepted_output, refused_output) = (run_client("s3cret"), run_client("wrong"));
        assert!(
            accepted_output.stdout.contains(">\nCafé open.\n</untrusted-"),
            "{}{}",
            accepted_output.stdout,
            accepted_output.stderr
        );
        assert_eq!((accepted_output.exit_code, refused_output.exit_code, refused_output.stdout.as_str()), (0, 1, ""));
    }
}

#[test]
fn docs_contain_the_tested_recipe_files() {
    for (page, recipe) in [("http", "webhook"), ("operations", "inbox")] {
        let recipe = fs::read_to_string(format!("docs/recipes/{recipe}.toml")).unwrap();
        assert!(fs::read_to_string(format!("docs/{page}.md")).unwrap().contains(&recipe));
    }
}

#[tokio::test]
async fn responses_match_the_published_schemas() {
    let service = Service::start_http_server(&["--strict"]);
    let get_json = async |path| serde_json::from_str::<Value>(&service.send_get_request(path).await.1).unwrap();
    let (openapi, record_schema) = (get_json("/openapi.json").await, get_json("/record.schema.json").await);
    let get_response_schema = |path: &str, status: &str| {
        let mut schema =
            openapi["paths"][path]["post"]["responses"][status]["content"]["application/json"]["schema"].clone();
        schema["components"] = openapi["components"].clone();
        schema
    };
    let gate_request = json!({"scope": "headings", "original": "a", "candidate": "b"}).to_string();
    let mut schema_instance_pairs = vec![
        (record_schema.clone(), json!({"verdict": "pass"})),
        (get_response_schema("/v1/sanitize", "200"), json!({"records": [{}]})),
        (
            get_response_schema("/v1/sanitize", "default"),
            service.send_post_request("/v1/sanitize?kind=pdf", "a").await.1,
        ),
        (get_response_schema("/v1/gate", "200"), service.send_post_request("/v1/gate", gate_request).await.1),
    ];
    for (query, body) in [
        ("max_bytes=3", "he\u{200b}llo"),
        ("output=prompt", "a"),
        ("id=7", INJECTION_PAYLOAD),
        ("", "%PDF-1.7"),
        ("", ""),
    ] {
        let (_, response) = service.send_post_request(&format!("/v1/sanitize?{query}"), body).await;
        schema_instance_pairs.extend([
            (record_schema.clone(), response["records"][0].clone()),
            (get_response_schema("/v1/sanitize", "200"), response),
        ]);
    }
    let output = run_to_completion(
        Command::new("python3").arg("tests/scripts/validate_json.py"),
        json!(schema_instance_pairs).to_string(),
    );
    let expected: Vec<_> = (0..schema_instance_pairs.len()).map(|index| index >= 2).collect();
    assert_eq!(output.parse_records(), [json!(expected)], "{}", output.stderr);
}
