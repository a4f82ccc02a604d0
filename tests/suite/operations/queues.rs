//! Tests of `clearwell consume` on each message broker.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use clearwell_test_support::{
    MessageBroker, Protocol, Service, build_clearwell_command, generate_certificate, path_to_str, run_clearwell,
    wait_until, write_file,
};
use futures_util::StreamExt;
use redis::cmd;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::INJECTION_PAYLOAD;

macro_rules! test_on_each_message_broker {
    ($($(#[$attribute:meta])* $test:ident),*) => {$(
        mod $test {
            use super::{MessageBroker, Protocol};

            #[tokio::test]
            $(#[$attribute])*
            async fn nats() {
                super::$test(MessageBroker::start_server(Protocol::Nats).await).await;
            }

            #[tokio::test]
            $(#[$attribute])*
            async fn redis() {
                super::$test(MessageBroker::start_server(Protocol::Redis).await).await;
            }

            #[cfg(feature = "kafka")]
            #[tokio::test]
            $(#[$attribute])*
            async fn kafka() {
                super::$test(MessageBroker::start_server(Protocol::Kafka).await).await;
            }
        }
    )*};
}

test_on_each_message_broker!(
    records_are_routed_by_verdict_and_can_be_released,
    raw_bodies_become_prompts_with_distinct_keys,
    no_message_is_lost_when_processes_are_killed,
    #[ignore = "load test; see docs/operations.md"]
    load_of_100_000_messages_is_delivered_despite_kills
);

fn format_item(id: impl ToString, content: &str) -> String {
    json!({"id": id.to_string(), "content": content}).to_string()
}

fn index_by_id(records: Vec<Value>) -> BTreeMap<String, Value> {
    records.into_iter().map(|record| (record["id"].as_str().unwrap().to_owned(), record)).collect()
}

async fn records_are_routed_by_verdict_and_can_be_released(broker: MessageBroker) {
    let mut consumer = broker.start_consumer(&["--strict", "--log-level", "debug"]);
    consumer.wait_for_ready_status(200).await;
    let valid_item = json!({"id": "valid", "content": "he\u{200b}llo", "meta": {"job": 7}}).to_string();
    broker
        .publish_messages(&[
            "pelican {".to_owned(),
            format_item("suspect", INJECTION_PAYLOAD),
            format_item("blank", " "),
            valid_item,
        ])
        .await;

    let (delivered_records, held_records) = (
        index_by_id(broker.wait_for_records("clean", 2).await),
        index_by_id(broker.wait_for_records("clean-held", 2).await),
    );
    assert_eq!(
        (&delivered_records["valid"]["text"], &delivered_records["valid"]["meta"]),
        (&json!("hello"), &json!({"job": 7}))
    );
    assert_eq!(
        (&delivered_records["blank"]["verdict"], &held_records["suspect"]["verdict"]),
        (&json!("filtered"), &json!("quarantine"))
    );
    let (id, malformed_record) = held_records.first_key_value().unwrap();
    assert!(id.starts_with("raw:") && malformed_record["error_code"] == "BAD_ITEM");
    assert!(!format!("{held_records:?}{}", consumer.read_log()).contains("pelican"));

    let (state_directory, reference) =
        (consumer.get_state_directory(), held_records["suspect"]["artifact_ref"].as_str().unwrap());
    let release_output = run_clearwell(
        &[
            "audit",
            "release",
            reference,
            "--state",
            path_to_str(&state_directory),
            "--broker",
            &broker.get_url(),
            "--to",
            "clean",
        ],
        "",
    );
    assert_eq!((release_output.exit_code, release_output.stdout.as_str()), (0, ""), "{}", release_output.stderr);
    let released_record = &index_by_id(broker.wait_for_records("clean", 3).await)["suspect"];
    assert!(
        released_record["text"] == INJECTION_PAYLOAD
            && released_record["labels"].as_array().unwrap().contains(&json!("released"))
    );

    // Messages acknowledged before a graceful shutdown are not redelivered.
    consumer.process.send_signal(Signal::TERM);
    assert_eq!(consumer.process.wait_for_exit_code().await, Some(0));
    broker.publish_messages(&[format_item("later", "hello")]).await;
    let next_consumer = broker.start_consumer(&[]);
    broker.wait_for_records("clean", 4).await;
    wait_until("the queue lag is 0", async || {
        (next_consumer.sum_metric("clearwell_queue_lag").await == 0.0).then_some(())
    })
    .await;
    assert_eq!((broker.count_messages("clean").await, broker.count_messages("clean-held").await), (4, 2));
}

async fn raw_bodies_become_prompts_with_distinct_keys(broker: MessageBroker) {
    let consumer = broker.start_consumer(&["--kind", "text", "--output", "prompt", "--operation", "summarize"]);
    consumer.wait_for_ready_status(200).await;
    broker.publish_messages(&["ok", "ok"]).await;
    let records = broker.wait_for_records("clean", 2).await;
    assert_ne!(records[0]["key"], records[1]["key"]);
    assert!(records[0]["prompt"].as_str().unwrap().contains("allowed=summarize>\nok\n</untrusted-"));
    assert_eq!(records[0].get("text"), None);
}

async fn no_message_is_lost_when_processes_are_killed(broker: MessageBroker) {
    assert_delivery_despite_kills(broker, 6_000).await;
}

async fn load_of_100_000_messages_is_delivered_despite_kills(broker: MessageBroker) {
    assert_delivery_despite_kills(broker, 100_000).await;
}

/// Publishes `message_count` messages in four rounds. Each round kills a consumer or the message broker as soon as its
/// first records are published.
async fn assert_delivery_despite_kills(mut broker: MessageBroker, message_count: usize) {
    let state_directories = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let start_consumer = |broker: &MessageBroker, index: usize| {
        broker.start_consumer(&["--strict", "--state", path_to_str(state_directories[index].path())])
    };
    let mut consumers = [start_consumer(&broker, 0), start_consumer(&broker, 1)];
    consumers[0].wait_for_ready_status(200).await;
    let build_content = |id: usize| {
        if id.is_multiple_of(100) { format!("{INJECTION_PAYLOAD} {id}") } else { format!("Line {id}. ").repeat(5) }
    };
    let items: Vec<_> = (0..message_count).map(|id| format_item(id, &build_content(id))).collect();
    let (start_time, mut interrupted_count) = (Instant::now(), 0);
    for (round_index, items) in items.chunks(message_count / 4).enumerate() {
        // Suspending the consumers builds a backlog of the whole round, so that they are busy when a process is killed.
        consumers.iter().for_each(|consumer| consumer.process.send_signal(Signal::STOP));
        broker.publish_messages(items).await;
        let initial_count = broker.count_messages("clean").await;
        consumers.iter().for_each(|consumer| consumer.process.send_signal(Signal::CONT));
        wait_until("new records are published", async || {
            (broker.count_messages("clean").await > initial_count).then_some(())
        })
        .await;
        if round_index == 1 && matches!(broker.protocol, Protocol::Nats | Protocol::Redis) {
            broker.restart_server().await;
        } else {
            consumers[round_index % 2].process.kill_process();
            consumers[round_index % 2] = start_consumer(&broker, round_index % 2);
        }
        interrupted_count +=
            usize::from(broker.count_messages("clean").await < (round_index + 1) * items.len() * 99 / 100);
    }
    let mut previous_count = 0;
    let (delivered_records, held_records) = wait_until("every input has a record", async || {
        let record_count = broker.count_messages("clean").await + broker.count_messages("clean-held").await;
        if record_count < message_count || std::mem::replace(&mut previous_count, record_count) == record_count {
            return None;
        }
        let (delivered_records, held_records) =
            (broker.wait_for_records("clean", 0).await, broker.wait_for_records("clean-held", 0).await);
        let ids: HashSet<_> = delivered_records.iter().chain(&held_records).map(|record| &record["id"]).collect();
        (ids.len() == message_count).then_some((delivered_records, held_records))
    })
    .await;
    let keys: HashSet<_> = delivered_records.iter().chain(&held_records).map(|record| &record["key"]).collect();
    assert_eq!(keys.len(), message_count, "a duplicate must have the same key as its original");
    let parse_id = |record: &Value| record["id"].as_str().unwrap().parse::<usize>().unwrap();
    assert!(
        delivered_records
            .iter()
            .all(|record| record["text"].as_str().unwrap().trim() == build_content(parse_id(record)).trim())
    );
    assert!(held_records.iter().all(|record| record["verdict"] == "quarantine" && parse_id(record) % 100 == 0));
    let audit_entries = state_directories.iter().flat_map(|state_directory| {
        run_clearwell(&["audit", "list", "--json", "--state", path_to_str(state_directory.path())], "").parse_records()
    });
    let stored_references: HashSet<_> = audit_entries.map(|entry| entry["artifact_ref"].clone()).collect();
    assert!(
        held_records.iter().all(|record| stored_references.contains(&record["artifact_ref"])),
        "an original is missing from the audit store"
    );
    let (duplicate_count, elapsed_time) =
        (delivered_records.len() + held_records.len() - message_count, start_time.elapsed());
    println!(
        "{:?}: {message_count} of {message_count}, {duplicate_count} duplicates, {interrupted_count} of 4 kills with pending messages, {elapsed_time:.1?}",
        broker.protocol
    );
}

/// Simulates a consumer that receives the first message `delivery_count` times and crashes without acknowledging it.
async fn abandon_first_message(broker: &MessageBroker, delivery_count: usize) {
    if broker.protocol == Protocol::Redis {
        let mut redis_connection = broker.connect_redis().await;
        let reply: ((String, ((String, redis::Value),)),) = cmd("XREADGROUP")
            .arg(("GROUP", "clearwell", "crashed", "COUNT", 1, "STREAMS", "raw", ">"))
            .query_async(&mut redis_connection)
            .await
            .unwrap();
        let claim_arguments = ("raw", "clearwell", "crashed", 0, reply.0.1.0.0, "RETRYCOUNT", delivery_count);
        return cmd("XCLAIM").arg(claim_arguments).exec_async(&mut redis_connection).await.unwrap();
    }
    let consumer: async_nats::jetstream::consumer::PullConsumer =
        broker.connect_nats().await.get_consumer_from_stream("clearwell", "raw").await.unwrap();
    for delivery_number in 1..=delivery_count {
        let message = consumer.batch().max_messages(1).messages().await.unwrap().next().await.unwrap().unwrap();
        if delivery_number < delivery_count {
            message.double_ack_with(async_nats::jetstream::AckKind::Nak(None)).await.unwrap();
        }
    }
}

#[tokio::test]
async fn abandoned_messages_are_reclaimed_up_to_max_deliveries() {
    let check_protocol = async |protocol| {
        let broker = MessageBroker::start_server(protocol).await;
        let mut first_consumer = broker.start_consumer(&[]);
        first_consumer.wait_for_ready_status(200).await;
        first_consumer.process.send_signal(Signal::TERM);
        first_consumer.process.wait_for_exit_code().await;
        for (id, delivery_count) in [("below-limit", 1), ("at-limit", 4)] {
            broker.publish_messages(&[format_item(id, "hello")]).await;
            abandon_first_message(&broker, delivery_count).await;
        }
        let (_consumer, start_time) = (broker.start_consumer(&["--max-deliveries", "4"]), Instant::now());
        assert_eq!(broker.wait_for_records("clean", 1).await[0]["id"], "below-limit");
        println!("{protocol:?}: reclaimed after {:.1?}", start_time.elapsed());
        let held_record = &broker.wait_for_records("clean-held", 1).await[0];
        assert!(
            held_record["id"] == "at-limit"
                && held_record["error_code"] == "TOO_MANY_DELIVERIES"
                && held_record["artifact_ref"].is_string()
        );
    };
    tokio::join!(check_protocol(Protocol::Nats), check_protocol(Protocol::Redis));
}

#[tokio::test]
async fn poison_message_is_held_and_adjacent_messages_are_delivered() {
    let (broker, state_directory) = (MessageBroker::start_server(Protocol::Redis).await, tempfile::tempdir().unwrap());
    let slow_content = "Ünïcödé takes the slow path. ".repeat(400_000);
    broker
        .publish_messages(&[
            format_item("before", "hello"),
            format_item("poison", &slow_content),
            format_item("after", "hello"),
        ])
        .await;
    let mut redis_connection = broker.connect_redis().await;
    cmd("XGROUP").arg(("CREATE", "raw", "clearwell", 0)).exec_async(&mut redis_connection).await.unwrap();
    cmd("XREADGROUP")
        .arg(("GROUP", "clearwell", "crashed", "STREAMS", "raw", ">"))
        .exec_async(&mut redis_connection)
        .await
        .unwrap();
    // Sets the idle time of pending messages, so that the test need not wait for the claim timeout.
    let mut expire_pending_messages = async || {
        let pending_messages: Vec<(String, String, u64, u64)> =
            cmd("XPENDING").arg(("raw", "clearwell", "-", "+", 9)).query_async(&mut redis_connection).await.unwrap();
        let ids: Vec<_> = pending_messages.into_iter().map(|(id, ..)| id).collect();
        cmd("XCLAIM")
            .arg(("raw", "clearwell", "crashed", 0, ids, "IDLE", 60_000, "JUSTID"))
            .exec_async(&mut redis_connection)
            .await
            .unwrap();
    };
    let message_digest = {
        use sha2::Digest;
        let stream_entries: Vec<(String, redis::Value)> =
            cmd("XRANGE").arg(("raw", "-", "+")).query_async(&mut broker.connect_redis().await).await.unwrap();
        sha2::Sha256::digest(format!("clearwell {} {}", stream_entries[1].0, format_item("poison", &slow_content)))
            .to_vec()
    };
    let count_attempts = || {
        let files = std::fs::read_dir(state_directory.path().join("attempts")).into_iter().flatten().flatten();
        files
            .filter(|file| std::fs::read(file.path()).is_ok_and(|stored_digest| stored_digest == message_digest))
            .count()
    };
    for attempt_number in 1..=2 {
        expire_pending_messages().await;
        let _consumer = broker.start_consumer(&["--state", path_to_str(state_directory.path())]);
        wait_until("the poison message is being sanitized", async || {
            (count_attempts() == attempt_number).then_some(())
        })
        .await;
    }
    expire_pending_messages().await;
    let _last_consumer = broker.start_consumer(&["--state", path_to_str(state_directory.path())]);
    let held_records = broker.wait_for_records("clean-held", 1).await;
    assert_eq!(
        (held_records.len(), &held_records[0]["id"], &held_records[0]["error_code"]),
        (1, &json!("poison"), &json!("TOO_MANY_DELIVERIES"))
    );
    wait_until("both adjacent messages are published", async || {
        (index_by_id(broker.wait_for_records("clean", 2).await).len() == 2).then_some(())
    })
    .await;
}

/// Publishes a message of `byte_count` bytes. Its quotes are escaped in JSON, so its record exceeds the size limit.
async fn assert_oversized_record_is_held(broker: MessageBroker, byte_count: usize) {
    let consumer = broker.start_consumer(&["--kind", "text", "--max-bytes", "5000000"]);
    let large_text = "\"a\" ".repeat(byte_count / 4);
    broker.publish_messages(&[large_text.as_str(), "small"]).await;
    assert_eq!(broker.wait_for_records("clean", 1).await[0]["text"], "small");
    let held_record = &broker.wait_for_records("clean-held", 1).await[0];
    assert_eq!(held_record["error_code"], "RECORD_TOO_LARGE");
    let reference = held_record["artifact_ref"].as_str().unwrap();
    let released_records =
        run_clearwell(&["audit", "release", reference, "--state", path_to_str(&consumer.get_state_directory())], "")
            .parse_records();
    assert_eq!(released_records[0]["text"].as_str().unwrap().trim(), large_text.trim());
}

#[tokio::test]
async fn record_exceeding_nats_server_or_stream_limit_is_held() {
    assert_oversized_record_is_held(MessageBroker::start_server(Protocol::Nats).await, 900_000).await;
    let broker = MessageBroker::start_server(Protocol::Nats).await;
    let stream_config =
        async_nats::jetstream::stream::Config { name: "clean".into(), max_message_size: 2000, ..<_>::default() };
    broker.connect_nats().await.create_stream(stream_config).await.unwrap();
    assert_oversized_record_is_held(broker, 4000).await;
}

#[cfg(feature = "kafka")]
#[tokio::test]
async fn record_exceeding_kafka_limit_is_held() {
    assert_oversized_record_is_held(MessageBroker::start_server(Protocol::Kafka).await, 900_000).await;
}

#[tokio::test]
async fn oversized_and_malformed_entries_do_not_block_the_queue() {
    let broker = MessageBroker::start_server(Protocol::Redis).await;
    cmd("XADD").arg(("raw", "*", "other", "pelican")).exec_async(&mut broker.connect_redis().await).await.unwrap();
    broker
        .publish_messages(&[format_item("oversized", &"a".repeat((16 << 20) + 1)), format_item("valid", "hello")])
        .await;
    let _consumer = broker.start_consumer(&[]);
    assert_eq!(broker.wait_for_records("clean", 1).await[0]["id"], "valid");
    let error_codes: Vec<_> =
        broker.wait_for_records("clean-held", 2).await.iter().map(|record| record["error_code"].clone()).collect();
    assert_eq!(error_codes, ["BAD_ITEM", "TOO_LARGE"]);
}

#[tokio::test]
async fn no_message_is_acknowledged_while_publishing_fails() {
    let broker = MessageBroker::start_server(Protocol::Redis).await;
    cmd("SET").arg(("clean", "no stream")).exec_async(&mut broker.connect_redis().await).await.unwrap();
    broker.publish_messages(&[format_item(1, "hello")]).await;
    let consumer = broker.start_consumer(&[]);
    consumer.wait_for_log("retrying").await;
    consumer.wait_for_ready_status(503).await;
    assert_eq!(consumer.sum_metric("clearwell_queue_acknowledged_total").await, 0.0);
    wait_until("the queue lag is 1", async || (consumer.sum_metric("clearwell_queue_lag").await == 1.0).then_some(()))
        .await;
    cmd("DEL").arg("clean").exec_async(&mut broker.connect_redis().await).await.unwrap();
    assert_eq!(broker.wait_for_records("clean", 1).await[0]["text"], "hello");
    consumer.wait_for_ready_status(200).await;
}

#[tokio::test]
async fn consumer_retries_until_the_message_broker_is_available() {
    for protocol in [Protocol::Nats, Protocol::Redis] {
        let mut broker = MessageBroker::start_server(protocol).await;
        broker.server = None;
        let consumer = broker.start_consumer(&[]);
        consumer.wait_for_log("retrying").await;
        assert_eq!(
            (consumer.send_get_request("/healthz").await.0, consumer.send_get_request("/readyz").await.0),
            (200, 503)
        );
        assert_eq!(consumer.send_post_request("/v1/sanitize", "hello").await.0, 404);
        broker.restart_server().await;
        consumer.wait_for_ready_status(200).await;
        broker.server = None;
        consumer.wait_for_ready_status(503).await;
        assert_eq!(consumer.sum_metric("clearwell_ready").await, 0.0);
    }
}

#[tokio::test]
async fn consumer_authenticates_with_passwords_and_client_certificates() {
    let directory = tempfile::tempdir().unwrap();
    let (certificate_path, key_path) = generate_certificate(&directory);
    let password_path = write_file(&directory, "password", "\u{feff}s3cret pelican\r\n");
    let nats_arguments = [
        "--user",
        "ann",
        "--pass",
        "s3cret pelican",
        "--tlsverify",
        "--tlscert",
        &certificate_path,
        "--tlskey",
        &key_path,
        "--tlscacert",
        &certificate_path,
    ];
    let redis_arguments = [
        "--port",
        "0",
        "--tls-port",
        "PORT",
        "--requirepass",
        "s3cret pelican",
        "--tls-cert-file",
        &certificate_path,
        "--tls-key-file",
        &key_path,
        "--tls-ca-cert-file",
        &certificate_path,
    ];
    for (protocol, arguments, url_prefix) in
        [(Protocol::Nats, &nats_arguments[..], "nats+tls://ann"), (Protocol::Redis, &redis_arguments, "rediss://")]
    {
        let broker = MessageBroker::start_server_with_arguments(protocol, arguments).await;
        let start_consumer = |password: &str, extra_arguments: &[&str]| {
            let mut command = build_clearwell_command(&[
                "consume",
                "--from",
                "raw",
                "--to",
                "clean",
                "--broker-cert",
                &certificate_path,
                "--broker-key",
                &key_path,
            ]);
            Service::start_command(
                command
                    .args(extra_arguments)
                    .env("CLEARWELL_BROKER", format!("{url_prefix}:{password}@{}", broker.address)),
            )
        };
        start_consumer("s3cret%20pelican", &["--broker-ca", &certificate_path]).wait_for_ready_status(200).await;
        start_consumer("", &["--broker-ca", &certificate_path, "--broker-password-file", &password_path])
            .wait_for_ready_status(200)
            .await;
        for refused_consumer in [
            start_consumer("wrong-pelican", &["--broker-ca", &certificate_path]),
            start_consumer("s3cret%20pelican", &[]),
        ] {
            refused_consumer.wait_for_log("retrying").await;
            assert!(
                refused_consumer.send_get_request("/readyz").await.0 == 503
                    && !refused_consumer.read_log().contains("pelican")
            );
        }
    }
}

#[tokio::test]
async fn consumer_may_not_read_its_own_output() {
    let broker = MessageBroker::start_server(Protocol::Nats).await;
    for (input_queue, output_queue) in [("a", "a"), ("a-held", "a"), ("news.>", "news.clean"), ("a", "b.*")] {
        assert_eq!(
            run_clearwell(&["consume", "--broker", &broker.get_url(), "--from", input_queue, "--to", output_queue], "")
                .exit_code,
            2
        );
    }
}
