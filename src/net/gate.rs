//! Politeness: the pace of requests to each operator.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use governor::clock::{Clock, MonotonicClock};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use tokio::time::{Instant, sleep, sleep_until};

use super::Fault;
use crate::model::{Operator, Reason};

/// Requests bunch up on their way, so they leave a little slower than the rate allows.
const MARGIN: f64 = 1.04;
/// Timers are no finer than this, so at higher rates requests leave in small bursts.
const TIMER_GRAIN: Duration = Duration::from_millis(5);
/// The pauses after 429s that name none double from the first to the last of these.
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LAST_BACKOFF: Duration = Duration::from_secs(15);
/// After a 429 requests are also spaced out, and each other answer takes some of that back.
const FIRST_SPACING: Duration = Duration::from_millis(200);
const LAST_SPACING: Duration = Duration::from_secs(2);
const SPACING_RECOVERY: f64 = 0.9;
/// A 503 speaks for one service, which should not cost its operator's other servers the night.
const LONGEST_503_PAUSE: Duration = Duration::from_secs(10);
/// A probe under way gives up rather than sit out a longer pause.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// An operator that allows nothing for this long is left alone for the night.
const PATIENCE: Duration = Duration::from_secs(600);

/// The gates of the operators that were asked something lately.
#[derive(Debug)]
pub struct Gates {
    quota: Option<Quota>,
    open: Mutex<OpenGates>,
}

#[derive(Debug, Default)]
struct OpenGates {
    by_operator: HashMap<Operator, Arc<Gate>>,
    sweep_at: usize,
}

impl Gates {
    /// Gates that let `rate` requests a second through, or any number for `None`.
    pub fn new(rate: Option<f64>) -> Self {
        let quota = rate.and_then(|rate| {
            let period = Duration::try_from_secs_f64(MARGIN / rate).ok()?;
            let burst = (TIMER_GRAIN.div_duration_f64(period) as u32).max(1);
            Some(Quota::with_period(period)?.allow_burst(burst.try_into().ok()?))
        });
        Self { quota, open: Mutex::default() }
    }

    pub fn of(&self, operator: Operator) -> Arc<Gate> {
        let mut open = lock(&self.open);
        if open.by_operator.len() >= open.sweep_at {
            // A gate whose limiter has a request to spare remembers nothing that a new one would not.
            open.by_operator.retain(|_, gate| Arc::strong_count(gate) > 1 || !gate.is_at_rest());
            open.sweep_at = 1024 + 2 * open.by_operator.len();
        }
        let gate =
            open.by_operator.entry(operator).or_insert_with(|| Arc::new(Gate::new(self.quota)));
        Arc::clone(gate)
    }

    pub fn pause(&self, operator: &Operator) -> Pause {
        lock(&self.open)
            .by_operator
            .get(operator)
            .map_or(Pause::None, |gate| lock(&gate.pace).pause())
    }
}

/// Whether an operator has asked to be left alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    None,
    Until(Instant),
    ForTheNight,
}

#[derive(Debug)]
pub struct Gate {
    /// The limiter has no queue of its own; this lock gives it a fair one.
    queue: tokio::sync::Mutex<()>,
    limiter: Option<DefaultDirectRateLimiter>,
    pace: Mutex<Pace>,
}

/// What the operator's answers have added to the fixed rate.
#[derive(Debug, Default)]
struct Pace {
    paused_until: Option<Instant>,
    /// Since when there has been no answer but 429.
    refusing_since: Option<Instant>,
    backoff: Duration,
    spacing: Duration,
    last_request: Option<Instant>,
}

impl Gate {
    fn new(quota: Option<Quota>) -> Self {
        Self {
            queue: Default::default(),
            limiter: quota.map(RateLimiter::direct),
            pace: Mutex::default(),
        }
    }

    /// Waits until one more request may be sent.
    pub async fn turn(&self) -> Result<(), Fault> {
        let _first_in_line = self.queue.lock().await;
        loop {
            let now = Instant::now();
            let next = lock(&self.pace).next_request().filter(|&next| next > now);
            if let Some(next) = next {
                if next > now + LONGEST_WAIT {
                    return Err(Fault::new(
                        Reason::RateLimited,
                        "the operator asked for a long pause",
                    ));
                }
                sleep_until(next).await;
            } else if let Some(Err(early)) = self.limiter.as_ref().map(RateLimiter::check) {
                sleep(early.wait_time_from(MonotonicClock.now())).await;
            } else {
                lock(&self.pace).last_request = Some(now);
                return Ok(());
            }
        }
    }

    /// Adapts the pace to an answer.
    pub fn heed(&self, status: StatusCode, retry_after: Option<Duration>) {
        lock(&self.pace).heed(status, retry_after, Instant::now());
    }

    fn is_at_rest(&self) -> bool {
        let unhurried = lock(&self.pace).next_request().is_none_or(|next| next <= Instant::now());
        unhurried && self.limiter.as_ref().is_none_or(|limiter| limiter.check().is_ok())
    }
}

impl Pace {
    fn next_request(&self) -> Option<Instant> {
        self.paused_until.max(self.last_request.map(|last| last + self.spacing))
    }

    fn pause(&self) -> Pause {
        match (self.paused_until, self.refusing_since) {
            (Some(until), _) if until <= Instant::now() => Pause::None,
            (Some(until), since) if until > since.unwrap_or_else(Instant::now) + PATIENCE => {
                Pause::ForTheNight
            }
            (Some(until), _) => Pause::Until(until),
            (None, _) => Pause::None,
        }
    }

    fn heed(&mut self, status: StatusCode, retry_after: Option<Duration>, now: Instant) {
        let pause = if status == StatusCode::TOO_MANY_REQUESTS {
            self.refusing_since.get_or_insert(now);
            // Requests that were on their way when a pause began are no new offence.
            if self.paused_until.is_none_or(|until| until <= now) {
                self.backoff = (self.backoff * 2).clamp(FIRST_BACKOFF, LAST_BACKOFF);
                self.spacing = (self.spacing * 2).clamp(FIRST_SPACING, LAST_SPACING);
            }
            Some(retry_after.unwrap_or(self.backoff))
        } else {
            self.refusing_since = None;
            self.backoff = Duration::ZERO;
            self.spacing = self.spacing.mul_f64(SPACING_RECOVERY);
            let unavailable = status == StatusCode::SERVICE_UNAVAILABLE;
            retry_after.filter(|_| unavailable).map(|pause| pause.min(LONGEST_503_PAUSE))
        };
        self.paused_until = self.paused_until.max(pause.map(|pause| now + pause));
    }
}

/// The wait that a `Retry-After` header asks for, in seconds or as a date, up to a day.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    const DAY: f64 = 86_400.0;
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = value.parse().ok().or_else(|| {
        let date = httpdate::parse_http_date(value).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default().as_secs_f64())
    });
    Duration::try_from_secs_f64(f64::clamp(seconds?, 0.0, DAY)).ok()
}

/// Nothing here is left half-updated by a panic, so a poisoned lock is as good as any.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITED: StatusCode = StatusCode::TOO_MANY_REQUESTS;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn pauses_double_until_another_answer_comes() {
        let (mut pace, mut now) = (Pace::default(), Instant::now());
        let mut pause_after = |status| {
            pace.heed(status, None, now);
            let until = pace.paused_until.unwrap();
            until.duration_since(std::mem::replace(&mut now, until)).as_secs()
        };
        let statuses =
            [LIMITED, LIMITED, LIMITED, LIMITED, LIMITED, LIMITED, StatusCode::OK, LIMITED];
        assert_eq!(statuses.map(&mut pause_after), [1, 2, 4, 8, 15, 15, 0, 1]);
    }

    #[test]
    fn a_long_pause_is_honoured_by_giving_up_but_one_service_cannot_ask_for_it() {
        let now = Instant::now();
        let pause_after = |status, wait| {
            let mut pace = Pace::default();
            pace.heed(status, Some(seconds(wait)), now);
            pace.pause()
        };
        assert_eq!(pause_after(LIMITED, 120), Pause::Until(now + seconds(120)));
        assert_eq!(pause_after(LIMITED, 3600), Pause::ForTheNight);
        assert_eq!(
            pause_after(StatusCode::SERVICE_UNAVAILABLE, 3600),
            Pause::Until(now + seconds(10))
        );
        assert_eq!(pause_after(StatusCode::OK, 3600), Pause::None);
    }

    #[test]
    fn retry_after_is_read_in_every_form() {
        let read = |value: &str| {
            retry_after(&HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]))
        };
        assert_eq!(read("7"), Some(seconds(7)));
        assert_eq!(read("0.5"), Some(Duration::from_millis(500)));
        assert_eq!(read("1e300"), Some(seconds(86_400)));
        assert_eq!(read("Fri, 31 Dec 9999 23:59:59 GMT"), Some(seconds(86_400)));
        assert_eq!(read("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert_eq!(read("NaN"), None);
        assert_eq!(read("soon"), None);
    }
}
