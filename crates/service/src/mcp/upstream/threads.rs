//! Creates threads whose stacks are large enough to run pipelines.

use clearwell_types::STACK_BYTES;
use tokio::runtime::{Builder, Runtime};

pub(in crate::mcp) fn spawn_pipeline_thread(task: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(task).expect("failed to spawn a thread");
}

pub(super) fn build_runtime() -> std::io::Result<Runtime> {
    Builder::new_multi_thread().worker_threads(1).thread_stack_size(STACK_BYTES).enable_all().build()
}
