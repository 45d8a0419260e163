//! Looking up an object's members by name.
//!
//! Parsers disagree on which of two equal keys counts, and Go's also ignores case. With `{"name": "a", "Name": "b"}`
//! the guard could check one tool while the client runs the other. So a name that is looked up must be there at
//! most once, and in exactly that spelling.

use std::borrow::Cow;

use crate::{Error, Value};

impl<'a> Value<'a> {
    /// The named members, in one pass. It is an error if a name is there twice, or in another case.
    pub fn pick<const N: usize>(self, names: [&str; N]) -> Result<[Value<'a>; N], Error> {
        self.pick_and_visit(names, &mut |_, _| {})
    }

    /// As [`Value::pick`], and gives each other member to `other` in the same pass.
    pub fn pick_and_visit<const N: usize>(
        self,
        names: [&str; N],
        other: &mut dyn FnMut(Cow<'a, str>, Value<'a>),
    ) -> Result<[Value<'a>; N], Error> {
        let mut picked = [Value::default(); N];
        for (key, value) in self.members() {
            let key = key.text();
            let is_ascii = key.is_ascii();
            let mut is_picked = false;
            for (name, slot) in names.iter().zip(&mut picked) {
                let is_match = key.eq_ignore_ascii_case(name) || (!is_ascii && folds_to(&key, name));
                if !is_match {
                    continue;
                }
                if key != *name || !slot.is_absent() {
                    return Err(Error::AmbiguousKey((*name).to_owned()));
                }
                *slot = value;
                is_picked = true;
            }
            if !is_picked {
                other(key, value);
            }
        }
        Ok(picked)
    }

    /// One member, on the terms of [`Value::pick`].
    pub fn get(self, name: &str) -> Result<Value<'a>, Error> {
        self.pick([name]).map(|[value]| value)
    }
}

/// Whether Unicode's case rules turn `key` into `name`, as they turn the Kelvin sign into `k`.
fn folds_to(key: &str, name: &str) -> bool {
    key.len() > name.len() && key.to_uppercase().to_lowercase() == name.to_lowercase()
}

#[cfg(test)]
mod tests {
    use crate::{Error, parse};

    #[test]
    fn a_key_that_parsers_read_differently_is_an_error() {
        for text in [
            r#"{"kind": 1, "kind": 2}"#,
            r#"{"Kind": 1}"#,
            r#"{"\u212aind": 1}"#,
            r#"{"kind": null, "\u006bind": 2}"#,
        ] {
            assert_eq!(
                parse(text).unwrap().get("kind").unwrap_err(),
                Error::AmbiguousKey("kind".to_owned()),
                "{text}"
            );
        }
    }

    #[test]
    fn other_keys_may_repeat_and_are_all_visited() {
        let mut others = Vec::new();
        let object = parse(r#"{"x": 1, "a": null, "x": 2}"#).unwrap();
        let [a, b] = object.pick_and_visit(["a", "b"], &mut |_, value| others.push(value.raw())).unwrap();
        assert!(a.is_null() && !a.is_absent() && b.is_absent());
        assert_eq!(others, ["1", "2"]);
    }
}
