//! The known credential formats.

/// The format of one type of credential.
pub(super) struct SecretFormat {
    /// The finding code.
    pub(super) id: &'static str,
    /// The literals that start the credential or the text that introduces it.
    pub(super) prefixes: &'static [&'static str],
    /// An ASCII regex for the text after the prefix. If it has a capture group, only that group is the credential and
    /// is replaced.
    pub(super) suffix_pattern: &'static str,
}

const fn define_format(
    id: &'static str,
    prefixes: &'static [&'static str],
    suffix_pattern: &'static str,
) -> SecretFormat {
    SecretFormat { id, prefixes, suffix_pattern }
}

pub(super) const SECRET_FORMATS: &[SecretFormat] = &[
    define_format(
        "private-key",
        &["-----BEGIN "],
        concat!(
            r"(?:[A-Z0-9]+ ){0,2}PRIVATE KEY(?: BLOCK)?-----(?:(?:[\s>]|\\[rn])+[A-Za-z-]+: [ -\[\]-~]{1,100})*",
            r"(?:(?:[\s>]|\\[rn])*[A-Za-z0-9+/=]{16,})+",
            r"(?:(?:(?:[\s>]|\\[rn])+[A-Za-z0-9+/=]+){0,2}(?:[\s>]|\\[rn])*-----END [A-Z0-9 ]{1,40}-----)?",
        ),
    ),
    define_format("age-key", &["AGE-SECRET-KEY-1"], "[A-Z0-9]{58}"),
    define_format("aws-access-key", &["AKIA", "ASIA"], "[A-Z0-9]{16}"),
    define_format(
        "aws-secret-key",
        &["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey", "secretAccessKey"],
        r#"[\\"']{0,2} {0,8}[:= ] {0,8}[\\"']{0,2}([A-Za-z0-9+/]{40})"#,
    ),
    define_format("azure-key", &["AccountKey=", "SharedAccessKey="], "([A-Za-z0-9+/]{43,86}={1,2})"),
    define_format("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], "[A-Za-z0-9]{36,}"),
    define_format("github-token", &["github_pat_"], r"\w{50,}"),
    define_format(
        "gitlab-token",
        &["glpat-", "gldt-", "glrt-", "glptt-"],
        r"[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",
    ),
    define_format("slack-token", &["xox", "xapp"], r"[abeprs]?-\d+-[A-Za-z0-9-]{10,}"),
    define_format(
        "slack-webhook",
        &["hooks.slack.com/"],
        r"(?:services|workflows|triggers)/(T\w+/\w+/[A-Za-z0-9/]{20,})",
    ),
    define_format("discord-webhook", &["/api/webhooks/"], r"\d{17,20}/([\w-]{60,})"),
    define_format("discord-token", &["MTA", "MTE", "MTI", "MTM", "MTQ"], r"[A-Za-z0-9]{21,23}\.[\w-]{6}\.[\w-]{27,}"),
    define_format("telegram-token", &[":AA"], r"([\w-]{32,33})"),
    define_format(
        "model-api-key",
        &["sk-"],
        r"(?:(?:ant-[a-z]{3,5}\d\d|proj|svcacct|admin|or-v1)-[\w-]{20,}|ant-[\w-]{32,}|[A-Za-z0-9]{32,})",
    ),
    define_format("model-api-key", &["gsk_", "xai-", "pplx-", "r8_"], "[A-Za-z0-9]{37,}"),
    define_format("hugging-face-token", &["hf_"], "[A-Za-z0-9]{34,40}"),
    define_format("stripe-key", &["sk_live_", "rk_live_", "sk_test_", "whsec_"], "[A-Za-z0-9]{20,}"),
    define_format("google-api-key", &["AIza"], r"[\w-]{35}"),
    define_format("google-oauth", &["GOCSPX-", "ya29."], r"(?:[a-z]\.)?[\w-]{28,}"),
    define_format("npm-token", &["npm_"], "[A-Za-z0-9]{36}"),
    define_format("pypi-token", &["pypi-AgE"], r"[\w-]{50,}"),
    define_format("rubygems-token", &["rubygems_"], "[a-f0-9]{48}"),
    define_format("docker-token", &["dckr_pat_"], r"[\w-]{27,}"),
    define_format("sendgrid-key", &["SG."], r"[\w-]{22}\.[\w-]{43}"),
    define_format("shopify-token", &["shpat_", "shpss_"], "[a-fA-F0-9]{32}"),
    define_format("digitalocean-token", &["dop_v1_"], "[a-f0-9]{64}"),
    define_format("vault-token", &["hvs."], r"[\w-]{24,}"),
    define_format("atlassian-token", &["ATATT3"], r"[\w=-]{100,}"),
    define_format("linear-key", &["lin_api_"], "[A-Za-z0-9]{40}"),
    define_format("grafana-token", &["glsa_"], "[A-Za-z0-9]{32}_[a-f0-9]{8}"),
    define_format("json-web-token", &["eyJ"], r"[\w-]{10,}\.eyJ[\w-]{5,}\.[\w-]{16,}"),
    define_format("bearer-token", &["Bearer ", "bearer "], r"([\w~+/-]{24,}(?:\.[\w~+/-]+)*=*)"),
    define_format("basic-credentials", &["uthorization: Basic "], "([A-Za-z0-9+/]{12,}={0,2})"),
    define_format("url-password", &["://"], r#"[\w.%+-]{0,64}:([!$-&(-.0-;=A-Z^-z~]{4,256})@[\w\[]"#),
];
