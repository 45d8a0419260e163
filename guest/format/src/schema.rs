//! The policy's JSON Schema, for completion in editors.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::file::{Argument, CallRequirements, File, Tool};
use super::forms::{At, Document, Literal, OneOrMany, Requirement, Rules, Setting, ToolList};

pub fn json_schema() -> String {
    // Every key's Rust default is "not set". The comments give the defaults that matter.
    let no_defaults = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("default")));
    let schema = SchemaSettings::draft07()
        .with_transform(no_defaults)
        .into_generator()
        .into_root_schema_for::<Document>();
    serde_json::to_string_pretty(&schema).unwrap_or_default() + "\n"
}

/// Implements `JsonSchema` for a type with its own parser. The schema is written where the type is used.
macro_rules! inline_schema {
    ($name:ident $(<$inner:ident>)?, |$generator:pat_param| $schema:expr) => {
        impl$(<$inner: JsonSchema>)? JsonSchema for $name$(<$inner>)? {
            fn schema_name() -> Cow<'static, str> {
                (stringify!($name).to_owned() $(+ &$inner::schema_name())?).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline_schema!(At<T>, |generator| generator.subschema_for::<T>());
inline_schema!(Setting<T>, |generator| generator.subschema_for::<T>());
inline_schema!(Literal, |_| json_schema!({"type": ["number", "string", "boolean"]}));
inline_schema!(OneOrMany, |_| json_schema!({"type": ["string", "array"], "items": {"type": "string"}}));
inline_schema!(ToolList, |generator| generator.subschema_for::<OneOrMany>());
inline_schema!(Document, |generator| json_schema!({
    "title": "Toolrail policy",
    "anyOf": [generator.subschema_for::<File>(), generator.subschema_for::<Vec<Tool>>()],
}));
inline_schema!(Requirement, |_| json_schema!({
    "type": ["boolean", "object"],
    "properties": {"after_untrusted": {"type": "boolean", "description": "Once outside text has been read."}},
    "patternProperties": {"_(gt|gte|lt|lte)$": {"type": ["number", "string"]}},
    "additionalProperties": false,
}));
inline_schema!(Rules, |generator| {
    let mut schema = CallRequirements::json_schema(generator);
    schema.insert("additionalProperties".to_owned(), generator.subschema_for::<Argument>().into());
    schema
});
