//! `hook claude --checkpoints`, and the checkout that an event is about.

use std::fs::{self, File};

use regex::Regex;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::hook::{NOTHING, event, feed_to, markers, shadowed};
use crate::support::{Ran, Sandbox, wait_until};

/// One event of a session that started in `repo`, and is now in `cwd`.
fn hook(sandbox: &Sandbox, cwd: &str, name: &str, mut fields: Value) -> Ran {
    let mut command = sandbox.command(&["hook", "claude", "--checkpoints"]);
    command.env("CLAUDE_PROJECT_DIR", sandbox.path("repo"));
    fields["cwd"] = json!(sandbox.path(cwd));
    feed_to(command, &event(sandbox, name, fields))
}

fn prompt(sandbox: &Sandbox, cwd: &str, text: &str) -> Ran {
    hook(sandbox, cwd, "UserPromptSubmit", json!({"prompt": text}))
}

/// Newest first.
fn labels(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let listed = sandbox.run(&["checkpoint", "list", "--json", &format!("../{folder}")]).json();
    listed["checkpoints"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap().into()).collect()
}

/// Keeps every checkpoint of `repo` waiting until this is dropped.
fn lock_the_store(sandbox: &Sandbox) -> File {
    sandbox.run(&["checkpoint", "--label", "by hand"]).ok();
    let store = sandbox.run(&["checkpoint", "list", "--json"]).json()["store"].take();
    let lock = File::open(std::path::Path::new(store.as_str().unwrap()).with_extension("lock")).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn the_start_of_a_session_and_each_prompt_take_a_checkpoint_and_a_compaction_takes_none() {
    let sandbox = shadowed();
    hook(&sandbox, "repo", "SessionStart", json!({"source": "startup"})).ok();
    wait_until("the first is stored", || labels(&sandbox, "repo") == ["session start"]);
    for source in ["compact", "clear"] {
        hook(&sandbox, "repo", "SessionStart", json!({"source": source})).ok();
    }
    prompt(&sandbox, "repo", "Fix the build\nplease").ok();
    assert_eq!(labels(&sandbox, "repo"), ["Fix the build", "session start"]);
}

#[test]
fn the_start_of_a_session_does_not_wait_for_its_checkpoint() {
    let sandbox = shadowed();
    let lock = lock_the_store(&sandbox);
    let store = fs::read_dir(sandbox.base.join("state/instructd/checkpoints")).unwrap();
    store.flatten().filter(|it| it.path().is_dir()).for_each(|it| fs::remove_dir_all(it.path()).unwrap());
    let ran = hook(&sandbox, "repo", "SessionStart", json!({"source": "startup"}));
    assert_eq!((markers(&ran.stdout), &*ran.stderr), (vec!["root".to_owned()], ""));
    drop(lock);
    wait_until("it is stored", || labels(&sandbox, "repo") == ["session start"]);
}

#[test]
fn a_tasks_report_and_a_later_session_leave_latest_at_the_users_prompt() {
    let sandbox = shadowed();
    sandbox.write("repo/file", "old");
    prompt(&sandbox, "repo", "Edit it").ok();
    sandbox.write("repo/file", "new");
    prompt(&sandbox, "repo", "<task-notification>\n<status>completed</status>\n</task-notification>").ok();
    for source in ["resume", "startup"] {
        hook(&sandbox, "repo", "SessionStart", json!({"source": source})).ok();
    }
    sandbox.run(&["rewind", "latest"]).ok();
    assert_eq!(sandbox.read("repo/file"), "old");
}

#[test]
fn a_slow_checkpoint_is_reported_as_that_and_goes_on() {
    let sandbox = shadowed();
    let lock = lock_the_store(&sandbox);
    let ran = prompt(&sandbox, "repo", "slow");
    assert!(ran.stderr.contains("is not done after 2s") && !ran.stderr.contains("Resource"), "{ran:?}");
    assert_eq!(markers(&ran.ok()), ["root"]);
    drop(lock);
    wait_until("it is stored", || labels(&sandbox, "repo") == ["slow", "by hand"]);
}

#[test]
fn a_prompt_whose_delivery_fails_still_gets_its_checkpoint() {
    let sandbox = shadowed();
    prompt(&sandbox, "repo", "one").ok();
    sandbox.write("../state/instructd/hooks-off.json", "{");
    assert!(prompt(&sandbox, "repo", "two").stderr.contains("correct or remove it"));
    assert_eq!(labels(&sandbox, "repo"), ["two", "one"]);
}

#[test]
fn a_prompt_whose_checkpoint_fails_still_gets_its_instructions_and_the_user_is_warned() {
    let sandbox = shadowed();
    sandbox.write("../state/instructd/checkpoints", "a file in the folder's place");
    let output = prompt(&sandbox, "repo", "go").json();
    assert_eq!(markers(&output["hookSpecificOutput"].to_string()), ["root"]);
    assert!(output["systemMessage"].to_string().contains("no checkpoint of"), "{output}");
}

#[test]
fn after_a_prompt_that_reached_no_daemon_a_rewind_does_not_go_back_two_turns() {
    let sandbox = shadowed();
    let earlier = sandbox.run(&["checkpoint"]).ok();
    sandbox.write("repo/mine", "my own work");
    let in_the_way = sandbox.socket().parent().unwrap().to_owned();
    fs::write(&in_the_way, "a file in the folder's place").unwrap();
    assert!(prompt(&sandbox, "repo", "go").json()["systemMessage"].to_string().contains("no checkpoint of"));
    fs::remove_file(in_the_way).unwrap();

    assert!(sandbox.run(&["rewind", "latest"]).failure(1).contains(earlier.trim()));
    assert_eq!(sandbox.read("repo/mine"), "my own work");
}

#[test]
fn a_daemon_that_stalls_over_a_prompt_takes_no_checkpoint_of_the_agents_edits() {
    let sandbox = shadowed();
    let daemon = sandbox.daemon();
    prompt(&sandbox, "repo", "first").ok();
    daemon.signal(Signal::STOP);
    let ran = prompt(&sandbox, "repo", "stalled");
    sandbox.write("repo/file", "the agent's");
    daemon.signal(Signal::CONT);
    assert!(ran.stdout.contains("no checkpoint of"), "{ran:?}");
    assert!(sandbox.run(&["rewind", "latest"]).failure(1).contains("never finished"));

    prompt(&sandbox, "repo", "next").ok();
    assert_eq!(labels(&sandbox, "repo"), ["next", "first"]);
    sandbox.run(&["rewind", "latest"]).ok();
}

#[test]
fn checkpoint_and_conversation_follow_the_agent_into_another_worktree() {
    for other in ["other", "repo/trees/w", "repo/.claude/worktrees/w"] {
        let sandbox = shadowed();
        for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "start"]] {
            sandbox.git(args);
        }
        sandbox.git(&["worktree", "add", "-q", &format!("../{other}")]);
        sandbox.write(format!("{other}/AGENTS.md"), "MARK_other");
        assert_eq!(markers(&prompt(&sandbox, "repo", "here").ok()), ["root"]);
        assert_eq!(markers(&prompt(&sandbox, &format!("{other}/a"), "there").ok()), ["other"], "{other}");
        assert_eq!([labels(&sandbox, "repo"), labels(&sandbox, other)], [["here"], ["there"]]);

        let reading = json!({"tool_name": "Read", "tool_input": {"file_path": "a/x"}});
        assert_eq!(markers(&hook(&sandbox, other, "PostToolUse", reading).ok()), ["a"]);
        let back = prompt(&sandbox, "repo", "back").ok();
        assert_eq!(markers(&back), ["root"]);
        assert!(back.contains(&format!("{other}/AGENTS.md no longer apply")), "{back}");
    }
}

#[test]
fn in_a_submodule_the_projects_instructions_stay_and_both_get_a_checkpoint() {
    let sandbox = shadowed();
    sandbox.write("repo/lib/.git", "gitdir: ../.git/modules/lib\n");
    prompt(&sandbox, "repo", "one").ok();
    assert_eq!(prompt(&sandbox, "repo/lib", "two").ok(), "");
    assert_eq!([labels(&sandbox, "repo"), labels(&sandbox, "repo/lib")], [vec!["two", "one"], vec!["two"]]);
}

#[test]
fn a_folder_that_is_no_checkout_leaves_both_with_the_project() {
    let sandbox = shadowed();
    sandbox.write("scratch/AGENTS.md", "MARK_scratch");
    assert_eq!(markers(&prompt(&sandbox, "scratch", "go").ok()), ["root"]);
    assert_eq!(labels(&sandbox, "repo"), ["go"]);
    assert_eq!(labels(&sandbox, "scratch"), NOTHING);
}

#[test]
fn a_rewind_says_whose_checkpoint_it_takes_and_how_old_that_is() {
    let sandbox = shadowed();
    for (session, text) in [("mine", "Edit it"), ("0199aaaa-bbbb-4242cafe", "Look around")] {
        hook(&sandbox, "repo", "UserPromptSubmit", json!({"prompt": text, "session_id": session})).ok();
    }
    let author = "Claude Code, session …4242cafe";
    let origin = Regex::new(&format!(r#""Look around" was taken \d+ seconds? ago by {author}\."#)).unwrap();
    for args in [&["rewind", "latest", "--dry-run"][..], &["rewind", "latest"]] {
        let said = sandbox.run(args).ok();
        assert!(origin.is_match(&said) && said.contains("git ignores are not restored"), "{said}");
    }
    assert_eq!(sandbox.run(&["rewind", "latest", "--json"]).json()["target"]["author"], author);
    assert!(sandbox.run(&["checkpoint", "list"]).ok().contains("Edit it  (Claude Code, session mine)"));
}
