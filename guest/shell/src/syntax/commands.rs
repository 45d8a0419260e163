//! Turns the parser's commands into ours.

use rable::{ListItem, ListOperator, NodeKind};

use super::{Joint, Node, Parser, Part, Redirection};
use crate::{Doubt, mark};

fn nothing() -> Box<Node> {
    Box::new(Node::List(Vec::new()))
}

fn in_order(nodes: impl IntoIterator<Item = Node>) -> Node {
    Node::List(nodes.into_iter().map(|node| (node, Joint::Then)).collect())
}

fn joint(operator: Option<ListOperator>) -> Joint {
    match operator {
        Some(ListOperator::And) => Joint::And,
        Some(ListOperator::Or) => Joint::Or,
        Some(ListOperator::Background) => Joint::Background,
        Some(ListOperator::Semi) | None => Joint::Then,
    }
}

fn redirections_of(kind: &NodeKind) -> &[rable::Node] {
    match kind {
        NodeKind::Command { redirects, .. }
        | NodeKind::If { redirects, .. }
        | NodeKind::While { redirects, .. }
        | NodeKind::Until { redirects, .. }
        | NodeKind::For { redirects, .. }
        | NodeKind::ForArith { redirects, .. }
        | NodeKind::Select { redirects, .. }
        | NodeKind::Case { redirects, .. }
        | NodeKind::Subshell { redirects, .. }
        | NodeKind::BraceGroup { redirects, .. }
        | NodeKind::ArithmeticCommand { redirects, .. }
        | NodeKind::ConditionalExpr { redirects, .. } => redirects,
        _ => &[],
    }
}

impl Parser {
    pub(super) fn sequence(&mut self, nodes: &[rable::Node]) -> Result<Node, Doubt> {
        Ok(in_order(self.each(nodes)?))
    }

    fn each(&mut self, nodes: &[rable::Node]) -> Result<Vec<Node>, Doubt> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    fn boxed(&mut self, node: &rable::Node) -> Result<Box<Node>, Doubt> {
        self.node(node).map(Box::new)
    }

    pub(super) fn node(&mut self, node: &rable::Node) -> Result<Node, Doubt> {
        let bare = self.without_redirections(&node.kind)?;
        let mut redirections = Vec::new();
        for redirection in redirections_of(&node.kind) {
            redirections.extend(self.redirection(&redirection.kind)?);
        }
        Ok(if redirections.is_empty() { bare } else { Node::Redirected(Box::new(bare), redirections) })
    }

    fn without_redirections(&mut self, kind: &NodeKind) -> Result<Node, Doubt> {
        Ok(match kind {
            NodeKind::Command { assignments, words, .. } => {
                Node::Command { assignments: self.words(assignments)?, words: self.words(words)? }
            }
            NodeKind::Pipeline { commands, .. } => Node::Pipeline(self.each(commands)?),
            NodeKind::List { items } => self.list(items)?,
            NodeKind::Negation { pipeline } => Node::Not(self.boxed(pipeline)?),
            NodeKind::Time { pipeline: body, .. } | NodeKind::BraceGroup { body, .. } => self.node(body)?,
            NodeKind::Subshell { body, .. } | NodeKind::Coproc { command: body, .. } => {
                Node::Subshell(self.boxed(body)?)
            }
            NodeKind::Function { name, body } => {
                Node::Function { name: name.clone(), body: self.boxed(body)?.into() }
            }
            NodeKind::ArithmeticCommand { raw_content, .. } => Node::Expansion(self.text(raw_content)?),
            NodeKind::ConditionalExpr { body, .. } => self.condition(body)?,
            NodeKind::Empty | NodeKind::Comment { .. } => *nothing(),
            _ => self.branches(kind)?,
        })
    }

    /// The parser gives `a; b; c` as `(a; b); c`. It is made flat here, with no recursion.
    fn list(&mut self, items: &[ListItem]) -> Result<Node, Doubt> {
        let mut waiting: Vec<_> = items.iter().rev().map(|item| (&item.command, item.operator)).collect();
        let mut flat = Vec::new();
        while let Some((node, operator)) = waiting.pop() {
            match &node.kind {
                NodeKind::List { items } if let Some((last, others)) = items.split_last() => {
                    waiting.push((&last.command, last.operator.or(operator)));
                    waiting.extend(others.iter().rev().map(|item| (&item.command, item.operator)));
                }
                _ => flat.push((self.node(node)?, joint(operator))),
            }
        }
        Ok(Node::List(flat))
    }

    fn branches(&mut self, kind: &NodeKind) -> Result<Node, Doubt> {
        Ok(match kind {
            NodeKind::If { condition, then_body, else_body, .. } => Node::If {
                condition: self.boxed(condition)?,
                then: self.boxed(then_body)?,
                otherwise: else_body.as_ref().map_or_else(|| Ok(nothing()), |body| self.boxed(body))?,
            },
            NodeKind::While { condition, body, .. } | NodeKind::Until { condition, body, .. } => {
                Node::Loop(Box::new(in_order([self.node(condition)?, self.node(body)?])))
            }
            NodeKind::For { var, words, body, .. } | NodeKind::Select { var, words, body, .. } => {
                let words = match words {
                    Some(words) => self.words(words)?,
                    None => vec![vec![Part::Text(mark::COMPUTED.into())]],
                };
                Node::For { variable: var.clone(), words, body: self.boxed(body)? }
            }
            NodeKind::ForArith { init, cond, incr, body, .. } => {
                let header = Node::Expansion(self.text(&format!("{init};{cond};{incr}"))?);
                let variable = init.split('=').next().unwrap_or_default().trim().to_owned();
                let words = vec![vec![Part::Text(mark::NAME.into())]];
                in_order([header, Node::For { variable, words, body: self.boxed(body)? }])
            }
            NodeKind::Case { word, patterns, .. } => {
                let mut nodes = vec![Node::Expansion(self.word(word)?)];
                for case in patterns {
                    let condition = Node::Expansion(vec![Part::Choices(self.words(&case.patterns)?)]);
                    let then = case.body.as_ref().map_or_else(|| Ok(nothing()), |body| self.boxed(body))?;
                    nodes.push(Node::If { condition: Box::new(condition), then, otherwise: nothing() });
                }
                in_order(nodes)
            }
            _ => return Err(Doubt::Syntax),
        })
    }

    /// The parser doesn't look for substitutions inside `[[ … ]]`.
    fn condition(&mut self, body: &rable::Node) -> Result<Node, Doubt> {
        let (mut waiting, mut terms) = (vec![body], Vec::new());
        while let Some(node) = waiting.pop() {
            match &node.kind {
                NodeKind::CondTerm { value, .. } if value.contains("<(") || value.contains(">(") => {
                    terms.push(self.word_of(value)?);
                }
                NodeKind::CondTerm { value, .. } => terms.push(self.text(value)?),
                NodeKind::UnaryTest { operand, .. }
                | NodeKind::CondNot { operand }
                | NodeKind::CondParen { inner: operand } => waiting.push(operand),
                NodeKind::BinaryTest { left, right, .. }
                | NodeKind::CondAnd { left, right }
                | NodeKind::CondOr { left, right } => waiting.extend([&**right, &**left]),
                _ => return Err(Doubt::Syntax),
            }
        }
        Ok(Node::Expansion(vec![Part::Choices(terms)]))
    }

    /// `None` where one descriptor is only made a copy of another.
    fn redirection(&mut self, kind: &NodeKind) -> Result<Option<Redirection>, Doubt> {
        let (operator, target, descriptor) = match kind {
            NodeKind::Redirect { op, target, fd, .. } => (op.as_str(), target, *fd),
            // The parser ends a document at `EOF ` too. Bash doesn't, so they would disagree on all that follows.
            NodeKind::HereDoc { delimiter, .. } if self.padded_lines.contains(delimiter.trim()) => {
                return Err(Doubt::Syntax);
            }
            NodeKind::HereDoc { delimiter, content, quoted, .. } => {
                let body = self.documents.body(delimiter, content, *quoted);
                let text = if *quoted { vec![Part::Text(body)] } else { self.text(&body)? };
                return Ok(Some(Redirection::Text(text)));
            }
            _ => return Err(Doubt::Syntax),
        };
        let is_number = matches!(&target.kind, NodeKind::Word { value, .. } if value.parse::<u32>().is_ok());
        let word = self.word(target)?;
        Ok(match operator {
            ">&" | "<&" | ">&-" if is_number => None,
            "<" | "<&" => Some(Redirection::From(word)),
            "<<<" => Some(Redirection::Text(word)),
            _ => Some(Redirection::To {
                file: word,
                appends: operator.ends_with(">>"),
                is_output: descriptor <= 1,
            }),
        })
    }
}
