//! The one TLS configuration.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

/// Trusts Mozilla's roots, the system's, and those in the given PEM files.
///
/// Hand it to `reqwest::ClientBuilder::tls_backend_preconfigured`; a clone shares the roots.
pub fn config(ca_files: &[PathBuf]) -> Result<ClientConfig> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    for path in ca_files {
        let unusable = || format!("cannot use {} as --ca-file", path.display());
        let pem = crate::files::read(path)?;
        let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes())
            .collect::<Result<_, _>>()
            .with_context(unusable)?;
        ensure!(!certificates.is_empty(), "{}: it has no `BEGIN CERTIFICATE` block", unusable());
        for certificate in certificates {
            roots.add(certificate).with_context(unusable)?;
        }
    }
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}
