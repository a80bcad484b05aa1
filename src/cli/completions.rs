//! `census completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::exit::{CommandResult, Finished};
use super::{Cli, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: &Args) -> CommandResult {
    // The generator panics when its output is closed, so it does not get the real one.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "census", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Finished::Done)
}
