//! What each operator was sent.

use std::mem;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::endpoint::{Behaviour, Endpoint};

pub struct Traffic(Vec<Mutex<Received>>);

#[derive(Default)]
struct Received {
    arrivals: Vec<Instant>,
    /// How long its replies were held back, in all.
    delay: Duration,
}

impl Traffic {
    pub fn new(operators: usize) -> Self {
        Self((0..operators).map(|_| Mutex::default()).collect())
    }

    pub fn note(&self, operator: usize, at: Instant, delay: Duration) {
        let mut received = self.0[operator].lock().expect("no handler panics");
        received.arrivals.push(at);
        received.delay += delay;
    }

    /// The figures so far, which then start again.
    pub fn take(&self, endpoints: &[Endpoint], connections: usize) -> Value {
        let mut silent = vec![0; self.0.len()];
        for endpoint in endpoints.iter().filter(|endpoint| endpoint.behaviour == Behaviour::Silent)
        {
            silent[endpoint.operator] += 1;
        }
        let operators = self.0.iter().zip(silent).map(|(received, silent)| {
            let Received { mut arrivals, delay } =
                mem::take(&mut *received.lock().expect("no handler panics"));
            arrivals.sort();
            json!({
                "requests": arrivals.len(),
                "delay": delay.as_secs_f64(),
                "silent": silent,
                "busiest_second": most_within(&arrivals, Duration::from_secs(1)),
            })
        });
        let readable =
            endpoints.iter().filter(|endpoint| endpoint.behaviour == Behaviour::Readable).count();
        json!({"connections": connections, "readable": readable, "operators": operators.collect::<Vec<_>>()})
    }
}

fn most_within(arrivals: &[Instant], window: Duration) -> usize {
    let from = |(index, &start): (usize, &Instant)| {
        arrivals.partition_point(|&at| at < start + window) - index
    };
    arrivals.iter().enumerate().map(from).max().unwrap_or(0)
}
