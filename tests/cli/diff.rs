//! `census diff`.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn tides(limit: u32, required: &[&str]) -> Value {
    json!([{
        "name": "next_tide",
        "description": format!("Returns at most {limit} tides for a port."),
        "inputSchema": {"type": "object", "required": required, "properties": {
            "port": {"type": "string"},
            "datum": {"enum": ["LAT", "MSL"]},
        }},
    }])
}

fn sandbox(old: &Value, new: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", old.to_string());
    sandbox.write("new.json", new.to_string());
    sandbox
}

#[test]
fn a_break_is_shown_with_its_witness_as_the_manual_says() {
    let sandbox = sandbox(&tides(100, &["port"]), &tides(10, &["port", "datum"]));
    let run = sandbox.run(["diff", "old.json", "new.json"]).exits(1);
    let shown = format!("$ census diff old.json new.json\n{}```", run.stdout);
    assert!(include_str!("../../docs/verdicts.md").contains(&shown), "{shown}");

    let diff = sandbox.run(["diff", "old.json", "new.json", "--format", "json"]).exits(1).json();
    assert_eq!((&diff["verdict"], &diff["hash_changed"]), (&json!("breaking"), &json!(true)));
    assert_eq!(
        diff["changes"][0]["witness"],
        json!({"kind": "rejected", "arguments": {"port": "a"}})
    );
    assert_ne!(diff["hashes"]["old"]["descriptions"], diff["hashes"]["new"]["descriptions"]);
}

#[test]
fn the_exit_code_follows_the_gate() {
    let sandbox = sandbox(&tides(100, &[]), &tides(10, &[]));
    for (gate, code) in [("breaking", 0), ("compatible", 0), ("reworded", 1), ("cosmetic", 1)] {
        sandbox.run(["diff", "old.json", "new.json", "--fail-on", gate]).exits(code);
    }
    sandbox.run(["diff", "old.json", "old.json", "--fail-on", "unchanged"]).exits(0);
    sandbox.run(["diff", "old.json", "absent.json"]).exits(2).complains("absent.json");
    sandbox.write("cut.json", r#"{"tools":["#);
    sandbox.run(["diff", "cut.json", "new.json"]).exits(2).complains("cut short");
}

#[test]
fn a_different_environment_is_named_and_masked() {
    let capture = |cwd: &str| json!({"environment": {"cwd": cwd}, "tools": [{"name": "a", "description": format!("Reads {cwd}/in.")}]});
    let sandbox = sandbox(&capture("/srv/a"), &capture("/srv/b"));
    let text = sandbox.run(["diff", "old.json", "new.json"]).exits(0).stdout;
    assert!(text.contains(r#"cwd was "/srv/a" and is now "/srv/b""#), "{text}");
    let diff = sandbox.run(["diff", "old.json", "new.json", "--format", "json"]).json();
    assert_eq!(diff["verdict"], "volatile");
    assert_eq!(
        diff["environment_changes"],
        json!([{"field": "cwd", "old": "/srv/a", "new": "/srv/b"}])
    );
}

#[test]
fn a_servers_text_cannot_drive_the_terminal() {
    let sandbox = sandbox(
        &json!([{"name": "a\u{1b}[2J"}]),
        &json!([{"name": "a\u{1b}[2J", "description": "\u{202e}x"}]),
    );
    let text = sandbox
        .command(["diff", "old.json", "new.json"])
        .env("CLICOLOR_FORCE", "1")
        .output()
        .unwrap()
        .stdout;
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains(r"a\u{1b}[2J") && text.contains(r"{+\u{202e}x+}"), "{text}");
}

#[test]
fn a_remote_reference_is_never_fetched() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let list = |required: &[&str]| {
        let reference = format!("http://{}/schema.json", listener.local_addr().unwrap());
        json!([{"name": "a", "inputSchema": {"properties": {"p": {"$ref": reference}, "q": {}}, "required": required}}])
    };
    sandbox(&list(&[]), &list(&["q"])).run(["diff", "old.json", "new.json"]).exits(1);
    assert!(listener.accept().is_err());
}
