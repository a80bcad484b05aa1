//! Name resolution that hands out only permitted addresses, so the one checked is the one dialled.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, OnceLock};

use hickory_resolver::TokioResolver;
use hickory_resolver::config::LookupIpStrategy;
use hickory_resolver::net::NetError;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::Semaphore;

use super::address::AddressPolicy;
use super::fault::is_exhaustion;
use super::{Blame, Fault};
use crate::model::Reason;

/// More at once would overrun a small resolver, and its drops would look like dead names.
const LOOKUPS_AT_ONCE: usize = 128;

/// The system's name servers, asked asynchronously and through one cache.
#[derive(Debug)]
pub struct Resolver {
    policy: AddressPolicy,
    /// Set up on first use: a list of addresses needs no resolver, not even a configured one.
    system: OnceLock<Result<TokioResolver, NetError>>,
    lookups: Semaphore,
}

impl Resolver {
    pub fn new(policy: AddressPolicy) -> Self {
        Self { policy, system: OnceLock::new(), lookups: Semaphore::new(LOOKUPS_AT_ONCE) }
    }

    /// Keeps the addresses that the policy permits. It is a fault if there are none.
    pub fn permitted(&self, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Fault> {
        let first = *addresses.first().ok_or(Reason::Dns)?;
        addresses.retain(|&address| self.policy.permits(address));
        if addresses.is_empty() {
            return Err(Fault::new(
                Reason::AddressNotPublic,
                format!("{first} is not a public address"),
            ));
        }
        Ok(addresses)
    }

    pub fn forget(&self) {
        if let Some(Ok(system)) = self.system.get() {
            system.clear_cache();
        }
    }

    async fn lookup(&self, host: &str) -> Result<Vec<IpAddr>, Fault> {
        if host.trim_end_matches('.').rsplit('.').next() == Some("localhost") {
            return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        }
        // Neither name can exist (RFC 6761, RFC 7686), so no name server need hear of it.
        if matches!(host.trim_end_matches('.').rsplit('.').next(), Some("invalid" | "onion")) {
            return Err(no_such_name());
        }
        let system = self.system.get_or_init(system_resolver).as_ref().map_err(fault)?;
        let _turn = self.lookups.acquire().await;
        let found = system.lookup_ip(host).await.map_err(|error| fault(&error))?;
        Ok(found.iter().collect())
    }
}

fn system_resolver() -> Result<TokioResolver, NetError> {
    let mut builder = TokioResolver::builder_tokio()?;
    let options = builder.options_mut();
    // Nearly every server has IPv4, and many crawling machines have nothing else.
    options.ip_strategy = LookupIpStrategy::Ipv4thenIpv6;
    options.max_active_requests = 2 * LOOKUPS_AT_ONCE;
    builder.build()
}

fn no_such_name() -> Fault {
    Fault::new(Reason::Dns, "the name has no address")
}

fn fault(error: &NetError) -> Fault {
    let blame = match error {
        _ if error.is_no_records_found() => return no_such_name(),
        NetError::Io(error) if is_exhaustion(error) => Blame::Machine,
        NetError::Proto(_) => Blame::Server,
        _ => Blame::Network,
    };
    Fault::new(Reason::Dns, error).blaming(blame)
}

/// The resolver as one HTTP client sees it.
pub struct Guarded {
    pub resolver: Arc<Resolver>,
    /// A name that the user gave, which may lead anywhere.
    pub own_name: Option<String>,
}

impl Resolve for Guarded {
    fn resolve(&self, name: Name) -> Resolving {
        let resolver = Arc::clone(&self.resolver);
        let is_own = self.own_name.as_deref() == Some(name.as_str());
        Box::pin(async move {
            let addresses = if is_own {
                own_addresses(&resolver, name.as_str()).await?
            } else {
                resolver.permitted(resolver.lookup(name.as_str()).await?)?
            };
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

/// The user's own names may be known only to the operating system: by mDNS, or on a VPN.
async fn own_addresses(resolver: &Resolver, host: &str) -> Result<Vec<IpAddr>, Fault> {
    match resolver.lookup(host).await {
        Err(fault) if !host.ends_with(".invalid") => match tokio::net::lookup_host((host, 0)).await
        {
            Ok(found) => Ok(found.map(|address| address.ip()).collect()),
            Err(_) => Err(fault),
        },
        found => found,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_a_mixed_answer_only_the_public_addresses_are_dialled() {
        let resolver = Resolver::new(AddressPolicy::default());
        let [private, public] = ["10.0.0.1", "1.1.1.1"].map(|text| text.parse().unwrap());
        assert_eq!(resolver.permitted(vec![private, public]), Ok(vec![public]));
        assert_eq!(resolver.permitted(vec![private]).unwrap_err().reason, Reason::AddressNotPublic);
    }
}
