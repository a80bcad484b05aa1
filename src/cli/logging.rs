//! Logs on standard error.

use std::io::{self, IsTerminal};

use clap::{ArgAction, Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Debug, Args)]
#[group(id = "logging")]
pub struct Options {
    /// Log more: -v each endpoint, -vv each request
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    /// Log only warnings and errors, and show no progress
    #[arg(short, long, global = true, env = "CENSUS_QUIET", value_parser = clap::builder::FalseyValueParser::new())]
    quiet: bool,
    /// How to print the logs on standard error
    #[arg(
        long,
        global = true,
        env = "CENSUS_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text"
    )]
    log_format: LogFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Options {
    /// Whether a progress bar has a person to look at it, and no stream of logs to fight with.
    pub fn shows_progress(&self) -> bool {
        let plain = !self.quiet && self.verbose == 0 && self.log_format == LogFormat::Text;
        plain && io::stderr().is_terminal()
    }

    /// Installs the logger, unless the process already has one.
    pub fn install(&self) {
        let level = match self.verbose {
            0 if self.quiet => Level::WARN,
            0 => Level::INFO,
            1 => Level::DEBUG,
            _ => Level::TRACE,
        };
        // Other crates would log URLs with their keys in them.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        let coloured = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
        let layer = match self.log_format {
            LogFormat::Json => layer.json().flatten_event(true).boxed(),
            LogFormat::Text => layer.with_ansi(coloured).boxed(),
        };
        let _ = tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(layer.with_filter(ours)),
        );
    }
}
