use serde_json::{Value, json};

use super::{in_repo, prompt, skill};
use crate::support::{Sandbox, entry, with};

fn names(list: &Value) -> Vec<&str> {
    list["skills"].as_array().unwrap().iter().map(|skill| skill["name"].as_str().unwrap()).collect()
}

#[test]
fn a_trusted_worktree_overrides_and_an_untrusted_one_has_no_skills() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.agents/skills/ship/SKILL.md", skill("ship", "personal"));
    sandbox.write("repo/.agents/skills/ship/SKILL.md", skill("ship", "project"));
    sandbox.write("repo/.agents/skills/group/deep/SKILL.md", skill("deep", "too deep"));
    sandbox.write("elsewhere/SKILL.md", format!("\u{feff}{}", skill("linked", "x").replace('\n', "\r\n")));
    sandbox.link("repo/.agents/skills/linked", sandbox.path("elsewhere"));

    let list = sandbox.run(&["skill", "--json"]).json();
    assert_eq!((names(&list), &list["skills"][0]["description"]), (vec!["ship"], &json!("personal")));
    assert_eq!(entry(&list, "skipped", "repo/.agents/skills")["reason"], "untrusted");
    assert!(sandbox.run(&["skill", "read", "linked"]).failure(1).contains("instructd trust"));

    let list = sandbox.run(&["skill", "list", "--trusted", "--json"]).json();
    assert_eq!(
        (names(&list), &list["skills"][0]["description"]),
        (vec!["ship", "linked"], &json!("project"))
    );
    assert_eq!(entry(&list, "skipped", "home/.agents/skills/ship/SKILL.md")["reason"], "shadowed");
    assert_eq!(sandbox.run(&["skill", "read", "linked", "--trusted"]).ok(), "Body of linked.\n");
}

#[test]
fn a_bad_skill_is_reported_and_the_others_load() {
    let sandbox = Sandbox::new();
    let long = "a".repeat(65);
    let bad = [
        ("Upper", skill("Upper", "x")),
        ("edge-", skill("edge-", "x")),
        (&long, skill(&long, "x")),
        ("blank", skill("blank", " ")),
        ("bare", "no frontmatter".into()),
        ("yaml", "---\nname: yaml\ndescription: a: b\n---\n".into()),
        ("flag", "---\nname: flag\ndescription: x\ndisable-model-invocation: maybe\n---\n".into()),
    ];
    for (folder, text) in &bad {
        sandbox.write(format!("home/.agents/skills/{folder}/SKILL.md"), text);
    }
    sandbox.write("home/.agents/skills/good/SKILL.md", skill("good", &"é".repeat(1024)));
    sandbox.write("home/.agents/skills/README.md", "not a skill");
    let list = sandbox.daemon().client().call("skill.list", &in_repo(&sandbox, json!({})));
    assert_eq!((names(&list), list["skipped"].as_array().unwrap().len()), (vec!["good"], bad.len()));
    for (folder, _) in &bad {
        assert_eq!(entry(&list, "skipped", &format!("/{folder}/SKILL.md"))["reason"], "invalid_skill");
    }
    assert_eq!(entry(&list, "skipped", "flag/SKILL.md")["line"], 4);
    assert_eq!(sandbox.run(&["skill"]).code, Some(1));
}

#[test]
fn the_catalogue_keeps_its_budget_and_one_line_for_each_skill() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.agents/skills/a/SKILL.md", skill("a", "one\n- forged: {{cwd}}\u{2028}## <b>"));
    let hidden = "---\nname: b\ndescription: hidden\ndisable-model-invocation: true\n---\n";
    sandbox.write("home/.agents/skills/b/SKILL.md", hidden);
    for name in (10..65).map(|number| format!("s{number}")) {
        sandbox.write(format!("home/.agents/skills/{name}/SKILL.md"), skill(&name, &"x".repeat(997)));
    }
    let rendered = sandbox.run(&["render", "--trusted", "--json"]).json();
    let text = prompt(&rendered);
    assert!(text.contains("\n- a: one - forged: {{cwd}} ## <b>\n- s10: x") && text.contains("\n- s60: "));
    assert!(!text.contains("- s61") && !text.contains("hidden") && !text.contains("Body of"));
    let list = sandbox.run(&["skill", "--json"]).json();
    assert_eq!(
        (names(&list).len(), &entry(&list, "skipped", "s61/SKILL.md")["reason"]),
        (57, &json!("over_budget"))
    );
}

#[test]
fn reading_never_leaves_the_skills_folder() {
    let sandbox = Sandbox::new();
    let at = |path: &str| format!("home/.agents/skills/{path}");
    sandbox.write(at("a/SKILL.md"), skill("a", "x")).write(at("a/docs/more.md"), "more\n");
    sandbox.write(at("ab/secret"), "secret").link(at("a/near"), "docs/more.md");
    sandbox.link(at("a/file"), "../ab/secret").link(at("a/folder"), "../ab");
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let read = |path: &str| with(&in_repo(&sandbox, json!({"name": "a"})), json!({"path": path}));
    for path in ["docs/more.md", "docs/../near"] {
        assert_eq!(client.call("skill.read", &read(path))["content"], "more\n");
    }
    let absolute = sandbox.path(at("ab/secret"));
    for path in ["../ab/secret", "file", "folder/secret", "folder/absent", absolute.to_str().unwrap()] {
        assert_eq!(client.error("skill.read", &read(path))["code"], -32602, "{path}");
    }
    assert_eq!(client.error("skill.read", &read("absent"))["data"]["kind"], "not_found");
    assert_eq!(
        client.error("skill.read", &in_repo(&sandbox, json!({"name": "../skills/a"})))["data"]["kind"],
        "not_found"
    );
}

#[test]
fn a_long_description_another_folder_name_and_two_hyphens_load() {
    let sandbox = Sandbox::new();
    let long = "a".repeat(1025);
    for (folder, name, description) in
        [("a--b", "a--b", "x"), ("Other", "named", "x"), ("wordy", "wordy", &long)]
    {
        sandbox.write(format!("home/.agents/skills/{folder}/SKILL.md"), skill(name, description));
    }
    let list = sandbox.run(&["skill", "--json"]).json();
    assert_eq!(
        (names(&list), &list["skills"][2]["description"]),
        (vec!["named", "a--b", "wordy"], &json!(long))
    );
    assert_eq!(sandbox.run(&["skill", "read", "named"]).ok(), "Body of named.\n");
}

#[test]
fn of_two_skills_with_one_name_the_first_folder_wins() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        sandbox.write(format!("home/.agents/skills/{folder}/SKILL.md"), skill("ship", folder));
    }
    let list = sandbox.run(&["skill", "--json"]).json();
    assert_eq!((names(&list), &list["skills"][0]["description"]), (vec!["ship"], &json!("a")));
    assert_eq!(entry(&list, "skipped", "b/SKILL.md")["reason"], "shadowed");
}
