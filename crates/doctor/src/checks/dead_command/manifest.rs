//! The tasks that a `package.json`, a makefile or a justfile defines. It errs towards too many.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::call::Runner;

/// How many variables of make are expanded in one line.
const EXPANSIONS: usize = 32;
const EXPANDED_BYTES: usize = 16 * 1024;

#[derive(Default)]
pub struct Manifest {
    pub tasks: BTreeSet<String>,
    /// The start and the end of the names that a pattern rule takes.
    pub patterns: Vec<(String, String)>,
    /// The dependencies, and the package's own programs.
    pub programs: Vec<String>,
    /// The files that it takes in, as written.
    pub includes: Vec<String>,
    /// Whether it may define any task at all.
    pub is_open: bool,
}

impl Manifest {
    pub fn parse(runner: Runner, text: &str) -> Self {
        let mut manifest = Self::default();
        match runner {
            Runner::Package => manifest.read_package(text),
            Runner::Make => manifest.read_makefile(&text.replace("\\\r\n", " ").replace("\\\n", " ")),
            Runner::Just => text.lines().for_each(|line| manifest.read_just_line(line)),
        }
        manifest
    }

    pub fn defines(&self, task: &str) -> bool {
        self.tasks.contains(task)
            || self.patterns.iter().any(|(start, end)| task.starts_with(start) && task.ends_with(end))
    }

    fn read_package(&mut self, text: &str) {
        let package = serde_json::from_str(text).unwrap_or(Value::Null);
        let keys = |table: &str| package[table].as_object().into_iter().flat_map(|it| it.keys().cloned());
        self.is_open = !package.is_object();
        self.tasks.extend(keys("scripts"));
        self.programs.extend(["dependencies", "devDependencies", "bin"].into_iter().flat_map(keys));
    }

    fn read_makefile(&mut self, text: &str) {
        let lines =
            text.lines().filter(|line| !line.starts_with('\t')).filter_map(|line| line.split('#').next());
        let mut variables: HashMap<&str, String> = HashMap::new();
        for (name, value) in lines.clone().filter_map(assignment) {
            let known = variables.entry(name).or_default();
            *known = format!("{known} {}", value.trim()).trim().to_owned();
        }
        for line in lines.filter(|line| assignment(line).is_none()).map(str::trim) {
            self.is_open |= line.starts_with(".DEFAULT:") || line.starts_with('$') && line.contains("(eval ");
            let expanded = expand(line, &variables);
            if let Some(("include" | "-include" | "sinclude", files)) = expanded.split_once(' ') {
                // Such a file holds only variables, and is seldom committed.
                self.includes
                    .extend(files.split_whitespace().filter(|it| !it.contains(".env")).map(Into::into));
            } else if let Some((targets, _)) = expanded.split_once(':') {
                targets.split_whitespace().for_each(|target| self.add_target(target));
                // A backslash lets a name hold a colon.
                let escaped = expanded.split_whitespace().next().filter(|it| it.contains("\\:"));
                self.tasks.extend(escaped.map(|it| it.replace('\\', "").trim_end_matches(':').to_owned()));
            }
        }
    }

    fn add_target(&mut self, target: &str) {
        match target.split_once('%').zip(target.rsplit_once('%')) {
            Some((("", _), (_, ""))) => self.is_open = true,
            Some(((start, _), (_, end))) => self.patterns.push((start.into(), end.into())),
            None => _ = self.tasks.insert(target.into()),
        }
    }

    fn read_just_line(&mut self, line: &str) {
        let name = |text: &str| {
            text.chars().take_while(|c| c.is_alphanumeric() || "-_".contains(*c)).collect::<String>()
        };
        match line.split_once(' ').map(|(first, rest)| (first, rest.trim())) {
            Some(("alias" | "mod" | "mod?", rest)) if !name(rest).is_empty() => {
                _ = self.tasks.insert(name(rest))
            }
            Some(("import" | "import?", rest)) if rest.starts_with(['\'', '"']) => {
                self.includes.extend(rest.split(['\'', '"']).nth(1).map(Into::into));
            }
            _ if line.contains(':') && !line.contains(":=") => {
                self.tasks.extend(Some(name(line.trim_start_matches('@'))).filter(|it| !it.is_empty()));
            }
            _ => {}
        }
    }
}

/// The name and the value, if this line of a makefile sets a variable.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (left, value) = line.split_once('=')?;
    let left = left.trim_end_matches([':', '?', '+', '!']);
    // What a shell prints can be anything.
    let value = if line[left.len()..].starts_with('!') { "%" } else { value };
    Some((left.split_whitespace().last().filter(|_| !left.contains(':'))?, value))
}

/// `line` with the value of each variable, and a `%` for all that only make can work out.
fn expand(line: &str, variables: &HashMap<&str, String>) -> String {
    let mut line = line.to_owned();
    for _ in 0..EXPANSIONS {
        let Some(start) = line.find('$').filter(|_| line.len() < EXPANDED_BYTES) else { break };
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
            depth <= 0 && c != '$'
        };
        let end =
            line[start..].match_indices(closes).next().map_or(line.len(), |(at, it)| start + at + it.len());
        let name = line[start..end].trim_matches(['$', '(', ')', '{', '}']);
        let value = variables.get(name).map_or("%", String::as_str);
        line.replace_range(start..end, value);
    }
    line.replace('$', "%")
}
