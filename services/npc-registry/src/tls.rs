//! The server's certificate and its clients' authority, kept in step with their files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use metrics::gauge;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};
use tokio_rustls::server::TlsStream;
use x509_parser::certificate::Validity;

use crate::reload;

#[derive(Clone)]
pub struct TlsFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
    pub client_authority: Option<PathBuf>,
}

/// What the files hold.
#[derive(Clone, PartialEq)]
struct Pems {
    chain: Vec<u8>,
    key: Vec<u8>,
    client_authority: Option<Vec<u8>>,
}

struct Credentials {
    pems: Pems,
    acceptor: TlsAcceptor,
    clients: Arc<dyn ClientCertVerifier>,
    validity: Validity,
}

#[derive(Clone)]
pub struct Tls {
    files: Arc<TlsFiles>,
    current: watch::Sender<Credentials>,
}

impl Tls {
    pub fn load(files: TlsFiles) -> anyhow::Result<Self> {
        let credentials = Credentials::new(&files.read())?;
        Ok(Self { files: Arc::new(files), current: watch::Sender::new(credentials) })
    }

    /// Files that cannot be used leave the last good ones in force.
    pub async fn follow_files(self) {
        self.measure();
        let apply = |pems: &Result<Pems, String>| match Credentials::new(pems) {
            Ok(credentials) => {
                tracing::info!(expires = %credentials.validity.not_after, "the TLS files changed");
                self.current.send_replace(credentials);
                self.measure();
            }
            Err(error) => {
                tracing::error!(error = format!("{error:#}"), "the last good TLS files stay in force");
                gauge!("npc_tls_files_broken").set(1);
            }
        };
        let loaded = Ok(self.current.borrow().pems.clone());
        reload::follow(loaded, || Some(self.files.read()), apply).await;
    }

    /// Why no client would accept our certificate, if it has expired.
    pub fn expiry(&self) -> Option<String> {
        let end = self.current.borrow().validity.not_after;
        (end.timestamp() < UnixTime::now().as_secs().cast_signed())
            .then(|| format!("the TLS certificate expired on {end}"))
    }

    /// Shakes hands. The future returns if a change of the files leaves this client's certificate untrusted.
    pub async fn accept(
        &self,
        socket: TcpStream,
    ) -> io::Result<(TlsStream<TcpStream>, impl Future<Output = ()> + Send + use<>)> {
        let mut current = self.current.subscribe();
        let acceptor = current.borrow_and_update().acceptor.clone();
        let stream = acceptor.accept(socket).await?;
        let chain = stream.get_ref().1.peer_certificates().unwrap_or_default().to_vec();
        let distrusted = async move {
            let Some((leaf, intermediates)) = chain.split_first() else {
                return std::future::pending().await;
            };
            while current.changed().await.is_ok() {
                if current.borrow().clients.verify_client_cert(leaf, intermediates, UnixTime::now()).is_err()
                {
                    return;
                }
            }
        };
        Ok((stream, distrusted))
    }

    fn measure(&self) {
        let Validity { not_before, not_after } = self.current.borrow().validity;
        gauge!("npc_tls_certificate_start_timestamp_seconds").set(not_before.timestamp() as f64);
        gauge!("npc_tls_certificate_expiry_timestamp_seconds").set(not_after.timestamp() as f64);
        gauge!("npc_tls_files_broken").set(0);
    }
}

impl TlsFiles {
    fn read(&self) -> Result<Pems, String> {
        let read = |path: &Path| {
            std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
        };
        Ok(Pems {
            chain: read(&self.chain)?,
            key: read(&self.key)?,
            client_authority: self.client_authority.as_deref().map(read).transpose()?,
        })
    }
}

impl Credentials {
    fn new(pems: &Result<Pems, String>) -> anyhow::Result<Self> {
        let pems = pems.clone().map_err(|problem| anyhow!(problem))?;
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but it is the provider that tonic is built with"
        )]
        let provider = Arc::new(ring::default_provider());
        let chain = certificates(&pems.chain).context("--tls-cert is not PEM")?;
        let leaf = chain.first().context("--tls-cert holds no certificate")?;
        let (_, parsed) = x509_parser::parse_x509_certificate(leaf).context("--tls-cert is not X.509")?;
        let validity = parsed.validity().clone();
        // The parser's own error can quote a line of the key.
        let key =
            PrivateKeyDer::from_pem_slice(&pems.key).ok().context("--tls-key holds no private key in PEM")?;
        let clients = match &pems.client_authority {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates(pem).context("--tls-client-ca is not PEM")?);
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
                    .build()
                    .context("--tls-client-ca holds no authority")?
            }
        };
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(clients.clone())
            .with_single_cert(chain, key)
            .context("--tls-cert and --tls-key cannot be used together")?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self { pems, acceptor: Arc::new(config).into(), clients, validity })
    }
}

fn certificates(pem: &[u8]) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    Ok(CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?)
}
