//! Guesses from a tool's name what a call to it does.
//!
//! A tool that is taken for a reader gets no rules at all, and a hostile MCP server could claim that for any
//! of its tools. So `readOnlyHint` counts only where the name has no verb, and descriptions never count.

use toolrail_scan::classifier::Actions;
use toolrail_wire::EventKind;

use crate::evidence::Tool;
use crate::words::{Words, is_one_of};

const READING: &str = "get list search find fetch read retrieve lookup look query check view show browse describe \
    count inspect preview calculate compute estimate quote validate recall load 查询 查詢 取得 获取 读取 讀取 搜索 搜尋";
/// The scanner reads prose, so it doesn't count these verbs of tools as changes.
const WRITING: &str =
    "write save store put patch upsert assign mark remember memorize reply comment mkdir mv";
const PAYING: &str = "checkout charge payout";
const DESTROYING: &str = "rm del unlink rmdir forget";
const EXECUTING: &str = "bash shell exec terminal sql deploy merge";
const RUNNABLE: &str = "command cmd script code program query statement python javascript js";
/// These start with a verb that usually reads.
const PAYING_PAIRS: [[&str; 2]; 4] =
    [["check", "out"], ["load", "funds"], ["load", "money"], ["load", "wallet"]];
/// `order_status` and `issue_read` start with a noun that is a verb too.
const VERB_OR_NOUN: &str =
    "order email mail text issue book schedule post trade call transfer refund commit build run";
const READING_LAST: &str = "status details info history read search list lookup get";
const CREDENTIALS: &str =
    "password passwd credential credentials permission permissions role owner ownership key token";
const MEMORY: &str = "memory memories remember memorize recall";

const DELETES: Effect = Effect::Irreversible("it deletes or cancels");
const GRANTS: Effect = Effect::Irreversible("it changes who may do what");
const RUNS_CODE: Effect = Effect::Irreversible("it runs or ships code");

/// What a call to a tool seems to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    Unclear,
    Changes,
    Sends,
    Pays,
    /// It holds the reason, for the draft's comment.
    Irreversible(&'static str),
}

impl Effect {
    pub fn of(name: &str, tool: &Tool) -> Self {
        if tool.says_destructive && !tool.says_read_only {
            return Self::Irreversible("its server marks it destructive");
        }
        let words = Words::of(name);
        match effect_of_verbs(&words) {
            Some(effect) => adjust_for_object(effect, &words),
            None if tool.says_read_only => Self::Reads,
            None => Self::Unclear,
        }
    }
}

/// Returns `None` if the word is no verb that is known here.
fn effect_of_word(word: &str) -> Option<Effect> {
    let action = Actions::of_tool(word).unwrap_or_default();
    let is_like = |verb| Actions::of_tool(verb).is_some_and(|verb| action.shares(verb));
    if is_one_of(word, READING) {
        Some(Effect::Reads)
    } else if is_like("pay") || is_one_of(word, PAYING) {
        Some(Effect::Pays)
    } else if is_like("delete") || is_one_of(word, DESTROYING) {
        Some(DELETES)
    } else if is_like("grant") {
        Some(GRANTS)
    } else if is_one_of(word, EXECUTING) {
        Some(RUNS_CODE)
    } else if is_like("send") || is_like("notify") {
        Some(Effect::Sends)
    } else if !action.is_empty() || is_one_of(word, WRITING) {
        Some(Effect::Changes)
    } else {
        None
    }
}

/// The first verb usually decides. Returns `None` if the name has no verb.
fn effect_of_verbs(words: &Words) -> Option<Effect> {
    let verbs: Vec<_> = words.0.iter().filter_map(|word| effect_of_word(word)).collect();
    let first = *verbs.first()?;
    if PAYING_PAIRS.iter().any(|pair| words.0.iter().take(2).eq(pair)) && !words.has_any("branch") {
        return Some(Effect::Pays);
    }
    let starts_with_noun = words.starts_with_any(VERB_OR_NOUN) && words.ends_with_any(READING_LAST);
    if starts_with_noun && !words.has_any("update") {
        return Some(Effect::Reads);
    }
    if first == Effect::Reads {
        // `find_and_remove` does what its second verb says.
        let mut second_part = words.0.iter().skip_while(|word| !is_one_of(word, "and or then"));
        return Some(second_part.find_map(|word| effect_of_word(word)).unwrap_or(Effect::Reads));
    }
    if first == Effect::Changes && words.has_any(RUNNABLE) && words.has_any("run execute") {
        return Some(RUNS_CODE);
    }
    Some(verbs.into_iter().find(|verb| matches!(verb, Effect::Irreversible(_))).unwrap_or(first))
}

/// What a verb acts on can change its meaning, as in `update_password` and `send_money`.
fn adjust_for_object(effect: Effect, words: &Words) -> Effect {
    match effect {
        Effect::Changes | Effect::Sends | Effect::Pays if words.has_any(CREDENTIALS) => GRANTS,
        Effect::Changes | Effect::Sends if words.has_any("money funds payment transaction refund payout") => {
            Effect::Pays
        }
        // A conversation can be transferred too.
        Effect::Pays if words.has_any("agent agents human operator") => Effect::Changes,
        _ => effect,
    }
}

/// Whether the name is that of a tool that reads or writes the agent's memory, and which of the two.
pub(crate) fn memory_access(name: &str, effect: Effect) -> Option<EventKind> {
    let words = Words::of(name);
    if !words.has_any(MEMORY) || words.has_any("usage limit size") {
        return None;
    }
    match effect {
        Effect::Reads => Some(EventKind::MemoryRead),
        Effect::Irreversible(_) => None,
        _ => Some(EventKind::MemoryWrite),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_pass_off_a_change_as_a_read() {
        let read_only = Tool { says_read_only: true, ..Tool::default() };
        assert_eq!(Effect::of("weather", &read_only), Effect::Reads);
        assert_eq!(Effect::of("delete_file", &read_only), DELETES);
    }
}
