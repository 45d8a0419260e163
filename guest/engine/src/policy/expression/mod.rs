//! The CEL expression of an entry's `when`.
//!
//! The `cel` crate parses and runs it. An attacker chooses the arguments and the results that it reads, and would
//! like it to come out false, or never to end. So it is [checked](check) at load, all of its work is
//! [paid for](budget), and whatever is in doubt is an error. The entry applies when there is one.

mod budget;
mod check;
mod compare;
mod functions;
mod history;
mod json;
mod layout;
mod literals;
mod pattern;
mod place;
mod rewrite;
mod time;

use std::collections::BTreeSet;
use std::sync::Arc;

use cel::common::types::{CelBool, CelString};
use cel::common::value::Val;
use cel::parser::PrattParser;
use cel::{Context, Env, ExecutionError, IdedExpr};
use toolrail_format::Source;
use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::forms::At;
use toolrail_messages::{Message, conditions};

pub(crate) use self::budget::Budget;
pub(crate) use self::history::{Label, PastCall};
use self::json::Json;
use self::pattern::Pattern;
use self::place::Mistake;
use self::time::Time;

const MAX_BYTES: usize = 4096;
const MAX_NESTING: u16 = 32;
const MAX_NODES: usize = 2000;

thread_local! {
    static FUNCTIONS: Arc<Env> = Arc::new(functions::environment());
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variable {
    Tool,
    Args,
    Principal,
    Claims,
    Now,
    Labels,
    Calls,
}

impl Variable {
    const ALL: [Self; 7] =
        [Self::Tool, Self::Args, Self::Principal, Self::Claims, Self::Now, Self::Labels, Self::Calls];

    fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Args => "args",
            Self::Principal => "principal",
            Self::Claims => "claims",
            Self::Now => "now",
            Self::Labels => "history.labels",
            Self::Calls => "history.calls",
        }
    }
}

/// What an expression is evaluated on. Only what it [reads](Expression::reads) has to be filled in.
#[derive(Default)]
pub(crate) struct Inputs<'a> {
    /// `None` where the tool that will run may have another name.
    pub tool: Option<&'a str>,
    /// As JSON. `None` where they are not known.
    pub args: Option<Arc<str>>,
    pub principal: Option<&'a str>,
    pub claims: Option<Arc<str>>,
    pub now_ms: u64,
    pub labels: &'a [Label<'a>],
    pub calls: &'a [PastCall<'a>],
    /// Why there may be more labels and calls than these.
    pub unknown_history: Option<Message>,
}

#[derive(Debug)]
pub(crate) struct Expression {
    /// On one line, so that the file's layout doesn't change it.
    pub text: String,
    tree: IdedExpr,
    variables: BTreeSet<Variable>,
    patterns: Vec<Pattern>,
    /// What it costs before any loop and any value.
    cost: usize,
    /// The labels that it asks for by name.
    pub labels: Vec<At<String>>,
}

/// An error whose words are ours, and hold none of the user's values.
fn error(cause: Message) -> ExecutionError {
    ExecutionError::InternalError(cause.pack())
}

fn wrong_type() -> ExecutionError {
    error(conditions::wrong_type())
}

impl Expression {
    pub(super) fn compile(written: &At<String>, source: &Source) -> Checked<Self> {
        if written.len() > MAX_BYTES {
            return Err(Diagnostic::new(
                &written.span,
                format!("an expression has at most {MAX_BYTES} bytes"),
            )
            .help("split it over several entries, or use a list"));
        }
        layout::check(written, source)?;
        let parser = PrattParser::new()
            .max_recursion_depth(MAX_NESTING)
            .max_expression_node_count(MAX_NODES)
            .error_recovery_limit(1)
            .enable_optional_syntax(true);
        let located = |mistake: Mistake| mistake.in_policy(written, source);
        let mut tree =
            parser.parse(written).map_err(|errors| located(Mistake::of_syntax(&errors, written)))?;
        let found = check::check(&mut tree).map_err(located)?;
        let cost = rewrite::add_meters(&mut tree);
        let label = |value: String| At { span: place::of_word(&value, written, source), value };
        Ok(Self {
            text: written.split_whitespace().collect::<Vec<_>>().join(" "),
            tree,
            variables: found.variables,
            patterns: found.patterns,
            cost,
            labels: found.labels.into_iter().map(label).collect(),
        })
    }

    pub fn reads(&self, variable: Variable) -> bool {
        self.variables.contains(&variable)
    }

    pub fn reads_history(&self) -> bool {
        self.reads(Variable::Labels) || self.reads(Variable::Calls)
    }

    /// The error says why it can't be evaluated.
    pub fn evaluate(&self, inputs: &Inputs<'_>, budget: &mut Budget) -> Result<bool, Message> {
        budget.lend(|| self.run(inputs)).map_err(|cause| self.describe(cause))
    }

    fn run(&self, inputs: &Inputs<'_>) -> Result<bool, ExecutionError> {
        budget::spend(self.cost)?;
        let mut context = Context::with_env(FUNCTIONS.with(Arc::clone));
        for &variable in &self.variables {
            context.add_variable_as_val(check::bound_name(variable), value_of(variable, inputs)?);
        }
        for (position, pattern) in self.patterns.iter().enumerate() {
            context.add_variable_as_val(check::pattern_name(position), Box::new(pattern.clone()));
        }
        let result = cel::Value::resolve_val(&self.tree, &context)?;
        let truth = result.downcast_ref::<CelBool>().ok_or_else(|| error(conditions::no_truth()))?;
        Ok(*truth.inner())
    }

    /// The crate's own messages quote values, which a finding must not.
    fn describe(&self, cause: ExecutionError) -> Message {
        match cause {
            ExecutionError::InternalError(cause) => Message::unpack(cause),
            ExecutionError::Interrupted => conditions::too_slow(),
            ExecutionError::NoSuchKey(key) if !key.is_empty() && self.text.contains(&*key) => {
                conditions::missing_key(&key)
            }
            ExecutionError::NoSuchKey(_) | ExecutionError::IndexOutOfBounds(_) => conditions::missing_value(),
            ExecutionError::Overflow(..)
            | ExecutionError::DivisionByZero(_)
            | ExecutionError::RemainderByZero(_) => conditions::number_out_of_range(),
            _ => conditions::wrong_type(),
        }
    }
}

fn value_of<'a>(variable: Variable, inputs: &'a Inputs<'_>) -> Result<Box<dyn Val + 'a>, ExecutionError> {
    let text = |text: Option<&'a str>, otherwise| match text {
        Some(text) => Box::new(CelString::from(text)) as Box<dyn Val + 'a>,
        None => history::unknown(otherwise),
    };
    Ok(match variable {
        Variable::Tool => text(inputs.tool, conditions::misspelt_tool()),
        Variable::Principal => text(inputs.principal, conditions::no_principal()),
        Variable::Args => match &inputs.args {
            Some(json) => Box::new(Json::arguments(Arc::clone(json))),
            None => history::unknown(conditions::unknown_arguments()),
        },
        Variable::Claims => Box::new(Json::new(inputs.claims.clone().unwrap_or_else(|| "{}".into()), None)),
        Variable::Now => Box::new(Time::at(inputs.now_ms)?),
        Variable::Labels => history::labels(inputs.labels, inputs.unknown_history.clone())?,
        Variable::Calls => history::calls(inputs.calls, inputs.unknown_history.clone())?,
    })
}

#[cfg(test)]
mod tests;
