//! Drops snapshots, and whatever only they needed.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::Connection;
use serde::Serialize;

use super::begin::RESUMABLE_FOR;
use crate::store::derived::lineage;
use crate::store::sql::Queries;
use crate::store::{Result, Snapshot, SnapshotId, Store, derived};
use crate::text::date::utc_day;

/// Which snapshots to drop. With nothing set, none.
#[derive(Debug, Default)]
pub struct Retention {
    /// Drop what started before this day, unless `keep` saves it.
    pub before: Option<Date>,
    /// Keep this many finished snapshots of each series, and drop the older ones unless `before`
    /// saves them.
    pub keep: Option<usize>,
    /// Drop the unfinished ones that can no longer be resumed.
    pub abandoned: bool,
    /// Drop these whatever their age.
    pub named: Vec<SnapshotId>,
}

impl Retention {
    /// Those to drop of some snapshots, which are in order of time.
    pub fn choose(&self, snapshots: Vec<Snapshot>, now: Timestamp) -> Vec<Snapshot> {
        let mut newer_in_series: HashMap<String, usize> = HashMap::new();
        let mut chosen = Vec::new();
        for snapshot in snapshots.into_iter().rev() {
            let newer = newer_in_series.entry(snapshot.series.clone()).or_default();
            let is_old = (self.before.is_some() || self.keep.is_some())
                && self.before.is_none_or(|day| utc_day(snapshot.started_at) < day)
                && self.keep.is_none_or(|keep| *newer >= keep);
            let is_abandoned = snapshot.finished_at.is_none()
                && now.duration_since(snapshot.started_at) >= RESUMABLE_FOR;
            *newer += usize::from(snapshot.finished_at.is_some());
            if is_old || self.abandoned && is_abandoned || self.named.contains(&snapshot.id) {
                chosen.push(snapshot);
            }
        }
        chosen.reverse();
        chosen
    }
}

/// What went with the snapshots.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Pruned {
    pub observations: usize,
    pub endpoints: usize,
    pub catalogs: usize,
    /// Tools, instructions, handshakes, challenges and environments.
    pub evidence: usize,
    pub freed_bytes: u64,
}

impl Store {
    /// Drops the snapshots and everything that is then unused, all or nothing, and shrinks the file.
    pub fn prune(&mut self, snapshots: &[SnapshotId]) -> Result<Pruned> {
        let pruned = self.write(|db| {
            let pruned = remove(db, snapshots)?;
            // Dropping from the middle of a history makes neighbours of lists that were not.
            derived::complete(db)?;
            Ok(pruned)
        })?;
        self.connection.each("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        Ok(pruned)
    }

    /// What [`Self::prune`] would drop, found by doing it and rolling back.
    pub fn rehearse_prune(&mut self, snapshots: &[SnapshotId]) -> Result<Pruned> {
        let never_committed = self.connection.transaction()?;
        remove(&never_committed, snapshots)
    }
}

fn remove(db: &Connection, snapshots: &[SnapshotId]) -> Result<Pruned> {
    let used_before = used_bytes(db)?;
    let mut observations = 0;
    for snapshot in snapshots {
        observations += db.run("DELETE FROM observation WHERE snapshot_id = ?1", [snapshot])?;
        db.run("DELETE FROM selection WHERE snapshot_id = ?1", [snapshot])?;
        db.run("DELETE FROM snapshot WHERE id = ?1", [snapshot])?;
    }
    if !snapshots.is_empty() {
        lineage::replay(db)?;
    }

    let endpoints = db.run(
        "DELETE FROM endpoint WHERE id NOT IN (
             SELECT endpoint_id FROM latest
             UNION ALL SELECT endpoint_id FROM selection
             UNION ALL SELECT endpoint_id FROM panel_member)",
        [],
    )?;
    let catalogs = remove_unobserved(db, "catalog", &["catalog_id", "second_catalog_id"])?;
    remove_unobserved(db, "handshake", &["handshake_id"])?;
    remove_unobserved(db, "challenge", &["challenge_id"])?;
    remove_unobserved(db, "note", &["note_id"])?;
    remove_unobserved(db, "outcome", &["outcome_id"])?;
    db.execute_batch(
        "DELETE FROM catalog_tool WHERE catalog_id NOT IN (SELECT id FROM catalog);
         DELETE FROM tool WHERE id NOT IN (SELECT tool_id FROM catalog_tool);
         DELETE FROM listing AS l
         WHERE endpoint_id NOT IN (SELECT id FROM endpoint)
            OR series_id NOT IN (SELECT series_id FROM snapshot)
            OR delisted_at <= (SELECT min(started_at) FROM snapshot WHERE series_id = l.series_id);
         DELETE FROM series WHERE id NOT IN (SELECT series_id FROM snapshot)",
    )?;
    let evidence = db.run(
        "DELETE FROM evidence WHERE id NOT IN (
             SELECT id FROM tool
             UNION ALL SELECT id FROM handshake
             UNION ALL SELECT id FROM challenge
             UNION ALL SELECT instructions_id FROM catalog WHERE instructions_id IS NOT NULL
             UNION ALL SELECT environment_id FROM observation WHERE environment_id IS NOT NULL)",
        [],
    )?;
    derived::drop_unused(db)?;
    let freed_bytes = used_before.saturating_sub(used_bytes(db)?);
    Ok(Pruned { observations, endpoints, catalogs, evidence, freed_bytes })
}

/// Deletes the rows of a table that none of these columns of `observation` refers to.
fn remove_unobserved(db: &Connection, table: &str, columns: &[&str]) -> Result<usize> {
    let uses: Vec<String> = columns
        .iter()
        .map(|column| format!("SELECT {column} FROM observation WHERE {column} IS NOT NULL"))
        .collect();
    db.run(&format!("DELETE FROM {table} WHERE id NOT IN ({})", uses.join(" UNION ALL ")), [])
}

/// The size of the file without its free pages.
pub fn used_bytes(db: &Connection) -> Result<u64> {
    db.count(
        "SELECT (page_count - freelist_count) * page_size
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
        [],
    )
}
