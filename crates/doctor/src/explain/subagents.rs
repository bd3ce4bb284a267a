//! What each subagent starts with.

use instructd_agents::Agent;
use instructd_context::{Question, Snapshot, listed_skills};
use instructd_loader::syntax::frontmatter;
use instructd_proto::wire::doctor::SubagentStart;
use instructd_proto::wire::{AbsPath, Result};
use instructd_text::tokens;

pub fn of(snapshot: &Snapshot, agent: &'static Agent) -> Result<Vec<SubagentStart>> {
    let asked = Question::at_start(agent, &snapshot.cwd);
    let Some(catalogue) = agent.skills.map(|_| snapshot.skills(&asked)).transpose()? else {
        return Ok(Vec::new());
    };
    let (context, view) = (snapshot.gets(&asked)?, snapshot.view());
    let list_tokens: usize = listed_skills(&catalogue.list).iter().map(|it| it.tokens).sum();
    let starts = catalogue.subagents.iter().map(|subagent| {
        let mut start = SubagentStart::new(agent.dialect(), &subagent.name, AbsPath::assert(&subagent.path));
        let preloaded = subagent.preloads.iter().filter_map(|path| snapshot.text(&view, path));
        start.tokens = tokens(&subagent.prompt)
            + preloaded.map(|text| tokens(frontmatter::split(&text).body)).sum::<usize>();
        if subagent.gets_instructions {
            start.files = context.loaded.iter().map(|it| AbsPath::assert(&it.path)).collect();
            start.tokens += context.tokens();
        }
        start.lists_skills = subagent.gets_skill_list && list_tokens > 0;
        start.tokens += if start.lists_skills { list_tokens } else { 0 };
        start.skills = subagent.preloads.iter().map(AbsPath::assert).collect();
        start.missing_skills = subagent.missing.iter().map(|it| it.name.clone()).collect();
        start
    });
    Ok(starts.collect())
}
