//! NATS JetStream. A queue name is a subject, and a consumer group is a durable pull consumer.

use std::error::Error;

use anyhow::{Context as _, bail, ensure};
use async_nats::jetstream::consumer::pull::{BatchConfig, Config};
use async_nats::jetstream::consumer::{AckPolicy, PullConsumer};
use async_nats::jetstream::context::{GetStreamByNameErrorKind, PublishError, PublishErrorKind};
use async_nats::jetstream::{self, Context, ErrorCode, stream};
use async_nats::{Client, ConnectOptions, ServerAddr, StatusCode, Subject, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};

use super::address::MessageBrokerAddress;
use super::limits::{ACK_TIMEOUT, MAX_BATCH_BYTES, MAX_BATCH_MESSAGES, POLL_TIMEOUT, REQUEST_TIMEOUT};
use super::message::{Destinations, InboundMessage, MessagePosition, OutboundMessage};
use super::subscription::{Subscription, SubscriptionConfig};

/// With the server's default of 1000, one crashed consumer could stall the group until its messages are redelivered.
const MAX_ACK_PENDING: i64 = 1 << 20;
/// Large enough that concurrent webhook requests, which share one connection, do not reach it.
const MAX_UNCONFIRMED_PUBLISHES: usize = 1 << 16;
/// Token count of an acknowledgement subject without a domain and an account hash.
const ACK_SUBJECT_V1_TOKEN_COUNT: usize = 9;

pub struct Source {
    client: Client,
    consumer: PullConsumer,
    inbox: String,
    /// The inbox subscription, and the sequence number of the last pull request.
    pull_state: Mutex<(Subscriber, u64)>,
}

pub struct Sink {
    context: Context,
    output_subject: Subject,
    held_subject: Subject,
}

impl Subscription for Source {
    type AckHandle = Subject;

    async fn open_subscription(
        address: &MessageBrokerAddress,
        subscription: &SubscriptionConfig,
        _: &str,
    ) -> anyhow::Result<Self> {
        let (context, queue_subject, group) =
            (connect_jetstream(address).await?, &subscription.queue, to_resource_name(&subscription.group));
        let stream = match find_stream_name(&context, queue_subject).await? {
            Some(name) => context.get_stream(name).await?,
            None => create_stream(&context, queue_subject).await?,
        };
        // If the stream matches by name but not by subject, it is consumed without a filter.
        let has_matching_subject = stream.cached_info().config.subjects.iter().any(|stream_subject| {
            matches_subject(stream_subject, queue_subject) || matches_subject(queue_subject, stream_subject)
        });
        let expected_config = Config {
            durable_name: Some(group.clone()),
            filter_subject: if has_matching_subject { queue_subject.clone() } else { String::new() },
            ack_wait: ACK_TIMEOUT,
            max_ack_pending: MAX_ACK_PENDING,
            ..Config::default()
        };
        let filter_subject = expected_config.filter_subject.clone();
        let consumer: PullConsumer = stream.get_or_create_consumer(&group, expected_config).await?;
        let actual_config = &consumer.cached_info().config;
        let has_same_filter = actual_config.filter_subject == filter_subject
            || actual_config.filter_subject.is_empty()
                && stream.cached_info().config.subjects == [queue_subject.clone()];
        ensure!(
            has_same_filter && actual_config.ack_policy == AckPolicy::Explicit,
            "the consumer {group:?} has a different subject filter or does not use explicit acknowledgement; choose another --group"
        );
        let client = context.client();
        let inbox = client.new_inbox();
        let pull_state = Mutex::new((client.subscribe(format!("{inbox}.*")).await?, 0));
        Ok(Self { client, consumer, inbox, pull_state })
    }

    /// Sends raw pull requests, because async-nats batches fail and drop their messages when they reach `max_bytes`.
    async fn receive_batch(&self) -> anyhow::Result<Vec<(Subject, InboundMessage)>> {
        let (replies, pull_sequence) = &mut *self.pull_state.lock().await;
        *pull_sequence += 1;
        let reply_subject = Subject::from(format!("{}.{pull_sequence}", self.inbox));
        let consumer_max_batch = usize::try_from(self.consumer.cached_info().config.max_batch)
            .ok()
            .filter(|&consumer_max_batch| consumer_max_batch > 0);
        let batch_size = consumer_max_batch.unwrap_or(MAX_BATCH_MESSAGES).min(MAX_BATCH_MESSAGES);
        // With both `no_wait` and `expires`, the server waits for a first message but not for a full batch.
        let pull_request = BatchConfig {
            batch: batch_size,
            max_bytes: MAX_BATCH_BYTES.max(2 * self.client.max_payload()),
            no_wait: true,
            expires: Some(POLL_TIMEOUT),
            ..BatchConfig::default()
        };
        self.consumer.request_batch(pull_request, reply_subject.clone()).await?;
        let (mut batch, deadline) = (Vec::new(), Instant::now() + POLL_TIMEOUT + REQUEST_TIMEOUT / 2);
        while batch.len() < batch_size {
            let Ok(Some(message)) = timeout_at(deadline, replies.next()).await else {
                ensure!(!batch.is_empty(), "pull request timed out");
                break;
            };
            match (message.reply, message.status) {
                (Some(ack_subject), _) => {
                    let (delivery_count, sequence) = parse_ack_subject(&ack_subject)
                        .context("the reply subject of a message is not a JetStream acknowledgement subject")?;
                    let position = MessagePosition(sequence, None);
                    batch.push((
                        ack_subject,
                        InboundMessage { payload: message.payload, position, delivery_count, refusal: None },
                    ));
                }
                _ if message.subject != reply_subject => {}
                (None, Some(StatusCode::TIMEOUT | StatusCode::NOT_FOUND)) => break,
                (None, _) if !batch.is_empty() => break,
                (None, status) => bail!("{} {}", status.unwrap_or_default(), message.description.unwrap_or_default()),
            }
        }
        Ok(batch)
    }

    /// An empty payload is a positive acknowledgement.
    async fn acknowledge_messages(&self, ack_handles: &[Subject]) -> anyhow::Result<()> {
        self.send_acknowledgements(ack_handles, b"").await
    }

    /// `+WPI` is the in-progress acknowledgement.
    async fn extend_ack_deadline(&self, ack_handles: &[Subject]) -> anyhow::Result<()> {
        self.send_acknowledgements(ack_handles, b"+WPI").await
    }

    async fn get_lag(&self) -> anyhow::Result<u64> {
        let consumer_info = self.consumer.get_info().await?;
        Ok(consumer_info.num_pending + consumer_info.num_ack_pending as u64)
    }

    /// Makes one round trip, to ensure that the server has received the last acknowledgement.
    async fn close_subscription(self) {
        let _ = tokio::time::timeout(POLL_TIMEOUT, self.consumer.get_info()).await;
    }
}

impl Source {
    async fn send_acknowledgements(&self, ack_handles: &[Subject], payload: &'static [u8]) -> anyhow::Result<()> {
        for ack_subject in ack_handles {
            self.client.publish(ack_subject.clone(), Bytes::from_static(payload)).await?;
        }
        Ok(())
    }
}

impl Sink {
    pub async fn open_connection(address: &MessageBrokerAddress, destinations: &Destinations) -> anyhow::Result<Self> {
        let (context, Destinations { output_queue, held_queue }) = (connect_jetstream(address).await?, destinations);
        for subject in [output_queue, held_queue] {
            if find_stream_name(&context, subject).await?.is_none() {
                let stream = create_stream(&context, subject).await?;
                let stream_config = &stream.cached_info().config;
                let captures_subject =
                    stream_config.subjects.iter().any(|stream_subject| matches_subject(stream_subject, subject));
                ensure!(
                    captures_subject,
                    "the stream {:?} does not capture the subject {subject:?}; specify one of its subjects",
                    stream_config.name
                );
            }
        }
        Ok(Self { context, output_subject: output_queue.as_str().into(), held_subject: held_queue.as_str().into() })
    }

    /// Returns the indices of oversized `messages`. Omits `Nats-Msg-Id`, because server-side deduplication would drop a
    /// record that repeats a key with different `meta` or after `audit release`.
    pub async fn publish_messages(&self, messages: &[OutboundMessage]) -> anyhow::Result<Vec<usize>> {
        let mut oversized_indices = Vec::new();
        // async-nats limits the number of outstanding publish confirmations.
        for (chunk_index, messages) in messages.chunks(MAX_BATCH_MESSAGES).enumerate() {
            let mut confirmations = Vec::with_capacity(messages.len());
            for message in messages {
                let subject = if message.is_held { &self.held_subject } else { &self.output_subject };
                confirmations.push(self.context.publish(subject.clone(), message.json.clone()).await);
            }
            for (index, confirmation) in confirmations.into_iter().enumerate() {
                match async { confirmation?.await }.await {
                    Ok(_) => {}
                    Err(error) if is_message_size_error(&error) => {
                        oversized_indices.push(chunk_index * MAX_BATCH_MESSAGES + index)
                    }
                    Err(error) => return Err(error.into()),
                }
            }
        }
        Ok(oversized_indices)
    }
}

fn is_message_size_error(error: &PublishError) -> bool {
    let server_error = error.source().and_then(|source| source.downcast_ref::<jetstream::Error>());
    error.kind() == PublishErrorKind::MaxPayloadExceeded
        || server_error
            .is_some_and(|server_error| server_error.error_code() == ErrorCode::STREAM_MESSAGE_EXCEEDS_MAXIMUM)
}

async fn connect_jetstream(address: &MessageBrokerAddress) -> anyhow::Result<Context> {
    // The caller handles reconnection, and recreates any streams and consumers that the server lost.
    let mut options = ConnectOptions::new().name("clearwell").max_reconnects(1).require_tls(address.uses_tls);
    options = match (address.user.clone(), address.password.clone()) {
        (Some(user), Some(password)) => options.user_and_password(user, password),
        (Some(token), None) | (None, Some(token)) => options.token(token),
        (None, None) => options,
    };
    if let Some(file) = &address.nats_credentials {
        options = options.credentials_file(file).await?;
    }
    if let Some(file) = &address.ca_file {
        options = options.add_root_certificates(file.clone());
    }
    if let Some((certificate, key)) = address.client_identity.clone() {
        options = options.add_client_certificate(certificate, key);
    }
    let servers = address.hosts.iter().map(|host| host.parse()).collect::<Result<Vec<ServerAddr>, _>>()?;
    let client = options.connect(servers).await?;
    Ok(jetstream::ContextBuilder::new()
        .timeout(REQUEST_TIMEOUT / 2)
        .max_ack_inflight(MAX_UNCONFIRMED_PUBLISHES)
        .build(client))
}

async fn find_stream_name(context: &Context, subject: &str) -> anyhow::Result<Option<String>> {
    match context.stream_by_subject(subject).await {
        Err(error) if error.kind() == GetStreamByNameErrorKind::NotFound => Ok(None),
        result => Ok(Some(result.context("JetStream did not respond; check that the server has it enabled")?)),
    }
}

async fn create_stream(context: &Context, subject: &str) -> anyhow::Result<stream::Stream> {
    let config =
        stream::Config { name: to_resource_name(subject), subjects: vec![subject.to_owned()], ..<_>::default() };
    Ok(context.get_or_create_stream(config).await?)
}

fn to_resource_name(name: &str) -> String {
    name.replace(|c: char| c <= ' ' || ".*>/\\".contains(c), "_")
}

/// Returns whether `pattern`, which may contain wildcards, matches `subject`.
pub fn matches_subject(pattern: &str, subject: &str) -> bool {
    let mut tokens = subject.split('.');
    for pattern_token in pattern.split('.') {
        match tokens.next() {
            Some(_) if pattern_token == ">" => return true,
            Some(token) if pattern_token == "*" || pattern_token == token => {}
            _ => return false,
        }
    }
    tokens.next().is_none()
}

/// Returns the delivery count and stream sequence from
/// `$JS.ACK.[DOMAIN.ACCOUNT.]STREAM.CONSUMER.DELIVERIES.SEQUENCE.…`.
fn parse_ack_subject(ack_subject: &str) -> Option<(u64, u64)> {
    let has_domain = memchr::memchr_iter(b'.', ack_subject.as_bytes()).count() >= ACK_SUBJECT_V1_TOKEN_COUNT;
    let mut numbers = ack_subject.split('.').skip(if has_domain { 6 } else { 4 }).map(|token| token.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
