//! The published study of 2026-07-30, replayed on loopback from the registry to the report.

use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use census_fleet::{Fleet, Host, LOOPBACK, Mcp, Registry, Reply, tool};
use serde_json::{Value, json};

use crate::support::Sandbox;

const LISTED: usize = 5346;
const OPERATORS: usize = 40;

/// Endpoints at `/N`. Those without a server answer 404.
struct Endpoints {
    hosts: Vec<Host>,
    servers: Arc<RwLock<HashMap<String, Mcp>>>,
}

impl Endpoints {
    fn start(fleet: &Fleet) -> Self {
        let servers = Arc::new(RwLock::new(HashMap::<String, Mcp>::new()));
        let hosts = (0..OPERATORS).map(|_| {
            let servers = Arc::clone(&servers);
            fleet.serve(move |request| match servers.read().unwrap().get(&request.path) {
                Some(server) => server.respond(request),
                None => Reply::status(404),
            })
        });
        Self { hosts: hosts.collect(), servers }
    }

    fn listing(&self) -> Registry {
        Registry::new((0..LISTED).map(|index| {
            let url = self.hosts[index % OPERATORS].url(&format!("/{index}"));
            Registry::entry(&format!("example.study/server-{index}"), &url)
        }))
    }

    fn serve(&self, urls: &[&str], tools: &[Value]) {
        let servers = urls.iter().map(|url| (path(url), Mcp::new(tools.to_vec())));
        self.servers.write().unwrap().extend(servers);
    }

    fn take_down(&self, urls: &[&str]) {
        for url in urls {
            self.servers.write().unwrap().remove(&path(url));
        }
    }
}

fn path(url: &str) -> String {
    url[url.rfind('/').unwrap()..].to_owned()
}

fn search_with_limit(required: &[&str]) -> Value {
    let mut search = tool("search");
    search["inputSchema"]["properties"]["limit"] = json!({"type": "integer"});
    search["inputSchema"]["required"] = json!(required);
    search
}

#[test]
fn twenty_one_of_475_servers_change_overnight() {
    let (fleet, sandbox) = (Fleet::new(), Sandbox::new());
    let endpoints = Endpoints::start(&fleet);
    let registry = fleet.serve(endpoints.listing().handler()).url("");
    let crawl = |more: &str| {
        let line = format!(
            "crawl --registry {registry} --sample 500 --seed 20260730 --allow-net {LOOPBACK} \
             --rate 10000 --per-operator 16 {more}"
        );
        sandbox.run(line.split_whitespace()).exits(0)
    };

    let drawn = crawl("--dry-run").stdout;
    let drawn: Vec<&str> = drawn.lines().collect();
    assert_eq!(drawn.len(), 500);
    endpoints.serve(&drawn[..477], &[tool("search"), tool("fetch")]);
    crawl("--now 2026-07-30T02:00:00Z");

    endpoints.serve(&drawn[..9], &[search_with_limit(&["query", "limit"]), tool("fetch")]);
    endpoints.serve(&drawn[9..15], &[search_with_limit(&["query"]), tool("fetch")]);
    endpoints.serve(&drawn[15..16], &[tool("search")]);
    endpoints.serve(&drawn[16..21], &[tool("search"), tool("fetch"), tool("list")]);
    endpoints.take_down(&drawn[21..23]);
    endpoints.serve(&drawn[477..478], &[tool("search")]);
    crawl("--now 2026-07-31T02:00:00Z");

    let report = sandbox.run(["report", "--since", "2026-07-30", "--format", "json"]).exits(0);
    let report = report.json();
    for (pointer, expected) in [
        ("/funnel/listed", LISTED),
        ("/funnel/selected", 500),
        ("/nights/0/funnel/readable/count", 477),
        ("/states/transport/up", 500),
        ("/states/protocol/not_mcp", 24),
        ("/states/contract/baseline", 1),
        ("/states/contract/breaking", 10),
        ("/churn/comparable", 475),
        ("/churn/dropped", 2),
        ("/churn/returned", 1),
        ("/churn/hash_changed/count", 21),
        ("/churn/schema_changed", 15),
        ("/churn/tools_removed", 1),
        ("/churn/tools_added", 5),
        ("/churn/by_verdict/unchanged", 454),
        ("/churn/by_verdict/compatible", 11),
        ("/churn/by_verdict/breaking", 10),
        ("/churn/witnesses/rejected", 9),
        ("/churn/witnesses/tool_missing", 1),
        ("/latency_ms/0/n", 500),
    ] {
        assert_eq!(report.pointer(pointer), Some(&json!(expected)), "{pointer}");
    }

    let servers = report["servers"].as_array().unwrap();
    let listed: Vec<&str> = servers.iter().map(|server| server["url"].as_str().unwrap()).collect();
    assert_eq!(listed.len(), 21);
    assert!(listed[..15].iter().all(|url| drawn[..15].contains(url)), "silent schema changes lead");

    for format in ["text", "markdown", "html"] {
        let page = sandbox.run(["report", "--since", "2026-07-30", "--format", format]).exits(0);
        assert!(page.stdout.contains("21 of 475, 4.4% (2.9 to 6.7%)"), "{}", page.stdout);
    }
}
