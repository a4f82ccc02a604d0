//! The action broker denies hosts outside the allowlist, paths outside the allowed directory, and chained commands.
#![no_main]

use std::path::{Component, Path};

use clearwell_boundary::{Answer, Broker, Policy};
use clearwell_fuzz::expand_tokens;

const DICTIONARY: &str = "https://¦vendor.example¦other.example¦notes¦../¦%2e¦。¦echo ¦$(¦&&¦é";
const POLICY: &str = r#"[workflows.w.tools]
url.args.value = { hosts = ["vendor.example"] }
path.args.value = { under = ["notes"] }
command.args.value = { commands = ["echo *"] }"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (broker, value) = (Broker::new(Policy::from_toml(POLICY).unwrap()), expand_tokens(bytes, DICTIONARY));
    let is_call_allowed = |tool: &str| {
        let call = serde_json::json!({"workflow": "w", "run": tool, "tool": tool, "args": {"value": value}});
        broker.decide_json(call.to_string().as_bytes()).decision == Answer::Allow
    };
    if is_call_allowed("url") {
        let url = url::Url::parse(&value).or_else(|_| url::Url::parse(&format!("https://{value}"))).unwrap();
        assert_eq!(url.host_str().map(|host| host.trim_end_matches('.')), Some("vendor.example"));
    }
    if is_call_allowed("path") {
        let mut path = std::env::current_dir().unwrap();
        let allowed_directory = path.join("notes");
        for component in Path::new(&value).components() {
            if component == Component::ParentDir { _ = path.pop() } else { path.push(component) }
        }
        assert!(path.starts_with(allowed_directory));
    }
    if is_call_allowed("command") && !value.contains(['\'', '"', '\\']) {
        assert!(!value.trim().contains([';', '|', '&', '`', '$', '>', '<', '\n']));
    }
});
