//! An MCP server that keeps to the specification and holds its clients to it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{Feed, Reply, Request, event, lock};

const MODERN: &str = "2026-07-28";
const LEGACY: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const SESSION_HEADER: &str = "Mcp-Session-Id";
const VERSION_HEADER: &str = "MCP-Protocol-Version";

/// A plain tool of this name, with one required string parameter, `query`.
pub fn tool(name: &str) -> Value {
    json!({
        "name": name,
        "description": format!("Runs {name}."),
        "inputSchema": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "What to look for."}},
            "required": ["query"],
        },
    })
}

/// How a server lets a client open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// With `initialize` only.
    Legacy,
    /// With `server/discover` only.
    Modern,
    /// With either.
    Dual,
}

/// A strict MCP server that answers on any path. Clones are handles to the same server.
///
/// Unless told otherwise it is legacy, keeps sessions, replies in JSON and lists on one page.
#[derive(Clone)]
pub struct Mcp(Arc<Mutex<Server>>);

struct Server {
    name: String,
    version: String,
    instructions: Option<String>,
    tools: Vec<Vec<u8>>,
    page_size: usize,
    era: Era,
    newest_legacy: &'static str,
    transport: Transport,
    replies_as_events: bool,
    sessions: HashMap<String, Session>,
    sessions_opened: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transport {
    Stateful,
    Stateless,
    HttpSse,
}

#[derive(Default)]
struct Session {
    revision: &'static str,
    is_initialized: bool,
    stream: Option<Feed>,
}

impl Mcp {
    /// A server with these tools.
    pub fn new(tools: impl IntoIterator<Item = Value>) -> Self {
        let mcp = Self(Arc::new(Mutex::new(Server {
            name: "fleet".to_owned(),
            version: "1.0.0".to_owned(),
            instructions: None,
            tools: Vec::new(),
            page_size: usize::MAX,
            era: Era::Legacy,
            newest_legacy: LEGACY[LEGACY.len() - 1],
            transport: Transport::Stateful,
            replies_as_events: false,
            sessions: HashMap::new(),
            sessions_opened: 0,
        })));
        mcp.set_tools(tools);
        mcp
    }

    /// A server whose tools are these bytes, valid JSON or not.
    pub fn raw(tools: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        let mcp = Self::new([]);
        mcp.set_raw_tools(tools);
        mcp
    }

    /// Sets the name in its server info.
    pub fn named(self, name: &str) -> Self {
        self.with(|server| server.name = name.to_owned())
    }

    /// Sets how clients may open.
    pub fn era(self, era: Era) -> Self {
        self.with(|server| server.era = era)
    }

    /// Sets the newest legacy revision that it knows.
    pub fn revision(self, revision: &'static str) -> Self {
        self.with(|server| server.newest_legacy = revision)
    }

    /// Replies with an event stream instead of a JSON body.
    pub fn sse_replies(self) -> Self {
        self.with(|server| server.replies_as_events = true)
    }

    /// Gives out no session ids. It cannot tell clients apart then, so one
    /// `notifications/initialized` serves for all.
    pub fn stateless(self) -> Self {
        self.with(|server| server.transport = Transport::Stateless)
    }

    /// Speaks the deprecated HTTP+SSE transport, and no other.
    pub fn http_sse(self) -> Self {
        self.with(|server| server.transport = Transport::HttpSse)
    }

    /// Lists this many tools a page.
    pub fn page_size(self, size: usize) -> Self {
        self.with(|server| server.page_size = size)
    }

    /// Replaces the tools.
    pub fn set_tools(&self, tools: impl IntoIterator<Item = Value>) {
        self.set_raw_tools(tools.into_iter().map(|tool| tool.to_string()));
    }

    /// Replaces the tools with these bytes, one item a tool.
    pub fn set_raw_tools(&self, tools: impl IntoIterator<Item = impl Into<Vec<u8>>>) {
        lock(&self.0).tools = tools.into_iter().map(Into::into).collect();
    }

    /// Replaces the version in its server info, `1.0.0` at first.
    pub fn set_version(&self, version: &str) {
        lock(&self.0).version = version.to_owned();
    }

    /// Replaces the instructions, of which there are none at first.
    pub fn set_instructions(&self, instructions: &str) {
        lock(&self.0).instructions = Some(instructions.to_owned());
    }

    /// How many sessions clients have left open.
    pub fn open_sessions(&self) -> usize {
        let mut server = lock(&self.0);
        server.drop_abandoned_streams();
        server.sessions.keys().filter(|id| !id.is_empty()).count()
    }

    /// Answers one request.
    pub fn respond(&self, request: &Request) -> Reply {
        lock(&self.0).respond(request)
    }

    /// A handler that does nothing but [`Self::respond`].
    pub fn handler(&self) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
        let mcp = self.clone();
        move |request| mcp.respond(request)
    }

    fn with(self, change: impl FnOnce(&mut Server)) -> Self {
        change(&mut lock(&self.0));
        self
    }
}

impl Server {
    fn respond(&mut self, request: &Request) -> Reply {
        let answer = match request.method.as_str() {
            _ if self.transport == Transport::HttpSse => return self.respond_http_sse(request),
            "POST" => self.post(request),
            "DELETE" if self.transport == Transport::Stateful && self.era != Era::Modern => {
                return match self.session_id(request) {
                    Ok(id) => {
                        self.sessions.remove(id);
                        Reply::status(200)
                    }
                    Err(refusal) => refusal,
                };
            }
            _ => return Reply::status(405).header("Allow", "POST"),
        };
        match answer {
            Ok(reply) if self.replies_as_events && !reply.bytes().is_empty() => reply.into_event(),
            Ok(reply) | Err(reply) => reply,
        }
    }

    /// An answer from the protocol, or a refusal by the transport.
    fn post(&mut self, request: &Request) -> Result<Reply, Reply> {
        if !accepts(request, "application/json") || !accepts(request, "text/event-stream") {
            return Err(refuse(request, 406, -32000, "Accept must name JSON and event streams"));
        }
        check_message(request)?;
        let opens_modern = request.params()["_meta"].get(META_VERSION).is_some();
        match self.era {
            Era::Modern => self.modern(request),
            Era::Dual if opens_modern => self.modern(request),
            Era::Dual | Era::Legacy => self.legacy(request),
        }
    }

    fn modern(&self, request: &Request) -> Result<Reply, Reply> {
        let meta = &request.params()["_meta"];
        let requested = meta.get(META_VERSION).unwrap_or(&request.params()["protocolVersion"]);
        if requested.is_string() && requested != MODERN {
            let data = json!({"supported": self.supported(), "requested": requested});
            let error = json!({"code": -32022, "message": "Unsupported version", "data": data});
            return Err(Reply::error_object(request, error).with_status(400));
        }
        if meta[META_VERSION] != MODERN || !meta[META_CAPABILITIES].is_object() {
            return Err(refuse(request, 400, -32602, "_meta lacks a required key"));
        }
        if request.header(VERSION_HEADER) != Some(MODERN)
            || request.header("Mcp-Method") != Some(request.rpc_method())
        {
            return Err(refuse(request, 400, -32020, "The headers do not match the body"));
        }
        let mut result = json!({"resultType": "complete", "ttlMs": 0, "cacheScope": "public"});
        match request.rpc_method() {
            "server/discover" => {
                result["supportedVersions"] = json!(self.supported());
                result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": self.info()});
                Ok(self.introduce(request, result))
            }
            "tools/list" => Ok(self.list(request, result)),
            _ => Err(refuse(request, 404, -32601, "Method not found")),
        }
    }

    fn legacy(&mut self, request: &Request) -> Result<Reply, Reply> {
        if request.rpc_method() != "initialize" {
            let id = self.session_id(request)?;
            self.check_revision(id, request)?;
            return Ok(self.converse(id, request));
        }
        if self.transport == Transport::Stateless {
            return Ok(self.converse("", request));
        }
        let id = self.open_session(None);
        Ok(self.converse(&id, request).header(SESSION_HEADER, id))
    }

    fn respond_http_sse(&mut self, request: &Request) -> Reply {
        match (request.method.as_str(), request.query_parameter("session")) {
            ("GET", _) if !accepts(request, "text/event-stream") => Reply::status(406),
            ("GET", _) => {
                self.drop_abandoned_streams();
                let (reply, feed) = Reply::sse([]).fed();
                let id = self.open_session(Some(feed.clone()));
                feed.send(format!("event: endpoint\ndata: {}?session={id}\n\n", request.path));
                reply
            }
            ("POST", Some(id)) => {
                let Some(feed) = self.sessions.get(&id).and_then(|open| open.stream.clone()) else {
                    return Reply::text(404, "No such session");
                };
                if let Err(refusal) = check_message(request) {
                    return refusal;
                }
                let reply = self.converse(&id, request);
                if !reply.bytes().is_empty() {
                    feed.send(event(reply.bytes()));
                }
                Reply::text(202, "Accepted")
            }
            _ => Reply::text(405, "Method Not Allowed").header("Allow", "GET"),
        }
    }

    fn open_session(&mut self, stream: Option<Feed>) -> String {
        self.sessions_opened += 1;
        let id = format!("session-{}", self.sessions_opened);
        self.sessions.insert(id.clone(), Session { stream, ..Session::default() });
        id
    }

    fn drop_abandoned_streams(&mut self) {
        self.sessions.retain(|_, session| !session.stream.as_ref().is_some_and(Feed::is_closed));
    }

    /// The session that a request belongs to. A stateless server has one, whose id is empty.
    fn session_id<'a>(&self, request: &'a Request) -> Result<&'a str, Reply> {
        match request.header(SESSION_HEADER) {
            _ if self.transport == Transport::Stateless => Ok(""),
            Some(id) if self.sessions.contains_key(id) => Ok(id),
            Some(_) => Err(refuse(request, 404, -32001, "Session not found")),
            None => Err(refuse(request, 400, -32000, "Bad Request: no session id")),
        }
    }

    fn check_revision(&self, id: &str, request: &Request) -> Result<(), Reply> {
        let negotiated = self.sessions.get(id).map_or(self.newest_legacy, |open| open.revision);
        match request.header(VERSION_HEADER) {
            Some(sent) if sent == negotiated => Ok(()),
            // The header came with 2025-06-18.
            None if negotiated < "2025-06-18" => Ok(()),
            _ => Err(refuse(request, 400, -32000, "Bad Request: unsupported protocol version")),
        }
    }

    /// The legacy conversation, whatever carries it.
    fn converse(&mut self, id: &str, request: &Request) -> Reply {
        let newest = self.newest_legacy;
        let session = self.sessions.entry(id.to_owned()).or_default();
        let params = request.params();
        match request.rpc_method() {
            "initialize" => {
                let (Some(offered), true) = (
                    params["protocolVersion"].as_str(),
                    params["capabilities"].is_object() && params["clientInfo"].is_object(),
                ) else {
                    return Reply::error(request, -32602, "Invalid params");
                };
                let known = LEGACY.into_iter().find(|known| *known == offered && *known <= newest);
                let revision = known.unwrap_or(newest);
                session.revision = revision;
                let result = json!({"protocolVersion": revision, "serverInfo": self.info()});
                self.introduce(request, result)
            }
            method if method.is_empty() || request.id().is_null() => {
                session.is_initialized |= method == "notifications/initialized";
                Reply::status(202)
            }
            "ping" => Reply::result(request, json!({})),
            "tools/list" if session.is_initialized => self.list(request, json!({})),
            "tools/list" => Reply::result(request, json!({"tools": []})),
            _ => Reply::error(request, -32601, "Method not found"),
        }
    }

    fn supported(&self) -> Vec<&str> {
        if self.era == Era::Dual { vec![MODERN, self.newest_legacy] } else { vec![MODERN] }
    }

    fn info(&self) -> Value {
        json!({"name": self.name, "version": self.version})
    }

    fn introduce(&self, request: &Request, mut result: Value) -> Reply {
        result["capabilities"] = json!({"tools": {}});
        if let Some(instructions) = &self.instructions {
            result["instructions"] = json!(instructions);
        }
        Reply::result(request, result)
    }

    /// One page of tools, spliced in as bytes beside the other members of the result.
    fn list(&self, request: &Request, mut others: Value) -> Reply {
        let start = match &request.params()["cursor"] {
            Value::Null => Some(0),
            cursor => cursor.as_str().and_then(|text| text.strip_prefix("from-")?.parse().ok()),
        };
        let Some(start) = start.filter(|start| *start <= self.tools.len()) else {
            return Reply::error(request, -32602, "Invalid cursor");
        };
        let end = self.tools.len().min(start.saturating_add(self.page_size));
        if end < self.tools.len() {
            others["nextCursor"] = json!(format!("from-{end}"));
        }
        let mut body = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"#, request.id());
        for (name, value) in others.as_object().into_iter().flatten() {
            body.push_str(&format!(r#""{name}":{value},"#));
        }
        let tools = self.tools[start..end].join(&b',');
        Reply::json_bytes([body.as_bytes(), br#""tools":["#, &tools, b"]}}"].concat())
    }
}

fn accepts(request: &Request, media_type: &str) -> bool {
    request.header("Accept").is_some_and(|accepted| accepted.contains(media_type))
}

fn check_message(request: &Request) -> Result<(), Reply> {
    if request.header("Content-Type") != Some("application/json") {
        return Err(refuse(request, 415, -32000, "Content-Type must be application/json"));
    }
    if request.json["jsonrpc"] != "2.0" {
        return Err(refuse(request, 400, -32700, "Parse error"));
    }
    Ok(())
}

fn refuse(request: &Request, status: u16, code: i64, message: &str) -> Reply {
    Reply::error(request, code, message).with_status(status)
}
