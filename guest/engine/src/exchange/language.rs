//! The language of an exchange's refusals and notices.

use toolrail_messages::Language;
use toolrail_wire::Dialect;

use super::Exchange;
use crate::facts::users_language;

impl Exchange {
    /// It reads all of the user's messages, so ask only when there is something to say.
    pub(super) fn language(&self) -> Language {
        self.shared
            .policy
            .language
            .or_else(|| users_language(&self.history))
            .unwrap_or(self.accepted_language)
    }

    /// A host that sends events may add words of its own to a verdict. It is told when those shouldn't be English.
    pub(super) fn language_for_the_host(&self) -> Option<Language> {
        let has_something_to_say = !self.report.findings().is_empty() || !self.report.decisions.is_empty();
        let language = (self.dialect() == Dialect::Event && has_something_to_say).then(|| self.language());
        language.filter(|&language| language != Language::English)
    }
}

/// Which of the two languages the values of `Accept-Language` prefer. Of equal weights, the first counts.
pub(super) fn accepted_language<'h>(values: impl Iterator<Item = &'h str>) -> Language {
    let mut best = (Language::English, 0.0);
    for range in values.flat_map(|value| value.split(',')) {
        let (tag, weight) = range.split_once(';').unwrap_or((range, "q=1"));
        let language = match tag.trim().split(['-', '_']).next() {
            Some(name) if name.eq_ignore_ascii_case("zh") => Language::Chinese,
            Some(name) if name.eq_ignore_ascii_case("en") || name == "*" => Language::English,
            _ => continue,
        };
        let weight = weight.split_once('=').and_then(|(_, number)| number.trim().parse::<f64>().ok());
        if let Some(weight) = weight.filter(|&weight| weight > best.1) {
            best = (language, weight);
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heavier_of_the_two_languages_is_accepted() {
        for header in
            ["zh-TW", "ZH", "zh-Hant-TW,en", "ja, zh-CN;q=0.5", "en;q=0.8, zh ; q=0.9", "*;q=0.1,zh"]
        {
            assert_eq!(accepted_language([header].into_iter()), Language::Chinese, "{header}");
        }
        for header in
            ["", "*", "en-US,zh-TW", "zh;q=0", "zh;q=0.5,en", "zhx", "ja", "zh;q=", "zh;q=NaN", ";,="]
        {
            assert_eq!(accepted_language([header].into_iter()), Language::English, "{header}");
        }
    }
}
