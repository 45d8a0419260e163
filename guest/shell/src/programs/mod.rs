//! What well-known programs make of their arguments.

mod files;
mod find;
mod git;
mod interpreters;
mod options;
mod output;
mod wrappers;

pub(crate) use self::files::files;
pub(crate) use self::interpreters::{Code, Interpreter, interpreter, paths_in_code};
pub(crate) use self::output::{output, prints_environment, selects};
pub(crate) use self::wrappers::{Launch, launches};
use crate::{Access, File};

fn file(path: &str, access: Access, is_tree: bool) -> File {
    File { path: path.to_owned(), access, is_tree }
}
