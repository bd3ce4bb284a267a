//! A plan, laid out for a person.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use instructd_plan::sync::{
    Action, AgentShare, Edited, LastCopy, Means, Plan, PlannedFile, TeamSource, Unclosed, Unmet,
};
use instructd_proto::wire::{Dialect, Skipped};

use super::{Mode, checkout, diff};
use crate::commands::report::agent_name;
use crate::terminal::{BAD, BOLD, DIM, GOOD, Paths, Plain, WARN, count, paragraph, percent, series};

/// Of the files in one list, this many are named.
const FILES_NAMED: usize = 4;
/// A longer paragraph is quoted only this far.
const QUOTED_CHARS: usize = 160;
const LOCK_IGNORED: &str = "warning: git ignores .instructd.lock, and `sync --check` fails in a clone without it. \
    Add the line `!.instructd.lock` to .gitignore.";

pub struct Report<'a> {
    pub plan: &'a Plan,
    pub paths: &'a Paths<'a>,
    pub width: usize,
    pub mode: Mode,
    /// The agents that `--dialect` names.
    pub added: &'a [Dialect],
    pub unstaged: &'a [PathBuf],
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let plan = self.plan;
        let is_full = matches!(self.mode, Mode::Show | Mode::Write) && plan.edited.is_empty();
        let is_shown = |file: &&PlannedFile| file.action != Action::Keep || self.mode == Mode::Show;
        let files = plan.files.iter().filter(|_| plan.edited.is_empty()).filter(is_shown);
        let mut parts = vec![files.map(|file| self.file(file)).collect()];
        parts.extend(is_full.then(|| [self.size(), self.shares()]).into_iter().flatten());
        parts.push(self.team());
        parts.extend(is_full.then(|| [self.examples(), self.twice(), self.kept()]).into_iter().flatten());
        parts.extend([self.conflicts(), self.unmet(), self.last_copies()]);
        parts.extend(plan.lock_ignored.then(|| self.wrapped(LOCK_IGNORED, "", "  ")));
        parts.extend(plan.edited.iter().map(|edited| self.edited(edited)));
        parts.extend(checkout::remarks(plan, self.unstaged, self.mode, self.paths, self.width));
        parts.push(self.verdict());
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn team(&self) -> String {
        let Some(source) = self.plan.team_source.filter(|_| self.mode != Mode::Check) else {
            return String::new();
        };
        let how = match source {
            TeamSource::TeamFile if !self.added.is_empty() => {
                "List all your agents under `agents` in .instructd.toml, or the next sync drops those that are not there."
            }
            TeamSource::TeamFile => "To plan for another agent, list it under `agents` in .instructd.toml.",
            TeamSource::Lock | TeamSource::Signs => {
                "To plan for another agent, use `--dialect NAME`, or list the team under `agents` in .instructd.toml."
            }
        };
        let team =
            if self.plan.agents.is_empty() { "This repository shows no sign of any agent. " } else { "" };
        self.wrapped(&format!("{team}{how}"), "", "")
    }

    fn file(&self, file: &PlannedFile) -> String {
        let (word, style) = match file.action {
            Action::Create => ("create", GOOD),
            Action::Change => ("change", WARN),
            Action::Remove => ("remove", BAD),
            Action::Keep => ("keep  ", DIM),
        };
        let mut text = format!("{style}{word}{style:#}  {BOLD}{}{BOLD:#}\n", self.paths.show(&file.path));
        if file.action == Action::Create && file.path.ends_with(".gitattributes") {
            text += "        so that a pull request shows the copies folded\n";
        }
        let mut sources: BTreeMap<(Means, &Dialect), Vec<&PathBuf>> = BTreeMap::new();
        for carried in &file.carries {
            let known = sources.entry((carried.means, &carried.dialect)).or_default();
            known.extend((!known.contains(&&carried.source)).then_some(&carried.source));
        }
        for ((means, dialect), sources) in sources {
            let verb = match means {
                Means::Import => "imports",
                Means::Setting => "lists",
                Means::Link => "links to",
                Means::Copy => "copies from",
                Means::Stub => "stands for",
                Means::Pointer => "points to",
            };
            let why = format!("for {}, {verb} {}", agent_name(dialect), self.list(sources));
            text += &self.wrapped(&why, "        ", "          ");
        }
        text
    }

    fn size(&self) -> String {
        let swaps = &self.plan.batch.swaps;
        let [added, removed] =
            swaps.iter().map(diff::lines).fold([0, 0], |all, it| [all[0] + it[0], all[1] + it[1]]);
        let (files, added) = (count(swaps.len(), "file"), count(added, "line"));
        if swaps.is_empty() { String::new() } else { format!("{files}: {added} added, {removed} removed.\n") }
    }

    fn examples(&self) -> String {
        let (plan, folders) = (self.plan, &self.plan.examples);
        if folders.is_empty() {
            return String::new();
        }
        let pattern = |folder: &PathBuf| {
            serde_json::Value::from(format!(
                "/{}/",
                folder.strip_prefix(&plan.root).unwrap_or(folder).display()
            ))
        };
        let words = format!(
            "The instructions in {} look like examples or fixtures. If they are not for work on this repository, \
             add this to .instructd.toml:",
            self.list(folders)
        );
        let patterns = Vec::from_iter(folders.iter().map(|it| pattern(it).to_string())).join(", ");
        format!("{}  exclude = [{}]\n", self.wrapped(&words, "", ""), Plain::line(&patterns))
    }

    fn shares(&self) -> String {
        let lines_width = if self.plan.agents.iter().any(|it| it.lines.pointed > 0) { 31 } else { 15 };
        let names = self.plan.agents.iter().map(|it| it.agent.len() + 2).max().unwrap_or(0);
        let row = |cells: [&str; 4]| {
            let [agent, lines, tokens, on_request] = cells;
            format!("{agent:<names$}{lines:<lines_width$}{tokens:<17}{on_request}").trim_end().to_owned()
                + "\n"
        };
        let of_agent = |share: &AgentShare| {
            let (lines, total) = (&share.lines, share.lines.total);
            let on_request = [(share.on_request_gained, "more"), (share.on_request_pointed, "pointed to")];
            let on_request =
                on_request.iter().filter(|it| it.0 > 0).map(|(number, what)| format!("{number} {what}"));
            let pointed =
                (lines.pointed > 0).then(|| format!(" ({} by pointer)", percent(lines.pointed, total)));
            let pointed = pointed.unwrap_or_default();
            row([
                share.agent,
                &format!(
                    "{:>4} → {}{pointed}",
                    percent(lines.before, total),
                    percent(lines.after + lines.pointed, total)
                ),
                &format!("{} → {}", share.tokens_before, share.tokens_after),
                &Vec::from_iter(on_request).join(", "),
            ]) + &String::from_iter(
                lines
                    .started_in
                    .iter()
                    .map(|it| format!("{:names$}(when started in {}/)\n", "", self.paths.show(it))),
            )
        };
        let has_more = self.plan.agents.iter().any(|it| it.on_request_gained + it.on_request_pointed > 0);
        let last = if has_more { "skills, on request" } else { "" };
        let header = row(["", "lines it gets", "tokens at start", last]);
        let rows: String = self.plan.agents.iter().map(of_agent).collect();
        if rows.is_empty() { rows } else { format!("{DIM}{}{DIM:#}\n{rows}", header.trim_end()) }
    }

    fn twice(&self) -> String {
        let (all, mut by_agent) = (&self.plan.twice, BTreeMap::<&Dialect, usize>::new());
        if all.is_empty() {
            return String::new();
        }
        all.iter().for_each(|twice| *by_agent.entry(&twice.dialect).or_default() += twice.tokens);
        let cost = |(dialect, tokens): (&Dialect, usize)| {
            format!("{} (about {})", agent_name(dialect), count(tokens, "token"))
        };
        let files = BTreeSet::from_iter(all.iter().flat_map(|twice| &twice.files));
        let others = all.iter().flat_map(|twice| twice.files.union(&twice.sources));
        let words = format!(
            "Some text arrives twice for {}, because another agent needs it in {}. To end that, move what people \
             wrote in {} into the AGENTS.md of the same folder, delete what that leaves empty, and run sync again.",
            series(&Vec::from_iter(by_agent.into_iter().map(cost))),
            self.list(files),
            self.list(BTreeSet::from_iter(others.filter(|path| !path.ends_with("AGENTS.md"))))
        );
        self.wrapped(&words, "", "")
    }

    fn conflicts(&self) -> String {
        if self.plan.conflicts.is_empty() {
            return String::new();
        }
        let quote = |path: &PathBuf, words: &str| {
            let end = if words.chars().count() > QUOTED_CHARS { "…" } else { "" };
            let words = instructd_loader::text::one_line(words);
            self.wrapped(&format!("{}: {words:.QUOTED_CHARS$}{end}", self.paths.show(path)), "  ", "    ")
        };
        let pairs = self.plan.conflicts.iter();
        let pairs = pairs.map(|it| {
            let only_in = |text: &str, other: &str| {
                let (heading, known) = (
                    text.lines().next().filter(|line| line.starts_with('#')),
                    BTreeSet::from_iter(other.lines()),
                );
                Vec::from_iter(heading.into_iter().chain(text.lines().filter(|line| !known.contains(line))))
                    .join(" ")
            };
            quote(&it.other, &only_in(&it.other_section, &it.section))
                + &quote(&it.path, &only_in(&it.section, &it.other_section))
        });
        let title = "warning: these near copies differ in the same section, so sync copies neither version. Make them say the same:";
        self.wrapped(title, "", "") + &Vec::from_iter(pairs).join("\n")
    }

    fn kept(&self) -> String {
        let sentence =
            |entry: &Skipped| format!("Kept back in {}: {}.", self.paths.show(&entry.path), entry.message);
        self.plan.kept.iter().map(|entry| self.wrapped(&sentence(entry), "", "  ")).collect()
    }

    fn last_copies(&self) -> String {
        let how = match self.mode {
            Mode::Write | Mode::Remove if self.plan.edited.is_empty() => {
                "restore the file from git, and then delete"
            }
            _ => "first delete",
        };
        let sentence = |LastCopy { path, source }: &LastCopy| {
            let [path, source] = [path, source].map(|path| self.paths.show(path));
            let words = format!(
                "warning: {source} is gone, so sync removes its copy in {path}, and no other file has that text. To \
                 keep it, {how} the comments in {path} that start with `instructd sync`."
            );
            self.wrapped(&words, "", "  ")
        };
        self.plan.last_copies.iter().map(sentence).collect()
    }

    fn unmet(&self) -> String {
        type Key<'p> = (&'p Dialect, bool, &'p Option<Unclosed>);
        let mut by_agent: BTreeMap<Key<'_>, Vec<&PathBuf>> = BTreeMap::new();
        for Unmet { dialect, path, unclosed } in &self.plan.unmet {
            by_agent.entry((dialect, path.to_str().is_some(), unclosed)).or_default().push(path);
        }
        let sentence = |((dialect, is_utf8, unclosed), paths): (Key<'_>, Vec<&PathBuf>)| {
            let cause = match unclosed {
                _ if !is_utf8 => "Sync cannot name a file whose path is not UTF-8, so rename it.".to_owned(),
                Some(Unclosed { path, line }) => format!(
                    "The code block, comment or tag at {}:{line} is never closed, and would take in what sync \
                     adds. Close it.",
                    self.paths.show(path)
                ),
                None => "No file that it loads can take even a pointer: sync does not change one that is \
                    generated, ignored or outside the repository, and never pushes your text past a cut."
                    .to_owned(),
            };
            let words = format!("warning: {} still lacks {}. {cause}", agent_name(dialect), self.list(paths));
            self.wrapped(&words, "", "  ")
        };
        by_agent.into_iter().map(sentence).collect()
    }

    fn edited(&self, edited: &Edited) -> String {
        let name = self.paths.show(&edited.path);
        let ours =
            if edited.is_whole_file { format!("the file {name}") } else { format!("the block in {name}") };
        if edited.has_merge_conflict {
            let words = format!(
                "There is a merge conflict in {ours}, which sync wrote. Settle the conflicts in what people wrote, \
                 in that file and in its sources, and `instructd sync --write` repairs the rest."
            );
            return self.wrapped(&words, "", "");
        }
        let remedy = match &edited.sources[..] {
            [] => "Move the edit out of it".to_owned(),
            sources => format!("Move the edit to where the text comes from, {}", self.list(sources)),
        };
        let words = format!(
            "Someone has edited {ours}, which sync wrote. {remedy}. Then delete {ours}, and run sync again. \
             This is how it differs from what sync would write:"
        );
        self.wrapped(&words, "", "") + &diff::text(&name, &edited.swap.after, &edited.swap.before)
    }

    fn verdict(&self) -> String {
        let (plan, files) = (self.plan, count(self.plan.batch.swaps.len(), "file"));
        let write = plan.command();
        let words = match self.mode {
            _ if !plan.edited.is_empty() => "Sync writes nothing while its output has edits.".to_owned(),
            _ if !plan.this_checkout.in_the_way.is_empty() || !self.unstaged.is_empty() => {
                return String::new();
            }
            Mode::Remove if !plan.this_checkout.maybe_ours.is_empty() => {
                "Some output may be left.".to_owned()
            }
            Mode::Remove if plan.is_done() => "There is nothing to remove.".to_owned(),
            _ if plan.is_done() => "There is nothing to write.".to_owned(),
            Mode::Remove => format!("Took the output of sync out of {files}."),
            Mode::Write => {
                format!("Changed {files}. Commit them, so that your teammates' agents get them too.")
            }
            _ if plan.unfinished => "A write was cut short. `instructd sync --write` finishes it.".to_owned(),
            _ => format!("`{write}` would change {files}. `--diff` shows how."),
        };
        self.wrapped(&words, "", "")
    }

    fn list<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> String {
        let mut names = Vec::from_iter(paths.into_iter().map(|path| self.paths.show(path)));
        if names.len() > FILES_NAMED + 1 {
            let more = names.split_off(FILES_NAMED).len();
            names.push(format!("{more} more"));
        }
        series(&names)
    }

    fn wrapped(&self, words: &str, first: &str, rest: &str) -> String {
        paragraph(&Plain::line(words).to_string(), first, rest, self.width)
    }
}
