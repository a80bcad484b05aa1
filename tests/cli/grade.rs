//! `census grade`.

use census_fleet::{Fleet, Mcp, Reply};
use serde_json::{Value, json};

use crate::support::Sandbox;

fn tools() -> Value {
    json!([
        {
            "name": "next_tide",
            "description": "Returns the next high and low water at a harbour.",
            "inputSchema": {"type": "object", "properties": {
                "port": {"type": "string"},
                "window": {"type": "object", "description": "Period to cover.", "properties": {
                    "days": {"type": "integer"},
                }},
                "unit": {"enum": ["m", "ft"]},
            }},
        },
        {"name": "list_ports", "description": "List ports.", "inputSchema": {"type": "object"}},
    ])
}

fn sandbox_with(tools: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tides.json", format!("{:#}", json!({"tools": tools})));
    sandbox
}

#[test]
fn the_manual_shows_real_output() {
    let run = sandbox_with(&tools()).run(["grade", "tides.json"]).exits(0);
    assert!(include_str!("../../docs/grading.md").contains(&run.stdout), "{}", run.stdout);
}

#[test]
fn json_names_the_rule_the_tool_the_path_and_the_fix() {
    let card =
        sandbox_with(&tools()).run(["grade", "tides.json", "--format", "json"]).exits(0).json();
    assert_eq!((&card["score"], &card["grade"]), (&json!(84), &json!("B")));
    assert_eq!(
        card["categories"],
        json!({"descriptions": 73, "naming": 100, "schema": 100, "tokens": 100})
    );
    assert_eq!(
        card["findings"][1],
        json!({
            "rule": "param-undocumented", "severity": "error", "tool": "next_tide",
            "path": "/inputSchema/properties/window/properties/days",
            "parameter": "window.days", "depth": 2,
            "message": "`window.days` has no description", "fix": card["fixes"][0]["fix"],
        })
    );
    let tokens = |tool: usize| card["tokens"]["tools"][tool]["tokens"].as_u64().unwrap();
    assert_eq!(card["tokens"]["total"], tokens(0) + tokens(1));
}

#[test]
fn the_gate_trips_below_the_minimum_and_not_at_it() {
    let sandbox = sandbox_with(&tools());
    sandbox.run(["grade", "tides.json", "--min-score", "84"]).exits(0);
    sandbox.run(["grade", "tides.json", "--min-score", "85"]).exits(1).complains("--min-score 85");
    sandbox.run(["grade", "tides.json", "--min-score", "101"]).exits(2);
}

#[test]
fn an_empty_catalog_has_no_grade_and_passes_no_gate() {
    let sandbox = sandbox_with(&json!([]));
    let card = sandbox.run(["grade", "tides.json", "--format", "json"]).exits(0).json();
    assert_eq!((card.get("score"), card.get("grade")), (Some(&Value::Null), Some(&Value::Null)));
    let run = sandbox.run(["grade", "tides.json", "--min-score", "0"]).exits(1);
    assert!(run.stdout.starts_with("No grade"));
}

#[test]
fn a_live_server_is_read_to_its_last_page() {
    let (fleet, sandbox) = (Fleet::new(), sandbox_with(&tools()));
    let host = fleet.serve(Mcp::new(tools().as_array().unwrap().clone()).page_size(1).handler());
    let live = sandbox.run(["grade", &host.url("/mcp")]).exits(0);
    assert_eq!(live.stdout, sandbox.run(["grade", "tides.json"]).stdout);

    let locked = fleet.serve(|_| Reply::status(401));
    sandbox.run(["grade", &locked.url("/mcp")]).exits(3).complains("cannot read the tool list");
}

#[cfg(unix)]
#[test]
fn a_command_is_graded_and_its_sarif_has_a_place() {
    let sandbox = crate::support::local::sandbox(&[crate::support::local::get_tide()]);
    let log = crate::support::local::run(&sandbox, &["grade", "--format", "sarif"]).exits(0).json();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "param-undocumented");
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "README.md");
}

#[test]
fn one_page_of_a_list_gets_no_grade() {
    let sandbox = Sandbox::new();
    sandbox.write("page.json", json!({"tools": tools(), "nextCursor": "2"}).to_string());
    sandbox.run(["grade", "page.json"]).exits(2).complains("one page");
}

#[test]
fn a_rule_is_switched_off_only_with_a_reason_which_every_format_shows() {
    let sandbox = sandbox_with(&tools());
    sandbox
        .run(["grade", "tides.json", "--disable", "param-undocumented"])
        .exits(2)
        .complains("say why");
    sandbox.run(["grade", "tides.json", "--disable", "typo=x"]).exits(2).complains("name-vague");
    for format in ["text", "json", "markdown", "sarif"] {
        let off = "param-undocumented=generated, for now";
        let run =
            sandbox.run(["grade", "tides.json", "--format", format, "--disable", off]).exits(0);
        assert!(run.stdout.contains("generated, for now") && !run.stdout.contains("window.days"));
    }
}

#[test]
fn sarif_points_at_the_line_to_edit() {
    let sandbox = sandbox_with(&tools());
    sandbox.write("server.py", "# next_tides\n\ndef next_tide(port): ...\n");
    for (extra, file, expected) in [
        (&[][..], "tides.json", "\"days\": {"),
        (&["--sarif-source", "server.py"], "server.py", "def next_tide"),
    ] {
        let log = sandbox
            .run([&["grade", "tides.json", "--format", "sarif"], extra].concat())
            .exits(0)
            .json();
        let place = &log["runs"][0]["results"][1]["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], file);
        let line = place["region"]["startLine"].as_u64().unwrap() as usize;
        assert!(sandbox.read(file).lines().nth(line - 1).unwrap().contains(expected));
    }
}

#[test]
fn repeats_are_grouped_and_a_servers_text_stays_text() {
    let hostile = "\u{1b}[2J<img>|[a](b)";
    let tools: Value = (0..7).map(|n| json!({"name": format!("{hostile}{n}")})).collect();
    let sandbox = sandbox_with(&tools);
    let print =
        |extra: &[&str]| sandbox.run([&["grade", "tides.json"], extra].concat()).exits(0).stdout;
    let text = print(&[]);
    assert!(text.contains("schema-missing: 7 errors") && text.contains("and 2 more"));
    assert!(text.contains(r"\u{1b}[2J"));
    assert!(!print(&["--all"]).contains("more"));
    let markdown = print(&["--format", "markdown"]);
    assert!(["\u{1b}", "<img>", "[a](b)"].iter().all(|live| !markdown.contains(live)));
}
