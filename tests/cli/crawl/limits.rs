//! Hostile servers end with their own reason, and their neighbours are read.

use std::io::Read;
use std::iter;
use std::time::Duration;

use census_fleet::{Reply, Request, Step, event};
use serde_json::json;

use super::{Answer, Census, observe, spoiling, two_tools};

fn gzip_bomb() -> Vec<u8> {
    let mut member = Vec::new();
    flate2::read::GzEncoder::new(std::io::repeat(b' ').take(1 << 20), flate2::Compression::fast())
        .read_to_end(&mut member)
        .unwrap();
    member.repeat(1024)
}

fn endless(opening: &str, piece: Vec<u8>) -> impl Iterator<Item = Step> + use<> {
    iter::once(Step::send(opening)).chain(iter::repeat(Step::Send(piece)))
}

fn next_page(request: &Request) -> Reply {
    Reply::result(request, json!({"tools": [], "nextCursor": request.id().to_string()}))
}

#[test]
fn each_attack_has_its_reason_and_spares_the_neighbours() {
    let attacks: [(Answer, &str); 11] = [
        (
            |request| {
                Reply::json_bytes(format!(
                    r#"{{"jsonrpc":"2.0","id":{},"result":{{"tools":[[{}0]]}}}}"#,
                    request.id(),
                    "0,".repeat(1_000_000)
                ))
            },
            "too_large",
        ),
        (
            |_| {
                Reply::sse([]).stream(endless(
                    ":\n",
                    event(r#"{"jsonrpc":"2.0","method":"notifications/message"}"#).repeat(100),
                ))
            },
            "endless_stream",
        ),
        (
            |_| {
                Reply::sse([])
                    .stream(endless(":\n", format!(": {}\n\n", "x".repeat(60_000)).into()))
            },
            "endless_stream",
        ),
        (|_| Reply::sse([]).stream(endless("data: \"", vec![b'x'; 1 << 16])), "too_large"),
        (|_| Reply::json_bytes([]).stream(endless("{\"", vec![b'x'; 1 << 16])), "too_large"),
        (|_| Reply::json_bytes(gzip_bomb()).header("Content-Encoding", "gzip"), "too_large"),
        (
            |request| {
                Reply::json_bytes(format!(
                    r#"{{"jsonrpc":"2.0","id":{},"result":{{"tools":[{}0]}}}}"#,
                    request.id(),
                    "0,".repeat(140_000)
                ))
            },
            "too_large",
        ),
        (|_| Reply::json_bytes("[".repeat(100_000) + &"]".repeat(100_000)), "too_deep"),
        (next_page, "too_many_pages"),
        (
            |request| Reply::result(request, json!({"tools": [], "nextCursor": "again"})),
            "cursor_loop",
        ),
        (|_| Reply::redirect(307, "/mcp"), "redirect_loop"),
    ];
    let mut census = Census::new();
    for (attack, _) in attacks {
        census.serve(spoiling(two_tools(), "tools/list", move |request, _| attack(request)));
        census.serve(two_tools().handler());
    }
    for (pair, (_, reason)) in census.crawl(&["--timeout", "5m"]).chunks(2).zip(attacks) {
        pair[0].fails("up/ok/unknown", reason);
        pair[1].reads(2);
    }
}

#[test]
fn a_slow_drip_runs_out_of_time_and_its_session_is_still_closed() {
    let (mut census, mcp) = (Census::new(), two_tools());
    census.serve(spoiling(mcp.clone(), "tools/list", |_, reply| {
        reply.dripped(1, Duration::from_millis(50))
    }));
    census.crawl(&["--timeout", "1500ms"])[0].fails("up/ok/unknown", "timeout");
    assert_eq!(mcp.open_sessions(), 0);
}

#[test]
fn pages_add_up_to_the_limit_for_an_endpoint() {
    let padded = |request: &Request, _| {
        next_page(request).map_text(|json| json.to_owned() + &" ".repeat(6 << 20))
    };
    observe(spoiling(two_tools(), "tools/list", padded)).fails("up/ok/unknown", "too_large");
}

#[test]
fn five_redirects_are_followed_and_no_more() {
    for (hops, reason) in [(5, ""), (6, "redirect_loop")] {
        let mcp = two_tools();
        let seen = observe(move |request| match request.path.len() - "/mcp".len() {
            taken if taken < hops => Reply::redirect(307, format!("{}x", request.path)),
            _ => mcp.respond(request),
        });
        assert_eq!((seen.text("transport"), seen.text("reason")), ("up", reason));
    }
}
