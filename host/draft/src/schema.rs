//! What a tool's definition declares. Descriptions are never read: they are the server's own text.

use std::collections::BTreeSet;

use toolrail_json::{Kind, Value};

use crate::evidence::{Argument, MAX_DEPTH, Tool, type_of};

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
/// References and alternatives can be made to multiply without end.
const MAX_STEPS: usize = 20_000;
const MAX_ALTERNATIVE_DEPTH: usize = 8;

#[derive(Debug, Default, Clone)]
pub(crate) struct Declared {
    pub is_required: bool,
    /// Of the argument itself, and of its values: they differ for a list. `any` where it is left open.
    pub types: BTreeSet<&'static str>,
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

fn get<'a>(object: Value<'a>, name: &str) -> Value<'a> {
    object.members().find(|(key, _)| key.text() == name).unwrap_or_default().1
}

pub(crate) fn declare(tool: &mut Tool, definition: Value<'_>) {
    let definition = get(definition, "function").or(definition);
    let annotations = get(definition, "annotations");
    tool.says_read_only |= get(annotations, "readOnlyHint").is_true();
    tool.says_destructive |= get(annotations, "destructiveHint").is_true();
    let keys =
        ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];
    let root = keys.into_iter().fold(Value::default(), |found, key| found.or(get(definition, key)));
    Reader { root, steps: MAX_STEPS }.argument(&mut tool.arguments, root, true, 0);
}

struct Reader<'a> {
    root: Value<'a>,
    steps: usize,
}

impl<'a> Reader<'a> {
    fn argument(&mut self, argument: &mut Argument, schema: Value<'a>, is_required: bool, depth: usize) {
        let (forms, is_nullable) = self.forms(schema);
        let mut values = Vec::new();
        for &form in &forms {
            if types(form).contains(&"array") {
                values.extend(self.forms(get(form, "items")).0)
            } else {
                values.push(form)
            }
        }
        let only = |forms: &[Value<'a>]| if let [form] = forms { *form } else { Value::default() };
        let limit = |form, camel, snake| {
            let limit = get(form, camel).or(get(form, snake));
            limit.raw().trim_matches('"').parse().ok().filter(|limit: &f64| limit.is_finite())
        };
        let declared = Declared {
            is_required: is_required && !is_nullable,
            types: forms.iter().flat_map(|&form| types(form)).collect(),
            value_types: values.iter().flat_map(|&form| types(form)).collect(),
            choices: values.iter().map(|&form| choices(form)).reduce(|a, b| Some(&a? | &b?)).flatten(),
            minimum: limit(only(&values), "minimum", "exclusiveMinimum"),
            maximum: limit(only(&values), "maximum", "exclusiveMaximum"),
            max_length: limit(only(&values), "maxLength", "max_length"),
            max_items: limit(only(&forms), "maxItems", "max_items"),
        };
        argument.declared = Some(match argument.declared.take() {
            Some(earlier) => earlier.widen(declared),
            None => declared,
        });
        let mut listed = BTreeSet::new();
        for &form in values.iter().filter(|_| depth < MAX_DEPTH) {
            for (key, schema) in get(form, "properties").members() {
                let is_required =
                    values.len() == 1 && get(form, "required").items().any(|name| name.text() == key.text());
                if let Some(member) = argument.member(&key.text()).filter(|_| self.steps > 0) {
                    self.argument(member, schema, is_required, depth + 1);
                }
                listed.insert(key.text());
            }
        }
        // Another definition of the tool has these, and this one doesn't.
        let dropped = argument.members.iter_mut().filter(|(key, _)| !listed.contains(key.as_str()));
        dropped
            .filter_map(|(_, member)| member.declared.as_mut())
            .for_each(|declared| declared.is_required = false);
    }

    /// A schema's alternatives other than null, with references followed, and whether null is one.
    fn forms(&mut self, schema: Value<'a>) -> (Vec<Value<'a>>, bool) {
        let (mut forms, mut is_nullable, mut pending) = (Vec::new(), false, vec![(schema, 0)]);
        while let Some((schema, depth)) = pending.pop() {
            self.steps = self.steps.saturating_sub(1);
            let reference = get(schema, "$ref").text();
            let alternatives = ["anyOf", "any_of", "oneOf", "allOf"]
                .into_iter()
                .fold(Value::default(), |found, key| found.or(get(schema, key)));
            let kind = get(schema, "type");
            let is_null = |kind: Value<'_>| kind.literal().eq_ignore_ascii_case("null");
            is_nullable |= is_null(kind) || kind.items().any(is_null) || get(schema, "nullable").is_true();
            if self.steps == 0 || depth > MAX_ALTERNATIVE_DEPTH {
                forms.push(Value::default());
            } else if let Some(path) = reference.strip_prefix("#/") {
                pending.push((path.split('/').fold(self.root, get), depth + 1));
            } else if kind.is_null() && !alternatives.is_empty() {
                pending.extend(alternatives.items().map(|form| (form, depth + 1)));
            } else if !is_null(kind) {
                forms.push(schema);
            }
        }
        (forms, is_nullable)
    }
}

/// Gemini writes them in capitals.
fn types(form: Value<'_>) -> Vec<&'static str> {
    let kind = get(form, "type");
    let is_named =
        |name: &&str| kind.items().chain([kind]).any(|kind| kind.literal().eq_ignore_ascii_case(name));
    let mut found: Vec<_> = TYPES.into_iter().filter(is_named).collect();
    if found.is_empty() {
        found.extend(get(form, "enum").items().filter(|choice| !choice.is_null()).map(type_of));
        found.extend((!get(form, "properties").is_null()).then_some("object"));
    }
    if found.is_empty() { vec!["any"] } else { found }
}

fn choices(form: Value<'_>) -> Option<BTreeSet<String>> {
    let listed = get(form, "enum").items().chain([get(form, "const")]).filter(|choice| !choice.is_null());
    let strings = listed.map(|choice| (choice.kind() == Kind::String).then(|| choice.text().into_owned()));
    strings.collect::<Option<BTreeSet<_>>>().filter(|choices| !choices.is_empty())
}
