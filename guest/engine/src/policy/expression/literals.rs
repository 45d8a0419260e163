//! Values that an expression spells out, and that could never match as they are written.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue};
use toolrail_format::forms::At;
use toolrail_scan::hosts::normal_host;

use super::place::Mistake;
use crate::policy::rules::Folder;
use crate::policy::spelling;

pub(super) fn text_of(expression: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &expression.expr { Some(text.inner()) } else { None }
}

pub(super) fn check_pattern(pattern: &str) -> Result<(), String> {
    if pattern.contains('\u{8}') {
        return Err("has a backspace, which is what `\\b` is outside a raw string".to_owned());
    }
    spelling::check_regex(&At { value: pattern, span: 0..0 })
        .map_err(|_| "has slashes or quotes around it".to_owned())
}

pub(super) fn check_folder(folder: &str) -> Result<(), String> {
    spelling::check_folder(&At { value: folder, span: 0..0 }).map_err(|_| "is not one folder")?;
    Folder::new(folder).map(drop).map_err(|cause| cause.to_string())
}

/// What a function gives in one spelling only.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Host,
    Address,
}

impl Form {
    pub fn given_by(function: &str) -> Option<Self> {
        match function {
            "host" | "domains" => Some(Self::Host),
            "addresses" => Some(Self::Address),
            _ => None,
        }
    }

    /// Gives that spelling to a string that is written out, or to each in a list.
    pub fn respell(self, expression: &mut IdedExpr) -> Result<(), Mistake> {
        if let Expr::List(list) = &mut expression.expr {
            return list.elements.iter_mut().try_for_each(|element| self.respell(element));
        }
        let Some(text) = text_of(expression) else { return Ok(()) };
        let address = |(local, domain): (&str, &str)| {
            let domain = normal_host(domain).filter(|_| local != "*")?;
            Some(format!("{}@{domain}", local.to_ascii_lowercase()))
        };
        let (normal, what) = match self {
            Self::Host => (normal_host(text), "host"),
            Self::Address => (text.rsplit_once('@').and_then(address), "address"),
        };
        let mistake = Mistake::new(text, format!("`{text}` is not one {what}"));
        let normal = normal.ok_or(mistake.help("for subdomains, write `.endsWith(\".example.com\")`"))?;
        expression.expr = Expr::Literal(LiteralValue::String(normal.into()));
        Ok(())
    }
}
