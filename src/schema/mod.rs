//! JSON Schema as tools use it: validation, examples, and what one schema allows that another does
//! not. Pure: a remote `$ref` is never fetched.

mod dialect;
mod validator;

use serde_json::{Value, json};

pub use dialect::{Dialect, Reading, push_segment, unwrapped};
pub use validator::Validator;

/// The smallest readable arguments that a tool's input schema accepts, if any can be found.
pub fn example(schema: &Value) -> Option<Value> {
    let validator = Validator::new(schema).ok()?;
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let value = |name: &str| match &schema["properties"][name] {
        property if property["enum"].is_array() => property["enum"][0].clone(),
        property => match property["type"].as_str() {
            Some("integer" | "number") => json!(1),
            Some("boolean") => json!(false),
            Some("array") => json!([]),
            Some("object") => json!({}),
            _ => json!("a"),
        },
    };
    Some(required.map(|name| (name, value(name))).collect()).filter(|it| validator.is_valid(it))
}
