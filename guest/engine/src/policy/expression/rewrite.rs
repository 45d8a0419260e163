//! Puts calls to our own functions into a checked expression, so that it pays for its work and
//! [compares strictly](super::compare).
//!
//! No operation takes more than a time in proportion to its operands, or gives more than they hold. So it is
//! enough to pay for each value that is read from a variable, by its size, and for each loop, by its length.

use cel::IdedExpr;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, SelectExpr, operators,
};

use super::Variable;
use super::budget::STEP;
use super::check::bound_name;
use super::literals::text_of;

pub(super) const READ: &str = "@read";
pub(super) const LOOP: &str = "@loop";
pub(super) const CALLS_TO: &str = "@calls_to";
pub(super) const HAS_LABEL: &str = "@has_label";
pub(super) const EQUALS: &str = "@equals";
pub(super) const IS_LISTED: &str = "@is_listed";
pub(super) const IS_HELD: &str = "@is_held";
pub(super) const IS_TOOL: &str = "@is_tool";

/// Returns what the expression costs, apart from its loops and its values.
pub(super) fn add_meters(tree: &mut IdedExpr) -> usize {
    let mut rewriter = Rewriter { cost: 0 };
    rewriter.value(tree);
    rewriter.cost
}

struct Rewriter {
    cost: usize,
}

fn wrap(expression: &mut IdedExpr, function: &str, more: Option<Expr>) {
    let mut args = vec![std::mem::take(expression)];
    args.extend(more.map(|expr| IdedExpr { id: 0, expr }));
    expression.expr = Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args });
}

fn is_variable(expression: &IdedExpr, variable: Variable) -> bool {
    matches!(&expression.expr, Expr::Ident(name) if name == bound_name(variable))
}

/// What `a.b` or `a[b]` looks into.
fn container(expression: &IdedExpr) -> Option<&IdedExpr> {
    match &expression.expr {
        Expr::Select(select) if !select.test => Some(&select.operand),
        Expr::Call(call)
            if [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT]
                .contains(&&*call.func_name) =>
        {
            call.args.first()
        }
        _ => None,
    }
}

fn is_null(expression: &IdedExpr) -> bool {
    matches!(expression.expr, Expr::Literal(LiteralValue::Null))
}

/// `tool`, or the `c.tool` of a loop over calls.
fn is_tools_name(expression: &IdedExpr) -> bool {
    is_variable(expression, Variable::Tool)
        || matches!(&expression.expr, Expr::Select(select) if select.field == "tool" && !select.test)
}

/// Turns `has(a.b)` into `a.?b.hasValue()`, to which `null` is no value.
fn take_null_as_absent(expression: &mut IdedExpr) {
    if let Expr::Select(SelectExpr { operand, field, test: true }) = &mut expression.expr {
        let mut optional = std::mem::take(&mut **operand);
        wrap(
            &mut optional,
            operators::OPT_SELECT,
            Some(Expr::Literal(LiteralValue::String(field.clone().into()))),
        );
        let target = Some(Box::new(optional));
        expression.expr = Expr::Call(CallExpr { func_name: "hasValue".to_owned(), target, args: Vec::new() });
    }
}

fn operands<'e>(expression: &'e IdedExpr, operator: &str) -> &'e [IdedExpr] {
    match &expression.expr {
        Expr::Call(call) if call.func_name == operator => &call.args,
        _ => &[],
    }
}

/// The `"name"` of `history.calls.exists(c, c.tool == "name" && …)`, to which calls to other tools add nothing.
fn sought_tool(each: &ComprehensionExpr) -> Option<Expr> {
    // Only `exists` joins its steps with `||`.
    let mut test = operands(&each.loop_step, operators::LOGICAL_OR).get(1)?;
    while let Some(first) = operands(test, operators::LOGICAL_AND).first() {
        test = first;
    }
    let [member, name] = operands(test, operators::EQUALS) else { return None };
    let Expr::Select(select) = &member.expr else { return None };
    let is_of_element = matches!(&select.operand.expr, Expr::Ident(variable) if *variable == each.iter_var);
    let is_tool = is_of_element && select.field == "tool" && !select.test;
    let is_text = text_of(name).is_some();
    (is_variable(&each.iter_range, Variable::Calls) && is_tool && is_text).then(|| name.expr.clone())
}

impl Rewriter {
    /// For a part whose whole value is used.
    fn value(&mut self, expression: &mut IdedExpr) {
        let is_read = match &expression.expr {
            // The crate builds a loop's result in place only if it finds that variable as it left it.
            Expr::Ident(name) => name != "@result" && !name.starts_with("@pattern"),
            // These can give NaN, which a read refuses.
            Expr::Call(call) if ["double", operators::DIVIDE].contains(&&*call.func_name) => true,
            _ => container(expression).is_some(),
        };
        self.parts(expression);
        if is_read {
            wrap(expression, READ, None);
        }
    }

    /// For a part that is only looked into, which needn't read all of it.
    fn looked_into(&mut self, expression: &mut IdedExpr) {
        // An index into the history means nothing unless all of it is known, and `?` copies what it finds.
        let is_optional = matches!(&expression.expr, Expr::Call(call) if call.func_name.contains('?'));
        if is_optional
            || is_variable(expression, Variable::Calls)
            || is_variable(expression, Variable::Labels)
        {
            self.value(expression);
        } else {
            self.parts(expression);
        }
    }

    fn parts(&mut self, expression: &mut IdedExpr) {
        self.cost += STEP;
        take_null_as_absent(expression);
        let is_lookup = container(expression).is_some();
        match &mut expression.expr {
            Expr::Literal(LiteralValue::String(text)) => self.cost += text.len(),
            Expr::Literal(LiteralValue::Bytes(bytes)) => self.cost += bytes.len(),
            Expr::Select(select) => self.looked_into(&mut select.operand),
            Expr::Call(call) if is_lookup => {
                if let [outer, key] = call.args.as_mut_slice() {
                    self.looked_into(outer);
                    self.value(key);
                }
            }
            Expr::Call(call) => {
                let is_negated = call.func_name == operators::NOT_EQUALS;
                self.call(call);
                if is_negated && call.func_name != operators::NOT_EQUALS {
                    wrap(expression, operators::LOGICAL_NOT, None);
                }
            }
            Expr::List(list) => list.elements.iter_mut().for_each(|element| self.value(element)),
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.value(&mut entry.key);
                        self.value(&mut entry.value);
                    }
                }
            }
            Expr::Comprehension(each) => {
                self.parts(&mut each.iter_range);
                if let Some(tool) = sought_tool(each) {
                    wrap(&mut each.iter_range, CALLS_TO, Some(tool));
                }
                let before = self.cost;
                self.value(&mut each.loop_cond);
                self.value(&mut each.loop_step);
                let per_element = LiteralValue::Int(((self.cost - before) as i64).into());
                wrap(&mut each.iter_range, LOOP, Some(Expr::Literal(per_element)));
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &mut CallExpr) {
        match (call.func_name.as_str(), call.args.as_mut_slice()) {
            (operators::IN, [label, labels]) if is_variable(labels, Variable::Labels) => {
                HAS_LABEL.clone_into(&mut call.func_name);
                return self.value(label);
            }
            (operators::IN, [needle, IdedExpr { expr: Expr::List(list), .. }]) => {
                let are_tools = is_tools_name(needle) && list.elements.iter().all(|it| text_of(it).is_some());
                if are_tools { IS_TOOL } else { IS_LISTED }.clone_into(&mut call.func_name);
            }
            (operators::IN, _) => IS_HELD.clone_into(&mut call.func_name),
            (operators::EQUALS | operators::NOT_EQUALS, [left, right])
                if !is_null(left) && !is_null(right) =>
            {
                if is_tools_name(right) {
                    std::mem::swap(left, right);
                }
                let is_tool = is_tools_name(left) && text_of(right).is_some();
                if is_tool {
                    right.expr = Expr::List(ListExpr::new(vec![right.clone()]));
                }
                if is_tool { IS_TOOL } else { EQUALS }.clone_into(&mut call.func_name);
            }
            _ => {}
        }
        call.target.as_deref_mut().into_iter().chain(&mut call.args).for_each(|operand| self.value(operand));
    }
}
