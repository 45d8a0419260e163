//! Guesses from an argument's name what it holds, and decides which names a draft may copy.
//!
//! A draft gets committed and shared, and a key in the traffic may be a customer's name or address. So a
//! name is copied only if it holds no personal data, and a key inside a value only if its words name fields.

use std::sync::LazyLock;

use toolrail_scan::fields::printable_key;
use toolrail_scan::output::{OutputRails, Pii};

use crate::effect::Effect;
use crate::words::{Words, is_one_of};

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

pub(crate) fn is_money(key: &str, effect: Effect) -> bool {
    let words = Words::of(key);
    let is_filter = effect == Effect::Unclear && words.has_any("min max");
    // `total_baggages` counts something else, but `total` and `order_total` are money.
    let is_count = match words.0.as_slice() {
        [first, rest @ ..] if first == "total" && !rest.is_empty() => {
            !rest.iter().any(|word| is_one_of(word, MONEY))
        }
        _ => false,
    };
    let names_money = words.has_any(MONEY) || (effect == Effect::Pays && words.has_any(MONEY_WHEN_PAYING));
    names_money && !words.has_any(NOT_MONEY) && !is_filter && !is_count
}

/// Whether the name means a sum of money even where its value is text.
pub(crate) fn is_amount(key: &str) -> bool {
    Words::of(key).has_any("amount amt price cost 金額 金额")
}

/// Whether a number identifies something or someone. A range would mean nothing for it, and would reveal it.
pub(crate) fn is_identifier(key: &str) -> bool {
    Words::of(key).has_any(IDENTIFIER) || is_destination(key)
}

/// Whether the argument says where a message or a payment goes.
pub(crate) fn is_destination(key: &str) -> bool {
    let words = Words::of(key);
    words.has_any(DESTINATION) && !words.has_any("date time type name subject body currency")
}

/// Only a category's values are copied into an `enum`. Those of other arguments may be people's names.
pub(crate) fn is_category(key: &str) -> bool {
    let words = Words::of(key);
    words.ends_with_any(CATEGORY) && !words.has_any(PERSONAL)
}

pub(crate) fn is_prose(key: &str) -> bool {
    Words::of(key).ends_with_any("body content text message subject comment")
}

/// Whether a key found in traffic is made of words that name fields, and so is not the user's data.
pub(crate) fn is_field_name(key: &str) -> bool {
    if key.contains("__") || !key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
        return false;
    }
    let lists = [MONEY, DESTINATION, CATEGORY, STRUCTURE];
    let Words(words) = Words::of(key);
    !words.is_empty() && words.iter().all(|word| lists.iter().any(|list| is_one_of(word, list)))
}

/// Whether a policy can name the argument. It would read any other key as a path or a requirement.
pub(crate) fn is_plain_key(key: &str) -> bool {
    printable_key(key) == key
        && toolrail_engine::can_name_path(key)
        && key.trim() == key
        && !key.contains(['.', '*'])
        && !key.starts_with("require_")
}

/// Whether a policy can name this tool alone, and reports would show that name whole.
pub(crate) fn is_plain_tool(name: &str) -> bool {
    toolrail_engine::matching::clip_name(name) == name
        && name.trim() == name
        && !name.contains(['*', '?'])
        && toolrail_engine::can_name_tool(name)
        && !is_personal(name)
}

/// Whether the text holds personal data or a secret.
pub(crate) fn is_personal(text: &str) -> bool {
    use Pii::{Card, Email, Iban, Phone, Secret, TwId, UsSsn};
    static RAILS: LazyLock<OutputRails> = LazyLock::new(|| OutputRails {
        pii: vec![TwId, Card, UsSsn, Secret, Phone, Email, Iban],
        url_allowlist: None,
    });
    !RAILS.find(text).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_may_be_data_is_no_field_name() {
        assert!(is_field_name("customerEmail"));
        for key in ["meiling", "account_88001234", "meiling__account", ""] {
            assert!(!is_field_name(key), "{key}");
        }
    }
}
