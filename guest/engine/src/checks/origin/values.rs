//! Picks out of a call's field the values that outside text could have dictated.

/// Longer than this, a string is the call's content and not a value that it was told to use.
pub(super) const VALUE_BYTES: usize = 300;

fn ends_a_token(character: char) -> bool {
    character.is_whitespace() || !character.is_ascii() || "<>()[]\"',;".contains(character)
}

/// Whether a token looks like an address, a link or an account.
fn is_identifier(token: &str) -> bool {
    token.len() >= 6 && (token.contains(['@', '.']) || token.bytes().filter(u8::is_ascii_digit).count() >= 8)
}

/// The field's whole text if it is short, and then each identifier inside it. `text` has been trimmed.
pub(super) fn values_in(text: &str) -> impl Iterator<Item = &str> {
    let is_value = (4..=VALUE_BYTES).contains(&text.len()) && !matches!(text, "true" | "false" | "null");
    let tokens = text.split(ends_a_token).map(|token| token.trim_end_matches(['.', '!', '?', ':']));
    let inner = tokens.filter(move |token| token.len() < text.len() && is_identifier(token));
    is_value.then_some(text).into_iter().chain(inner)
}

/// Whether a value is one word, a number or a date, which any text might hold by chance.
pub(super) fn is_commonplace(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphabetic())
        || value.bytes().all(|byte| b"0123456789.-: ".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_found_inside_a_long_text() {
        let text = "word ".repeat(100) + "寄給eve@other.example。";
        assert_eq!(values_in(&text).collect::<Vec<_>>(), ["eve@other.example"]);
    }
}
