//! Which certificates `Store::open` trusts.

use std::path::Path;
use std::process::Command;

use super::server::{Certificates, PASSWORD};
use super::*;

const URL_VARIABLE: &str = "TOOLRAIL_TEST_URL";

/// A process has one environment and reads its roots once, so each case runs its test again in a new one.
/// There this opens the store and exits.
fn serve_as_child() {
    if let Ok(url) = std::env::var(URL_VARIABLE) {
        match Store::open(&url) {
            Ok(store) => append(&store, "k", json!([1])),
            Err(error) => eprint!("{error}"),
        }
        std::process::exit(0);
    }
}

/// The error from opening `url` where the only roots are in `roots`. It is empty if the store works.
fn error_with_roots(url: &str, roots: &Path) -> String {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "tests::valkey::tls::only_a_trusted_certificate_for_the_host_is_accepted"])
        .arg("--nocapture")
        .env(URL_VARIABLE, url)
        .env("SSL_CERT_FILE", roots)
        .env_remove("SSL_CERT_DIR")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn only_a_trusted_certificate_for_the_host_is_accepted() {
    serve_as_child();
    let (server, misnamed) =
        (Server::start_with_tls("IP:127.0.0.1"), Server::start_with_tls("DNS:other.test"));
    let ca_of = |server: &Server| server.certificates.as_ref().unwrap().file("ca.pem");
    let no_roots = Path::new("/dev/null");

    assert_eq!(error_with_roots(&server.url(), &ca_of(&server)), "");
    assert_eq!(error_with_roots(&server.url().replace("rediss:", "valkeys:"), &ca_of(&server)), "");
    assert_eq!(read(&server.open(), "k"), log(0, json!([1, 1])));
    assert_eq!(error_with_roots(&Server::start().url(), no_roots), "");

    let stranger = Certificates::new("IP:127.0.0.1");
    for (url, roots, cause) in [
        (server.url(), stranger.file("server.pem"), "invalid peer certificate: UnknownIssuer"),
        (server.url(), no_roots.to_owned(), "UnknownIssuer"),
        (server.url(), stranger.file("missing.pem"), "missing.pem"),
        (misnamed.url(), ca_of(&misnamed), "certificate not valid for name"),
        (misnamed.url() + "/#insecure", ca_of(&misnamed), "insecure"),
    ] {
        let error = error_with_roots(&url, &roots);
        assert!(error.contains(cause) && !error.contains(PASSWORD), "{cause}: {error}");
    }
}
