//! Keeps the secrets that a server is given out of what is shown or stored.

mod find;

use std::collections::BTreeSet;
use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::text::redact::{self, PLACEHOLDER};
use find::{Suspicion, find, find_in_arguments};

/// A shorter value would turn up in a server's text by chance.
const SHORTEST_SOUGHT: usize = 5;
/// From this length a value is hidden even inside a longer word.
const UNMISTAKABLE: usize = 12;
/// Stand-ins for a secret, and the words of JSON Schema. Hiding them would garble a tool list.
const STOCK_VALUES: &str = "admin array basic bearer boolean default description dummy example \
    false integer items local mysql number object password placeholder postgres properties query \
    redis required secret string title token unused value";

fn blank(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_by_key(|place| place.start);
    let mut out = String::new();
    let mut copied = 0;
    for place in places {
        if place.start >= copied {
            out.extend([&text[copied..place.start], PLACEHOLDER]);
        }
        copied = copied.max(place.end);
    }
    out + &text[copied..]
}

/// The secret values that one server was given.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn note_variable(&mut self, name: &str, value: &str) {
        self.note(value, find(Suspicion::of(name).max(Suspicion::from_looks(value)), value));
    }

    pub fn note_header(&mut self, name: &str, value: &str) {
        let describes = ["accept", "content-", "user-agent"];
        if !describes.iter().any(|start| name.to_ascii_lowercase().starts_with(start)) {
            self.note(value, find(Suspicion::of(name).max(Suspicion::Possible), value));
        }
    }

    /// Notes a value that is known to be a secret.
    pub fn note_value(&mut self, value: &str) {
        self.note(value, find(Suspicion::Certain, value));
    }

    /// Notes the secrets in a command's words, or in a URL.
    pub fn note_arguments(&mut self, words: &[String]) {
        for (word, places) in find_in_arguments(words) {
            self.note(word, places);
        }
    }

    fn note(&mut self, text: &str, places: Vec<Range<usize>>) {
        for value in places.into_iter().map(|place| text[place].trim()) {
            let is_stock = STOCK_VALUES.split(' ').any(|stock| value.eq_ignore_ascii_case(stock));
            if value.len() >= SHORTEST_SOUGHT && !is_stock {
                // The spellings in which a server is likely to echo it.
                let quoted = Value::from(value).to_string();
                self.0.extend([
                    value.to_owned(),
                    quoted[1..quoted.len() - 1].to_owned(),
                    percent_decode_str(value).decode_utf8_lossy().into_owned(),
                    utf8_percent_encode(value, NON_ALPHANUMERIC).to_string(),
                ]);
            }
        }
    }

    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let all = self.0.iter().flat_map(|secret| text.match_indices(secret.as_str()));
        all.map(|(at, secret)| at..at + secret.len())
            .filter(|place| {
                place.len() >= UNMISTAKABLE
                    || !text[..place.start].ends_with(char::is_alphanumeric)
                        && !text[place.end..].starts_with(char::is_alphanumeric)
            })
            .collect()
    }

    /// A server's text without the secrets that it echoes.
    pub fn hide(&self, text: &str) -> String {
        blank(text, [self.places_in(text), self.stumps_in(text)].concat())
    }

    /// The starts of secrets that were cut off when a text was shortened.
    fn stumps_in(&self, text: &str) -> Vec<Range<usize>> {
        // Our own cuts are near the end.
        let cuts = text.rmatch_indices('…').take(2).map(|(at, _)| at);
        let stump = |cut: usize, secret: &String| {
            let mut starts =
                (SHORTEST_SOUGHT..secret.len()).rev().filter_map(|end| secret.get(..end));
            starts.find(|start| text[..cut].ends_with(start)).map(|start| cut - start.len()..cut)
        };
        cuts.flat_map(|cut| self.0.iter().filter_map(move |secret| stump(cut, secret))).collect()
    }

    /// Hides the secrets in every string and key.
    pub fn hide_in(&self, value: &Value) -> Value {
        crate::json::map_strings(value, &|text| self.hide(text))
    }

    /// A command's words, or a URL, without the secrets noted and those that show by their place.
    pub fn hide_in_arguments(&self, words: &[String]) -> Vec<String> {
        find_in_arguments(words)
            .map(|(word, places)| blank(word, [places, self.places_in(word)].concat()))
            .collect()
    }

    /// Whether a value holds a secret that was noted, or one that shows by its name or its looks.
    pub fn occur_in(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => !self.places_in(text).is_empty() || redact::looks_like_key(text),
            Value::Array(items) => items.iter().any(|item| self.occur_in(item)),
            // A parameter that is just called `key` is usually what a lookup goes by.
            Value::Object(members) => members.iter().any(|(name, value)| {
                let is_named = name != "key" && Suspicion::of(name) == Suspicion::Certain;
                is_named && value.is_string() || self.occur_in(value)
            }),
            _ => false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn words(line: &str) -> Vec<String> {
        line.split('|').map(String::from).collect()
    }

    fn shown(line: &str) -> String {
        Secrets::default().hide_in_arguments(&words(line)).join("|")
    }

    #[test]
    fn a_secret_is_found_wherever_people_put_it() {
        for line in [
            "server|--api-key|@@",
            "server|--figma-api-key=@@|--stdio",
            "server|-p|@@",
            "docker|run|-e|DB_PASSWORD=@@|image",
            "docker|run|--env=GITHUB_PAT=@@|image",
            "mcp-remote|https://a.example/mcp?v=2&token=@@&x=1",
            "mcp-remote|--header|Authorization: Bearer @@",
            "mcp-remote|--header|X-Custom:Bearer @@",
            "mcp-remote|--header|X-Team: @@",
            "server|postgresql://me:@@@db.example/app",
            "server|https://@@@errors.example/1",
            "server|Server=db;Password=@@;Database=app",
            r#"run|--config|{"region":"eu","apiKey":"@@"}"#,
            "sh|-c|TOKEN=@@ exec server --verbose",
            "sh|-c|server --token '@@' --verbose",
            "server|${API_KEY:-@@}",
        ] {
            let given = line.replacen("@@", "hunter2", 1);
            assert_eq!(shown(&given), line.replacen("@@", PLACEHOLDER, 1));
            let mut secrets = Secrets::default();
            secrets.note_arguments(&words(&given));
            assert_eq!(secrets.hide("bad key hunter2."), "bad key REDACTED.", "{line}");
        }
    }

    #[test]
    fn a_key_is_known_by_its_looks() {
        assert_eq!(shown("server|ghp_0123456789abcdefghij"), "server|REDACTED");
        assert_eq!(
            shown("https://a.example/0b9e7c1a-52d4-4f6e-9a3b-7c5d1e2f3a4b/mcp"),
            "https://a.example/REDACTED/mcp"
        );
        assert_eq!(shown("server|live-Xy7-correct-horse"), "server|REDACTED");
        assert_eq!(
            shown("https://a.example/?u=correct-horse-4711"),
            "https://a.example/?u=REDACTED"
        );
        assert_eq!(shown("server|--password=a&b;c"), "server|--password=REDACTED");
    }

    #[test]
    fn what_is_no_secret_stays() {
        for line in [
            "npx|-y|-p|@scope/server@1.2.3|server|--caps=vision,pdf|--max-tokens|4096",
            "server|--auth-mode|oauth|--config|./server.json|--no-token|stdio",
            "server|--token|${TOKEN}|--key=${env:KEY}|Authorization: Bearer ${input:pat}",
            "https://a.example/mcp?key=${KEY}&v=2",
            "docker|run|-p|8080:80|-e|API_KEY|mcp/time@sha256:9f86d081884c7d659a2feaa0c55ad015",
            "uvx|--from|git+ssh://git@git.example/a/b@9f86d081884c7d659a2feaa0c55ad015|b",
        ] {
            assert_eq!(shown(line), line);
        }
    }

    #[test]
    fn ordinary_words_are_not_taken_out_of_descriptions() {
        let mut secrets = Secrets::default();
        secrets.note_variable("DB_PASSWORD", "postgres");
        secrets.note_variable("SESSION_STORE", "memory");
        secrets.note_variable("MODEL", "small-4o");
        secrets.note_variable("API_KEY", "abcde");
        secrets.note_variable("SORT_KEY", "title");
        let text = "Keeps postgres rows in memory for small-4o, sorted abcdef by title.";
        assert_eq!(secrets.hide(text), text);
    }

    #[test]
    fn an_echo_is_hidden_in_its_usual_spellings() {
        let mut secrets = Secrets::default();
        secrets.note_header("X-Team", "a/b+c=\"d\"");
        assert_eq!(
            secrets.hide(r#"a/b+c="d" a%2Fb%2Bc%3D%22d%22 a/b+c=\"d\""#),
            "REDACTED REDACTED REDACTED"
        );
        assert_eq!(secrets.hide("bad a/b+c=… (400)"), "bad REDACTED… (400)");
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn a_flagged_secret_never_survives(value in "[a-z]{6}[ -~é日]{0,12}", noise in "[ -~é日]{0,30}") {
            let given = [noise, "--token".into(), value.clone(), format!("--password={value}")];
            let shown = Secrets::default().hide_in_arguments(&given);
            prop_assert!(!shown[1..].concat().contains(&value[..6]), "{shown:?}");
        }
    }
}
