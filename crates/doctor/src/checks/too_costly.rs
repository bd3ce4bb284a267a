//! An agent that starts with more tokens than the team allows.

use std::cmp::Reverse;

use instructd_agents::team::{FILE_NAME, USUAL_MAX_TOKENS};
use instructd_proto::wire::doctor::Code;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;

const FILES_NAMED: usize = 3;

pub static CHECK: Check = Check {
    answered,
    ..Check::of(Code::TooCostly, |_, _| {
        "shorten the largest files, or move parts to scoped rules, to skills or to subfolders".into()
    })
};

fn answered(run: &Run<'_>) -> Vec<Loss> {
    let (snapshot, budget) = (run.snapshot, run.snapshot.team.max_tokens);
    let total = run.context.tokens();
    if run.has_read || total <= budget.unwrap_or(USUAL_MAX_TOKENS) {
        return Vec::new();
    }
    let sources = run.context.tokens_by_source();
    let mut files = Vec::from_iter(sources.filter_map(|(it, tokens)| Some((it.path.as_deref()?, tokens))));
    files.sort_by_key(|(_, tokens)| Reverse(*tokens));
    files.truncate(FILES_NAMED);
    let Some((largest, _)) = files.first() else { return Vec::new() };

    let sizes = files.iter().map(|(path, tokens)| format!("{} (~{tokens})", snapshot.show(path)));
    let place =
        if run.cwd == snapshot.root { String::new() } else { format!(" in {}", snapshot.show(run.cwd)) };
    let limit = match budget {
        Some(budget) => format!("the {budget} that `max_tokens` in {FILE_NAME} allows"),
        None => USUAL_MAX_TOKENS.to_string(),
    };
    let message = format!(
        "{} starts{place} with about {total} tokens, more than {limit}; the most come from {}",
        run.agent.name,
        Vec::from_iter(sizes).join(", ")
    );
    let mut loss = run.in_file(Code::TooCostly, largest, &message);
    loss.related.extend(files.iter().map(|(path, _)| path.to_path_buf()));
    vec![loss.weight(if budget.is_some() { Weight::IfUsed } else { Weight::Never })]
}
