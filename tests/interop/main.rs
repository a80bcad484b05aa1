//! Tests against other people's software and data. `scripts/interop` installs it and runs them.

mod capabilities;
mod data;
mod diff;
mod eval;
mod grade;
mod harness;
mod local_servers;
mod pinning;
mod report;
mod sdks;
mod sources;
#[allow(dead_code, reason = "shared with the `cli` tests, which use all of it")]
#[path = "../cli/support/sandbox.rs"]
mod support;
