//! Compares two versions of one tool.

use super::{Change, Instance, Pair, Rule, Side, Witness, WitnessKind, text};
use crate::model::Tool;
use crate::schema;

pub fn compare(tools: Pair<&Tool>, sides: Pair<Side>) -> Vec<Change> {
    let mut changes = Vec::from_iter(text::hidden_characters(tools.map(Tool::value), ""));
    let texts = tools.map(|tool| tool.description().unwrap_or_default());
    changes.extend(text::compare(
        texts,
        sides,
        Rule::DescriptionChanged,
        "/description",
        "The description",
    ));
    for field in ["inputSchema", "outputSchema", "annotations"] {
        if tools.map(|tool| tool.field(field)).differs() {
            changes.push(Change::new(
                Rule::SchemaUndecided,
                format!("/{field}"),
                format!("`{field}` changed"),
            ));
        }
    }
    changes
}

pub fn removed(tool: &Tool) -> Change {
    match schema::example(tool.input_schema().unwrap_or_default()) {
        Some(call) => {
            Change::new(Rule::ToolRemoved, "", "The tool was removed").proved_by(Witness {
                kind: WitnessKind::ToolMissing,
                instance: Instance::Arguments(call),
            })
        }
        None => Change::new(
            Rule::SchemaUndecided,
            "",
            "The tool was removed, but no valid call of it was found",
        ),
    }
}
