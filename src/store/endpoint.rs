//! Endpoints, and the intervals in which they were listed.

use jiff::Timestamp;
use rusqlite::{Connection, Params};
use serde::Serialize;

use super::sql::{Json, Millis, Queries, optional_time, time};
use super::{EndpointId, Result, SeriesId, SnapshotId, Store, StoreError};
use crate::model::{EndpointUrl, Operator, Wire};
use crate::text::redact::PLACEHOLDER;

/// An endpoint as it is shown: its URL is redacted, and is no other endpoint's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Endpoint {
    #[serde(rename = "endpoint")]
    pub id: EndpointId,
    pub url: String,
    pub name: Option<String>,
    pub operator: Operator,
}

/// A run of crawls in one series that selected an endpoint under the same names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ListedRun {
    pub series: String,
    pub names: Vec<String>,
    pub wire: Option<Wire>,
    pub listed_at: Timestamp,
    /// When the first crawl started that did not select it, or did so under other names.
    pub delisted_at: Option<Timestamp>,
}

impl Store {
    pub fn endpoint(&self, id: EndpointId) -> Result<Endpoint> {
        (self.endpoints_where("id = ?1", [id])?.pop())
            .ok_or_else(|| StoreError::Damaged(format!("endpoint {id} is missing")))
    }

    /// The endpoints that a text names exactly: by a URL as listed or as shown, a name, or an id.
    pub fn endpoints_named(&self, text: &str) -> Result<Vec<Endpoint>> {
        let url = text.parse::<EndpointUrl>().ok();
        for spelling in [Some(text), url.as_ref().map(EndpointUrl::unredacted)].iter().flatten() {
            if let Some(id) = find(&self.connection, spelling)? {
                return Ok(vec![self.endpoint(id)?]);
            }
        }
        self.endpoints_where(
            "name = ?1 OR id = ?2 OR url IN ('https://' || ?1, 'http://' || ?1)",
            (text, text.parse::<i64>().ok()),
        )
    }

    /// The endpoints whose shown URL or name holds a text, in any letter case.
    pub fn endpoints_like(&self, text: &str) -> Result<Vec<Endpoint>> {
        self.endpoints_where(
            "instr(lower(coalesce(redacted_url, url)), lower(?1)) OR instr(lower(name), lower(?1))",
            [text],
        )
    }

    /// The other endpoints that are shown under this URL but for their number.
    pub fn endpoints_with_other_keys(&self, shown_url: &str) -> Result<Vec<Endpoint>> {
        let Some((before, after)) = shown_url.rsplit_once(PLACEHOLDER) else {
            return Ok(Vec::new());
        };
        self.endpoints_where(
            "redacted_url = ?1 || '-' || id || ?2",
            (format!("{before}{PLACEHOLDER}"), after),
        )
    }

    fn endpoints_where(&self, condition: &str, params: impl Params) -> Result<Vec<Endpoint>> {
        let sql = format!(
            "SELECT id, coalesce(redacted_url, url), name, operator FROM endpoint
             WHERE {condition} ORDER BY id"
        );
        self.connection.all(&sql, params, |row| {
            let (id, url, name, operator) = row.try_into()?;
            Ok(Endpoint { id, url, name, operator })
        })
    }

    /// When, and under which names, an endpoint was listed. The earliest run comes first.
    pub fn listed_runs(&self, endpoint: EndpointId) -> Result<Vec<ListedRun>> {
        self.connection.all(
            "SELECT r.name, l.names, l.wire, l.listed_at, l.delisted_at
             FROM listing l JOIN series r ON r.id = l.series_id
             WHERE l.endpoint_id = ?1 ORDER BY l.listed_at, r.name",
            [endpoint],
            |row| {
                Ok(ListedRun {
                    series: row.get(0)?,
                    names: row.get::<_, Json<_>>(1)?.0,
                    wire: row.get(2)?,
                    listed_at: time(row, 3)?,
                    delisted_at: optional_time(row, 4)?,
                })
            },
        )
    }
}

/// The endpoint with this URL, as it was listed or as it is shown.
pub fn find(db: &Connection, url: &str) -> Result<Option<EndpointId>> {
    db.value(
        "SELECT id FROM endpoint WHERE url = ?1
         UNION ALL SELECT id FROM endpoint WHERE redacted_url = ?1",
        [url],
    )
}

/// The id of the endpoint with exactly this URL. A new one is added under `name`.
pub fn intern(db: &Connection, url: &EndpointUrl, name: Option<&str>) -> Result<EndpointId> {
    if let Some(id) = db.value("SELECT id FROM endpoint WHERE url = ?1", [url.unredacted()])? {
        return Ok(id);
    }
    db.add(
        "INSERT INTO endpoint (url, redacted_url, operator, name) VALUES (?1, ?2, ?3, ?4)",
        (url.unredacted(), distinct_redaction(db, url)?, url.operator().as_str(), name),
    )
    .map(EndpointId)
}

/// The URL to show, if it is not the URL itself. Where two endpoints differ only in a key, the later
/// one has its id after the placeholder, so that a shown URL always means one endpoint.
fn distinct_redaction(db: &Connection, url: &EndpointUrl) -> Result<Option<String>> {
    let redacted = url.redacted();
    if !redacted.contains(PLACEHOLDER) && redacted == url.unredacted() {
        return Ok(None);
    }
    let mut shown = redacted.to_string();
    let mut number = db.count("SELECT seq FROM sqlite_sequence WHERE name = 'endpoint'", [])?;
    while find(db, &shown)?.is_some() {
        number += 1;
        shown = match redacted.rsplit_once(PLACEHOLDER) {
            Some((before, after)) => format!("{before}{PLACEHOLDER}-{number}{after}"),
            None => format!("{redacted}#{number}"),
        };
    }
    Ok(Some(shown))
}

/// Brings a series' listings and the endpoints' names up to date with a snapshot's selection, unless
/// the series has moved on since.
pub fn update_listings(
    db: &Connection,
    snapshot: SnapshotId,
    series: SeriesId,
    started_at: Timestamp,
) -> Result<()> {
    let later = "SELECT count(*) FROM snapshot
                 WHERE series_id = ?1 AND started_at > ?2 AND finished_at IS NOT NULL";
    if db.count(later, (series, Millis(started_at)))? > 0 {
        return Ok(());
    }
    let params = (snapshot, series, Millis(started_at));
    db.run(
        "UPDATE listing AS l SET delisted_at = ?3
         WHERE series_id = ?2 AND delisted_at IS NULL AND NOT EXISTS (
             SELECT 1 FROM selection s
             WHERE s.snapshot_id = ?1 AND s.endpoint_id = l.endpoint_id
               AND s.names = l.names AND s.wire IS l.wire)",
        params,
    )?;
    db.run(
        "INSERT OR REPLACE INTO listing (endpoint_id, series_id, listed_at, names, wire)
         SELECT endpoint_id, ?2, ?3, names, wire FROM selection s
         WHERE snapshot_id = ?1 AND NOT EXISTS (
             SELECT 1 FROM listing l
             WHERE l.endpoint_id = s.endpoint_id AND l.series_id = ?2 AND l.delisted_at IS NULL)",
        params,
    )?;
    db.run(
        "UPDATE endpoint AS e SET name = l.names ->> 0 FROM listing l
         WHERE l.endpoint_id = e.id AND l.series_id = ?1 AND l.listed_at = ?2
           AND l.names <> '[]' AND e.name IS NOT l.names ->> 0",
        (series, Millis(started_at)),
    )?;
    Ok(())
}
