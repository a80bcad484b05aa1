//! The options that pick a part of the stored history.

use std::collections::BTreeSet;

use anyhow::anyhow;

use super::Global;
use super::exit::{Failure, OrFailure};
use crate::store::{Snapshot, Store};
use crate::text::date::{Day, Period};

#[derive(Debug, clap::Args)]
pub struct Filter {
    /// Only snapshots started on or after this UTC day: 2026-07-30, or 7d for seven days ago
    #[arg(long, env = "CENSUS_SINCE", value_name = "DATE")]
    since: Option<Day>,
    /// Only snapshots started on or before this UTC day
    #[arg(long, env = "CENSUS_UNTIL", value_name = "DATE")]
    until: Option<Day>,
    /// Only snapshots of this series, as `census snapshots` names it
    #[arg(long, env = "CENSUS_SERIES", value_name = "NAME")]
    series: Option<String>,
}

impl Filter {
    pub fn period(&self, global: &Global) -> Result<Period, Failure> {
        Period::resolve(self.since, self.until, global.clock().now()).or_usage()
    }

    pub fn series(&self) -> Option<&str> {
        self.series.as_deref()
    }

    /// The snapshots that are picked, finished or not, in order of time.
    pub fn snapshots(&self, store: &Store, global: &Global) -> Result<Vec<Snapshot>, Failure> {
        let period = self.period(global)?;
        let mut snapshots = in_series(store, self.series.as_deref())?;
        snapshots.retain(|snapshot| period.contains(snapshot.started_at));
        Ok(snapshots)
    }
}

/// The snapshots of a series that must exist, or else all of them.
pub fn in_series(store: &Store, series: Option<&str>) -> Result<Vec<Snapshot>, Failure> {
    let mut snapshots = store.snapshots()?;
    let Some(series) = series else { return Ok(snapshots) };
    let names: BTreeSet<&str> = snapshots.iter().map(|it| it.series.as_str()).collect();
    if !names.contains(series) {
        let names = if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") };
        return Err(anyhow!("there is no series {series:?}; the database has: {names}")).or_usage();
    }
    snapshots.retain(|snapshot| snapshot.series == series);
    Ok(snapshots)
}
