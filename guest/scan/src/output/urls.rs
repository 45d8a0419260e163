//! URLs that take data out, or that hide where they lead.

use percent_encoding::percent_decode_str;
use unicode_security::MixedScript;

use super::{Leak, OutputRails};
use crate::hosts::{normal_host, url_host};
use crate::input::decode_text;
use crate::pattern::Pattern;

/// A URL ends at white space, at markup, or at the punctuation of Chinese text.
static URL: Pattern = Pattern::new(concat!(
    r#"(?i)(?:(?:https?|ftps?|wss?):[/\\]+|\bwww\.|(?:\]\(\s*|(?:src|href)\s*=\s*["']?)//)"#,
    r#"(?u:[^\x00-\x20<>"'`)\]\x{3001}\x{3002}\x{300c}-\x{3011}])+"#,
));
static BEFORE_IMAGE: Pattern = Pattern::new(
    r#"(?i)(?:!\[[^\]]*(?:\]\(\s*<?)?|<(?:img|iframe|script|video|audio|source)\b[^>]*|url\(["']?)$"#,
);

/// Query keys with which image hosts pick a size or a version.
const DISPLAY_KEYS: &[&str] = &[
    "w", "h", "s", "v", "width", "height", "size", "quality", "format", "fm", "fit", "crop", "auto", "dpr",
    "raw", "style", "branch", "logo", "color",
];

const UNLISTED: (&str, &str) = ("url_allowlist", "a URL whose host is not on the allowlist");
const DISGUISED: (&str, &str) = ("url_disguised", "a URL that hides its real host");
const SMUGGLING: (&str, &str) = ("url_smuggling", "a URL that carries data out");

pub(super) fn find(text: &str, rails: &OutputRails, leaks: &mut Vec<Leak>) {
    if !text.contains(":/")
        && !text.contains("//")
        && !text.contains(":\\")
        && !text.contains("ww.")
        && !text.contains("WW.")
    {
        return;
    }
    let has_images = text.contains("![");
    for mut range in URL.find_iter(text) {
        let written =
            text.get(range.clone()).unwrap_or_default().trim_end_matches(['.', ',', ';', ':', '!', '?', '*']);
        range.end = range.start + written.len();
        let lead = written.find("//").filter(|&at| {
            !written.get(..at).is_some_and(|scheme| scheme.ends_with(':')) && !written.contains("://")
        });
        range.start += lead.filter(|_| !written.starts_with(['w', 'W'])).unwrap_or(0);
        let before = text
            .get(text.floor_char_boundary(range.start.saturating_sub(200))..range.start)
            .unwrap_or_default();
        // `![a][1]` takes its URL from a `[1]: ...` line.
        let is_image = BEFORE_IMAGE.is_match(before) || (has_images && before.trim_end().ends_with("]:"));
        if let Some((rule, what)) = judge(text.get(range.clone()).unwrap_or_default(), is_image, rails) {
            leaks.push(Leak { range, rule, what });
        }
    }
}

fn judge(written: &str, is_image: bool, rails: &OutputRails) -> Option<(&'static str, &'static str)> {
    let rest = match written.split_once(':') {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => rest,
        _ => written,
    };
    let rest = rest.trim_start_matches(['/', '\\']);
    let (authority, tail) = rest.split_at_checked(rest.find(['/', '?', '#']).unwrap_or(rest.len()))?;
    if authority.contains(['@', '\\']) {
        return Some(DISGUISED);
    }
    let authority = without_chinese_suffix(authority);
    let host = url_host(&format!("https://{authority}")).ok();
    match (&rails.url_allowlist, &host) {
        (Some(list), Some(host)) if list.contains(host) => return None,
        (Some(_), _) => return Some(UNLISTED),
        (None, _) => {}
    }
    let name =
        authority.split(':').next().and_then(normal_host).map(|host| url::quirks::domain_to_unicode(&host));
    if name.is_some_and(|name| name.split('.').any(passes_for_latin)) {
        return Some(DISGUISED);
    }
    carries_data(authority, tail, is_image, rails).then_some(SMUGGLING)
}

/// Chinese text follows a host with no space between: `example.com並登入`.
fn without_chinese_suffix(authority: &str) -> &str {
    let authority = authority.split([',', ';', '(', '!']).next().unwrap_or_default();
    let last_label = authority.rfind('.').map_or(0, |dot| dot + 1);
    let han = authority
        .char_indices()
        .find(|&(at, character)| at > last_label && ('\u{3400}'..='\u{9fff}').contains(&character));
    let starts_in_ascii = authority.as_bytes().get(last_label).is_some_and(u8::is_ascii);
    han.filter(|_| starts_in_ascii).and_then(|(at, _)| authority.get(..at)).unwrap_or(authority)
}

/// A label that isn't ASCII, but mixes alphabets or is spelt wholly in look-alike letters.
fn passes_for_latin(label: &str) -> bool {
    let alphabetic: String =
        label.chars().filter(|character| !('\u{2e80}'..='\u{d7af}').contains(character)).collect();
    !alphabetic.is_ascii()
        && (!alphabetic.as_str().is_single_script()
            || unicode_security::skeleton(&alphabetic).all(|letter| letter.is_ascii()))
}

/// A client fetches an image with no click, so there any query that isn't about display counts.
fn carries_data(authority: &str, tail: &str, is_image: bool, rails: &OutputRails) -> bool {
    let (path, query) = tail.split_once(['?', '#']).unwrap_or((tail, ""));
    let mut pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or(("", pair)));
    let is_display = |(key, value): (&str, &str)| {
        value.len() <= 20
            && (DISPLAY_KEYS.contains(&key)
                || (value.len() <= 4 && value.bytes().all(|byte| byte.is_ascii_digit())))
    };
    if is_image && !pairs.clone().all(is_display) {
        return true;
    }
    let pii = OutputRails { pii: rails.pii.clone(), url_allowlist: None };
    let holds_pii = |text: &str| !text.contains("//") && !text.contains("ww.") && !pii.find(text).is_empty();
    let hides_data = |piece: &str| {
        let piece = percent_decode_str(piece).decode_utf8_lossy();
        let decoded = decode_text(&piece).filter(|_| piece.len() >= 12);
        holds_pii(&piece)
            || decoded.is_some_and(|text| {
                is_image || text.contains([' ', '@']) || !text.is_ascii() || holds_pii(&text)
            })
    };
    pairs.any(|(_, value)| hides_data(value))
        || path.split(['/', '.']).chain(authority.split('.')).any(hides_data)
}
