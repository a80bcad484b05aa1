//! Spreads pure work over the cores while one thread does all the SQL.

use std::num::NonZero;
use std::sync::mpsc;
use std::sync::{Arc, Mutex};
use std::thread;

use super::Result;

/// Schemas nest, and so do the functions that walk them.
const STACK_BYTES: usize = 16 << 20;

/// Jobs waiting for each worker: enough to keep it busy, few enough to bound memory.
const QUEUE_PER_WORKER: usize = 4;

/// Runs `work` on each job, and hands the results to `finish` in no particular order.
///
/// Jobs are drawn, and results taken, on the calling thread and only as fast as the work goes.
pub fn run<Job: Send, Done: Send>(
    jobs: impl ExactSizeIterator<Item = Result<Job>>,
    work: impl Fn(Job) -> Result<Done> + Sync,
    mut finish: impl FnMut(Done) -> Result<()>,
) -> Result<()> {
    let workers = thread::available_parallelism().map_or(1, NonZero::get).min(jobs.len());
    thread::scope(|scope| {
        let (job_sender, job_receiver) = mpsc::sync_channel(workers * QUEUE_PER_WORKER);
        let (done_sender, done_receiver) = mpsc::channel();
        let queue = Arc::new(Mutex::new(job_receiver));
        for _ in 0..workers {
            let (queue, done_sender, work) = (Arc::clone(&queue), done_sender.clone(), &work);
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let next = || queue.lock().ok()?.recv().ok();
                std::iter::from_fn(next).try_for_each(|job| done_sender.send(work(job))).is_ok()
            })?;
        }
        // Only the workers hold these now, so if they all panic nothing waits for them.
        drop((queue, done_sender));
        for job in jobs {
            if job_sender.send(job?).is_err() {
                break;
            }
            done_receiver.try_iter().try_for_each(|done| finish(done?))?;
        }
        drop(job_sender);
        done_receiver.iter().try_for_each(|done| finish(done?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::StoreError;

    #[test]
    fn every_job_is_done_once() {
        let mut squares = Vec::new();
        let keep = |square| {
            squares.push(square);
            Ok(())
        };
        run((0..1000_u32).map(Ok), |n| Ok(n * n), keep).unwrap();
        squares.sort_unstable();
        assert!(squares.into_iter().eq((0..1000).map(|n| n * n)));
    }

    #[test]
    fn a_failed_job_ends_the_run() {
        let work = |n| if n == 10 { Err(StoreError::Damaged("ten".into())) } else { Ok(()) };
        let result = run((0..1000_u32).map(Ok), work, Ok);
        assert!(matches!(result, Err(StoreError::Damaged(_))));
    }
}
