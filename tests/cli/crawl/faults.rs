//! Nothing is lost to a kill, a signal, a full disk or a shortage of descriptors.
#![cfg(unix)]

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use census_fleet::{Era, Host, Mcp, Reply, tool};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Census, spoiling, two_tools};
use crate::support::Run;

fn start(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The crawl, under limits that a shell sets first.
fn limited(census: &Census, limits: &str, flags: &[&str]) -> Run {
    let crawl = census.command(flags);
    let mut shell = Command::new("sh");
    shell
        .current_dir(crawl.get_current_dir().unwrap())
        .arg("-c")
        .arg(format!(r#"{limits}; exec "$0" "$@""#));
    shell.arg(crawl.get_program()).args(crawl.get_args()).output().unwrap().into()
}

fn assert_sound(census: &Census) {
    assert_eq!(census.query("PRAGMA integrity_check")[0]["integrity_check"], "ok");
    assert_eq!(census.query("PRAGMA foreign_key_check"), [Value::Null; 0]);
}

/// A census with one server that stays silent until it is released.
fn stalling() -> (Census, Host, Arc<AtomicBool>) {
    let mut census = Census::new();
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    let host = census.serve(spoiling(two_tools(), "*", move |_, reply| {
        if flag.load(SeqCst) { reply } else { Reply::silence() }
    }));
    (census, host, released)
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

#[test]
fn a_crawl_killed_at_many_points_ends_like_an_undisturbed_one() {
    let mut census = Census::new();
    let mut hosts = Vec::new();
    for n in 0..120 {
        let mcp = Mcp::new([tool("a"), tool(&format!("t{}", n % 7))]);
        let handler = spoiling(
            if n % 2 == 0 { mcp.era(Era::Dual) } else { mcp.sse_replies() },
            "*",
            move |_, reply| {
                match n % 10 {
                    7 => Reply::status(401),
                    8 => Reply::status(404),
                    9 => Reply::status(503),
                    _ => reply,
                }
                .after(Duration::from_millis(15))
            },
        );
        hosts.push(census.serve(handler));
    }
    let observations = |census: &Census| {
        census.query("SELECT snapshot, url, transport, protocol, auth, contract, reason, http_status, protocol_version, tools, retried, findings FROM observations ORDER BY url")
    };
    census.run(&[]).exits(0);
    let undisturbed = observations(&census);
    assert_eq!(undisturbed.len(), 120);
    std::fs::remove_file(census.sandbox.path("census.db")).unwrap();

    // Each run gets a little longer, so kills fall in start-up, the crawl, the retries and the finish.
    let mut random = ChaCha8Rng::seed_from_u64(20_260_730);
    let mut kills = 0;
    let is_finished = || census.sandbox.run(["export", "observations"]).stdout.lines().count() > 1;
    while !is_finished() {
        let mut crawl = start(census.command(&["--concurrency", "4"]));
        let longest = if kills < 20 { 20 * (kills + 1) } else { 150 * (kills - 16) };
        sleep(Duration::from_millis(random.next_u64() % longest));
        crawl.kill().unwrap();
        crawl.wait().unwrap();
        kills += 1;
    }
    assert!(kills >= 15, "only {kills} kills");
    assert_sound(&census);
    assert_eq!(observations(&census), undisturbed);
    census.sandbox.run(["doctor"]).exits(0);
}

#[test]
fn a_signal_keeps_what_was_read_and_the_next_crawl_asks_only_the_rest() {
    for signal in [Signal::INT, Signal::TERM] {
        let (mut census, stalled, released) = stalling();
        let quick = census.serve(two_tools().handler());
        let crawl = start(census.command(&[]));
        wait_until(|| stalled.request_count() > 0 && census.count("observation") == 1);
        kill_process(Pid::from_child(&crawl), signal).unwrap();
        Run::from(crawl.wait_with_output().unwrap()).exits(3).complains("interrupted");

        released.store(true, SeqCst);
        quick.forget();
        for seen in census.crawl(&[]) {
            seen.reads(2).has("snapshot", 1);
        }
        assert_eq!(quick.request_count(), 0);
    }
}

#[test]
fn during_a_crawl_a_second_is_refused_and_readers_are_not() {
    let (census, stalled, released) = stalling();
    released.store(true, SeqCst);
    census.crawl(&["--now", "2026-07-01T02:00:00Z"]);
    released.store(false, SeqCst);
    stalled.forget();
    let mut crawl = start(census.command(&["--now", "2026-07-02T02:00:00Z"]));
    wait_until(|| stalled.request_count() > 0);

    census.run(&[]).exits(3).complains("already writing");
    assert_eq!(
        census.sandbox.run(["report", "--format", "json"]).exits(0).json()["churn"],
        Value::Null
    );
    crawl.kill().unwrap();
    crawl.wait().unwrap();

    // Half a day later it would no longer be a picture of one night.
    released.store(true, SeqCst);
    census.crawl(&["--now", "2026-07-02T14:01:00Z"])[0]
        .has("snapshot", 3)
        .has("contract", "unchanged");
}

#[test]
fn a_full_disk_is_exit_3_and_loses_nothing() {
    let mut census = Census::new();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..12 {
        let mut noisy = tool("a");
        noisy["_meta"] = (0..8000).map(|_| random.next_u64()).collect();
        census.serve(Mcp::new([noisy]).handler());
    }
    // A cap on the size of files fails writes as a full disk does.
    limited(&census, "trap '' XFSZ; ulimit -f 1000", &["--concurrency", "2"])
        .exits(3)
        .complains("disk is full");
    assert_sound(&census);
    assert_eq!(census.count("observations"), 0);
    for seen in census.crawl(&[]) {
        seen.reads(1).has("snapshot", 1);
    }
}

#[test]
fn few_descriptors_slow_a_crawl_and_kill_no_server() {
    // The second shell leaves descriptors open, so that the limit promises more than there are.
    for limits in ["ulimit -n 48", "ulimit -n 21; exec 3<&0 4<&0"] {
        let mut census = Census::new();
        for _ in 0..30 {
            census.serve(two_tools().handler());
        }
        limited(&census, limits, &[]).exits(0);
        for seen in census.latest() {
            seen.reads(2).has("retried", 0);
        }
    }
}
