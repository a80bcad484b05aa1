//! Ways in which deployed servers are reported to behave, each with the right observation.

use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use census_fleet::{Era, Mcp, Reply, Request, Step, tool};
use serde_json::{Value, json};

use super::{Answer, Census, observe, observe_with, spoiling, two_tools};

const INITIALIZED: &str = "notifications/initialized";
const LIST: &str = "tools/list";

fn all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn events(
    spoil: impl Fn(Reply) -> Reply + Send + Sync + 'static,
) -> impl Fn(&Request) -> Reply + Send + Sync {
    spoiling(two_tools().sse_replies(), LIST, move |_, reply| spoil(reply))
}

#[test]
fn an_acknowledgement_may_be_anything() {
    let mut census = Census::new();
    let acknowledgements: [fn() -> Reply; 5] = [
        || Reply::status(200),
        || Reply::json(&Value::Null),
        || Reply::json(&json!({"jsonrpc": "2.0", "result": {}})),
        || Reply::status(204),
        || Reply::text(200, "Accepted"),
    ];
    for acknowledge in acknowledgements {
        census.serve(spoiling(two_tools(), INITIALIZED, move |_, _| acknowledge()));
    }
    for seen in census.crawl(&[]) {
        seen.reads(2).finds("odd_acknowledgement");
    }
}

#[test]
fn a_charset_is_read_and_never_sent() {
    // The fleet's server refuses a request type that has one.
    let labelled =
        |_: &Request, reply: Reply| reply.content_type("Application/JSON; charset=utf-8");
    observe(spoiling(two_tools(), "*", labelled)).reads(2).finds("");
}

#[test]
fn a_reply_labelled_as_text() {
    observe(spoiling(two_tools(), "*", |_, reply| reply.content_type("text/plain; charset=utf-8")))
        .reads(2)
        .finds("wrong_content_type");
}

#[test]
fn only_the_list_is_compressed() {
    let mut census = Census::new();
    let gzip = |plain: &[u8]| all(flate2::read::GzEncoder::new(plain, flate2::Compression::fast()));
    let brotli = |plain: &[u8]| all(brotli::CompressorReader::new(plain, 4096, 1, 22));
    let host = census.serve(spoiling(two_tools(), LIST, move |_, reply| {
        reply.map_body(gzip).header("Content-Encoding", "gzip")
    }));
    census.serve(spoiling(two_tools().sse_replies(), LIST, move |_, reply| {
        reply.map_body(brotli).header("Content-Encoding", "br").held_open()
    }));
    census.serve(spoiling(two_tools(), LIST, |_, reply| {
        reply.body(*b"\x1f\x9d\x90").header("Content-Encoding", "compress")
    }));
    let seen = census.crawl(&[]);
    seen[0].reads(2).finds("");
    seen[1].reads(2).finds("wrong_content_encoding");
    seen[2].fails("up/ok/unknown", "bad_encoding");
    assert!(host.requests().iter().all(|request| request.header("Accept-Encoding").is_some()));
}

#[test]
fn a_redirect_to_the_slash_form_keeps_the_post() {
    let mut census = Census::new();
    for status in [307, 308, 301] {
        let mcp = two_tools();
        census.serve(move |request| match (request.path.as_str(), request.method.as_str()) {
            ("/mcp", _) => Reply::redirect(status, "/mcp/"),
            (_, "GET") => Reply::status(400),
            _ => mcp.respond(request),
        });
    }
    let seen = census.crawl(&[]);
    seen[0].reads(2).finds("redirected").has("url", census.urls[0].as_str());
    seen[1].reads(2).finds("redirected");
    seen[2].reads(2).finds("redirected post_redirected");
}

#[test]
fn a_redirect_within_the_origin_keeps_the_session() {
    let mcp = two_tools();
    observe(move |request| match (request.path.as_str(), request.label()) {
        ("/mcp", LIST) => Reply::redirect(301, "/mcp/"),
        _ => mcp.respond(request),
    })
    .reads(2);
}

#[test]
fn a_downgrade_is_not_followed() {
    let mut census = Census::new();
    let plain = census.fleet.serve(|_| Reply::silence());
    let target = plain.url("/mcp/");
    census.urls.push(census.fleet.serve_tls(move |_| Reply::redirect(301, &target)).url("/mcp"));
    census.sandbox.write("ca.pem", census.fleet.ca_pem());
    census.crawl(&["--ca-file", "ca.pem"])[0]
        .fails("up/unknown/unknown", "redirect_downgrade")
        .has("http_status", 301);
    assert_eq!(plain.connections(), 0);
}

#[test]
fn a_sign_in_page_is_not_mcp() {
    let seen = observe(|request| match request.path.as_str() {
        "/mcp" => Reply::redirect(302, "/sign-in?state=42"),
        _ => Reply::html(200, "<!doctype html><title>Sign in</title>"),
    });
    seen.fails("up/not_mcp/unknown", "web_page");
    assert!(seen.text("redirected_to").ends_with("/sign-in"), "{seen:?}");
}

#[test]
fn static_hosting_and_retired_paths_are_not_mcp() {
    let mut census = Census::new();
    let site = census.serve(|request| {
        if request.method == "GET" { Reply::html(200, "<h1>Buy</h1>") } else { Reply::status(405) }
    });
    census.serve(|_| Reply::json(&json!({"error": "Not Found"})).with_status(404));
    let seen = census.crawl(&[]);
    seen[0].fails("up/not_mcp/unknown", "http_error").has("http_status", 405);
    seen[1].fails("up/not_mcp/unknown", "not_found").has("http_status", 404);
    assert!(site.requests().iter().all(|request| request.path == "/mcp"));
}

#[test]
fn a_json_rpc_refusal_of_everything_is_a_failed_handshake() {
    let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "Not Acceptable"}});
    observe(move |_| Reply::json(&error).with_status(406))
        .fails("up/failed/unknown", "rpc_error")
        .has("detail", "Not Acceptable (-32000)");
}

#[test]
fn a_forgotten_session_is_opened_once_more() {
    let mut census = Census::new();
    let refusals: [fn() -> Reply; 3] = [
        || Reply::json(&json!({"error": "gone"})).with_status(404),
        || {
            Reply::json(&json!({"jsonrpc": "2.0", "id": "server-error", "error": {"code": -32600, "message": "?"}})).with_status(404)
        },
        || {
            Reply::json(
                &json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "?"}}),
            )
            .with_status(400)
        },
    ];
    for refuse in refusals {
        for forgets in ["session-1", "session-"] {
            census.serve(spoiling(two_tools(), "*", move |request, reply| {
                if request.header("Mcp-Session-Id").is_some_and(|id| id.starts_with(forgets)) {
                    refuse()
                } else {
                    reply
                }
            }));
        }
    }
    for pair in census.crawl(&[]).chunks(2) {
        pair[0].reads(2).finds("session_restarted");
        pair[1].fails("up/ok/unknown", "session_lost");
    }
}

#[test]
fn an_id_that_comes_back_as_a_string() {
    observe(spoiling(two_tools(), "*", |_, reply| {
        reply.edit_json(|json| json["id"] = json["id"].to_string().into())
    }))
    .reads(2)
    .finds("odd_id");
}

#[test]
fn crlf_split_between_chunks() {
    let spoil = |reply: Reply| {
        let text = String::from_utf8_lossy(reply.bytes()).replace('\n', "\r\n");
        let steps: Vec<_> = text
            .split_inclusive('\r')
            .flat_map(|part| [Step::send(part), Step::Pause(Duration::from_millis(5))])
            .collect();
        reply.stream(steps)
    };
    observe(events(spoil)).reads(2).finds("");
}

#[test]
fn a_byte_order_mark_split_between_chunks() {
    let spoil = |reply: Reply| {
        let rest = [b"\xbf", reply.bytes().strip_prefix(b"event: message\n").unwrap()].concat();
        reply.stream([
            Step::send(*b"\xef\xbb"),
            Step::Pause(Duration::from_millis(20)),
            Step::send(rest),
        ])
    };
    observe(events(spoil)).reads(2).finds("byte_order_mark");
}

#[test]
fn an_event_without_its_blank_line() {
    let mut census = Census::new();
    let unfinished = |reply: Reply| reply.map_text(|text| text.trim_end().into());
    census.serve(events(unfinished));
    census.serve(events(move |reply| unfinished(reply).held_open()));
    census.serve(events(move |reply| unfinished(reply).cut()));
    for seen in census.crawl(&[]) {
        seen.reads(2).finds("unterminated_event");
    }
}

#[test]
fn keep_alives_are_passed_over_and_buy_no_time() {
    let noise = ": keepalive\n\nevent: ping\ndata:\n\nid: 0\ndata:\n\n";
    let mut census = Census::new();
    census.serve(events(move |reply| {
        reply.map_text(|text| noise.to_owned() + &text.replace("event: message\n", ""))
    }));
    census.serve(events(move |reply| {
        reply
            .stream([Step::send(noise), Step::Pause(Duration::from_millis(50))].into_iter().cycle())
    }));
    let seen = census.crawl(&["--timeout", "1500ms"]);
    seen[0].reads(2).finds("");
    seen[1].fails("up/ok/unknown", "timeout");
}

#[test]
fn a_response_over_several_data_lines() {
    observe(events(|reply| reply.map_text(|text| text.replace(",\"", ",\ndata: \""))))
        .reads(2)
        .finds("");
}

#[test]
fn a_stream_that_never_closes() {
    observe(spoiling(two_tools().sse_replies(), "*", |_, reply| reply.held_open()))
        .reads(2)
        .finds("");
}

#[test]
fn an_empty_stream_is_not_an_empty_list() {
    observe(events(|reply| reply.body([]))).fails("up/ok/unknown", "no_reply");
}

#[test]
fn an_endpoint_event_that_names_another_origin() {
    let mut census = Census::new();
    let backend = census.fleet.serve(|_| Reply::status(202));
    let event = format!("event: endpoint\ndata: {}\n\n", backend.url("/messages"));
    census.serve(move |request| {
        if request.method == "GET" {
            Reply::sse(event.clone()).held_open()
        } else {
            Reply::status(405)
        }
    });
    census.crawl(&[])[0].fails("up/failed/unknown", "foreign_endpoint");
    assert_eq!(backend.connections(), 0);
}

#[test]
fn a_null_or_empty_cursor_on_the_only_page() {
    let mut census = Census::new();
    let hosts = [Value::Null, "".into()].map(|cursor| {
        census.serve(spoiling(two_tools(), LIST, move |request, _| {
            Reply::result(request, json!({"tools": [tool("a")], "nextCursor": cursor}))
        }))
    });
    let seen = census.crawl(&[]);
    seen[0].reads(1).finds("");
    seen[1].reads(1).finds("empty_cursor");
    assert_eq!(
        hosts.map(|host| host.conversation().iter().filter(|label| *label == LIST).count()),
        [1, 2]
    );
}

#[test]
fn a_tool_with_a_broken_schema_costs_no_other() {
    let mut census = Census::new();
    for odd in [
        json!({"name": "odd", "inputSchema": null}),
        json!({"name": "odd"}),
        json!({"name": "odd", "inputSchema": {"jsonSchema": {"type": "object"}}}),
        json!({"name": "odd", "inputSchema": r#"{"type":"object"}"#}),
    ] {
        census.serve(Mcp::new([tool("a"), odd, tool("b")]).handler());
    }
    for seen in census.crawl(&[]) {
        seen.reads(3).finds("bad_input_schema");
    }
    assert_eq!(census.count("tool WHERE name = 'odd'"), 4);
}

#[test]
fn a_boolean_schema_is_the_empty_one() {
    let with = |schema| {
        [json!({"name": "a", "inputSchema": {"type": "object", "properties": {"result": schema}}})]
    };
    let (mut census, mcp) = (Census::new(), Mcp::new(with(json!(true))));
    census.serve(mcp.handler());
    census.crawl(&[])[0].reads(1).finds("");
    mcp.set_tools(with(json!({})));
    census.crawl(&[])[0].has("contract", "cosmetic");
}

#[test]
fn two_tools_of_one_name_are_both_kept_in_any_order() {
    let twins = [tool("a"), json!({"name": "a", "inputSchema": {"type": "object"}})];
    let (mut census, mcp) = (Census::new(), Mcp::new(twins.clone()));
    census.serve(mcp.handler());
    census.crawl(&[])[0].reads(2).finds("duplicate_tool_name");
    mcp.set_tools(twins.into_iter().rev());
    census.crawl(&[])[0].reads(2).has("contract", "unchanged");
}

#[test]
fn a_large_list_is_read_whole_or_not_at_all() {
    // Padding, which no later step has to read, keeps an unoptimised test quick.
    let padded = |count, bytes| {
        Mcp::raw((0..count).map(move |n| {
            format!(
                r#"{{"name":"t{n}","inputSchema":{{"type":"object"}},"icons":[{{"src":"{}"}}]}}"#,
                "A".repeat(bytes)
            )
        }))
    };
    let mut census = Census::new();
    census.serve(padded(5000, 1620).sse_replies().handler());
    census.serve(padded(17, 1 << 20).sse_replies().handler());
    let seen = census.crawl(&[]);
    seen[0].reads(5000);
    seen[1].fails("up/ok/unknown", "too_large");
}

#[test]
fn another_order_is_no_change() {
    let (mut census, mcp) = (Census::new(), two_tools());
    census.serve(mcp.handler());
    census.crawl(&[]);
    mcp.set_tools([tool("b"), tool("a")]);
    census.crawl(&[])[0].has("contract", "unchanged");
}

#[test]
fn a_date_is_volatile_and_a_counter_is_reworded() {
    let described =
        |text: &str| [json!({"name": "a", "description": text, "inputSchema": {"type": "object"}})];
    let mut census = Census::new();
    let servers =
        ["Today is 2026-07-30.", "Searches (520445 nodes)."].map(|text| Mcp::new(described(text)));
    servers.iter().for_each(|mcp| drop(census.serve(mcp.handler())));
    census.crawl(&[]);
    servers[0].set_tools(described("Today is 2026-07-31."));
    servers[1].set_tools(described("Searches (520446 nodes)."));
    let seen = census.crawl(&[]);
    seen[0].has("contract", "volatile");
    seen[1].has("contract", "reworded");
    assert_eq!((census.count("changes"), census.count("changes WHERE hash_changed")), (2, 0));
}

#[test]
fn a_challenge_after_the_handshake() {
    let challenge = |_: &Request, _| Reply::status(401).header("WWW-Authenticate", "Bearer");
    observe(spoiling(two_tools(), LIST, challenge))
        .fails("up/ok/required", "auth_required")
        .has("www_authenticate", "Bearer");
    observe(spoiling(two_tools(), "tools/call", challenge)).reads(2);
}

#[test]
fn an_error_message_that_asks_for_a_key() {
    observe(|request| Reply::error(request, -32001, "Unauthorized"))
        .fails("up/failed/required", "auth_required");
    observe(|request| Reply::error(request, -32001, "Request timed out"))
        .fails("up/failed/unknown", "rpc_error");
}

#[test]
fn a_bot_wall_is_not_tried_again() {
    let mut census = Census::new();
    let wall = census.serve(|_| {
        Reply::html(403, "<title>Just a moment...</title>").header("cf-mitigated", "challenge")
    });
    census.serve(|_| Reply::html(403, "<h1>Sorry, you have been blocked</h1>"));
    let seen = census.crawl(&[]);
    seen[0].fails("up/unknown/blocked", "bot_wall");
    seen[1].fails("up/unknown/blocked", "forbidden");
    assert_eq!(wall.request_count(), 1);
}

#[test]
fn a_402_is_payment_only_with_terms() {
    let mut census = Census::new();
    census.serve(|_| Reply::json(&json!({"x402Version": 1, "accepts": []})).with_status(402));
    census.serve(|_| Reply::status(402).header("PAYMENT-REQUIRED", "e30="));
    census.serve(|_| Reply::text(402, "Payment required\n\nDEPLOYMENT_DISABLED"));
    let seen = census.crawl(&[]);
    seen[0].fails("up/presumed/payment", "payment_required").has("auth_kind", "payment");
    seen[1].fails("up/presumed/payment", "payment_required");
    seen[2].fails("up/unknown/unknown", "host_error");
}

#[test]
fn a_rate_limit_says_nothing_of_the_server() {
    let limited = |request: &Request| {
        Reply::error(request, -32029, "Slow down").with_status(429).header("Retry-After", "60")
    };
    let mut census = Census::new();
    let asked = AtomicUsize::new(0);
    census.serve(spoiling(two_tools(), "*", move |request, reply| {
        if asked.fetch_add(1, SeqCst) == 0 { reply } else { limited(request) }
    }));
    census.serve(spoiling(two_tools().stateless(), LIST, move |request, _| limited(request)));
    let seen = census.crawl(&[]);
    seen[0].fails("up/unknown/unknown", "rate_limited");
    seen[1].fails("up/ok/unknown", "rate_limited");
}

#[test]
fn a_cold_start_proves_neither_era_nor_outage() {
    let mut census = Census::new();
    for (era, cold) in [(Era::Dual, 1400), (Era::Modern, 2400)] {
        let asked = AtomicUsize::new(0);
        census.serve(spoiling(two_tools().era(era), "*", move |_, reply| {
            reply.after(Duration::from_millis(if asked.fetch_add(1, SeqCst) == 0 {
                cold
            } else {
                0
            }))
        }));
    }
    // A little over a third of the time, as 10 s is of 30; and more than `server/discover` gets.
    for seen in census.crawl(&["--timeout", "4s"]) {
        seen.reads(2).has("protocol_version", "2026-07-28").has("retried", 0);
    }
}

#[test]
fn a_sleeping_or_broken_host_loses_no_tools() {
    let mut census = Census::new();
    let night = std::sync::Arc::new(AtomicUsize::new(1));
    let breakdowns: [fn() -> Reply; 3] = [
        Reply::silence,
        || Reply::html(500, "<h1>Error</h1>"),
        || Reply::html(524, "<h1>Timeout</h1>"),
    ];
    for breakdown in breakdowns {
        let night = night.clone();
        census.serve(spoiling(two_tools(), "*", move |_, reply| {
            if night.load(SeqCst) == 2 { breakdown() } else { reply }
        }));
    }
    census.crawl(&[]);
    night.store(2, SeqCst);
    let seen = census.crawl(&["--timeout", "1s"]);
    seen[0].fails("down/unknown/unknown", "timeout");
    seen[1].fails("up/unknown/unknown", "server_error");
    seen[2].fails("up/unknown/unknown", "server_error");
    night.store(3, SeqCst);
    assert!(census.crawl(&[]).iter().all(|seen| seen.text("contract") == "unchanged"));
}

#[test]
fn a_refused_version_is_stepped_down_from() {
    let refusals: [Answer; 3] = [
        |request| {
            Reply::error_object(
                request,
                json!({"code": -32602, "message": "No", "data": {"expected": "2025-03-26"}}),
            )
        },
        |request| Reply::error(request, -32602, "Invalid params"),
        |_| Reply::text(400, "Bad Request: supported versions: 2025-03-26, 2024-11-05"),
    ];
    let mut census = Census::new();
    for refuse in refusals {
        let mcp = two_tools();
        census.serve(move |request| {
            let acceptable = request.label() != "initialize"
                || request.params()["protocolVersion"] == "2025-03-26";
            if acceptable { mcp.respond(request) } else { refuse(request) }
        });
    }
    let never =
        census.serve(|request| Reply::error(request, -32602, "Unsupported protocol version"));
    let seen = census.crawl(&[]);
    for seen in &seen[..3] {
        seen.reads(2).has("protocol_version", "2025-03-26").finds("version_not_negotiated");
    }
    seen[3].fails("up/failed/unknown", "version_refused");
    assert_eq!(never.request_count(), 5);
}

#[test]
fn however_a_legacy_server_meets_discover_it_is_read() {
    let refusals: [Answer; 8] = [
        |request| Reply::error(request, -32601, "Method not found"),
        |request| Reply::error(request, -32000, "Bad Request: no session").with_status(400),
        |request| {
            Reply::error_object(request, json!({"code": -32022, "data": {"supported": ["2025-11-25"], "requested": "2026-07-28"}})).with_status(400)
        },
        |request| Reply::result(request, json!({})),
        |_| Reply::text(500, "NullPointerException"),
        |_| Reply::status(401).header("WWW-Authenticate", "Bearer"),
        |_| Reply::status(403),
        |_| Reply::hang_up(),
    ];
    let mut census = Census::new();
    for refuse in refusals {
        census.serve(spoiling(two_tools(), "server/discover", move |request, _| refuse(request)));
    }
    for seen in census.crawl(&[]) {
        seen.reads(2).finds("").has("http_status", 200).has("retried", 0);
    }
    observe_with(
        &["--timeout", "3s"],
        spoiling(two_tools(), "server/discover", |_, _| Reply::silence()),
    )
    .reads(2);
}
