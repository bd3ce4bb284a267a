//! A program as it was written against release 0.1.0.

use std::fs;

use instructd_core::view::View;
use instructd_core::{Host, resolve};
use instructd_proto::{AbsPath, Answer, Dialect, Query};

#[test]
fn it_resolves_in_process_and_checks_the_record() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let file = root.join("AGENTS.md");
    fs::write(&file, "Use tabs.").unwrap();
    std::os::unix::fs::symlink("missing", root.join("link")).unwrap();
    let host = Host::with_folders(&root.join("home"), &root.join("etc"));
    let query = Query { dialect: Some(Dialect::Codex), ..Query::new(AbsPath::assert(&root)) };

    let view = View::default();
    let answer: Answer = resolve(&view, &host, &query, None).unwrap();
    assert_eq!(answer.sources[0].content.as_deref(), Some("Use tabs."));
    assert!(view.is_file(&file));
    assert_eq!(view.destination(&root.join("link")), root.join("missing"));

    let mut record = view.into_record();
    assert!(record.verify());
    fs::remove_file(&file).unwrap();
    assert!(!record.verify());
    assert!(resolve(&View::recalling(record.recall()), &host, &query, None).unwrap().sources.is_empty());
}
