//! Text on its way in from files and on its way out to people.

pub mod date;
pub mod destination;
pub mod escape;
pub mod file;
pub mod hidden;
pub mod redact;
pub mod words;

pub use words::words;
