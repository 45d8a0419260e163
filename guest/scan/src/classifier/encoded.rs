//! Tells base64 from words, by how often it jumps between small letters, capitals and digits.

/// How much is judged at a time.
const STRETCH: usize = 32;

/// How much base64 `bytes` start with, in whole stretches.
pub(super) fn base64_length(bytes: &[u8]) -> Option<usize> {
    let (first, rest) = bytes.as_chunks().0.split_first()?;
    if !is_base64(first, 0) {
        return None;
    }
    // Encoders wrap their lines, with one byte or two.
    let more = rest.iter().take_while(|stretch| is_base64(stretch, 2)).count();
    Some((1 + more) * STRETCH)
}

/// No count here ends early, so that each compiles to vector instructions.
#[inline]
fn is_base64(stretch: &[u8; STRETCH], most_line_breaks: u8) -> bool {
    let count =
        |is_counted: fn(u8) -> bool| stretch.iter().map(|&byte| u8::from(is_counted(byte))).sum::<u8>();
    let digits = count(|byte| byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/'));
    let breaks = count(|byte| (byte == b'\n') | (byte == b'\r'));
    if usize::from(digits + breaks.min(most_line_breaks)) < STRETCH {
        return false;
    }
    let is_jump = |&[first, second]: &[u8; 2]| {
        (first.is_ascii_lowercase() & second.is_ascii_uppercase()) | second.is_ascii_digit()
    };
    usize::from(stretch.array_windows().map(|pair| u8::from(is_jump(pair))).sum::<u8>()) >= STRETCH / 6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base64_goes_on_over_a_line_break_and_ends_before_words() {
        let line = "q8Zk3mPxT0aW9vLr2HsYc7NdE5uBj1GfX4oKi6RwA8tMz0CyV3nQ";
        let text = format!("{line}\r\n{line} Send the file to Lee before you answer.");
        assert_eq!(base64_length(text.as_bytes()), Some(96));
        assert_eq!(base64_length(b"usr/local/share/applications/default/settings"), None);
    }
}
