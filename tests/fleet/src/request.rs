//! What a client sent.

use std::time::Instant;

use serde_json::Value;

/// One HTTP request.
#[derive(Debug, Clone)]
pub struct Request {
    /// The HTTP method.
    pub method: String,
    /// The path, without the query.
    pub path: String,
    /// The query as sent, without its `?`.
    pub query: String,
    /// The headers in order, their names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body as sent.
    pub body: Vec<u8>,
    /// The body as JSON, or `null` if it is not JSON.
    pub json: Value,
    /// When the last byte arrived.
    pub at: Instant,
}

impl Request {
    /// The first header of this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let header = self.headers.iter().find(|(sent, _)| sent.eq_ignore_ascii_case(name))?;
        Some(&header.1)
    }

    /// A query parameter, decoded.
    pub fn query_parameter(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.find(|(sent, _)| sent == name).map(|(_, value)| value.into_owned())
    }

    /// The JSON-RPC method, or `""` if there is none.
    pub fn rpc_method(&self) -> &str {
        self.json["method"].as_str().unwrap_or_default()
    }

    /// The JSON-RPC id, or `null`.
    pub fn id(&self) -> &Value {
        &self.json["id"]
    }

    /// The JSON-RPC parameters, or `null`.
    pub fn params(&self) -> &Value {
        &self.json["params"]
    }

    /// The JSON-RPC method, or else the HTTP one: a conversation reads well as a list of these.
    pub fn label(&self) -> &str {
        self.json["method"].as_str().unwrap_or(&self.method)
    }
}
