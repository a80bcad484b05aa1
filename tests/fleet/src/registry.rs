//! The listing API of the official registry.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{Reply, Request, lock};

const OFFICIAL: &str = "io.modelcontextprotocol.registry/official";
const DEFAULT_LIMIT: usize = 30;
const MAX_LIMIT: usize = 100;

/// A registry that answers `GET .../v0.1/servers` under any prefix. Clones share their entries.
#[derive(Clone, Default)]
pub struct Registry(Arc<Mutex<BTreeMap<NameAndVersion, Row>>>);

type NameAndVersion = (String, String);

struct Row {
    json: String,
    is_latest: bool,
    is_deleted: bool,
}

impl Registry {
    /// A registry of these entries, each `{"server": ..., "_meta": ...}`.
    pub fn new(entries: impl IntoIterator<Item = Value>) -> Self {
        let registry = Self::default();
        registry.set_entries(entries);
        registry
    }

    /// The active, latest entry of a server with one Streamable HTTP remote.
    pub fn entry(name: &str, url: &str) -> Value {
        json!({
            "server": {
                "name": name,
                "description": "A server on loopback",
                "version": "1.0.0",
                "remotes": [{"type": "streamable-http", "url": url}],
            },
            "_meta": {OFFICIAL: {"status": "active", "isLatest": true}},
        })
    }

    /// Replaces every entry.
    pub fn set_entries(&self, entries: impl IntoIterator<Item = Value>) {
        let rows = entries.into_iter().map(|entry| {
            let text = |key| entry["server"][key].as_str().unwrap_or_default().to_owned();
            let official = &entry["_meta"][OFFICIAL];
            let row = Row {
                json: entry.to_string(),
                is_latest: official["isLatest"] != false,
                is_deleted: official["status"] == "deleted",
            };
            ((text("name"), text("version")), row)
        });
        *lock(&self.0) = rows.collect();
    }

    /// Answers one request.
    pub fn respond(&self, request: &Request) -> Reply {
        if request.method != "GET" || !request.path.ends_with("/v0.1/servers") {
            return problem(404, "Not Found");
        }
        let parameter = |name| request.query_parameter(name);
        let limit = parameter("limit").map_or(Ok(DEFAULT_LIMIT), |limit| limit.parse());
        let Ok(limit @ 1..=MAX_LIMIT) = limit else { return problem(422, "Unprocessable Entity") };
        let only_latest = parameter("version").as_deref() == Some("latest");
        let with_deleted = parameter("include_deleted").as_deref() == Some("true");
        let start = parameter("cursor").map_or(Bound::Unbounded, |cursor| {
            let (name, version) = cursor.split_once(':').unwrap_or((&cursor, ""));
            Bound::Excluded((name.to_owned(), version.to_owned()))
        });

        let rows = lock(&self.0);
        let page: Vec<_> = rows
            .range((start, Bound::Unbounded))
            .filter(|(_, row)| (row.is_latest || !only_latest) && (with_deleted || !row.is_deleted))
            .take(limit)
            .collect();
        let mut metadata = json!({"count": page.len()});
        // As in the real one, a full page has a cursor even when nothing follows it.
        if let Some(((name, version), _)) = page.get(limit - 1) {
            metadata["nextCursor"] = json!(format!("{name}:{version}"));
        }
        let servers: Vec<_> = page.iter().map(|(_, row)| row.json.as_str()).collect();
        Reply::json_bytes(format!(r#"{{"servers":[{}],"metadata":{metadata}}}"#, servers.join(",")))
    }

    /// A handler that does nothing but [`Self::respond`].
    pub fn handler(&self) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
        let registry = self.clone();
        move |request| registry.respond(request)
    }
}

fn problem(status: u16, title: &str) -> Reply {
    Reply::json(&json!({"title": title, "status": status}))
        .with_status(status)
        .content_type("application/problem+json")
}
