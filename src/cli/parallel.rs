//! Order-preserving parallel map with bounded memory.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use clearwell_types::STACK_BYTES;
use parking_lot::Mutex;

/// The number of tasks per worker thread that may be submitted while an earlier result is still pending.
const MAX_PENDING_TASKS_PER_THREAD: usize = 16;

/// Applies `process_task` on `thread_count` threads to each task that `produce_tasks` submits, and returns the results
/// in submission order. The submit callback returns `false` once the returned iterator is dropped.
///
/// The threads are detached, so that a caller that stops early does not wait for a blocked read of standard input.
pub fn map_tasks_in_order<Task: Send + 'static, Output: Send + 'static>(
    thread_count: NonZeroUsize,
    produce_tasks: impl FnOnce(&mut dyn FnMut(Task) -> bool) + Send + 'static,
    process_task: impl Fn(Task) -> Output + Send + Sync + 'static,
) -> std::io::Result<impl Iterator<Item = anyhow::Result<Output>>> {
    let (task_sender, task_receiver) = sync_channel::<(Task, SyncSender<Output>)>(thread_count.get());
    let (order_sender, order_receiver) =
        sync_channel::<Receiver<Output>>(thread_count.get() * MAX_PENDING_TASKS_PER_THREAD);
    let shared_state = Arc::new((Mutex::new(task_receiver), process_task));
    for _ in 0..thread_count.get() {
        let shared_state = shared_state.clone();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let (task_receiver, process_task) = &*shared_state;
            let receive_task = || task_receiver.lock().recv().ok();
            while let Some((task, result_sender)) = receive_task() {
                let _send_result = result_sender.send(process_task(task));
            }
        })?;
    }
    let producer = thread::Builder::new().spawn(move || {
        produce_tasks(&mut |task| {
            let (result_sender, result_receiver) = sync_channel(1);
            order_sender.send(result_receiver).is_ok() && task_sender.send((task, result_sender)).is_ok()
        });
    })?;
    let results = order_receiver
        .into_iter()
        .map(|result_receiver| result_receiver.recv().map_err(|_| anyhow::anyhow!("a worker thread panicked")));
    let producer_error = std::iter::once_with(|| {
        producer.join().err().map(|_| Err(anyhow::anyhow!("the input reader thread panicked")))
    });
    Ok(results.chain(producer_error.flatten()))
}
