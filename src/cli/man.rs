//! `census man`

use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;
use clap_mangen::Man;

use super::exit::{CommandResult, Finished, OrFailure};
use super::{Cli, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print this command's page instead of the main one
    #[arg(conflicts_with = "output")]
    command: Option<String>,
    /// Write every page into this directory, such as ~/.local/share/man/man1
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> CommandResult {
    let mut census = Cli::command().disable_help_subcommand(true);
    if let Some(directory) = &args.output {
        std::fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(census, directory))
            .with_context(|| format!("cannot write the pages to {}", directory.display()))
            .or_unavailable()?;
        return Ok(Finished::Done);
    }
    // Hands the global options down to the commands.
    census.build();
    let subject = match &args.command {
        None => &census,
        Some(name) => census
            .find_subcommand(name)
            .with_context(|| format!("there is no command `{name}`; `census --help` lists them"))
            .or_usage()?,
    };
    let mut page = Vec::new();
    Man::new(subject.clone()).render(&mut page)?;
    output::print(&String::from_utf8_lossy(&page))?;
    Ok(Finished::Done)
}
