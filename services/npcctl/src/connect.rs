use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use npc_api::Client;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The registry, as HOST:PORT, or https://HOST:PORT for TLS with the system's authorities
    #[arg(long, global = true, env = "NPC_ADDR", default_value = "127.0.0.1:50051")]
    pub addr: String,

    /// A bearer token. Prefer the variable: other users can see a flag
    #[arg(long, global = true, env = "NPC_TOKEN", hide_env_values = true)]
    token: Option<String>,

    /// Uses TLS, trusting this authority
    #[arg(long, global = true, env = "NPC_CA_CERT", value_name = "FILE")]
    ca_cert: Option<PathBuf>,

    /// Uses TLS, and expects this name in the registry's certificate, as through a tunnel [default: the host of --addr]
    #[arg(long, global = true, env = "NPC_TLS_SERVER_NAME", value_name = "NAME")]
    tls_server_name: Option<String>,

    /// A client certificate
    #[arg(long, global = true, env = "NPC_CLIENT_CERT", value_name = "FILE", requires = "client_key")]
    client_cert: Option<PathBuf>,

    /// The client certificate's key
    #[arg(long, global = true, env = "NPC_CLIENT_KEY", value_name = "FILE", requires = "client_cert")]
    client_key: Option<PathBuf>,

    /// Sends a token without TLS to a host that is not loopback, for a mesh that does the encrypting
    #[arg(long, global = true, env = "NPC_ALLOW_PLAINTEXT")]
    allow_plaintext: bool,

    /// The deadline of each call
    #[arg(long, global = true, env = "NPC_TIMEOUT", value_name = "TIME", default_value = "10m", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

impl Connection {
    pub async fn open(&self) -> Result<Client> {
        let uses_tls = self.addr.starts_with("https://")
            || self.ca_cert.is_some()
            || self.client_cert.is_some()
            || self.tls_server_name.is_some();
        let authority = self.addr.split_once("://").map_or(&*self.addr, |(_, authority)| authority);
        let url = format!("{}://{authority}", if uses_tls { "https" } else { "http" });
        let mut endpoint = Endpoint::from_shared(url)
            .with_context(|| format!("--addr {} is not HOST:PORT", self.addr))?
            .connect_timeout(CONNECT_TIMEOUT);
        let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback =
            host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        let is_safe = self.token.is_none() || uses_tls || is_loopback || self.allow_plaintext;
        ensure!(
            is_safe,
            "the token would go to {host} unencrypted; use https:// or --ca-cert, or set --allow-plaintext"
        );
        if uses_tls {
            endpoint = endpoint.tls_config(self.tls()?).context("the TLS settings cannot be used")?;
        }
        let channel =
            endpoint.connect().await.map_err(|error| anyhow::Error::from(error).root_cause().to_string());
        let channel = channel.map_err(|cause| {
            anyhow::anyhow!(
                "cannot reach a registry at {}: {cause}. {}",
                self.addr,
                if cause.contains("not valid for name") {
                    "Through a tunnel, give one of the certificate's names as --tls-server-name"
                } else if uses_tls {
                    "Is one running there, with TLS?"
                } else {
                    "Is one running? `npcctl dev` starts one"
                }
            )
        })?;
        let header = |token: &String| {
            format!("Bearer {}", token.trim())
                .parse::<AsciiMetadataValue>()
                .context("the token must be printable ASCII")
        };
        Ok(Client {
            channel,
            authorization: self.token.as_ref().map(header).transpose()?,
            timeout: Some(self.timeout.min(Duration::from_secs(86_400))),
        })
    }

    fn tls(&self) -> Result<ClientTlsConfig> {
        let read =
            |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let mut tls = match &self.ca_cert {
            Some(authority) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(authority)?)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some(name) = &self.tls_server_name {
            tls = tls.domain_name(name);
        }
        if let Some((cert, key)) = self.client_cert.as_ref().zip(self.client_key.as_ref()) {
            tls = tls.identity(Identity::from_pem(read(cert)?, read(key)?));
        }
        Ok(tls)
    }
}
