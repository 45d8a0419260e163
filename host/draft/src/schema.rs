//! Reads what a tool's definition declares about its arguments.
//!
//! A server writes its own definitions. Descriptions are therefore never read, and the work on a schema is
//! bounded, since references and alternatives can be made to multiply without end.

use std::collections::BTreeSet;

use toolrail_json::{Kind, Value};

use crate::evidence::{Argument, MAX_DEPTH, Tool, type_of};

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
/// How many schemas are visited for one definition.
const MAX_STEPS: usize = 20_000;
const MAX_ALTERNATIVE_DEPTH: usize = 8;

#[derive(Debug, Default, Clone)]
pub(crate) struct Declared {
    pub is_required: bool,
    /// The types that the argument itself may have, or `any` if the schema leaves that open.
    pub types: BTreeSet<&'static str>,
    /// The types of its values. For a list, those are its elements.
    pub value_types: BTreeSet<&'static str>,
    /// The strings of an `enum`, where nothing else is allowed.
    pub choices: Option<BTreeSet<String>>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub max_length: Option<f64>,
    pub max_items: Option<f64>,
}

impl Declared {
    /// Allows whatever either of two definitions of a tool allows.
    fn widen(mut self, other: Self) -> Self {
        let larger = |a: Option<f64>, b| a.zip(b).map(|(a, b)| a.max(b));
        self.types.extend(other.types);
        self.value_types.extend(other.value_types);
        Self {
            is_required: self.is_required && other.is_required,
            choices: self.choices.zip(other.choices).map(|(a, b)| &a | &b),
            minimum: self.minimum.zip(other.minimum).map(|(a, b)| a.min(b)),
            maximum: larger(self.maximum, other.maximum),
            max_length: larger(self.max_length, other.max_length),
            max_items: larger(self.max_items, other.max_items),
            ..self
        }
    }
}

/// An object's member, or null if it has none of that name.
fn get<'a>(object: Value<'a>, name: &str) -> Value<'a> {
    object.members().find(|(key, _)| key.text() == name).unwrap_or_default().1
}

/// The first of these members that isn't null. The APIs spell some keys differently.
fn get_any<'a>(object: Value<'a>, names: &[&str]) -> Value<'a> {
    names.iter().map(|name| get(object, name)).find(|value| !value.is_null()).unwrap_or_default()
}

pub(crate) fn declare(tool: &mut Tool, definition: Value<'_>) {
    let definition = get(definition, "function").or(definition);
    let annotations = get(definition, "annotations");
    tool.says_read_only |= get(annotations, "readOnlyHint").is_true();
    tool.says_destructive |= get(annotations, "destructiveHint").is_true();
    let keys =
        ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];
    let root = get_any(definition, &keys);
    Reader { root, steps_left: MAX_STEPS }.read_argument(&mut tool.arguments, root, true, 0);
}

struct Reader<'a> {
    root: Value<'a>,
    steps_left: usize,
}

/// The schemas that a value may match, with references followed.
#[derive(Default)]
struct Alternatives<'a> {
    /// Those other than null.
    schemas: Vec<Value<'a>>,
    is_nullable: bool,
}

impl<'a> Reader<'a> {
    fn read_argument(&mut self, argument: &mut Argument, schema: Value<'a>, is_required: bool, depth: usize) {
        let Alternatives { schemas, is_nullable } = self.alternatives(schema);
        let mut of_values = Vec::new();
        for &schema in &schemas {
            if types(schema).contains(&"array") {
                of_values.extend(self.alternatives(get(schema, "items")).schemas);
            } else {
                of_values.push(schema);
            }
        }
        let declared = Declared {
            is_required: is_required && !is_nullable,
            types: schemas.iter().flat_map(|&schema| types(schema)).collect(),
            value_types: of_values.iter().flat_map(|&schema| types(schema)).collect(),
            choices: choices(&of_values),
            minimum: limit(&of_values, &["minimum", "exclusiveMinimum"]),
            maximum: limit(&of_values, &["maximum", "exclusiveMaximum"]),
            max_length: limit(&of_values, &["maxLength", "max_length"]),
            max_items: limit(&schemas, &["maxItems", "max_items"]),
        };
        argument.declared = Some(match argument.declared.take() {
            Some(earlier) => earlier.widen(declared),
            None => declared,
        });
        if depth < MAX_DEPTH {
            self.read_members(argument, &of_values, depth);
        }
    }

    fn read_members(&mut self, argument: &mut Argument, schemas: &[Value<'a>], depth: usize) {
        let mut listed = BTreeSet::new();
        for &object in schemas {
            for (key, schema) in get(object, "properties").members() {
                let key = key.text();
                let is_required =
                    schemas.len() == 1 && get(object, "required").items().any(|name| name.text() == key);
                if let Some(member) = argument.member(&key)
                    && self.steps_left > 0
                {
                    self.read_argument(member, schema, is_required, depth + 1);
                }
                listed.insert(key);
            }
        }
        // A member that only another definition of the tool has is optional.
        for (key, member) in &mut argument.members {
            if !listed.contains(key.as_str())
                && let Some(declared) = &mut member.declared
            {
                declared.is_required = false;
            }
        }
    }

    fn alternatives(&mut self, schema: Value<'a>) -> Alternatives<'a> {
        let names_null = |kind: Value<'_>| kind.literal().eq_ignore_ascii_case("null");
        let mut found = Alternatives::default();
        let mut pending = vec![(schema, 0)];
        while let Some((schema, depth)) = pending.pop() {
            self.steps_left = self.steps_left.saturating_sub(1);
            let reference = get(schema, "$ref").text();
            let inner = get_any(schema, &["anyOf", "any_of", "oneOf", "allOf"]);
            let kind = get(schema, "type");
            found.is_nullable |=
                names_null(kind) || kind.items().any(names_null) || get(schema, "nullable").is_true();
            if self.steps_left == 0 || depth > MAX_ALTERNATIVE_DEPTH {
                // An empty schema allows anything, so no rule is drafted from what wasn't read.
                found.schemas.push(Value::default());
            } else if let Some(path) = reference.strip_prefix("#/") {
                pending.push((path.split('/').fold(self.root, get), depth + 1));
            } else if kind.is_null() && !inner.is_empty() {
                pending.extend(inner.items().map(|schema| (schema, depth + 1)));
            } else if !names_null(kind) {
                found.schemas.push(schema);
            }
        }
        found
    }
}

/// A limit counts only where there is one alternative. Gemini writes some limits as strings.
fn limit(schemas: &[Value<'_>], keys: &[&str]) -> Option<f64> {
    let [schema] = schemas else { return None };
    let limit: f64 = get_any(*schema, keys).raw().trim_matches('"').parse().ok()?;
    if limit.is_finite() { Some(limit) } else { None }
}

/// The types that a schema names or implies. Gemini writes them in capitals.
fn types(schema: Value<'_>) -> Vec<&'static str> {
    let kind = get(schema, "type");
    let is_named =
        |name: &&str| kind.items().chain([kind]).any(|kind| kind.literal().eq_ignore_ascii_case(name));
    let mut found: Vec<_> = TYPES.into_iter().filter(is_named).collect();
    if found.is_empty() {
        found.extend(get(schema, "enum").items().filter(|choice| !choice.is_null()).map(type_of));
        if !get(schema, "properties").is_null() {
            found.push("object");
        }
    }
    if found.is_empty() { vec!["any"] } else { found }
}

/// The strings that the alternatives allow. Returns `None` if any of them allows something else.
fn choices(schemas: &[Value<'_>]) -> Option<BTreeSet<String>> {
    let mut all = BTreeSet::new();
    for &schema in schemas {
        let listed = get(schema, "enum").items().chain([get(schema, "const")]);
        let listed: Vec<_> = listed.filter(|choice| !choice.is_null()).collect();
        if listed.is_empty() || listed.iter().any(|choice| choice.kind() != Kind::String) {
            return None;
        }
        all.extend(listed.iter().map(|choice| choice.text().into_owned()));
    }
    if all.is_empty() { None } else { Some(all) }
}
