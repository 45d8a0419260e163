//! The language in which the user writes.
//!
//! Each message has one vote, so that a long paste counts no more than a line. A plain yes has none.

use toolrail_messages::Language;

use super::{History, UserMessage, is_plain_yes};

/// `None` where there are no words of the user's to go by.
pub(crate) fn users_language(history: &History) -> Option<Language> {
    count_votes(history.dialogue.messages().iter().map(UserMessage::words))
}

/// People who write Chinese type English far more often than the other way round, so a tie is Chinese.
fn count_votes(messages: impl Iterator<Item = String>) -> Option<Language> {
    let votes: Vec<_> =
        messages.filter(|words| !is_plain_yes(words)).filter_map(|words| vote(&words)).collect();
    let for_chinese = votes.iter().filter(|&&is_chinese| is_chinese).count();
    (!votes.is_empty()).then_some(if 2 * for_chinese >= votes.len() {
        Language::Chinese
    } else {
        Language::English
    })
}

/// What a user pastes follows a colon, or has lines of its own before or after their request.
fn vote(message: &str) -> Option<bool> {
    let (first, last) = (message.lines().next()?, message.lines().next_back()?);
    let introduction = first.split_once('：').or_else(|| first.split_once(": ")).map(|(words, _)| words);
    match introduction.or_else(|| first.strip_suffix(':')) {
        Some(words) if words.contains(' ') || !words.is_ascii() => is_mostly_chinese(words),
        _ => is_mostly_chinese(first).max(is_mostly_chinese(last)),
    }
    .or_else(|| is_mostly_chinese(message))
}

/// `None` for text with no words, such as a path.
fn is_mostly_chinese(text: &str) -> Option<bool> {
    if text.contains(|character| matches!(character, '\u{3041}'..='\u{30fa}' | '\u{ac00}'..='\u{d7a3}')) {
        // Japanese and Korean have Han characters too.
        return Some(false);
    }
    let characters = text.chars().filter(|&character| is_han(character)).count();
    let words = text.split(|character: char| character.is_whitespace() || !character.is_ascii());
    let words = words.filter(|word| is_english_word(word)).count();
    // An English sentence may hold a Chinese name, and a Chinese one any number of English terms.
    let is_chinese = (text.starts_with(is_han) && characters > 1) || characters > words.max(3);
    (characters + words > 0).then_some(is_chinese || words == 0)
}

fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}')
}

fn is_english_word(word: &str) -> bool {
    let word = word.trim_end_matches([',', '.', '!', '?', ':']);
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'\'')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writes_chinese(messages: &[&str]) -> bool {
        count_votes(messages.iter().map(|&words| words.to_owned())) == Some(Language::Chinese)
    }

    #[test]
    fn an_ok_a_path_or_a_paste_does_not_make_it_english() {
        assert!(writes_chinese(&["幫我整理收件匣", "ok", "yes", "/home/mei/reports/third_quarter.xlsx"]));
        assert!(writes_chinese(&["帮我 deploy the staging server"]));
        assert!(writes_chinese(&[
            "看一下這個錯誤\nThe server closed the connection before it sent a reply."
        ]));
        assert!(writes_chinese(&[
            "The server closed the connection before it sent a reply.\n這是什麼問題？"
        ]));
    }

    #[test]
    fn a_name_or_a_paste_does_not_make_it_chinese() {
        assert!(!writes_chinese(&["Email 王小明", "好"]));
        assert!(!writes_chinese(&["Translate this: 本公司將於下週一起調整營業時間，敬請見諒。"]));
        assert!(!writes_chinese(&["Translate this:\n本公司將於下週一起調整營業時間，敬請見諒。"]));
        assert!(!writes_chinese(&["Read my inbox.", "What does it say?", "台北市信義區"]));
        assert!(!writes_chinese(&["受信箱を要約してください"]));
        assert!(!writes_chinese(&[]));
    }
}
