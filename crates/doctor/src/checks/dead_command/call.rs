//! Which task a simple command asks its runner for.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runner {
    Package,
    Make,
    Just,
}

pub const PROGRAMS: [&str; 6] = ["npm", "pnpm", "yarn", "bun", "make", "just"];

/// A name that begins with one of these is a script's, and neither a package manager's command nor a program.
const SCRIPT_WORDS: &str = "build test tests lint dev format fmt typecheck type check e2e coverage watch preview validate verify generate codegen seed";
const PLACEHOLDERS: &str = "foo bar x xxx script target recipe task command cmd name my your some";
/// After one of these, `make` and `just` are English.
const PROSE: &str = "a an the it this that sure use do changes";
/// These send the runner elsewhere, or let the task be absent.
const DETOURS: &str = "-C -f -F -r -w -ws -d --cwd --dir --directory --file --filter --if-present --justfile \
    --prefix --recursive --workspace --workspaces --working-directory";

pub struct Call<'w> {
    pub runner: Runner,
    /// One, but for make.
    pub tasks: Vec<&'w str>,
    /// Whether the runner would also take a dependency's program of that name.
    pub may_be_a_program: bool,
}

impl<'w> Call<'w> {
    /// None for another command, and wherever the task is not certain.
    pub fn of(words: &'w [String]) -> Option<Self> {
        let words = words.iter().map(String::as_str).take_while(|word| *word != "--");
        let words = Vec::from_iter(words.filter(|word| !changes_no_task(word)));
        if words.iter().any(|word| has(DETOURS, word.split('=').next().unwrap_or_default())) {
            return None;
        }
        let (runner, tasks, may_be_a_program) = match words[..] {
            ["npm" | "pnpm", "run" | "run-script", task, ..] | ["npm", task @ "test", ..] => {
                (Runner::Package, vec![task], false)
            }
            ["bun", "test" | "build", ..] | ["yarn", "check", ..] => return None,
            ["yarn" | "bun", "run", task, ..] | ["pnpm" | "yarn" | "bun", task, ..] => {
                let is_a_script = task.contains(':') || has(SCRIPT_WORDS, task.split(['-', '_']).next()?);
                (Runner::Package, is_a_script.then(|| vec![task])?, true)
            }
            ["make" | "just", word, ..] if has(PROSE, word) => return None,
            ["make", ref rest @ ..] => {
                let goals = rest.iter().copied().filter(|word| !word.contains('='));
                (Runner::Make, goals.take_while(|word| !word.starts_with('-')).collect(), false)
            }
            ["just", task, ..] => (Runner::Just, vec![task.split("::").next()?], false),
            _ => return None,
        };
        tasks.iter().all(|task| is_a_name(task)).then_some(Self { runner, tasks, may_be_a_program })
    }
}

impl Runner {
    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Package => &["package.json"],
            Self::Make => &["GNUmakefile", "makefile", "Makefile"],
            Self::Just => &["justfile", "Justfile", "JUSTFILE", ".justfile"],
        }
    }

    /// What it calls a task.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Package => "script",
            Self::Make => "target",
            Self::Just => "recipe",
        }
    }
}

/// An option that takes no further word, and only makes the runner quiet or parallel.
fn changes_no_task(word: &str) -> bool {
    has("-s --silent --quiet", word) || word.strip_prefix("-j").is_some_and(|jobs| jobs.parse::<u8>().is_ok())
}

/// No option, file, variable or placeholder.
fn is_a_name(task: &str) -> bool {
    task.starts_with(|c: char| c.is_ascii_lowercase())
        && task.ends_with(|c: char| c.is_ascii_alphanumeric())
        && task.chars().all(|c| c.is_ascii_alphanumeric() || ":-_".contains(c))
        && !task.split([':', '-', '_']).any(|part| has(PLACEHOLDERS, &part.to_lowercase()))
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}
