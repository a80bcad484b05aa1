//! Keeps what a server echoes of keys and session ids out of the evidence.

use url::Url;

use crate::json;
use crate::model::Challenge;
use crate::text::redact;

/// Anything shorter would be found in ordinary words.
const SHORTEST: usize = 4;
/// A server that issues a new session id with every reply gets no more memory for it.
const MOST: usize = 32;

/// The keys and session ids that one visit has come across, and that a server might repeat.
#[derive(Debug, Default)]
pub struct Echoes(Vec<String>);

impl Echoes {
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST
            && self.0.len() < MOST
            && !self.0.iter().any(|known| known == secret)
        {
            self.0.push(secret.to_owned());
        }
    }

    /// Adds the parts of a URL that are hidden when it is shown.
    pub fn add_from(&mut self, url: &Url) {
        let shown = redact::url(url.as_str());
        if shown != url.as_str() {
            let parts = url.as_str().split(['/', '?', '&', '=']);
            parts.filter(|part| !shown.contains(part)).for_each(|part| self.add(part));
        }
    }

    fn hide(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, redact::PLACEHOLDER))
    }

    /// Request ids go too: they would make the same refusal new evidence every night.
    pub fn hide_in_message(&self, message: &str) -> String {
        let message = self.hide(message);
        let words = message.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_'));
        words
            .filter(|word| redact::looks_like_key(word))
            .fold(message.clone(), |text, word| text.replace(word, redact::PLACEHOLDER))
    }

    pub fn hide_in_challenge(&self, challenge: Challenge) -> Challenge {
        let hide = |text: &str| self.hide(text);
        Challenge {
            www_authenticate: challenge.www_authenticate.as_deref().map(hide),
            resource_metadata_url: challenge.resource_metadata_url.as_deref().map(hide),
            resource_metadata: challenge
                .resource_metadata
                .map(|metadata| json::map_strings(&metadata, &hide)),
        }
    }
}
