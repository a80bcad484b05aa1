//! Pairs the tools of two lists by name.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Change, Diff, Pair, Rule, Side, ToolNames, schema_hash, text, tool};
use crate::model::Tool;

/// Compares two lists.
///
/// The same two always give the same diff, whatever the order of their tools. The work is bounded
/// by counted steps, and a tool whose bytes are the same in both is not even parsed.
pub fn compare(old: Side, new: Side) -> Diff {
    let sides = Pair { old, new };
    let groups = sides.map(|side| by_name(&side.catalog.tools));
    let all_names: BTreeSet<&str> =
        groups.old.keys().chain(groups.new.keys()).map(|name| &**name).collect();

    let mut changes = instructions(sides);
    let mut names = ToolNames::default();
    for name in all_names {
        let tools = groups.as_ref().map(|groups| groups.get(name).map_or(&[][..], Vec::as_slice));
        let mut found = Vec::new();
        if tools.differs() {
            if tools.old.is_empty() {
                names.added.push(name.to_owned());
                found.push(Change::new(Rule::ToolAdded, "", "The tool was added"));
            } else if tools.new.is_empty() {
                names.removed.push(name.to_owned());
                found.push(tool::removed(tools.old[0]));
            } else {
                let hashes = tools
                    .map(|it| it.iter().map(|tool| schema_hash(tool)).collect::<BTreeSet<_>>());
                if hashes.differs() {
                    names.schema_changed.push(name.to_owned());
                }
                found = tool::compare(tools.map(|tools| tools[0]), sides);
            }
        }
        names.unchanged += usize::from(found.is_empty());
        found.sort_by_key(|change| Reverse(change.verdict));
        changes.extend(found.into_iter().map(|it| Change { tool: Some(name.to_owned()), ..it }));
    }
    Diff::new(changes, names)
}

fn by_name(tools: &[Tool]) -> BTreeMap<Cow<'_, str>, Vec<&Tool>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for tool in tools {
        groups.entry(tool.name()).or_default().push(tool);
    }
    groups.values_mut().for_each(|group| group.sort_by_key(|tool| tool.digest()));
    groups
}

fn instructions(sides: Pair<Side>) -> Vec<Change> {
    const PATH: &str = "/instructions";
    let texts = sides.map(|side| side.catalog.instructions.as_deref().unwrap_or_default());
    let subject = "The text of the instructions";
    let Some(change) = text::compare(texts, sides, Rule::InstructionsChanged, PATH, subject) else {
        return Vec::new();
    };
    let hidden = text::hidden_characters(texts.map(Value::from).as_ref(), PATH);
    hidden.into_iter().chain([change]).collect()
}
