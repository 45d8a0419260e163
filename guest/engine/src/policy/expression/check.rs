//! Finds the mistakes in an expression at load.
//!
//! The crate has no type checker, and would report a misspelt name only when a call comes. The entry would then
//! apply to every call. This pass knows as much of the types as the variables and the literals tell. It also
//! binds each name to what it stands for.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr, operators};

use super::literals::{Form, text_of};
use super::pattern::Pattern;
use super::place::Mistake;
use super::{Variable, functions, time};

const MAX_DEPTH: usize = 64;
/// The cost is estimated with lists of this length, where their own is not known.
const USUAL_LENGTH: u64 = 100;
const MAX_STEPS: u64 = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    /// Not known before a call comes.
    Any,
    Bool,
    Number,
    Text,
    List,
    Map,
    Time,
    Duration,
    Call,
}

impl Type {
    fn fits(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }

    fn words(self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::Text => "a string",
            Self::List => "a list",
            Self::Map => "a map",
            Self::Time => "a timestamp",
            Self::Duration => "a duration",
            Self::Call => "a call",
        }
    }
}

/// What is known of a part of an expression.
#[derive(Clone, Copy)]
struct Known {
    kind: Type,
    /// Of its elements, if it is a list.
    element: Type,
    length: u64,
    /// Of itself, or of its elements.
    form: Option<Form>,
}

impl From<Type> for Known {
    fn from(kind: Type) -> Self {
        Self { kind, element: Type::Any, length: USUAL_LENGTH, form: None }
    }
}

#[derive(Default)]
pub(super) struct Found {
    pub variables: BTreeSet<Variable>,
    pub patterns: Vec<Pattern>,
    pub labels: Vec<String>,
}

/// No expression can spell a name with `@`, so a loop's variable never hides one.
pub(super) fn bound_name(variable: Variable) -> &'static str {
    match variable {
        Variable::Labels => "@labels",
        Variable::Calls => "@calls",
        other => other.name(),
    }
}

pub(super) fn pattern_name(position: usize) -> String {
    format!("@pattern{position}")
}

pub(super) fn check(tree: &mut IdedExpr) -> Result<Found, Mistake> {
    let mut checker = Checker { found: Found::default(), locals: Vec::new(), depth: 0, steps: 0, repeats: 1 };
    let kind = checker.check(tree)?.kind;
    if !kind.fits(Type::Bool) {
        return Err(Mistake::new("", format!("`when` must be true or false, and this is {}", kind.words())));
    }
    Ok(checker.found)
}

struct Checker {
    found: Found,
    /// The variables of the loops around the current part.
    locals: Vec<(String, Known)>,
    depth: usize,
    steps: u64,
    /// How often those loops run the current part.
    repeats: u64,
}

fn require(found: Type, wanted: Type, word: &str) -> Result<(), Mistake> {
    if found.fits(wanted) {
        return Ok(());
    }
    let mistake =
        Mistake::new(word, format!("`{word}` needs {}, and gets {}", wanted.words(), found.words()));
    Err(match (found, wanted) {
        (_, Type::Time) => mistake
            .help("write `timestamp(\"2027-01-01T00:00:00+08:00\")`, or use `now.getHours(\"+08:00\")`"),
        _ => mistake,
    })
}

fn unknown_function(name: &str) -> Mistake {
    if ["all", "exists", "exists_one", "filter", "map"].contains(&name) {
        return Mistake::new(name, format!("`{name}` takes one variable and one expression"))
            .help(format!("write `args.items.{name}(item, …)`"));
    }
    let mistake = Mistake::new(name, format!("unknown function `{name}`"));
    let known: Vec<_> = functions::ALL.iter().map(|function| function.name).collect();
    match known.iter().find(|known| strsim::damerau_levenshtein(name, known) <= 2) {
        Some(near) => mistake.suggest(&[near]),
        None => mistake.help(format!("the functions are `{}`", known.join("`, `"))),
    }
}

impl Checker {
    fn check(&mut self, expression: &mut IdedExpr) -> Result<Known, Mistake> {
        self.steps = self.steps.saturating_add(self.repeats);
        if self.steps > MAX_STEPS {
            return Err(
                Mistake::new("", "this expression is too costly").help("put fewer loops inside each other")
            );
        }
        if self.depth == MAX_DEPTH {
            return Err(Mistake::new("", format!("this expression is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let known = self.check_kind(expression);
        self.depth -= 1;
        known
    }

    fn check_kind(&mut self, expression: &mut IdedExpr) -> Result<Known, Mistake> {
        if let Some(variable) = self.history_variable(&expression.expr)? {
            expression.expr = Expr::Ident(bound_name(variable).to_owned());
            return Ok(self.use_variable(variable));
        }
        Ok(match &mut expression.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Type::Bool.into(),
            Expr::Literal(LiteralValue::Int(_) | LiteralValue::UInt(_) | LiteralValue::Double(_)) => {
                Type::Number.into()
            }
            Expr::Literal(LiteralValue::String(_)) => Type::Text.into(),
            Expr::Literal(_) => Type::Any.into(),
            Expr::Ident(name) => self.check_name(name)?,
            Expr::Select(select) => self.check_select(select)?,
            Expr::Call(call) if call.func_name.starts_with(char::is_alphabetic) => {
                Known { form: Form::given_by(&call.func_name), ..self.check_function(call)?.into() }
            }
            Expr::Call(call) => self.check_operator(call)?,
            Expr::Comprehension(each) => self.check_loop(each)?,
            Expr::List(list) => {
                list.elements.iter_mut().try_for_each(|element| self.check(element).map(drop))?;
                Known { length: list.elements.len() as u64, ..Type::List.into() }
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    let EntryExpr::MapEntry(entry) = &mut entry.expr else {
                        return Err(Mistake::new("{", "this is no map"));
                    };
                    self.check(&mut entry.key)?;
                    self.check(&mut entry.value)?;
                }
                Known { length: map.entries.len() as u64, ..Type::Map.into() }
            }
            Expr::Struct(message) => {
                return Err(Mistake::new(&message.type_name, "there are no message types"));
            }
            Expr::Unspecified => return Err(Mistake::new("", "this is no expression")),
        })
    }

    fn local(&self, name: &str) -> Option<Known> {
        self.locals.iter().rfind(|(local, _)| local == name).map(|&(_, known)| known)
    }

    fn history_variable(&self, expression: &Expr) -> Result<Option<Variable>, Mistake> {
        let Expr::Select(SelectExpr { operand, field, test: false }) = expression else { return Ok(None) };
        if !matches!(&operand.expr, Expr::Ident(name) if name == "history" && self.local(name).is_none()) {
            return Ok(None);
        }
        match field.as_str() {
            "labels" => Ok(Some(Variable::Labels)),
            "calls" => Ok(Some(Variable::Calls)),
            _ => {
                Err(Mistake::new(field, format!("`history` has no `{field}`")).suggest(&["labels", "calls"]))
            }
        }
    }

    fn use_variable(&mut self, variable: Variable) -> Known {
        self.found.variables.insert(variable);
        match variable {
            Variable::Tool | Variable::Principal => Type::Text.into(),
            Variable::Args | Variable::Claims => Type::Map.into(),
            Variable::Now => Type::Time.into(),
            Variable::Labels => Known { element: Type::Text, ..Type::List.into() },
            Variable::Calls => Known { element: Type::Call, ..Type::List.into() },
        }
    }

    fn check_name(&mut self, name: &str) -> Result<Known, Mistake> {
        if let Some(known) = self.local(name) {
            return Ok(known);
        }
        if let Some(variable) = Variable::ALL.into_iter().find(|variable| variable.name() == name) {
            return Ok(self.use_variable(variable));
        }
        match name {
            // These are what `type(…)` is compared with.
            "bool" | "double" | "int" | "list" | "map" | "null_type" | "string" => Ok(Type::Any.into()),
            "history" => Err(Mistake::new(name, "`history` can't stand alone")
                .help("write `history.calls` or `history.labels`")),
            _ => {
                let mistake = Mistake::new(name, format!("unknown variable `{name}`"));
                Err(mistake.suggest(&["tool", "args", "principal", "claims", "now", "history"]))
            }
        }
    }

    fn check_select(&mut self, select: &mut SelectExpr) -> Result<Known, Mistake> {
        let field = select.field.as_str();
        let kind = match (self.check(&mut select.operand)?.kind, field) {
            (Type::Call, "tool") => Type::Text,
            (Type::Call, "args") => Type::Map,
            (Type::Call, "result") | (Type::Any | Type::Map, _) => Type::Any,
            (Type::Call, _) => {
                return Err(Mistake::new(field, format!("a call has no `{field}`"))
                    .suggest(&["tool", "args", "result"]));
            }
            (other, _) => return Err(Mistake::new(field, format!("{} has no `{field}`", other.words()))),
        };
        Ok(if select.test { Type::Bool } else { kind }.into())
    }

    fn check_loop(&mut self, each: &mut ComprehensionExpr) -> Result<Known, Mistake> {
        let range = self.check(&mut each.iter_range)?;
        if !range.kind.fits(Type::List) && range.kind != Type::Map {
            return Err(Mistake::new("", format!("a loop needs a list, and gets {}", range.kind.words())));
        }
        let start = self.check(&mut each.accu_init)?;
        let repeats = self.repeats;
        self.repeats = repeats.saturating_mul(range.length.max(1));
        let element = Known { form: range.form, ..range.element.into() };
        self.locals.extend([(each.accu_var.clone(), start), (each.iter_var.clone(), element)]);
        self.check(&mut each.loop_cond)?;
        self.check(&mut each.loop_step)?;
        self.repeats = repeats;
        let result = self.check(&mut each.result)?;
        self.locals.truncate(self.locals.len() - 2);
        Ok(Known { length: range.length, ..result })
    }

    fn check_operator(&mut self, call: &mut CallExpr) -> Result<Known, Mistake> {
        let operands: Vec<_> =
            call.args.iter_mut().map(|operand| self.check(operand)).collect::<Result<_, _>>()?;
        let sign = call.func_name.trim_matches(['_', '@']);
        let form = operands.iter().find_map(|operand| operand.form);
        if let Some(form) = form.filter(|_| ["==", "!=", "in"].contains(&sign)) {
            call.args.iter_mut().try_for_each(|operand| form.respell(operand))?;
        }
        let kind = match (call.func_name.as_str(), operands.as_slice()) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT, _) => {
                operands.iter().try_for_each(|operand| require(operand.kind, Type::Bool, sign))?;
                Type::Bool
            }
            (operators::NOT_STRICTLY_FALSE, _) => Type::Bool,
            (operators::CONDITIONAL, [condition, first, second]) => {
                require(condition.kind, Type::Bool, "?")?;
                if first.kind == second.kind { first.kind } else { Type::Any }
            }
            (operators::IN, [needle, container]) => {
                if container.kind != Type::Map {
                    require(container.kind, Type::List, sign)
                        .map_err(|it| it.help("a string has `contains`"))?;
                }
                require(needle.kind, container.element, sign)?;
                if let [label, IdedExpr { expr: Expr::Ident(name), .. }] = call.args.as_slice()
                    && name == bound_name(Variable::Labels)
                {
                    self.found.labels.extend(text_of(label).map(str::to_owned));
                }
                Type::Bool
            }
            (_, [left, right]) if ["==", "!=", "<", "<=", ">", ">="].contains(&sign) => {
                if left.kind == Type::Call || right.kind == Type::Call {
                    return Err(Mistake::new(sign, "calls can't be compared")
                        .help("compare their `tool`, `args` or `result`"));
                }
                require(right.kind, left.kind, sign)?;
                Type::Bool
            }
            (operators::INDEX, [list, _]) => return Ok(Known { form: list.form, ..list.element.into() }),
            (operators::ADD, [left, right]) if left.kind == Type::List => {
                return Ok(Known { length: left.length.saturating_add(right.length), ..Type::List.into() });
            }
            (operators::ADD | operators::SUBSTRACT, [left, right]) if left.kind == Type::Time => {
                match right.kind {
                    Type::Time => Type::Duration,
                    Type::Any => Type::Any,
                    other => require(other, Type::Duration, sign).map(|()| Type::Time)?,
                }
            }
            (_, [left, right]) if ["+", "-", "*", "/", "%"].contains(&sign) => {
                require(right.kind, left.kind, sign)?;
                if right.kind == Type::Any {
                    left.kind
                } else if right.kind == Type::Duration {
                    Type::Any
                } else {
                    right.kind
                }
            }
            (operators::NEGATE, _) => Type::Number,
            (operators::OPT_INDEX | operators::OPT_SELECT, _) => Type::Any,
            (other, _) => return Err(Mistake::new(other, format!("unknown function `{other}`"))),
        };
        Ok(kind.into())
    }

    fn check_function(&mut self, call: &mut CallExpr) -> Result<Type, Mistake> {
        let name = call.func_name.clone();
        let Some(function) = functions::ALL.iter().find(|function| function.name == name) else {
            return Err(unknown_function(&name));
        };
        // `a.f(b)` and `f(a, b)` mean the same, and the call gets the form in which the function is registered.
        call.args.splice(..0, call.target.take().map(|target| *target));
        let given = call.args.iter_mut().map(|argument| Ok(self.check(argument)?.kind));
        let given: Vec<_> = given.collect::<Result<_, _>>()?;
        match given.first() {
            Some(Type::Time) if name == "int" => time::SECONDS.clone_into(&mut call.func_name),
            Some(&time @ (Type::Time | Type::Duration)) if function.takes.first() != Some(&time) => {
                return Err(Mistake::new(&name, format!("`{name}` can't take {}", time.words()))
                    .help("compare it with a `timestamp(…)` or a `duration(\"5m\")`"));
            }
            _ => {}
        }
        if given.len() != function.takes.len() {
            return Err(Mistake::new(&name, format!("`{name}` has the wrong number of arguments"))
                .help(format!("write `{}`", function.example)));
        }
        given.iter().zip(function.takes).try_for_each(|(&kind, &wanted)| require(kind, wanted, &name))?;
        let last = call.args.last().and_then(text_of);
        if let Some((text, check_literal)) = last.zip(function.check_literal) {
            let mistake = |cause| Mistake::new(text, format!("`{}` {cause}", text.escape_debug()));
            check_literal(text)
                .map_err(|cause| mistake(cause).help(format!("write `{}`", function.example)))?;
        }
        if name == "matches" {
            self.compile_pattern(call)?;
        }
        if function.is_crates_method {
            call.target = Some(Box::new(call.args.remove(0)));
        }
        Ok(function.gives)
    }

    /// A pattern from the arguments could be made to take for ever to compile.
    fn compile_pattern(&mut self, call: &mut CallExpr) -> Result<(), Mistake> {
        let Some(argument) = call.args.last_mut() else { return Ok(()) };
        let text =
            text_of(argument).ok_or_else(|| Mistake::new("matches", "the pattern must be written out"))?;
        let pattern = Pattern::new(text)
            .map_err(|cause| Mistake::new(text, "invalid regular expression").help(cause))?;
        argument.expr = Expr::Ident(pattern_name(self.found.patterns.len()));
        self.found.patterns.push(pattern);
        Ok(())
    }
}
