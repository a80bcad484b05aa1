//! Real lists and dumps. Their URLs are real too, so everything here is a dry run.

use std::collections::BTreeSet;
use std::fs::File;

use census_fleet::{Fleet, Registry};
use url::Url;

use crate::harness::{beside, python, shared, shared_lines, shared_values, succeed};
use crate::support::Sandbox;

const ENDPOINTS: &str = "data/endpoints-2026-08-07.txt.gz";
const ALL_VERSIONS: &str = "data/registry-allversions.jsonl.gz";

fn dry_run(args: &[&str]) -> Vec<String> {
    let run = Sandbox::new().run(["crawl", "--dry-run"].iter().chain(args)).exits(0);
    run.stdout.lines().map(str::to_owned).collect()
}

#[test]
fn a_dump_of_all_versions_and_a_registry_serving_it_list_the_latest_remotes() {
    let entries = Vec::from_iter(shared_values(ALL_VERSIONS));
    let expected: BTreeSet<Url> = (entries.iter())
        .filter(|entry| {
            let official = &entry["_meta"]["io.modelcontextprotocol.registry/official"];
            official["isLatest"] == true && official["status"] != "deleted"
        })
        .flat_map(|entry| entry["server"]["remotes"].as_array().into_iter().flatten())
        .map(|remote| remote["url"].as_str().unwrap().parse().unwrap())
        .collect();

    let from_file = dry_run(&["--from", shared(ALL_VERSIONS).to_str().unwrap()]);
    assert_eq!(from_file, Vec::from_iter(expected.iter().map(Url::as_str)));

    let fleet = Fleet::new();
    let registry = fleet.serve(Registry::new(entries).handler());
    assert_eq!(dry_run(&["--registry", &registry.url(""), "--rate", "0"]), from_file);
}

#[test]
fn an_independent_implementation_draws_the_same_samples() {
    let list = shared(ENDPOINTS);
    let from = ["--from", list.to_str().unwrap()];
    let all = dry_run(&from);
    assert_eq!(all.len(), shared_lines(ENDPOINTS).count());
    let sandbox = Sandbox::new();
    sandbox.write("urls", all.join("\n"));

    for (size, seed) in [("500", "20260730"), ("7", "0"), ("100", "18446744073709551615")] {
        let urls = File::open(sandbox.path("urls")).unwrap();
        let theirs = succeed(
            python("analysis").arg(beside("oracles/rank.py")).args([size, seed]).stdin(urls),
        );
        let ours = dry_run(&[&from[..], &["--sample", size, "--seed", seed]].concat());
        assert_eq!(ours, Vec::from_iter(theirs.stdout.lines()));
    }
}
