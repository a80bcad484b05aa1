//! What stands between an anonymous client and a server's tools.

use census_fleet::{Reply, Request};
use serde_json::json;

pub const METADATA: &str = "/.well-known/oauth-protected-resource";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Door {
    Open,
    Oauth,
    StaticKey,
    Password,
    Payment,
    BotWall,
    Gone,
    HomePage,
    Misconfigured,
    Suspended,
    Crashed,
    HangsUp,
}

impl Door {
    pub const WEIGHTS: [(Self, u32); 12] = [
        (Self::Open, 62),
        (Self::Oauth, 13),
        (Self::StaticKey, 6),
        (Self::Password, 1),
        (Self::Payment, 2),
        (Self::BotWall, 2),
        (Self::Gone, 5),
        (Self::HomePage, 2),
        (Self::Misconfigured, 2),
        (Self::Suspended, 2),
        (Self::Crashed, 1),
        (Self::HangsUp, 2),
    ];

    /// The answer that turns a request away, if it is turned away.
    pub fn refusal(self, request: &Request) -> Option<Reply> {
        let origin = format!("http://{}", request.header("Host").unwrap_or_default());
        let challenge =
            |text: &str| Reply::text(401, "Unauthorized").header("WWW-Authenticate", text);
        Some(match (self, request.path.strip_prefix(METADATA)) {
            (Self::Open, _) => return None,
            (Self::Oauth, Some(path)) => Reply::json(&json!({
                "resource": format!("{origin}{path}"),
                "authorization_servers": [origin],
                "scopes_supported": ["read", "write"],
            })),
            (Self::Gone, _) | (_, Some(_)) => Reply::text(404, "Not Found"),
            (Self::Oauth, _) => challenge(&format!(
                r#"Bearer resource_metadata="{origin}{METADATA}{}""#,
                request.path
            )),
            (Self::StaticKey, _) => challenge("Bearer"),
            (Self::Password, _) => challenge(r#"Basic realm="staging""#),
            (Self::Payment, _) => {
                Reply::json(&json!({"x402Version": 1, "accepts": [{"scheme": "exact"}]}))
                    .with_status(402)
            }
            (Self::BotWall, _) => Reply::html(403, "<title>Just a moment...</title>")
                .header("cf-mitigated", "challenge"),
            (Self::HomePage, _) => Reply::html(200, "<!doctype html><title>Coming soon</title>"),
            (Self::Misconfigured, _) => Reply::error(request, -32603, "DATABASE_URL is not set"),
            (Self::Suspended, _) => Reply::text(402, "DEPLOYMENT_DISABLED"),
            (Self::Crashed, _) => Reply::html(502, "<title>Bad Gateway</title>"),
            (Self::HangsUp, _) => Reply::hang_up(),
        })
    }
}
