//! The work that a snapshot does, counted.

use std::ffi::OsString;
use std::sync::Mutex;

use instructd_vfs::{Entry, Fault, Kind, Memory, Stamp};

use super::*;
use crate::scan;

struct Counting {
    files: Memory,
    reads: Mutex<BTreeMap<PathBuf, usize>>,
}

impl FileSystem for Counting {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        self.files.probe(path)
    }

    fn read(&self, path: &Path, room: usize) -> std::result::Result<Vec<u8>, Fault> {
        *self.reads.lock().unwrap().entry(path.to_owned()).or_default() += 1;
        self.files.read(path, room)
    }

    fn list(&self, path: &Path) -> std::result::Result<Vec<(OsString, Kind)>, Fault> {
        self.files.list(path)
    }

    fn is_local(&self, _: &Path) -> bool {
        true
    }
}

const FILES: [&str; 4] =
    ["/r/AGENTS.md", "/r/api/AGENTS.md", "/r/web/AGENTS.md", "/r/web/.claude/rules/a.md"];

fn snapshot() -> (Snapshot, Arc<Counting>) {
    let mut files = Memory::default();
    files.write(Path::new("/r/.git/HEAD"), "");
    FILES.iter().for_each(|path| files.write(Path::new(path), format!("Mind {path}.")));
    let files = Arc::new(Counting { files, reads: Mutex::default() });
    let host = Host::with_folders(Path::new("/home"), Path::new("/etc"));
    let snapshot =
        Snapshot::new(files.clone(), &host, Query::new(AbsPath::assert("/r")), Choice::default()).unwrap();
    (snapshot.laid_out(scan::scan(&snapshot, &snapshot.root, &|_| {})), files)
}

fn all_questions(snapshot: &Snapshot) -> Vec<Question> {
    instructd_agents::all().filter(|it| it.is_real()).flat_map(|agent| snapshot.questions(agent)).collect()
}

fn edited(snapshot: &Snapshot, path: &str, text: Option<&str>) -> Snapshot {
    snapshot.with([(Path::new(path), text.map(|it| Content::File(it.into())).as_ref())])
}

/// The starts of Codex whose answers were made anew.
fn asked_again(before: &Snapshot, after: &Snapshot) -> Vec<String> {
    let mut starts = before.questions(instructd_agents::find("", "codex").unwrap());
    starts.retain(|asked| asked.touched.is_empty());
    before.impact(after, &starts).iter().map(|it| it.asked.start.display().to_string()).collect()
}

#[test]
fn each_file_is_read_once_and_parsed_once_for_all_agents_and_questions() {
    let (snapshot, files) = snapshot();
    let mut documents = BTreeMap::new();
    for asked in all_questions(&snapshot) {
        for file in snapshot.should_get_with_skills(&asked).unwrap().offered {
            let first = documents.entry(file.real.clone()).or_insert(file.document.clone());
            assert!(Arc::ptr_eq(first, &file.document));
            assert!(Arc::ptr_eq(first, &snapshot.file_text(&snapshot.view(), &file.real).unwrap().own));
        }
    }
    assert_eq!(documents.len(), FILES.len());
    let reads = files.reads.lock().unwrap();
    assert!(
        FILES.iter().all(|path| reads.contains_key(Path::new(path))) && reads.values().all(|it| *it == 1),
        "{reads:?}"
    );
}

#[test]
fn an_edit_recomputes_only_the_answers_whose_record_it_touches() {
    let (before, _) = snapshot();
    let again = |path, text| asked_again(&before, &edited(&before, path, text));
    assert_eq!(again("/r/api/AGENTS.md", Some("Other.")), ["/r/api"]);
    assert_eq!(again("/r/web/AGENTS.override.md", Some("New.")), ["/r/web"]);
    assert_eq!(again("/r/web/AGENTS.md", None), ["/r/web"]);
    assert_eq!(again("/r/AGENTS.md", Some("Other.")), ["/r", "/r/api", "/r/web"]);
    assert_eq!(again("/r/api/main.rs", Some("")), [""; 0]);
}

#[test]
fn a_kept_answer_equals_a_new_one_after_any_series_of_edits() {
    let edits = [
        ("/r/api/AGENTS.md", Some("Mind /r/api/AGENTS.md!")),
        ("/r/api/AGENTS.md", Some("Mind /r/api/AGENTS.md?")),
        ("/r/web/.claude", None),
        ("/r/web/.claude/rules/b.md", Some("B.")),
        ("/r/web/.claude/rules/a.md", Some("A.")),
        ("/r/claude.md", Some("Lower.")),
        ("/r/CLAUDE.md", Some("Upper.")),
        ("/r/claude.md", None),
    ];
    let (base, _) = snapshot();
    for first in 0..edits.len() {
        let mut after = base.clone();
        for (path, text) in edits.iter().cycle().skip(first).step_by(3).take(edits.len()) {
            after = edited(&after, path, *text);
            for asked in all_questions(&base) {
                let new =
                    Context::of(&after.view(), &after.host, &after.query(&asked), &Documents::default());
                assert_eq!(after.gets(&asked).unwrap().answer, new.unwrap().answer, "{path}");
            }
        }
    }
}

#[test]
fn one_of_many_twins_speaks_for_all_until_it_lacks_a_file_of_its_own() {
    let starts_that_lack = |name: &str, odd: &str| {
        let (base, _) = snapshot();
        let texts = (0..20).map(|at| {
            (format!("/r/p{at}/{name}"), if at == 7 { odd.to_owned() } else { format!("Mind {at}.") })
        });
        let edits = Vec::from_iter(
            texts
                .chain([("/r/p7/x.md".into(), "More.".into())])
                .map(|(path, text)| (PathBuf::from(path), Content::File(text.into()))),
        );
        let files = base.with(edits.iter().map(|(path, text)| (&**path, Some(text)))).files;
        let snapshot =
            Snapshot::new(files, &base.host, Query::new(AbsPath::assert("/r")), Choice::default()).unwrap();
        let snapshot = snapshot.laid_out(scan::scan(&snapshot, &snapshot.root, &|_| {}));
        let lacks = snapshot.lacks(instructd_agents::find("", "codex").unwrap());
        lacks.iter().filter(|it| it.start.to_string_lossy().starts_with("/r/p")).count()
    };
    assert_eq!(starts_that_lack("AGENTS.md", "Mind it."), 0);
    assert_eq!(starts_that_lack("AGENTS.md", "Mind @x.md too."), 1);
    assert_eq!(starts_that_lack("CLAUDE.md", "Mind it."), 20);
}

#[test]
fn a_start_below_a_scoped_rule_is_asked_about_a_file_that_the_rule_is_for() {
    let witness = |glob: &str, start: &str| {
        let text = format!("---\npaths: ['{glob}']\n---\nMind it.");
        let scope = crate::RuleScope::of_rule(Path::new("/r"), Path::new("/r/.claude/rules/a.md"), &text);
        scope.unwrap().witness_in(Path::new(start)).map(|it| it.display().to_string())
    };
    assert_eq!(witness("api/**/*.sql", "/r/api/v2").unwrap(), "/r/api/v2/w/w/w.sql");
    assert_eq!(witness("packages/*/src/*.ts", "/r/packages/ui").unwrap(), "/r/packages/ui/src/w.ts");
    assert_eq!(witness("**/*.sql", "/r/web").unwrap(), "/r/web/w/w/w.sql");
    assert_eq!(witness("api/**/*.sql", "/r/web"), None);
    assert_eq!(witness("api/*.sql", "/r/api/v2"), None);
}

#[test]
fn a_twin_that_is_edited_unlike_the_others_is_asked_itself() {
    let (base, _) = snapshot();
    let in_each = |snapshot: &Snapshot, name: &str, text: &dyn Fn(usize) -> String| {
        let files =
            (0..20).map(|at| (PathBuf::from(format!("/r/p{at}/{name}")), Content::File(text(at).into())));
        snapshot.with(Vec::from_iter(files).iter().map(|(path, text)| (&**path, Some(text))))
    };
    let files = in_each(&base, "AGENTS.md", &|at| format!("Mind {at}.")).files;
    let before =
        Snapshot::new(files, &base.host, Query::new(AbsPath::assert("/r")), Choice::default()).unwrap();
    let before = before.laid_out(scan::scan(&before, &before.root, &|_| {}));
    let after = in_each(&before, "GEMINI.md", &|at| if at == 7 { "@other.md" } else { "@AGENTS.md" }.into());
    let lacks = before.lacks_in(&after, instructd_agents::find("", "gemini").unwrap());
    let own = lacks
        .iter()
        .filter(|it| it.start.to_string_lossy().starts_with("/r/p") && it.path.starts_with(&it.start));
    assert_eq!(Vec::from_iter(own.map(|it| &it.path)), [Path::new("/r/p7/AGENTS.md")]);
}
