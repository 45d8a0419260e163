//! Turns the lists of a path rule into folders and globs.

use toolrail_format::diagnostic::{Checked, Diagnostic};
use toolrail_format::forms::{At, OneOrMany, Setting};

use super::rules::{Exclusions, Folders, Glob};
use super::spelling;

pub(super) fn folders(setting: &Setting<OneOrMany>) -> Checked<Option<Folders>> {
    let mut folders = Folders::default();
    for entry in setting.entries() {
        spelling::check_folder(&entry)?;
        folders
            .add(entry.value)
            .map_err(|cause| Diagnostic::new(&entry.span, format!("the folder {cause}")))?;
    }
    Ok(setting.at().map(|_| folders))
}

pub(super) fn glob(entry: &At<&str>) -> Checked<Glob> {
    spelling::check_value(entry)?;
    let mistake = || Diagnostic::new(&entry.span, format!("`{}` is not one glob", entry.escape_debug()));
    if entry.contains(", ") || entry.contains('|') || entry.contains(char::is_control) {
        return Err(mistake().help("write a list, as in `[.env, ~/.ssh]`"));
    }
    Glob::new(entry.value).map_err(|cause| Diagnostic::new(&entry.span, format!("a glob {cause}")))
}

pub(super) fn exclusions(setting: &Setting<OneOrMany>) -> Checked<Option<Exclusions>> {
    let Some(all) = setting.at() else { return Ok(None) };
    let mut exclusions = Exclusions::default();
    for entry in setting.entries() {
        match entry.value.strip_prefix('!') {
            Some(value) => exclusions.exceptions.push(glob(&At { value, span: entry.span })?),
            None => exclusions.globs.push(glob(&entry)?),
        }
    }
    if exclusions.globs.is_empty() || setting.entries().any(|entry| entry.value == "!*") {
        return Err(Diagnostic::new(&all.span, "this list excludes nothing"));
    }
    Ok(Some(exclusions))
}
