//! Holds the manual's tables of words in step with the code.

use std::fmt::Display;

use strum::{EnumMessage, VariantArray};

use super::{Auth, AuthKind, Finding, Protocol, Reason, Transport};
use crate::testing::assert_documented;

fn assert_listed<T: VariantArray + EnumMessage + Display>(name: &str, remark: fn(&T) -> &str) {
    let rows = T::VARIANTS.iter().map(|word| {
        let meaning =
            word.get_documentation().expect("every word has a meaning").replace('\n', " ");
        format!("| `{word}` | {meaning}{} |\n", remark(word))
    });
    let table = format!("| Word | Meaning |\n|---|---|\n{}", rows.collect::<String>());
    assert_documented("docs/states.md", name, &table);
}

#[test]
fn every_word_is_in_the_manual() {
    assert_listed::<Transport>("transport", |_| "");
    assert_listed::<Protocol>("protocol", |_| "");
    assert_listed::<Auth>("auth", |_| "");
    assert_listed::<AuthKind>("auth-kind", |_| "");
    assert_listed::<Reason>(
        "reasons",
        |reason| if reason.is_transient() { " *Transient.*" } else { "" },
    );
    assert_listed::<Finding>("findings", |_| "");
}
