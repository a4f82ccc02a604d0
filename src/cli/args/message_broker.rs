use std::path::PathBuf;

use clearwell_service::MessageBrokerConfig;

/// Connection options for the message broker.
#[derive(Clone, clap::Args)]
#[group(id = "queue")]
pub struct MessageBrokerArgs {
    /// nats://, redis:// or kafka://[USER:PASSWORD@]HOST[:PORT]; for TLS, nats+tls://, rediss:// or kafka+tls://
    #[arg(long = "broker", value_name = "URL")]
    url: Option<String>,
    /// File containing the message broker's password or a NATS token
    #[arg(long, value_name = "FILE")]
    broker_password_file: Option<PathBuf>,
    /// PEM CA certificates for the message broker; enables TLS [default: the system's]
    #[arg(long, value_name = "FILE")]
    broker_ca: Option<PathBuf>,
    /// PEM client certificate for the message broker; enables TLS
    #[arg(long, value_name = "FILE")]
    broker_cert: Option<PathBuf>,
    /// PEM private key for --broker-cert
    #[arg(long, value_name = "FILE")]
    broker_key: Option<PathBuf>,
    /// A NATS credentials file, with a JWT and its seed
    #[arg(long, value_name = "FILE")]
    nats_credentials: Option<PathBuf>,
    /// A librdkafka property, such as sasl.mechanism=SCRAM-SHA-512
    #[arg(long, value_name = "NAME=VALUE")]
    kafka_option: Vec<String>,
}

impl MessageBrokerArgs {
    pub fn to_config(&self) -> MessageBrokerConfig {
        let args = self.clone();
        MessageBrokerConfig {
            url: args.url,
            password_file: args.broker_password_file,
            ca_file: args.broker_ca,
            certificate_file: args.broker_cert,
            key_file: args.broker_key,
            nats_credentials: args.nats_credentials,
            kafka_options: args.kafka_option,
        }
    }
}
