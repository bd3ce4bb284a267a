//! The hook, as whole processes: for one read, over a long session, and for many forks at once.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{compare, race, time, verdict, whole_process};
use crate::support::{Ran, Sandbox, with};
use crate::tree;

const READS: usize = 2_000;
const FORKS: usize = 20;
/// How many sessions give a sample, and how many reads each contender has in a row.
const SAMPLES: usize = 20;

struct Hook {
    sandbox: Sandbox,
}

impl Hook {
    fn command(&self, session: &str, fields: Value, part: usize) -> Command {
        let base = json!({"hook_event_name": "PostToolUse", "session_id": session, "cwd": self.sandbox.path("repo")});
        let file = self.sandbox.base.join(format!("run/event-{part}"));
        // A new file, since a hook that is still running may have the last one open.
        let _ = std::fs::remove_file(&file);
        std::fs::write(&file, with(&base, fields).to_string()).unwrap();
        let mut command = self.sandbox.command(&["hook", "claude", &format!("--part={part}")]);
        command.stdin(File::open(file).unwrap());
        command
    }

    fn reading(&self, file: &str) -> Value {
        json!({"tool_name": "Read", "tool_input": {"file_path": self.sandbox.path(format!("{}/{file}", tree::DEEP))}})
    }

    fn start(&self, session: &str) {
        whole_process(&mut self.command(
            session,
            json!({"hook_event_name": "SessionStart", "source": "startup"}),
            1,
        ));
    }

    fn read(&self, session: &str, file: &str) -> Duration {
        whole_process(&mut self.command(session, self.reading(file), 1))
    }

    /// As Claude Code runs it: three entries at once.
    fn read_with_all_entries(&self, session: &str, file: &str) -> Duration {
        let commands = [1, 2, 3].map(|part| self.command(session, self.reading(file), part));
        time(|| {
            let children = commands.map(|mut command| command.stdout(Stdio::null()).spawn().unwrap());
            children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
        })
    }
}

pub fn run() {
    let hook = Hook { sandbox: tree::project() };
    hook.sandbox.write("repo/.cursorrules", "A rule that Claude Code would miss.");
    // One folder in a hundred has instructions. The folders past the session's reads serve the samples.
    for folder in 0..2 * READS {
        hook.sandbox.place(format!("{}/{folder}/main.rs", tree::DEEP));
        if folder % 100 == 50 && folder < READS {
            hook.sandbox.write(
                format!("{}/{folder}/.cursorrules", tree::DEEP),
                format!("The rule of folder {folder}."),
            );
        }
    }
    let _daemon = hook.sandbox.daemon();
    one_read(&hook);
    one_command(&hook);
    long_session(&hook);
    forks(&hook);
}

fn one_read(hook: &Hook) {
    hook.start("short");
    let [mut files, mut others, mut folders] = [0.., 0.., READS..];
    let [floor, known, new_file, new_folder, all_entries] = race(
        SAMPLES,
        SAMPLES,
        [
            &mut || whole_process(&mut hook.sandbox.program("/bin/true")),
            &mut || hook.read("short", "main.rs"),
            &mut || hook.read("short", &format!("{}.rs", files.next().unwrap())),
            &mut || hook.read("short", &format!("{}/main.rs", folders.next().unwrap())),
            &mut || hook.read_with_all_entries("short", &format!("{}.c", others.next().unwrap())),
        ],
    );
    for (name, ours) in [
        ("a file that was read before", known),
        ("a new file", new_file),
        ("a new folder", new_folder),
        ("a new file, Claude Code's three entries", all_entries),
    ] {
        compare(name, ours, ("/bin/true", floor), Some(5.0));
    }
}

/// The hook follows most tool calls, and most of those touch no file or bring nothing.
fn one_command(hook: &Hook) {
    let file = format!("{}/0/main.rs", hook.sandbox.path(tree::DEEP).display());
    let run = |command: &str| {
        let fields = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        whole_process(&mut hook.command("short", fields, 1))
    };
    let [floor, untouched, known] = race(
        SAMPLES,
        SAMPLES,
        [
            &mut || whole_process(&mut hook.sandbox.program("/bin/true")),
            &mut || run("cargo test --workspace 2>&1 | tail -n 20"),
            &mut || run(&format!("nl -ba {file} | sed -n 1,80p")),
        ],
    );
    compare("a command that touches no file", untouched, ("/bin/true", floor), Some(3.0));
    compare("a command that shows a file, and brings nothing", known, ("/bin/true", floor), Some(5.0));
}

fn long_session(hook: &Hook) {
    hook.start("long");
    (0..READS).for_each(|folder| _ = hook.read("long", &format!("{folder}/main.rs")));
    let [mut early, mut late] = [READS + 500.., READS + 1_000..];
    let mut first_read = || {
        let folder = early.next().unwrap();
        hook.start(&format!("new {folder}"));
        // The very first read brings the files of the folders above, which would flatter the later ones.
        hook.read(&format!("new {folder}"), "main.rs");
        hook.read(&format!("new {folder}"), &format!("{folder}/main.rs"))
    };
    let mut late_read = || hook.read("long", &format!("{}/main.rs", late.next().unwrap()));
    let [first, late] = race(5 * SAMPLES, 1, [&mut first_read, &mut late_read]);
    compare(&format!("a read after {READS} others"), late, ("an early read", first), Some(2.0));
}

/// Each fork reads in a folder that is new to its parent, so an answer is that folder's rule.
fn forks(hook: &Hook) {
    hook.sandbox.write(format!("{}/new/.cursorrules", tree::DEEP), "The rule for the forks.");
    let fork = |number: usize| {
        with(&hook.reading("new/x.rs"), json!({"agent_id": number.to_string(), "agent_type": "fork"}))
    };
    let commands: Vec<_> = (0..FORKS).map(|number| hook.command("long", fork(number), 1)).collect();
    let mut answered = 0;
    let taken = time(|| {
        let children: Vec<_> =
            commands.into_iter().map(|mut it| it.stdout(Stdio::piped()).spawn().unwrap()).collect();
        let outputs = children
            .into_iter()
            .map(|child| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap());
        answered =
            outputs.filter(|text| text.contains("for the forks") && !text.contains("of folder")).count();
    });
    println!(
        "  {answered} of {FORKS} forks at once were answered, in {taken:.1?}{}",
        verdict(answered == FORKS, "all")
    );
}

/// Each read brings a file, and the session has to follow them all.
pub fn bringing_reads() {
    const FOLDERS: usize = 200;
    let hook = Hook { sandbox: tree::project() };
    // The folders past the long session's serve the short ones.
    for folder in 0..FOLDERS + 3 * SAMPLES {
        hook.sandbox
            .write(format!("{}/{folder}/.cursorrules", tree::DEEP), format!("The rule of folder {folder}."));
    }
    tree::let_stamps_age();
    let _daemon = hook.sandbox.daemon();
    let bring = |session: &str, folder: usize| {
        let mut read = hook.command(session, hook.reading(&format!("{folder}/main.rs")), 1);
        time(|| assert!(Ran::from(read.output().unwrap()).ok().contains(&format!("of folder {folder}."))))
    };
    let passed = FOLDERS - SAMPLES / 2;
    hook.start("rich");
    (0..passed).for_each(|folder| _ = bring("rich", folder));
    let (mut early, mut late) = ((passed + SAMPLES..).step_by(2), passed..);
    let mut second_read = || {
        let folder = early.next().unwrap();
        let session = format!("new {folder}");
        hook.start(&session);
        bring(&session, folder);
        bring(&session, folder + 1)
    };
    let [early, late] = race(SAMPLES, 1, [&mut second_read, &mut || bring("rich", late.next().unwrap())]);
    compare(&format!("a read that brings file number {FOLDERS}"), late, ("number 2", early), Some(1.5));
    let mut files = 0..;
    let mut floor = || whole_process(&mut hook.sandbox.program("/bin/true"));
    let mut read = || hook.read("rich", &format!("{}.rs", files.next().unwrap()));
    let [floor, ours] = race(SAMPLES, SAMPLES, [&mut floor, &mut read]);
    compare("a new file after those", ours, ("/bin/true", floor), Some(5.0));
}
