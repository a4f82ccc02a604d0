//! Webhook configuration, and the signature schemes and event formats of GitHub and Slack.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use clearwell_core::{Item, Kind, Pipeline, format_unknown_name_error};
use clearwell_runtime::{Sanitizer, read_config_file};
use hmac::{Hmac, KeyInit, Mac};
use hyper::HeaderMap;
use serde::Deserialize;
use serde_json::json;
use sha2::Sha256;

use crate::output::Output;
use crate::queue::{Destinations, MessageBrokerConfig, Publisher};

/// Slack's recommended limit on request age, which prevents replay attacks.
const MAX_SLACK_AGE_SECONDS: u64 = 5 * 60;
/// Maximum length of an event type or delivery ID. A GitHub delivery ID has 36 characters.
const MAX_IDENTIFIER_BYTES: usize = 64;

/// One `[hooks.NAME]` table of the settings file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookSettings {
    provider: Provider,
    secret: Option<String>,
    secret_env: Option<String>,
    secret_file: Option<PathBuf>,
    #[serde(rename = "to")]
    output_queue: String,
    #[serde(rename = "held")]
    held_queue: Option<String>,
    pipeline: Option<String>,
    operation: Option<String>,
    #[serde(default)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Provider {
    GitHub,
    Slack,
}

/// The configured webhooks.
#[derive(Default)]
pub struct HookRegistry(BTreeMap<String, Arc<Hook>>);

pub struct Hook {
    pub name: String,
    settings: HookSettings,
    hmac: Hmac<Sha256>,
    pub publisher: Publisher,
}

pub enum WebhookEvent {
    /// The provider is verifying the URL and expects this response body.
    Handshake(serde_json::Value),
    Content(Box<Item>),
}

impl HookRegistry {
    /// Builds the hooks and reads their secrets. A `secret_file` is relative to `settings_directory`.
    pub fn from_settings(
        settings: BTreeMap<String, HookSettings>,
        settings_directory: &Path,
        message_broker_config: &MessageBrokerConfig,
    ) -> anyhow::Result<Self> {
        let load_hook = |name: &str, settings: HookSettings| {
            let is_valid_path_segment = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            ensure!(is_valid_path_segment, "the hook name may contain only letters, digits, dashes and underscores");
            let secret = match (&settings.secret, &settings.secret_env, &settings.secret_file) {
                (Some(secret), None, None) => secret.clone(),
                (None, Some(variable), None) => std::env::var(variable)
                    .ok()
                    .with_context(|| format!("environment variable {variable} is not set"))?,
                (None, None, Some(secret_path)) => {
                    read_config_file(&settings_directory.join(secret_path))?.text.trim().to_owned()
                }
                _ => bail!("specify exactly one of `secret`, `secret_env` and `secret_file`"),
            };
            ensure!(!secret.is_empty(), "the webhook secret must not be empty");
            let destinations = Destinations::new(&settings.output_queue, settings.held_queue.as_deref())?;
            let publisher = Publisher::new(message_broker_config, destinations, settings.output)?;
            Ok(Hook { name: name.to_owned(), hmac: Hmac::new_from_slice(secret.as_bytes())?, settings, publisher })
        };
        let hooks = settings.into_iter().map(|(name, settings)| {
            let hook = load_hook(&name, settings).with_context(|| format!("hook {name:?}"))?;
            Ok((name, Arc::new(hook)))
        });
        hooks.collect::<anyhow::Result<_>>().map(Self)
    }

    pub(super) fn get_hook(&self, name: &str) -> Option<&Arc<Hook>> {
        self.0.get(name)
    }

    pub(super) fn validate_pipelines(&self, sanitizer: &Sanitizer) -> anyhow::Result<()> {
        for (name, hook) in &self.0 {
            if let Some(pipeline) = hook
                .settings
                .pipeline
                .as_deref()
                .filter(|pipeline_name| sanitizer.get_pipelines().get(pipeline_name).is_none())
            {
                bail!(
                    "hook {name:?}: {}",
                    format_unknown_name_error(
                        "pipeline",
                        pipeline,
                        sanitizer.get_pipelines().iter().map(Pipeline::get_name)
                    )
                );
            }
        }
        Ok(())
    }
}

impl Hook {
    /// Returns the HMAC, updated with all signed data except the body, and the expected signature.
    pub fn prepare_signature_check(&self, headers: &HeaderMap) -> Option<(Hmac<Sha256>, Vec<u8>)> {
        let get_header = |name| headers.get(name)?.to_str().ok();
        let mut hmac = self.hmac.clone();
        let signature = match self.settings.provider {
            Provider::GitHub => get_header("x-hub-signature-256")?.strip_prefix("sha256=")?,
            Provider::Slack => {
                let timestamp = get_header("x-slack-request-timestamp")?;
                if chrono::Utc::now().timestamp().abs_diff(timestamp.parse().ok()?) > MAX_SLACK_AGE_SECONDS {
                    return None;
                }
                hmac.update(format!("v0:{timestamp}:").as_bytes());
                get_header("x-slack-signature")?.strip_prefix("v0=")?
            }
        };
        Some((hmac, data_encoding::HEXLOWER_PERMISSIVE.decode(signature.as_bytes()).ok()?))
    }

    pub fn parse_event(&self, headers: &HeaderMap, mut body: Vec<u8>) -> WebhookEvent {
        #[derive(Default, Deserialize)]
        struct SlackEnvelope {
            r#type: Option<String>,
            challenge: Option<String>,
            event_id: Option<String>,
        }
        // Both providers can send the JSON as the single form field `payload`.
        if body.starts_with(b"payload=")
            && let Some((_, payload)) = url::form_urlencoded::parse(&body).next()
        {
            body = payload.into_owned().into_bytes();
        }
        let get_identifier_header =
            |name| headers.get(name)?.to_str().ok().filter(|value| is_identifier(value)).map(str::to_owned);
        let (kind, id, event_type) = match self.settings.provider {
            Provider::GitHub => match get_identifier_header("x-github-event") {
                Some(event_type) if event_type == "ping" => return WebhookEvent::Handshake(json!({ "published": 0 })),
                event_type => (Kind::Issue, get_identifier_header("x-github-delivery"), event_type),
            },
            Provider::Slack => {
                let SlackEnvelope { r#type, challenge, event_id } = serde_json::from_slice(&body).unwrap_or_default();
                if r#type.as_deref() == Some("url_verification") {
                    return WebhookEvent::Handshake(json!({ "challenge": challenge }));
                }
                (Kind::Chat, event_id.filter(|id| is_identifier(id)), r#type.filter(|name| is_identifier(name)))
            }
        };
        WebhookEvent::Content(Box::new(Item {
            id,
            pipeline: Some(self.settings.pipeline.as_deref().unwrap_or(kind.get_default_pipeline()).to_owned()),
            operation: self.settings.operation.clone(),
            meta: serde_json::value::to_raw_value(&json!({ "hook": self.name, "event": event_type })).ok(),
            ..Item::new(kind, body)
        }))
    }
}

/// GitHub's signature does not cover headers, so free-form header values must not reach a record.
fn is_identifier(value: &str) -> bool {
    value.len() <= MAX_IDENTIFIER_BYTES
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
