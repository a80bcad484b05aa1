//! JSON as servers really send it: sliced without parsing, repaired when read, hashed sorted.

mod digest;
mod pointer;
mod repair;
pub mod scan;
mod strings;

pub use digest::Digest;
pub use pointer::push_segment;
pub use repair::{is_valid, parse};
pub use strings::map_strings;
