//! Tells generated values from names.
//!
//! Entropy does this badly for short texts: `get_user_by_display_name` has more of it than most
//! hexadecimal keys. So this asks instead how much of a value can be read as words.

/// For each letter from `a` to `z`, the letters that often follow it in English words and in names in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxyz",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdegilmorsuy",
    "abcdefgilmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortuy",
    "abcdefgklmnoprstvxz",
    "aeosu",
    "aeinsu",
    "adeilopstuy",
    "abeilmopsuy",
    "acdefgiklnopstuvy",
    "abcdfgijklmnoprstuvwxy",
    "aehiloprstuy",
    "lu",
    "acdefgiklmnoprstuvy",
    "acehiklmopqstuwy",
    "acehiloprstuwy",
    "abcdefgilmnoprst",
    "aeio",
    "aehinors",
    "aceipty",
    "eilmnopst",
    "aeiou",
];

/// The pieces of a name, which end at marks, at digits and at changes of case: `myAPIKey2` has `my`,
/// `API`, `Key` and `2`.
pub(super) fn pieces(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_ascii_alphanumeric());
        let run =
            |from: usize, is_alike: fn(&u8) -> bool| rest.bytes().skip(from).take_while(is_alike).count();
        let length = match run(0, u8::is_ascii_uppercase) {
            0 => run(0, u8::is_ascii_lowercase).max(run(0, u8::is_ascii_digit)),
            1 => 1 + run(1, u8::is_ascii_lowercase),
            // The last capital starts the next piece.
            capitals if rest.as_bytes().get(capitals).is_some_and(u8::is_ascii_lowercase) => capitals - 1,
            capitals => capitals,
        };
        if length == 0 {
            return None;
        }
        let (piece, after) = rest.split_at_checked(length)?;
        rest = after;
        Some(piece)
    })
}

fn is_usual_pair(pair: &[u8; 2]) -> bool {
    let [first, second] = pair.map(|letter| letter.to_ascii_lowercase());
    let followers = FOLLOWERS.get(usize::from(first.wrapping_sub(b'a')));
    followers.is_some_and(|followers| followers.as_bytes().contains(&second))
}

/// A long piece may be words run together, so it may have a few unusual pairs of letters.
fn reads_as_word(piece: &str) -> bool {
    let unusual = piece.as_bytes().array_windows().filter(|pair| !is_usual_pair(pair)).count();
    piece.len() >= 3
        && unusual <= piece.len() / 6
        && piece.bytes().any(|byte| b"aeiouyAEIOUY".contains(&byte))
}

/// Whether less than half of the value reads as words.
pub(in crate::output) fn is_random(value: &str) -> bool {
    let (mut in_words, mut in_noise) = (0, 0);
    for part in value.split(|character: char| !character.is_ascii_alphanumeric()) {
        // Names are full of numbers and of short parts such as `db` and `v2`, so these count for neither side.
        if part.len() <= 3 && !reads_as_word(part) || part.bytes().all(|byte| byte.is_ascii_digit()) {
            continue;
        }
        let is_hexadecimal = part.len() >= 8 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        for piece in pieces(part) {
            // Three random letters often read as a word.
            let is_likely = piece.len() > 3 || part.len() < 20;
            if !is_hexadecimal && is_likely && reads_as_word(piece) {
                in_words += piece.len();
            } else {
                in_noise += piece.len();
            }
        }
    }
    in_noise >= 7 && in_noise > in_words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_cut_at_marks_digits_and_changes_of_case() {
        assert_eq!(pieces("myAPIKey2_old-ID").collect::<Vec<_>>(), ["my", "API", "Key", "2", "old", "ID"]);
    }

    #[test]
    fn names_are_not_random() {
        for name in ["get_user_by_display_name", "s3_api_key", "OAuth2PasswordBearer", "report-2024-q3-v2"] {
            assert!(!is_random(name), "{name}");
        }
    }

    #[test]
    fn nearly_all_generated_values_are_random() {
        let mut random = fastrand::Rng::with_seed(1);
        let makers: [fn(&mut fastrand::Rng) -> char; 3] =
            [|it| it.alphanumeric(), |it| it.digit(16), |it| it.digit(36)];
        for make in makers {
            let values = (0..2000).map(|_| (0..24).map(|_| make(&mut random)).collect::<String>());
            let missed = values.filter(|value| !is_random(value)).count();
            assert!(missed <= 20, "{missed} of 2000 were taken for names");
        }
    }
}
