//! Tests of policy decisions for single calls. The action broker only decides, so no call is executed.

use clearwell_boundary::{Broker, Policy};
use serde_json::{Value, json};

const POLICY: &str = r#"
[workflows.w.tools]
browse.args.url = { hosts = ["vendor.example", "*.cdn.example", "bücher.example", "api.example:8443"] }
write_file.args = { path = { under = ["notes"] }, content = { max_bytes = 8 } }
shell.args.command = { commands = ["xmllint --html *", "git status", "cat docs/*"] }
anything.args.command = { commands = ["*"] }
pay.args.amount = { budget = 100 }
"#;

pub fn create_action_broker(policy: &str) -> Broker {
    Broker::new(Policy::from_toml(policy).unwrap())
}

pub fn get_decision_code(broker: &Broker, tool: &str, args: Value) -> &'static str {
    let proposal = json!({ "workflow": "w", "run": "r", "tool": tool, "args": args });
    broker.decide_json(proposal.to_string().as_bytes()).code.as_str()
}

fn assert_decision_codes(tool: &str, argument: &str, values: &[&str], expected: &str) {
    for value in values {
        assert_eq!(
            get_decision_code(&create_action_broker(POLICY), tool, json!({ argument: value })),
            expected,
            "{value:?}"
        );
    }
}

#[test]
fn calls_outside_the_policy_are_denied() {
    let broker = create_action_broker(POLICY);
    for (tool, args, expected) in [
        ("write_file", json!({"path": "notes/a", "content": "hi"}), "ALLOWED"),
        ("Write_file", json!({"path": "notes/a"}), "TOOL_NOT_ALLOWED"),
        ("write_file", json!({"path": "notes/a", "Path": "b"}), "ARGUMENT_NOT_ALLOWED"),
        ("write_file", json!({"content": "hi"}), "ARGUMENT_MISSING"),
        ("write_file", json!({"path": ["notes/a", "b"]}), "WRONG_TYPE"),
        ("write_file", json!({"path": null}), "WRONG_TYPE"),
        ("write_file", json!({"path": "notes/a", "content": "ééééé"}), "TOO_LARGE"),
        ("write_file", json!({"path": "notes/a", "content": {"a": "long enough"}}), "WRONG_TYPE"),
    ] {
        assert_eq!(get_decision_code(&broker, tool, args.clone()), expected, "{args}");
    }
    assert_eq!(broker.decide_json(br#"{"workflow":"x","tool":"pay"}"#).code.as_str(), "UNKNOWN_WORKFLOW");
}

#[test]
fn ambiguous_proposal_is_denied() {
    for json in [
        r#"{"workflow":"w","tool":"pay","args":{"amount":900,"amount":1}}"#,
        r#"{"workflow":"w","tool":"shell","tool":"pay","args":{"amount":1}}"#,
        r#"{"workflow":"w","tool":"pay","args":{"amount":1},"arguments":{"amount":900}}"#,
        r#"{"workflow":"w","tool":"pay","args":{"amount":NaN}}"#,
        r#"{"workflow":"w","tool":"pay","args":{"amount":1e999}}"#,
        r#"[null,"w","r","pay",{"amount":1}]"#,
    ] {
        assert_eq!(create_action_broker(POLICY).decide_json(json.as_bytes()).code.as_str(), "BAD_PROPOSAL", "{json}");
    }
}

#[test]
fn host_rules_match_the_parsed_url() {
    let allowed_urls = [
        "https://vendor.example/a?b=c@d#e",
        "HTTP://VENDOR.Example:8080",
        "https://a.b.cdn.example/",
        "https://bücher.example/",
        "https://xn--bcher-kva.example/",
        "https://api.example:8443/",
    ];
    assert_decision_codes("browse", "url", &allowed_urls, "ALLOWED");
    let denied_urls = [
        "https://vendor.example.evil.example/",
        "https://vendor.example@evil.example/",
        "https://evil.example@vendor.example/",
        "https://vendor.example\\@evil.example/",
        "https://evil.example#@vendor.example/",
        "https://evil.example/vendor.example",
        "https://evilvendor.example/",
        "https://sub.vendor.example/",
        "https://cdn.example/",
        "https://evilcdn.example/",
        "https://api.example/",
        "https://vеndor.example/",
        "https://ｖendor.example/",
        "https://vendor。example/",
        "https://vendor%2eexample/",
        "https://vendor.exam\tple/",
        "https://vendor.example/ https://evil.example/",
        "https://vendor.example/\r\nHost: evil.example",
        "https:vendor.example",
        "//vendor.example/",
        "file://vendor.example/notes",
    ];
    assert_decision_codes("browse", "url", &denied_urls, "HOST_NOT_ALLOWED");
}

#[test]
fn command_rules_match_parsed_shell_words() {
    let allowed_commands =
        ["xmllint --html a.html", "xmllint  '--html' \"a b.html\" 'c;d.html'", "git status", "cat docs/a.md"];
    assert_decision_codes("shell", "command", &allowed_commands, "ALLOWED");
    let suffixes = [
        "a; b",
        "a && b",
        "a | b",
        "a & b",
        "a > b",
        "< a",
        "a 2>&1",
        "$(b)",
        "`b`",
        "\"$(b)\"",
        "$HOME",
        "<(b)",
        "a\nb",
        "a\rb",
        "a\\\nb",
        "*",
        "{a,b}",
        "~/a",
        "a # b",
        "'a",
        "a\u{a0}b",
        "--output b a",
        "-o",
        "",
    ];
    let command_lines = suffixes.map(|suffix| format!("xmllint --html {suffix}"));
    assert_decision_codes("shell", "command", &command_lines.each_ref().map(String::as_str), "COMMAND_NOT_ALLOWED");
    let unmatched_commands =
        ["A=1 git status", "./git status", "GIT status", "git status -v", "cat docs/../key", "cat docs/a key"];
    assert_decision_codes("shell", "command", &unmatched_commands, "COMMAND_NOT_ALLOWED");
    assert_decision_codes("shell", "command", &["xmllint --html https://evil.example/"], "HOST_NOT_ALLOWED");
}

#[test]
fn operator_commands_are_always_protected() {
    assert_decision_codes("anything", "command", &["clearwell run page.html", "echo audit"], "ALLOWED");
    let command_lines =
        ["clearwell approve 1", "/opt/clearwell audit list", "env clear'well' explain a", "sh 'clearwell audit'"];
    assert_decision_codes("anything", "command", &command_lines, "PROTECTED");
}

#[test]
fn budget_rejects_invalid_amounts_and_has_no_rounding_error() {
    let broker = create_action_broker(POLICY);
    let propose_payment = |amount: Value| get_decision_code(&broker, "pay", json!({ "amount": amount }));
    for amount in [json!(-5), json!(-1e-9), json!("5"), json!("NaN"), json!(null), json!([1]), json!(true)] {
        assert_eq!(propose_payment(amount.clone()), "BAD_AMOUNT", "{amount}");
    }
    for amount in [json!(100.01), json!(1e308), json!(u64::MAX)] {
        assert_eq!(propose_payment(amount), "BUDGET_EXCEEDED");
    }
    assert!((0..1000).all(|_| propose_payment(json!(0.1)) == "ALLOWED"));
    assert_eq!(propose_payment(json!(1e-12)), "BUDGET_EXCEEDED");
}

#[test]
fn threads_share_one_budget() {
    let broker = create_action_broker(POLICY);
    let count_allowed_payments =
        || (0..50).filter(|_| get_decision_code(&broker, "pay", json!({ "amount": 1 })) == "ALLOWED").count();
    let allowed_counts = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(count_allowed_payments)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(allowed_counts.iter().sum::<usize>(), 100);
}

#[test]
fn call_and_denial_limits_are_enforced() {
    let broker = create_action_broker(
        "[workflows.w]\nmax_denials = 3\nmax_calls = 2\ntools = { a = { max_calls = 1 }, b = {} }",
    );
    let codes = ["a", "a", "b", "b", "c", "b"].map(|tool| get_decision_code(&broker, tool, json!({})));
    assert_eq!(codes, ["ALLOWED", "CALLS_EXCEEDED", "ALLOWED", "CALLS_EXCEEDED", "TOOL_NOT_ALLOWED", "RUN_ENDED"]);
    assert_eq!(broker.decide_json(br#"{"workflow":"w","run":"other","tool":"a"}"#).code.as_str(), "ALLOWED");
}

#[test]
fn invalid_rule_is_refused_with_its_line_number() {
    for rule in
        ["{}", "{ host = [] }", "{ hosts = ['https://a.example'] }", "{ budget = nan }", "{ commands = ['a | b'] }"]
    {
        assert_eq!(Policy::from_toml(&format!("[workflows.w.tools]\nt.args.a = {rule}")).unwrap_err().line, Some(2));
    }
}
