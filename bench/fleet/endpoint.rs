//! How one endpoint answers.

use std::f64::consts::TAU;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use census_fleet::{Mcp, Reply, Request};
use serde_json::{Value, json};

use crate::hostile;
use crate::traffic::Traffic;

const MEDIAN_SECONDS: f64 = 0.28;
const P90_SECONDS: f64 = 1.1;
const NORMAL_P90: f64 = 1.281_551_6;

#[derive(Debug, PartialEq, Eq)]
pub enum Behaviour {
    Readable,
    Auth,
    NotFound,
    Refused,
    Broken,
    Silent,
    /// With the number of its attack.
    Hostile(usize),
}

impl Behaviour {
    /// The mix that was measured on the registry. Only a host as a whole can refuse.
    pub fn at(percentile: u32, has_own_host: bool) -> Self {
        match percentile {
            0..50 => Self::Readable,
            50..75 => Self::Auth,
            75..85 => Self::NotFound,
            85..90 if has_own_host => Self::Refused,
            85..95 => Self::Broken,
            _ => Self::Silent,
        }
    }
}

pub struct Endpoint {
    pub operator: usize,
    pub behaviour: Behaviour,
    /// The commonest kind of server: legacy, with sessions, replying in event streams.
    mcp: Mcp,
    delay_seed: Option<u64>,
    requests: AtomicU64,
}

impl Endpoint {
    pub fn new(
        operator: usize,
        behaviour: Behaviour,
        tools: Vec<Value>,
        delay_seed: Option<u64>,
    ) -> Self {
        Self {
            operator,
            behaviour,
            mcp: Mcp::new(tools).sse_replies(),
            delay_seed,
            requests: AtomicU64::new(0),
        }
    }

    pub fn answer(&self, request: &Request, traffic: &Traffic) -> Reply {
        let silent = self.behaviour == Behaviour::Silent;
        let delay =
            self.delay_seed.filter(|_| !silent).map_or(Duration::ZERO, |seed| self.delay(seed));
        traffic.note(self.operator, request.at, delay);
        let reply = match self.behaviour {
            Behaviour::Hostile(attack) if request.label() == "tools/list" => {
                hostile::attack(attack, request)
            }
            Behaviour::Readable | Behaviour::Hostile(_) => self.mcp.respond(request),
            Behaviour::Auth => guard(request),
            Behaviour::NotFound => Reply::html(404, "<h1>Not Found</h1>"),
            Behaviour::Broken => Reply::html(502, "<h1>Bad Gateway</h1>"),
            Behaviour::Refused | Behaviour::Silent => return Reply::silence(),
        };
        if delay.is_zero() { reply } else { reply.after(delay) }
    }

    /// A log-normal delay, by Box and Muller's transform.
    fn delay(&self, seed: u64) -> Duration {
        let bits = BuildHasherDefault::<DefaultHasher>::default()
            .hash_one((seed, self.requests.fetch_add(1, Relaxed)));
        let [u, v] =
            [bits >> 32, bits & 0xffff_ffff].map(|half| (half as f64 + 0.5) / 2f64.powi(32));
        let normal = (-2.0 * u.ln()).sqrt() * (TAU * v).cos();
        Duration::from_secs_f64(
            MEDIAN_SECONDS * (P90_SECONDS / MEDIAN_SECONDS).powf(normal / NORMAL_P90),
        )
    }
}

fn guard(request: &Request) -> Reply {
    match request.path.strip_suffix("/metadata") {
        Some(path) => Reply::json(&json!({
            "resource": format!("http://{}{path}", request.header("Host").unwrap_or_default()),
            "authorization_servers": ["https://login.invalid"],
        })),
        None => Reply::status(401).header(
            "WWW-Authenticate",
            format!(r#"Bearer resource_metadata="{}/metadata""#, request.path),
        ),
    }
}
