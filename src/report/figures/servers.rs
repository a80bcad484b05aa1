//! The servers that a report names. Only their diffs are ever loaded.

use std::cmp::Reverse;
use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Serialize;

use super::Result;
use super::night::{Event, Version};
use crate::diff::{Change, Diff};
use crate::model::Verdict;
use crate::store::{EndpointLabel, SnapshotId, Step, Store};

#[derive(Debug, Serialize)]
pub struct ChangedServer {
    #[serde(flatten)]
    pub endpoint: EndpointLabel,
    /// The snapshot that read the new list.
    pub snapshot: SnapshotId,
    pub observed_at: Timestamp,
    pub old_observed_at: Timestamp,
    pub old_version: Option<String>,
    pub new_version: Option<String>,
    /// The server's version did not move.
    pub silent: bool,
    pub unstable: bool,
    #[serde(flatten)]
    pub diff: Diff,
}

impl ChangedServer {
    /// The first change with the server's verdict.
    pub fn worst_change(&self) -> Option<&Change> {
        self.diff.changes.iter().find(|change| change.verdict == self.diff.verdict)
    }
}

fn is_silent_schema_change(event: &Event) -> bool {
    event.diff.schemas_changed > 0 && event.version != Version::Moved
}

/// Up to `limit` servers that broke and as many that did not, and how many were left out.
pub fn list(store: &Store, events: &[Event], limit: usize) -> Result<(Vec<ChangedServer>, usize)> {
    let mut changed: Vec<&Event> =
        events.iter().filter(|event| event.diff.verdict != Verdict::Unchanged).collect();
    changed.sort_by_key(|event| Reverse((event.diff.verdict, is_silent_schema_change(event))));
    let breaks = changed.partition_point(|event| event.diff.verdict == Verdict::Breaking);
    let (broken, others) = changed.split_at(breaks);
    let mut shown: Vec<&Event> =
        broken.iter().take(limit).chain(others.iter().take(limit)).copied().collect();
    shown.sort_by_key(|event| !is_silent_schema_change(event));
    Ok((load(store, &shown)?, changed.len() - shown.len()))
}

/// The latest breaks.
pub struct Timeline {
    /// The latest first.
    breaks: VecDeque<Event>,
    seen: usize,
    limit: usize,
}

impl Timeline {
    pub fn new(limit: usize) -> Self {
        Self { breaks: VecDeque::new(), seen: 0, limit }
    }

    pub fn extend(&mut self, night: &[Event]) {
        for event in night.iter().rev().filter(|event| event.diff.verdict == Verdict::Breaking) {
            self.breaks.push_front(*event);
            self.seen += 1;
        }
        self.breaks.truncate(self.limit);
    }

    /// Each with its breaking changes only, and how many were left out.
    pub fn list(&self, store: &Store) -> Result<(Vec<ChangedServer>, usize)> {
        let mut breaks = load(store, &self.breaks.iter().collect::<Vec<_>>())?;
        for server in &mut breaks {
            server.diff.changes.retain(|change| change.verdict == Verdict::Breaking);
        }
        Ok((breaks, self.seen - self.breaks.len()))
    }
}

fn load(store: &Store, events: &[&Event]) -> Result<Vec<ChangedServer>> {
    let steps: Vec<Step> = events.iter().map(|event| event.moved.step).collect();
    let server = |(Event { endpoint, moved, version, .. }, diff): (&Event, Diff)| {
        Ok(ChangedServer {
            endpoint: store.endpoint_label(*endpoint)?,
            snapshot: moved.moment.snapshot,
            observed_at: moved.new.reading.observed_at,
            old_observed_at: moved.old.reading.observed_at,
            old_version: store.server_version(&moved.old)?,
            new_version: store.server_version(&moved.new)?,
            silent: *version != Version::Moved,
            unstable: moved.unstable,
            diff,
        })
    };
    events.iter().copied().zip(store.diffs(&steps)?).map(server).collect()
}
