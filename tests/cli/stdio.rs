//! Local servers that behave badly, and what is left of them afterwards.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::json;

use crate::support::local::{self, get_tide};
use crate::support::{Run, Sandbox};

/// Probes the server with this shell code in one of its hooks.
fn probe_with(hook: &str, extra: &[&str]) -> (Sandbox, Run) {
    let sandbox = local::sandbox(&[get_tide()]);
    let run =
        local::run(&sandbox, &[&["probe", "--format", "json", "--env", hook], extra].concat());
    (sandbox, run)
}

#[test]
fn banners_and_logs_on_stdout_are_read_past() {
    let hook = r#"ON_LIST=echo 'Tides 1.0'; echo; echo '{"level":30,"msg":"up"}'; echo '[info] x'; printf '\377\n\033[0mready...'"#;
    let capture = probe_with(hook, &[]).1.exits(0).json();
    assert_eq!(capture["tools"], json!([get_tide()]));
    assert_eq!(capture["findings"], json!(["stray_output"]));
}

#[test]
fn a_flood_on_stderr_stalls_nothing() {
    let (_, run) = probe_with("ON_LIST=yes noise | head -c 5000000 >&2", &[]);
    assert!(run.exits(0).stderr.len() < 1000);
}

#[test]
fn requests_from_the_server_are_answered() {
    // The ping shares its id with the request that is waiting.
    let hook = r#"ON_LIST=echo '{"jsonrpc":"2.0","id":'$id',"method":"ping"}'; read -r a; echo '{"jsonrpc":"2.0","id":"r","method":"roots/list"}'; read -r b; echo "[$a,$b]" >answers"#;
    let (sandbox, run) = probe_with(hook, &[]);
    assert_eq!(run.exits(0).json()["tools"], json!([get_tide()]));
    let answers: serde_json::Value = serde_json::from_str(&sandbox.read("answers")).unwrap();
    assert_eq!(answers[0]["result"], json!({}));
    assert_eq!(answers[1], json!({"jsonrpc": "2.0", "id": "r", "result": {"roots": []}}));
}

#[test]
fn a_server_that_refuses_initialize_is_asked_in_the_modern_way() {
    let hook = r#"ON_START=read -r _; id=1; refuse -32601 "no such method"; read -r _; id=2
        reply '{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}'"#;
    let capture = probe_with(hook, &[]).1.exits(0).json();
    assert_eq!(capture["protocol_version"], "2026-07-28");
    assert_eq!(capture["tools"], json!([get_tide()]));
}

#[test]
fn a_log_that_quotes_our_request_is_not_answered() {
    let hook = r#"ON_LIST=echo "received: $line"; reply '{"tools":[]}'; cat >answers"#;
    let (sandbox, run) = probe_with(hook, &[]);
    run.exits(0);
    assert_eq!(sandbox.read("answers"), "");
}

#[test]
fn an_exit_shows_its_status_and_the_end_of_stderr_without_secrets() {
    let hook = r#"ON_START=seq 50000 >&2; printf 'bad key %s\033[2J\n' "$API_KEY" >&2; exit 7"#;
    let (_, run) = probe_with(hook, &["--env", "API_KEY=hunter2"]);
    let run = run.exits(3).complains("exit status: 7").complains("50000\n");
    let run = run.complains(r"bad key REDACTED\u{1b}[2J");
    assert_eq!(
        run.json()["states"],
        json!({"transport": "down", "protocol": "unknown", "auth": "unknown",
               "contract": "unknown", "reason": "exited"})
    );
    assert!(run.json().get("tools").is_none());
    assert!(run.stderr.len() < 4000 && !run.stdout.contains("hunter2"));
}

#[test]
fn every_way_of_not_answering_has_its_reason() {
    for (hook, timeout, reason) in [
        ("ON_LIST=cat >/dev/null", "300ms", "timeout"),
        ("ON_LIST=exit 0", "60s", "exited"),
        ("ON_LIST=sleep 600 & exit 1", "60s", "exited"),
        ("ON_LIST=head -c 17000000 /dev/zero; exit", "60s", "too_large"),
        (r#"ON_LIST=refuse -32603 broken; continue"#, "60s", "rpc_error"),
    ] {
        let (_, run) = probe_with(hook, &["--timeout", timeout]);
        assert_eq!(run.exits(3).json()["states"]["reason"], reason, "{hook}");
    }
    let run = Sandbox::new().run(["probe", "--format", "json", "--", "./no-such-server"]).exits(3);
    assert_eq!(run.complains("no-such-server").json()["states"]["reason"], "spawn_failed");
}

#[test]
fn a_server_gets_only_the_variables_that_it_is_given() {
    let sandbox = local::sandbox(&[]);
    let args = ["probe", "--env", "PASSED", "--env", "ON_START=env >seen", "--", "sh", "server.sh"];
    let output = sandbox.command(args).env("PASSED", "1").env("WITHHELD", "1").output().unwrap();
    Run::from(output).exits(0);
    let seen = sandbox.read("seen");
    assert!(seen.contains("PASSED=1") && seen.contains("PATH=") && !seen.contains("WITHHELD"));
}

/// Starts a child, one that is deaf to SIGTERM and, where it can be caught, a daemon.
fn family() -> String {
    let daemon = "(setsid sh -c 'echo $$ >>pids; exec sleep 600' &); \
                  until [ $(wc -l <pids) = 4 ]; do sleep 0.01; done;";
    format!(
        "ON_START=echo $$ >pids; sleep 600 & echo $! >>pids; \
         trap '' TERM; sleep 600 & echo $! >>pids; trap - TERM; {} touch started",
        if cfg!(target_os = "linux") { daemon } else { "" }
    )
}

#[track_caller]
fn assert_family_is_gone(sandbox: &Sandbox) {
    let pids = sandbox.read("pids");
    assert!(pids.lines().count() >= 3);
    let pids = pids.lines().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap());
    let alive: Vec<_> = pids.filter(|pid| test_kill_process(*pid).is_ok()).collect();
    assert_eq!(alive, []);
}

#[test]
fn the_whole_tree_is_gone_after_a_probe() {
    let (sandbox, run) = probe_with(&family(), &[]);
    run.exits(0);
    assert_family_is_gone(&sandbox);
}

#[test]
fn the_whole_tree_is_gone_after_a_signal_and_no_lock_is_written() {
    let interrupt = |signal: Signal| {
        let sandbox = local::sandbox(&[]);
        let args = ["lock", "--env", &family(), "--env", "ON_LIST=wait", "--", "sh", "server.sh"];
        let mut census = sandbox.command(args).stderr(Stdio::null()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        while !sandbox.path("started").exists() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        kill_process(Pid::from_child(&census), signal).unwrap();
        assert_eq!(census.wait().unwrap().code(), Some(128 + signal.as_raw()));
        assert_family_is_gone(&sandbox);
        assert!(!sandbox.path("census.lock").exists());
    };
    std::thread::scope(|scope| {
        scope.spawn(|| interrupt(Signal::INT));
        interrupt(Signal::TERM);
    });
}
