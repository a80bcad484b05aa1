//! Published packages, probed and called over stdio.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{node_module, node_program, python_program, shared, succeed};
use crate::support::{Run, Sandbox};

fn node_server(bin: &str, args: &[&str]) -> Vec<String> {
    let paths = [node_program(), node_module(&format!(".bin/{bin}"))];
    let paths = paths.iter().map(|path| path.to_str().unwrap());
    paths.chain(args.iter().copied()).map(String::from).collect()
}

fn run(sandbox: &Sandbox, args: &[&str], server: &[String]) -> Run {
    let mut command = sandbox.command(args);
    command.args(["--format", "json", "--"]).args(server).env("HOME", sandbox.path(""));
    command.output().unwrap().into()
}

/// Probes a server, whose tools must be those that another client read from the same release.
#[track_caller]
fn probe(sandbox: &Sandbox, server: &[String], catalog: &str) -> Value {
    let names = |capture: &Value| -> Vec<Value> {
        capture["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
    };
    let known = std::fs::read(shared(&format!("catalogs/{catalog}.json"))).unwrap();
    let capture = run(sandbox, &["probe"], server).exits(0).json();
    assert_eq!(names(&capture), names(&serde_json::from_slice(&known).unwrap()));
    capture
}

/// Makes a call that needs no flag, and gives the text of its result.
#[track_caller]
fn call(sandbox: &Sandbox, server: &[String], tool: &str, arguments: Value) -> String {
    let report = run(sandbox, &["call", tool, "--args", &arguments.to_string()], server);
    let call = report.exits(0).json()["call"].take();
    assert_eq!(call["outcome"], "ok");
    call["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn the_filesystem_server_reads_a_file_and_is_not_let_write_one() {
    let sandbox = Sandbox::new();
    let server = node_server("mcp-server-filesystem", &["."]);
    let environment = probe(&sandbox, &server, "filesystem@2026.8.31")["environment"].take();
    assert_eq!(environment["package"], "@modelcontextprotocol/server-filesystem");
    assert_eq!(environment["package_version"], "2026.8.31");

    sandbox.write("note", "high water");
    let note = sandbox.path("note");
    assert_eq!(call(&sandbox, &server, "read_text_file", json!({"path": note})), "high water");
    let overwrite = json!({"path": note, "content": ""}).to_string();
    run(&sandbox, &["call", "write_file", "--args", &overwrite], &server).exits(2);
    assert_eq!(sandbox.read("note"), "high water");
}

#[test]
fn the_memory_server_passes_its_own_lock_and_smoke_call() {
    let sandbox = Sandbox::new();
    let server = node_server("mcp-server-memory", &[]);
    probe(&sandbox, &server, "memory@2026.8.31");
    run(&sandbox, &["lock", "--call", "read_graph"], &server).exits(0);
    let check = sandbox.run(["check", "--run-commands", "--run-calls", "--format", "json"]);
    let checked = check.exits(0).json()["servers"][0].take();
    assert_eq!(checked["name"], "@modelcontextprotocol/server-memory");
    assert_eq!(checked["calls"][0]["outcome"], "ok");
}

#[test]
fn the_everything_server_has_prompts_and_resources_too() {
    let sandbox = Sandbox::new();
    let server = node_server("mcp-server-everything", &["stdio"]);
    let capture = probe(&sandbox, &server, "everything@2026.8.31");
    for list in ["prompts", "resources", "resource_templates"] {
        assert!(capture[list][0]["name"].is_string(), "{list}");
    }
    assert!(call(&sandbox, &server, "echo", json!({"message": "ahoy"})).contains("ahoy"));
}

#[test]
fn playwright_grows_with_a_flag_and_the_diff_says_so() {
    const CAPS: &str = "--caps=vision,pdf,devtools,config,network,storage,testing";
    let sandbox = Sandbox::new();
    let plain = probe(&sandbox, &node_server("playwright-mcp", &[]), "playwright@0.0.86");
    let caps = probe(&sandbox, &node_server("playwright-mcp", &[CAPS]), "playwright@0.0.86~caps");
    sandbox.write("plain.json", plain.to_string());
    sandbox.write("caps.json", caps.to_string());
    let diff = sandbox.run(["diff", "plain.json", "caps.json"]).exits(0).stdout;
    assert!(diff.contains(CAPS) && diff.contains("47 compatible"), "{diff}");
}

#[test]
fn the_python_git_server_tells_the_status() {
    let sandbox = Sandbox::new();
    succeed(Command::new("git").args(["init", "-b", "ebb"]).arg(sandbox.path("repo")));
    let server = [python_program("git", "mcp-server-git").to_str().unwrap().to_owned()];
    probe(&sandbox, &server, "git@2026.10.19");
    let status = call(&sandbox, &server, "git_status", json!({"repo_path": sandbox.path("repo")}));
    assert!(status.contains("ebb"), "{status}");
}
