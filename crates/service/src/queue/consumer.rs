//! The delivery loop: receive, sanitize, store withheld content, publish, and only then send the acknowledgement.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, ensure};
use clearwell_core::{Item, ItemParseError, Record};
use clearwell_types::Refusal;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use prometheus::{IntCounter, IntCounterVec, IntGauge};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::address::Protocol;
use super::crash_tracker::CrashTracker;
use super::limits::{ACK_TIMEOUT, REQUEST_TIMEOUT};
use super::message::InboundMessage;
use super::publisher::{InputLoader, PublishBatch, Publisher};
use super::subscription::{Subscription, SubscriptionConfig};
use super::{nats, redis};
use crate::sanitizer_service::SanitizerService;

const INITIAL_BACKOFF: Duration = Duration::from_millis(100);
const MAX_BACKOFF: Duration = Duration::from_secs(5);
const LAG_POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Consumes messages, runs them through the pipelines and publishes the records, with at-least-once delivery.
pub struct Consumer {
    service: Arc<SanitizerService>,
    subscription: SubscriptionConfig,
    publisher: Publisher,
    crash_tracker: CrashTracker,
    can_read: AtomicBool,
    can_deliver: AtomicBool,
    lag_gauge: IntGauge,
    acknowledged_counter: IntCounter,
    redelivered_counter: IntCounter,
    failure_counters: IntCounterVec,
}

/// A batch that is being sanitized.
struct InFlightBatch {
    messages: Arc<[InboundMessage]>,
    sanitize_task: JoinHandle<Option<PublishBatch>>,
    permit: OwnedSemaphorePermit,
}

/// One connection to the queue, and its batches that await acknowledgement, oldest first.
struct Session<S: Subscription> {
    source: S,
    unacknowledged_batches: Mutex<VecDeque<Arc<[S::AckHandle]>>>,
}

impl Consumer {
    /// Creates a consumer without connecting. Crash markers are stored in `state_directory`.
    pub fn new(
        service: Arc<SanitizerService>,
        subscription: SubscriptionConfig,
        publisher: Publisher,
        state_directory: &Path,
    ) -> anyhow::Result<Self> {
        ensure!(
            !subscription.queue.is_empty() && !subscription.group.is_empty(),
            "--from and --group must not be empty"
        );
        for destination in [&publisher.destinations.output_queue, &publisher.destinations.held_queue] {
            let creates_loop = *destination == subscription.queue
                || publisher.address.protocol == Protocol::Nats
                    && nats::matches_subject(&subscription.queue, destination);
            ensure!(
                !creates_loop,
                "--from {:?} would read the records published to {destination:?}",
                subscription.queue
            );
        }
        let metrics_registry = &service.metrics_registry;
        let failure_counters = metrics_registry.register_counter_vec(
            "queue_failures_total",
            "Failed attempts that are retried.",
            &["step"],
        );
        for step in ["read", "deliver"] {
            failure_counters.with_label_values(&[step]);
        }
        let lag_gauges = metrics_registry.register_gauge_vec(
            "queue_lag",
            "Messages that the consumer group has not acknowledged.",
            &["queue", "group"],
        );
        let acknowledged_counters = metrics_registry.register_counter_vec(
            "queue_acknowledged_total",
            "Messages acknowledged.",
            &["queue", "group"],
        );
        Ok(Self {
            crash_tracker: CrashTracker::from_state_directory(state_directory)
                .with_context(|| format!("cannot write to the state directory {state_directory:?}"))?,
            can_read: AtomicBool::new(false),
            can_deliver: AtomicBool::new(false),
            lag_gauge: lag_gauges.with_label_values(&[&subscription.queue, &subscription.group]),
            acknowledged_counter: acknowledged_counters.with_label_values(&[&subscription.queue, &subscription.group]),
            redelivered_counter: metrics_registry
                .register_counter("queue_redelivered_total", "Messages that may have been delivered before."),
            failure_counters,
            service,
            subscription,
            publisher,
        })
    }

    /// Runs until shutdown is requested and the in-flight batches are acknowledged or abandoned for redelivery.
    pub async fn run_until_shutdown(self) {
        let consumer = Arc::new(self);
        match consumer.publisher.address.protocol {
            Protocol::Nats => consumer.consume_queue_with_reconnect::<nats::Source>().await,
            Protocol::Redis => consumer.consume_queue_with_reconnect::<redis::Source>().await,
            #[cfg(feature = "kafka")]
            Protocol::Kafka => consumer.consume_queue_with_reconnect::<super::kafka::Source>().await,
        }
    }

    async fn consume_queue_with_reconnect<S: Subscription>(self: Arc<Self>) {
        let mut backoff = INITIAL_BACKOFF;
        while let Err(error) = self.run_session::<S>(&mut backoff).await {
            if !self.wait_before_retry("read", &self.can_read, &error, &mut backoff).await {
                return;
            }
        }
    }

    /// Returns `Ok` only on shutdown.
    async fn run_session<S: Subscription>(self: &Arc<Self>, backoff: &mut Duration) -> anyhow::Result<()> {
        let Self { service, publisher, subscription, .. } = &**self;
        let open_source = async {
            publisher.ensure_connection().await?;
            let source = timeout(
                2 * REQUEST_TIMEOUT,
                S::open_subscription(&publisher.address, subscription, service.store.get_replica_name()),
            )
            .await;
            source
                .context("connection timed out")
                .flatten()
                .with_context(|| format!("cannot read from {}", publisher.address))
        };
        let Some(source) = service.shutdown_token.run_until_cancelled(open_source).await.transpose()? else {
            return Ok(());
        };
        tracing::info!(broker = %publisher.address, from = subscription.queue, group = subscription.group, "consuming");
        self.update_readiness(&self.can_deliver, true);

        let session = Session { source, unacknowledged_batches: Mutex::default() };
        let (batch_sender, batch_receiver) = mpsc::unbounded_channel();
        let result = tokio::select! {
            (receive_result, ()) = async { tokio::join!(self.receive_batches(&session, batch_sender, backoff), self.publish_and_acknowledge_batches(&session, batch_receiver)) } => receive_result,
            () = session.extend_ack_deadlines() => Ok(()),
            () = self.monitor_lag(&session.source) => Ok(()),
        };
        session.source.close_subscription().await;
        result.with_context(|| format!("cannot read from {}", publisher.address))
    }

    async fn receive_batches<S: Subscription>(
        self: &Arc<Self>,
        session: &Session<S>,
        batch_sender: mpsc::UnboundedSender<InFlightBatch>,
        backoff: &mut Duration,
    ) -> anyhow::Result<()> {
        // One batch per core, plus one being published and one being received.
        let max_in_flight_batches = self.service.job_count as u32 + 2;
        let semaphore = Arc::new(Semaphore::new(max_in_flight_batches as usize));
        loop {
            // Backpressure: receive only when a permit is available.
            drop(semaphore.acquire().await?);
            if self.service.shutdown_token.is_cancelled() {
                return Ok(());
            }
            let batch = session.source.receive_batch().await?;
            *backoff = INITIAL_BACKOFF;
            let needs_isolation = batch.iter().any(|(_, message)| message.delivery_count > 1);
            for messages in session.register_batch(batch) {
                // A redelivered message takes all permits, so that a crash can be attributed to it.
                let permit = semaphore
                    .clone()
                    .acquire_many_owned(if needs_isolation { max_in_flight_batches } else { 1 })
                    .await?;
                if batch_sender.send(self.spawn_batch(messages, permit)).is_err() {
                    return Ok(());
                }
            }
        }
    }

    fn spawn_batch(self: &Arc<Self>, messages: Vec<InboundMessage>, permit: OwnedSemaphorePermit) -> InFlightBatch {
        let max_payload_bytes = messages.iter().map(|message| message.payload.len()).max().unwrap_or(0);
        let (consumer, service, messages) = (self.clone(), self.service.clone(), Arc::<[_]>::from(messages));
        let batch = messages.clone();
        let sanitize_task = tokio::spawn(async move {
            service.run_large_blocking_task(max_payload_bytes, move || consumer.sanitize_batch(&batch)).await
        });
        InFlightBatch { messages, sanitize_task, permit }
    }

    fn sanitize_batch(&self, messages: &[InboundMessage]) -> PublishBatch {
        let (service, output) = (&self.service, self.publisher.output);
        let (sanitizer, mut publish_batch) = (service.get_sanitizer(), PublishBatch::default());
        let crash_markers = LazyCell::new(|| self.crash_tracker.load_markers());
        for (index, message) in messages.iter().enumerate() {
            let sanitize_message = |is_poison: bool| {
                if !is_poison && message.delivery_count <= self.subscription.max_deliveries {
                    return service.sanitize_input(&sanitizer, self.parse_message(message), output);
                }
                let mut item = self.parse_message(message).unwrap_or_else(|parse_error| *parse_error.item);
                sanitizer.apply_defaults(&mut item, None);
                let record = Record::from_refusal(&item, Refusal::TooManyDeliveries);
                service.withhold_records(&sanitizer, item, vec![record], output)
            };
            if message.delivery_count > 1 {
                self.redelivered_counter.inc();
                publish_batch.add_records(
                    index,
                    crash_markers.process_message_with_marker(&self.subscription.group, message, sanitize_message),
                );
            } else {
                publish_batch.add_records(index, sanitize_message(false));
            }
        }
        publish_batch
    }

    /// An item without an `id` gets one from `message.position`. Otherwise two messages with identical content would
    /// have the same key.
    fn parse_message(&self, message: &InboundMessage) -> Result<Item, ItemParseError> {
        let build_raw_item = || Item { content: message.payload[..].into(), ..Item::default() };
        let mut input = match message.refusal {
            Some(refusal) => Err(ItemParseError { item: Box::new(build_raw_item()), refusal }),
            None if self.subscription.is_raw_payload => Ok(build_raw_item()),
            None => Item::from_json(message.payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&message.payload)),
        };
        let item = match &mut input {
            Ok(item) => item,
            Err(parse_error) => &mut parse_error.item,
        };
        item.id.get_or_insert_with(|| format!("{}:{}", self.subscription.queue, message.position));
        input
    }

    /// Publishes each batch's records, then sends the acknowledgement for its messages.
    ///
    /// A batch that cannot be published is retained and retried, because returning it to the queue would increment its
    /// delivery counts.
    async fn publish_and_acknowledge_batches<S: Subscription>(
        self: &Arc<Self>,
        session: &Session<S>,
        batch_receiver: mpsc::UnboundedReceiver<InFlightBatch>,
    ) {
        let mut batch_receiver = pin!(UnboundedReceiverStream::new(batch_receiver).peekable());
        while let Some(first_batch) = batch_receiver.next().await {
            // Completed batches are published together, so that they share one round trip to the message broker.
            let (mut publish_batch, mut message_batches, mut permits, mut next_batch) =
                (PublishBatch::default(), Vec::new(), Vec::new(), Some(first_batch));
            while let Some(InFlightBatch { messages, sanitize_task, permit }) = next_batch {
                // Pipelines catch their panics, so a panic here is a bug in this loop and the messages must be
                // redelivered.
                let sanitized_batch = sanitize_task.await.ok().flatten().expect("sanitizing a batch must not panic");
                publish_batch
                    .append_batch(sanitized_batch, message_batches.iter().map(|batch: &Arc<[_]>| batch.len()).sum());
                message_batches.push(messages);
                permits.push(permit);
                next_batch = batch_receiver
                    .as_mut()
                    .next_if(|in_flight_batch| in_flight_batch.sanitize_task.is_finished())
                    .now_or_never()
                    .flatten();
            }
            let consumer = self.clone();
            let input_loader: InputLoader = Arc::new(move |index| {
                consumer.parse_message(
                    message_batches
                        .iter()
                        .flat_map(|batch| &batch[..])
                        .nth(index)
                        .expect("input index must be in range"),
                )
            });
            let mut backoff = INITIAL_BACKOFF;
            while let Err(error) =
                self.publisher.commit_and_publish_batch(&self.service, &mut publish_batch, &input_loader).await
            {
                if !self.wait_before_retry("deliver", &self.can_deliver, &error, &mut backoff).await {
                    return;
                }
            }
            self.update_readiness(&self.can_deliver, true);
            for _permit in permits {
                let Some(ack_handles) = session.lock_unacknowledged_batches().pop_front() else { return };
                match session.source.acknowledge_messages(&ack_handles).await {
                    Ok(()) => self.acknowledged_counter.inc_by(ack_handles.len() as u64),
                    Err(error) => {
                        tracing::warn!(
                            error = format!("{error:#}"),
                            "acknowledgement failed; the messages will be redelivered"
                        )
                    }
                }
            }
        }
    }

    /// Polls the consumer lag, which also serves as a health check of the message broker.
    async fn monitor_lag(&self, source: &impl Subscription) {
        loop {
            let lag_result = source.get_lag().await.map(|lag| self.lag_gauge.set(lag.try_into().unwrap_or(i64::MAX)));
            if let (Err(error), true) = (&lag_result, self.can_read.load(Relaxed)) {
                tracing::warn!(error = format!("{error:#}"), "the message broker is not responding");
            }
            self.update_readiness(&self.can_read, lag_result.is_ok());
            sleep(LAG_POLL_INTERVAL).await;
        }
    }

    /// Records the failure of `step`, sleeps for `backoff` with jitter, and doubles `backoff`. Returns `false` on
    /// shutdown.
    async fn wait_before_retry(
        &self,
        step: &str,
        health_flag: &AtomicBool,
        error: &anyhow::Error,
        backoff: &mut Duration,
    ) -> bool {
        self.update_readiness(health_flag, false);
        self.failure_counters.with_label_values(&[step]).inc();
        let delay = backoff.mul_f64(0.5 + fastrand::f64() / 2.0);
        *backoff = MAX_BACKOFF.min(*backoff * 2);
        tracing::warn!(step, error = format!("{error:#}"), "retrying in {} ms", delay.as_millis());
        self.service.shutdown_token.run_until_cancelled(sleep(delay)).await.is_some()
    }

    fn update_readiness(&self, health_flag: &AtomicBool, is_healthy: bool) {
        health_flag.store(is_healthy, Relaxed);
        self.service.ready_gauge.set((self.can_read.load(Relaxed) && self.can_deliver.load(Relaxed)).into());
    }
}

impl<S: Subscription> Session<S> {
    /// Registers `batch` as awaiting acknowledgement, and splits it into the sub-batches in which it is processed.
    ///
    /// After a second crash, messages are processed individually in random order. Valid messages are then acknowledged
    /// before the poison message exhausts their delivery count, even if each attempt runs on a different replica.
    fn register_batch(&self, mut batch: Vec<(S::AckHandle, InboundMessage)>) -> Vec<Vec<InboundMessage>> {
        let sub_batches = match batch.iter().map(|(_, message)| message.delivery_count).max() {
            None => Vec::new(),
            Some(..=2) => vec![batch],
            Some(_) => {
                fastrand::shuffle(&mut batch);
                batch.into_iter().map(|delivery| vec![delivery]).collect()
            }
        };
        let register_sub_batch = |sub_batch: Vec<_>| {
            let (ack_handles, messages): (Vec<_>, _) = sub_batch.into_iter().unzip();
            self.lock_unacknowledged_batches().push_back(ack_handles.into());
            messages
        };
        sub_batches.into_iter().map(register_sub_batch).collect()
    }

    /// Periodically extends the acknowledgement deadline of in-flight batches, so that slow ones are not redelivered.
    async fn extend_ack_deadlines(&self) {
        loop {
            sleep(ACK_TIMEOUT / 4).await;
            let batches = self.lock_unacknowledged_batches().clone();
            for ack_handles in batches {
                // Errors are ignored, since `receive_batches` detects a broken connection.
                let _ = self.source.extend_ack_deadline(&ack_handles).await;
            }
        }
    }

    fn lock_unacknowledged_batches(&self) -> parking_lot::MutexGuard<'_, VecDeque<Arc<[S::AckHandle]>>> {
        self.unacknowledged_batches.lock()
    }
}
