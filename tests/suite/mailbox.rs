//! `clearwell run` on mbox files and Maildir directories.

use std::fs;

use clearwell_test_support::{build_mail, run_clearwell};
use serde_json::{Value, json};

fn collect_texts(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["text"].as_str().unwrap()).collect()
}

#[test]
fn run_reads_an_mbox_from_a_file_or_a_pipe() {
    let separator = "From ada@sender.example Sun Mar  1 09:00:00 2026";
    let mbox = format!(
        "{separator}\n{}\n\n{separator}\n{}\n",
        build_mail("", "One\n>From here\nFrom there"),
        build_mail("", "Two")
    );
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("Inbox");
    fs::write(&path, &mbox).unwrap();
    for records in [
        run_clearwell(&["run", path.to_str().unwrap()], "").parse_records(),
        run_clearwell(&["run", "--kind", "mail"], &mbox).parse_records(),
    ] {
        assert_eq!(collect_texts(&records), ["One\nFrom here\nFrom there", "Two"]);
        assert_eq!((&records[1]["id"], &records[1]["part"]), (&records[0]["id"], &json!(1)));
    }
}

#[test]
fn run_reads_only_cur_and_new_of_a_maildir() {
    let directory = tempfile::tempdir().unwrap();
    for (name, body) in
        [("cur/1.host:2,S", "Read"), ("new/2.host.html", "New"), ("tmp/3.host", "Half"), ("dovecot-uidlist", "3")]
    {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, build_mail("", body)).unwrap();
    }
    assert_eq!(
        collect_texts(&run_clearwell(&["run", directory.path().to_str().unwrap()], "").parse_records()),
        ["Read", "New"]
    );
}
