//! Where and how results are written.

use std::io::{self, Write};

use clap::ValueEnum;
use serde::Serialize;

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

fn ignore_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
