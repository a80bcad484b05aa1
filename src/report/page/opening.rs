//! What a reader meets first, and last.

use super::wording::{self, count, fraction, plural};
use super::{Tile, Tone};
use crate::report::Report;
use crate::stats::{Percent, Proportion};

const SERIES_NAMED: usize = 8;

pub fn scope(report: &Report) -> String {
    let Some(series) = &report.series else { return "no snapshots".to_owned() };
    let window = match report.nights.len() {
        1 => format!("one snapshot {}", wording::at_the_end(report)),
        _ => wording::over_the_window(report),
    };
    format!("{window}, series {}", wording::name(&series.name))
}

pub fn headline(report: &Report) -> String {
    let [from, to] = wording::ends(report);
    let Some(churn) = &report.churn else {
        return match report.standing.funnel.readable {
            Proportion { n: 0, .. } => "There is nothing to report yet.".to_owned(),
            readable => format!("{} endpoints gave their tool list on {to}.", fraction(readable)),
        };
    };
    let changed = churn.rates.hash_changed.servers.count;
    let broke = churn.rates.breaking.servers.count;
    let when = match from == to {
        true => format!("On {to}"),
        false => format!("Between {from} and {to}"),
    };
    let servers = plural(churn.comparable, "server");
    match (churn.comparable, broke) {
        (0, _) => {
            format!("{when}, no server was readable in both the first snapshot and the last.")
        }
        (_, 0) => format!(
            "{when}, {} of {servers} changed a tool name or an input schema, and none broke its \
             contract.",
            count(changed)
        ),
        _ => format!(
            "{when}, {} of {servers} broke {} contract, and {} changed a tool name or an input schema.",
            count(broke),
            if broke == 1 { "its" } else { "their" },
            count(changed)
        ),
    }
}

pub fn notes(report: &Report) -> Vec<String> {
    let others = &report.other_series;
    let mut names: Vec<String> = (others.iter().take(SERIES_NAMED))
        .map(|it| format!("{} ({})", wording::name(&it.name), plural(it.snapshots, "snapshot")))
        .collect();
    if others.len() > SERIES_NAMED {
        names.push(format!("{} more", others.len() - SERIES_NAMED));
    }
    let others = (!names.is_empty())
        .then(|| format!("Other series, which --series chooses: {}.", names.join(", ")));
    report.note.iter().cloned().chain(others).collect()
}

pub fn tiles(report: &Report) -> Vec<Tile> {
    let tile = |label, share: Proportion, tone| {
        let estimate = share.estimate()?;
        let detail = format!("{}; {}", fraction(share), estimate.interval());
        Some(Tile { figure: Percent(estimate.rate).to_string(), label, detail, tone })
    };
    let rates = report.churn.as_ref().map(|churn| &churn.rates);
    let silent = report.dynamics.as_ref().map(|dynamics| dynamics.silent_breaks.share);
    let tiles = [
        rates.and_then(|it| tile("of servers broke", it.breaking.servers, Tone::Bad)),
        rates.and_then(|it| tile("changed by hash", it.hash_changed.servers, Tone::Plain)),
        silent.and_then(|share| tile("of breaks kept their version", share, Tone::Warn)),
        tile("of endpoints are readable", report.standing.funnel.readable, Tone::Good),
    ];
    tiles.into_iter().flatten().collect()
}

pub fn colophon(report: &Report) -> String {
    format!(
        "Ranges are 95% intervals, Wilson's unless marked. Days are UTC. Made by census {}.",
        report.census_version
    )
}
