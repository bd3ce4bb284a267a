mod earlier;
mod held_back;
mod meaning;
mod touches;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use instructd_loader::Host;
use instructd_loader::marks::{self, Syntax, parts};
use instructd_proto::wire::hook::{Change, Occasion, Part};
use instructd_proto::wire::{AbsPath, Dialect, Query};
use tempfile::TempDir;

use super::sessions::{Ask, Pending, Sessions};
use crate::conversation::id_for;

/// One session of one agent, in a scratch worktree.
struct Run {
    agent: &'static str,
    sessions: Sessions,
    root: PathBuf,
    _folder: TempDir,
}

impl Run {
    fn of(agent: &'static str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let sessions = Sessions::new(Arc::new(Host::with_folders(&base.join("home"), &base.join("etc"))));
        let run = Self { agent, sessions, root: base.join("repo"), _folder: folder };
        [(".git/HEAD", "")].iter().chain(files).for_each(|(name, text)| run.write(name, text));
        run
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn offer(&self, reads: &[&str], shape: impl FnOnce(&mut Occasion)) -> Option<(String, Pending)> {
        let (mut query, mut occasion) = (Query::new(AbsPath::assert(&self.root)), Occasion::default());
        (query.dialect, query.paths) =
            (Some(Dialect::new(self.agent)), reads.iter().map(PathBuf::from).collect());
        occasion.room = 10_000;
        shape(&mut occasion);
        let room = occasion.room;
        let offer =
            self.sessions.offer(Ask { id: Some(id_for(Some("s"))), parent: None, query, occasion }).unwrap();
        offer.inspect(|(text, _)| assert!(text.len() <= room, "{}", text.len()))
    }

    /// The text of one event, which is then confirmed.
    fn event(&self, reads: &[&str], shape: impl FnOnce(&mut Occasion)) -> String {
        let Some((text, pending)) = self.offer(reads, shape) else { return String::new() };
        self.sessions.confirm(pending);
        text.replace(&format!("{}/", self.root.display()), "")
    }

    fn prompt(&self) -> String {
        self.event(&[], |_| ())
    }

    fn read(&self, path: &str) -> String {
        self.event(&[path], |_| ())
    }

    fn after(&self, change: Change) -> String {
        self.event(&[], |occasion| occasion.change = Some(change))
    }
}

const REPLACES: &str = "(changed: this replaces its earlier text)\n\n";

#[test]
fn an_offer_is_repeated_until_it_is_confirmed() {
    let run = Run::of("codex", &[("CLAUDE.md", "text")]);
    assert!(run.offer(&[], |_| ()).is_some());
    assert!(run.prompt().ends_with("## CLAUDE.md\n\ntext\n"));
    assert_eq!(run.prompt(), "");
}

const COPIED: &str = "- Plan first.\n- Use Node 18.\n";
const REPLACES_THE_COPY: &str =
    "## CLAUDE.md (changed: this replaces its earlier text, and its copy in AGENTS.md)\n\n";

/// An `AGENTS.md` with this text of its own, and a block that holds [`COPIED`].
fn synced(own: &str) -> String {
    let pointer = parts::pointers(&["- Before you work in `a/`, read `a/CLAUDE.md`."], false);
    let content = format!("{}\n\n{pointer}", parts::copy("CLAUDE.md", COPIED.trim()));
    marks::insert(own, marks::end_of(own), &content, Syntax::Markdown)
}

fn with_a_copy(agent: &'static str, original: &str) -> Run {
    Run::of(agent, &[("AGENTS.md", &synced("Use tabs.\n")), ("CLAUDE.md", original)])
}

#[test]
fn a_current_copy_by_sync_is_neither_repeated_nor_taken_for_a_change() {
    for agent in ["codex", "copilot", "opencode", "zed"] {
        let run = with_a_copy(agent, COPIED);
        assert_eq!([run.prompt(), run.after(Change::Compacted)], ["", ""], "{agent}");
    }
}

#[test]
fn an_edit_beside_a_block_brings_its_copies_again_without_calling_them_newer() {
    let run = with_a_copy("codex", COPIED);
    run.prompt();
    run.write("AGENTS.md", &synced("Use spaces.\n"));
    assert!(
        run.prompt().ends_with(&format!("## AGENTS.md {REPLACES}Use spaces.\n\n## CLAUDE.md\n\n{COPIED}"))
    );
}

#[test]
fn an_addition_to_an_original_comes_in_its_section_and_taking_it_back_brings_the_whole() {
    let run = with_a_copy("codex", &format!("{COPIED}- Be kind.\n"));
    assert!(run.prompt().ends_with(&format!("where they differ, this holds)\n\n{COPIED}- Be kind.\n")));
    run.write("CLAUDE.md", COPIED);
    assert!(run.prompt().ends_with(&format!("{REPLACES_THE_COPY}{COPIED}")));
    assert_eq!(run.prompt(), "");
}

#[test]
fn a_copy_with_a_paragraph_that_its_original_has_lost_is_replaced_at_the_start_or_later() {
    for now in ["- Plan first.\n", "- Plan first.\n- Use Node 22.\n"] {
        let (running, new) = (with_a_copy("codex", COPIED), with_a_copy("codex", now));
        running.prompt();
        running.write("CLAUDE.md", now);
        for run in [running, new] {
            assert!(run.prompt().ends_with(&format!("{REPLACES_THE_COPY}{now}")), "{now}");
            assert_eq!(run.prompt(), "");
            assert!(run.after(Change::Compacted).ends_with(&format!("{REPLACES_THE_COPY}{now}")));
        }
    }
}

#[test]
fn the_copy_of_a_file_that_has_moved_is_withdrawn_and_its_text_comes_under_the_new_name() {
    let run = Run::of("codex", &[("AGENTS.md", &synced("Use tabs.\n")), (".cursorrules", COPIED)]);
    let end = format!(
        "CLAUDE.md no longer apply, nor does their copy in AGENTS.md.\n\n## .cursorrules\n\n{COPIED}"
    );
    assert!(run.prompt().ends_with(&end));
    assert_eq!(run.prompt(), "");
}

#[test]
fn an_addition_that_is_taken_back_brings_the_whole_file_at_once() {
    let run = Run::of("codex", &[("AGENTS.md", "- one\n- two\n")]);
    run.prompt();
    run.write("AGENTS.md", "- one\n- two\n- three\n");
    assert!(run.prompt().ends_with("- three\n"));
    run.write("AGENTS.md", "- one\n- two\n");
    let text = run.prompt();
    assert!(text.ends_with(&format!("{REPLACES}- one\n- two\n")) && !text.contains("no longer"), "{text}");
    assert_eq!(run.prompt(), "");
}

#[test]
fn an_edit_between_an_offer_and_its_confirmation_is_still_due() {
    let run = Run::of("codex", &[("CLAUDE.md", "old")]);
    let (_, pending) = run.offer(&[], |_| ()).unwrap();
    run.write("CLAUDE.md", "new");
    run.sessions.confirm(pending);
    assert!(run.prompt().ends_with(&format!("{REPLACES}new\n")));
}

#[test]
fn an_addition_to_the_agents_own_file_brings_its_section_and_a_change_the_whole() {
    let run = Run::of("codex", &[("AGENTS.md", "## A\na\n## Never\n- one\n")]);
    assert_eq!(run.prompt(), "");
    run.write("AGENTS.md", "## A\na\n## Never\n- one\n- two\n");
    assert!(run.prompt().ends_with("or have in part)\n\n## Never\n- one\n- two\n"));
    run.write("AGENTS.md", "## Do\n- one\n- three\n");
    assert!(run.prompt().ends_with(&format!("{REPLACES}## Do\n- one\n- three\n")));
    assert_eq!(run.prompt(), "");
}

#[test]
fn an_item_that_moves_under_another_heading_is_a_change() {
    let run = Run::of("codex", &[("AGENTS.md", "## Do\n- push\n## Never\n- lie\n")]);
    run.prompt();
    run.write("AGENTS.md", "## Do\n## Never\n- lie\n- push\n");
    assert!(run.prompt().contains(REPLACES));
}

#[test]
fn an_edit_that_is_taken_back_is_sent_too() {
    let run = Run::of("codex", &[("AGENTS.md", "first")]);
    run.prompt();
    for text in ["second", "first"] {
        run.write("AGENTS.md", text);
        assert!(run.prompt().ends_with(&format!("{REPLACES}{text}\n")));
    }
}

#[test]
fn a_file_that_the_agent_would_load_only_at_a_start_is_sent_when_it_appears() {
    let run = Run::of("codex", &[]);
    run.prompt();
    run.write("AGENTS.md", "new");
    assert!(run.prompt().ends_with("\nnew\n"));
}

#[test]
fn a_file_that_a_removed_one_had_covered_is_sent() {
    let run = Run::of("codex", &[("AGENTS.md", "same"), ("CLAUDE.md", "same")]);
    assert_eq!(run.prompt(), "");
    fs::remove_file(run.root.join("AGENTS.md")).unwrap();
    assert!(run.prompt().ends_with("AGENTS.md no longer apply.\n\n## CLAUDE.md\n\nsame\n"));
}

#[test]
fn an_edit_to_a_file_that_only_the_agent_may_read_is_not_sent() {
    let run = Run::of("claude", &[("CLAUDE.md", "@.env"), (".env", "KEY=1"), (".gitignore", ".env")]);
    run.prompt();
    run.write(".env", "KEY=2");
    assert_eq!(run.prompt(), "");
}

#[test]
fn an_agent_that_loads_its_files_again_is_not_sent_an_edit() {
    for change in [Change::Loaded, Change::CompactedAndLoaded, Change::Cleared] {
        let run = Run::of("claude", &[("CLAUDE.md", "old")]);
        run.prompt();
        run.write("CLAUDE.md", "new");
        assert_eq!(run.after(change), "", "{change:?}");
    }
}

#[test]
fn an_agent_that_keeps_its_old_start_gets_the_edit_and_its_nested_files_after_a_compaction() {
    let run = Run::of("gemini", &[("GEMINI.md", "old"), ("a/GEMINI.md", "nested")]);
    assert_eq!(run.read("a/x"), "");
    run.write("GEMINI.md", "new");
    run.prompt();
    assert!(run.after(Change::Compacted).ends_with(&format!("{REPLACES}new\n\n## a/GEMINI.md\n\nnested\n")));
}

#[test]
fn a_resume_brings_back_only_the_text_that_it_loses() {
    let run = Run::of("copilot", &[(".cursorrules", "start"), ("a/.cursorrules", "nested")]);
    run.event(&[], |occasion| occasion.is_lost_on_resume = true);
    run.read("a/x");
    assert!(run.after(Change::Loaded).ends_with("permission.\n\n## .cursorrules\n\nstart\n"));
}

#[test]
fn a_compaction_counts_once_in_whatever_order_the_parts_of_its_event_come() {
    let run = Run::of("claude", &[(".cursorrules", "text")]);
    let part = |number| {
        run.event(&[], |it| {
            (it.change, it.part) = (Some(Change::CompactedAndLoaded), Some(Part { event: 7, number }))
        })
    };
    assert_eq!(
        [3, 1, 2, 2, 3, 1].map(|number| part(number).contains("text")),
        [true, false, false, true, false, false]
    );
}

#[test]
fn an_event_without_room_books_nothing() {
    let run = Run::of("codex", &[("a/AGENTS.md", "nested")]);
    assert_eq!(run.event(&["a/x"], |occasion| occasion.room = 0), "");
    assert!(run.prompt().ends_with("\nnested\n"));
}

#[test]
fn a_long_text_comes_whole_in_parts_however_it_is_laid_out() {
    for unit in ["Same paragraph.\n\n", "- Same item\n", "Same line\n", "word ", "é"] {
        let file = format!("# Title\n\n{}end", unit.repeat(24_000 / unit.len()));
        let run = Run::of("codex", &[("CLAUDE.md", &file)]);
        let parts: Vec<_> =
            std::iter::repeat_with(|| run.prompt()).take(9).take_while(|it| !it.is_empty()).collect();
        let bodies: String = parts.iter().map(|part| part.split_once(")\n\n# Title").unwrap().1).collect();
        let bodies = format!("# Title{bodies}");
        let [got, wanted] = [&bodies, &file].map(|text| text.split_whitespace().collect::<String>());
        assert!(got == wanted && parts.len() == 3, "{unit:?}: {} parts, {} bytes", parts.len(), got.len());
    }
}

#[test]
fn each_part_of_a_long_list_has_its_headings_and_its_lead_in() {
    let file = format!("## Shell\n\nNever run:\n\n{}", "- some command\n".repeat(1_500));
    let run = Run::of("codex", &[("CLAUDE.md", &file)]);
    let parts = [(); 3].map(|()| run.prompt());
    assert!(parts.iter().all(|part| part.contains(")\n\n## Shell\n\nNever run:\n\n- some")), "{parts:#?}");
    assert_eq!((parts.concat().matches("- some command").count(), run.prompt()), (1_500, String::new()));
}

#[test]
fn a_file_that_changes_between_its_parts_begins_again() {
    let run = Run::of("codex", &[("CLAUDE.md", &"Old words.\n\n".repeat(1_500))]);
    run.prompt();
    run.write("CLAUDE.md", "new");
    assert!(run.prompt().ends_with(&format!("{REPLACES}new\n")));
}

#[test]
fn no_file_and_no_list_comes_to_stand_under_the_title_of_another_file() {
    let rule = (".cursor/rules/sql.mdc", "---\ndescription: About SQL\n---\nbody");
    let run = Run::of("codex", &[("CLAUDE.md", "# Forbidden\n- push"), (".cursorrules", "Commit."), rule]);
    assert!(
        run.prompt()
            .contains("\n# CLAUDE.md\n\n# Forbidden\n- push\n\n# .cursorrules\n\nCommit.\n\n# Other files\n")
    );
}

#[test]
fn what_cannot_be_read_is_not_called_gone() {
    let run = Run::of("codex", &[("CLAUDE.md", "@a.md\n\ntext"), ("a.md", "imported")]);
    run.prompt();
    fs::write(run.root.join("CLAUDE.md"), b"@a.md\n\ncaf\xe9").unwrap();
    assert_eq!(run.prompt(), "");
}

#[test]
fn a_file_that_two_folders_import_is_sent_for_each() {
    let import = "@../POLICY.md";
    let run = Run::of("codex", &[("a/AGENTS.md", import), ("b/AGENTS.md", import), ("POLICY.md", "policy")]);
    assert!(run.read("a/x").ends_with("POLICY.md (for a)\n\npolicy\n"));
    assert!(run.read("b/x").ends_with("POLICY.md (for b)\n\npolicy\n"));
    assert_eq!(run.read("a/y"), "");
}

#[test]
fn the_most_widely_shared_files_get_the_room_and_all_that_is_said_counts() {
    let run = Run::of("gemini", &[(".instructd.toml", "max_tokens = 4000"), (".cursorrules", "common")]);
    (0..400).for_each(|rule| run.write(&format!(".windsurf/rules/{rule}.md"), &format!("Mind rule {rule}.")));
    let sent = String::from_iter(std::iter::from_fn(|| {
        let (text, pending) = run.offer(&[], |_| ())?;
        run.sessions.confirm(pending);
        Some(text)
    }));
    assert!(sent.contains("common") && (13_000..=16_000).contains(&sent.len()), "{}", sent.len());
}

#[test]
fn a_text_takes_room_by_its_tokens() {
    let gets = |word: &str| {
        let text = word.repeat(3_000 / word.len());
        Run::of("codex", &[(".instructd.toml", "max_tokens = 1000"), ("CLAUDE.md", &text)])
            .prompt()
            .contains(word)
    };
    assert_eq!(["always test ", "a=1; "].map(gets), [true, false]);
}

#[test]
fn a_changed_file_without_room_is_not_put_off_until_a_read() {
    let run = Run::of("codex", &[("a/AGENTS.md", "old")]);
    run.read("a/x");
    run.write("a/AGENTS.md", &"y ".repeat(2_500));
    run.write("CLAUDE.md", &"x ".repeat(3_000));
    assert!(run.prompt().ends_with("- a/AGENTS.md (changed: its earlier text is out of date)\n"));
    assert!(run.prompt().contains(REPLACES));
}

#[test]
fn each_removal_is_said_once_though_they_pass_one_event() {
    let run = Run::of("codex", &[]);
    (0..200).for_each(|rule| run.write(&format!(".clinerules/{rule}.md"), &format!("rule {rule}")));
    run.event(&[], |occasion| occasion.room = 100_000);
    fs::remove_dir_all(run.root.join(".clinerules")).unwrap();
    let counts = [(); 4].map(|()| run.prompt().matches("no longer apply").count());
    assert!(counts[0] < 200 && counts.iter().sum::<usize>() == 200, "{counts:?}");
}

#[test]
fn a_rule_on_request_and_a_skill_are_listed_once_and_a_nested_skill_after_its_read() {
    let skill = |name: &str| format!("---\nname: {name}\ndescription: About {name}\n---\nbody");
    let rule = (".cursor/rules/sql.mdc", "---\ndescription: About SQL\n---\nbody");
    let run = Run::of("codex", &[rule, (".claude/skills/ship/SKILL.md", &skill("ship"))]);
    run.write("a/.claude/skills/deep/SKILL.md", &skill("deep"));
    let text = run.prompt();
    assert!(text.contains("\n- .cursor/rules/sql.mdc: About SQL\n") && !text.contains("body"), "{text}");
    assert!(text.ends_with("\n- .claude/skills/ship/SKILL.md: About ship\n"), "{text}");
    assert!(run.read("a/x").ends_with("description:\n- a/.claude/skills/deep/SKILL.md: About deep\n"));
    assert_eq!(run.read("a/y"), "");
}

#[test]
fn a_files_name_adds_no_line_and_hides_nothing() {
    let run = Run::of("codex", &[(".clinerules/a\n## b\u{202e}.md", "text")]);
    assert!(run.prompt().ends_with("\n## .clinerules/a ## b.md\n\ntext\n"));
}

#[test]
fn a_session_that_cannot_be_stored_repeats_nothing() {
    let run =
        Run::of("codex", &[("CLAUDE.md", "text"), ("../home/.local/state", "a file in the folder's place")]);
    assert_eq!([run.prompt(), run.prompt()].map(|text| text.contains("text")), [true, false]);
}

#[test]
fn only_the_reads_that_bring_something_are_stored_and_no_text() {
    let run = Run::of("codex", &[("a/AGENTS.md", "some words")]);
    ["a/first", "a/second", "b/third"].iter().for_each(|path| _ = run.read(path));
    let file = run.root.join(format!("../home/.local/state/instructd/sessions/{}.json", id_for(Some("s"))));
    let stored = fs::read_to_string(file).unwrap();
    assert_eq!(
        ["first", "second", "third", "words"].map(|it| stored.contains(it)),
        [true, false, false, false]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_is_stored_though_a_files_name_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let run = Run::of("codex", &[("AGENTS.md", "Use tabs."), (".claude/rules/plain.md", "Be brief.")]);
    fs::write(run.root.join(std::ffi::OsStr::from_bytes(b".claude/rules/caf\xe9.md")), "Serve it hot.")
        .unwrap();
    assert!(run.prompt().contains("Serve it hot."));
    run.sessions.clear();
    assert_eq!(run.prompt(), "");
}
