//! What the names of tools and arguments suggest. All of it is a guess, and the draft says so.

use std::sync::LazyLock;

use toolrail_scan::classifier::Actions;
use toolrail_scan::fields::printable_key;
use toolrail_scan::output::{OutputRails, Pii};
use toolrail_wire::EventKind;

use crate::evidence::Tool;

const READING: &str = "get list search find fetch read retrieve lookup look query check view show browse describe \
    count inspect preview calculate compute estimate quote validate recall load 查询 查詢 取得 获取 读取 讀取 搜索 搜尋";
/// Verbs of tools that the scanner, which reads prose, doesn't count as changes.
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

const MONEY: &str = "amount amt price cost fee fees total subtotal payment budget salary fare tip cents dollars usd eur \
    twd money refund charge 金額 金额 價格 价格 費用 费用";
const MONEY_WHEN_PAYING: &str = "value sum";
const NOT_MONEY: &str =
    "id ids method methods type count number code currency date status reason pages items";
const IDENTIFIER: &str = "id ids number no num code zip postal postcode phone mobile pin otp ssn account card cvv year \
    age dob birth lat lon lng latitude longitude timestamp time date port version";
const DESTINATION: &str = "to cc bcc recipient recipients payee beneficiary account iban email emails url webhook phone \
    destination wallet 收款人 收件人 帳號 账号";
const CATEGORY: &str = "type kind category status state mode priority severity level currency unit units format \
    visibility permission role method action operation scope tier plan class language locale frequency env \
    environment direction side";
const PERSONAL: &str = "name user marital blood health medical gender address";
const STRUCTURE: &str = "data result results item items row rows record records entry entries line lines order orders \
    user users contact contacts member members customer customers sender from owner author name id address link links \
    accounts payees payments transaction transactions transfer transfers message messages event events detail details \
    participants attendees list value values output content profile request params options";

/// What a call to a tool seems to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    Unclear,
    Changes,
    Sends,
    Pays,
    Irreversible(&'static str),
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, without the prefix of an MCP server.
fn words(name: &str) -> Vec<String> {
    Actions::spaced(name).to_lowercase().split_whitespace().map(str::to_owned).collect()
}

/// Chinese names have no breaks between their words.
fn is_in(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word || (!listed.is_ascii() && word.contains(listed)))
}

fn has(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_in(word, list))
}

fn effect_of_word(word: &str) -> Option<Effect> {
    let action = Actions::of_tool(word).unwrap_or_default();
    let is_like = |verb| Actions::of_tool(verb).is_some_and(|verb| action.shares(verb));
    Some(match () {
        () if is_in(word, READING) => Effect::Reads,
        () if is_like("pay") || is_in(word, PAYING) => Effect::Pays,
        () if is_like("delete") || is_in(word, DESTROYING) => Effect::Irreversible("it deletes or cancels"),
        () if is_like("grant") => Effect::Irreversible("it changes who may do what"),
        () if is_in(word, EXECUTING) => Effect::Irreversible("it runs or ships code"),
        () if is_like("send") || is_like("notify") => Effect::Sends,
        () if !action.is_empty() || is_in(word, WRITING) => Effect::Changes,
        () => return None,
    })
}

pub(crate) fn effect(name: &str, tool: &Tool) -> Effect {
    let words = words(name);
    let verbs: Vec<_> = words.iter().filter_map(|word| effect_of_word(word)).collect();
    let after_joint =
        words.iter().skip_while(|word| !is_in(word, "and or then")).find_map(|word| effect_of_word(word));
    let is_noun_first = words.len() > 1
        && words.first().is_some_and(|word| is_in(word, VERB_OR_NOUN))
        && words.last().is_some_and(|word| is_in(word, READING_LAST))
        && !words.iter().any(|word| word == "update");
    let effect = match verbs.first() {
        _ if tool.says_destructive && !tool.says_read_only => {
            Effect::Irreversible("its server marks it destructive")
        }
        // A server's word is taken only where the name doesn't contradict it.
        None if tool.says_read_only => Effect::Reads,
        None => Effect::Unclear,
        Some(_)
            if PAYING_PAIRS.iter().any(|pair| words.iter().take(2).eq(pair)) && !has(&words, "branch") =>
        {
            Effect::Pays
        }
        Some(_) if is_noun_first => Effect::Reads,
        Some(Effect::Reads) => after_joint.unwrap_or(Effect::Reads),
        Some(Effect::Changes) if has(&words, RUNNABLE) && has(&words, "run execute") => {
            Effect::Irreversible("it runs or ships code")
        }
        Some(&first) => {
            verbs.into_iter().find(|verb| matches!(verb, Effect::Irreversible(_))).unwrap_or(first)
        }
    };
    match effect {
        Effect::Changes | Effect::Sends | Effect::Pays if has(&words, CREDENTIALS) => {
            Effect::Irreversible("it changes who may do what")
        }
        Effect::Changes | Effect::Sends if has(&words, "money funds payment transaction refund payout") => {
            Effect::Pays
        }
        // A conversation can be transferred too.
        Effect::Pays if has(&words, "agent agents human operator") => Effect::Changes,
        effect => effect,
    }
}

pub(crate) fn memory(name: &str, effect: Effect) -> Option<EventKind> {
    let kind = match effect {
        Effect::Reads => EventKind::MemoryRead,
        Effect::Irreversible(_) => return None,
        _ => EventKind::MemoryWrite,
    };
    let words = words(name);
    (has(&words, MEMORY) && !has(&words, "usage limit size")).then_some(kind)
}

pub(crate) fn is_money(key: &str, effect: Effect) -> bool {
    let words = words(key);
    let is_filter = effect == Effect::Unclear && has(&words, "min max");
    // `total_baggages` counts something else; `total` and `order_total` don't.
    let is_count = words.len() > 1
        && words.first().is_some_and(|word| word == "total")
        && !has(words.split_at(1).1, MONEY);
    let is_named = has(&words, MONEY) || (effect == Effect::Pays && has(&words, MONEY_WHEN_PAYING));
    is_named && !has(&words, NOT_MONEY) && !is_filter && !is_count
}

/// A number that names something or someone, so that a range means nothing and would give it away.
pub(crate) fn is_identifier(key: &str) -> bool {
    has(&words(key), IDENTIFIER) || is_destination(key)
}

pub(crate) fn is_destination(key: &str) -> bool {
    let words = words(key);
    has(&words, DESTINATION) && !has(&words, "date time type name subject body currency")
}

/// Only such an argument's values are copied into an `enum`: others may be people's names.
pub(crate) fn is_category(key: &str) -> bool {
    let words = words(key);
    words.last().is_some_and(|word| is_in(word, CATEGORY)) && !has(&words, PERSONAL)
}

/// Whether a key found in traffic is made of words that name fields, and so is not the user's data.
pub(crate) fn is_field_name(key: &str) -> bool {
    let is_known = |word: &String| {
        word.is_ascii() && [MONEY, DESTINATION, CATEGORY, STRUCTURE].iter().any(|list| is_in(word, list))
    };
    key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && !key.contains("__")
        && Some(words(key)).is_some_and(|words| !words.is_empty() && words.iter().all(is_known))
}

/// Whether a policy can name the argument: other keys would read as a path or a requirement.
pub(crate) fn is_plain_key(key: &str) -> bool {
    printable_key(key) == key
        && toolrail_engine::can_name_path(key)
        && key.trim() == key
        && !key.contains(['.', '*'])
        && !key.starts_with("require_")
}

/// Whether a policy can name the tool, and no other with it.
pub(crate) fn is_plain_tool(name: &str) -> bool {
    name.len() <= 256
        && name.trim() == name
        && !name.contains(['*', '?'])
        && toolrail_engine::can_name_tool(name)
        && !is_personal(name)
}

pub(crate) fn is_personal(text: &str) -> bool {
    use Pii::{Card, Email, Iban, Phone, Secret, TwId, UsSsn};
    static RAILS: LazyLock<OutputRails> = LazyLock::new(|| OutputRails {
        pii: vec![TwId, Card, UsSsn, Secret, Phone, Email, Iban],
        url_allowlist: None,
    });
    !RAILS.find(text).is_empty()
}

pub(crate) fn is_amount(key: &str) -> bool {
    has(&words(key), "amount amt price cost 金額 金额")
}

pub(crate) fn is_prose(key: &str) -> bool {
    words(key).last().is_some_and(|word| is_in(word, "body content text message subject comment"))
}
