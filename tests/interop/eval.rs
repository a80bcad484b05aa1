//! The tasks that `census eval` generates for real catalogs.

use serde_json::Value;

use crate::harness::shared;
use crate::support::Sandbox;

fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(members) => members.values().flat_map(scalars).collect(),
        Value::Bool(_) | Value::Null => Vec::new(),
    }
}

#[test]
fn every_real_tool_gets_tasks_with_its_values_and_without_its_name() {
    for catalog in [
        "firecrawl@3.26.0",
        "git@2026.10.19",
        "mongodb@1.14.0",
        "notion@2.5.2",
        "playwright@0.0.86~caps",
    ] {
        let (sandbox, path) = (Sandbox::new(), shared(&format!("catalogs/{catalog}.json")));
        let mut command =
            sandbox.command(["eval", "--dry-run", "--format", "json", "--save-tasks", "t.json"]);
        let estimate = crate::harness::succeed(command.arg(path)).json();
        assert_eq!(estimate["untested"], Value::Array(Vec::new()), "{catalog}");

        let saved: Value = serde_json::from_str(&sandbox.read("t.json")).unwrap();
        let tasks = saved["tasks"].as_array().unwrap();
        assert!(tasks.iter().filter(|task| task["kind"] == "near_miss").count() >= 18, "{catalog}");
        for task in tasks.iter().filter(|task| task["kind"] == "call") {
            let mut request = task["request"].as_str().unwrap().to_owned();
            for value in scalars(&task["arguments"]) {
                assert!(task["request"].as_str().unwrap().contains(&value), "{task}");
                request = request.replace(&format!("\"{value}\""), "");
            }
            let name = task["tools"][0].as_str().unwrap();
            let mut words = request.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            assert!(!words.any(|word| word.eq_ignore_ascii_case(name)), "{task}");
        }
    }
}
