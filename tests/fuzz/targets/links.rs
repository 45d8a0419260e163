//! Any text as a model's reply. It comes out whole if no link is refused, and defusing all of them never panics.

#![no_main]

use toolrail_scan::reply::{LinkFilter, pieces};

fn filtered(text: &str, size: usize, rule: Option<&'static str>) -> String {
    let (mut filter, characters) = (LinkFilter::default(), text.chars().collect::<Vec<_>>());
    let mut push = |piece: String, is_last| {
        filter.push(&piece, is_last, &mut |url, _| rule.filter(|_| pieces(url, "").len() < usize::MAX))
    };
    let passed: String = characters.chunks(size).map(|piece| push(piece.iter().collect(), false)).collect();
    let passed = passed + &push(String::new(), true);
    assert!(!filter.broken_rules.is_empty() || passed == text);
    passed
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for size in [7, 6000] {
        filtered(text, size, None);
        filtered(text, size, Some("url_smuggling"));
    }
});
