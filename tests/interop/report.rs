//! The report against statistical libraries, a real browser and a real server's history.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::harness::{beside, chromium, node, python, shared, shared_values, succeed};
use crate::support::Sandbox;

#[test]
fn the_statistics_agree_with_statsmodels_scipy_and_lifelines() {
    let sandbox = Sandbox::new();
    succeed(
        python("analysis")
            .arg(beside("oracles/report_figures.py"))
            .arg(env!("CARGO_BIN_EXE_census"))
            .current_dir(sandbox.path("")),
    );
}

#[test]
fn the_html_report_works_in_chromium() {
    const HOSTILE: &str = "</script><img src=x onerror=alert(1)>\"'\u{202e}";
    let capture = |night: usize, server: usize| {
        let changed = night > server % 4;
        let mut tool = json!({
            "name": format!("{HOSTILE}{}", "x".repeat(300)),
            "description": "Gives the tide.",
            "inputSchema": {"type": "object", "properties": {HOSTILE: {"type": "string"}}},
        });
        match server % 3 {
            _ if !changed => {}
            0 => tool["inputSchema"]["required"] = json!([HOSTILE]),
            1 => tool["inputSchema"]["properties"]["datum"] = json!({"type": "string"}),
            _ => tool["description"] = json!(format!("Gives the tide. {HOSTILE}")),
        }
        let capture = json!({
            "observed_at": format!("2026-07-0{}T02:00:00Z", night + 1),
            "url": format!("https://operator-{server}.example/{}", "y".repeat(200)),
            "name": HOSTILE,
            "server_info": {"version": HOSTILE},
            "protocol_version": HOSTILE,
            "tools": [tool],
        });
        format!("{capture}\n")
    };
    let sandbox = Sandbox::new();
    let captures = (0..5).flat_map(|night| (0..24).map(move |server| capture(night, server)));
    sandbox.write("captures.jsonl", captures.collect::<String>());
    sandbox.run(["import", "captures.jsonl"]).exits(0);
    sandbox.run(["report", "--since", "2026-07-01", "--output", "report.html"]).exits(0);
    succeed(
        node()
            .arg(beside("browser/report_page.js"))
            .arg(sandbox.path("report.html"))
            .env("CHROMIUM", chromium()),
    );
}

/// The names of the tools that plainly break from one capture to the next: those that are gone, lost
/// a parameter, or require one that they did not.
fn plainly_broken(old: &Value, new: &Value) -> BTreeSet<String> {
    let (old, new) = (schemas(old), schemas(new));
    let list = |schema: &Value| schema["required"].as_array().cloned().unwrap_or_default();
    let broken = old.iter().filter(|(name, old)| {
        let Some(new) = new.get(*name) else { return true };
        let mut parameters = old["properties"].as_object().into_iter().flatten();
        parameters.any(|(parameter, _)| new["properties"].get(parameter).is_none())
            || list(new).iter().any(|parameter| !list(old).contains(parameter))
    });
    broken.map(|(name, _)| name.clone()).collect()
}

fn schemas(capture: &Value) -> BTreeMap<String, &Value> {
    let tools = capture["tools"].as_array().unwrap().iter();
    tools.map(|tool| (text(&tool["name"]), &tool["inputSchema"])).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

#[test]
fn a_real_history_gives_its_timeline_of_breaks() {
    const HISTORY: &str = "data/history.jsonl.gz";
    let (sandbox, history) = (Sandbox::new(), shared(HISTORY));
    sandbox.run(["import", history.to_str().unwrap()]).exits(0);
    let report = |format| sandbox.run(["report", "--since", "2025-01-01", "--format", format]);
    let figures = report("json").exits(0).json();
    assert_eq!(figures["breaks_left_out"], 0);
    let timeline: BTreeMap<String, BTreeSet<String>> =
        (figures["breaks"].as_array().unwrap().iter())
            .map(|entry| {
                let changes = entry["changes"].as_array().unwrap();
                assert!(changes.iter().all(|change| change["witness"].is_object()));
                (text(&entry["observed_at"]), changes.iter().map(|it| text(&it["tool"])).collect())
            })
            .collect();

    // No break that the raw captures show is missing, whether or not the two ends show it.
    let captures = Vec::from_iter(shared_values(HISTORY));
    assert_eq!(figures["nights"].as_array().unwrap().len(), captures.len());
    let mut plain_breaks = 0;
    for pair in captures.windows(2) {
        let (time, broken) = (text(&pair[1]["observed_at"]), plainly_broken(&pair[0], &pair[1]));
        if !broken.is_empty() {
            plain_breaks += 1;
            assert!(timeline.get(&time).is_some_and(|it| it.is_superset(&broken)), "{time}");
        }
    }
    assert!(plain_breaks > 10, "{plain_breaks}");

    // And it has no other dates than those whose contract state is `breaking`.
    let observations = sandbox.run(["export", "observations", "--format", "jsonl"]).json_lines();
    let breaking = observations.iter().filter(|row| row["contract"] == "breaking");
    assert!(breaking.map(|row| text(&row["observed_at"])).eq(timeline.keys().cloned()));

    for page in [report("markdown").exits(0).stdout, report("html").exits(0).stdout] {
        let (_, section) = page.rsplit_once("Breaks by date").unwrap();
        let (section, _) = section.split_once("Churn").unwrap();
        assert!(timeline.keys().all(|time| section.contains(&time[..10])));
    }
}
