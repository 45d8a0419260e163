//! What the hook vouches for in one conversation: where the agent works, and which words are its user's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use toolrail::{Machine, Store};
use toolrail_serve::machine::spellings;

use super::Options;
use super::agent::{Agent, Moment};
use super::event::Event;
use super::notes::{Note, Notes};
use crate::state;

pub struct Conversation {
    pub store: Store,
    pub machine: Machine,
    /// The event is a prompt, and the user wrote it.
    pub is_users_prompt: bool,
}

impl Conversation {
    pub fn open(agent: Agent, options: &Options, event: &Event, session: &str) -> Result<Self> {
        let store = state::store()?;
        let mut notes = Notes::read(&store, session)?;
        let folder =
            std::path::absolute(Path::new(".").join(event.text("cwd")))?.to_string_lossy().into_owned();
        let (words, _) = event.prompt();
        let is_users_prompt = event.moment == Some(Moment::Prompt)
            && !words.trim().is_empty()
            && !notes.all.contains(&Note::scheduled(&words));
        if is_users_prompt || notes.workspaces().next().is_none() {
            notes.add(Note::Workspace(folder.clone()))?;
        }
        if let Some(prompt) = event.scheduled_prompt() {
            notes.add(Note::scheduled(&prompt))?;
        }
        let machine = machine(agent, options, &notes, folder)?;
        Ok(Self { store, machine, is_users_prompt })
    }
}

fn machine(agent: Agent, options: &Options, notes: &Notes<'_>, folder: String) -> Result<Machine> {
    let started_in = agent.project_folder().into_iter().chain(notes.workspaces().map(PathBuf::from));
    // A container often starts in the root, which is no project.
    let started_in = started_in.filter(|folder| folder.parent().is_some());
    let mut projects: Vec<_> = started_in.chain(options.machine.workspace.iter().cloned()).collect();
    projects.dedup();
    let mut own_files = vec![std::env::current_exe()?, state::folder()?];
    own_files.extend(options.audit.iter().chain(&options.policy).cloned());
    let lists = options.policy.iter().map(|policy| policy.with_file_name("lists"));
    own_files.extend(lists.filter(|lists| lists.exists()).map(|lists| lists.join("*.txt")));
    // One agent must not switch off another's guard either.
    for agent in Agent::ALL {
        own_files.push(agent.system_settings().into());
        for project in projects.iter().map(|project| Some(project.as_path())).chain([None]) {
            let folder = agent.settings_folder(project)?;
            own_files.extend(agent.settings_files().map(|name| folder.join(name)));
        }
    }
    let all_spellings =
        |paths: &[PathBuf]| paths.iter().map(|path| spellings(path)).collect::<Result<Vec<_>>>();
    Ok(Machine {
        workspaces: all_spellings(&projects)?.concat(),
        home: options.machine.machine(true)?.home,
        folder: Some(folder),
        own_files: all_spellings(&own_files)?.concat(),
    })
}
