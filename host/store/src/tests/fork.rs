//! Processes that were forked while other threads used the store.
#![expect(unsafe_code, reason = "the standard library can't fork")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

fn fork(work: impl FnOnce()) -> libc::pid_t {
    // SAFETY: the child runs only `work`, and exits without returning to the test harness.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0);
        if child == 0 {
            // A child that deadlocks is ended, and fails the test.
            libc::alarm(60);
            libc::_exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        child
    }
}

fn exit_status(child: libc::pid_t) -> i32 {
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    unsafe { libc::waitpid(child, &mut status, 0) };
    status
}

/// Runs `work` in several children, while a thread of the parent keeps the store busy.
fn in_children(store: &Store, children: usize, work: impl Fn()) {
    let is_over = AtomicBool::new(false);
    let statuses: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                assert!(append_with(store, "busy", json!(["parent"]), json!({"max_bytes": 0})));
                assert_eq!(read(store, "busy")["entries"], json!(["parent"]));
                // Where this log exists, reading it holds the lock for most of the loop.
                store.answer(READ_PATH, r#"{"key": "long"}"#).unwrap();
                // Without a pause, this would starve the children of a file's lock.
                thread::sleep(Duration::from_micros(50));
            }
        });
        wait_until("the parent's thread to start", || exists(store, "busy"));
        let children: Vec<_> = (0..children).map(|_| fork(&work)).collect();
        let statuses = children.into_iter().map(exit_status).collect();
        is_over.store(true, Ordering::Relaxed);
        statuses
    });
    assert_eq!(statuses, vec![0; children]);
}

fn racing_processes_have_one_winner_for_each_length(place: &Place) {
    let store = place.open();
    in_children(&store, 8, || count_up(&store, 10));
    assert_counted_to(&store, 80);
}

#[test]
fn processes_race_on_sqlite() {
    racing_processes_have_one_winner_for_each_length(&Place::sqlite());
}

#[test]
fn processes_race_on_valkey() {
    racing_processes_have_one_winner_for_each_length(&Place::valkey());
}

#[test]
fn processes_race_on_valkey_over_tls() {
    let server = valkey::Server::start_with_tls("IP:127.0.0.1");
    racing_processes_have_one_winner_for_each_length(&Place::Valkey(server));
}

#[test]
fn processes_race_to_create_a_file() {
    let place = Place::sqlite();
    let children: Vec<_> = (0..8).map(|_| fork(|| count_up(&place.open(), 2))).collect();
    assert_eq!(children.into_iter().map(exit_status).collect::<Vec<_>>(), [0; 8]);
    assert_counted_to(&place.open(), 16);
}

#[test]
fn a_child_gets_its_own_copy_of_memory() {
    let store = Store::memory();
    append(&store, "long", (0..100_000).collect());
    count_up(&store, 1);
    in_children(&store, 30, || {
        count_up(&store, 1);
        assert_counted_to(&store, 2);
    });
    assert_counted_to(&store, 1);
}
