//! The database, and the only SQL. `migrations/` has the schema.
//!
//! Evidence is kept as sent and never altered. Verdicts, grades and capability classes are derived
//! from it and carry the version of their rules; a reader that finds them missing or out of date
//! works them out afresh.

mod begin;
mod endpoint;
mod error;
mod evidence;
mod finish;
mod lineage;
mod open;
mod outcome;
mod pipeline;
mod plan;
mod record;
mod snapshot;
mod sql;

use std::fs::File;

use rusqlite::{Connection, TransactionBehavior};

pub use begin::{Pending, Prior};
use error::Result;
pub use error::StoreError;
pub use finish::Tally;
pub use plan::{Frame, Selection, SeriesKey, SnapshotPlan, SourceKind};
pub use record::Record;
pub use snapshot::Snapshot;
pub use sql::{CatalogId, EndpointId, EvidenceId, OutcomeId, SeriesId, SnapshotId};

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
