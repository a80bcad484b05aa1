//! Text as people type it, and as it is safe to show them.

pub mod date;
pub mod escape;
pub mod hidden;
pub mod redact;
pub mod words;

pub use words::words;
