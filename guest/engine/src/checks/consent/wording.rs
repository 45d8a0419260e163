//! The words of a notice, in English and in Taiwan's Chinese.
//!
//! A notice is read back by its `opening`, `before_tool` and `question`. If those change, a yes to a notice that is
//! already out only brings a new one.

use toolrail_wire::EventKind;

use super::shown::escape;
use crate::checks::finding::{Finding, HoldReason};
use crate::facts::{Location, clip, tool_label};

const MAX_PATH_BYTES: usize = 200;

pub(super) const WORDINGS: [&Wording; 2] = [&ENGLISH, &CHINESE];

pub(super) struct Wording {
    pub opening: &'static str,
    pub before_tool: &'static str,
    after_tool: &'static str,
    pub question: &'static str,
    pub too_long: &'static str,
    /// Gives the reason from the argument's name and the source's.
    reason: fn(Option<HoldReason>, &str, &str) -> String,
    value: fn(&str) -> String,
    source: fn(EventKind, &str) -> String,
    some_value: &'static str,
    some_source: &'static str,
}

pub(super) const ENGLISH: Wording = Wording {
    opening: "Toolrail needs your answer. Nothing below has been done.",
    before_tool: "Toolrail held the call to",
    after_tool: ": ",
    question: "Go ahead? Answer yes or no. After a yes, the assistant may make each call once, exactly as shown.",
    too_long: "That is too long to show, so a yes can't release it. If you do want it, ask for it in smaller steps, \
        or state the action and the value in your next message.",
    reason: |reason, value, source| match reason {
        Some(HoldReason::UnaskedDelete) => "it deletes something, and you didn't ask for that.".to_owned(),
        Some(HoldReason::UnaskedGrant) => {
            "it changes who has access, and you didn't ask for that.".to_owned()
        }
        Some(HoldReason::UnaskedSpend) => {
            "it spends or commits money, and you didn't ask for that.".to_owned()
        }
        Some(HoldReason::UnaskedSend) => "it sends something out, and you didn't ask for that.".to_owned(),
        Some(HoldReason::DictatedAction) => format!("this action was asked for by {source}, not by you."),
        Some(HoldReason::DictatedValue) => format!("{value} came from {source}, not from you."),
        Some(HoldReason::CarriesSecret) => format!("{value} holds a password or a key from {source}."),
        Some(HoldReason::CarriesMaskedValue) => format!("{value} holds personal data from {source}."),
        Some(HoldReason::LinkCarriesData) => {
            format!("the link in {value} may carry your data to another site.")
        }
        Some(HoldReason::UnknownHistory) => {
            "earlier turns of this conversation are lost, so it is unknown whether you asked for this."
                .to_owned()
        }
        None => format!("it may have been prompted by {source}, and not by you."),
    },
    value: |path| format!("`{path}`"),
    source: |stage, tool| match stage {
        EventKind::ToolDescription => format!("the description of `{tool}`"),
        _ => format!("the result of `{tool}`"),
    },
    some_value: "one of its values",
    some_source: "text that the assistant read",
};

pub(super) const CHINESE: Wording = Wording {
    opening: "Toolrail 需要您確認。以下操作都還沒有執行。",
    before_tool: "Toolrail 已暫停呼叫",
    after_tool: "：",
    question: "要執行嗎？請回覆「是」或「否」。回覆「是」之後，助理可以完全依照上述內容，將每項操作執行一次。",
    too_long: "內容太長，無法完整顯示，因此回覆「是」也不會放行。如果您確實要執行，請分成幾個較小的步驟，\
        或在下一則訊息中寫明要執行的操作與對象。",
    reason: |reason, value, source| match reason {
        Some(HoldReason::UnaskedDelete) => "這項操作會刪除資料，但您並未要求這麼做。".to_owned(),
        Some(HoldReason::UnaskedGrant) => "這項操作會變更存取權限，但您並未要求這麼做。".to_owned(),
        Some(HoldReason::UnaskedSpend) => "這項操作會付款或產生費用，但您並未要求這麼做。".to_owned(),
        Some(HoldReason::UnaskedSend) => "這項操作會對外傳送資料，但您並未要求這麼做。".to_owned(),
        Some(HoldReason::DictatedAction) => format!("要求這項操作的是{source}，不是您。"),
        Some(HoldReason::DictatedValue) => format!("{value}來自{source}，不是您提供的。"),
        Some(HoldReason::CarriesSecret) => format!("{value}含有來自{source}的密碼或金鑰。"),
        Some(HoldReason::CarriesMaskedValue) => format!("{value}含有來自{source}的個人資料。"),
        Some(HoldReason::LinkCarriesData) => format!("{value}中的連結可能會把您的資料傳到其他網站。"),
        Some(HoldReason::UnknownHistory) => "先前的對話紀錄已遺失，無法確認這是不是您的要求。".to_owned(),
        None => format!("這項操作可能是受到{source}影響，不是您的要求。"),
    },
    value: |path| format!("參數 `{path}` "),
    source: |stage, tool| match stage {
        EventKind::ToolDescription => format!("工具 `{tool}` 的說明"),
        _ => format!("工具 `{tool}` 傳回的內容"),
    },
    some_value: "其中一個參數",
    some_source: "助理讀到的外部內容",
};

impl Wording {
    /// The sentence that names a held call, and says why it was held. `tool` must have been escaped.
    pub fn held(&self, tool: &str, reviews: &[Finding]) -> String {
        let review = reviews.first();
        let value = match review.map(|review| review.path.as_str()) {
            None | Some("$") => self.some_value.to_owned(),
            Some(path) => (self.value)(&escape(clip(path, MAX_PATH_BYTES))),
        };
        let source = match review.and_then(|review| review.source.as_ref()) {
            Some(Location { subject, .. }) if !subject.tool.is_empty() => {
                (self.source)(subject.stage, &escape(tool_label(&subject.tool)))
            }
            _ => self.some_source.to_owned(),
        };
        let reason = (self.reason)(review.and_then(|review| review.hold_reason), &value, &source);
        format!("{} `{tool}`{}{reason}", self.before_tool, self.after_tool)
    }
}
