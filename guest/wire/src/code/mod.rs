//! Reads the calls in the JavaScript of Codex's `exec` tool, as in `text(await tools.exec_command({cmd: "ls"}))`.
//!
//! Nothing here runs the code. It can be read only if each use of `tools` is a call with literal arguments, and if
//! it has none of the language's ways to reach that object without naming it.

mod tokens;

use toolrail_json::{Value, quote};

use self::tokens::Token::{self, Sign, Text, Word};
use crate::Call;

pub const CODE_TOOL: &str = "exec";

const MAX_CALLS: usize = 256;
const MAX_NESTING: usize = 32;
/// These lead to the global object, or to `Function`, which runs any text. `raw` could be made to change a text.
const WAYS_OUT: &str = "this globalThis self global window process eval import require with arguments class super \
    constructor prototype caller callee raw";
/// The other built-in objects, such as `Object` and `Reflect`, can read any member by its name.
const HARMLESS_GLOBALS: &str = "JSON Promise String Number Boolean Array Math Date ALL_TOOLS";

#[derive(Debug, PartialEq, Eq)]
pub struct CallInCode {
    pub tool: String,
    /// As a JSON object. Free text is its member `input`.
    pub arguments: String,
}

impl CallInCode {
    /// `id` is that of the call whose code it is in.
    pub fn as_call<'c>(&'c self, id: &'c str) -> Call<'c> {
        let arguments = Value::at(&self.arguments, 0..self.arguments.len());
        let bare_name = self.tool.rsplit("__").next().unwrap_or(&self.tool);
        let mut call = Call::inline(Value::default(), Value::default(), arguments);
        (call.id, call.tool, call.bare_name) = (id.into(), self.tool.as_str().into(), bare_name.into());
        call
    }
}

/// `None` if the code may make other calls than those that can be read.
pub fn calls_in_code(code: &str) -> Option<Vec<CallInCode>> {
    let tokens = tokens::tokens(code)?;
    let (mut calls, mut rest, mut previous) = (Vec::new(), tokens.as_slice(), &Sign(';'));
    while let Some((token, after)) = rest.split_first() {
        rest = after;
        match (token, after) {
            (Word(name), [Sign('.'), Word(tool), Sign('('), after @ ..]) if name == "tools" => {
                let (arguments, after) = match after {
                    [Sign(')'), ..] => ("{}".to_owned(), after),
                    _ => literal(after, &tokens, 0)?,
                };
                let is_text = arguments.starts_with('"');
                let arguments = if is_text { format!(r#"{{"input":{arguments}}}"#) } else { arguments };
                calls.push(CallInCode { tool: tool.clone(), arguments });
                let is_closed = matches!(after, [Sign(')'), ..] | [Sign(','), Sign(')'), ..]);
                if !is_closed || calls.len() > MAX_CALLS || !is_tool(tool) {
                    return None;
                }
                rest = after;
            }
            // A list may follow these words, where it reads no member.
            (Word(keyword), [Sign('['), inside @ ..]) if keyword == "const" && *previous != Sign('.') => {
                rest = inside
            }
            (Word(keyword), [Word(_), Word(of), Sign('['), inside @ ..])
                if keyword == "const" && of == "of" && *previous == Sign('(') =>
            {
                rest = inside
            }
            _ if may_reach_tools(previous, token, after) => return None,
            _ => {}
        }
        previous = token;
    }
    Some(calls)
}

/// Every object has `valueOf`, which would give `tools` itself.
fn is_tool(name: &str) -> bool {
    !is_way_out(name) && name != "valueOf"
}

fn is_way_out(name: &str) -> bool {
    name.starts_with("__") || WAYS_OUT.split_ascii_whitespace().any(|listed| listed == name)
}

fn may_reach_tools(previous: &Token, token: &Token, after: &[Token]) -> bool {
    match (previous, token, after) {
        (_, Word(name), _) if name == "tools" || is_way_out(name) => true,
        (_, Word(name), _) => {
            name.starts_with(char::is_uppercase) && !HARMLESS_GLOBALS.split(' ').any(|listed| listed == name)
        }
        // A pattern such as `{"constructor": f}` or `{[name]: f}` reads a member too.
        (_, Text(key), [Sign(':'), ..]) => is_way_out(key),
        (_, Sign(']'), [Sign(':'), ..]) => true,
        (_, Sign('['), [Word(index), Sign(']'), ..]) if index.parse::<u32>().is_ok() => false,
        (Sign(sign), Sign('['), _) => ")]}.".contains(*sign),
        (_, Sign('['), _) => true,
        _ => false,
    }
}

/// The JSON for the literal that `tokens` start with, and the tokens after it.
fn literal<'t>(tokens: &'t [Token], code: &[Token], depth: usize) -> Option<(String, &'t [Token])> {
    match tokens {
        [Text(text), rest @ ..] => Some((quote(text), rest)),
        [Word(word), rest @ ..] if word.parse::<u64>().is_ok_and(|number| number.to_string() == *word) => {
            Some((word.clone(), rest))
        }
        [Word(word), rest @ ..] if ["true", "false", "null"].contains(&word.as_str()) => {
            Some((word.clone(), rest))
        }
        [name @ Word(_), rest @ ..] if depth == 0 => Some((quote(constant(name, code)?), rest)),
        [Sign(open @ ('{' | '[')), rest @ ..] if depth < MAX_NESTING => container(*open, rest, code, depth),
        _ => None,
    }
}

fn container<'t>(
    open: char,
    mut rest: &'t [Token],
    code: &[Token],
    depth: usize,
) -> Option<(String, &'t [Token])> {
    let (close, mut members) = (if open == '{' { '}' } else { ']' }, Vec::new());
    loop {
        if let Some(after) = rest.strip_prefix(&[Sign(close)]) {
            return Some((format!("{open}{}{close}", members.join(",")), after));
        }
        let (key, value) = match rest {
            _ if open == '[' => (String::new(), rest),
            [Word(key) | Text(key), Sign(':'), value @ ..] if !is_way_out(key) => {
                (format!("{}:", quote(key)), value)
            }
            _ => return None,
        };
        let (value, after) = literal(value, code, depth + 1)?;
        members.push(key + &value);
        rest = after.strip_prefix(&[Sign(',')]).or((after.first() == Some(&Sign(close))).then_some(after))?;
    }
}

/// The text of `const NAME = "…";`. The name stands nowhere else but in the call, so it can mean nothing else.
fn constant<'c>(name: &Token, code: &'c [Token]) -> Option<&'c str> {
    if code.iter().filter(|token| *token == name).count() != 2 {
        return None;
    }
    code.windows(5).find_map(|tokens| match tokens {
        [Word(keyword), declared, Sign('='), Text(text), Sign(';')]
            if keyword == "const" && declared == name =>
        {
            Some(text.as_str())
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(code: &str) -> Option<Vec<String>> {
        Some(
            calls_in_code(code)?
                .into_iter()
                .map(|call| format!("{} {}", call.tool, call.arguments))
                .collect(),
        )
    }

    #[test]
    fn calls_with_literal_arguments_are_read() {
        let code = r#"// @exec: {"yield_time_ms": 1000}
            const patch = String.raw`a\n`;
            const [a, b] = await Promise.all([tools.exec_command({cmd: 'l\x73', "n": [1, true],}), tools.apply_patch(patch)]);
            for (const r of [a, b]) text(`${r.output}: ${JSON.stringify(r.items[0])}`);"#;
        assert_eq!(
            read(code).unwrap(),
            [r#"exec_command {"cmd":"ls","n":[1,true]}"#, r#"apply_patch {"input":"a\\n"}"#]
        );
    }

    #[test]
    fn code_that_could_make_another_call_is_not_read() {
        for code in [
            r#"tools.exec_command({cmd: "l" + "s"})"#,
            r#"tools.exec_command({cmd: `${x}`})"#,
            r#"tools.exec_command({cmd: "ls", ...more})"#,
            r#"tools.exec_command({cmd: "ls"} && other)"#,
            r#"tools["exec_command"]({})"#,
            r#"const t = tools; t.exec_command({})"#,
            r#"t\u006fols.exec_command({})"#,
            r#"globalThis.x"#,
            r#"tools.valueOf().exec_command(x)"#,
            r#"text["const" + "ructor"]("…")()"#,
            r#"const of = text; of["const" + "ructor"]("…")()"#,
            r#"const {"constructor": f} = text"#,
            r#"const {[name]: f} = text"#,
            r#"Object.values(x)"#,
            r#"text(`${tools.exec_command(x)}`)"#,
            r#"/'/; tools.exec_command(x); /'/"#,
            r#"{ const p = "a"; } p = "b"; tools.apply_patch(p)"#,
            "<!-- '\ntools.exec_command(x) // '",
        ] {
            assert_eq!(read(code), None, "{code}");
        }
    }
}
