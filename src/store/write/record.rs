//! Writes observations as a crawl makes them.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;

use crate::model::{Observation, Outcome, Reason, Transport};
use crate::store::evidence::{intern_catalog, intern_challenge, intern_handshake};
use crate::store::sql::{Json, Millis, NoteId, Queries};
use crate::store::{EndpointId, EvidenceId, OutcomeId, Result, SnapshotId, Store, outcome};

#[derive(Debug, Clone)]
pub struct Record {
    pub endpoint: EndpointId,
    pub observation: Observation,
    /// Whether the visit found out afresh which era of the protocol the server speaks.
    pub era_checked: bool,
}

impl Store {
    /// Writes a batch, all or nothing. Each record replaces any earlier one of its endpoint.
    pub fn record(&mut self, snapshot: SnapshotId, records: &[Record]) -> Result<()> {
        self.write(|db| {
            let mut recorder = Recorder::new(db);
            records.iter().try_for_each(|record| recorder.insert(snapshot, record, None))
        })
    }

    /// Drops the failures since a time when the fault may have been ours, so that their endpoints
    /// are pending again. Gives their number.
    pub fn forget_failures(&mut self, snapshot: SnapshotId, since: Timestamp) -> Result<usize> {
        let outcomes = self.outcomes()?;
        let suspect: Vec<OutcomeId> = outcomes
            .iter()
            .filter(|(_, Outcome { states, .. })| {
                states.transport == Transport::Down
                    || states.reason.is_some_and(Reason::is_transient)
            })
            .map(|(id, _)| id)
            .collect();
        self.connection.run(
            "DELETE FROM observation WHERE snapshot_id = ?1 AND observed_at >= ?2
               AND outcome_id IN (SELECT value FROM json_each(?3))",
            (snapshot, Millis(since), Json(suspect)),
        )
    }
}

/// Inserts observations within one transaction. What it remembers ends with it, so a rollback
/// cannot leave it with ids that do not exist.
pub(super) struct Recorder<'db> {
    db: &'db Connection,
    outcomes: HashMap<Outcome, OutcomeId>,
}

impl<'db> Recorder<'db> {
    pub fn new(db: &'db Connection) -> Self {
        Self { db, outcomes: HashMap::new() }
    }

    pub fn insert(
        &mut self,
        snapshot: SnapshotId,
        record: &Record,
        environment: Option<EvidenceId>,
    ) -> Result<()> {
        let (db, seen) = (self.db, &record.observation);
        db.run(
            "INSERT OR REPLACE INTO observation (snapshot_id, endpoint_id, observed_at, outcome_id,
                 latency_ms, duration_ms, catalog_id, tools, second_catalog_id, handshake_id,
                 challenge_id, note_id, environment_id, era_checked)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                snapshot,
                record.endpoint,
                Millis(seen.observed_at),
                self.outcome(&seen.outcome)?,
                seen.latency.map(milliseconds),
                seen.duration.map(milliseconds),
                seen.catalog.as_ref().map(|list| intern_catalog(db, list)).transpose()?,
                seen.catalog.as_ref().map(|list| list.tools.len() as i64),
                seen.second_read.as_ref().map(|list| intern_catalog(db, list)).transpose()?,
                seen.handshake.as_ref().map(|it| intern_handshake(db, it)).transpose()?,
                seen.challenge.as_ref().map(|it| intern_challenge(db, it)).transpose()?,
                intern_note(db, seen)?,
                environment,
                record.era_checked,
            ),
        )?;
        Ok(())
    }

    fn outcome(&mut self, outcome: &Outcome) -> Result<OutcomeId> {
        if let Some(id) = self.outcomes.get(outcome) {
            return Ok(*id);
        }
        let id = outcome::intern(self.db, outcome)?;
        self.outcomes.insert(outcome.clone(), id);
        Ok(id)
    }
}

fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

fn intern_note(db: &Connection, seen: &Observation) -> Result<Option<NoteId>> {
    let note = (seen.redirected_to.as_deref(), seen.detail.as_deref());
    if note == (None, None) {
        return Ok(None);
    }
    match db.value("SELECT id FROM note WHERE redirected_to IS ?1 AND detail IS ?2", note)? {
        None => db
            .add("INSERT INTO note (redirected_to, detail) VALUES (?1, ?2)", note)
            .map(|id| Some(NoteId(id))),
        known => Ok(known),
    }
}
