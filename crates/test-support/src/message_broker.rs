//! Starts real message brokers and accesses each through its standard client library.

use std::process::{Command, Stdio};

use async_nats::jetstream::consumer::pull::OrderedConfig;
use async_nats::jetstream::{self};
use futures_util::StreamExt;
use redis::cmd;
use serde_json::Value;
use tempfile::TempDir;

use crate::command::build_clearwell_command;
use crate::directory::path_to_str;
use crate::service::{ChildProcess, Service, find_free_port, wait_until};

/// The protocol of a message broker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// NATS JetStream.
    Nats,
    /// Redis Streams.
    Redis,
    /// Kafka: librdkafka's mock cluster, or the tansu binary that the `TANSU` environment variable names.
    #[cfg(feature = "kafka")]
    Kafka,
}

/// A message broker server on a loopback port. Stopped on drop.
pub struct MessageBroker {
    /// The protocol that the server implements.
    pub protocol: Protocol,
    /// The listening socket address.
    pub address: String,
    /// The server process. `None` if it is stopped, or for the in-process Kafka mock cluster.
    pub server: Option<ChildProcess>,
    arguments: Vec<String>,
    directory: TempDir,
    #[cfg(feature = "kafka")]
    _cluster: Option<kafka::Cluster>,
}

impl MessageBroker {
    /// Starts a server with its default configuration.
    pub async fn start_server(protocol: Protocol) -> Self {
        Self::start_server_with_arguments(protocol, &[]).await
    }

    /// Starts a server with additional `arguments`, in which `PORT` is replaced by its port.
    pub async fn start_server_with_arguments(protocol: Protocol, arguments: &[&str]) -> Self {
        let port = find_free_port().to_string();
        let mut broker = Self {
            protocol,
            address: format!("127.0.0.1:{port}"),
            server: None,
            arguments: arguments.iter().map(|argument| argument.replace("PORT", &port)).collect(),
            directory: tempfile::tempdir().unwrap(),
            #[cfg(feature = "kafka")]
            _cluster: None,
        };
        #[cfg(feature = "kafka")]
        if protocol == Protocol::Kafka && !is_tansu() {
            let cluster = kafka::create_mock_cluster();
            (broker.address, broker._cluster) = (cluster.bootstrap_servers(), Some(cluster));
            return broker;
        }
        broker.restart_server().await;
        broker
    }

    /// Kills the server if it is running, and starts it with the same port and data directory.
    pub async fn restart_server(&mut self) {
        self.server = None;
        let (directory, port) = (path_to_str(self.directory.path()), self.address.rsplit(':').next().unwrap());
        #[cfg(feature = "kafka")]
        let (tansu_path, url) = (std::env::var("TANSU").unwrap_or_default(), format!("tcp://{}", self.address));
        let command_line: &[&str] = match self.protocol {
            Protocol::Nats => &["nats-server", "-a", "127.0.0.1", "-p", port, "-js", "-sd", directory],
            Protocol::Redis => &[
                "redis-server",
                "--bind",
                "127.0.0.1",
                "--port",
                port,
                "--dir",
                directory,
                "--save",
                "",
                "--appendonly",
                "yes",
            ],
            #[cfg(feature = "kafka")]
            Protocol::Kafka => &[
                &tansu_path,
                "broker",
                "--listener-url",
                &url,
                "--advertised-listener-url",
                &url,
                "--storage-engine",
                "memory://tansu/",
            ],
        };
        let mut command = Command::new(command_line[0]);
        command.args(&command_line[1..]).args(&self.arguments).stdout(Stdio::null()).stderr(Stdio::null());
        self.server = Some(ChildProcess::spawn_command(&mut command));
        wait_until("the message broker accepts connections", async || {
            tokio::net::TcpStream::connect(&self.address).await.ok()
        })
        .await;
    }

    /// Returns the URL to pass to `--broker`.
    pub fn get_url(&self) -> String {
        format!("{:?}://{}", self.protocol, self.address).to_lowercase()
    }

    /// Starts a consumer that reads from `raw` and publishes to `clean`.
    pub fn start_consumer(&self, arguments: &[&str]) -> Service {
        let mut command =
            build_clearwell_command(&["consume", "--broker", &self.get_url(), "--from", "raw", "--to", "clean"]);
        #[cfg(feature = "kafka")]
        if self.protocol == Protocol::Kafka && is_tansu() {
            command.arg("--kafka-option=batch.num.messages=1");
        }
        Service::start_command(command.args(arguments))
    }

    /// Connects a JetStream client, retrying until the server accepts it.
    pub async fn connect_nats(&self) -> jetstream::Context {
        jetstream::new(
            wait_until("NATS accepts connections", async || async_nats::connect(&self.address).await.ok()).await,
        )
    }

    /// Connects a Redis client, retrying until the server has loaded its data.
    pub async fn connect_redis(&self) -> redis::aio::MultiplexedConnection {
        let (client, config) = (redis::Client::open(self.get_url()).unwrap(), redis::AsyncConnectionConfig::new());
        let config = config.set_response_timeout(None);
        wait_until("Redis has loaded its data", async || {
            let mut connection = client.get_multiplexed_async_connection_with_config(&config).await.ok()?;
            cmd("DBSIZE").exec_async(&mut connection).await.ok().map(|()| connection)
        })
        .await
    }

    /// Publishes `messages` to `raw`.
    pub async fn publish_messages(&self, messages: &[impl AsRef<[u8]>]) {
        match self.protocol {
            Protocol::Nats => {
                let context = self.connect_nats().await;
                context.get_or_create_stream("raw").await.unwrap();
                for messages in messages.chunks(1000) {
                    let mut acks = Vec::new();
                    for message in messages {
                        acks.push(context.publish("raw", message.as_ref().to_vec().into()).await.unwrap());
                    }
                    for ack in acks {
                        ack.await.unwrap();
                    }
                }
            }
            Protocol::Redis => {
                let mut pipeline = redis::pipe();
                for message in messages {
                    pipeline.cmd("XADD").arg(("raw", "*", "item")).arg(message.as_ref());
                }
                pipeline.exec_async(&mut self.connect_redis().await).await.unwrap();
            }
            #[cfg(feature = "kafka")]
            Protocol::Kafka => kafka::publish_messages(&self.address, messages).await,
        }
    }

    /// Returns the number of messages in `queue`.
    pub async fn count_messages(&self, queue: &str) -> usize {
        match self.protocol {
            Protocol::Nats => self
                .connect_nats()
                .await
                .get_stream(queue)
                .await
                .map_or(0, |stream| stream.cached_info().state.messages as usize),
            Protocol::Redis => cmd("XLEN").arg(queue).query_async(&mut self.connect_redis().await).await.unwrap(),
            #[cfg(feature = "kafka")]
            Protocol::Kafka => kafka::get_partition_lengths(&kafka::create_consumer(&self.address), queue).iter().sum(),
        }
    }

    /// Waits until `queue` contains at least `min_count` records, and returns all of them.
    pub async fn wait_for_records(&self, queue: &str, min_count: usize) -> Vec<Value> {
        let poll_count = async || Some(self.count_messages(queue).await).filter(|&count| count >= min_count);
        let count = wait_until(&format!("{queue} contains at least {min_count} records"), poll_count).await;
        let messages: Vec<Vec<u8>> = match self.protocol {
            _ if count == 0 => Vec::new(),
            Protocol::Nats => {
                let stream = self.connect_nats().await.get_stream(queue).await.unwrap();
                let messages =
                    stream.create_consumer(OrderedConfig::default()).await.unwrap().messages().await.unwrap();
                messages.take(count).map(|message| message.unwrap().payload.to_vec()).collect().await
            }
            Protocol::Redis => {
                let entries: Vec<(String, (String, Vec<u8>))> =
                    cmd("XRANGE").arg((queue, "-", "+")).query_async(&mut self.connect_redis().await).await.unwrap();
                assert!(entries.iter().all(|(_, (field, _))| field == "record"));
                entries.into_iter().map(|(_, (_, record))| record).collect()
            }
            #[cfg(feature = "kafka")]
            Protocol::Kafka => kafka::read_messages(&self.address, queue),
        };
        messages.iter().map(|message| serde_json::from_slice(message).unwrap()).collect()
    }
}

/// The in-memory engine of tansu 0.6 counts a batch as one message, and skips the remainder of a batch when a read
/// starts inside it. Tests against tansu therefore use a batch size of 1.
#[cfg(feature = "kafka")]
fn is_tansu() -> bool {
    std::env::var_os("TANSU").is_some()
}

#[cfg(feature = "kafka")]
mod kafka {
    use rdkafka::consumer::{BaseConsumer, Consumer};
    use rdkafka::producer::{DefaultProducerContext, FutureProducer, FutureRecord};
    use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

    use super::is_tansu;
    use crate::service::TEST_TIMEOUT;

    pub type Cluster = rdkafka::mocking::MockCluster<'static, DefaultProducerContext>;

    /// The mock cluster cannot create topics on demand, and retains only the last 5 MB of each partition.
    pub fn create_mock_cluster() -> Cluster {
        let cluster = Cluster::new(1).unwrap();
        for (topic, partition_count) in [("raw", 8), ("clean", 32), ("clean-held", 4)] {
            cluster.create_topic(topic, partition_count, 1).unwrap();
        }
        cluster
    }

    pub async fn publish_messages(address: &str, messages: &[impl AsRef<[u8]>]) {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", address).set("message.max.bytes", "20000000");
        config.extend(is_tansu().then(|| ("batch.num.messages".into(), "1".into())));
        let producer: FutureProducer = config.set("sticky.partitioning.linger.ms", "0").create().unwrap();
        for messages in messages.chunks(10_000) {
            let send_message =
                |message| producer.send_result(FutureRecord::<(), [u8]>::to("raw").payload(message)).unwrap();
            for ack in messages.iter().map(AsRef::as_ref).map(send_message).collect::<Vec<_>>() {
                ack.await.unwrap().unwrap();
            }
        }
    }

    pub fn create_consumer(address: &str) -> BaseConsumer {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", address).set("group.id", "reader").set("enable.auto.commit", "false");
        config.create().unwrap()
    }

    pub fn get_partition_lengths(consumer: &BaseConsumer, topic: &str) -> Vec<usize> {
        let partition_count =
            consumer.fetch_metadata(Some(topic), TEST_TIMEOUT).unwrap().topics()[0].partitions().len();
        (0..partition_count as i32)
            .map(|index| consumer.fetch_watermarks(topic, index, TEST_TIMEOUT).unwrap().1 as usize)
            .collect()
    }

    pub fn read_messages(address: &str, topic: &str) -> Vec<Vec<u8>> {
        let consumer = create_consumer(address);
        let partition_lengths = get_partition_lengths(&consumer, topic);
        let mut partitions = TopicPartitionList::new();
        for index in 0..partition_lengths.len() {
            partitions.add_partition_offset(topic, index as i32, Offset::Offset(0)).unwrap();
        }
        consumer.assign(&partitions).unwrap();
        (0..partition_lengths.iter().sum())
            .map(|_| consumer.poll(TEST_TIMEOUT).unwrap().unwrap().payload().unwrap().to_vec())
            .collect()
    }
}
