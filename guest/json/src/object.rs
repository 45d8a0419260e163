//! Writing objects: new ones, and changed copies of those that were read.

use crate::{Json, ToJson, Value};

/// A new object, whose members keep the order in which they are added.
#[derive(Debug, Clone)]
#[must_use]
pub struct Object {
    /// Everything but the closing brace.
    text: String,
}

impl Default for Object {
    fn default() -> Self {
        Self::new()
    }
}

impl Object {
    pub fn new() -> Self {
        let mut text = String::with_capacity(128);
        text.push('{');
        Self { text }
    }

    /// Adds a member, unless its value is absent.
    pub fn with(mut self, name: &str, value: impl ToJson) -> Self {
        if !value.is_absent() {
            self.push(&name, &value);
        }
        self
    }

    pub fn finish(self) -> Json {
        Json::from_raw(self.into_string())
    }

    pub fn into_string(mut self) -> String {
        self.text.push('}');
        self.text
    }

    fn push(&mut self, key: &dyn ToJson, value: &dyn ToJson) {
        if self.text.len() > 1 {
            self.text.push(',');
        }
        key.write_json(&mut self.text);
        self.text.push(':');
        value.write_json(&mut self.text);
    }
}

impl ToJson for Object {
    fn write_json(&self, out: &mut String) {
        out.extend([&self.text, "}"]);
    }
}

/// A copy of an object with some members changed. The others keep their order and their bytes.
#[derive(Debug, Clone)]
#[must_use]
pub struct Patch<'a> {
    object: Value<'a>,
    changes: Vec<(&'a str, Change)>,
}

#[derive(Debug, Clone)]
enum Change {
    Set(Json),
    Remove,
}

impl<'a> Value<'a> {
    /// Starts a changed copy of this object. Any other kind of value counts as an empty object.
    pub fn patch(self) -> Patch<'a> {
        Patch { object: self, changes: Vec::new() }
    }
}

impl<'a> Patch<'a> {
    /// Replaces every member of this name, or adds one at the end. An absent value changes nothing.
    pub fn set(self, name: &'a str, value: impl ToJson) -> Self {
        if value.is_absent() { self } else { self.change(name, Change::Set(Json::of(value))) }
    }

    /// Removes every member of this name.
    pub fn remove(self, name: &'a str) -> Self {
        self.change(name, Change::Remove)
    }

    pub fn finish(self) -> Json {
        self.to_object().finish()
    }

    pub fn into_string(self) -> String {
        self.to_object().into_string()
    }

    fn change(mut self, name: &'a str, change: Change) -> Self {
        self.changes.retain(|(earlier, _)| *earlier != name);
        self.changes.push((name, change));
        self
    }

    fn to_object(&self) -> Object {
        let mut object = Object::new();
        let mut not_seen: Vec<_> = self.changes.iter().collect();
        for (key, value) in self.object.members() {
            let name = key.text();
            match self.changes.iter().find(|(changed, _)| *changed == name) {
                Some((_, Change::Set(new))) => object.push(&key, new),
                Some((_, Change::Remove)) => {}
                None => object.push(&key, &value),
            }
            not_seen.retain(|(changed, _)| *changed != name);
        }
        for (name, change) in not_seen {
            if let Change::Set(new) = change {
                object.push(name, new);
            }
        }
        object
    }
}

impl ToJson for Patch<'_> {
    fn write_json(&self, out: &mut String) {
        // A large object is moved and not copied where it can be.
        if out.is_empty() {
            *out = self.to_object().into_string();
        } else {
            self.to_object().write_json(out);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse;

    #[test]
    fn an_object_leaves_out_only_what_is_absent() {
        let [null, absent] = parse(r#"{"null": null}"#).unwrap().pick(["null", "absent"]).unwrap();
        let object = Object::new().with("a", absent).with("b", null).with("c", None::<u32>).with("d", "");
        assert_eq!(object.into_string(), r#"{"b":null,"d":""}"#);
    }

    #[test]
    fn a_patch_changes_every_copy_of_a_key_and_keeps_the_other_bytes() {
        let object = parse(r#"{"a": 1, "n": 1.50, "\u0061": 2, "b": 3, "b": 4}"#).unwrap();
        let patch = object.patch().set("z", true).set("a", "").remove("b").set("n", None::<u32>);
        assert_eq!(patch.into_string(), r#"{"a":"","n":1.50,"\u0061":"","z":true}"#);
    }
}
