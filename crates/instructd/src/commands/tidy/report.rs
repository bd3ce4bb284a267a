//! Tidy's plan in words, for a terminal or for a pull request.

use std::collections::BTreeMap;
use std::path::Path;

use instructd_loader::syntax::markdown;
use instructd_plan::sync::Means;
use instructd_plan::tidy::{AgentChange, Bridge, Figures, Move, MoveKind, Plan, Risk};
use instructd_proto::wire::AbsPath;

use crate::terminal::{BOLD, DIM, Paths, Plain, count, paragraph, percent, series};

/// More files than this are counted, and not named.
const NAMED: usize = 4;
const MENTIONS: usize = 10;
const QUOTED_LINES: usize = 6;
const HEADER: [&str; 4] = ["", "lines it gets", "tokens at start", "of those, twice"];

pub struct Report<'a> {
    pub plan: &'a Plan,
    pub paths: &'a Paths<'a>,
    pub uncommitted: &'a [AbsPath],
    pub written: bool,
}

/// Writes a path so that it stays text.
type Show<'s> = &'s dyn Fn(&Path) -> String;

/// A sentence, and lines that it quotes.
type Item = (String, Vec<String>);

impl Report<'_> {
    pub fn text(&self, width: usize) -> String {
        let show = |path: &Path| self.paths.show(path);
        let list = |title: &str, items: Vec<Item>| {
            let item = |(words, quoted): &Item| {
                paragraph(&Plain::line(words).to_string(), "- ", "  ", width)
                    + &String::from_iter(quoted.iter().map(|line| format!("    {}\n", Plain::line(line))))
            };
            (!items.is_empty())
                .then(|| format!("{BOLD}{title}{BOLD:#}\n{}", String::from_iter(items.iter().map(item))))
        };
        let names = self.plan.agents.iter().map(|it| it.agent.len()).max().unwrap_or(0) + 2;
        let row = |[agent, lines, tokens, twice]: [&str; 4]| {
            format!("{agent:names$}{lines:<15}{tokens:<17}{twice}").trim_end().to_owned() + "\n"
        };
        let rows = String::from_iter(
            self.plan.agents.iter().map(|it| row(cells(it).each_ref().map(String::as_str))),
        );
        let table = (!self.plan.is_done()).then(|| format!("{DIM}{}{DIM:#}\n{rows}", row(HEADER).trim_end()));
        let parts = [
            list("What changes", self.changes(&show)),
            table,
            list("Good to know", self.remarks(&show)),
            list("Left for you to decide", self.decisions(&show)),
            Some(paragraph(&Plain::line(self.verdict()).to_string(), "", "", width)),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join("\n")
    }

    pub fn markdown(&self) -> String {
        let show = |path: &Path| markdown::as_code(&self.paths.show(path));
        let list = |title: &str, items: Vec<Item>| {
            // Indented code ends only with its indentation, whatever it holds.
            let quote = |line: &String| format!("      {}\n", Plain::line(line));
            let item = |(words, quoted): &Item| {
                format!(
                    "- {words}\n{}{}",
                    if quoted.is_empty() { "" } else { "\n" },
                    String::from_iter(quoted.iter().map(quote))
                )
            };
            (!items.is_empty())
                .then(|| format!("## {title}\n\n{}", String::from_iter(items.iter().map(item))))
        };
        let rows =
            String::from_iter(self.plan.agents.iter().map(|it| format!("| {} |\n", cells(it).join(" | "))));
        let table = format!(
            "## What each agent gets\n\n| Agent | Lines it gets | Tokens at the start | Of those, twice |\n| --- | --- | --- | --- |\n{rows}"
        );
        let opening = if self.plan.is_done() {
            "There is nothing to move.\n"
        } else {
            "This keeps each instruction once, where our coding agents read it by themselves.\n"
        };
        let parts = [
            Some(opening.to_owned()),
            list("What changes", self.changes(&show)),
            Some(table),
            list("Good to know", self.remarks(&show)),
            list("Left to decide", self.decisions(&show)),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join("\n")
    }

    pub fn refusal(&self) -> String {
        let names = listed(self.uncommitted.iter().map(|it| &**it), &|path| self.paths.show(path));
        format!(
            "tidy changes only files that are committed as they stand, so that git can bring them back. Commit {names} first"
        )
    }

    fn changes(&self, show: Show<'_>) -> Vec<Item> {
        let is_an_importer = |path: &AbsPath| {
            self.plan.bridges.iter().any(|it| it.path == *path && it.means == Some(Means::Import))
        };
        let mut moves: BTreeMap<_, Vec<&Move>> = BTreeMap::new();
        for it in &self.plan.moves {
            let is_a_skill = it.from.file_name() == it.to.file_name();
            moves
                .entry((
                    it.kind,
                    it.leaves_a_rest || it.kind == MoveKind::Copy && is_an_importer(&it.from),
                    is_a_skill,
                    if is_a_skill { it.to.parent() } else { None },
                ))
                .or_default()
                .push(it);
        }
        let mut changes = Vec::from_iter(moves.into_iter().map(|((kind, has_a_rest, _, folder), moves)| {
            let (from, is_one) = (listed(moves.iter().map(|it| &*it.from), show), moves.len() == 1);
            let to = match folder {
                Some(folder) => show(folder),
                None if moves.iter().all(|it| it.to == moves[0].to) => show(&moves[0].to),
                None => "the AGENTS.md of each folder".into(),
            };
            match kind {
                MoveKind::Copy if has_a_rest => format!("Take out of {from} what {to} says already."),
                _ if has_a_rest => {
                    format!("Move the shared text of {from} to {to}. What is for one agent stays.")
                }
                MoveKind::Rename => format!("Rename {from} to {to}, which most agents read."),
                MoveKind::Merge => format!(
                    "Merge {from} into {to}, so that every agent gets {}.",
                    if is_one { "it" } else { "them" }
                ),
                MoveKind::Copy => {
                    format!("Remove {from}, since {to} has all of {}.", if is_one { "it" } else { "them" })
                }
                MoveKind::Skill => format!("Move {from} to {to}, where most agents look for skills."),
            }
        }));
        let mut bridges: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
        let is_told =
            |it: &Bridge| it.means.is_none() && self.plan.moves.iter().any(|moved| moved.from == it.path);
        for Bridge { path, agent, means, .. } in self.plan.bridges.iter().filter(|it| !is_told(it)) {
            bridges.entry((*means, agent.name)).or_default().push(path);
        }
        changes.extend(bridges.into_iter().map(|((means, agent), paths)| {
            let files = listed(paths.into_iter(), show);
            match means {
                None => format!("Remove {files}. {agent} reads AGENTS.md without that."),
                Some(Means::Link) => format!("Give {agent} a link at {files}."),
                Some(Means::Setting) => format!("Name AGENTS.md in {files}, so that {agent} reads it."),
                Some(_) => format!("Import AGENTS.md in {files}, so that {agent} reads it."),
            }
        }));
        let of = |paths: &[AbsPath]| (!paths.is_empty()).then(|| listed(paths.iter().map(|it| &**it), show));
        changes.extend(
            of(&self.plan.corrected).map(|files| format!("Correct the links and imports in {files}.")),
        );
        changes.extend(of(&self.plan.synced).map(|files| {
            format!("Keep only what is still needed of the output of sync, which changes {files}.")
        }));
        changes.into_iter().map(|words| (words, Vec::new())).collect()
    }

    fn remarks(&self, show: Show<'_>) -> Vec<Item> {
        let risks = self.plan.risks.iter().map(|risk| match risk {
            Risk::LocalFile { agent, name } => format!(
                "If a teammate has a {name}, {agent} stops reading AGENTS.md for them. If your team uses that file, add it to .gitignore and run tidy again."
            ),
            Risk::Approval { agent } => format!("When {agent} is started in a subfolder, it asks once before it follows the import, and lacks the text until then."),
            Risk::Repeat { agent, needed_by } if agent == needed_by => format!("{agent} gets some text twice, since it would otherwise lack other text."),
            Risk::Repeat { agent, needed_by } => format!("{agent} gets some text twice, since {needed_by} would otherwise lose it."),
        });
        let mut remarks = Vec::from_iter(risks.map(|words| (words, Vec::new())));
        let mentions = &self.plan.mentions;
        if !mentions.is_empty() {
            let places =
                mentions.iter().take(MENTIONS).map(|it| format!("{}:{}", self.paths.show(&it.path), it.line));
            let more = mentions
                .len()
                .checked_sub(MENTIONS)
                .filter(|it| *it > 0)
                .map(|it| format!("and {it} more, which --json lists"));
            let names = std::collections::BTreeSet::from_iter(mentions.iter().map(|it| &*it.names));
            remarks.push((
                format!("These places still name {}:", listed(names.into_iter(), show)),
                places.chain(more).collect(),
            ));
        }
        remarks
    }

    fn decisions(&self, show: Show<'_>) -> Vec<Item> {
        let quote = |path: &Path, text: &str, other: &str| {
            let is_own = |line: &&str| !line.trim().is_empty() && !other.lines().any(|known| known == *line);
            let own = text.lines().filter(is_own).take(QUOTED_LINES);
            Vec::from_iter(own.map(|line| format!("{}: {line:.160}", self.paths.show(path))))
        };
        let pairs = self.plan.conflicts.chunk_by(|a, b| (&a.path, &a.other) == (&b.path, &b.other));
        let mut items = Vec::from_iter(pairs.map(|places| {
            let words = format!(
                "{} and {} differ in {}, and both stay as they are. Make them agree, or choose one with `--prefer FILE`.",
                show(&places[0].other),
                show(&places[0].path),
                count(places.len(), "section")
            );
            let quoted = places.iter().flat_map(|it| {
                [quote(&it.other, &it.other_section, &it.section), quote(&it.path, &it.section, &it.other_section)]
            });
            (words, quoted.flatten().collect())
        }));
        let mut left: BTreeMap<&str, Vec<&Path>> = BTreeMap::new();
        self.plan.left.iter().for_each(|it| left.entry(&it.reason).or_default().push(&it.path));
        items.extend(left.into_iter().map(|(reason, paths)| {
            (
                format!(
                    "Tidy leaves {} alone, since {}.",
                    listed(paths.into_iter(), show),
                    markdown::as_text(reason)
                ),
                Vec::new(),
            )
        }));
        items
    }

    fn verdict(&self) -> String {
        let (plan, files) = (self.plan, count(self.plan.batch.swaps.len(), "file"));
        let sync = if plan.agents.iter().any(|it| it.after.gap > 0) {
            " `instructd sync` can pass on what cannot be shared."
        } else {
            ""
        };
        match () {
            () if plan.is_done() => format!("There is nothing to move.{sync}"),
            () if self.written => format!("Changed {files}. Read the diff, and commit it.{sync}"),
            () if !self.uncommitted.is_empty() => {
                format!("This would change {files}, but {}.", self.refusal())
            }
            () => format!("`{} --write` would change {files}. `--diff` shows how.", plan.command()),
        }
    }
}

fn cells(AgentChange { agent, before, after, .. }: &AgentChange) -> [String; 4] {
    let pair = |of: fn(&Figures) -> String| format!("{} → {}", of(before), of(after));
    [
        (*agent).to_owned(),
        pair(|it| percent(it.gets, it.total)),
        pair(|it| it.tokens.to_string()),
        pair(|it| it.repeated_tokens.to_string()),
    ]
}

fn listed<'p>(paths: impl ExactSizeIterator<Item = &'p Path>, show: Show<'_>) -> String {
    let more = paths.len().saturating_sub(NAMED);
    let named = paths.take(if more > 0 { NAMED - 1 } else { NAMED }).map(show);
    series(&Vec::from_iter(named.chain((more > 0).then(|| format!("{} more", more + 1)))))
}
