//! Each way to lose a skill, beside its healthy twin.

use super::*;

const SHIP: &str = "---\nname: ship\ndescription: Ships a release.\n---\nTag it.\n";
const SHARED: (&str, &str) = (".agents/skills/ship/SKILL.md", SHIP);
const OWN: (&str, &str) = (".claude/skills/ship/SKILL.md", SHIP);
const LINK: (&str, &str) = (".claude/skills", "-> ../.agents/skills");

/// Each finding for these agents, as `severity code path: message => advice`.
fn told(files: Files, args: &[&str]) -> Vec<String> {
    let sandbox = tree(files);
    let line = |it: &Value| {
        let [severity, code, path, message] =
            ["severity", "code", "path", "message"].map(|key| it[key].as_str().unwrap());
        let line =
            format!("{severity} {code} {path}: {message} => {}", it["fix"]["message"].as_str().unwrap());
        line.replace(&format!("{}/", sandbox.path("repo").display()), "")
    };
    findings(&sandbox, args).iter().map(line).collect()
}

#[track_caller]
fn tells(files: Files, dialect: &str, parts: &[&str]) {
    let all = told(files, &["-d", dialect]);
    assert!(all.len() == 1 && parts.iter().all(|part| all[0].contains(part)), "{all:#?}");
}

#[track_caller]
fn is_quiet(files: Files, dialect: &str) {
    assert_eq!(told(files, &["-d", dialect]), [""; 0]);
}

#[test]
fn one_linked_folder_reaches_every_agent() {
    let all = instructd_agents::all().filter(|it| it.skills.is_none_or(|it| it.doubtful_folders.is_empty()));
    let all = Vec::from_iter(all.map(|agent| agent.id)).join(",");
    is_quiet(&[SHARED, LINK, (".agents/skills/README.md", "Our skills.\n")], &all);
}

#[test]
fn a_folder_that_the_agent_never_reads() {
    let loss = "warning skill_out_of_reach .agents/skills/ship/SKILL.md: Claude Code reads no skills in .agents/skills";
    tells(&[SHARED], "claude", &[loss, "make .claude/skills a symlink to ../.agents/skills"]);
    tells(&[OWN], "codex", &[OWN.0, "make .agents/skills a symlink to ../.claude/skills"]);
    let other = (".claude/skills/plan/SKILL.md", &*SHIP.replace("ship", "plan"));
    tells(&[SHARED, other], "claude", &[loss, "add a symlink to the skill's folder in .claude/skills"]);
    tells(
        &[SHARED, (".instructd.toml", "links = false\n")],
        "claude",
        &["copy the skill's folder into .claude/skills"],
    );

    is_quiet(&[SHARED, OWN], "claude,codex");
    is_quiet(&[SHARED, (".claude/skills/ship", "-> ../../.agents/skills/ship")], "claude");
    is_quiet(&[OWN, (".instructd.toml", "[only]\n\".claude/skills/\" = [\"claude\"]\n")], "codex");
    is_quiet(&[("~/.claude/skills/ship/SKILL.md", SHIP)], "codex");
}

#[test]
fn it_is_a_warning_only_for_an_agent_in_use() {
    notes(&[SHARED], "skill_out_of_reach .agents/skills/ship/SKILL.md () claude");
    finds(&[SHARED, CLAUDE], &["warning skill_out_of_reach .agents/skills/ship/SKILL.md () claude"]);
}

#[test]
fn a_folder_that_no_agent_reads() {
    for path in [".claude/skill/ship/SKILL.md", ".claude/ship/SKILL.md", ".claude/Skills/ship/SKILL.md"] {
        tells(&[(path, SHIP)], "claude", &[&format!("warning skill_out_of_reach {path}"), ".claude/skills"]);
    }
    let published = ("skills/ship/SKILL.md", SHIP);
    tells(&[published], "claude", &["note skill_out_of_reach skills/ship/SKILL.md"]);
    is_quiet(&[published, (".claude/skills", "-> ../skills")], "claude");
    is_quiet(&[("tests/data/ship/SKILL.md", SHIP)], "claude");
}

#[test]
fn one_level_too_deep() {
    let deep = (".claude/skills/team/ship/SKILL.md", SHIP);
    tells(
        &[deep],
        "claude",
        &["warning skill_out_of_reach", deep.0, "too deep", "directly into .claude/skills"],
    );
    is_quiet(&[deep], "opencode");
    is_quiet(&[OWN], "claude");
    is_quiet(&[deep, (".claude/skills/ship", "-> team/ship")], "claude");

    tells(&[(".agents/skills/a/b/c/d/e/f/ship/SKILL.md", SHIP)], "codex", &["more than 6 folders deep"]);
    is_quiet(&[(".agents/skills/a/b/c/d/e/ship/SKILL.md", SHIP)], "codex");
    let inner = (".claude/skills/ship/example/SKILL.md", &*SHIP.replace("ship", "example"));
    tells(&[OWN, inner], "claude", &[inner.0, "inside another skill"]);
    is_healthy(&[OWN, inner, CLAUDE]);
}

#[test]
fn a_linked_file() {
    let kept = ("kit/ship/SKILL.md", SHIP);
    let linked = [kept, (SHARED.0, "-> ../../../kit/ship/SKILL.md")];
    tells(
        &linked,
        "codex",
        &["warning skill_out_of_reach", SHARED.0, "is a symlink", "link the skill's folder"],
    );
    is_quiet(&linked, "gemini");
    is_quiet(&[kept, (".agents/skills/ship", "-> ../../kit/ship")], "codex");
    tells(&[LINK], "claude", &["error broken_link .claude/skills"]);
}

#[test]
fn the_skills_of_a_subfolder_and_a_start_in_one() {
    let nested = ("web/.agents/skills/ship/SKILL.md", SHIP);
    tells(&[nested], "claude", &[nested.0, "make web/.claude/skills a symlink to ../.agents/skills"]);
    tells(&[nested], "zed", &[nested.0, "Zed reads no .agents/skills below"]);
    let second = ("api/.agents/skills/ship/SKILL.md", SHIP);
    tells(&[nested, second], "claude", &[second.0, nested.0, "make api/.claude/skills", "and likewise"]);
    is_quiet(&[nested], "codex,gemini");
    is_quiet(&[nested, (".instructd.toml", "exclude = [\"web/\"]\n")], "claude");

    let files = [SHARED, ("web/app.ts", "")];
    let from_web = told(&files, &["-d", "gemini,codex", "web"]);
    assert!(
        from_web.len() == 1 && from_web[0].contains("Gemini CLI reads no .agents/skills this far above"),
        "{from_web:?}"
    );
    is_quiet(&files, "gemini");
}

#[test]
fn a_file_that_one_agent_refuses_and_another_takes() {
    let long = format!("---\nname: ship\ndescription: {}\n---\n", "a".repeat(1025));
    for (text, refuses, takes, advice) in [
        (&*format!("\u{feff}{SHIP}"), "codex", "gemini", "without a byte-order mark"),
        ("---\nname: ship\ndescription: Use: always\n---\n", "copilot", "codex", "needs quotes"),
        ("---\ndescription: Ships.\n---\n", "gemini", "codex", "a `name`"),
        (&long, "copilot", "gemini", "shorten the description"),
        (&long, "codex", "claude", "shorten the description"),
        (
            "---\nname: ship\ndescription: Ships.\ndisable-model-invocation: true\n---\n",
            "codex",
            "claude",
            "settings",
        ),
    ] {
        let files = [(SHARED.0, text), LINK];
        tells(&files, refuses, &["warning bad_skill .agents/skills/ship/SKILL.md", advice]);
        is_quiet(&files, takes);
    }
    tells(
        &[(".claude/skills/ship.md", SHIP)],
        "claude",
        &["bad_skill .claude/skills/ship.md", "NAME/SKILL.md"],
    );
    tells(&[(".claude/skills/ship/skill.md", SHIP)], "claude", &["rename it to SKILL.md"]);
}

#[test]
fn a_personal_skill_that_takes_the_place_of_the_projects() {
    let personal = "~/.claude/skills/ship/SKILL.md";
    tells(
        &[OWN, (personal, &SHIP.replace("Tag", "Push"))],
        "claude",
        &["warning bad_skill", OWN.0, "same name"],
    );
    is_quiet(&[OWN, (personal, SHIP)], "claude");
}

#[test]
fn a_spent_budget_is_one_finding_and_no_advice_spends_it() {
    let skill = |folder: &str, number: usize| {
        let text = format!("---\nname: s{number}\ndescription: {}\n---\n", "a".repeat(1000));
        (format!("{folder}/skills/s{number}/SKILL.md"), text)
    };
    fn borrowed(skills: &[(String, String)]) -> Vec<(&str, &str)> {
        skills.iter().map(|(path, text)| (&**path, &**text)).collect()
    }
    let mut skills = Vec::from_iter((11..27).map(|number| skill(".agents", number)));
    tells(
        &borrowed(&skills),
        "copilot",
        &["bad_skill .agents/skills/s24/SKILL.md", "15000 characters", "1 more"],
    );
    skills.truncate(13);
    is_quiet(&borrowed(&skills), "copilot");
    skills.push(skill(".gemini", 10));
    tells(&borrowed(&skills), "copilot", &["skill_out_of_reach .gemini/skills/s10", "crowd out"]);
}

#[test]
fn explain_has_a_row_for_each_skill() {
    let deep = (".agents/skills/team/audit/SKILL.md", &*SHIP.replace("ship", "audit"));
    let nested = ("web/.claude/skills/ui/SKILL.md", &*SHIP.replace("ship", "ui"));
    let sandbox = tree(&[SHARED, LINK, deep, nested]);
    let rows = |args: &[&str]| {
        let explanation = sandbox.run(&[&["explain", "--json", "-d", "claude,codex"], args].concat()).json();
        let word = |cell: &Value| cell["reason"].as_str().or(cell["verdict"].as_str()).unwrap().to_owned();
        let row = |row: &Value| {
            let path = row["path"].as_str().unwrap().split_once("/repo/").unwrap().1;
            format!("{path} {} {}", word(&row["cells"][0]), word(&row["cells"][1]))
        };
        Vec::from_iter(explanation["files"].as_array().unwrap().iter().map(row))
    };
    let all = [
        ".agents/skills/ship/SKILL.md on_request on_request",
        ".agents/skills/team/audit/SKILL.md too_deep on_request",
        "web/.claude/skills/ui/SKILL.md on_read not_read",
    ];
    assert_eq!(rows(&[]), all);
    assert_eq!(rows(&[OWN.0]), all[..1]);
    assert_eq!(rows(&[nested.0]), all[2..]);
    assert_eq!(rows(&["web/app.ts"]), all[2..]);
    assert_eq!(rows(&["main.rs"]), [""; 0]);
    let in_full = sandbox.run(&["explain", "-d", "claude", SHARED.0]).ok();
    assert!(in_full.contains("Ships a release."), "{in_full}");
}
