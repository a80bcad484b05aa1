//! Tests through the real binary, on loopback only. They need nothing but Rust.

#[cfg(unix)]
mod call;
mod crawl;
mod eval;
mod grade;
mod database;
mod export;
mod history;
mod import;
mod show;
#[cfg(unix)]
mod local;
mod manual;
#[cfg(unix)]
mod nightly;
#[cfg(unix)]
mod pinning;
#[cfg(unix)]
mod probe;
mod rmcp;
mod sources;
#[cfg(unix)]
mod stdio;
mod study;
mod support;
