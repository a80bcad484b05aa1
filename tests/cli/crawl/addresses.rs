//! Nothing that a list or a server supplies leads to an address that was not opened. Every target
//! here is a loopback server of the test's own; other ranges are tested as a pure function.

use std::net::IpAddr;

use census_fleet::Reply;

use super::{Census, two_tools};

#[test]
fn no_spelling_of_loopback_is_dialled() {
    let mut census = Census::new();
    let host = census.fleet.serve(two_tools().handler());
    let named = census.fleet.serve_named("tides", two_tools().handler());
    let IpAddr::V4(address) = host.address().ip() else { panic!("the fleet is on IPv4") };
    let [a, b, c, d] = address.octets();
    let spellings = [
        address.to_string(),
        address.to_bits().to_string(),
        format!("0x{:x}", address.to_bits()),
        format!("0{a:o}.0{b:o}.0{c:o}.0{d:o}"),
        format!("{a}.{}", address.to_bits() & 0xff_ffff),
        format!("[::ffff:{address}]"),
    ];
    census.urls = spellings
        .iter()
        .zip(0..)
        .map(|(spelling, n)| format!("http://{spelling}:{}/{n}", host.address().port()))
        .collect();
    census
        .urls
        .extend([named.url("/mcp"), format!("http://LOCALHOST.:{}/", named.address().port())]);

    census.sandbox.write("list.txt", census.urls.join("\n"));
    census.sandbox.run(["crawl", "--from", "list.txt"]).exits(0).complains("--allow-net");
    let seen = census.latest();
    assert_eq!(seen.len(), 8);
    for seen in seen {
        seen.fails("skipped/unknown/unknown", "address_not_public");
    }
    assert_eq!((host.connections(), named.connections()), (0, 0));
}

#[test]
fn a_server_cannot_lead_us_out_of_the_opened_range() {
    let mut census = Census::new();
    let inner = census.fleet.serve(two_tools().handler());
    let named = census.fleet.serve_named("inner", two_tools().handler());
    let mut opened = Vec::new();
    for target in [inner.url("/mcp"), named.url("/mcp")] {
        let challenge = format!(r#"Bearer resource_metadata="{target}""#);
        opened.push(census.serve(move |_| Reply::redirect(307, &target)));
        opened
            .push(census.serve(move |_| Reply::status(401).header("WWW-Authenticate", &challenge)));
    }
    opened.push(census.serve(|_| Reply::redirect(307, "file:///dev/null")));
    let opened: Vec<_> = opened.iter().map(|host| host.address().ip().to_string()).collect();

    let seen = census.crawl(&["--allow-net", &opened.join(",")]);
    for pair in seen[..4].chunks(2) {
        pair[0].fails("up/unknown/unknown", "address_not_public");
        pair[1].fails("up/presumed/required", "auth_required");
    }
    seen[4].fails("up/unknown/unknown", "bad_redirect");
    assert_eq!((inner.connections(), named.connections()), (0, 0));
}

#[test]
fn a_session_id_never_crosses_origins() {
    let (mut census, mcp) = (Census::new(), two_tools());
    let other = census.fleet.serve(|_| Reply::status(500));
    let target = other.url("/mcp").replace("//", "//user:password@");
    census.serve(move |request| {
        if request.label() == "tools/list" {
            Reply::redirect(307, &target)
        } else {
            mcp.respond(request)
        }
    });
    census.crawl(&[]);
    assert_ne!(other.request_count(), 0);
    for request in other.requests() {
        assert_eq!(
            ["Mcp-Session-Id", "Authorization", "Referer"].map(|name| request.header(name)),
            [None; 3]
        );
    }
}

#[test]
fn proxy_variables_are_ignored() {
    let mut census = Census::new();
    let proxy = census.fleet.serve(|_| Reply::status(502));
    census.serve(two_tools().handler());
    let variables = ["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, proxy.url("")));
    assert!(
        census
            .command(&[])
            .envs(variables)
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
            .output()
            .unwrap()
            .status
            .success()
    );
    census.latest()[0].reads(2);
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_key_in_a_listed_url_is_sent_and_never_shown() {
    const KEY: &str = "hunter2-key";
    let (mut census, mcp) = (Census::new(), two_tools());
    let sound = census.fleet.serve(mcp.handler());
    let echoing =
        census.fleet.serve(|request| Reply::text(400, format!("bad query {}", request.query)));
    census.urls = [&sound, &echoing].map(|host| host.url(&format!("/mcp?api_key={KEY}"))).to_vec();
    let mut runs = vec![census.run(&["-vv"]).exits(0)];
    mcp.set_tools([]);
    runs.push(census.run(&["-vv", "--log-format", "json"]).exits(0));
    assert!(
        runs[1].stderr.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
    );
    for command in [
        "report",
        "report --format json",
        "report --format html",
        "export observations",
        "export endpoints",
        "export changes",
    ] {
        runs.push(census.sandbox.run(command.split(' ')).exits(0));
    }
    for run in runs {
        let shown = run.stdout + &run.stderr;
        assert!(shown.contains("api_key=REDACTED") && !shown.contains(KEY), "{shown}");
    }
    assert_eq!(sound.requests()[0].query_parameter("api_key").as_deref(), Some(KEY));
}

#[test]
fn what_a_server_echoes_of_a_key_or_a_session_is_not_stored() {
    let mut census = Census::new();
    let challenging = census.fleet.serve(|request| {
        Reply::status(401)
            .header("WWW-Authenticate", format!(r#"Bearer realm="{}""#, request.query))
    });
    census.urls.push(challenging.url("/mcp?token=hunter2"));
    census.serve(|request| {
        Reply::error(request, -32603, "No session hunter3").header("Mcp-Session-Id", "hunter3")
    });
    let seen = census.crawl(&[]);
    seen[0].has("www_authenticate", r#"Bearer realm="token=REDACTED""#);
    seen[1].has("detail", "No session REDACTED (-32603)");
}
