//! Histories for the tests of the commands that read the database.

use serde_json::{Value, json};

use super::{Run, Sandbox};

pub const TIDES: &str = "https://tides.example/mcp";

pub fn tool(name: &str, description: &str, required: &[&str]) -> Value {
    let properties = json!({"port": {"type": "string"}, "datum": {"type": "string"}});
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": description, "inputSchema": schema})
}

/// A capture of a server whose tools are all gone, so that nothing needs grading.
pub fn empty(observed_at: &str, url: &str) -> Value {
    json!({"observed_at": observed_at, "url": url, "tools": []})
}

pub fn tides(day: &str, version: &str, tools: &[Value]) -> Value {
    json!({
        "observed_at": format!("2026-{day}T02:00:00Z"),
        "name": "org.example/tides",
        "url": TIDES,
        "server_info": {"name": "tides", "version": version},
        "protocol_version": "2025-11-25",
        "tools": tools,
    })
}

/// Four nights: a baseline, the same again, a silent break, and a release that rewords.
pub fn four_nights() -> [Value; 4] {
    let next_tide = |description, required| [tool("next_tide", description, required)];
    [
        tides("07-30", "1.4.0", &next_tide("Gives the next tide.", &["port"])),
        tides("07-31", "1.4.0", &next_tide("Gives the next tide.", &["port"])),
        tides("08-01", "1.4.0", &next_tide("Gives the next tide.", &["port", "datum"])),
        tides("08-02", "1.5.0", &next_tide("Gives the next high tide.", &["port", "datum"])),
    ]
}

pub fn lines(captures: &[Value]) -> String {
    captures.iter().map(|capture| format!("{capture}\n")).collect()
}

impl Sandbox {
    #[track_caller]
    pub fn holding(captures: &[Value]) -> Self {
        let sandbox = Self::new();
        sandbox.import(captures);
        sandbox
    }

    #[track_caller]
    pub fn import(&self, captures: &[Value]) -> Run {
        self.write("captures.jsonl", lines(captures));
        self.run(["import", "captures.jsonl", "--format", "json"]).exits(0)
    }

    /// One column of an exported table.
    #[track_caller]
    pub fn exported(&self, table: &str, column: &str) -> Vec<Value> {
        let rows = self.run(["export", table, "--format", "jsonl"]).exits(0).json_lines();
        rows.into_iter().map(|row| row.get(column).unwrap().clone()).collect()
    }
}
