//! The database, and the only SQL. `migrations/` has the schema.
//!
//! Evidence is kept as sent and never altered. Verdicts, grades and capability classes are derived
//! from it and carry the version of their rules; a reader that finds them missing or out of date
//! works them out afresh.

mod assessment;
mod begin;
mod comparison;
mod derived;
mod doctor;
mod endpoint;
mod error;
mod evidence;
mod finish;
mod import;
mod labels;
mod lineage;
mod open;
mod outcome;
mod pipeline;
mod plan;
mod prune;
mod record;
mod snapshot;
mod sql;
#[cfg(test)]
mod tests;
mod verdict;
mod visit;
mod window;

use std::fs::File;

use rusqlite::{Connection, TransactionBehavior};

pub use assessment::GradeSummary;
pub use begin::{Pending, Prior};
pub use doctor::{Checkup, Rebuilt};
pub use endpoint::{Endpoint, ListedRun};
use error::Result;
pub use error::StoreError;
pub use finish::Tally;
pub use import::{Dated, Imported};
pub use plan::{Frame, Selection, SeriesKey, SnapshotPlan, Source, SourceKind};
pub use prune::{Pruned, Retention};
pub use record::Record;
pub use snapshot::Snapshot;
pub use sql::{CatalogId, EndpointId, EvidenceId, OutcomeId, SeriesId, SnapshotId};
pub use verdict::{DiffSummary, Reading, Step, Summaries};
pub use visit::{Change, Visit};
pub use window::{List, Roster};

/// An open database.
pub struct Store {
    connection: Connection,
    /// A writer's lock. It comes last, so that it is released only once the connection is closed.
    _lock: Option<File>,
}

impl Store {
    /// Does some work in one transaction.
    fn write<T>(&mut self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let done = work(&transaction)?;
        transaction.commit()?;
        Ok(done)
    }
}
