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

#[test]
fn the_loader_and_the_analysis_name_no_agent() {
    let (names_one, mut found) = (detector(), Vec::new());
    for name in ["loader", "analysis"] {
        for (path, text) in sources(name) {
            let lines = text.lines().zip(1..).filter(|(line, _)| names_one(line));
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
