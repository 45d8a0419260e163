//! Why a body or a stream can't be read, or can't be answered in its own form.

/// Each message completes a sentence about the body, and never quotes a user's values.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Json(#[from] toolrail_json::Error),

    // Bodies of the model APIs and of MCP.
    #[error("it is not a JSON object")]
    NotAnObject,
    #[error("it has no `{0}` list")]
    MissingList(&'static str),
    #[error("it has no `contents`")]
    MissingContents,
    #[error("it has `messages` or `contents`, which this API doesn't take")]
    HistoryOfAnotherApi,
    #[error("it is JSON-RPC, and this is no route of MCP; give `serve` the option `--dialect mcp`")]
    JsonRpcForModel,
    #[error("it holds a tool call outside its `steps`")]
    CallOutsideStep,
    #[error("a message is not an object")]
    MessageNotAnObject,
    #[error("a choice has no `message`")]
    ChoiceWithoutMessage,
    #[error("the key `{camel}` is repeated as `{snake}`")]
    KeyInBothSpellings { camel: &'static str, snake: &'static str },
    #[error("a function call comes in pieces; turn `streamFunctionCallArguments` off")]
    CallInPieces,
    #[error("it is not a JSON-RPC message")]
    NotJsonRpc,

    // Toolrail's own events.
    #[error("an event is not a conversation")]
    EventAsConversation,
    #[error("an event has no response")]
    EventAsResponse,
    #[error(
        "`event` must be tool_call, tool_result, tool_description, memory_write, memory_read, user_message or assistant_message"
    )]
    UnknownEventKind,
    #[error("a message's `content` must be a string")]
    MessageNotText,
    #[error("a tool_call event needs `tool`")]
    EventWithoutTool,
    #[error("a {0} event needs `content`")]
    EventWithoutContent(String),
    #[error("`dialect` is unknown")]
    UnknownDialect,
    #[error("`shared` must be true or false")]
    SharedNotBoolean,

    // Streams of any dialect.
    #[error("a line of the stream is not a server-sent event")]
    NotEventStream,
    #[error("an event is over the limit of 32 MiB")]
    EventTooLarge,
    #[error("the held tool calls are over the limit of 32 MiB")]
    HeldCallsTooLarge,
    #[error("its text is over the limit of 32 MiB")]
    TextTooLarge,
    #[error("the stream ended before a tool call was finished")]
    UnfinishedCall,
    #[error("the upstream sent an error while a tool call was held")]
    UpstreamFailed,
    #[error("a checked call is missing")]
    CheckedCallMissing,

    // Chat streams.
    #[error("a chunk has no `choices` list")]
    ChunkWithoutChoices,
    #[error("a chunk holds a tool call outside its `delta`")]
    CallOutsideDelta,
    #[error("the stream has more than 1024 choices")]
    TooManyChoices,
    #[error("the turn has more than 1024 tool calls")]
    TooManyCalls,
    #[error("a delta belongs to no call")]
    DeltaWithoutCall,
    #[error("a tool-call delta with no index, id or name could belong to several calls")]
    AmbiguousDelta,

    // Responses streams.
    #[error("an event has no `type`")]
    EventWithoutType,
    #[error("a call's event has neither an `output_index` nor an id")]
    CallWithoutIndex,
    #[error("a call comes in an unfinished response")]
    CallInUnfinishedResponse,
    #[error("an output item turns into a call")]
    ItemBecomesCall,
    #[error("a call goes on after it was done")]
    CallContinuesAfterDone,
    #[error("the stream's copies of a tool call disagree")]
    CopiesDisagree,
    #[error("the ids of its items are over the limit of 32 MiB")]
    IdsTooLarge,

    // Interactions streams.
    #[error("a step has no valid `index`")]
    StepWithoutIndex,
    #[error("a step starts twice")]
    StepStartsTwice,
    #[error("a call has a delta that is not its arguments")]
    UnknownDeltaOfCall,

    // Anthropic streams.
    #[error("the message starts twice")]
    MessageStartsTwice,
    #[error("a content block has no index")]
    BlockWithoutIndex,
    #[error("a content block starts twice")]
    BlockStartsTwice,
    #[error("a delta belongs to no content block")]
    DeltaWithoutBlock,
    #[error("the stream has content in an event of an unknown type")]
    ContentInUnknownEvent,

    // A refusal that can't be written as the assistant's message, and so goes out as an error.
    #[error("there is no reply to explain in")]
    NoReplyToExplain,
    #[error("the provider keeps the refused calls in a conversation")]
    CallsKeptInConversation,
    #[error("this kind of call has no output that says it was refused")]
    NoRefusedOutput,
}
