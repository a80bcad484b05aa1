//! What a tool's top-level parameters give away.

use serde_json::Value;

use super::clue::{Clues, Strength};
use super::lexicon::{self, Effect};
use super::{Class, Source};
use crate::model::Tool;
use crate::text::words;

const MOST_PARAMETERS: usize = 64;
const MOST_CHOICES: usize = 32;
const LONGEST_WORD: usize = 48;
const LONGEST_DESCRIPTION: usize = 160;

pub fn read(tool: &Tool, clues: &mut Clues) {
    let properties = tool.input_schema().and_then(|schema| schema.get("properties")?.as_object());
    let parameters = properties.into_iter().flatten().take(MOST_PARAMETERS);
    for (name, schema) in parameters.filter(|(name, _)| name.len() <= LONGEST_WORD) {
        let mut key = name.to_ascii_lowercase();
        key.retain(|c| c.is_ascii_alphanumeric());
        let choices = schema.get("enum").and_then(Value::as_array);
        match (key.as_str(), choices) {
            (
                "action" | "operation" | "op" | "method" | "command" | "httpmethod",
                Some(choices),
            ) => {
                read_choices(name, choices, clues);
            }
            (key, None) if is_destination(key, schema) => {
                clues.add(Class::Write, Source::Parameter, Strength::Likely, name);
            }
            (key, None) => {
                if let Some((class, strength)) = meaning(key, clues) {
                    clues.add(class, Source::Parameter, strength, name);
                }
            }
            _ => {}
        }
    }
}

/// Whether a parameter says where on disk the result goes.
fn is_destination(key: &str, schema: &Value) -> bool {
    let text = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    (key.contains("path") || key.contains("file"))
        && text[..text.floor_char_boundary(LONGEST_DESCRIPTION)].contains(" to save")
}

fn meaning(key: &str, clues: &Clues) -> Option<(Class, Strength)> {
    Some(match key {
        "command" | "cmd" | "commands" | "commandline" | "shellcommand" => {
            (Class::RunCommand, Strength::Likely)
        }
        "script" | "javascript" | "pythoncode" | "jscode" | "sql" => {
            (Class::RunCode, Strength::Likely)
        }
        // It may as well be a country's code, or source to look at.
        "code" if clues.runs_something() => (Class::RunCode, Strength::Likely),
        "url" | "urls" | "endpoint" | "host" | "hostname" => (Class::Network, Strength::Faint),
        "commitmessage" => (Class::Repository, Strength::Likely),
        "branch" | "repopath" if clues.point_to_change() => (Class::Repository, Strength::Likely),
        "dryrun" | "confirm" | "overwrite" | "idempotencykey" | "outputpath" | "outputfile"
        | "outputdir" | "outputdirectory" | "savepath" => (Class::Write, Strength::Likely),
        "limit" | "offset" | "cursor" | "pagesize" | "perpage" | "maxresults" | "query"
        | "keyword" | "keywords" => (Class::Read, Strength::Faint),
        _ => return None,
    })
}

/// A tool that takes its verb as an argument can do whatever any of the choices does.
fn read_choices(name: &str, choices: &[Value], clues: &mut Clues) {
    let choices = choices.iter().take(MOST_CHOICES).filter_map(Value::as_str);
    for choice in choices.filter(|choice| choice.len() <= LONGEST_WORD) {
        let Some(verb) = words::words(choice).first().and_then(|word| lexicon::verb(word)) else {
            continue;
        };
        let class = match verb.effect {
            Effect::Delete => Class::Delete,
            effect if effect.changes_something() => Class::Write,
            _ => Class::Read,
        };
        // `add` may be arithmetic, and `POST` a search.
        let outright = lexicon::is_grave(&choice.to_ascii_lowercase())
            || ["create", "update"].iter().any(|verb| choice.starts_with(verb));
        let strength = match (outright, verb.also_noun) {
            (true, _) => Strength::Firm,
            (false, false) => Strength::Likely,
            (false, true) => Strength::Faint,
        };
        clues.add(class, Source::Parameter, strength, &format!("{name}: {choice}"));
    }
}
