use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::fakes::{FakeAuditSink, FakeClock, FakePathResolver};

const POLICY: &str = r#"
[workflows.release]
approval_seconds = 60
tools.deploy.approval = true
tools.write.args.path = { under = ["notes"] }
"#;

#[derive(Default)]
struct FakeNotifier(Mutex<Vec<String>>);

impl ApprovalNotifier for FakeNotifier {
    fn notify_approver(&self, _: &Proposal, approval_id: &str) {
        self.0.lock().push(approval_id.to_owned());
    }
}

fn create_broker(dependencies: BrokerDependencies) -> Broker {
    Broker::with_dependencies(Policy::from_toml(POLICY).unwrap(), dependencies)
}

fn create_broker_with_resolver(path_resolver: FakePathResolver) -> Broker {
    create_broker(BrokerDependencies { path_resolver: Arc::new(path_resolver), ..Default::default() })
}

fn propose_deploy(broker: &Broker) -> Decision {
    broker.decide_json(br#"{"workflow":"release","tool":"deploy"}"#)
}

fn propose_write(broker: &Broker, path: &str) -> DecisionCode {
    let proposal = json!({ "workflow": "release", "tool": "write", "args": { "path": path } });
    broker.decide_json(proposal.to_string().as_bytes()).code
}

#[test]
fn grant_expires_after_approval_seconds() {
    for (elapsed_seconds, expected_code) in [(60, DecisionCode::Approved), (61, DecisionCode::ApprovalRequired)] {
        let clock = Arc::new(FakeClock::default());
        let broker = create_broker(BrokerDependencies { clock: clock.clone(), ..Default::default() });
        let approval_id = propose_deploy(&broker).approval_id.unwrap();
        assert_eq!(broker.grant_approval(&approval_id).unwrap().unwrap().expiry_timestamp, 60);

        clock.advance_seconds(elapsed_seconds);
        assert_eq!(propose_deploy(&broker).code, expected_code);
    }
}

#[test]
fn expired_request_cannot_be_granted() {
    let clock = Arc::new(FakeClock::default());
    let broker = create_broker(BrokerDependencies { clock: clock.clone(), ..Default::default() });
    let approval_id = propose_deploy(&broker).approval_id.unwrap();

    clock.advance_seconds(run_state::APPROVAL_REQUEST_TTL_SECONDS + 1);
    assert_eq!(broker.grant_approval(&approval_id).unwrap(), None);
}

#[test]
fn approver_is_notified_once_per_request() {
    let notifier = Arc::new(FakeNotifier::default());
    let broker = create_broker(BrokerDependencies { approval_notifier: Some(notifier.clone()), ..Default::default() });
    let approval_id = propose_deploy(&broker).approval_id.unwrap();
    propose_deploy(&broker);
    assert_eq!(*notifier.0.lock(), [approval_id]);
}

#[test]
fn every_decision_is_recorded_in_the_audit_sink() {
    let audit_sink = Arc::new(FakeAuditSink::default());
    let broker = create_broker(BrokerDependencies { audit_sink: Some(audit_sink.clone()), ..Default::default() });
    propose_deploy(&broker);
    broker.decide_json(b"[]");
    assert_eq!(*audit_sink.entries.lock(), ["deploy APPROVAL_REQUIRED", "[] BAD_PROPOSAL"]);
}

#[test]
fn call_is_denied_if_the_audit_sink_fails() {
    let broker = create_broker(BrokerDependencies {
        audit_sink: Some(Arc::new(FakeAuditSink { is_failing: true, ..Default::default() })),
        path_resolver: Arc::new(FakePathResolver::default()),
        ..Default::default()
    });
    assert_eq!(propose_write(&broker, "notes/a.md"), DecisionCode::StateUnavailable);
}

#[test]
fn paths_are_checked_through_the_path_resolver() {
    let symlinks = [("internal", "drafts"), ("external", "/srv"), ("cycle", "cycle")];
    let broker = create_broker_with_resolver(FakePathResolver {
        symlinks: symlinks.map(|(name, target)| (Path::new("/project/notes").join(name), target.into())).into(),
        hard_linked_files: vec!["/project/notes/linked.md".into()],
        unreadable_paths: vec!["/project/notes/unreadable".into()],
        ..Default::default()
    });
    for path in ["notes/a.md", "notes/internal/a.md", "/project/notes/a.md"] {
        assert_eq!(propose_write(&broker, path), DecisionCode::Allowed, "{path}");
    }
    for path in ["notes/external/a.md", "notes/cycle", "notes/linked.md", "notes/unreadable/a.md", "notes/../a.md"] {
        assert_eq!(propose_write(&broker, path), DecisionCode::PathNotAllowed, "{path}");
    }
}

#[test]
fn tilde_expands_to_the_home_directory_of_the_path_resolver() {
    let broker = create_broker_with_resolver(FakePathResolver::default())
        .with_protected_directory(Path::new("/home/operator/state"));
    assert_eq!(propose_write(&broker, "~/state/runs.db"), DecisionCode::Protected);
}

#[test]
fn draft_allows_a_directory_argument_without_its_parent() {
    let path_resolver = FakePathResolver { directories: vec!["notes/drafts".into()], ..Default::default() };
    let draft_toml = Arc::new(Mutex::new(String::new()));
    let shared_toml = draft_toml.clone();
    let broker = create_broker_with_resolver(path_resolver)
        .with_draft_observer(move |draft| *shared_toml.lock() = draft.to_toml());
    propose_write(&broker, "notes/drafts");
    assert!(draft_toml.lock().contains(r#"under = ["notes/drafts"]"#));
}
