use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Instant;

use anyhow::{bail, ensure};
use tempfile::{TempDir, tempdir};

use super::*;
use crate::Outcome;

const POLICY: &str = "- {tool: pay, policy: {to: {allowlist_ref: payees}}}";
const PATIENCE: Duration = Duration::from_secs(60);

fn write(folder: &Path, payees: &str) -> Result<()> {
    fs::create_dir_all(folder.join("lists"))?;
    fs::write(folder.join("lists/payees.txt"), payees)?;
    Ok(fs::write(folder.join("policy.yaml"), POLICY)?)
}

fn start(folder: &TempDir) -> Result<Reloading<Guard>> {
    Reloading::new(&Runtime::embedded()?, Policy::from_file(folder.path().join("policy.yaml"))?, Ok)
}

fn next_reload(policy: &Reloading<Guard>) -> Result<Arc<Guard>> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        match policy.poll() {
            Some(reload) => return reload,
            None => thread::sleep(Duration::from_millis(20)),
        }
    }
    bail!("nothing was reloaded")
}

fn pays(guard: &Guard, payee: &str) -> bool {
    guard.check_call("pay", &format!(r#"{{"to": "{payee}"}}"#)).outcome == Outcome::Allow
}

#[test]
fn follows_the_links_of_a_config_map() -> Result<()> {
    let folder = tempdir()?;
    let at = |name: &str| folder.path().join(name);
    write(&at("first"), "alice\n")?;
    write(&at("second"), "alice\nbob\n")?;
    symlink("first", at("..data"))?;
    symlink("..data/policy.yaml", at("policy.yaml"))?;
    symlink("..data/lists", at("lists"))?;
    let policy = start(&folder)?;
    let before = policy.current();
    symlink("second", at("..data_tmp"))?;
    fs::rename(at("..data_tmp"), at("..data"))?;
    next_reload(&policy)?;
    assert!(pays(&policy.current(), "bob") && !pays(&before, "bob"));
    Ok(())
}

#[test]
fn a_failure_comes_once_and_lasts_until_the_missing_list_arrives() -> Result<()> {
    let folder = tempdir()?;
    fs::write(folder.path().join("policy.yaml"), "[]")?;
    let policy = start(&folder)?;
    fs::write(folder.path().join("policy.yaml"), POLICY)?;
    assert!(next_reload(&policy).is_err_and(|error| error.to_string().contains("payees")));
    assert!(policy.poll().is_none() && policy.failure().is_some() && pays(&policy.current(), "bob"));
    fs::create_dir(folder.path().join("lists"))?;
    fs::write(folder.path().join("lists/payees.txt"), "alice\n")?;
    next_reload(&policy)?;
    assert!(policy.failure().is_none() && !pays(&policy.current(), "bob"));
    Ok(())
}

#[test]
fn undoing_a_broken_edit_ends_the_failure() -> Result<()> {
    let folder = tempdir()?;
    write(folder.path(), "alice\n")?;
    let policy = start(&folder)?;
    write(folder.path(), "")?;
    assert!(next_reload(&policy).is_err_and(|error| error.to_string().contains("lost all of its entries")));
    write(folder.path(), "alice\n")?;
    let start = Instant::now();
    while policy.failure().is_some() {
        assert!(policy.poll().is_none() && start.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

#[test]
fn an_edit_that_met_a_dead_store_takes_effect_once_the_store_is_back() -> Result<()> {
    static IS_UP: AtomicBool = AtomicBool::new(true);
    let folder = tempdir()?;
    write(folder.path(), "alice\n")?;
    let first = Policy::from_file(folder.path().join("policy.yaml"))?;
    let policy = Reloading::new(&Runtime::embedded()?, first, |guard| {
        ensure!(IS_UP.load(Ordering::Relaxed), "the store is down");
        Ok(guard)
    })?;
    IS_UP.store(false, Ordering::Relaxed);
    write(folder.path(), "alice\nbob\n")?;
    assert!(next_reload(&policy).is_err_and(|error| error.to_string() == "the store is down"));
    assert!(!pays(&policy.current(), "bob"));
    IS_UP.store(true, Ordering::Relaxed);
    assert!(pays(&*next_reload(&policy)?, "bob"));
    Ok(())
}

#[test]
fn the_thread_reports_and_ends_with_its_owner() -> Result<()> {
    let folder = tempdir()?;
    write(folder.path(), "alice\n")?;
    let (sender, reloads) = mpsc::channel();
    let policy = start(&folder)?.watch(move |reload| sender.send(reload.is_ok()).unwrap_or_default())?;
    write(folder.path(), "alice\nbob\n")?;
    assert_eq!(reloads.recv_timeout(PATIENCE), Ok(true));
    drop(policy);
    assert_eq!(reloads.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
    Ok(())
}
