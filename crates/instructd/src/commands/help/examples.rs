//! The jobs by which `--help` groups the commands, and the examples of each command.

pub struct Job {
    pub title: &'static str,
    pub commands: &'static [&'static str],
}

/// Each command of these has a line on the first page.
pub static MAIN_JOBS: &[Job] = &[
    Job { title: "Everyday commands", commands: &["tidy", "connect", "sync", "doctor", "explain"] },
    Job { title: "A closer look", commands: &["resolve", "render", "skill", "watch", "hook", "trust"] },
];

/// Each of these has one line for all its commands.
pub static OTHER_JOBS: &[Job] = &[
    Job { title: "Checkpoints", commands: &["checkpoint", "diff", "rewind"] },
    Job { title: "Zed's tools", commands: &["profile", "permission", "migrate"] },
    Job { title: "Plumbing", commands: &["status", "service", "serve", "lsp", "mcp", "completions", "man"] },
];

/// Each command line with its purpose. A command shows the first few that begin with its name.
pub static EXAMPLES: &[(&str, &str)] = &[
    ("instructd", "See how the instructions of this repository stand"),
    ("instructd explain src/main.rs", "See which instructions each agent has when it reads a file"),
    ("instructd connect", "See what would be set up, and say yes or no"),
    ("instructd connect --diff", "Also see the lines that would change in each file"),
    ("instructd connect --yes", "Set it up without a question, as in a script"),
    ("instructd connect --share-personal", "Also give all your agents your personal files"),
    ("instructd connect --remove", "Undo it"),
    ("instructd explain CLAUDE.md", "Find out why an agent ignores a file"),
    ("instructd explain --cost", "See what each agent's instructions cost, in tokens"),
    ("instructd explain --since main", "See what each agent gains and loses on this branch"),
    ("instructd doctor", "List the problems in this repository"),
    ("instructd doctor --fix --write", "Apply the fixes that lose no text"),
    (
        "instructd doctor --portable --sarif > doctor.sarif",
        "Check in CI, with the same findings on every machine",
    ),
    ("instructd resolve --dialect claude", "List what Claude Code loads if it starts here"),
    (
        "instructd resolve --dialect gemini --read web/app.ts",
        "List what Gemini CLI has after it reads a file",
    ),
    ("instructd render --dialect universal", "Print the instructions of all agents as one text"),
    ("instructd watch --dialect codex", "Follow what Codex loads while you edit"),
    ("instructd skill list --dialect claude", "List the skills that Claude Code finds here"),
    ("instructd skill read deploy --dialect claude", "Print the one named deploy"),
    ("instructd tidy --diff", "See what would move where"),
    ("instructd tidy --write", "Move it"),
    ("instructd tidy --prefer AGENTS.md --write", "Keep that file's version where two files differ"),
    ("instructd sync --diff", "See what would be written"),
    ("instructd sync --write", "Write it"),
    ("instructd sync --check", "Fail in CI if the written files are out of date"),
    ("instructd trust", "Trust this worktree"),
    ("instructd trust --revoke ~/src/shop", "Take the trust in a folder back"),
    ("instructd hook install", "Add the hook for each agent on this machine"),
    ("instructd hook status", "Check that the hooks run"),
    ("instructd hook preview codex src/main.rs", "See what Codex would be given after it reads a file"),
    ("instructd hook install claude --checkpoints", "Also take a checkpoint for each prompt in Claude Code"),
    ("instructd hook uninstall codex", "Remove the hook for Codex"),
    ("instructd hook off", "Stop the hooks in this worktree"),
    ("instructd hook on", "Let them run in this worktree again"),
    ("instructd checkpoint -m 'before the refactoring'", "Record the files as they are now"),
    ("instructd checkpoint list", "List the checkpoints of this worktree"),
    ("instructd checkpoint create ~/src/shop", "Record the files of another worktree"),
    ("instructd diff latest", "See what has changed since the last checkpoint"),
    ("instructd diff branch --stat", "Count the changes since the start of the branch"),
    ("instructd rewind latest --dry-run", "See what going back to the last checkpoint would change"),
    ("instructd rewind latest", "Go back to it"),
    ("instructd profile list", "Compare the profiles"),
    ("instructd profile show ask", "See which tools the model has in the profile ask"),
    ("instructd profile create 'Code review' --fork ask", "Add a profile that starts as a copy of ask"),
    ("instructd profile update code-review --disable fetch", "Turn a tool off in a profile"),
    ("instructd profile delete code-review", "Remove a profile"),
    (
        "instructd permission terminal 'git push --force'",
        "See whether Zed would allow a command, without running it",
    ),
    ("instructd migrate zed-rules", "See where the rules in Zed's library would go"),
    ("instructd migrate zed-rules --write", "Move them there"),
    ("instructd status", "See whether the daemon runs"),
    ("instructd service install --dry-run", "See which files and commands the service needs"),
    ("instructd service uninstall", "Stop the service and remove its files"),
    ("instructd serve --log debug", "Run the daemon in this terminal, with a detailed log"),
    ("instructd lsp --dialect claude,codex", "Have an editor check for two agents only"),
    ("instructd mcp --for zed", "Serve the instructions that Zed does not load by itself"),
    ("instructd mcp ~/src/shop", "Serve all the instructions of one project"),
    (
        "instructd completions zsh > ~/.zfunc/_instructd",
        "Install the completions for zsh, if ~/.zfunc is on your fpath",
    ),
    ("instructd man ~/.local/share/man/man1", "Install the man pages"),
];
