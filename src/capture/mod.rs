//! Captures: one server's tool list as a file.

mod read;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::diff::Side;
use crate::model::{Catalog, EndpointUrl, Environment, Revision, Tool};
pub use read::{read_all, read_one};

/// A complete tool list, and whatever is known about where and when it was read.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Capture {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<EndpointUrl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_info: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol_version: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    pub tools: Vec<Tool>,
}

impl Capture {
    pub fn catalog(&self) -> Catalog {
        Catalog { tools: self.tools.clone(), instructions: self.instructions.clone() }
    }

    /// A catalog, as read when and where this capture was made.
    pub fn side<'a>(&'a self, catalog: &'a Catalog) -> Side<'a> {
        Side { catalog, observed_at: self.observed_at, environment: self.environment.as_ref() }
    }
}
