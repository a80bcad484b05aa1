//! Where and how results are written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, anyhow};
use clap::ValueEnum;
use serde::Serialize;

use super::Global;
use super::exit::{Failure, OrFailure};
use crate::store::StoreError;

/// The formats of a command that only prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Prints text whose styles are dropped when standard output is no terminal.
///
/// A closed pipe is no error here, so that `census diff a b | head` keeps its exit code.
pub fn print(text: &str) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    ignore_closed_pipe(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Prints one JSON document, exactly: nothing in it is taken for a style.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print_line(serde_json::to_vec_pretty(value)?)
}

/// Like [`print_json`], for one of several documents.
pub fn print_json_line(value: &impl Serialize) -> io::Result<()> {
    print_line(serde_json::to_vec(value)?)
}

fn print_line(mut document: Vec<u8>) -> io::Result<()> {
    document.push(b'\n');
    let mut out = io::stdout().lock();
    ignore_closed_pipe(out.write_all(&document).and_then(|()| out.flush()))
}

/// Writes to standard output, or to a file that takes its name only once it is complete.
pub fn write_to<T>(
    path: Option<&Path>,
    global: &Global,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, StoreError>,
) -> Result<T, Failure> {
    let Some(path) = path else { return Ok(write(&mut io::stdout())?) };
    let cannot_write = || format!("cannot write {}", path.display());
    if path.canonicalize().is_ok_and(|path| global.db.canonicalize().is_ok_and(|db| db == path)) {
        return Err(anyhow!("{} is the database; give another --output", path.display()))
            .or_usage();
    }
    // A device, a pipe or a link must be written through, not replaced.
    let in_place = path.symlink_metadata().is_ok_and(|existing| !existing.is_file());
    let draft = if in_place { path.to_owned() } else { path.with_added_extension("partial") };
    let mut file = File::create(&draft).with_context(cannot_write).or_usage()?;
    let mut written = write(&mut file);
    if !in_place {
        written = written.and_then(|done| Ok(fs::rename(&draft, path).map(|()| done)?));
        let _ = fs::remove_file(&draft);
    }
    match written {
        Err(StoreError::Io(error)) => Err(error).with_context(cannot_write).or_unavailable(),
        other => Ok(other?),
    }
}

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
