//! Zed's own profiles, and what it requires of its own tools.

use instructd_proto::wire::profile::Profile;

pub const DEFAULT: &str = "write";
pub const MINIMAL: &str = "minimal";
pub const TERMINAL: &str = "terminal";

const READING: [&str; 14] = [
    "create_thread",
    "diagnostics",
    "fetch",
    "find_path",
    "find_references",
    "get_code_actions",
    "go_to_definition",
    "grep",
    "list_agents_and_models",
    "list_directory",
    "read_file",
    "search_web",
    "skill",
    "spawn_agent",
];
const WRITING: [&str; 9] = [
    "apply_code_action",
    "copy_path",
    "create_directory",
    "delete_path",
    "edit_file",
    "move_path",
    "rename_symbol",
    TERMINAL,
    "write_file",
];

pub fn profiles() -> [Profile; 3] {
    let with = |id: &str, name: &str, tools: &[&str]| Profile {
        tools: tools
            .iter()
            .map(|tool| (tool.to_string(), true))
            .chain([("ask_user".into(), false)])
            .collect(),
        ..empty(id, name)
    };
    let write = with(DEFAULT, "Write", &[&READING[..], &WRITING].concat());
    [Profile { enable_all_context_servers: true, ..write }, with("ask", "Ask", &READING), minimal()]
}

pub fn minimal() -> Profile {
    empty(MINIMAL, "Minimal")
}

fn empty(id: &str, name: &str) -> Profile {
    Profile { id: id.into(), name: name.into(), built_in: true, ..Profile::default() }
}

/// The name by which the settings know a tool.
pub fn canonical(tool: &str) -> &str {
    if tool == "sandboxed_terminal" { TERMINAL } else { tool }
}

pub fn needs_trust(tool: &str) -> bool {
    matches!(tool, "fetch" | TERMINAL)
}

/// The one provider that supports the tool, if not all do.
pub fn sole_provider(tool: &str) -> Option<&'static str> {
    (tool == "search_web").then_some("zed.dev")
}

pub fn feature_flag(tool: &str) -> Option<&'static str> {
    match tool {
        "rename_symbol" => Some("rename-tool"),
        "apply_code_action" | "find_references" | "get_code_actions" | "go_to_definition" => Some("lsp-tool"),
        "create_thread" | "list_agents_and_models" => Some("create-thread-tool"),
        _ => None,
    }
}

/// Whether the tool's inputs are paths.
pub fn takes_paths(tool: &str) -> bool {
    writes_paths(tool) || matches!(tool, "list_directory" | "read_file")
}

pub fn writes_paths(tool: &str) -> bool {
    matches!(
        tool,
        "copy_path"
            | "create_directory"
            | "delete_path"
            | "edit_file"
            | "move_path"
            | "restore_file_from_disk"
            | "save_file"
            | "write_file"
    )
}
