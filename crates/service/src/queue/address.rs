//! Address and credentials of the message broker.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clearwell_runtime::read_config_file;
use percent_encoding::percent_decode_str;

/// The URL and credentials of a message broker.
#[derive(Clone, Default)]
pub struct MessageBrokerConfig {
    /// `SCHEME://[USER:PASSWORD@]HOST[:PORT]`. The scheme is `nats`, `redis` or `kafka`, or for TLS `nats+tls`,
    /// `rediss` or `kafka+tls`.
    pub url: Option<String>,
    /// A file that contains the password or a NATS token. Overrides the password in `url`.
    pub password_file: Option<PathBuf>,
    /// PEM CA certificates, which replace the system's. Enables TLS.
    pub ca_file: Option<PathBuf>,
    /// A PEM client certificate. Enables TLS.
    pub certificate_file: Option<PathBuf>,
    /// The PEM private key for `certificate_file`.
    pub key_file: Option<PathBuf>,
    /// A NATS credentials file, with a JWT and its seed.
    pub nats_credentials: Option<PathBuf>,
    /// librdkafka properties, each as `NAME=VALUE`.
    pub kafka_options: Vec<String>,
}

/// Validated address and credentials of a message broker. `Display` omits the credentials.
#[derive(Clone)]
pub struct MessageBrokerAddress {
    pub(super) protocol: Protocol,
    pub(super) hosts: Vec<String>,
    /// Redis database number, or empty.
    pub(super) database: String,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    pub(super) uses_tls: bool,
    pub(super) ca_file: Option<PathBuf>,
    /// Paths of the client certificate and its private key.
    pub(super) client_identity: Option<(PathBuf, PathBuf)>,
    pub(super) nats_credentials: Option<PathBuf>,
    #[cfg(feature = "kafka")]
    pub(super) kafka_options: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Protocol {
    Nats,
    Redis,
    #[cfg(feature = "kafka")]
    Kafka,
}

impl MessageBrokerConfig {
    /// Validates the options without connecting. Errors never quote the URL, which may contain a password.
    pub(super) fn parse_address(&self) -> anyhow::Result<MessageBrokerAddress> {
        const URL_FORMAT_ERROR: &str =
            "--broker must be a URL such as nats://127.0.0.1:4222, redis://127.0.0.1:6379 or kafka://host:9092";
        let url = self.url.as_deref().context("--broker is required: specify the URL of the message broker")?;
        let (scheme, remainder) = url.trim().split_once("://").context(URL_FORMAT_ERROR)?;
        let (protocol, uses_tls) = match scheme.to_ascii_lowercase().as_str() {
            "nats" => (Protocol::Nats, false),
            "nats+tls" | "tls" => (Protocol::Nats, true),
            "redis" => (Protocol::Redis, false),
            "rediss" => (Protocol::Redis, true),
            #[cfg(feature = "kafka")]
            name @ ("kafka" | "kafka+tls") => (Protocol::Kafka, name != "kafka"),
            #[cfg(not(feature = "kafka"))]
            "kafka" | "kafka+tls" => bail!("this build has no Kafka support; build with `--features kafka`"),
            _ => bail!(URL_FORMAT_ERROR),
        };
        // Parsed manually, because URL parsers reject a comma-separated host list.
        let (credentials, remainder) = remainder.rsplit_once('@').unwrap_or(("", remainder));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (hosts, path) = remainder.split_once('/').unwrap_or((remainder, ""));
        let hosts: Vec<_> = hosts.split(',').map(str::to_owned).collect();
        ensure!(hosts.iter().all(|host| is_valid_host(host)), URL_FORMAT_ERROR);
        ensure!(protocol != Protocol::Redis || hosts.len() == 1, "a Redis --broker URL must have exactly one host");
        ensure!(path.is_empty() || protocol == Protocol::Redis && path.parse::<u16>().is_ok(), URL_FORMAT_ERROR);
        ensure!(
            protocol == Protocol::Nats || self.nats_credentials.is_none(),
            "--nats-credentials applies only to NATS"
        );
        ensure!(
            self.kafka_options.is_empty() || !matches!(protocol, Protocol::Nats | Protocol::Redis),
            "--kafka-option applies only to Kafka"
        );

        let decode_component =
            |text: &str| (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned());
        let password = match &self.password_file {
            Some(file) => Some(read_config_file(file)?.text.trim().to_owned()),
            None => decode_component(password),
        };
        ensure!(
            self.certificate_file.is_some() == self.key_file.is_some(),
            "--broker-cert and --broker-key must be specified together"
        );
        for file in
            [&self.ca_file, &self.certificate_file, &self.key_file, &self.nats_credentials].into_iter().flatten()
        {
            read_config_file(file)?;
        }
        clearwell_runtime::install_crypto_provider();
        Ok(MessageBrokerAddress {
            protocol,
            hosts,
            database: path.to_owned(),
            user: decode_component(user),
            password,
            uses_tls: uses_tls || self.ca_file.is_some() || self.certificate_file.is_some(),
            ca_file: self.ca_file.clone(),
            client_identity: self.certificate_file.clone().zip(self.key_file.clone()),
            nats_credentials: self.nats_credentials.clone(),
            #[cfg(feature = "kafka")]
            kafka_options: self.kafka_options.clone(),
        })
    }
}

fn is_valid_host(text: &str) -> bool {
    let url = url::Url::parse(&format!("broker://{text}"));
    url.is_ok_and(|url| url.has_host() && url.query().is_none() && url.fragment().is_none())
}

impl std::fmt::Display for MessageBrokerAddress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.hosts.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_url(url: &str) -> anyhow::Result<MessageBrokerAddress> {
        MessageBrokerConfig { url: Some(url.to_owned()), ..MessageBrokerConfig::default() }.parse_address()
    }

    #[test]
    fn credentials_are_decoded_and_never_displayed() {
        let address = parse_url("NATS+TLS://ann:p%40ss@word@a:1,[::1]:2").unwrap();
        assert_eq!((address.user.as_deref(), address.password.as_deref()), (Some("ann"), Some("p@ss@word")));
        assert_eq!((address.uses_tls, address.to_string().as_str()), (true, "a:1,[::1]:2"));
        for invalid_url in ["amqp://a:pelican@b", "nats://a:pelican", "redis://:pelican@b/x", "nats://", "a:pelican@b"]
        {
            assert!(!format!("{:#}", parse_url(invalid_url).err().unwrap()).contains("pelican"));
        }
    }
}
