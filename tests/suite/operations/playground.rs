//! Tests the playground in headless Chromium. `SCREENSHOTS=DIRECTORY` saves screenshots.

use std::process::Command;

use clearwell_test_support::{Service, build_clearwell_command, run_to_completion};

const TOKEN: &str = "a-token-for-the-playground";

#[tokio::test]
async fn playground_handles_every_kind_and_executes_no_content() {
    let service = Service::start_command(build_clearwell_command(&["serve"]).env("CLEARWELL_TOKEN", TOKEN));
    assert_eq!(service.send_post_request("/playground-api/explain", "a").await.0, 401);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts/playground.py");
    let output = run_to_completion(Command::new("python3").args([script, &service.build_url("/"), TOKEN]), "");
    assert_eq!(output.exit_code, 0, "{}\n{}", output.stdout, output.stderr);
}
