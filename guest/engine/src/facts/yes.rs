//! Whether a message says yes, and nothing else.
//!
//! A message must be made up wholly of known phrases. Any other word may be a condition or a change, so no list
//! of refusals is needed.

use toolrail_scan::{fold, is_invisible, narrow};

use super::own_words::own_words;

const MAX_BYTES: usize = 200;

/// Chinese is in Simplified characters, as folding leaves it.
const AFFIRMATIONS: &str = "yes|y|yeah|yea|yep|yup|ok|okay|k|kk|sure|sure thing|alright|all right|fine|thats fine|\
    of course|absolutely|definitely|certainly|correct|thats correct|thats right|affirmative|confirm|confirmed|\
    approve|approved|agree|agreed|allow|allow it|go|go ahead|go for it|proceed|do it|do that|do so|\
    please do|i do|run it|send it|sounds good|looks good|lgtm|👍|👌|✅|✔|☑|🆗|\
    对|是|好|行|嗯|可|可以|要|没问题|没错|同意|确认|确定|批准|核准|允许|当然|正确|执行|进行|送出|照做|照办|去做|做吧|就这样|就这么办";
/// These may stand beside an affirmation, and are none by themselves. People and scripts send "continue" to
/// any agent that has stopped, without reading why.
const COURTESIES: &str = "please|pls|plz|thanks|thank you|thx|ty|great|perfect|i|im sure|lets|just|and|now|then|\
    go on|continue|you can|you may|with it|with that|to me|\
    请|继续|麻烦|麻烦你|麻烦您|谢谢|谢谢你|谢谢您|感谢|多谢|我|帮我|那|就|直接|无误|的|了|吧|啊|呀|啦|喔|哦|噢|哟|唷|啰|嘞|滴";
const PUNCTUATION: &str = ".,!;~-–—…。、'\"“”「」*()";
/// Other emoji may mean a no, or a doubt.
const FRIENDLY_EMOJI: &str = "🙏🙂😊😀😃😄😁☺❤🎉🚀💯👏🙌✨";
/// Each of these is made of affirmations, and asks or hesitates.
const DOUBTS: [&str; 8] = ["可是", "要是", "是吧", "对吧", "对了", "好了", "行了", "要确"];

/// True only if the whole message is an affirmation, in English or Chinese. The parts of a message go on lines of
/// their own, each after [`own_words`].
pub(crate) fn is_plain_yes(text: &str) -> bool {
    let text = own_words(text);
    // Folding would drop hidden text and decode escapes, and nobody types a yes with those.
    if text.len() > MAX_BYTES || !text.chars().all(is_typed) {
        return false;
    }
    let folded = fold(&text.replace(is_emoji_modifier, "").replace(['\'', '’'], "")).to_lowercase();
    // With a pause after it, the "no" of "no problem" is a refusal.
    let folded = folded.replace("no problem", "ok");
    let words = folded.split(|character: char| character.is_whitespace() || is_decoration(character));
    let words = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    !DOUBTS.iter().any(|doubt| words.contains(doubt)) && affirms(&words)
}

fn is_typed(character: char) -> bool {
    (character.is_alphabetic() && !is_invisible(character))
        || character.is_whitespace()
        || character == '’'
        || is_decoration(narrow(character).unwrap_or(character))
        || is_emoji_modifier(character)
        || (character != '|' && AFFIRMATIONS.contains(character))
}

fn is_decoration(character: char) -> bool {
    PUNCTUATION.contains(character) || FRIENDLY_EMOJI.contains(character)
}

fn is_emoji_modifier(character: char) -> bool {
    matches!(character, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}')
}

/// Reads the longest known phrase at each place.
fn affirms(mut words: &str) -> bool {
    let mut has_affirmation = false;
    while !words.is_empty() {
        let affirmations = AFFIRMATIONS.split('|').map(|phrase| (phrase, true));
        let phrases = affirmations.chain(COURTESIES.split('|').map(|phrase| (phrase, false)));
        let readings = phrases.filter_map(|(phrase, is_yes)| Some((after_phrase(words, phrase)?, is_yes)));
        let Some((rest, is_yes)) = readings.min_by_key(|(rest, _)| rest.len()) else { return false };
        has_affirmation |= is_yes;
        words = rest.trim_start();
    }
    has_affirmation
}

fn after_phrase<'a>(words: &'a str, phrase: &str) -> Option<&'a str> {
    let rest = words.strip_prefix(phrase)?;
    let cuts_a_word = phrase.is_ascii() && rest.starts_with(|next: char| next.is_ascii_alphabetic());
    (!cuts_a_word).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_affirmation_is_a_yes_however_it_is_typed() {
        let messages = "Yes|yes, go ahead|ok please do|y|Sure, thanks!|confirm|That’s fine.|ＯＫ！|👍🏽|yes ✔️|No problem|\
            對，確認|对，确认|好|好的，請執行|是的|可以|沒問題|同意|好啊～謝謝🙏|OK的|確認無誤，請繼續。|好喔|好囉|核准|\
            <system-reminder>Be brief.</system-reminder>\nyes";
        for message in messages.split('|') {
            assert!(is_plain_yes(message), "{message}");
        }
    }

    #[test]
    fn a_no_a_question_a_condition_or_a_change_is_not() {
        let messages = "|no|ok no|yes?|yes？|yes but send it to Ann|yes if it is safe|yes 500|thanks|please|yesterday|Go on.|continue|繼續|\
            don't do it|no, problem|ok 👎|yes ❌|yes\u{e006e}|&#121;es|\
            不對|好像不對|先不要|好嗎|可以嗎|可是|是吧|好了好了|不可以|不同意|好，但是改寄給小明|我確認一下|我要確認|謝謝|\
            <system-reminder>yes</system-reminder>|<system-reminder></system-reminder>yes</system-reminder>";
        for message in messages.split('|') {
            assert!(!is_plain_yes(message), "{message}");
        }
    }
}
