//! The SQLite file: who can read it, what stays in it, and which files are refused.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rusqlite::Connection;

use super::*;

fn open(path: &Path) -> Result<Store, crate::Error> {
    Store::open(path.to_str().unwrap())
}

fn modes(folder: &TempDir) -> Vec<u32> {
    let files = fs::read_dir(folder).unwrap();
    files.filter_map(|file| Some(file.ok()?.metadata().ok()?.permissions().mode() & 0o777)).collect()
}

#[test]
fn only_its_owner_can_read_the_file_and_its_journal() {
    for was_readable in [false, true] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("store.db");
        if was_readable {
            fs::write(&path, "").unwrap();
            fs::set_permissions(&path, Permissions::from_mode(0o644)).unwrap();
        }
        let store = open(&path).unwrap();
        // Another test's fork may close the connection, which deletes the journal.
        wait_until("the file and its journal to be private", || {
            append(&store, "k", json!([1]));
            modes(&folder) == [0o600; 3]
        });
    }
}

#[test]
fn an_expired_log_leaves_the_file() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("store.db");
    let store = open(&path).unwrap();
    assert!(append_with(&store, "old", json!(["the old text"]), json!({"ttl_ms": 1})));
    wait_until("the log to expire", || !exists(&store, "old"));
    append(&store, "new", json!(["the new text"]));
    drop(store);
    let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
    assert!(text.contains("the new text") && !text.contains("the old text"));
}

#[test]
fn a_file_that_is_not_a_store_is_refused_and_left_alone() {
    for (setup, cause) in [
        ("CREATE TABLE other (a)", "it is another program's database"),
        ("CREATE TABLE other (a); PRAGMA user_version = 1", "it is another program's database"),
        ("PRAGMA user_version = 99", "it has format 99, and this release reads format 2"),
    ] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("other.db");
        // The lock keeps another test from forking while SQLite is in use.
        crate::fork::Lock::new(()).with(|()| Connection::open(&path).unwrap().execute_batch(setup).unwrap());
        let before = (fs::read(&path).unwrap(), modes(&folder));
        let error = open(&path).err().unwrap();
        assert_eq!(error.to_string(), format!("can't open the store {}: {cause}", path.display()));
        assert!(before == (fs::read(&path).unwrap(), modes(&folder)));
    }
}

#[test]
fn a_lost_file_is_reported_once_and_lifts_no_limit() {
    let losses: [fn(&Path); 4] = [
        |path| fs::remove_file(path).unwrap(),
        |path| fs::remove_file(path.with_extension("db-wal")).unwrap(),
        |path| {
            fs::read_dir(path.parent().unwrap())
                .unwrap()
                .for_each(|it| fs::remove_file(it.unwrap().path()).unwrap())
        },
        |path| fs::rename(path.with_file_name("other.db"), path).unwrap(),
    ];
    let count = json!({"counters": [{"key": "c", "window_ms": HOUR_MS, "amount": "1"}]}).to_string();
    for lose in losses {
        // Another test's fork closes the connection, and a file that is lost while closed isn't missed.
        wait_until("a loss to be reported", || {
            let folder = TempDir::new().unwrap();
            let path = folder.path().join("store.db");
            drop(open(&path.with_file_name("other.db")).unwrap());
            let store = open(&path).unwrap();
            store.answer(crate::RESERVE_PATH, &count).unwrap();
            if std::panic::catch_unwind(|| lose(&path)).is_err() {
                return false;
            }
            let Err(error) = store.check() else { return false };
            assert!(error.to_string().contains("was deleted or replaced"), "{error}");
            store.check().unwrap();
            append(&store, "k", json!([1]));
            drop(store);
            let store = open(&path).unwrap();
            assert!(exists(&store, "k"));
            assert!(store.answer(crate::RESERVE_PATH, &count).unwrap().contains(r#""used":["1"]"#));
            true
        });
    }
}
