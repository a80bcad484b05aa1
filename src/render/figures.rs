//! Numbers and times in running text.

use std::fmt::Display;

use jiff::Timestamp;

/// A whole number with its thousands set apart.
pub fn count(number: impl Display) -> String {
    let digits: Vec<char> = number.to_string().chars().collect();
    let groups: Vec<String> = digits.rchunks(3).rev().map(String::from_iter).collect();
    groups.join(",")
}

/// `1 server`, `2 servers`
pub fn plural(number: impl Display, noun: &str) -> String {
    let number = count(number);
    let ending = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// A UTC time, to the minute.
pub fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_set_apart() {
        assert_eq!([0, 999, 5346, 1_000_000].map(count), ["0", "999", "5,346", "1,000,000"]);
        assert_eq!([1, 1001].map(|n| plural(n, "tool")), ["1 tool", "1,001 tools"]);
    }
}
