//! Accounts and amounts in normal form, so that `1,500.50` is found as `1500.5`.

use toolrail_scan::output::is_iban;

/// Stands between fields and between numbers, so that no value matches across two.
pub(crate) const END: char = '\0';

/// A run of this many digits is an account, and a comma after it is only a comma.
pub(crate) const ACCOUNT_DIGITS: usize = 6;
const LONGEST_IBAN: usize = 42;

pub(crate) fn count_digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Digits before the point, as in `1500` or `1,500`.
pub(crate) fn is_whole_part(text: &str) -> bool {
    let sizes = if text.contains(',') { [1..=3, 3..=3] } else { [1..=usize::MAX, 0..=0] };
    text.split(',').enumerate().all(|(index, group)| {
        sizes.get(index.min(1)).is_some_and(|size| size.contains(&group.len()))
            && group.bytes().all(|byte| byte.is_ascii_digit())
    })
}

/// A number with a point, without its thousands separators and its final zeros.
pub(crate) fn plain_decimal(text: &str) -> Option<String> {
    let (whole, fraction) = text.split_once('.')?;
    let is_decimal = is_whole_part(whole) && fraction.bytes().all(|byte| byte.is_ascii_digit());
    let plain = || format!("{}.{}", whole.replace(',', ""), fraction.trim_end_matches('0'));
    is_decimal.then(|| plain().trim_end_matches('.').to_owned())
}

/// Whether `value` is only some of a number's groups, as in `1,500` or `1234 5678 9012`.
pub(crate) fn is_mid_number(before: &str, value: &str, after: &str) -> bool {
    let joins = |left: &str, separator: u8, right: &str| {
        let left = left.bytes().rev().take(ACCOUNT_DIGITS).take_while(u8::is_ascii_digit).count();
        let right = right.bytes().take(ACCOUNT_DIGITS + 1).take_while(u8::is_ascii_digit).count();
        match separator {
            b',' => (1..ACCOUNT_DIGITS).contains(&left) && right > 0,
            _ => value.contains(' ') && left > 0 && left == right,
        }
    };
    b", ".iter().any(|&mark| {
        before.strip_suffix(char::from(mark)).is_some_and(|before| joins(before, mark, value))
            || after.strip_prefix(char::from(mark)).is_some_and(|after| joins(value, mark, after))
    })
}

/// Writes a code of two or three digits in brackets, with a number right after it, as that number's first group.
pub(crate) fn with_hyphens_for_brackets(text: &str) -> String {
    let mut hyphenated = String::with_capacity(text.len());
    for (index, piece) in text.split(')').enumerate() {
        if index > 0 {
            let code = hyphenated.bytes().rev().take(4).take_while(u8::is_ascii_digit).count();
            let is_code = (2..=3).contains(&code) && hyphenated.bytes().nth_back(code) == Some(b'(');
            hyphenated.push(if is_code && piece.starts_with(|it: char| it.is_ascii_digit()) {
                '-'
            } else {
                ')'
            });
        }
        hyphenated.push_str(piece);
    }
    hyphenated
}

fn push_compact(run: &[u8], out: &mut String) {
    out.extend(run.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(|&byte| char::from(byte)));
    out.push(END);
}

/// Appends the plain form of each decimal number that stands alone.
pub(crate) fn decimals(text: &str, out: &mut String) {
    let tokens = text.split(|character: char| {
        !character.is_ascii_alphanumeric() && !matches!(character, '.' | ',' | '_' | '@')
    });
    for plain in tokens.filter_map(|token| plain_decimal(token.trim_matches(',').trim_end_matches('.'))) {
        out.push_str(&plain);
        out.push(END);
    }
}

/// Appends each number that is written in groups, such as an IBAN or `50,000`, without its separators.
pub(crate) fn ungrouped(text: &[u8], separators: &[u8], out: &mut String) {
    let group_at = |at: usize| {
        text.get(at..)
            .map(|rest| rest.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default())
            .unwrap_or_default()
    };
    let has_digit = |group: &[u8]| group.iter().any(u8::is_ascii_digit);
    let mut at = 0;
    while at < text.len() {
        let (start, mut last) = (at, group_at(at));
        let mut groups = 1;
        at += last.len();
        while let Some(separator) = text.get(at).filter(|byte| !last.is_empty() && separators.contains(byte))
        {
            let next = group_at(at + 1);
            let is_bank_code = groups == 1
                && last.len() == 4
                && next.len() == 4
                && last.first().is_some_and(u8::is_ascii_alphabetic);
            let continues = match separator {
                b'-' => !next.is_empty(),
                b',' => {
                    let digits = last.iter().filter(|byte| byte.is_ascii_digit()).count();
                    next.len() == 3
                        && next.iter().all(u8::is_ascii_digit)
                        && (1..ACCOUNT_DIGITS).contains(&digits)
                }
                // Taiwan's post office writes two groups of seven.
                _ if last.len() == 7 => groups == 1 && next.len() == 7 && has_digit(last) && has_digit(next),
                // A short group is the last of its number.
                _ => {
                    (groups == 2 || has_digit(last))
                        && last.len() <= 6
                        && (last.len() >= 3 || groups == 1)
                        && (has_digit(next) || is_bank_code)
                }
            };
            if !continues {
                break;
            }
            // An amount may follow an IBAN, whose checksum shows where it ends.
            let run = text.get(start..at).filter(|run| groups >= 4 && run.len() <= LONGEST_IBAN);
            run.filter(|run| str::from_utf8(run).is_ok_and(is_iban))
                .into_iter()
                .for_each(|run| push_compact(run, out));
            (at, last, groups) = (at + 1 + next.len(), next, groups + 1);
        }
        let run = text.get(start..at).unwrap_or_default();
        let has_fraction = matches!(text.get(at..), Some([b'.', digit, ..]) if digit.is_ascii_digit());
        if groups > 1 && !has_fraction && run.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4 {
            push_compact(run, out);
            // In Taiwan a bank's code is written before the account, and tools take the two apart.
            if let [bank @ .., b'-'] = run.get(..4).unwrap_or_default()
                && (groups, last.len() >= 10) == (2, true)
                && bank.iter().chain(last).all(u8::is_ascii_digit)
            {
                [bank, last].into_iter().for_each(|part| push_compact(part, out));
            }
        }
        at += 1;
    }
}
