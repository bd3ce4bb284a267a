//! What `resolve`, `explain` and `doctor` print for one repository with many kinds of trouble.
//!
//! After a change that is meant, `INSTA_UPDATE=always cargo test snapshots` rewrites `snapshots/`.

use crate::support::Sandbox;

const TEAM: &str = "claude,codex,gemini,opencode,copilot,cursor,zed";

const FILES: [(&str, &str); 17] = [
    ("AGENTS.md", "# Shop\nUse tabs.\nRun `make test`.\nAsk before a release.\n@docs/style.md\n"),
    ("CLAUDE.md", "# Shop\nUse tabs.\nRun `make test`.\nNever push.\n@docs/gone.md\n"),
    ("GEMINI.md", "Install @types/node first.\n"),
    (".cursorrules", "Prefer small commits.\n"),
    (".claude/rules/sql.md", "---\npaths: \"**/*.sql\"\n---\nName each constraint.\n"),
    (".claude/settings.json", "{\"claudeMd\": \"Be brief.\"}\n"),
    (".cursor/rules/always.mdc", "---\nalwaysApply: true\n---\nWrite\u{200b} plainly.\n"),
    (".cursor/rules/release.mdc", "---\ndescription: How to release\n---\nTag first.\n"),
    (".cursor/rules/notes.md", "Keep notes.\n"),
    (".github/instructions/ts.instructions.md", "---\napplyTo: \"web/**/*.ts\"\n---\nNo `any`.\n"),
    ("opencode.json", "{\"instructions\": [\"docs/style.md\", \"docs/missing.md\"]}\n"),
    ("docs/style.md", "Lines have at most 100 columns.\n"),
    ("api/AGENTS.md", "Version each route.\n"),
    ("api/.rules", "Log each call.\n"),
    ("web/Agents.md", "Use the design tokens.\n"),
    ("web/src/app.ts", "export {};\n"),
    ("web/.codex/AGENTS.md", "Build with make.\n"),
];

fn printed(args: &[&str]) -> String {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    for (path, text) in FILES {
        sandbox.write(format!("repo/{path}"), text);
    }
    sandbox.link("repo/api/CLAUDE.md", "missing.md").write("home/.codex/AGENTS.md", "Be kind.\n");
    let ran = sandbox.run(args);
    let text = format!("{}{}exit {:?}", ran.stdout, ran.stderr, ran.code);
    // These two are sent the whole path of an import that fails, so the sandbox's random name moves their totals.
    let totals = regex::Regex::new(r"\b(gemini|copilot) ~\d+").unwrap();
    totals.replace_all(&text, "$1 ~N").replace(sandbox.root.to_str().unwrap(), "")
}

macro_rules! snapshots {
    ($($name:ident: $($arg:expr),+;)*) => {
        $(
            #[test]
            fn $name() {
                insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
                    insta::assert_snapshot!(stringify!($name), printed(&[$($arg),+]));
                });
            }
        )*
    };
}

snapshots! {
    resolve_zed: "resolve";
    resolve_claude: "resolve", "-d", "claude", "--read", "api/schema.sql";
    resolve_codex: "resolve", "-d", "codex", "api";
    resolve_gemini: "resolve", "-d", "gemini";
    resolve_opencode: "resolve", "-d", "opencode";
    resolve_copilot: "resolve", "-d", "copilot", "--read", "web/src/app.ts";
    resolve_cursor: "resolve", "-d", "cursor";
    resolve_universal: "resolve", "-d", "universal", "--read", "api/schema.sql";
    explain_folder: "explain", "-d", TEAM;
    explain_source_file: "explain", "-d", TEAM, "web/src/app.ts";
    explain_instruction_file: "explain", "-d", TEAM, "AGENTS.md";
    doctor: "doctor";
    doctor_for_a_team: "doctor", "-d", TEAM;
    doctor_fix: "doctor", "-d", TEAM, "--fix";
}
