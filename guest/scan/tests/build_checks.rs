//! The checks with which the build script refuses a pattern or a data file.

#![allow(dead_code, reason = "only the build script's checks are used")]

#[path = "../build/concepts.rs"]
mod concepts;
#[path = "../src/patterns/mod.rs"]
mod patterns;
#[path = "../build/secret_rules.rs"]
mod secret_rules;

const RULES: &str = "
formats:
  - {name: acme, keywords: [acme_], pattern: 'acme_[a-z]{8}', matches: [a], ignores: [b]}
general: {keywords: [pass], matches: [c], ignores: [d]}
";

#[test]
fn a_malformed_rule_file_is_refused() {
    assert!(secret_rules::read(RULES).is_ok());
    for (right, wrong, error) in [
        ("[a-z]{8}", "[a-z{8}", "the rule `acme` has a pattern that doesn't compile"),
        ("acme_[a-z]{8}", "a*", "matches the empty text"),
        ("acme_[a-z]{8}", "acme~", "has a `~`"),
        ("[acme_]", "[]", "needs `keywords`"),
        ("ignores: [b]", "ignores: []", "needs `ignores`"),
        ("matches: [a]", "matches: [a], chek: random", "unknown field `chek`"),
        ("matches: [a]", "matches: [a], check: lucky", "lucky"),
        ("[pass]", "[Pass]", "must be in lower case"),
    ] {
        let message = secret_rules::read(&RULES.replace(right, wrong)).unwrap_err();
        assert!(message.contains(error), "{message}");
    }
}

#[test]
fn a_malformed_word_list_is_refused() {
    assert_eq!(concepts::check("Words.\n[me] me\n[you] you\n"), Ok(()));
    for (file, error) in [
        ("Words.\n[me me\n[you] you\n", "no closing bracket"),
        ("Words.\n[me] me\n[me] you\n", "two groups named `me`"),
        ("Words.\n[me] me [you] you\n", "no brackets among them"),
        ("", "0 groups"),
    ] {
        assert!(concepts::check(file).unwrap_err().contains(error), "{file}");
    }
}
