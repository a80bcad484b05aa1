//! Links each complete list to the endpoint's previous one.
//!
//! Snapshots are applied in order of time to `latest`, which leaves a row in `change` wherever a
//! list is new. Tonight's snapshot is one more step; anything that alters the past replays them all.

use std::collections::BTreeSet;

use rusqlite::Connection;

use crate::store::sql::{Json, Queries};
use crate::store::{EndpointId, Result, SnapshotId};

/// Whether these, in this order, are the last of the finished snapshots.
pub fn are_newest(db: &Connection, snapshots: &[SnapshotId]) -> Result<bool> {
    let newest: Vec<SnapshotId> = db.all(
        "SELECT id FROM snapshot WHERE finished_at IS NOT NULL
         ORDER BY started_at DESC, id DESC LIMIT ?1",
        [snapshots.len() as i64],
        |row| row.get(0),
    )?;
    Ok(newest.iter().rev().eq(snapshots))
}

/// Applies a finished snapshot that is later than all that were applied before.
pub fn extend(db: &Connection, snapshot: SnapshotId) -> Result<()> {
    apply(db, snapshot, EVERY_ENDPOINT)
}

/// Starts over, and applies every finished snapshot.
pub fn replay(db: &Connection) -> Result<()> {
    replay_where(db, EVERY_ENDPOINT)
}

/// Like [`replay`], when only these endpoints have a different past.
pub fn replay_for(db: &Connection, endpoints: &BTreeSet<EndpointId>) -> Result<()> {
    db.execute(
        "CREATE TEMP TABLE affected AS SELECT CAST(value AS INTEGER) AS id FROM json_each(?1)",
        [Json(endpoints)],
    )?;
    replay_where(db, "endpoint_id IN temp.affected")?;
    Ok(db.execute_batch("DROP TABLE temp.affected")?)
}

const EVERY_ENDPOINT: &str = "true";

fn replay_where(db: &Connection, condition: &str) -> Result<()> {
    db.execute_batch(&format!(
        "DELETE FROM change WHERE {condition}; DELETE FROM latest WHERE {condition}"
    ))?;
    let finished = "SELECT id FROM snapshot WHERE finished_at IS NOT NULL ORDER BY started_at, id";
    let snapshots: Vec<SnapshotId> = db.all(finished, [], |row| row.get(0))?;
    snapshots.into_iter().try_for_each(|snapshot| apply(db, snapshot, condition))
}

fn apply(db: &Connection, snapshot: SnapshotId, condition: &str) -> Result<()> {
    let note_changes = format!(
        "INSERT INTO change (snapshot_id, endpoint_id, previous_snapshot_id)
         SELECT o.snapshot_id, o.endpoint_id, l.catalog_snapshot_id
         FROM observation o LEFT JOIN latest l USING (endpoint_id)
         WHERE o.snapshot_id = ?1 AND {condition}
           AND o.catalog_id IS NOT NULL AND o.catalog_id IS NOT l.catalog_id"
    );
    let move_on = format!(
        "INSERT INTO latest (endpoint_id, outcome_id, handshake_outcome_id, era_checked_at,
             catalog_id, catalog_snapshot_id)
         SELECT o.endpoint_id,
                iif(s.source_kind <> 'imports', u.id, NULL),
                iif(s.source_kind <> 'imports' AND u.protocol = 'ok', u.id, NULL),
                iif(o.era_checked, o.observed_at, NULL),
                o.catalog_id,
                iif(o.catalog_id IS NOT NULL, s.id, NULL)
         FROM snapshot s
         CROSS JOIN observation o ON o.snapshot_id = s.id
         CROSS JOIN outcome u ON u.id = o.outcome_id
         WHERE s.id = ?1 AND {condition}
         ON CONFLICT DO UPDATE SET
             outcome_id = coalesce(excluded.outcome_id, outcome_id),
             handshake_outcome_id = coalesce(excluded.handshake_outcome_id, handshake_outcome_id),
             era_checked_at = coalesce(excluded.era_checked_at, era_checked_at),
             catalog_id = coalesce(excluded.catalog_id, catalog_id),
             catalog_snapshot_id = coalesce(excluded.catalog_snapshot_id, catalog_snapshot_id)"
    );
    db.run(&note_changes, [snapshot])?;
    db.run(&move_on, [snapshot])?;
    Ok(())
}
