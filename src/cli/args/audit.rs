use std::path::{Path, PathBuf};
use std::time::Duration;

use clearwell_runtime::{Retention, Settings, Store, parse_replica_name};

use super::size::ByteSize;

/// The `--state` flag.
#[derive(Clone, clap::Args)]
pub struct StateArgs {
    /// Directory of the audit store [default: clearwell in the user's state directory]
    #[arg(long, env = "CLEARWELL_STATE", value_name = "DIR")]
    state: Option<PathBuf>,
}

/// The flags of the commands that withhold records.
#[derive(Clone, clap::Args)]
pub struct AuditArgs {
    /// The location of the store.
    #[command(flatten)]
    pub state_args: StateArgs,
    /// A shell command that receives quarantined and failed records on standard input, one per line
    #[arg(long, env = "CLEARWELL_ON_HELD", value_name = "COMMAND")]
    on_held: Option<String>,
    /// The prefix of each artifact_ref [default: the host name and a hash of the state directory]
    #[arg(long, env = "CLEARWELL_REPLICA", value_name = "NAME", value_parser = parse_replica_name)]
    replica: Option<String>,
    /// Delete entries older than this, such as 90d [default: as last set for this store, initially 30d]
    #[arg(long, env = "CLEARWELL_RETAIN_AGE", value_name = "AGE", value_parser = humantime::parse_duration)]
    retain_age: Option<Duration>,
    /// Delete entries when the store exceeds this size, such as 10GiB [default: as last set for this store, initially
    /// 1GiB]
    #[arg(long, env = "CLEARWELL_RETAIN_SIZE", value_name = "SIZE")]
    retain_size: Option<ByteSize>,
}

impl StateArgs {
    /// Returns the state directory, which may not exist yet.
    pub fn resolve_directory(&self) -> anyhow::Result<PathBuf> {
        self.to_settings().get_directory().map(Path::to_owned)
    }

    /// Creates a [`Store`] for the state directory.
    pub fn create_store(&self) -> Store {
        Store::new(self.to_settings())
    }

    pub fn to_settings(&self) -> Settings {
        self.state.clone().map_or_else(Settings::default, Settings::in_folder)
    }
}

impl AuditArgs {
    pub fn to_settings(&self) -> Settings {
        let Self { state_args, on_held, replica, retain_age, retain_size } = self.clone();
        let retention = Retention { max_age: retain_age, max_bytes: retain_size.map(|size| size.0) };
        Settings { on_held_command: on_held, replica, retention, ..state_args.to_settings() }
    }
}
