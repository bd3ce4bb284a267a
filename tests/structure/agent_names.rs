use std::path::Path;

use instructd_agents::all;
use regex::Regex;

use crate::sources;

/// Whether a line names an agent: as a word, in a name of any style, or in a file's name.
fn detector() -> impl Fn(&str) -> bool {
    let agents = all().filter(|agent| agent.id != "universal");
    // A short name also begins ordinary words, as `pi` does.
    let names = agents
        .flat_map(|agent| [agent.id, agent.name])
        .map(|name| regex::escape(&name.to_lowercase()) + if name.len() > 4 { "" } else { "([^a-z]|$)" });
    let names = Regex::new(&format!("(^|[^a-z])({})", Vec::from_iter(names).join("|"))).unwrap();
    let hump = Regex::new("([a-z])([A-Z])").unwrap();
    move |line| names.is_match(&hump.replace_all(line, "$1 $2").to_lowercase())
}

/// A comment may quote what people write.
fn without_examples(line: &str) -> String {
    if line.trim_start().starts_with("//") { line.split('"').step_by(2).collect() } else { line.to_owned() }
}

#[test]
fn what_serves_every_agent_names_none() {
    let (names_one, mut found) = (detector(), Vec::new());
    for (name, folder) in
        [("loader", ""), ("text", ""), ("agents", "universal"), ("context", ""), ("doctor", ""), ("plan", "")]
    {
        let is_held_to_it = |path: &Path| {
            path.starts_with(folder) && !path.iter().any(|it| it == "tests" || it == "tests.rs")
        };
        for (path, text) in sources(name).into_iter().filter(|(path, _)| is_held_to_it(path)) {
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
            let lines = code.lines().zip(1..).filter(|(line, _)| names_one(&without_examples(line)));
            found.extend(
                lines.map(|(line, number)| format!("{name}/src/{}:{number}: {line}", path.display())),
            );
        }
    }
    assert!(found.is_empty(), "give `Agent` a field, or the part a parameter:\n{}", found.join("\n"));
}

#[test]
fn a_name_is_found_in_any_style() {
    let names_one = detector();
    for line in ["\"CLAUDE.md\"", "fn is_zed()", "ForCodex", "\".cursorrules\"", "// as Pi does"] {
        assert!(names_one(line), "{line}");
    }
    assert!(!names_one("a pipe of kilobytes is sized, or declined"));
}
