//! Pages through a registry that speaks the official API.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::StatusCode;
use serde_json::Value;
use url::Url;

use super::Listed;
use super::entry::Entries;
use super::listed::Place;
use crate::json::{self, Digest, scan};
use crate::model::Reason;
use crate::net::{Dialer, Fault, Link, MAX_REPLY_BYTES, Request};
use crate::text::{escape, redact};

/// The most that the official registry allows.
const PAGE_SIZE: &str = "100";
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
/// Before each further try at a page. The dialer adds what a 429 or `Retry-After` asks for.
const PAUSES: [Duration; 4] = [
    Duration::from_millis(200),
    Duration::from_millis(600),
    Duration::from_secs(2),
    Duration::from_secs(5),
];
/// Five times what the official registry would need for every version of every server.
const MAX_PAGES: usize = 20_000;
/// A registry that filters after paging sends some empty pages on the way, but not without end.
const MAX_EMPTY_PAGES: usize = 50;
const MAX_PROBLEM_BYTES: usize = 16 << 10;
const PAGES_BETWEEN_LOGS: usize = 100;

/// The endpoints of every server's latest version: all of them, or an error.
pub async fn fetch(base: &Url, dialer: &Dialer) -> Result<Listed> {
    walk(base, dialer)
        .await
        .with_context(|| format!("cannot read the registry at {}", redact::url(base.as_str())))
}

async fn walk(base: &Url, dialer: &Dialer) -> Result<Listed> {
    let link = dialer.own_link(base)?;
    let mut entries = Entries::default();
    let mut progress = Progress::default();
    let mut cursor = None;
    for number in 1..=MAX_PAGES {
        let on_page = || format!("page {number}");
        let page =
            get_patiently(&link, &page_url(base, cursor.as_deref())).await.with_context(on_page)?;
        progress.check(&page).with_context(on_page)?;
        for entry in &page.entries {
            entries.add(&Place::Page(number), entry);
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            let listed = entries.finish();
            ensure!(!listed.listings.is_empty(), "it lists no server with a remote endpoint");
            return Ok(listed);
        }
        if number % PAGES_BETWEEN_LOGS == 0 {
            tracing::info!(pages = number, "reading the registry");
        }
    }
    bail!("it has not ended after {MAX_PAGES} pages")
}

/// The base may stop anywhere along `/v0.1/servers`, and its own filters are kept.
fn page_url(base: &Url, cursor: Option<&str>) -> Url {
    let path = base.path().trim_end_matches('/');
    let mut url = base.clone();
    url.set_path(&match path.rsplit('/').next() {
        Some("servers") => path.to_owned(),
        Some("v0" | "v0.1") => format!("{path}/servers"),
        _ => format!("{path}/v0.1/servers"),
    });
    let is_ours = |name: &str| matches!(name, "limit" | "version" | "cursor");
    url.query_pairs_mut()
        .clear()
        .extend_pairs(base.query_pairs().filter(|(name, _)| !is_ours(name)))
        .extend_pairs([("limit", PAGE_SIZE), ("version", "latest")])
        .extend_pairs(cursor.map(|cursor| ("cursor", cursor)));
    url
}

struct Page {
    entries: Vec<Box<[u8]>>,
    next_cursor: Option<String>,
}

impl Page {
    fn parse(body: &[u8]) -> Option<Self> {
        let body = body.strip_prefix(scan::BYTE_ORDER_MARK).unwrap_or(body);
        let [servers, metadata] = scan::members(body, ["servers", "metadata"])?;
        // Go writes an empty list as `null`.
        let entries = match servers? {
            b"null" => Vec::new(),
            servers => scan::elements(servers)?.into_iter().map(Box::from).collect(),
        };
        let metadata = metadata.map_or(Some(Value::Null), json::parse)?;
        let next_cursor = match metadata.get("nextCursor").or(metadata.get("next_cursor")) {
            None | Some(Value::Null) => None,
            Some(Value::String(cursor)) => Some(cursor.clone()).filter(|cursor| !cursor.is_empty()),
            Some(Value::Number(cursor)) => Some(cursor.to_string()),
            Some(_) => return None,
        };
        Some(Self { entries, next_cursor })
    }
}

/// Notices a walk that goes in circles.
#[derive(Default)]
struct Progress {
    cursors: HashSet<Digest>,
    pages: HashSet<Digest>,
    empty_pages: usize,
}

impl Progress {
    fn check(&mut self, page: &Page) -> Result<()> {
        self.empty_pages = if page.entries.is_empty() { self.empty_pages + 1 } else { 0 };
        let Some(cursor) = &page.next_cursor else { return Ok(()) };
        let is_new_cursor = self.cursors.insert(Digest::of(cursor.as_bytes()));
        let is_new_page =
            page.entries.is_empty() || self.pages.insert(Digest::of_parts(&page.entries));
        ensure!(
            is_new_cursor && is_new_page && self.empty_pages <= MAX_EMPTY_PAGES,
            "its cursors go in circles, so the list has no end"
        );
        Ok(())
    }
}

/// One failed try at a page.
struct Setback {
    cause: anyhow::Error,
    may_pass: bool,
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        let may_pass = fault.reason.is_transient() || fault.reason == Reason::BadEncoding;
        Self { may_pass, cause: fault.into() }
    }
}

async fn get_patiently(link: &Link, url: &Url) -> Result<Page> {
    let mut pauses = PAUSES.into_iter();
    loop {
        let cause = match get(link, url).await {
            Ok(page) => return Ok(page),
            Err(Setback { cause, may_pass: false }) => return Err(cause),
            Err(Setback { cause, may_pass: true }) => cause,
        };
        let Some(pause) = pauses.next() else {
            bail!("{cause}, on each of {} tries; try again later", PAUSES.len() + 1);
        };
        tracing::info!(%cause, "asking the registry again");
        tokio::time::sleep(pause).await;
    }
}

async fn get(link: &Link, url: &Url) -> Result<Page, Setback> {
    let visit = link.visit(PAGE_TIMEOUT);
    let response = visit.send(Request::get_json(url.clone())).await?;
    let status = response.status();
    if !status.is_success() {
        let body = response.bytes(&visit, MAX_PROBLEM_BYTES).await.unwrap_or_default();
        return Err(refusal(status, &body));
    }
    let body = response.bytes(&visit, MAX_REPLY_BYTES).await?;
    Page::parse(&body).ok_or_else(|| Setback {
        cause: anyhow!("the answer is not a page of servers; is this the base URL of a registry?"),
        may_pass: json::parse(&body).is_none() && !body.trim_ascii_start().starts_with(b"<"),
    })
}

fn refusal(status: StatusCode, body: &[u8]) -> Setback {
    let problem = json::parse(body).unwrap_or_default();
    let said = ["detail", "error", "message"].iter().find_map(|key| problem[key].as_str());
    let said = said.map(|text| format!(" ({})", escape::terminal(&escape::shorten(text, 200))));
    let advice = match status.as_u16() {
        401 | 403 => "; save its pages with your credentials, and pass them with --from",
        404 => "; --registry takes the URL in front of /v0.1/servers",
        _ => "",
    };
    Setback {
        cause: anyhow!("HTTP {}{}{advice}", status.as_u16(), said.unwrap_or_default()),
        may_pass: status.is_server_error() || matches!(status.as_u16(), 408 | 429),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spelling_of_the_base_leads_to_the_list() {
        for base in
            ["/mirror", "/mirror/", "/mirror/v0.1", "/mirror/v0.1/servers/?limit=5&cursor=x"]
        {
            let base = format!("https://registry.example{base}").parse().unwrap();
            assert_eq!(
                page_url(&base, Some("a/b:1+2")).as_str(),
                "https://registry.example/mirror/v0.1/servers?limit=100&version=latest&cursor=a%2Fb%3A1%2B2"
            );
        }
        let filtered = page_url(&"https://registry.example/v0?search=tide".parse().unwrap(), None);
        assert_eq!(
            filtered.as_str(),
            "https://registry.example/v0/servers?search=tide&limit=100&version=latest"
        );
    }

    #[test]
    fn only_a_whole_page_ends_the_walk() {
        let cursor = |body: &str| Page::parse(body.as_bytes()).map(|page| page.next_cursor);
        assert_eq!(cursor(r#"{"servers":null}"#), Some(None));
        assert_eq!(cursor(r#"{"servers":[],"metadata":{"nextCursor":""}}"#), Some(None));
        assert_eq!(
            cursor(r#"{"servers":[],"metadata":{"next_cursor":"a"}}"#),
            Some(Some("a".into()))
        );
        for body in ["", "{}", r#"{"error":"busy"}"#, r#"{"servers":[{"server":{}}"#, "<html>"] {
            assert_eq!(cursor(body), None, "{body}");
        }
    }
}
