//! What `connect` says.

use std::path::Path;

use instructd_agents::Agent;
use instructd_agents::personal::Personal;
use instructd_setup::addition::Change;
use instructd_setup::connect::{Direction, Need, Obstacle, Part, Task};
use instructd_setup::program;

use crate::patch;
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, Paths, Plain, WARN, count, paragraph, series, tell};

/// Room for the longest of the words "add", "keep", "skip" and "remove".
const VERB_COLUMN: usize = 8;

pub struct Report<'a> {
    pub home: &'a Path,
    pub direction: Direction,
}

impl Report<'_> {
    fn show(&self, path: &Path) -> String {
        Paths { root: path, home: self.home }.show(path)
    }

    pub fn say(&self, words: &str) {
        tell(paragraph(words, "", "", terminal::width()));
    }

    pub fn found(&self, agents: &[&Agent]) {
        match Vec::from_iter(agents.iter().map(|agent| agent.name))[..] {
            [] => self.say("No agent has a folder in your home yet. Start yours once, and run this again."),
            ref names => self.say(&format!("Found {} on this machine.", series(names))),
        }
    }

    pub fn plan(&self, plan: &[(Part, Need)]) {
        // What was never set up is of no interest in a removal.
        let is_shown =
            |(_, need): &&(Part, Need)| self.direction == Direction::In || !matches!(need, Need::None);
        let names = plan.iter().filter(is_shown).map(|(part, _)| name(part).len()).max();
        let Some(names) = names else { return };
        tell(if self.direction == Direction::In { "\n" } else { "" });
        for (part, need) in plan.iter().filter(is_shown) {
            let (verb, style) = match (need, part.direction(self.direction)) {
                (Need::Change(_), Direction::In) => ("add", GOOD),
                (Need::Change(_), Direction::Out) => ("remove", BAD),
                (Need::None, _) => ("keep", DIM),
                (Need::Skip(_), _) => ("skip", WARN),
            };
            let head = format!("{style}{verb:VERB_COLUMN$}{style:#}{BOLD}{:names$}{BOLD:#}  ", name(part));
            let indent = " ".repeat(VERB_COLUMN + names + 2);
            tell(match need {
                Need::Skip(obstacle) => paragraph(&self.reason(obstacle), &head, &indent, terminal::width()),
                _ => {
                    let files = part.files().into_iter().map(|path| self.show(&path) + &growth(need, &path));
                    head + &Vec::from_iter(files).join(&format!("\n{indent}")) + "\n"
                }
            });
        }
        tell("\n");
    }

    pub fn diff(&self, need: &Need) {
        let Need::Change(changes) = need else { return };
        for (path, Change { before, after }) in changes {
            let (path, before) = (self.show(path), before.as_deref());
            let names = [before.is_some(), !after.is_empty()].map(|is| if is { &*path } else { "/dev/null" });
            let diff = instructd_history::unified(Some(names), before.unwrap_or_default(), after);
            if !diff.is_empty() {
                tell(patch::coloured(diff.lines()) + "\n");
            }
        }
    }

    fn reason(&self, obstacle: &Obstacle) -> String {
        match obstacle {
            Obstacle::UsersEntry(path) => format!("{} has your own entry for instructd.", self.show(path)),
            Obstacle::ForeignService(path) => {
                let (verb, effect) = match self.direction {
                    Direction::In => ("install", "replaces"),
                    Direction::Out => ("uninstall", "removes"),
                };
                let path = self.show(path);
                format!("{path} is not as instructd writes it. `instructd service {verb}` {effect} it.")
            }
            Obstacle::NoManager => {
                "No service manager runs for your user. Nothing is lost: commands start the daemon themselves."
                    .into()
            }
        }
    }

    /// What the new parts are for, and which program they will run.
    pub fn additions(&self, parts: &[&Part], program: &Path) {
        let purposes = indexmap::IndexSet::<_>::from_iter(parts.iter().map(|part| purpose(part)));
        purposes.into_iter().for_each(|purpose| self.say(purpose));
        self.say(&format!("Each runs the program {}.", self.show(program)));
        tell("\n");
        if let Some(place) = program::temporary_place() {
            let words = format!(
                "this program lies in {}, which may be cleared, and the agents then cannot run it. Install it \
                 first, and run that `instructd connect`.",
                self.show(&place)
            );
            anstream::eprint!(
                "{}",
                paragraph(&words, &format!("{WARN}warning:{WARN:#} "), "  ", terminal::width())
            );
        }
    }

    pub fn failure(&self, part: &Part, error: &anyhow::Error) {
        anstream::eprintln!("{BAD}error:{BAD:#} {}: {}", name(part), Plain::lines(format!("{error:#}")));
    }

    pub fn task(&self, task: &Task) {
        let task = match task {
            Task::Approve(path, how) => format!("for the hook in {}, {how}", self.show(path)),
            Task::Tidy(path, agent) => {
                format!(
                    "take the comments and trailing commas out of {}, or {} ignores it",
                    self.show(path),
                    agent.name
                )
            }
        };
        tell(paragraph(&task, &format!("{WARN}still to do:{WARN:#} "), "  ", terminal::width()));
    }

    pub fn unshared(&self, Personal { files, skills }: &Personal) {
        let skills = (!skills.is_empty()).then(|| count(skills.len(), "skill"));
        let all = Vec::from_iter(files.iter().map(|path| self.show(path)).chain(skills));
        if !all.is_empty() {
            tell("\n");
            self.say(&format!(
                "Your personal files stay with the agents that read them: {}. \
                 `instructd connect --share-personal` gives them to all your agents.",
                all.join(", ")
            ));
        }
    }

    pub fn editors(&self, editors: &[(&str, &str)]) {
        if !editors.is_empty() {
            tell("\n");
            self.say("To see the findings while you type, install the extension from instructd's source:");
        }
        for (name, how) in editors {
            tell(paragraph(&format!("{BOLD}{name}:{BOLD:#} {how}"), "  ", "    ", terminal::width()));
        }
    }
}

/// How many lines the file at `path` gains or loses.
fn growth(need: &Need, path: &Path) -> String {
    let Need::Change(changes) = need else { return String::new() };
    let lines = |text: &str| text.lines().count();
    let of_change =
        |Change { before, after }: &Change| match (before.as_deref().map_or(0, lines), lines(after)) {
            (before, after) if after > before => format!(" ({} more)", count(after - before, "line")),
            (before, after) if after < before => format!(" ({} fewer)", count(before - after, "line")),
            _ => String::new(),
        };
    changes.iter().filter(|(changed, _)| changed == path).map(|(_, change)| of_change(change)).collect()
}

fn name(part: &Part) -> String {
    match part {
        Part::Service => "the service".to_owned(),
        Part::Hook(it) => format!("hook for {}", it.hooked.agent.name),
        Part::Mcp(agent, _) => format!("MCP for {}", agent.name),
        Part::Sharing(_) => "personal sharing".to_owned(),
    }
}

/// What a part of this kind is good for.
fn purpose(part: &Part) -> &'static str {
    match part {
        Part::Service => "The service starts the daemon when it is needed.",
        Part::Hook(_) => {
            "A hook adds the instructions that an agent would miss to its context. It takes an entry for each \
             event of the agent, and several where the agent limits what one may add."
        }
        Part::Mcp(..) => "Over MCP, an agent can ask for what no hook is sure to give it.",
        Part::Sharing(_) => {
            "With personal sharing, each agent gets the instructions and skills that you keep for the others."
        }
    }
}
