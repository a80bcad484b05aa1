//! `census export` and `census snapshots`.

use std::process::Stdio;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::json;

use crate::support::history::{TIDES, empty, four_nights, tides, tool};
use crate::support::{Run, Sandbox};

fn csv_column(text: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let at = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[at].to_owned()).collect()
}

fn three_days() -> Sandbox {
    let days = ["2026-07-30T02:00:00Z", "2026-07-31T23:59:59Z", "2026-08-01T00:00:00Z"];
    Sandbox::holding(&days.map(|day| empty(day, TIDES)))
}

#[test]
fn the_tables_tell_one_history() {
    let sandbox = Sandbox::holding(&four_nights());
    let csv = sandbox.run(["export", "observations"]).exits(0).stdout;
    let mut lines = csv.lines();
    assert!(lines.next().unwrap().starts_with(
        "snapshot,observed_at,url,name,operator,transport,protocol,auth,contract,reason,\
         http_status,protocol_version,tools,latency_ms,unstable,"
    ));
    assert!(lines.next().unwrap().starts_with(
        "1,2026-07-30T02:00:00Z,https://tides.example/mcp,org.example/tides,tides.example,\
         up,ok,open,baseline,,,2025-11-25,1,,false,"
    ));

    assert_eq!(sandbox.exported("changes", "verdict"), ["breaking", "reworded"]);
    assert_eq!(sandbox.exported("changes", "version_moved"), [false, true]);
    let witness = &sandbox.exported("changes", "witness")[0];
    assert!(witness["arguments"]["port"].is_string() && witness["arguments"]["datum"].is_null());

    assert_eq!(sandbox.exported("tools", "snapshot"), [1, 3, 4]);
    assert_eq!(sandbox.exported("tools", "input_schema")[1]["required"], json!(["port", "datum"]));
    assert_eq!(
        ["observations", "changed", "broke"].map(|it| sandbox.exported("endpoints", it)),
        [[4], [2], [1]]
    );

    sandbox.write("last.json", four_nights()[3].to_string());
    let card = sandbox.run(["grade", "last.json", "--format", "json"]).json();
    assert_eq!(sandbox.exported("grades", "snapshot"), [1, 3, 4]);
    assert_eq!(sandbox.exported("grades", "score")[2], card["score"]);
    assert_eq!(sandbox.exported("grades", "schema_design")[2], card["categories"]["schema"]);
}

#[test]
fn a_servers_text_is_inert_in_csv_and_exact_elsewhere() {
    let (name, description) = ("=cmd|'/c calc'!A0", "@a, \"b\"\n\u{1b}[2J日本");
    let sandbox = Sandbox::holding(&[tides("07-30", "+1", &[tool(name, description, &[])])]);
    let csv = sandbox.run(["export", "tools"]).exits(0).stdout;
    assert_eq!(csv_column(&csv, "tool"), [format!("'{name}")]);
    assert_eq!(csv_column(&csv, "description"), ["'@a, \"b\"\n\\u{1b}[2J日本"]);
    assert_eq!(sandbox.exported("tools", "description"), [description]);

    sandbox.run(["export", "tools", "--output", "tools.parquet"]).exits(0);
    let file = std::fs::File::open(sandbox.path("tools.parquet")).unwrap();
    let reader = SerializedFileReader::new(file).unwrap();
    let row = reader.get_row_iter(None).unwrap().next().unwrap().unwrap().into_columns();
    let field = |name: &str| &row.iter().find(|(column, _)| column == name).unwrap().1;
    assert_eq!(field("description"), &Field::Str(description.into()));
    assert_eq!(field("observed_at"), &Field::TimestampMillis(1_785_376_800_000));
    assert_eq!((field("position"), field("title")), (&Field::Long(1), &Field::Null));
}

#[test]
fn dates_and_series_pick_snapshots() {
    let sandbox = three_days();
    let picked = |filter: &[&str]| {
        let args = [&["export", "observations", "--now", "2026-08-07T12:00:00Z"], filter].concat();
        csv_column(&sandbox.run(args).exits(0).stdout, "snapshot")
    };
    assert_eq!(picked(&["--since", "7d"]), ["2", "3"]);
    assert_eq!(picked(&["--until", "31 Jul 2026", "--series", "imports"]), ["1", "2"]);
    assert_eq!(picked(&["--since", "today"]), [""; 0]);

    let refused = |filter: &[&str]| sandbox.run([&["snapshots"], filter].concat()).exits(2);
    refused(&["--since", "01/02/2026"]).complains("write 2026-01-02 or 2026-02-01");
    refused(&["--since", "2026-08-01", "--until", "2026-07-01"]).complains("swap them");
    refused(&["--series", "nightly"]).complains("choose among imports");
}

#[test]
fn snapshots_are_listed() {
    let sandbox = three_days();
    assert_eq!(
        sandbox.run(["snapshots", "--since", "2026-08-01"]).exits(0).stdout,
        "snapshot  started (UTC)     endpoints       up  readable  series\n\
         \x20      3  2026-08-01 00:00          1        1         1  imports\n"
    );
    let listed = sandbox.run(["snapshots", "--format", "json"]).exits(0).json();
    assert_eq!(
        (&listed[2]["snapshot"], &listed[2]["source"]),
        (&json!(3), &json!("captures.jsonl"))
    );
}

#[test]
fn output_that_would_do_harm_or_cannot_be_is_refused() {
    let sandbox = three_days();
    let refused = |args: &[&str]| sandbox.run([&["export"], args].concat()).exits(2);
    refused(&["tools", "--output", "./census.db"]).complains("is the database");
    refused(&["tools", "--output", "missing/tools.csv"])
        .complains("cannot write missing/tools.csv");
    refused(&["all"]).complains("--output");
    refused(&["captures", "--format", "csv"]).complains("JSON Lines");
    assert_eq!(sandbox.exported("snapshots", "snapshot").len(), 3);
}

#[test]
fn a_closed_pipe_ends_an_export_quietly() {
    let sandbox = three_days();
    for args in [
        ["observations", "--format=csv"],
        ["observations", "--format=jsonl"],
        ["observations", "--format=parquet"],
        ["captures", "--format=jsonl"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(["export"].iter().chain(&args));
        let run = Run::from(command.stdout(Stdio::from(writer)).output().unwrap());
        assert_eq!(run.exits(0).stderr, "", "{args:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_an_export() {
    let sandbox = three_days();
    for format in ["csv", "jsonl", "parquet"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let mut command = sandbox.command(["export", "observations", "--format", format]);
        Run::from(command.stdout(full).output().unwrap()).exits(3).complains("No space left");
    }
}

#[test]
fn a_name_that_ends_in_gz_is_gzipped_and_still_picks_the_format() {
    let sandbox = three_days();
    sandbox.run(["export", "snapshots", "--output", "s.jsonl.gz"]).exits(0);
    let file = std::fs::File::open(sandbox.path("s.jsonl.gz")).unwrap();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
    assert_eq!(text, sandbox.run(["export", "snapshots", "--format", "jsonl"]).stdout);
}

#[test]
fn the_files_beside_the_database_are_not_overwritten() {
    let sandbox = three_days();
    for name in ["census.db-wal", "census.db-shm", "census.db-lock"] {
        sandbox.run(["export", "tools", "--output", name]).exits(2).complains("is the database");
    }
    sandbox.run(["export", "tools", "--output", "census.db.csv"]).exits(0);
}

#[cfg(unix)]
#[test]
fn standard_output_by_name_keeps_what_its_file_held() {
    let sandbox = three_days();
    sandbox.write("log", "before\n");
    let log = std::fs::File::options().append(true).open(sandbox.path("log")).unwrap();
    let mut command = sandbox.command(["export", "snapshots", "--output", "/dev/stdout"]);
    Run::from(command.stdout(log).output().unwrap()).exits(0);
    assert!(sandbox.read("log").starts_with("before\nsnapshot,series,"));
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let sandbox = three_days();
    let mut command = sandbox.command(["export", "snapshots"]);
    command.envs(["CENSUS_DB", "CENSUS_SINCE", "CENSUS_SERIES"].map(|name| (name, "")));
    let run = Run::from(command.env("CENSUS_UNTIL", "2026-07-31").output().unwrap()).exits(0);
    assert_eq!(csv_column(&run.stdout, "snapshot"), ["1", "2"]);
}
