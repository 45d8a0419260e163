//! Starts a real Valkey on loopback.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use redis::{ConnectionInfo, IntoConnectionInfo, TlsCertificates};

use super::*;
use crate::backend::Capacity;
use crate::valkey::Valkey;

pub const PASSWORD: &str = "the-password";

/// A private CA, and a certificate that it has signed.
pub struct Certificates(TempDir);

impl Certificates {
    /// `name` is such as `IP:127.0.0.1`.
    pub fn new(name: &str) -> Arc<Self> {
        let folder = TempDir::new().unwrap();
        let make = |options: &str| {
            let output = Command::new("openssl")
                .args("req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '))
                .args(["-config", "/dev/null"])
                .args(options.split(' '))
                .current_dir(&folder)
                .output()
                .expect("openssl must be on PATH; it comes with valkey-server");
            assert!(output.status.success(), "{output:?}");
        };
        make("-subj /CN=ca -keyout ca.key -out ca.pem -addext basicConstraints=critical,CA:TRUE");
        make(&format!(
            "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key -addext subjectAltName={name}"
        ));
        Arc::new(Self(folder))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

pub struct Server {
    process: Child,
    command: Command,
    pub port: u16,
    /// Where the nodes of a cluster talk to each other.
    pub bus_port: u16,
    pub certificates: Option<Arc<Certificates>>,
    _folder: TempDir,
}

/// No two tests get the same port, and these are below the ones that the system hands out. So a port
/// stays free while its server is down.
fn next_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    (20_000 + (process::id() % 40 * 300 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 12_000) as u16
}

fn command(folder: &Path, port: u16, certificates: Option<&Certificates>) -> Command {
    let mut command = Command::new("valkey-server");
    command.args(["--bind", "127.0.0.1", "--requirepass", PASSWORD, "--masterauth", PASSWORD]);
    command.args(["--save", "", "--appendonly", "yes", "--dir"]).arg(folder).stdout(Stdio::piped());
    if let Some(certificates) = certificates {
        command.args(["--port", "0", "--tls-port", &port.to_string(), "--tls-auth-clients", "no"]);
        command.args(["--tls-cluster", "yes", "--tls-replication", "yes"]);
        command.arg("--tls-cert-file").arg(certificates.file("server.pem"));
        command.arg("--tls-key-file").arg(certificates.file("server.key"));
        command.arg("--tls-ca-cert-file").arg(certificates.file("ca.pem"));
    } else {
        command.args(["--port", &port.to_string()]);
    }
    command
}

/// `None` if the server exits before it is ready.
fn launch(command: &mut Command) -> Option<Child> {
    let mut process = command.spawn().expect("valkey-server must be on PATH; `make setup` installs it");
    let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
    if lines.any(|line| line.unwrap().contains("Ready to accept connections")) {
        return Some(process);
    }
    process.wait().unwrap();
    None
}

impl Server {
    pub fn start() -> Self {
        Self::start_with(None, &[])
    }

    pub fn start_with_tls(name: &str) -> Self {
        Self::start_with(Some(Certificates::new(name)), &[])
    }

    pub fn start_with(certificates: Option<Arc<Certificates>>, options: &[&str]) -> Self {
        // Another program may have the port.
        for _ in 0..20 {
            let (folder, port, bus_port) = (TempDir::new().unwrap(), next_port(), next_port());
            let mut command = command(folder.path(), port, certificates.as_deref());
            command.args(["--cluster-port", &bus_port.to_string()]).args(options);
            if let Some(process) = launch(&mut command) {
                return Self { process, command, port, bus_port, certificates, _folder: folder };
            }
        }
        panic!("valkey-server did not start; is it built with TLS?");
    }

    pub fn url(&self) -> String {
        let scheme = if self.certificates.is_some() { "rediss" } else { "redis" };
        format!("{scheme}://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// The CA is passed along, because `SSL_CERT_FILE` would be shared by all tests. tls.rs tests that variable.
    fn settings(&self, url: &str) -> ConnectionInfo {
        let Some(certificates) = &self.certificates else { return url.into_connection_info().unwrap() };
        let root_cert = Some(std::fs::read(certificates.file("ca.pem")).unwrap());
        let client = redis::Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert });
        client.unwrap().get_connection_info().clone()
    }

    pub fn open(&self) -> Store {
        self.open_at(&self.url())
    }

    pub fn open_at(&self, url: &str) -> Store {
        Store::new(Valkey::open(self.settings(url)).unwrap(), Capacity::LASTING)
    }

    pub fn run<T: redis::FromRedisValue>(&self, command: &[&str]) -> T {
        let client = redis::Client::open(self.settings(&self.url())).unwrap();
        let mut connection = crate::fork::without_fork(|| client.get_connection()).unwrap();
        redis::Cmd::new().arg(command).query(&mut connection).unwrap()
    }

    /// Whether the server's `INFO` has this text.
    pub fn reports(&self, text: &str) -> bool {
        self.run::<String>(&["INFO"]).contains(text)
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    pub fn restart(&mut self) {
        self.process = launch(&mut self.command).unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
