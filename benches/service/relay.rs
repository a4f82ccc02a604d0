//! The baseline relay for each message broker: fetch a batch, publish it unchanged, wait for the publish
//! acknowledgements, and acknowledge the input.

use async_nats::jetstream::consumer::pull;
use futures_util::StreamExt;
use redis::cmd;

/// Equal to the batch size of `clearwell consume`.
const BATCH_SIZE: usize = 512;

pub async fn run_relay(url: &str) {
    match url.split_once("://").unwrap() {
        ("nats", _) => relay_nats(url).await,
        #[cfg(feature = "kafka")]
        ("kafka", address) => relay_kafka(address).await,
        _ => relay_redis(url).await,
    }
}

async fn relay_nats(url: &str) {
    let context = async_nats::jetstream::new(async_nats::connect(url).await.unwrap());
    context.create_stream("clean").await.unwrap();
    let config = pull::Config { durable_name: Some("relay".into()), max_ack_pending: 1 << 20, ..<_>::default() };
    let consumer = context.create_consumer_on_stream(config, "raw").await.unwrap();
    let mut batches =
        consumer.stream().max_messages_per_batch(2 * BATCH_SIZE).messages().await.unwrap().ready_chunks(BATCH_SIZE);
    while let Some(batch) = batches.next().await {
        let mut publish_acks = Vec::new();
        for message in batch.into_iter().map(Result::unwrap) {
            publish_acks.push((context.publish("clean", message.payload.clone()).await.unwrap(), message));
        }
        for (publish_ack, message) in publish_acks {
            publish_ack.await.unwrap();
            message.ack().await.unwrap();
        }
    }
}

async fn relay_redis(url: &str) {
    type StreamEntries = Vec<(String, (String, Vec<u8>))>;
    let config = redis::AsyncConnectionConfig::new().set_response_timeout(None);
    let client = redis::Client::open(url).unwrap();
    let connection = &mut client.get_multiplexed_async_connection_with_config(&config).await.unwrap();
    cmd("XGROUP").arg(("CREATE", "raw", "relay", 0)).exec_async(connection).await.unwrap();
    loop {
        let read_arguments = ("GROUP", "relay", "only", "COUNT", BATCH_SIZE, "BLOCK", 0, "STREAMS", "raw", ">");
        let ((_, entries),): ((String, StreamEntries),) =
            cmd("XREADGROUP").arg(read_arguments).query_async(connection).await.unwrap();
        let mut pipeline = redis::pipe();
        for (_, (_, item)) in &entries {
            pipeline.cmd("XADD").arg(("clean", "*", "record")).arg(&item[..]);
        }
        pipeline.exec_async(connection).await.unwrap();
        let ids: Vec<_> = entries.iter().map(|(id, _)| id).collect();
        cmd("XACK").arg(("raw", "relay", ids)).exec_async(connection).await.unwrap();
    }
}

#[cfg(feature = "kafka")]
async fn relay_kafka(address: &str) {
    use clearwell_test_support::rdkafka::consumer::{CommitMode, Consumer, StreamConsumer};
    use clearwell_test_support::rdkafka::producer::{FutureProducer, FutureRecord};
    use clearwell_test_support::rdkafka::{ClientConfig, Message};

    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", address).set("socket.nagle.disable", "true");
    let producer: FutureProducer = config.clone().set("linger.ms", "1").create().unwrap();
    config.set("group.id", "relay").set("auto.offset.reset", "earliest").set("enable.auto.commit", "false");
    let consumer: StreamConsumer = config.set("fetch.queue.backoff.ms", "10").create().unwrap();
    consumer.subscribe(&["raw"]).unwrap();
    let mut batches = consumer.stream().map(Result::unwrap).ready_chunks(BATCH_SIZE);
    while let Some(batch) = batches.next().await {
        let mut publish_acks = Vec::new();
        for message in &batch {
            // Sets a key, as `clearwell consume` does for each record.
            let key = message.offset().to_be_bytes();
            let record = FutureRecord::to("clean").key(&key).payload(message.payload().unwrap());
            publish_acks.push(producer.send_result(record).unwrap());
        }
        for publish_ack in publish_acks {
            publish_ack.await.unwrap().unwrap();
        }
        consumer.commit_consumer_state(CommitMode::Async).unwrap();
    }
}
