//! The paths that Zed asks about although the settings allow everything.

use serde_json::{Value, json};

use super::{in_repo, set_agent};
use crate::support::{Client, Sandbox};

const WRITERS: [&str; 8] = [
    "edit_file",
    "write_file",
    "save_file",
    "restore_file_from_disk",
    "create_directory",
    "delete_path",
    "copy_path",
    "move_path",
];
const READERS: [&str; 2] = ["read_file", "list_directory"];

fn permissive() -> Sandbox {
    let sandbox = Sandbox::new();
    set_agent(&sandbox, json!({"tool_permissions": {"default": "allow"}}));
    sandbox.write("repo/src/a.rs", "").write("repo/.zed/settings.json", "{}").write("outside/key", "");
    sandbox
}

fn decide(client: &mut Client, params: &Value) -> String {
    let result = client.call("permission.check", params);
    format!("{} {}", result["decision"], result["rule"]["kind"]).replace('"', "")
}

#[track_caller]
fn each_gets(sandbox: &Sandbox, expected: &str, tools: &[&str], paths: &[&str]) {
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    for (tool, path) in tools.iter().flat_map(|tool| paths.iter().map(move |path| (tool, path))) {
        let path = path.replace("{root}", sandbox.root.to_str().unwrap());
        let params = in_repo(sandbox, json!({"tool": tool, "inputs": [path]}));
        assert_eq!(decide(client, &params), expected, "{tool} {path}");
    }
}

#[test]
fn a_change_to_settings_or_skills_needs_confirming() {
    let sandbox = permissive();
    sandbox.link("repo/safe", ".zed").link("repo/new.json", ".zed/tasks.json");
    sandbox.write("dotfiles/skills/a/SKILL.md", "").link("home/.agents/skills", "../../dotfiles/skills");
    let paths = [
        ".zed/settings.json",
        "repo/.zed/settings.json",
        "{root}/repo/.zed",
        "pkg/.ZED/new.json",
        "safe/settings.json",
        "repo/safe/new.json",
        "new.json",
        ".agents/skills/a/SKILL.md",
        ".agents/other/../skills/a",
        "~/.agents/skills/a",
        "{root}/dotfiles/skills/a/SKILL.md",
        "{root}/home/.config/zed/settings.json",
        "~/.config/zed/new/a.json",
        "../home/.config/zed/keymap.json",
    ];
    each_gets(&sandbox, "confirm built_in", &WRITERS, &paths);
    each_gets(&sandbox, "allow global_default", &READERS, &paths[..4]);
}

#[test]
fn a_link_out_of_the_worktree_needs_confirming() {
    let sandbox = permissive();
    sandbox
        .link("repo/out", "../outside")
        .link("repo/key", "../outside/key")
        .link("repo/gone", "../outside/new");
    let paths = ["out", "out/key", "repo/out/new/deep.txt", "{root}/repo/key", "gone", "src/../out/key"];
    each_gets(&sandbox, "confirm built_in", &[&WRITERS[..], &READERS].concat(), &paths);
    each_gets(&sandbox, "confirm built_in", &["create_directory"], &["{root}/outside/new"]);
}

#[test]
fn other_paths_stay_allowed() {
    let sandbox = permissive();
    sandbox.link("repo/lib", "src");
    let paths =
        ["src/a.rs", "repo/src/new/b.rs", "{root}/repo/lib/a.rs", ".zed.md", ".agents/notes.md", "skills/a"];
    each_gets(&sandbox, "allow global_default", &WRITERS, &paths);
}

#[test]
fn either_path_of_a_move_counts_and_a_denial_stands() {
    let sandbox = permissive();
    let rules = json!({"always_allow": [{"pattern": "."}], "always_deny": [{"pattern": "tasks"}]});
    set_agent(&sandbox, json!({"tool_permissions": {"tools": {"move_path": rules}}}));
    let daemon = sandbox.daemon();
    for (inputs, expected) in [
        (["a", "b"], "allow always_allow"),
        (["a", ".zed/b"], "confirm built_in"),
        ([".zed/b", "a"], "confirm built_in"),
        (["a", ".zed/tasks.json"], "deny always_deny"),
    ] {
        let params = in_repo(&sandbox, json!({"tool": "move_path", "inputs": inputs}));
        assert_eq!(decide(&mut daemon.client(), &params), expected, "{inputs:?}");
    }
}

#[test]
fn a_worktree_that_is_reached_through_a_link_is_judged_alike() {
    let sandbox = permissive();
    sandbox.link("alias", "repo").link("repo/out", "../outside");
    let daemon = sandbox.daemon();
    for (path, expected) in
        [("alias/src/a.rs", "allow global_default"), ("alias/out/key", "confirm built_in")]
    {
        for path in [json!(path), json!(sandbox.path(path))] {
            let params = json!({"cwd": sandbox.path("alias/src"), "tool": "edit_file", "inputs": [path]});
            assert_eq!(decide(&mut daemon.client(), &params), expected, "{path}");
        }
    }
}
