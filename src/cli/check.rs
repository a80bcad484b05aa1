//! `census check`: holds the servers against the lock.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::ValueEnum;

use super::exit::{CommandResult, Failure, Finished, OrFailure};
use super::{Global, output, pinning};
use crate::lock::{Calls, LockFile, Outcome, Report, render};
use crate::model::Verdict;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Exit with 1 at this verdict or a higher one
    #[arg(long, env = "CENSUS_CHECK_FAIL_ON", value_name = "VERDICT", default_value = "reworded")]
    fail_on: Verdict,
    /// Repeat the smoke calls that the lock holds
    #[arg(long)]
    run_calls: bool,
    /// The form of the output
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write the result to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write the result to this file, as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    #[command(flatten)]
    pinning: pinning::Options,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
}

pub fn run(args: &Args, global: &Global) -> CommandResult {
    let pinning = &args.pinning;
    let file = LockFile::read(&pinning.lock).or_usage()?;
    if !file.exists() {
        return Err(anyhow!("there is no {}; `census lock` writes it", file.path.display()))
            .or_usage();
    }
    let prober = pinning.access.prober(global)?;
    let mut jobs = pinning.plan(&file.lock, &prober)?;
    if pinning.guesses_name() {
        jobs.iter_mut().for_each(|job| job.pair_with_sole_entry(&file.lock));
    }
    let calls = if args.run_calls { Calls::Pinned } else { Calls::None };
    let sights = pinning.survey(jobs, &file.lock, &prober, calls)?;
    let report = Report::new(&file.lock, &sights, args.fail_on);

    match args.format {
        Format::Text => output::print(&render::terminal(&report))?,
        Format::Json => output::print_json(&report)?,
        Format::Markdown => output::print(&render::markdown(&report))?,
        Format::Sarif => output::print_json(&render::sarif(&report, &file))?,
    }
    if let Some(path) = &args.markdown {
        save(path, render::markdown(&report))?;
    }
    if let Some(path) = &args.sarif {
        save(path, serde_json::to_string_pretty(&render::sarif(&report, &file)).or_unavailable()?)?;
    }
    match report.outcome {
        Outcome::Passed => Ok(Finished::Done),
        Outcome::Failed => Ok(Finished::GateTripped),
        Outcome::Unobserved => {
            Err(anyhow!("could not observe: {}", report.names(Outcome::Unobserved).join(", ")))
                .or_unavailable()
        }
    }
}

fn save(path: &Path, text: String) -> Result<(), Failure> {
    std::fs::write(path, text)
        .with_context(|| format!("cannot write {}", path.display()))
        .or_unavailable()
}
