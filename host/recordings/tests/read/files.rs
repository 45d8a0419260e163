use std::fs;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use toolrail_recordings::{Entry, entries, files};

use crate::{outline, read};

fn record(id: usize) -> String {
    format!(r#"{{"id":{id},"messages":[{{"role":"user","content":"a \" ] }} \\"}}]}}"#)
}

fn pretty(text: &str) -> String {
    format!("{:#}", serde_json::from_str::<serde_json::Value>(text).unwrap())
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_layout_gives_the_same_records() {
    let (a, b) = (record(1), record(2));
    for (text, expected) in [
        (format!("{a}\n{b}"), "1:1 2:2"),
        (format!("\u{feff}\r\n  {a} \r\n\r\n\t\u{20}{b}\r\n\n"), "2:1 4:2"),
        (format!("\u{feff}{a}\n\u{feff}{b}\n"), "1:1 2:2"),
        (format!("[{a},{b}]"), "1:1 1:2"),
        (format!("\u{feff} [\r\n{a} ,\r\n\r\n{b}\r\n]\r\n"), "2:1 4:2"),
        (format!("[{a}]\n[{b}]\n"), "1:1 2:2"),
        (format!("{a}\n[{b},{a}]\n"), "1:1 2:2 2:1"),
        (pretty(&format!("[{a},{b}]")), "2:1 11:2"),
        (pretty(&format!("[{a},{b}]")).replace("  ", ""), "2:1 11:2"),
        (format!("{}\n{}\n", pretty(&a), pretty(&b)), "1:1 10:2"),
        ("{\"id\":1,\"messages\":[\n{\"role\":\"user\"}\n]}".to_owned(), "1:1"),
        ("[]".to_owned(), ""),
        (" \n".to_owned(), ""),
    ] {
        assert_eq!(outline(&text), expected, "{text}");
        assert_eq!(outline(gzip(&text)), expected, "{text}");
    }
}

#[test]
fn a_line_cut_anywhere_is_one_error() {
    let (a, b, c) = (record(1), record(2), record(3));
    for length in 1..a.len() {
        let cut = a.get(..length).unwrap();
        assert_eq!(outline(format!("{cut}\n{b}\n{c}\n")), "1:error 2:2 3:3", "{cut}");
        assert_eq!(outline(format!("{cut}\n{b}")), "1:error 2:2", "{cut}");
        assert_eq!(outline(format!("{b}\n{cut}\n{c}\n")), "1:2 2:error 3:3", "{cut}");
        assert_eq!(outline(format!("[{b},\n{cut}")), "1:2 2:error", "{cut}");
    }
}

#[test]
fn a_bad_record_costs_only_itself() {
    let (a, b) = (record(1), record(2));
    for bad in
        ["nonsense", "[INFO] started", "42", "[1, 2]", "{}", "{\"messages\": NaN}", "{\"messages\":[]} x"]
    {
        assert_eq!(outline(format!("{a}\n{bad}\n{b}")), "1:1 2:error 3:2", "{bad}");
        assert_eq!(outline(format!("{bad}\n{a}\n{b}")), "1:error 2:1 3:2", "{bad}");
    }
    for bad in ["null,", "\"a, ]\",", "{\"id\": x},", "{\"id\": \"cut", "{\"messages\": [{\"a\": 1,"] {
        assert_eq!(outline(format!("[\n {a},\n {bad}\n {b}\n]")), "2:1 3:error 4:2", "{bad}");
    }
    assert_eq!(outline(format!("[{a},\n{b}")), "1:1 2:2 2:error");
    let records = read([b"{\"messages\":[\"\xff\"]}\n", a.as_bytes()].concat());
    assert_eq!(records[0].body, Err("the record is not UTF-8 at byte 15".to_owned()));
    assert!(records[1].body.is_ok());
}

#[test]
fn an_oversize_record_is_passed_over() {
    let huge = format!(r#"{{"messages":["{}"]}}"#, "a".repeat(81 << 20));
    for text in [format!("{huge}\n{}", record(2)), format!("[{huge},\n{}]", record(2))] {
        let records = read(text);
        assert_eq!(records[0].body, Err("the record is larger than the limit of 80 MiB".to_owned()));
        assert_eq!((records.len(), &*records[1].id), (2, "2"));
    }
}

#[test]
fn records_are_whole_wherever_the_buffer_ends() {
    let records: Vec<_> = (0..40_000).map(record).collect();
    for text in [format!("[{}]", records.join(",")), records.join("\n")] {
        let read = read(text);
        assert_eq!(read.len(), records.len());
        assert!(
            read.iter().enumerate().all(|(id, record)| record.body.is_ok() && record.id == id.to_string())
        );
    }
}

#[test]
fn a_cut_gzip_file_keeps_what_came_before() {
    let whole = gzip(&(0..5000).map(|id| record(id) + "\n").collect::<String>());
    let records = read(&whole[..whole.len() / 2]);
    let (last, before) = records.split_last().unwrap();
    assert!(last.body.as_ref().unwrap_err().starts_with("can't read the rest of the file"));
    assert!(before.len() > 1000 && before.iter().all(|record| record.body.is_ok()));
    assert_eq!(outline([gzip(&(record(1) + "\n")), gzip(&record(2))].concat()), "1:1 2:2");
}

#[test]
fn another_kind_of_file_is_one_error_that_says_what_was_expected() {
    let utf16: Vec<_> =
        format!("\u{feff}{0}\n{0}\n", record(1)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let package = format!("{:#}", json!({"name": "app", "description": "An app", "type": "module"}));
    for bytes in [b"a,b\n1,2\n".repeat(50), utf16, package.into_bytes()] {
        assert!(crate::body(bytes).unwrap_err().contains("expected a conversation"));
    }
    assert_eq!(outline("text\n".repeat(20) + &record(1)), "1:error 21:1");
}

#[test]
fn folders_are_walked_in_order_and_progress_counts_bytes_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let root = [folder.path().to_owned()];
    assert!(files(&root).unwrap_err().contains("holds no recordings"));
    assert!(files(&[root[0].join("absent")]).unwrap_err().contains("absent"));
    for name in ["b.jsonl.gz", "a/z.json", ".git/c.json", "notes.md"] {
        let path = root[0].join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, gzip(&record(1))).unwrap();
    }
    let found = files(&root).unwrap();
    assert_eq!(found, [root[0].join("a/z.json"), root[0].join("b.jsonl.gz")]);
    let progress = Arc::new(AtomicU64::new(0));
    assert_eq!(entries(found, Arc::clone(&progress)).flat_map(Entry::records).count(), 2);
    assert_eq!(progress.load(Ordering::Relaxed), 2 * gzip(&record(1)).len() as u64);
}
