//! A command whose script, target or recipe no manifest of the worktree defines. Nothing is run.

mod call;
mod manifest;
mod manifests;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::names;
use instructd_context::Snapshot;
use instructd_proto::limits;
use instructd_proto::wire::doctor::{Code, Range};
use instructd_text::commands;
use path_clean::PathClean;

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::nearest;
use crate::survey::Survey;
use crate::survey::prose::{self, Locator};
use call::{Call, PROGRAMS, Runner};
use manifest::Manifest;
use manifests::Manifests;

pub static CHECK: Check = Check {
    surveyed,
    may_be_meant: true,
    ..Check::of(Code::DeadCommand, |_, loss| {
        loss.advice.clone().unwrap_or_else(|| "correct the command, or take it out".into())
    })
};

/// After one of these, the commands are another project's.
const DEPARTURES: [&str; 7] = ["clone", "init", "create", "new", "cmake", "./configure", "pushd"];
/// Each folder in one of these is a project of its own, for which the manifests above say nothing.
const SAMPLES: [&str; 6] = ["test", "tests", "fixtures", "testdata", "examples", "templates"];

struct Line<'a> {
    file: &'a Path,
    text: String,
    range: Range,
    opens_a_snippet: bool,
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, lines) = (survey.snapshot, prose::search(survey, lines_in));
    let scripts = instructd_shell::calls_in_each(&Vec::from_iter(lines.iter().map(|it| &*it.text)));
    let (mut manifests, mut seen, mut losses) = (Manifests::of(snapshot), HashSet::default(), Vec::new());
    // Where the reader may be by now.
    let mut folders: Vec<PathBuf> = Vec::new();
    for (line, script) in lines.iter().zip(&scripts) {
        if line.opens_a_snippet {
            folders = starts(snapshot, line.file);
        }
        if script.is_empty() && line.text.starts_with("cd ") {
            folders.clear();
        }
        for words in script {
            let Some(call) = Call::of(words) else {
                follow(snapshot, words, &mut folders);
                continue;
            };
            // `<name>` is a placeholder, which a shell takes for a redirection.
            let is_whole = |task: &str| !line.text.contains(&format!("{task}<"));
            let Some((task, loss)) = judge(snapshot, &mut manifests, &folders, &call, line) else { continue };
            if is_whole(task) && seen.insert((line.file, call.runner, task)) {
                losses.extend(loss.for_each(survey.readers(line.file)));
            }
        }
    }
    losses
}

fn lines_in<'a>(file: &'a Path, text: &str) -> Vec<Line<'a>> {
    let mut locator = Locator::at_start(text);
    let matters = |line: &commands::Line| {
        let is_known = |word: &str| word == "cd" || PROGRAMS.contains(&word) || DEPARTURES.contains(&word);
        line.text.split([' ', '(']).any(is_known)
    };
    let snippets = commands::find(text, &PROGRAMS).into_iter();
    let lines = snippets.flat_map(|lines| lines.into_iter().filter(matters).enumerate());
    let located = lines.take(limits::REFERENCES).map(|(index, line)| Line {
        file,
        text: line.text,
        range: locator.range(line.span),
        opens_a_snippet: index == 0,
    });
    located.collect()
}

/// The folders in which a command of `file` may be meant to run.
fn starts(snapshot: &Snapshot, file: &Path) -> Vec<PathBuf> {
    let holds_projects = |folder: &Path| {
        folder != names::folder_of(file)
            && SAMPLES.iter().any(|name| snapshot.relative(folder).ends_with(name))
    };
    prose::bases(&snapshot.root, file)
        .into_iter()
        .take_while(|it| !holds_projects(it))
        .map(Path::to_owned)
        .collect()
}

/// Takes `folders` along with a command that leaves them.
fn follow(snapshot: &Snapshot, words: &[String], folders: &mut Vec<PathBuf>) {
    match words {
        [program, to] if program == "cd" => {
            let view = snapshot.view();
            folders.iter_mut().for_each(|folder| *folder = folder.join(to).clean());
            folders.retain(|folder| folder.starts_with(&snapshot.root) && view.is_folder(folder));
        }
        _ if words.iter().take(2).any(|word| DEPARTURES.contains(&&**word)) => folders.clear(),
        _ => {}
    }
}

fn judge<'w>(
    snapshot: &Snapshot,
    manifests: &mut Manifests<'_>,
    folders: &[PathBuf],
    call: &Call<'w>,
    line: &Line<'_>,
) -> Option<(&'w str, Loss)> {
    let runner = call.runner;
    let near = Vec::from_iter(folders.iter().filter_map(|folder| manifests.in_folder(runner, folder)));
    let (path, _) = near.first().filter(|_| near.iter().all(|(_, it)| !it.is_open))?;
    let is_missing = |task: &&str| {
        let offers = |it: &Manifest| {
            it.defines(task)
                || call.may_be_a_program
                    && it.programs.iter().any(|name| name.rsplit('/').next() == Some(task))
        };
        !near.iter().any(|(_, it)| offers(it))
            && !near.iter().any(|(path, _)| is_a_file(snapshot, call, path, task))
            // The text may mean another package of a workspace.
            && !manifests.any_may(runner, offers)
    };
    // Several unknown words are more likely a sentence.
    let [task] = Vec::from_iter(call.tasks.iter().copied().filter(is_missing))[..] else { return None };
    let (noun, shown) = (runner.noun(), snapshot.show(path));
    let message = format!("it names the {noun} `{task}`, which {shown} does not define");
    let like = nearest::name_like(task, near.iter().flat_map(|(_, it)| &it.tasks).map(String::as_str));
    let advice = like.map(|like| format!("use `{like}`, if that is the {noun}, or take the command out"));
    let loss = Loss::new(Code::DeadCommand, line.file, message).other(Some(path));
    let loss = loss.detail(Detail::Place(Some(format!("{noun} {task}")), None));
    Some((task, Loss { range: Some(line.range), advice, ..loss }.weight(Weight::of_fault(line.file))))
}

/// Whether the runner can do without a definition: make builds `a` from `a.c`, and the others run a program.
fn is_a_file(snapshot: &Snapshot, call: &Call<'_>, manifest: &Path, task: &str) -> bool {
    let view = snapshot.view();
    match call.runner {
        Runner::Make => ["c", "cc", "cpp", "o", "s", "sh"]
            .iter()
            .any(|it| view.is_file(&manifest.with_file_name(format!("{task}.{it}")))),
        Runner::Package if call.may_be_a_program => {
            let files = [format!("node_modules/.bin/{task}"), format!("{task}.ts"), format!("{task}.js")];
            files.iter().any(|file| view.exists(&manifest.with_file_name(file)))
        }
        Runner::Package | Runner::Just => false,
    }
}
