//! Validation with the `jsonschema` crate, of schemas as servers really write them.

use std::fmt;

use jsonschema::{Draft, PatternOptions};
use serde::Serialize;
use serde_json::{Map, Value};

use super::dialect::{Dialect, Holds, Reading, is_names, unwrapped};
use crate::text::escape;

/// The steps that a pattern with look-around or back-references may take on one string.
const BACKTRACK_LIMIT: usize = 100_000;
/// The size of one compiled pattern, in bytes.
const PATTERN_SIZE_LIMIT: usize = 4 << 20;

/// A compiled schema. It follows the schema's own draft, takes `format` as a note, and lets a
/// remote `$ref` stand for any value.
pub struct Validator(jsonschema::Validator);

/// A schema that cannot be compiled.
#[derive(Debug, thiserror::Error)]
#[error("the schema cannot be used: {0}")]
pub struct Unusable(String);

/// One way in which a value fails a schema.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// A JSON pointer into the value.
    pub path: String,
    pub message: String,
}

impl Validator {
    /// Compiles a tool's schema. Keywords that its draft cannot read are passed over.
    pub fn new(schema: &Value) -> Result<Self, Unusable> {
        let mut schema = unwrapped(schema).into_owned();
        let dialect = Dialect::of(&schema);
        let mut has_tuple = false;
        mend(&mut schema, dialect, &mut has_tuple);
        let draft = match dialect {
            Dialect::Draft4 | Dialect::Draft6 | Dialect::Draft7 => Draft::Draft7,
            Dialect::Draft2019 => Draft::Draft201909,
            _ if has_tuple => Draft::Draft201909,
            Dialect::Draft2020 | Dialect::Unstated => Draft::Draft202012,
        };
        let patterns = PatternOptions::fancy_regex()
            .backtrack_limit(BACKTRACK_LIMIT)
            .size_limit(PATTERN_SIZE_LIMIT);
        jsonschema::options()
            .with_draft(draft)
            .with_retriever(AnyValue)
            .with_pattern_options(patterns)
            .should_validate_formats(false)
            .build(&schema)
            .map(Self)
            .map_err(|error| Unusable(escape::shorten(&error.to_string(), 200).into_owned()))
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }

    /// The first few ways in which a value fails; none when it is valid.
    pub fn errors(&self, value: &Value) -> Vec<Violation> {
        let violation = |error: jsonschema::ValidationError| Violation {
            path: error.instance_path().to_string(),
            message: escape::shorten(&error.to_string(), 200).into_owned(),
        };
        self.0.iter_errors(value).take(20).map(violation).collect()
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

/// Answers every remote reference with the schema that accepts everything.
struct AnyValue;

impl jsonschema::Retrieve for AnyValue {
    fn retrieve(
        &self,
        _: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(Value::Bool(true))
    }
}

/// Drops or rewrites, in place, what would make the crate refuse the whole schema.
fn mend(schema: &mut Value, dialect: Dialect, has_tuple: &mut bool) {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Bool(_) => return,
        _ => return *schema = Value::Bool(true),
    };
    keywords.retain(|keyword, value| match dialect.read(keyword, value) {
        Reading::Constraint(_) => true,
        Reading::Unreadable => false,
        Reading::Annotation => match keyword.as_str() {
            "$id" | "$anchor" | "$dynamicAnchor" => value.is_string(),
            "$schema" | "$comment" | "id" | "format" | "title" | "description" | "examples"
            | "default" | "deprecated" | "readOnly" | "writeOnly" | "contentEncoding"
            | "contentMediaType" | "contentSchema" => false,
            // A `$ref` may point into it.
            _ => true,
        },
    });
    mend_bound(keywords, "exclusiveMinimum", "minimum");
    mend_bound(keywords, "exclusiveMaximum", "maximum");
    for (keyword, value) in keywords {
        *has_tuple |= keyword == "items" && value.is_array();
        match (dialect.read(keyword, value), value) {
            (Reading::Constraint(Holds::Schemas), Value::Array(schemas)) => {
                schemas.iter_mut().for_each(|schema| mend(schema, dialect, has_tuple));
            }
            (Reading::Constraint(Holds::Schemas), schema) => mend(schema, dialect, has_tuple),
            (Reading::Constraint(Holds::NamedSchemas), Value::Object(named)) => {
                let is_schema = |it: &&mut Value| keyword != "dependencies" || !is_names(it);
                named.values_mut().filter(is_schema).for_each(|it| mend(it, dialect, has_tuple));
            }
            (_, Value::Array(names)) if matches!(keyword.as_str(), "required" | "type") => {
                names.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
                names.dedup();
            }
            _ => {}
        }
    }
}

/// Draft 4 marks a bound as exclusive with a flag beside it.
fn mend_bound(keywords: &mut Map<String, Value>, flag: &str, bound: &str) {
    if let Some(exclusive) = keywords.get(flag).and_then(Value::as_bool) {
        keywords.remove(flag);
        if let Some(limit) = exclusive.then(|| keywords.remove(bound)).flatten() {
            keywords.insert(flag.to_owned(), limit);
        }
    }
}
