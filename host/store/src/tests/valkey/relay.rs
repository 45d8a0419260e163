//! A middlebox in front of a server, which can lose traffic.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use super::*;

pub struct Relay {
    pub url: String,
    faults: Arc<Faults>,
}

#[derive(Default)]
struct Faults {
    accepted: AtomicUsize,
    /// The first so many connections are forgotten.
    forgotten: AtomicUsize,
    cuts_next_script: AtomicBool,
}

/// Copies bytes for as long as they come. `passes` sees each piece first.
fn copy(mut from: &TcpStream, mut to: &TcpStream, passes: impl Fn(&[u8]) -> bool) {
    let mut buffer = [0; 16384];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if passes(&buffer[..length]) && to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}

fn relay(client: &TcpStream, server: &TcpStream, faults: &Faults) {
    let number = faults.accepted.fetch_add(1, SeqCst);
    let is_cut = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            copy(client, server, |request| {
                if request.windows(4).any(|word| word == b"EVAL") {
                    is_cut.store(faults.cuts_next_script.swap(false, SeqCst), SeqCst);
                }
                number >= faults.forgotten.load(SeqCst)
            });
        });
        copy(server, client, |_answer| {
            if is_cut.load(SeqCst) {
                let _ = client.shutdown(Shutdown::Both);
            }
            true
        });
    });
}

impl Relay {
    pub fn start(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, own_port) = (server.port, listener.local_addr().unwrap().port());
        let faults = Arc::<Faults>::default();
        let shared = Arc::clone(&faults);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, faults) =
                    (TcpStream::connect(("127.0.0.1", port)).unwrap(), Arc::clone(&shared));
                thread::spawn(move || relay(&client, &server, &faults));
            }
        });
        Self { url: server.url().replace(&format!(":{port}"), &format!(":{own_port}")), faults }
    }

    /// The connections that are open stay so, and nothing passes through them any more.
    pub fn forget_connections(&self) {
        self.faults.forgotten.store(self.faults.accepted.load(SeqCst), SeqCst);
    }

    /// The next script runs, and its connection is closed in place of its answer.
    pub fn cut_next_script(&self) {
        self.faults.cuts_next_script.store(true, SeqCst);
    }
}
