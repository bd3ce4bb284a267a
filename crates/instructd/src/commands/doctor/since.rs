//! `explain --since`: what a change does to each agent, for a terminal and for a pull request.

use std::cmp::Ordering;
use std::fmt::Write as _;
use std::sync::Arc;

use anyhow::Result;
use instructd_daemon::with_history;
use instructd_doctor::{AgentChanges, Comparison, FileChange, Tokens};
use instructd_loader::syntax::markdown::{as_code, as_text};
use instructd_loader::{Host, place};
use instructd_proto::wire::doctor::ExplainParams;
use instructd_proto::wire::{AbsPath, Error, Query};
use instructd_vfs::{Disk, View};
use serde::Serialize;

use crate::terminal::{BAD, BOLD, GOOD, Paths, Plain, WARN};

const SHORT_ID: usize = 7;

#[derive(Serialize)]
pub struct Since {
    /// The full id of the commit.
    commit: String,
    #[serde(flatten)]
    comparison: Comparison,
}

impl Since {
    pub fn of(host: &Host, revision: &str, params: &ExplainParams) -> Result<Self> {
        let query = Query::at(params.cwd.clone(), params.root.clone(), params.env.clone(), params.trusted);
        let root = AbsPath::assert(place::locate(&View::default(), host, &query)?.real_root);
        let (commit, tree) = with_history(host, &root, &|_| {}, |history| history.commit_tree(revision))?;
        let comparison = instructd_doctor::compare(tree.clone(), Arc::new(Disk), host, params)?;
        match tree.failure() {
            Some((path, cause)) => Err(Error::io(path, cause).into()),
            None => Ok(Self { commit, comparison }),
        }
    }

    pub fn text(&self, host: &Host) -> String {
        let paths = Paths { root: &self.comparison.root, home: &host.home };
        let mut out = format!("{}\n", Plain::line(self.title(&paths, &|text| text.into())));
        for group in self.groups() {
            let _ = writeln!(out, "\n{BOLD}{}{BOLD:#}: {}", names(&group), at_start(group[0]));
            for (verb, change) in rows(group[0]) {
                let style =
                    [("gained", GOOD), ("lost", BAD)].iter().find(|it| it.0 == verb).map_or(WARN, |it| it.1);
                let (path, tokens) = (paths.show(&change.path), span(change.tokens));
                let _ = writeln!(
                    out,
                    "  {style}{verb:<7}{style:#}  {path}  {tokens}, {}",
                    Plain::line(when(change))
                );
                out.extend(change.cause.iter().map(|cause| format!("           {}\n", Plain::line(cause))));
            }
        }
        out + &self.unchanged()
    }

    pub fn markdown(&self, host: &Host) -> String {
        let paths = Paths { root: &self.comparison.root, home: &host.home };
        // A code span keeps `@name` from calling a person, and a table ends its cell at any bare `|`.
        let code = |text: &str| as_code(&Plain::line(text).to_string()).replace('|', "\\|");
        let mut out = format!("### {}\n", self.title(&paths, &code));
        for group in self.groups() {
            let _ = writeln!(out, "\n**{}**: {}\n", names(&group), as_text(&at_start(group[0])));
            out += "| Change | File | Tokens | When |\n| --- | --- | --- | --- |\n";
            for (verb, change) in rows(group[0]) {
                let cause = change.cause.iter().map(|cause| format!("; {cause}")).collect::<String>();
                let when = as_text(&Plain::line(when(change) + &cause).to_string());
                let (path, tokens) = (code(&paths.show(&change.path)), as_text(&span(change.tokens)));
                let _ = writeln!(out, "| {verb} | {path} | {tokens} | {when} |");
            }
        }
        out + &self.unchanged()
    }

    fn title(&self, paths: &Paths<'_>, quote: &dyn Fn(&str) -> String) -> String {
        let Comparison { root, cwd, .. } = &self.comparison;
        let place = if cwd == root { String::new() } else { format!(" in {}", quote(&paths.show(cwd))) };
        format!("What agents get{place}, since {}", quote(&self.commit[..SHORT_ID]))
    }

    /// Without a sign of any agent, each real one may be in use.
    fn shown(&self) -> impl Iterator<Item = &AgentChanges> {
        let Comparison { agents, in_use, .. } = &self.comparison;
        let is_real = |it: &AgentChanges| {
            instructd_agents::all().any(|known| known.dialect() == it.dialect && known.is_real())
        };
        agents.iter().filter(move |it| in_use.contains(&it.dialect) || is_real(it))
    }

    /// The agents for which something changes. Those that fare alike stand together, and those in use first.
    fn groups(&self) -> Vec<Vec<&AgentChanges>> {
        let mut agents = Vec::from_iter(self.shown().filter(|agent| !agent.is_empty()));
        agents.sort_by_key(|agent| !self.comparison.in_use.contains(&agent.dialect));
        let mut groups: Vec<Vec<&AgentChanges>> = Vec::new();
        for agent in agents {
            match groups
                .iter_mut()
                .find(|it| at_start(it[0]) == at_start(agent) && rows(it[0]).eq(rows(agent)))
            {
                Some(group) => group.push(agent),
                None => groups.push(vec![agent]),
            }
        }
        groups
    }

    fn unchanged(&self) -> String {
        match &Vec::from_iter(self.shown().filter(|agent| agent.is_empty()))[..] {
            [] => String::new(),
            agents => format!("\nNothing changes for {}.\n", names(agents)),
        }
    }
}

fn rows(agent: &AgentChanges) -> impl Iterator<Item = (&'static str, &FileChange)> {
    let lists = [("lost", &agent.lost), ("gained", &agent.gained), ("changed", &agent.changed)];
    lists.into_iter().flat_map(|(verb, list)| list.iter().map(move |change| (verb, change)))
}

fn names(agents: &[&AgentChanges]) -> String {
    Vec::from_iter(agents.iter().map(|it| it.agent)).join(", ")
}

fn at_start(agent: &AgentChanges) -> String {
    let Tokens { before, after } = agent.start_tokens;
    let start = match after.cmp(&before) {
        Ordering::Equal => format!("still ~{after} tokens at the start"),
        Ordering::Greater => format!("~{before} → ~{after} tokens at the start (+{})", after - before),
        Ordering::Less => format!("~{before} → ~{after} tokens at the start (-{})", before - after),
    };
    match agent.repeated_tokens {
        Tokens { before, after } if before == after => start,
        Tokens { before, after } => format!("{start}, ~{before} → ~{after} repeated"),
    }
}

fn span(Tokens { before, after }: Tokens) -> String {
    if before == after || before.min(after) == 0 {
        format!("~{}", before.max(after))
    } else {
        format!("~{before} → ~{after}")
    }
}

fn when(change: &FileChange) -> String {
    let before = change.when_before.iter().map(|before| format!(" (before: {before})")).collect::<String>();
    let kind = if change.is_skill { "when the skill is used; it is listed " } else { "" };
    format!("{kind}{}{before}", change.when)
}
