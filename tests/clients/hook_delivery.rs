//! What `hook claude` does with more text than one event takes: delivered means sent.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixListener;

use serde_json::json;

use super::hook::{NOTHING, context, event, feed, markers, read, shadowed, start};
use crate::support::Sandbox;

fn prompt(sandbox: &Sandbox) -> String {
    let text = context(sandbox, "UserPromptSubmit", json!({"prompt": "go"}));
    assert!(text.encode_utf16().count() <= 10_000);
    text
}

/// What each of the next prompts brings, until one brings nothing.
fn prompts(sandbox: &Sandbox) -> Vec<String> {
    std::iter::repeat_with(|| prompt(sandbox)).take(50).take_while(|text| !text.is_empty()).collect()
}

#[test]
fn after_a_compaction_the_latest_folders_come_first_and_each_other_on_the_next_read_in_it() {
    let sandbox = shadowed();
    start(&sandbox, "startup");
    for folder in 0..120 {
        sandbox.write(format!("repo/f{folder}/AGENTS.md"), format!("MARK_{folder} {}", "x".repeat(200)));
        assert_eq!(read(&sandbox, &format!("repo/f{folder}/x")), [folder.to_string()]);
    }
    assert_eq!(read(&sandbox, "repo/f0/deeper/x"), NOTHING);

    let text = context(&sandbox, "SessionStart", json!({"source": "compact"}));
    let sent = markers(&text);
    let latest =
        ["root".to_owned(), "0".to_owned()].into_iter().chain((1..120).rev().map(|it| it.to_string()));
    assert_eq!(sent, latest.take(sent.len()).collect::<Vec<_>>());
    assert!((20..120).contains(&sent.len()) && text.encode_utf16().count() <= 10_000, "{text}");
    assert!(
        text.contains("when you next read or write a file") && !text.contains("instructd render"),
        "{text}"
    );

    assert_eq!(prompt(&sandbox), "");
    for folder in (0..120).step_by(7).map(|it| it.to_string()) {
        let wanted = if sent.contains(&folder) { vec![] } else { vec![folder.clone()] };
        assert_eq!(read(&sandbox, &format!("repo/f{folder}/y")), wanted);
    }
}

#[test]
fn a_scoped_rule_and_an_import_that_had_no_room_come_with_the_next_read_that_brings_them() {
    let sandbox = shadowed();
    let long = |text: &str| format!("{text} {}", "y".repeat(600));
    sandbox.write("repo/.cursor/rules/py.mdc", long("---\nglobs: *.py\n---\nMARK_py"));
    sandbox
        .write("repo/c/AGENTS.md", long("@../docs/more.md\n\nMARK_c"))
        .write("repo/docs/more.md", "MARK_more");
    start(&sandbox, "startup");
    assert_eq!([read(&sandbox, "repo/x.py"), read(&sandbox, "repo/c/x")], [vec!["py"], vec!["c", "more"]]);
    sandbox.write("repo/AGENTS.md", "x".repeat(12_000));
    assert_eq!(
        [start(&sandbox, "compact"), markers(&prompt(&sandbox)), read(&sandbox, "repo/x.rs")],
        [NOTHING; 3]
    );
    assert_eq!([read(&sandbox, "repo/y.py"), read(&sandbox, "repo/c/y")], [vec!["py"], vec!["c", "more"]]);
}

#[test]
fn a_long_file_comes_in_numbered_parts_and_nothing_of_it_is_lost() {
    let sandbox = shadowed();
    let lines: Vec<String> = (0..1_800).map(|line| format!("😀 MARK_{line}")).collect();
    sandbox.write("repo/AGENTS.md", lines.join("\n"));
    let parts = prompts(&sandbox);
    assert_eq!(markers(&parts.concat()), markers(&lines.join("\n")));
    assert!(parts[0].contains("(part 1;") && parts[2].contains("(part 3, the last)"), "{}", parts.len());
}

#[test]
fn many_files_of_the_start_come_over_the_next_events() {
    let sandbox = shadowed();
    (0..500)
        .for_each(|rule| _ = sandbox.write(format!("repo/.clinerules/{rule:03}.md"), format!("MARK_{rule}")));
    let wanted = std::iter::once("root".to_owned()).chain((0..500).map(|rule| rule.to_string()));
    assert_eq!(markers(&prompts(&sandbox).concat()), wanted.collect::<Vec<_>>());
}

#[test]
fn a_very_large_file_is_named_once_with_no_order_to_read_it() {
    let sandbox = shadowed();
    start(&sandbox, "startup");
    sandbox.write("repo/a/AGENTS.md", "x".repeat(86_000));
    let reading =
        || context(&sandbox, "PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": "a/x"}}));
    let text = reading();
    assert!(text.contains("only if the task calls for it") && text.contains("a/AGENTS.md"), "{text}");
    assert!(text.len() < 500 && !text.contains("Follow"), "{text}");
    assert_eq!(reading(), "");
}

#[test]
fn the_start_as_a_whole_stays_within_the_limit_on_unasked_text() {
    let sandbox = shadowed();
    for rule in 0..12 {
        sandbox.write(
            format!("repo/.clinerules/{rule:02}.md"),
            format!("MARK_{rule} {}", "test well ".repeat(790)),
        );
    }
    let all = prompts(&sandbox).concat();
    assert_eq!(markers(&all).len(), 1 + 9);
    assert_eq!(all.matches(".clinerules/11.md").count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn text_that_could_not_be_written_is_sent_at_the_next_event() {
    let sandbox = shadowed();
    sandbox.write("event", event(&sandbox, "SessionStart", json!({"source": "startup"})));
    let mut hook = sandbox.command(&["hook", "claude"]);
    hook.stdin(File::open(sandbox.path("event")).unwrap()).stdout(File::create("/dev/full").unwrap());
    assert!(hook.output().unwrap().status.success());
    assert_eq!(markers(&prompt(&sandbox)), ["root"]);
}

#[test]
fn reads_at_the_same_time_bring_a_file_once() {
    let sandbox = shadowed();
    start(&sandbox, "startup");
    let sent: Vec<String> = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| read(&sandbox, "repo/a/x")));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(sent, ["a"]);
}

#[test]
fn a_compaction_that_the_daemon_could_not_take_is_made_up_for() {
    let sandbox = shadowed();
    let daemon = sandbox.daemon();
    start(&sandbox, "startup");
    drop(daemon);
    // No daemon starts while a file has the socket's name.
    fs::remove_file(sandbox.socket()).unwrap();
    fs::write(sandbox.socket(), "").unwrap();
    assert_eq!(feed(&sandbox, &[], &event(&sandbox, "SessionStart", json!({"source": "compact"}))).ok(), "");
    let next = event(&sandbox, "UserPromptSubmit", json!({"prompt": "go"}));
    assert_eq!(feed(&sandbox, &["--part=2"], &next).ok(), "");
    fs::remove_file(sandbox.socket()).unwrap();
    assert_eq!(markers(&prompt(&sandbox)), ["root"]);
}

#[test]
fn a_file_that_a_tasks_report_mentions_is_not_taken_as_shown() {
    let sandbox = shadowed();
    start(&sandbox, "startup");
    let report = "<task-notification>\n<result>See @a/AGENTS.md for more.</result>\n</task-notification>";
    assert_eq!(context(&sandbox, "UserPromptSubmit", json!({"prompt": report})), "");
    let reading = json!({"tool_name": "Read", "tool_input": {"file_path": "a/x"}});
    assert_eq!(markers(&context(&sandbox, "PostToolUse", reading)), ["a"]);
}

#[test]
fn an_upgrade_in_the_middle_of_a_session_replaces_the_daemon() {
    let sandbox = shadowed();
    fs::DirBuilder::new().mode(0o700).create(sandbox.socket().parent().unwrap()).unwrap();
    let older = UnixListener::bind(sandbox.socket()).unwrap();
    let serving = std::thread::spawn(move || {
        let reply = |stream: &mut std::os::unix::net::UnixStream, id: u8, member: &str| {
            BufReader::new(&*stream).read_line(&mut String::new()).unwrap();
            writeln!(stream, r#"{{"jsonrpc":"2.0","id":{id},{member}}}"#).unwrap();
        };
        let unknown_field =
            r#""error":{"code":-32602,"message":"no","data":{"kind":"invalid_params","message":"no"}}"#;
        reply(&mut older.accept().unwrap().0, 1, unknown_field);
        let mut stream = older.accept().unwrap().0;
        reply(&mut stream, 1, r#""result":{"version":"0.1.4"}"#);
        drop(older);
        reply(&mut stream, 2, r#""result":true"#);
    });
    assert_eq!(markers(&prompt(&sandbox)), ["root"]);
    serving.join().unwrap();
}

#[test]
fn an_ignored_file_that_a_cloned_rule_leads_to_is_not_sent_even_with_trust() {
    let sandbox = shadowed();
    sandbox.write("repo/.gitignore", ".env\n").write("repo/.env", "KEY=MARK_secret");
    sandbox.write("repo/.windsurfrules", "MARK_rule\n@.env").link("repo/.cursorrules", ".env");
    sandbox.write("repo/a/AGENTS.md", "MARK_a\n@../.env");
    assert_eq!([start(&sandbox, "startup"), read(&sandbox, "repo/a/x")], [vec!["root", "rule"], vec!["a"]]);
    sandbox.run(&["trust"]).ok();
    assert_eq!(prompt(&sandbox), "");
}

#[test]
fn a_manual_page_is_neither_sent_nor_named() {
    let sandbox = shadowed();
    sandbox.write("repo/docs/agent.md", "x".repeat(86_000)).write("repo/docs/gemini.md", "MARK_page");
    start(&sandbox, "startup");
    let reading = json!({"tool_name": "Read", "tool_input": {"file_path": "docs/index.md"}});
    assert_eq!(context(&sandbox, "PostToolUse", reading), "");
}

#[test]
fn half_an_emoji_in_a_prompt_costs_nothing() {
    let sandbox = shadowed();
    let input = event(&sandbox, "UserPromptSubmit", json!({"prompt": "HALF @a/AGENTS.md @\"my b/x.rs\""}));
    assert_eq!(markers(&feed(&sandbox, &[], &input.replace("HALF", r"\ud83d")).ok()), ["root", "b"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_of_a_file_whose_name_is_not_utf8_brings_its_folders_text() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::new();
    sandbox.write("repo/a/CLAUDE.md", "MARK_a").write(std::ffi::OsStr::from_bytes(b"repo/a/caf\xe9.py"), "");
    let input =
        event(&sandbox, "PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "cat a/*.py"}}));
    assert_eq!(markers(&super::hook::feed_to(sandbox.command(&["hook", "codex"]), &input).ok()), ["a"]);
}
