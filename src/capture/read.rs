//! Reads captures from files: one JSON document, JSON Lines, or an array of them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::Capture;
use crate::json::{self, scan};
use crate::model::{Revision, Tool};
use crate::text::file;

/// The deepest nesting that the JSON parser follows.
const MAX_DEPTH: usize = 128;

/// Every capture in a file, each with the line that it starts on.
pub fn read_all(path: &Path) -> Result<Vec<(usize, Capture)>> {
    let text = file::read(path)?;
    parse_all(&text).with_context(|| format!("cannot use {}", path.display()))
}

/// The only capture in a file.
pub fn read_one(path: &Path) -> Result<Capture> {
    match <[_; 1]>::try_from(read_all(path)?) {
        Ok([(_, capture)]) => Ok(capture),
        Err(all) => bail!(
            "{} holds {} captures where one is needed; put the one that you mean in a file of its own",
            path.display(),
            all.len()
        ),
    }
}

fn parse_all(text: &str) -> Result<Vec<(usize, Capture)>> {
    let mut captures = Vec::new();
    let mut rest = text.as_bytes();
    let mut line = 1;
    loop {
        let start = skip_padding(rest);
        line += count_lines(&rest[..rest.len() - start.len()]);
        if start.is_empty() {
            break;
        }
        let document = next_document(start).with_context(|| format!("line {line}"))?;
        for (offset, part) in parts(document) {
            let line = line + count_lines(&document[..offset]);
            captures.push((line, parse_one(part).with_context(|| format!("line {line}"))?));
        }
        line += count_lines(document);
        rest = &start[document.len()..];
    }
    ensure!(!captures.is_empty(), "it is empty; `census probe --format json` writes a capture");
    Ok(captures)
}

/// Skips white space, and the byte order marks and end-of-file marks that joining files leaves.
fn skip_padding(mut bytes: &[u8]) -> &[u8] {
    loop {
        bytes = bytes.trim_ascii_start();
        match bytes {
            [0xef, 0xbb, 0xbf, rest @ ..] | [0x1a, rest @ ..] => bytes = rest,
            _ => return bytes,
        }
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

fn next_document(bytes: &[u8]) -> Result<&[u8]> {
    ensure!(
        matches!(bytes, [b'{' | b'[', ..]),
        "not JSON; a capture is an object with a `tools` array, as `census probe --format json` writes it"
    );
    let extent = scan::extent(bytes)
        .context("the JSON is cut short: a bracket or a quote is never closed")?;
    ensure!(extent.depth <= MAX_DEPTH, "the JSON nests more than {MAX_DEPTH} deep");
    Ok(&bytes[..extent.len])
}

/// The captures of an array of them, or else the document itself, each with its offset.
fn parts(document: &[u8]) -> Vec<(usize, &[u8])> {
    let is_capture = |part: &[u8]| scan::member(part, "tools").and_then(scan::elements).is_some();
    let offset = |part: &[u8]| part.as_ptr().addr() - document.as_ptr().addr();
    match scan::elements(document) {
        Some(parts) if parts.first().is_some_and(|first| is_capture(first)) => {
            parts.into_iter().map(|part| (offset(part), part)).collect()
        }
        _ => vec![(0, document)],
    }
}

fn parse_one(document: &[u8]) -> Result<Capture> {
    if document.starts_with(b"[") {
        let tools = parse_tools(document)?;
        let is_tool = |tool: &Tool| !tool.name().is_empty();
        ensure!(
            tools.is_empty() || tools.iter().any(is_tool),
            "this array holds no tools: none of its items has a `name`"
        );
        return Ok(Capture { tools, ..Capture::default() });
    }
    let names = [
        "tools",
        "result",
        "nextCursor",
        "observed_at",
        "name",
        "url",
        "server_info",
        "protocol_version",
        "instructions",
        "environment",
    ];
    let [
        tools,
        result,
        cursor,
        observed_at,
        name,
        url,
        server_info,
        version,
        instructions,
        environment,
    ] = scan::members(document, names)
        .ok_or_else(|| syntax_error(document))?
        .map(|member| member.filter(|value| *value != b"null"));
    let tools = match (tools, result) {
        (Some(tools), _) => parse_tools(tools)?,
        (None, Some(result)) if result.starts_with(b"{") => return parse_one(result),
        _ => bail!("there is no `tools` array; a probe that could not read the list writes none"),
    };
    ensure!(
        cursor.is_none_or(|cursor| cursor == b"\"\""),
        "this is one page of a longer list (it has a `nextCursor`); `census probe --format json` captures them all"
    );
    Ok(Capture {
        observed_at: text("observed_at", observed_at)?.as_deref().map(parse_time).transpose()?,
        name: text("name", name)?,
        url: text("url", url)?.map(|url| url.parse()).transpose().context("`url`")?,
        server_info: server_info.and_then(json::parse),
        protocol_version: text("protocol_version", version)?.as_deref().map(Revision::new),
        environment: environment
            .map(serde_json::from_slice)
            .transpose()
            .context("`environment`")?,
        instructions: text("instructions", instructions)?,
        tools,
    })
}

fn parse_tools(array: &[u8]) -> Result<Vec<Tool>> {
    ensure!(array.starts_with(b"["), "`tools` is not an array");
    let tools = scan::elements(array).ok_or_else(|| syntax_error(array))?;
    let read = |bytes: &[u8]| {
        let readable = json::is_valid(bytes) || json::parse(bytes).is_some();
        readable.then(|| Tool::from_bytes(bytes)).ok_or_else(|| syntax_error(bytes))
    };
    tools
        .into_iter()
        .zip(1..)
        .map(|(bytes, n)| read(bytes).with_context(|| format!("tool {n}")))
        .collect()
}

fn syntax_error(bytes: &[u8]) -> anyhow::Error {
    match serde_json::from_slice::<serde::de::IgnoredAny>(bytes) {
        Err(error) => anyhow!("not valid JSON: {error} of this value"),
        Ok(_) => anyhow!("not a JSON object"),
    }
}

fn text(name: &str, value: Option<&[u8]>) -> Result<Option<String>> {
    let read = |value| scan::string(value).with_context(|| format!("`{name}` is not a string"));
    Ok(value.map(read).transpose()?.map(Into::into))
}

/// An RFC 3339 time. One without an offset is taken as UTC.
fn parse_time(text: &str) -> Result<Timestamp> {
    let text = text.trim();
    text.parse()
        .or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?))
        .map_err(|_| anyhow!("`observed_at` is {text:?}; write it like 2026-07-30T02:00:00Z"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_and_counts(text: &str) -> Vec<(usize, usize)> {
        parse_all(text)
            .unwrap()
            .iter()
            .map(|(line, capture)| (*line, capture.tools.len()))
            .collect()
    }

    fn error(text: &str) -> String {
        format!("{:#}", parse_all(text).unwrap_err())
    }

    #[test]
    fn every_shape_of_one_list_is_read() {
        for text in [
            r#"[{"name":"a"}]"#,
            r#"{"tools":[{"name":"a"}]}"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a"}],"nextCursor":null}}"#,
        ] {
            assert_eq!(lines_and_counts(text), [(1, 1)], "{text}");
        }
    }

    #[test]
    fn several_captures_know_their_lines() {
        assert_eq!(lines_and_counts("{\"tools\":[]}\r\n\r\n{\"tools\":\n[1]}\n"), [(1, 0), (3, 1)]);
        assert_eq!(lines_and_counts("[\n{\"tools\":[]},\n{\"tools\":[1]}]"), [(2, 0), (3, 1)]);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        assert!(error("{\"tools\":[]}\n{\"tools\":[").starts_with("line 2: the JSON is cut short"));
        assert!(error("{\"tools\":[]}\n\n{}").starts_with("line 3: there is no `tools` array"));
        assert!(error(r#"{"tools":[],"nextCursor":"p2"}"#).contains("one page of a longer list"));
        assert!(error(r#"{"tools":[],"observed_at":"01/02/2026"}"#).contains("`observed_at`"));
        assert!(error(r#"{"tools":[{"name" "a"}]}"#).contains("tool 1: not valid JSON"));
        assert!(error(" \n").contains("empty"));
    }
}
