//! Types each page's commands into one shell, in an empty home folder.

use std::{env, fs, thread};

use super::example::{Step, steps};
use super::{Page, output};
use crate::support::{BINARY, Ran, Sandbox};

/// All that an example may run. So no agent, editor or service manager of this machine is found.
const PROGRAMS: &[&str] = &["cat", "dirname", "git", "ln", "ls", "mkdir", "rm", "sh", "touch"];
/// Stands before and after each step's exit code in the shell's output.
const MARK: char = '\x1e';

#[test]
fn each_example_runs_and_prints_what_its_page_shows() {
    let pages = Page::all();
    assert!(pages.iter().flat_map(steps).any(|step| step.output.is_some()));
    let faults: Vec<String> = thread::scope(|scope| {
        let checks: Vec<_> = pages.iter().map(|page| scope.spawn(|| check(page))).collect();
        checks.into_iter().flat_map(|check| check.join().unwrap()).collect()
    });
    assert!(
        faults.is_empty(),
        "{}\n`UPDATE_MANUAL=1 cargo test manual` stores new output.",
        faults.join("\n")
    );
}

fn check(page: &Page) -> Vec<String> {
    let steps = steps(page);
    let results = run(&steps);
    let is_updating = env::var_os("UPDATE_MANUAL").is_some();
    let mut faults = Vec::new();
    let mut updated = page.text.clone();
    // From the end, so that an update moves no range that is still to come.
    for (step, (printed, exit_code)) in steps.iter().zip(&results).rev() {
        let place = page.place(step.offset);
        if *exit_code != Some(step.exit_code) {
            faults
                .push(format!("{place}: the exit code is {exit_code:?}, not {}\n{printed}", step.exit_code));
        }
        let Some(range) = step.output.clone() else { continue };
        let shown = &page.text[range.clone()];
        if output::fits(shown, printed) {
            continue;
        }
        updated.replace_range(range, printed);
        if !is_updating {
            let diff = instructd_history::unified(None, shown, printed);
            faults.push(format!("{place}: `{}` prints something else\n{diff}", step.script));
        }
    }
    if is_updating && updated != page.text {
        fs::write(&page.path, updated).unwrap();
    }
    faults
}

/// What each step printed, and its exit code. A step that ends the shell has none, and is the last.
pub fn run(steps: &[Step]) -> Vec<(String, Option<i32>)> {
    let sandbox = Sandbox::new();
    sandbox.link("bin/instructd", BINARY);
    for program in PROGRAMS {
        let path = env::var_os("PATH").unwrap();
        let found = env::split_paths(&path).map(|folder| folder.join(program)).find(|it| it.is_file());
        sandbox.link(format!("bin/{program}"), found.unwrap_or_else(|| panic!("no {program} on the PATH")));
    }
    let typed = steps.iter().map(|step| format!("{}\nprintf '{MARK}%d{MARK}' $?\n", step.script));
    let mut shell = sandbox.program(sandbox.path("bin/sh"));
    shell.arg("-c").arg(format!("exec 2>&1\n{}", typed.collect::<String>()));
    shell.current_dir(sandbox.path("home")).env("PATH", sandbox.path("bin")).env_remove("XDG_STATE_HOME");
    shell.env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "me").env(format!("GIT_{role}_EMAIL"), "me@example.invalid");
    }
    let printed = Ran::from(shell.output().unwrap()).stdout;
    let printed = printed.replace(sandbox.path("home").to_str().unwrap(), "/home/me");
    let parts: Vec<_> = printed.split(MARK).collect();
    let result = |pair: &[&str]| (output::tidy(pair[0]), pair.get(1).map(|code| code.parse().unwrap()));
    parts.chunks(2).map(result).collect()
}
