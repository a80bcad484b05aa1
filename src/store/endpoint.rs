//! Endpoints, and the intervals in which they were listed.

use jiff::Timestamp;
use rusqlite::Connection;

use super::sql::{Millis, Queries};
use super::{EndpointId, Result, SeriesId, SnapshotId};
use crate::model::EndpointUrl;
use crate::text::redact::PLACEHOLDER;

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
    let mut number = db.count("SELECT coalesce(max(id), 0) FROM endpoint", [])?;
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
