//! What a body holds, in terms that every dialect shares.

use std::borrow::Cow;

use toolrail_json::Value;

use crate::{Call, ToolResult};

/// One thing found in a body. Messages come in the body's order, after the tool definitions.
#[derive(Debug)]
pub enum Item<'a> {
    /// A string that the user or the operator wrote.
    Prompt(Role, Value<'a>),
    /// A string that the assistant wrote for the user to read, in a past turn. Its thinking is left out.
    Said(Value<'a>),
    Call(Call<'a>),
    Result(ToolResult<'a>),
    /// A tool's definition: its description and its schema.
    Tool {
        name: Cow<'a, str>,
        definition: Value<'a>,
    },
    /// The kind of a tool that the provider may run itself, so the model reads its results unseen.
    ProviderTool(Cow<'a, str>),
    /// Content that can't be read as text, such as an image. It holds the kind.
    Skipped(Cow<'a, str>),
    /// The model has read more than this body holds, and no [`crate::Link`] says where to find the rest.
    HistoryMissing,
    /// The request asks for a streamed reply.
    Streamed,
    /// The request asks for a reply that is fetched later, on another route.
    Background,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    User,
}
