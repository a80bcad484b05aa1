//! A local server for the tests of `probe`, `lock`, `check` and `call`. See `server.sh`.

use serde_json::{Value, json};

use super::{Run, Sandbox};

/// A sandbox that holds the server, and these tools for it to list.
pub fn sandbox(tools: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("server.sh", include_str!("server.sh"));
    set_tools(&sandbox, "tools.json", tools);
    sandbox
}

pub fn set_tools(sandbox: &Sandbox, file: &str, tools: &[Value]) {
    sandbox.write(file, Value::from(tools).to_string());
}

/// A tool with one required string parameter, `port`.
pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {
        "type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}})
}

pub fn get_tide() -> Value {
    tool("get_tide", "Returns the next tide.")
}

/// Runs `census ARGS -- sh server.sh`.
pub fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run([args, &["--", "sh", "server.sh"]].concat())
}
