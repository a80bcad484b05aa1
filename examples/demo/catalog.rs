//! Invented tool lists, some written with care and some without.

use serde_json::{Value, json};

/// What a server is about.
pub struct Trade {
    pub word: &'static str,
    pub item: &'static str,
    states: [&'static str; 3],
}

const fn trade(word: &'static str, item: &'static str, states: [&'static str; 3]) -> Trade {
    Trade { word, item, states }
}

pub static TRADES: [Trade; 14] = [
    trade("ledger", "invoice", ["draft", "sent", "paid"]),
    trade("desk", "ticket", ["open", "pending", "solved"]),
    trade("freight", "shipment", ["booked", "in_transit", "delivered"]),
    trade("notes", "note", ["active", "pinned", "archived"]),
    trade("stays", "booking", ["held", "confirmed", "cancelled"]),
    trade("pager", "incident", ["triggered", "acknowledged", "resolved"]),
    trade("shop", "order", ["placed", "packed", "returned"]),
    trade("crm", "contact", ["lead", "customer", "former"]),
    trade("tides", "forecast", ["provisional", "final", "withdrawn"]),
    trade("papers", "article", ["preprint", "published", "retracted"]),
    trade("deploy", "release", ["queued", "live", "rolled_back"]),
    trade("mail", "campaign", ["draft", "scheduled", "finished"]),
    trade("tasks", "task", ["todo", "doing", "done"]),
    trade("maps", "route", ["planned", "active", "closed"]),
];

/// How well a server's author describes the tools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Care {
    Thorough,
    Terse,
    Careless,
    Mute,
}

impl Trade {
    /// The first `count` tools of this trade. Searching comes first and fetching second.
    pub fn tools(&self, count: usize, care: Care) -> Vec<Value> {
        let Self { item, states, .. } = self;
        let id = json!({"type": "string", "description": format!("The {item}'s id, as a search gives it.")});
        let title =
            json!({"type": "string", "maxLength": 200, "description": "A title of one line."});
        let status = json!({"type": "string", "enum": states, "description": format!("The stage that the {item} is in.")});
        let tools = [
            tool(
                format!("search_{item}s"),
                format!(
                    "Finds {item}s by keyword, newest first. Use it when you have no id yet. Returns each match's id and title."
                ),
                json!({
                    "query": {"type": "string", "description": "Words to look for, such as a name or a place."},
                    "status": status,
                    "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 20, "description": "How many matches to return."},
                }),
                json!({"readOnlyHint": true}),
            ),
            tool(
                format!("get_{item}"),
                format!(
                    "Fetches one {item} by its id. Use it for details that a search leaves out. Returns every field."
                ),
                json!({"id": id}),
                json!({"readOnlyHint": true}),
            ),
            tool(
                format!("create_{item}"),
                format!(
                    "Creates a new {item}. Search first, since duplicates are not merged. Returns the new id."
                ),
                json!({"title": title, "status": status}),
                json!({"destructiveHint": false}),
            ),
            tool(
                format!("update_{item}"),
                format!(
                    "Changes the given fields of one {item} and keeps the others. Returns the result."
                ),
                json!({"id": id, "title": title, "status": status}),
                json!({"idempotentHint": true}),
            ),
            tool(
                format!("delete_{item}"),
                format!(
                    "Deletes one {item} for good. Ask the user first: it cannot be undone. Returns nothing."
                ),
                json!({"id": id}),
                json!({"destructiveHint": true}),
            ),
            tool(
                format!("count_{item}s"),
                format!(
                    "Counts the {item}s in one stage. Use it in place of a search when the number is enough."
                ),
                json!({"status": status}),
                json!({"readOnlyHint": true}),
            ),
            tool(
                "fetch_url".to_owned(),
                format!("Downloads a web page that one {item} links to. Returns its text."),
                json!({"url": {"type": "string", "format": "uri", "description": "The page's address."}}),
                json!({"readOnlyHint": true}),
            ),
            tool(
                "run_script".to_owned(),
                format!(
                    "Runs JavaScript code over all {item}s. Use it for bulk edits. Returns what it prints."
                ),
                json!({"code": {"type": "string", "description": "The script's source code."}}),
                json!({"destructiveHint": true}),
            ),
        ];
        tools.into_iter().take(count).map(|tool| care.applied_to(tool)).collect()
    }
}

/// A tool whose first parameter is required.
pub fn tool(name: String, description: String, properties: Value, annotations: Value) -> Value {
    let required: Vec<_> =
        properties.as_object().into_iter().flat_map(|all| all.keys()).take(1).collect();
    json!({
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        "annotations": annotations,
    })
}

impl Care {
    fn applied_to(self, mut tool: Value) -> Value {
        let text = |key: &str| tool[key].as_str().unwrap_or_default();
        tool["description"] = match self {
            Self::Thorough => return tool,
            Self::Terse => json!(text("description").split_inclusive('.').next()),
            Self::Careless => json!(text("name").replace('_', " ")),
            Self::Mute => json!(""),
        };
        remove(&mut tool, "annotations");
        if self != Self::Terse {
            let parameters = tool["inputSchema"]["properties"].as_object_mut();
            for parameter in parameters.into_iter().flat_map(|all| all.values_mut()) {
                remove(parameter, "description");
            }
        }
        tool
    }
}

pub fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}
