//! Hides keys that people put into URLs.

use std::borrow::Cow;

use url::Url;

pub const PLACEHOLDER: &str = "REDACTED";

const SECRET_WORDS: [&str; 11] = [
    "key",
    "token",
    "secret",
    "pass",
    "pwd",
    "auth",
    "credential",
    "signature",
    "bearer",
    "session",
    "jwt",
];

/// Whether a parameter, header or variable of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || matches!(name.as_str(), "sig" | "code" | "pat" | "cookie" | "config" | "k")
}

/// Whether a value looks drawn at random rather than named by a person.
pub fn looks_like_key(value: &str) -> bool {
    // Names are words with separators; a key has one long run.
    let long_random_run = value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
        run.len() >= 20 && (digits >= 3 || capitals * 3 >= run.len() && capitals < run.len())
    });
    let prefixed = ["sk-", "sk_", "ghp_", "github_pat_", "xoxb-", "xoxp-"]
        .iter()
        .any(|prefix| value.starts_with(prefix) && value.len() >= 16);
    long_random_run || prefixed || is_uuid(value) || is_base64url(value)
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Its own `-` and `_` break up the run, but no name mixes the cases so evenly, with digits.
fn is_base64url(value: &str) -> bool {
    let count = |is: fn(&u8) -> bool| value.bytes().filter(is).count();
    let letters = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase));
    value.len() >= 22
        && letters * 4 >= value.len()
        && count(u8::is_ascii_digit) >= 2
        && !value.contains([' ', '/', '.'])
}

/// A URL without its user information and without what looks like a key in its path or query.
///
/// It works on the text, so templates and URLs that do not parse are covered too.
pub fn url(url: &str) -> Cow<'_, str> {
    let (front, query) = url.split_once('?').map_or((url, None), |(a, b)| (a, Some(b)));
    let host_start = front.find("://").map_or(0, |at| at + 3);
    let (scheme, rest) = front.split_at(host_start);
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    if query.is_none()
        && !authority.contains('@')
        && !path.contains('=')
        && !path.split('/').any(looks_like_key)
    {
        return url.into();
    }

    let mut out = String::from(scheme);
    out.push_str(authority.rsplit('@').next().unwrap_or(authority));
    for segment in path.split('/').skip(1) {
        out.push('/');
        push_part(&mut out, segment);
    }
    for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
        out.push(if index == 0 { '?' } else { '&' });
        push_part(&mut out, pair);
    }
    out.into()
}

/// Takes the user name and the password out of a URL.
pub fn drop_login(url: &mut Url) {
    // These fail only for a URL without a host, which has no login either.
    let _ = url.set_username("");
    let _ = url.set_password(None);
}

/// A path segment or a query parameter.
fn push_part(out: &mut String, part: &str) {
    match part.split_once('=') {
        Some((name, value)) if !looks_like_key(name) && holds_secret(name, value) => {
            out.extend([name, "=", PLACEHOLDER])
        }
        _ if looks_like_key(part) => out.push_str(PLACEHOLDER),
        _ => out.push_str(part),
    }
}

fn holds_secret(name: &str, value: &str) -> bool {
    let unfilled =
        value.is_empty() || value.trim_start_matches('$').starts_with('{') && value.ends_with('}');
    !unfilled && (is_secret_name(name) || looks_like_key(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_hidden() {
        for (listed, shown) in [
            ("https://a.example/mcp?apiKey=abc&v=2", "https://a.example/mcp?apiKey=REDACTED&v=2"),
            (
                "https://a.example/3f2b8c1e-9a4d-4e7b-b1c6-5d8e2f7a9c03/mcp",
                "https://a.example/REDACTED/mcp",
            ),
            (
                "https://a.example/Zk3-9fQxL_72mPaB-c8RtY1w_Ue5Hn0s/sse",
                "https://a.example/REDACTED/sse",
            ),
            ("https://a.example/key=hunter2/mcp", "https://a.example/key=REDACTED/mcp"),
            ("https://me:pw@a.example/mcp", "https://a.example/mcp"),
            (
                "https://a.example/s/9f86d081884c7d659a2feaa0/mcp",
                "https://a.example/s/REDACTED/mcp",
            ),
            ("https://a.example/?x=9f86d081884c7d659a2feaa0", "https://a.example/?x=REDACTED"),
        ] {
            assert_eq!(url(listed), shown);
        }
    }

    #[test]
    fn names_and_templates_stay() {
        for listed in [
            "https://a.example/@someone/weather-forecast-server-2025/mcp",
            "https://a.example/mcp?login",
            "https://a.example/@SomeOne/My-MCP-Server-V2-2025/mcp",
            "https://{region}.example/mcp?key={key}",
        ] {
            assert_eq!(url(listed), listed);
        }
    }
}
