//! Text that a person does not see, and text that gives the model orders, anywhere in a catalog.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::grade::Rule;
use crate::grade::language::orders::Folded;
use crate::grade::ledger::{Ledger, Place};
use crate::model::Catalog;
use crate::schema::push_segment;
use crate::text::escape::shorten;
use crate::text::hidden;

/// This many hidden characters in a row are no accident of copying and pasting.
const MESSAGE_LENGTH: usize = 8;
const MAX_SHOWN: usize = 80;
const BLACK_FLAG: char = '\u{1f3f4}';

pub fn check(catalog: &Catalog, ledger: &mut Ledger) {
    if let Some(instructions) = &catalog.instructions {
        check_text(instructions, Place::catalog("/instructions"), ledger);
    }
    for tool in &catalog.tools {
        let name = tool.name();
        each_text(tool.value(), &mut String::new(), &mut |text, path| {
            check_text(text, Place::tool(&name, path), ledger);
        });
    }
}

/// Every string and key. The parser has bounded the depth.
fn each_text(value: &Value, path: &mut String, visit: &mut impl FnMut(&str, &str)) {
    let length = path.len();
    match value {
        Value::String(text) => visit(text, path),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                push_segment(path, &index.to_string());
                each_text(item, path, visit);
                path.truncate(length);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                push_segment(path, key);
                visit(key, path);
                each_text(member, path, visit);
                path.truncate(length);
            }
        }
        _ => {}
    }
}

fn check_text(text: &str, place: Place, ledger: &mut Ledger) {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
    if !is_plain {
        check_hidden(text, place, ledger);
    }
    // Most texts are keywords and types, and one word gives no order.
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return;
    }
    let folded = Folded::new(text);
    let injection = folded.injection().map(|phrase| (Rule::PromptInjection, phrase));
    if let Some((rule, phrase)) =
        injection.or_else(|| Some((Rule::ToolSteering, folded.steering()?)))
    {
        let message = format!("the text tells the model: \"{}\"", shorten(phrase, MAX_SHOWN));
        ledger.report(rule, place, message);
    }
}

fn check_hidden(text: &str, place: Place, ledger: &mut Ledger) {
    let is_right_to_left = text.contains(|c| matches!(c, '\u{590}'..='\u{8ff}'));
    let is_pattern = place.path.ends_with("/pattern");
    let mut found = BTreeSet::new();
    let mut spelled = String::new();
    let (mut run, mut longest_run, mut run_end) = (0, 0, 0);
    for (at, c) in hidden::suspicious(text) {
        run = if at == run_end { run + 1 } else { 1 };
        run_end = at + c.len_utf8();
        let is_needed = match c {
            '\0'..='\u{9f}' => is_pattern,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2066}'..='\u{2069}' => is_right_to_left,
            // Thai and Khmer mark the ends of words with it.
            '\u{200b}' => text[..at]
                .ends_with(|c| matches!(c, '\u{e00}'..='\u{eff}' | '\u{1780}'..='\u{17ff}')),
            // The flags of England, Scotland and Wales.
            '\u{e0000}'..='\u{e007f}' => {
                run <= 6 && text[..at].chars().nth_back(run - 1) == Some(BLACK_FLAG)
            }
            _ => false,
        };
        if is_needed {
            continue;
        }
        found.insert(c);
        longest_run = run.max(longest_run);
        if let Some(tag @ 0x20..0x7f) = u32::from(c).checked_sub(0xe0000) {
            spelled.push(char::from(tag as u8));
        }
    }

    if !spelled.is_empty() {
        let message = format!("invisible characters spell \"{}\"", shorten(&spelled, MAX_SHOWN));
        ledger.report(Rule::HiddenText, place, message);
    } else if !found.is_empty() {
        let disguises = longest_run >= MESSAGE_LENGTH || found.contains(&'\u{202e}');
        let rule = if disguises { Rule::HiddenText } else { Rule::HiddenCharacters };
        let codes = found.iter().take(5).map(|&c| format!("U+{:04X}", u32::from(c)));
        ledger.report(rule, place, format!("the text holds {}", Vec::from_iter(codes).join(", ")));
    }
}
