//! Tests through the real binary, on loopback only. They need nothing but Rust.

mod manual;
mod support;
