//! What a server does in answer, well-formed or not.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Request;

/// The script of one answer.
#[must_use]
pub struct Reply {
    /// `None` leaves the status line, the headers and the framing out.
    pub(crate) status: Option<u16>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) delay: Duration,
    pub(crate) body: Body,
    pub(crate) ending: Ending,
}

pub(crate) enum Body {
    Whole(Vec<u8>),
    Steps(Box<dyn Iterator<Item = Step> + Send>),
    Fed(mpsc::UnboundedReceiver<Vec<u8>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Complete,
    HeldOpen,
    Cut,
}

/// One step of a streamed body.
#[derive(Debug, Clone)]
pub enum Step {
    /// Sends these bytes as one chunk.
    Send(Vec<u8>),
    /// Sends nothing for a while.
    Pause(Duration),
}

impl Step {
    /// Sends this text or these bytes as one chunk.
    pub fn send(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Send(bytes.into())
    }
}

/// Writes to the body of a reply that is under way. The body ends when the last clone is dropped.
#[derive(Debug, Clone)]
pub struct Feed(mpsc::UnboundedSender<Vec<u8>>);

impl Feed {
    /// Sends one chunk, or nothing if the client has left.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let _ = self.0.send(bytes.into());
    }

    /// Whether the client has left.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }
}

/// One server-sent event of the type `message`.
pub fn event(data: impl AsRef<[u8]>) -> Vec<u8> {
    [b"event: message\ndata: ", data.as_ref(), b"\n\n"].concat()
}

impl Reply {
    /// This status, with no headers and no body.
    pub fn status(status: u16) -> Self {
        Self { status: Some(status), ..Self::raw([]).ending(Ending::Complete) }
    }

    /// 200 with a JSON body.
    pub fn json(value: &Value) -> Self {
        Self::json_bytes(value.to_string())
    }

    /// 200 with a body that is labelled as JSON, whatever it holds.
    pub fn json_bytes(body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).content_type("application/json").body(body)
    }

    /// 200 with a body that is labelled as an event stream. See [`event`].
    pub fn sse(body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).content_type("text/event-stream").body(body)
    }

    /// Plain text.
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::status(status).content_type("text/plain; charset=utf-8").body(body)
    }

    /// A web page.
    pub fn html(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::status(status).content_type("text/html; charset=utf-8").body(body)
    }

    /// A redirect.
    pub fn redirect(status: u16, location: impl Into<String>) -> Self {
        Self::status(status).header("Location", location)
    }

    /// 200 with a JSON-RPC result for this request.
    pub fn result(request: &Request, result: Value) -> Self {
        Self::json(&json!({"jsonrpc": "2.0", "id": request.id(), "result": result}))
    }

    /// 200 with a JSON-RPC error for this request.
    pub fn error(request: &Request, code: i64, message: &str) -> Self {
        Self::error_object(request, json!({"code": code, "message": message}))
    }

    /// 200 with this JSON-RPC error object, for errors that carry `data`.
    pub fn error_object(request: &Request, error: Value) -> Self {
        Self::json(&json!({"jsonrpc": "2.0", "id": request.id(), "error": error}))
    }

    /// These bytes in place of an HTTP response, and then the connection closes.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            status: None,
            headers: Vec::new(),
            delay: Duration::ZERO,
            body: Body::Whole(bytes.into()),
            ending: Ending::Cut,
        }
    }

    /// Closes the connection without a byte.
    pub fn hang_up() -> Self {
        Self::raw([])
    }

    /// Never answers.
    pub fn silence() -> Self {
        Self::raw([]).held_open()
    }

    /// Changes the status.
    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Sets a header, in place of any of that name. With `Content-Length` the body goes unframed.
    pub fn header(self, name: &str, value: impl Into<String>) -> Self {
        self.without_header(name).append_header(name, value)
    }

    /// Adds a header beside any of that name.
    pub fn append_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Removes a header.
    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.retain(|(set, _)| !set.eq_ignore_ascii_case(name));
        self
    }

    /// Sets `Content-Type`.
    pub fn content_type(self, value: &str) -> Self {
        self.header("Content-Type", value)
    }

    /// Sets the whole body.
    pub fn body(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { body: Body::Whole(bytes.into()), ..self }
    }

    /// The whole body; empty for one that is streamed.
    pub fn bytes(&self) -> &[u8] {
        match &self.body {
            Body::Whole(bytes) => bytes,
            Body::Steps(_) | Body::Fed(_) => &[],
        }
    }

    /// Rewrites the whole body.
    pub fn map_body<B: Into<Vec<u8>>>(self, rewrite: impl FnOnce(&[u8]) -> B) -> Self {
        let bytes = rewrite(self.bytes()).into();
        self.body(bytes)
    }

    /// Rewrites the whole body as text.
    pub fn map_text(self, rewrite: impl FnOnce(&str) -> String) -> Self {
        self.map_body(|bytes| rewrite(&String::from_utf8_lossy(bytes)))
    }

    /// Edits a JSON body, and leaves any other alone.
    pub fn edit_json(self, edit: impl FnOnce(&mut Value)) -> Self {
        let Ok(mut value) = serde_json::from_slice(self.bytes()) else { return self };
        edit(&mut value);
        self.body(value.to_string())
    }

    /// Wraps the whole body in one server-sent event.
    pub fn into_event(self) -> Self {
        self.map_body(|bytes| event(bytes)).content_type("text/event-stream")
    }

    /// Streams these steps as the body. They may be endless, but must not block: use a pause.
    pub fn stream(self, steps: impl IntoIterator<Item = Step, IntoIter: Send + 'static>) -> Self {
        Self { body: Body::Steps(Box::new(steps.into_iter())), ..self }
    }

    /// Streams the whole body in chunks of this size, with a pause after each.
    pub fn dripped(self, size: usize, pause: Duration) -> Self {
        let chunks = self.bytes().chunks(size);
        let steps: Vec<_> =
            chunks.flat_map(|chunk| [Step::send(chunk), Step::Pause(pause)]).collect();
        self.stream(steps)
    }

    /// Streams whatever the [`Feed`] is given as the body.
    pub fn fed(self) -> (Self, Feed) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self { body: Body::Fed(receiver), ..self }, Feed(sender))
    }

    /// Waits this long before the first byte.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Never ends the body.
    pub fn held_open(self) -> Self {
        self.ending(Ending::HeldOpen)
    }

    /// Closes the connection where the body should have ended.
    pub fn cut(self) -> Self {
        self.ending(Ending::Cut)
    }

    fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}
