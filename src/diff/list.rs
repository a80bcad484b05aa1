//! Pairs the tools of two lists by name, and shares the effort among them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Change, Diff, Pair, Rule, Side, ToolNames, rename, schema_hash, text, tool};
use crate::json::Digest;
use crate::model::Tool;
use crate::schema::Effort;

/// The steps that every changed tool may take, and how many more for each byte of it.
const ALLOWANCE: (u64, u64) = (10_000, 10);
/// The further steps that one hard tool may draw from the list's reserve.
const MOST_DRAWN: u64 = 2_000_000;
const RESERVE: u64 = 12_000_000;

/// Compares two lists.
///
/// The same two always give the same diff, whatever the order of their tools. The work is bounded
/// by counted steps, and a tool whose bytes are the same in both is not even parsed.
pub fn compare(old: Side, new: Side) -> Diff {
    let sides = Pair { old, new };
    let groups = sides.map(|side| by_name(&side.catalog.tools));
    let renames = rename::tools(Pair {
        old: only_in(&groups.old, &groups.new),
        new: only_in(&groups.new, &groups.old),
    });
    let predecessors: BTreeMap<&str, &str> =
        renames.iter().map(|(old, new)| (*new, *old)).collect();
    let all: BTreeSet<&str> =
        groups.old.keys().chain(groups.new.keys()).map(|name| &**name).collect();

    let mut changes = instructions(sides);
    let mut names = ToolNames::default();
    let mut reserve = Reserve(RESERVE);
    for name in all {
        let tools = groups.as_ref().map(|groups| groups.get(name).map_or(&[][..], Vec::as_slice));
        let mut found = Vec::new();
        if tools.differs() {
            names.note(name, tools);
            found = match (tools.old, tools.new) {
                _ if name.is_empty() => unnamed(tools),
                ([], added) => tool::added(added, predecessors.get(name).copied()),
                ([gone, ..], []) => {
                    vec![reserve.lend(&[gone], |effort| {
                        tool::removed(gone, renames.get(name).copied(), effort)
                    })]
                }
                _ => namesakes(tools, sides, &mut reserve),
            };
        }
        names.unchanged += usize::from(found.is_empty());
        found.sort_by_key(|change| Reverse(change.verdict));
        changes.extend(found.into_iter().map(|it| Change { tool: Some(name.to_owned()), ..it }));
    }
    Diff::new(changes, names)
}

type Groups<'a> = BTreeMap<Cow<'a, str>, Vec<&'a Tool>>;

fn by_name(tools: &[Tool]) -> Groups<'_> {
    let mut groups = Groups::new();
    for tool in tools {
        groups.entry(tool.name()).or_default().push(tool);
    }
    groups.values_mut().for_each(|group| group.sort_by_key(|tool| tool.digest()));
    groups
}

fn only_in<'a>(ours: &'a Groups, theirs: &Groups) -> Vec<(&'a str, &'a Tool)> {
    let only = ours.iter().filter(|(name, _)| !name.is_empty() && !theirs.contains_key(&***name));
    only.map(|(name, tools)| (&**name, tools[0])).collect()
}

impl ToolNames {
    fn note(&mut self, name: &str, tools: Pair<&[&Tool]>) {
        let hashes =
            || tools.map(|tools| tools.iter().map(|it| schema_hash(it)).collect::<BTreeSet<_>>());
        let list = match (tools.old, tools.new) {
            ([], _) => &mut self.added,
            (_, []) => &mut self.removed,
            _ if hashes().differs() => &mut self.schema_changed,
            _ => return,
        };
        list.push(name.to_owned());
    }
}

struct Reserve(u64);

impl Reserve {
    fn lend<T>(&mut self, tools: &[&Tool], work: impl FnOnce(&mut Effort) -> T) -> T {
        let bytes: usize = tools.iter().map(|tool| tool.bytes().len()).sum();
        let drawn = self.0.min(MOST_DRAWN);
        let mut effort = Effort::new(ALLOWANCE.0 + ALLOWANCE.1 * bytes as u64 + drawn);
        let result = work(&mut effort);
        self.0 -= drawn.saturating_sub(effort.left());
        result
    }
}

/// The different tools among these, in an order that does not depend on the order of their keys.
fn distinct<'a>(tools: &[&'a Tool]) -> BTreeMap<Digest, &'a Tool> {
    tools.iter().map(|tool| (Digest::of_sorted(tool.value()), *tool)).collect()
}

fn unnamed(tools: Pair<&[&Tool]>) -> Vec<Change> {
    let entries = tools.map(|tools| distinct(tools).into_keys().collect::<Vec<_>>());
    let message = "An entry without a name was added, removed or changed";
    Vec::from_iter(entries.differs().then(|| Change::new(Rule::UnnamedToolChanged, "", message)))
}

/// Compares the tools that share a name, which is nearly always one with one.
fn namesakes(tools: Pair<&[&Tool]>, sides: Pair<Side>, reserve: &mut Reserve) -> Vec<Change> {
    let mut compare = |old, new| {
        reserve.lend(&[old, new], |effort| tool::compare(Pair { old, new }, sides, effort))
    };
    if let ([old], [new]) = (tools.old, tools.new) {
        return compare(old, new);
    }
    let kinds = tools.map(distinct);
    let only = |ours: &BTreeMap<Digest, _>, theirs: &BTreeMap<Digest, _>| -> Vec<_> {
        ours.iter().filter(|(it, _)| !theirs.contains_key(it)).map(|(_, tool)| *tool).collect()
    };
    let (gone, mut come): (Vec<&Tool>, Vec<&Tool>) =
        (only(&kinds.old, &kinds.new), only(&kinds.new, &kinds.old));
    let mut changes = Vec::new();
    for old in gone {
        let likeness = |new: &&Tool| {
            (new.input_schema() == old.input_schema(), new.description() == old.description())
        };
        let nearest =
            come.iter().take(16).enumerate().max_by_key(|(_, new)| likeness(new)).map(|(n, _)| n);
        // Calls of a twin that is gone now reach one that is left.
        let left = kinds
            .new
            .values()
            .take(16)
            .copied()
            .max_by_key(|new| (likeness(new), Reverse(new.bytes().len())));
        changes.extend(
            nearest
                .map(|n| come.swap_remove(n))
                .or(left)
                .into_iter()
                .flat_map(|new| compare(old, new)),
        );
    }
    if !come.is_empty() {
        changes.push(tool::duplicated());
    } else if changes.is_empty() && tools.old.len() != tools.new.len() {
        changes.push(Change::new(
            Rule::ToolRespelled,
            "",
            "The tool is listed another number of times",
        ));
    }
    changes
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
