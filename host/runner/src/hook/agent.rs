//! How the three agents differ: their events' names, their settings, and whether they can ask their user.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::state::{home, path_in};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
}

/// When a hook runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Prompt,
    BeforeTool,
    AfterTool,
    /// Only Claude Code has an event of its own for this.
    AfterFailure,
    /// The assistant has ended its turn. Its words tell what the user's next "yes" agrees to.
    Reply,
}

impl Agent {
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn events(self) -> &'static [(&'static str, Moment)] {
        use Moment::{AfterFailure, AfterTool, BeforeTool, Prompt, Reply};
        match self {
            Self::ClaudeCode => &[
                ("UserPromptSubmit", Prompt),
                ("PreToolUse", BeforeTool),
                ("PostToolUse", AfterTool),
                ("PostToolUseFailure", AfterFailure),
                ("Stop", Reply),
            ],
            Self::Codex => &[
                ("UserPromptSubmit", Prompt),
                ("PreToolUse", BeforeTool),
                ("PostToolUse", AfterTool),
                ("Stop", Reply),
            ],
            Self::Gemini => &[
                ("BeforeAgent", Prompt),
                ("BeforeTool", BeforeTool),
                ("AfterTool", AfterTool),
                ("AfterAgent", Reply),
            ],
        }
    }

    /// The folder of the agent's settings for one project, or with none for the user.
    pub fn settings_folder(self, project: Option<&Path>) -> Result<PathBuf> {
        let (name, moved) = match self {
            Self::ClaudeCode => (".claude", path_in("CLAUDE_CONFIG_DIR")),
            Self::Codex => (".codex", path_in("CODEX_HOME")),
            Self::Gemini => (".gemini", path_in("GEMINI_CLI_HOME").map(|home| home.join(".gemini"))),
        };
        match (project, moved) {
            (Some(project), _) => Ok(project.join(name)),
            (None, Some(moved)) => Ok(moved),
            (None, None) => Ok(home()?.join(name)),
        }
    }

    pub fn hooks_file(self) -> &'static str {
        if self == Self::Codex { "hooks.json" } else { "settings.json" }
    }

    /// The files in a settings folder that can switch a hook off.
    pub fn settings_files(self) -> [&'static str; 2] {
        let other = match self {
            Self::ClaudeCode => "settings.local.json",
            Self::Codex => "config.toml",
            Self::Gemini => "trustedFolders.json",
        };
        [self.hooks_file(), other]
    }

    pub fn system_settings(self) -> &'static str {
        match self {
            Self::ClaudeCode => "/etc/claude-code",
            Self::Codex => "/etc/codex",
            Self::Gemini => "/etc/gemini-cli",
        }
    }

    /// Where the user started the agent, if it says so.
    pub fn project_folder(self) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode => path_in("CLAUDE_PROJECT_DIR"),
            Self::Codex => None,
            Self::Gemini => path_in("GEMINI_PROJECT_DIR"),
        }
    }

    /// Whether a call that the hook asks about runs only if the user agrees.
    pub fn can_ask(self) -> bool {
        match self {
            Self::ClaudeCode => true,
            // It takes the question for a pass.
            Self::Codex => false,
            Self::Gemini => !is_gemini_headless(),
        }
    }
}

/// With nobody to ask, Gemini CLI waits for ever, and its events don't say so. Its process does.
fn is_gemini_headless() -> bool {
    const GENERATIONS: usize = 3;
    if !Path::new("/proc/self").exists() {
        return true;
    }
    let mut process = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
    for _ in 0..GENERATIONS {
        let command = fs::read_to_string(process.join("cmdline")).unwrap_or_default();
        let words: Vec<_> = command.split('\0').collect();
        let is_gemini = |word: &&str| Path::new(word).file_stem().is_some_and(|name| name == "gemini");
        // A shell in between has the hook's own words, which end in `gemini` too.
        if words.iter().take_while(|word| **word != "-c").filter(|word| word.contains('/')).any(is_gemini) {
            let is_terminal =
                |stream| fs::read_link(process.join(stream)).is_ok_and(|it| it.starts_with("/dev/pts"));
            let has_prompt =
                words.iter().any(|word| matches!(word.split('=').next(), Some("-p" | "--prompt")));
            return has_prompt || !is_terminal("fd/0") || !is_terminal("fd/1");
        }
        let status = fs::read_to_string(process.join("status")).unwrap_or_default();
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap_or_default();
        process = Path::new("/proc").join(parent.trim());
    }
    false
}
