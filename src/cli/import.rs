//! `census import`: captures as snapshots.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::Global;
use super::exit::{CommandResult, Finished, OrFailure};
use super::output::{self, Format};
use crate::capture::{self, Capture};
use crate::files;
use crate::render::database;
use crate::store::{Dated, Store};

/// How far ahead of ours the clock that made a capture may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Captures as JSON or JSON Lines, gzipped or not; `-` reads standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The series to put the snapshots in [default: imports]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    series: Option<String>,
    /// How to print what was added
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: &Args, global: &Global) -> CommandResult {
    // Every line is checked before the database is touched, or even made.
    let captures = read(&args.files, global.clock().now()).or_usage()?;
    let mut store = Store::open_writer(&global.db)?;
    let imported = store.import(args.series.as_deref(), &describe(&args.files), captures)?;
    match args.format {
        Format::Text => output::print(&database::imported(&imported))?,
        Format::Json => output::print_json(&imported)?,
    }
    Ok(Finished::Done)
}

fn read(files: &[PathBuf], now: Timestamp) -> Result<Vec<Dated>> {
    // A history repeats most of its tools, so one copy of each is held.
    let mut tools = HashMap::new();
    let mut captures = Vec::new();
    for path in files {
        for (line, mut capture) in capture::read_all(path)? {
            for tool in &mut capture.tools {
                *tool = tools.entry(tool.digest()).or_insert_with(|| tool.clone()).clone();
            }
            let place = || format!("cannot use {}: line {line}", path.display());
            captures.push(dated(capture).with_context(place)?);
        }
    }
    let ahead =
        captures.iter().filter(|it| it.observed_at.duration_since(now) > CLOCK_SKEW).count();
    if ahead > 0 {
        tracing::warn!(
            captures = ahead,
            "dated in the future, so they will sort after later crawls"
        );
    }
    Ok(captures)
}

fn dated(capture: Capture) -> Result<Dated> {
    let observed_at = capture.observed_at.context(
        r#"there is no `observed_at`; an import needs one, like "observed_at":"2026-07-30T02:00:00Z""#,
    )?;
    let url = capture.url.clone().context(
        r#"there is no `url`; an import needs one, like "url":"https://host.example/mcp""#,
    )?;
    ensure!(observed_at >= Timestamp::UNIX_EPOCH, "`observed_at` is {observed_at}, before 1970");
    Ok(Dated { observed_at, url, capture })
}

/// The names of the first few files.
fn describe(paths: &[PathBuf]) -> String {
    const NAMED: usize = 3;
    let names: Vec<String> = paths.iter().take(NAMED).map(|path| files::name(path)).collect();
    match paths.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
