//! Reads observations and changes back, with their ids resolved.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use super::evidence::{load, load_json};
use super::sql::{Queries, text, time};
use super::{
    CatalogId, EndpointId, EvidenceId, Reading, Result, Snapshot, SnapshotId, Step, Store,
};
use crate::model::{Challenge, Contract, Handshake, Outcome, Verdict};

/// An endpoint as it is shown: its URL is redacted, and is no other endpoint's.
#[derive(Debug, Clone, Copy)]
pub struct Shown<'a> {
    pub id: EndpointId,
    pub url: &'a str,
    pub name: Option<&'a str>,
    pub operator: &'a str,
}

/// One observation, borrowed from the row that it is read from.
#[derive(Debug)]
pub struct Visit<'a> {
    pub snapshot: &'a Snapshot,
    pub endpoint: Shown<'a>,
    pub observed_at: Timestamp,
    pub outcome: &'a Outcome,
    pub contract: Contract,
    /// The complete list, if one was read.
    pub reading: Option<Reading>,
    pub tools: Option<u32>,
    /// What a second read gave, if it disagreed with the first.
    pub second_catalog: Option<CatalogId>,
    pub latency_ms: Option<u32>,
    pub duration_ms: Option<u32>,
    pub handshake: Option<EvidenceId>,
    pub challenge: Option<EvidenceId>,
    pub server_name: Option<&'a str>,
    pub server_version: Option<&'a str>,
    pub redirected_to: Option<&'a str>,
    pub detail: Option<&'a str>,
}

/// A complete list that is not the same catalog as the endpoint's previous one.
#[derive(Debug)]
pub struct Change {
    pub endpoint: EndpointId,
    pub previous_snapshot: SnapshotId,
    pub step: Step,
    pub old_version: Option<String>,
    pub new_version: Option<String>,
    pub unstable: bool,
}

impl Change {
    /// Whether the server's own version number moved too. Unknown if either side gave none.
    pub fn version_moved(&self) -> Option<bool> {
        Some(self.old_version.as_ref()? != self.new_version.as_ref()?)
    }
}

/// A snapshot and the endpoints wanted in it, as the parameters 1 to 3 of a statement.
fn scope(snapshot: SnapshotId, only: Option<EndpointId>) -> (SnapshotId, i64, i64) {
    only.map_or((snapshot, 0, i64::MAX), |endpoint| (snapshot, endpoint.0, endpoint.0))
}

impl Store {
    /// Visits the observations of some finished snapshots in turn, of all endpoints or of only one.
    pub fn each_visit(
        &self,
        snapshots: &[Snapshot],
        only: Option<EndpointId>,
        mut take: impl FnMut(&Visit<'_>) -> Result<()>,
    ) -> Result<()> {
        let outcomes = self.outcomes()?;
        for snapshot in snapshots {
            let contracts = self.moved_contracts(snapshot.id, only)?;
            self.connection.each(
                "SELECT o.endpoint_id, coalesce(e.redacted_url, e.url), e.name, e.operator,
                        o.observed_at, o.outcome_id, o.catalog_id, o.environment_id, o.tools,
                        o.second_catalog_id, o.latency_ms, o.duration_ms, o.handshake_id,
                        o.challenge_id, h.server_name, h.server_version, n.redirected_to, n.detail
                 FROM observation o
                 CROSS JOIN endpoint e ON e.id = o.endpoint_id
                 LEFT JOIN handshake h ON h.id = o.handshake_id
                 LEFT JOIN note n ON n.id = o.note_id
                 WHERE o.snapshot_id = ?1 AND o.endpoint_id BETWEEN ?2 AND ?3
                 ORDER BY o.endpoint_id",
                scope(snapshot.id, only),
                |row| {
                    let endpoint = Shown::from_row(row)?;
                    let observed_at = time(row, 4)?;
                    let (reading, contract) = match row.get(6)? {
                        None => (None, Contract::Unknown),
                        Some(catalog) => (
                            Some(Reading { catalog, observed_at, environment: row.get(7)? }),
                            *contracts.get(&endpoint.id).unwrap_or(&UNCHANGED),
                        ),
                    };
                    take(&Visit {
                        snapshot,
                        endpoint,
                        observed_at,
                        outcome: outcomes.get(row.get(5)?)?,
                        contract,
                        reading,
                        tools: row.get(8)?,
                        second_catalog: row.get(9)?,
                        latency_ms: row.get(10)?,
                        duration_ms: row.get(11)?,
                        handshake: row.get(12)?,
                        challenge: row.get(13)?,
                        server_name: text(row, 14)?,
                        server_version: text(row, 15)?,
                        redirected_to: text(row, 16)?,
                        detail: text(row, 17)?,
                    })
                },
            )?;
        }
        Ok(())
    }

    /// The contract states in a finished snapshot. A readable endpoint that is left out is
    /// `unchanged`.
    pub fn moved_contracts(
        &self,
        snapshot: SnapshotId,
        only: Option<EndpointId>,
    ) -> Result<HashMap<EndpointId, Contract>> {
        let mut contracts: HashMap<_, _> = self.connection.all(
            "SELECT endpoint_id FROM change
             WHERE snapshot_id = ?1 AND endpoint_id BETWEEN ?2 AND ?3
               AND previous_snapshot_id IS NULL",
            scope(snapshot, only),
            |row| Ok((row.get(0)?, Contract::Baseline)),
        )?;
        let changes = self.changes(snapshot, only)?;
        let steps: Vec<Step> = changes.iter().map(|change| change.step).collect();
        for (change, summary) in changes.iter().zip(self.diff_summaries(&steps)?) {
            contracts.insert(change.endpoint, Contract::Compared(summary.verdict));
        }
        Ok(contracts)
    }

    /// The changes in a finished snapshot, of all endpoints or of only one.
    pub fn changes(&self, snapshot: SnapshotId, only: Option<EndpointId>) -> Result<Vec<Change>> {
        let sql = format!(
            "SELECT {}, endpoint_id, previous_snapshot_id, old.server_version, new.server_version,
                    unstable
             FROM change_key
             LEFT JOIN handshake old ON old.id = old_handshake_id
             LEFT JOIN handshake new ON new.id = new_handshake_id
             WHERE snapshot_id = ?1 AND endpoint_id BETWEEN ?2 AND ?3 ORDER BY endpoint_id",
            Step::COLUMNS
        );
        self.connection.all(&sql, scope(snapshot, only), |row| {
            Ok(Change {
                step: Step::from_row(row)?,
                endpoint: row.get(6)?,
                previous_snapshot: row.get(7)?,
                old_version: row.get(8)?,
                new_version: row.get(9)?,
                unstable: row.get(10)?,
            })
        })
    }

    /// What a server said that it is, in a handshake.
    pub fn server_info(&self, handshake: EvidenceId) -> Result<Option<Value>> {
        Ok(Handshake::from_bytes(load(&self.connection, handshake)?).server_info())
    }

    pub fn challenge(&self, challenge: EvidenceId) -> Result<Challenge> {
        load_json(&self.connection, challenge)
    }
}

const UNCHANGED: Contract = Contract::Compared(Verdict::Unchanged);

impl<'a> Shown<'a> {
    fn from_row(row: &'a rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            url: text(row, 1)?.unwrap_or_default(),
            name: text(row, 2)?,
            operator: text(row, 3)?.unwrap_or_default(),
        })
    }
}
