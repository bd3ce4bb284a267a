//! The instructions and skills in each agent's home folder, and the user's wish that all agents get them.

use std::path::{Path, PathBuf};

use instructd_loader::state::{self, Stored};
use instructd_loader::{Environment, Host};
use instructd_proto::wire::profile::Skill;
use instructd_proto::wire::{AbsPath, Env, Query, Result, Scope, Why};
use instructd_vfs::View;
use serde::{Deserialize, Serialize};

use crate::registry::AGENTS;
use crate::{names, own_skills, predict};

/// The wish. It holds while its file exists.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sharing {
    /// The variables that say where the home folders are. One agent's hook is not told those of the others.
    env: Env,
}

impl Stored for Sharing {
    const FORMAT: u32 = 1;
}

#[derive(Default)]
pub struct Personal {
    /// Those that apply from the start.
    pub files: Vec<PathBuf>,
    /// The first of each name.
    pub skills: Vec<Skill>,
}

impl Personal {
    pub fn has(&self, path: &Path) -> bool {
        self.files.iter().any(|it| it == path) || self.skills.iter().any(|it| *it.path == *path)
    }
}

/// No project lies there, so none has a say in which of the user's files are read.
const NOWHERE: &str = "/";

impl Sharing {
    /// For the home folders as `env` has them.
    pub fn new(env: &Env, host: &Host) -> Self {
        let given = Environment::new(env, host);
        AGENTS.iter().for_each(|agent| _ = agent.home.find(&given, Path::new(NOWHERE)));
        let value = |name: String| (name.clone(), given.get(&name).map(String::from));
        Self { env: given.names_read().into_iter().map(value).collect() }
    }

    pub fn path(host: &Host) -> PathBuf {
        host.state_dir.join("share-personal.json")
    }

    pub fn stored(view: &View, host: &Host) -> Result<Option<Self>> {
        let path = Self::path(host);
        view.exists(&path).then(|| state::load(view, &path)).transpose()
    }

    pub fn store(&self, host: &Host) -> Result<()> {
        state::update(&Self::path(host), |stored: &mut Self| stored.clone_from(self)).map(drop)
    }

    /// What the agents on this machine load of the user's own. Each is asked, so what it passes over stays out.
    pub fn find(&self, view: &View, host: &Host) -> Personal {
        let (env, mut found) = (Environment::new(&self.env, host), Personal::default());
        let mut only_home = self.env.clone();
        only_home.iter_mut().filter(|(name, _)| *name != "HOME").for_each(|(_, value)| *value = None);
        let unmoved = Environment::new(&only_home, host);
        for agent in AGENTS.iter().filter(|agent| agent.has_run(view, &env, Path::new(NOWHERE))) {
            let [home, usual_home] =
                [&env, &unmoved].map(|env| agent.home.find(env, Path::new(NOWHERE)).unwrap_or_default());
            // An agent declares its special places by their usual paths.
            let is_standing = |path: &Path| {
                let usual = usual_home.join(path.strip_prefix(&home).unwrap_or(path));
                names::special(&usual, "").is_none()
            };
            let mut query = Query::at(AbsPath::assert(NOWHERE), None, self.env.clone(), Some(false));
            query.dialect = Some(agent.dialect());
            for source in predict(view, host, &query).into_iter().flat_map(|it| it.answer.sources) {
                let is_wanted =
                    source.scope == Scope::Personal && source.why == Why::Start && source.bytes > 0;
                let path = source.path.map(|path| path.to_path_buf());
                found.files.extend(
                    path.filter(|path| is_wanted && is_standing(path) && !found.files.contains(path)),
                );
            }
            for skill in own_skills(view, host, &query).into_iter().flat_map(|it| it.skills) {
                // A skill in a file of another name is a command.
                let is_wanted = skill.scope == Scope::Personal
                    && skill.path.ends_with("SKILL.md")
                    && is_standing(&skill.path)
                    && !skill.disable_model_invocation;
                if is_wanted && found.skills.iter().all(|it| it.name != skill.name) {
                    found.skills.push(skill);
                }
            }
        }
        found
    }
}
