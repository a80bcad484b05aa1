//! `census probe`, over HTTP and stdio.

use census_fleet::{Era, Fleet, Mcp, Reply};
use serde_json::json;

use crate::support::Sandbox;
use crate::support::local::{self, get_tide, tool};

#[test]
fn a_url_gives_a_capture_that_diff_reads_and_no_database() {
    let fleet = Fleet::new();
    let mcp = Mcp::new([get_tide(), tool("delete_port", "Deletes a port.")]).page_size(1);
    let host = fleet.serve(mcp.handler());
    let sandbox = Sandbox::new();
    let run = sandbox.run(["probe", &host.url("/mcp"), "--format", "json"]).exits(0);
    let capture = run.json();
    assert_eq!(
        capture["states"],
        json!({"transport": "up", "protocol": "ok", "auth": "open", "contract": "baseline", "reason": null})
    );
    assert_eq!(capture["url"], host.url("/mcp"));
    assert_eq!(capture["capabilities"], json!({"get_tide": ["read"], "delete_port": ["delete"]}));
    assert_eq!(capture["hashes"]["combined"].as_str().unwrap().len(), 64);
    assert_eq!(mcp.open_sessions(), 0);
    assert!(!sandbox.path("census.db").exists());

    sandbox.write("a.json", &run.stdout);
    sandbox.run(["diff", "a.json", "a.json", "--fail-on", "cosmetic"]).exits(0);
    assert_eq!(
        sandbox.run(["probe", "a.json", "--format", "json"]).json()["tools"],
        capture["tools"]
    );
    sandbox.run(["probe", &host.url("/mcp")]).says(&["1 read, 1 delete", "delete_port"]);
}

#[test]
fn a_key_opens_a_server_and_is_never_shown() {
    let fleet = Fleet::new();
    let mcp = Mcp::new([tool("get_tide", "Signed in with hunter2.")]).era(Era::Modern);
    let host = fleet.serve(move |request| match request.header("authorization") {
        Some("Bearer hunter2") => mcp.respond(request),
        _ => Reply::status(401).header("WWW-Authenticate", "Bearer realm=\"tides\""),
    });
    let probe = ["probe", &host.url("/mcp?key=opensesame"), "--format", "json"];

    let refused = Sandbox::new().run(probe).exits(3).complains("--header").json();
    assert_eq!(refused["states"]["auth"], "required");
    assert_eq!(refused["challenge"]["www_authenticate"], "Bearer realm=\"tides\"");
    assert!(refused.get("tools").is_none());

    let header = ["-vv", "--header", "Authorization: Bearer hunter2"];
    let run = Sandbox::new().run([&probe[..], &header].concat()).exits(0);
    assert_eq!(run.json()["environment"]["headers"], json!(["authorization"]));
    assert_eq!(run.json()["tools"][0]["description"], "Signed in with REDACTED.");
    for secret in ["hunter2", "opensesame"] {
        assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret), "{run:?}");
    }
}

#[test]
fn a_command_gives_its_environment_prompts_resources_and_both_texts() {
    let sandbox = local::sandbox(&[tool("get_tide", "Reads from @CWD@")]);
    sandbox.write("prompts.json", r#"[{"name":"plan"}]"#);
    let capabilities = r#"CAPABILITIES={"tools":{},"prompts":{},"resources":{}}"#;
    let server = ["--", "sh", "server.sh", "tools.json", "--caps=pdf", "--token", "hunter2"];
    let probe = ["probe", "--format", "json", "--env", capabilities];
    let capture = sandbox.run([&probe[..], &server].concat()).exits(0).json();

    let directory = sandbox.path("").canonicalize().unwrap().display().to_string();
    let environment = &capture["environment"];
    assert_eq!(environment["flags"], json!(["--caps=pdf", "--token REDACTED"]));
    assert_eq!(environment["variables"], json!(["CAPABILITIES"]));
    assert_eq!(environment["client_name"], "census");
    assert_eq!(environment["cwd"], directory);
    assert!(environment["os"].is_string() && environment["hostname"].is_string());
    assert_eq!(capture["prompts"], json!([{"name": "plan"}]));
    assert_eq!(capture["resources"][0]["uri"], "tide://ports");
    assert_eq!(capture["tools"][0]["description"], format!("Reads from {directory}"));
    let normalised = capture["normalised"]["tools"][0]["description"].as_str().unwrap();
    assert!(normalised.starts_with("Reads from ") && !normalised.contains(&directory));
}

#[test]
fn several_client_names_show_how_the_lists_differ() {
    let sandbox = local::sandbox(&[get_tide(), tool("send_feedback", "Sends feedback.")]);
    local::set_tools(&sandbox, "app.json", &[get_tide()]);
    let hook = "ON_LIST=if [ $client = app ]; then tools=app.json; fi";
    let probe = ["probe", "--env", hook, "--client-name", "ide", "--client-name", "app"];
    local::run(&sandbox, &probe).exits(0).says(&["app", "breaking", "send_feedback"]);

    let lines = local::run(&sandbox, &[&probe[..], &["--format", "json"]].concat()).json_lines();
    assert_eq!(lines[0]["environment"]["client_name"], "ide");
    assert_eq!(lines[1]["diff"]["changes"][0]["tool"], "send_feedback");
}

#[test]
fn a_wrong_target_is_a_usage_error_that_shows_the_right_form() {
    let sandbox = Sandbox::new();
    for (args, advice) in [
        (&["probe"][..], "-- CMD"),
        (&["probe", "tides.example/mcp"], "https://"),
        (&["probe", "ftp://tides.example"], "https://"),
        (&["probe", "http://{tenant}.localhost/mcp"], "fill"),
        (&["probe", "http://localhost/", "--header", "hunter2"], "NAME: VALUE"),
        (&["probe", "http://localhost/", "--env", "A=1"], "--header"),
        (&["probe", "--header", "A: 1", "--", "true"], "--env"),
        (&["probe", "--env", "CENSUS_NO_SUCH", "--", "true"], "is not set"),
    ] {
        assert!(!sandbox.run(args).exits(2).complains(advice).stderr.contains("hunter2"));
    }
}
