//! `census show`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use census_fleet::{Fleet, LOOPBACK, Mcp, Reply};
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::history::{TIDES, empty, four_nights, tides, tool};

fn each(timeline: &Value, key: &str) -> Vec<Value> {
    timeline["timeline"].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

#[test]
fn each_change_comes_with_its_evidence_and_the_version() {
    let sandbox = Sandbox::holding(&four_nights());
    let text = sandbox.run(["show", TIDES]).exits(0).stdout;
    for expected in [
        "2026-07-30 02:00  #1  baseline (1 tool); version 1.4.0; protocol 2025-11-25; grade ",
        "unchanged in 1 more observation, until 2026-07-31 02:00",
        "#3  breaking (tools: 1 breaking; hash changed); version still 1.4.0",
        "call now rejected: {\"port\":",
        "version 1.4.0 -> 1.5.0",
        "{+high+}",
    ] {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
    assert!(!sandbox.run(["show", TIDES, "--brief"]).exits(0).stdout.contains("{+high+}"));

    let timeline = sandbox.run(["show", "org.example/tides", "--format", "json"]).exits(0).json();
    assert_eq!(each(&timeline, "contract"), ["baseline", "breaking", "reworded"]);
    assert_eq!(each(&timeline, "version_moved"), [Value::Null, json!(false), json!(true)]);
    assert_eq!(timeline["timeline"][1]["changes"][0]["witness"]["kind"], "rejected");
    assert_eq!(timeline["last_list"]["grade"], timeline["timeline"][2]["grade"]);
    assert!(timeline["last_list"]["grade"]["score"].is_u64());
}

#[test]
fn outages_and_auth_changes_are_told_once_each() {
    let (fleet, sandbox, status) = (Fleet::new(), Sandbox::new(), Arc::new(AtomicU16::new(0)));
    let (server, tonight) = (Mcp::new([]), Arc::clone(&status));
    let host = fleet.serve(move |request| match tonight.load(Ordering::Relaxed) {
        200 => server.respond(request),
        401 => Reply::status(401).header("WWW-Authenticate", "Bearer realm=\"tides\""),
        other => Reply::status(other),
    });
    let url = host.url("/mcp");
    sandbox.write("list.txt", &url);
    for (day, answer) in (1..).zip([200, 404, 404, 401, 200]) {
        status.store(answer, Ordering::Relaxed);
        let now = format!("--now=2026-08-0{day}T02:00:00Z");
        sandbox
            .run(["crawl", "--from=list.txt", "--rate=0", "--allow-net", LOOPBACK, &now])
            .exits(0);
    }

    let timeline = sandbox.run(["show", &url, "--format", "json"]).exits(0).json();
    assert_eq!(each(&timeline, "auth"), ["open", "unknown", "required", "open"]);
    assert_eq!(each(&timeline, "observations"), [1, 2, 1, 1]);
    let text = sandbox.run(["show", &url]).exits(0).stdout;
    for expected in [
        "in files since 2026-08-01 02:00",
        "(not_found, HTTP 404)",
        "the same in 1 more observation, until 2026-08-03",
        "challenge: Bearer realm=\"tides\"",
        "unchanged (0 tools); readable again\n",
    ] {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
}

#[test]
fn a_servers_text_cannot_drive_the_terminal() {
    let nasty = "\u{1b}]0;owned\u{7}\u{202e}";
    let mut captures =
        [tides("07-30", "1", &[]), tides("07-31", nasty, &[tool(nasty, nasty, &[])])];
    captures[1]["name"] = nasty.into();
    let show = Sandbox::holding(&captures);
    let text = show.run(["show", TIDES]).exits(0).stdout;
    assert!(text.contains(r"version 1 -> \u{1b}]0;owned"), "{text}");
    assert!(!text.contains(['\u{1b}', '\u{7}', '\u{202e}']), "{text}");
}

#[test]
fn an_unknown_endpoint_is_bad_input_with_suggestions() {
    let sandbox = Sandbox::holding(&[empty("2026-07-30T02:00:00Z", TIDES)]);
    for spelling in ["HTTPS://Tides.Example:443/mcp", "tides.example/mcp", "1"] {
        assert!(sandbox.run(["show", spelling]).exits(0).stdout.starts_with(TIDES));
    }
    sandbox.run(["show", "https://tides.example/sse"]).exits(2).complains(TIDES);
    let run = sandbox.run(["show", "https://wind.example/?key=hunter2"]).exits(2);
    assert!(!run.complains("census export endpoints").stderr.contains("hunter2"));
}
