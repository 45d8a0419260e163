//! What became of each condition of a call, and how much of each limit is used.

use std::io::{self, Write};

use serde_json::Value;

use crate::terminal::{DIM, label, plain};

/// `policy` is the guard's description, and `report` one that was made with `explain`.
pub fn write_controls(policy: &Value, report: &Value, out: &mut impl Write) -> io::Result<()> {
    let text = |value: &Value| plain(value.as_str().unwrap_or_default());
    for condition in report["conditions"].as_array().into_iter().flatten() {
        let mut tools = policy["tools"].as_array().into_iter().flatten();
        let when = tools.find(|tool| tool["entry"] == condition["entry"]).map(|tool| text(&tool["when"]));
        let result = match (&condition["doubt"], condition["applies"] == true) {
            (doubt @ Value::String(_), _) => format!("can't be evaluated, so it applies: {}", text(doubt)),
            (_, true) => "is true, so it applies".to_owned(),
            (_, false) => "is false, so it doesn't apply".to_owned(),
        };
        writeln!(
            out,
            "when   {}\n       {DIM}entry {}:{DIM:#} {result}",
            when.unwrap_or_default(),
            condition["entry"]
        )?;
    }
    for limit in report["limits"].as_array().into_iter().flatten() {
        let state = label(if limit["passed"] == true { "pass" } else { "over" });
        let (words, [before, after]) = (text(&limit["limit"]), [0, 1].map(|at| text(&limit["used"][at])));
        writeln!(out, "{state} {words}: {before} used so far, {after} with this call {DIM}(limit){DIM:#}")?;
    }
    Ok(())
}
