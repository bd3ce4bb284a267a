//! The tools. A model writes their arguments, so none of them can widen what is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use instructd_proto::wire::doctor::{Explain, ExplainParams};
use instructd_proto::wire::hook::{MakeOffer, OfferParams};
use instructd_proto::wire::instructions::{Resolve, ResolveParams, Resolved};
use instructd_proto::wire::profile::{
    ListSkills, ReadSkill, Skill, SkillList, SkillListParams, SkillReadParams,
};
use instructd_proto::wire::{Dialect, Query, Reason, limits};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::projects::{Projects, SkillPlace};
use super::worktree::Worktree;
use crate::args;
use crate::terminal::count;

const NEEDS_TRUST: &str =
    "The user has not trusted this worktree. That is for the user to decide, with `instructd trust`.";

trait Call: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;

    async fn run(self, projects: &Projects) -> Result<String>;

    fn describe() -> Tool {
        let mut tool =
            Tool::new(Self::NAME, Self::DESCRIPTION, JsonObject::new()).with_input_schema::<Self>();
        // Some hosts refuse a schema without it, even for a tool that takes no argument.
        Arc::make_mut(&mut tool.input_schema).entry("properties").or_insert(json!({}));
        tool.annotate(ToolAnnotations::new().read_only(true).open_world(false))
    }

    async fn call(projects: &Projects, arguments: JsonObject) -> Result<String> {
        Self::deserialize(arguments).context("invalid arguments")?.run(projects).await
    }
}

pub fn list() -> Vec<Tool> {
    vec![Instructions::describe(), Explanation::describe(), Skills::describe(), SkillFile::describe()]
}

/// `None` if no tool has that name.
pub async fn call(projects: &Projects, name: &str, arguments: JsonObject) -> Option<Result<String>> {
    Some(match name {
        Instructions::NAME => Instructions::call(projects, arguments).await,
        Explanation::NAME => Explanation::call(projects, arguments).await,
        Skills::NAME => Skills::call(projects, arguments).await,
        SkillFile::NAME => SkillFile::call(projects, arguments).await,
        _ => return None,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Instructions {
    /// A file or folder in the worktree: absolute, or relative to the working folder. It need not exist yet.
    path: Option<PathBuf>,
}

impl Call for Instructions {
    const NAME: &str = "instructions";
    const DESCRIPTION: &str = "The instructions (AGENTS.md, CLAUDE.md, rules) that apply to a file or folder, \
        or without a path to the working folder. Call it before you change files in a folder that is new to you.";

    async fn run(self, projects: &Projects) -> Result<String> {
        let (worktree, path) = projects.locate(self.path.as_deref())?;
        let file = path.as_ref().map(|path| if path.is_dir() { path.join("_") } else { path.to_path_buf() });
        projects.note_visit(&worktree, file.clone());
        if let Some(reader) = &worktree.reader {
            return lacking(&worktree, reader, file).await;
        }
        let mut query = worktree.query.clone();
        match path {
            Some(cwd) if cwd.is_dir() => (query.cwd, query.root) = (cwd, Some(worktree.root.clone())),
            Some(file) => query.paths = vec![file.to_path_buf()],
            None => {}
        }
        let mut outline = ResolveParams::of(query.clone());
        outline.content = Some(false);
        let prompt = worktree.prompt(query).await?;
        let withheld = match worktree.call::<Resolve>(outline).await? {
            Resolved::Answer(answer) => {
                answer.skipped.iter().filter(|it| it.reason == Reason::Untrusted).count()
            }
            _ => 0,
        };
        Ok(match (prompt.trim(), withheld) {
            ("", 0) => "No instructions apply here.".to_owned(),
            (_, 0) => prompt,
            (prompt, _) => {
                let files = count(withheld, "linked or imported file");
                format!("{prompt}\n\nLeft out: {files}. {NEEDS_TRUST}").trim_start().to_owned()
            }
        })
    }
}

/// What a hook would give `reader` in a new session. One server serves many chats, so it leaves out no
/// text that it has given before.
async fn lacking(worktree: &Worktree, reader: &Dialect, file: Option<PathBuf>) -> Result<String> {
    let mut query = worktree.query.clone();
    query.dialect = Some(reader.clone());
    query.paths.extend(file);
    let mut params = OfferParams::of(query);
    params.occasion.get_or_insert_default().room = limits::ANSWER_BYTES;
    let offer = worktree.call::<MakeOffer>(params).await?;
    Ok(offer.text.unwrap_or_else(|| "No further instructions apply here.".to_owned()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Explanation {
    /// A source file, an instruction file or a folder in the worktree. Default: the working folder.
    path: Option<PathBuf>,
    /// The agents to ask about. Default: all.
    #[schemars(extend("items" = {"type": "string", "enum": args::all_dialects()}))]
    dialects: Option<Vec<Dialect>>,
}

impl Call for Explanation {
    const NAME: &str = "explain";
    const DESCRIPTION: &str = "Which coding agents load each instruction file, and why the others do not, \
        as JSON. Call it when an instruction seems to have no effect.";

    async fn run(self, projects: &Projects) -> Result<String> {
        let (worktree, path) = projects.locate(self.path.as_deref())?;
        let (Query { cwd, env, .. }, path) = (worktree.query.clone(), path.map(|path| path.to_path_buf()));
        let mut params = ExplainParams::new(cwd);
        (params.root, params.env, params.path) = (Some(worktree.root.clone()), env, path);
        params.dialects = Some(self.dialects.unwrap_or_else(args::all_dialects));
        Ok(serde_json::to_string(&worktree.call::<Explain>(params).await?)?)
    }
}

/// A reader gets the skills of all agents that are meant for it, since `instructions` tells it of those.
/// Any other host gets Zed's: those in `.agents/skills`, and none of the project's without trust.
fn for_skills(worktree: &Worktree, place: SkillPlace) -> Query {
    let mut query = Query::at(place.cwd, None, worktree.query.env.clone(), None);
    if let Some(reader) = &worktree.reader {
        query.dialect.clone_from(&worktree.query.dialect);
        query.options.insert("reader".into(), reader.name().into());
        query.paths = place.files;
    }
    query
}

fn is_offered(skill: &Skill) -> bool {
    !skill.disable_model_invocation
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Skills {}

impl Call for Skills {
    const NAME: &str = "list_skills";
    const DESCRIPTION: &str = "The name and description of each skill that you may use here, as JSON. \
        When one fits the task, get it with read_skill.";

    async fn run(self, projects: &Projects) -> Result<String> {
        let (worktree, mut offered, mut skipped) = (projects.first(), IndexMap::new(), IndexMap::new());
        for place in projects.skill_places().into_iter().filter(|place| place.is_current) {
            let list = worktree.call::<ListSkills>(SkillListParams::of(for_skills(worktree, place))).await?;
            for skill in list.skills.into_iter().filter(is_offered) {
                offered.entry(skill.name.clone()).or_insert(skill);
            }
            skipped.extend(list.skipped.into_iter().map(|it| (it.path.clone(), it)));
        }
        let skills: Vec<_> = offered
            .values()
            .map(|skill| json!({"name": skill.name, "description": skill.description}))
            .collect();
        let mut result = json!({"skills": skills});
        // The list has such a skill or its namesake all the same. What is not read is another agent's own.
        let missing = skipped.values().filter(|it| {
            !matches!(
                it.reason,
                Reason::Shadowed | Reason::Duplicate | Reason::OverBudget | Reason::OnRead | Reason::NotRead
            )
        });
        let missing: Vec<_> = missing
            .map(|it| {
                let message = if it.reason == Reason::Untrusted { NEEDS_TRUST } else { &it.message };
                json!({"path": it.path, "reason": it.reason, "message": message})
            })
            .collect();
        if !missing.is_empty() {
            result["skipped"] = missing.into();
        }
        Ok(result.to_string())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SkillFile {
    /// As list_skills gives it, or the path by which `instructions` lists the skill.
    name: String,
    /// A file that the skill refers to, relative to its folder. Default: the skill's instructions.
    path: Option<PathBuf>,
}

impl Call for SkillFile {
    const NAME: &str = "read_skill";
    const DESCRIPTION: &str = "A skill's instructions, or another file in its folder.";

    async fn run(self, projects: &Projects) -> Result<String> {
        let worktree = projects.first();
        let mut places = projects.skill_places();
        // In the order of `list_skills`, so that a name means the same skill here.
        places.sort_by_key(|place| !place.is_current);
        let queries = Vec::from_iter(places.into_iter().map(|place| for_skills(worktree, place)));
        // If no place offers it, the first says why.
        let (mut home, mut name) = (&queries[0], self.name);
        for query in &queries {
            let SkillList { skills, .. } =
                worktree.call::<ListSkills>(SkillListParams::of(query.clone())).await?;
            let is_meant = |skill: &Skill| skill.name == name || *skill.path == *Path::new(&name);
            if let Some(skill) = skills.into_iter().filter(is_offered).find(is_meant) {
                (home, name) = (query, skill.name);
                break;
            }
        }
        // The daemon keeps `path` inside the skill's folder.
        let params = SkillReadParams::of(home.clone(), name, self.path);
        let text = worktree.call::<ReadSkill>(params).await?;
        ensure!(is_offered(&text.skill), "only the user may invoke {}", text.skill.name);
        Ok(text.content)
    }
}
