//! Our own faults are not stored as the servers'.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use census_fleet::{Era, Host, Reply};

use super::{Census, Seen, spoiling, two_tools};

fn fleet_after_one_night(size: usize, header: &'static str) -> (Census, Vec<Host>) {
    let mut census = Census::new();
    let hosts = (0..size)
        .map(|_| {
            census.serve(spoiling(two_tools(), "*", move |_, reply| reply.header(header, "1")))
        })
        .collect();
    census.crawl(&[]);
    (census, hosts)
}

fn count_down(seen: &[Seen]) -> usize {
    seen.iter().filter(|seen| seen.text("transport") == "down").count()
}

#[test]
fn when_everything_fails_the_snapshot_waits_for_the_network() {
    let (census, hosts) = fleet_after_one_night(24, "x-self-hosted");
    hosts.iter().for_each(Host::stop);
    for _ in 0..2 {
        census.run(&[]).exits(3).complains("failed together");
    }
    assert_eq!(census.count("snapshots WHERE finished_at IS NULL"), 1);
    assert_eq!(census.count("observations"), 24);

    hosts.iter().for_each(Host::resume);
    for seen in census.crawl(&[]) {
        seen.reads(2).has("retried", 0).has("snapshot", 2);
    }
}

#[test]
fn an_uplink_lost_halfway_is_noticed_by_the_canaries() {
    // Every server hangs up once so many lists have been read, as if we had gone offline.
    let lists_left = Arc::new(AtomicUsize::new(usize::MAX));
    let mut census = Census::new();
    for _ in 0..70 {
        let left = lists_left.clone();
        census.serve(spoiling(two_tools().era(Era::Modern), "*", move |request, reply| {
            let used = usize::from(request.label() == "tools/list");
            if left.fetch_update(SeqCst, SeqCst, |left| (left > 0).then(|| left - used)).is_ok() {
                reply
            } else {
                Reply::hang_up()
            }
        }));
    }
    census.crawl(&[]);
    lists_left.store(45, SeqCst);
    census.run(&["--concurrency", "1"]).exits(3).complains("failed together");
    assert_eq!(census.count("observation WHERE snapshot_id = 2"), 45);

    lists_left.store(usize::MAX, SeqCst);
    assert!(census.crawl(&[]).iter().all(|seen| seen.text("contract") == "unchanged"));
}

#[test]
fn a_platform_outage_is_a_result() {
    let (census, hosts) = fleet_after_one_night(24, "cf-ray");
    hosts.iter().for_each(Host::stop);
    assert_eq!(count_down(&census.crawl(&[])), 24);
}

#[test]
fn a_gateway_outage_is_a_result() {
    let (mut census, _) = fleet_after_one_night(3, "x-self-hosted");
    let gateway = census.fleet.serve(two_tools().handler());
    census.urls.extend((0..40).map(|n| gateway.url(&format!("/{n}"))));
    census.crawl(&[]);
    gateway.stop();
    assert_eq!(count_down(&census.crawl(&[])), 40);
}

#[test]
fn a_minority_of_failures_is_a_result_and_the_user_can_vouch_for_more() {
    let (census, hosts) = fleet_after_one_night(36, "x-self-hosted");
    hosts[..12].iter().for_each(Host::stop);
    assert_eq!(count_down(&census.crawl(&[])), 12);
    hosts[12..].iter().for_each(Host::stop);
    assert_eq!(count_down(&census.crawl(&["--accept-outage"])), 36);
}

#[test]
fn an_uplink_lost_when_only_the_largest_operator_is_left_is_noticed_too() {
    let (gateway_lists, lost_after) =
        (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(usize::MAX)));
    let server = |counts: bool| {
        let (lists, lost_after) = (gateway_lists.clone(), lost_after.clone());
        spoiling(two_tools().era(Era::Modern), "*", move |request, reply| {
            let lists =
                lists.fetch_add(usize::from(counts && request.label() == "tools/list"), SeqCst);
            if lists < lost_after.load(SeqCst) {
                reply.after(Duration::from_millis(20))
            } else {
                Reply::hang_up()
            }
        })
    };
    let mut census = Census::new();
    (0..5).for_each(|_| drop(census.serve(server(false))));
    let gateway = census.fleet.serve(server(true));
    census.urls.extend((0..40).map(|n| gateway.url(&format!("/{n}"))));
    census.crawl(&[]);
    lost_after.store(40 + 20, SeqCst);
    census.run(&[]).exits(3).complains("failed together");
    lost_after.store(usize::MAX, SeqCst);
    for seen in census.crawl(&[]) {
        seen.reads(2).has("snapshot", 2);
    }
}
