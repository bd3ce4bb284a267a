//! `permission`.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use instructd_loader::Host;
use instructd_proto::wire::profile::{Decision, PermissionParams, RuleKind};
use instructd_vfs::View;
use instructd_zed::permissions;

use super::place;
use crate::args;
use crate::terminal::{self, BAD, DIM, GOOD, Plain, WARN};

#[derive(Args)]
pub struct Permission {
    /// Such as terminal, edit_file, fetch or mcp:SERVER:TOOL
    tool: String,
    /// The command in quotes, the URL, or each path. Nothing is run
    #[arg(value_name = "INPUT", default_value = "", hide_default_value = true)]
    inputs: Vec<String>,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

impl Permission {
    /// Returns whether the settings are sound, whatever the decision.
    pub fn run(self, host: &Host) -> Result<bool> {
        let params = PermissionParams {
            cwd: args::folder(None)?,
            env: args::usual_env(),
            tool: self.tool,
            inputs: self.inputs,
        };
        let permission = permissions::check(&View::default(), host, params)?;
        let rule = &permission.rule;
        if self.json {
            terminal::print_json(&permission)?;
        } else {
            let (style, decision) = match permission.decision {
                Decision::Allow => (GOOD, "allow"),
                Decision::Confirm => (WARN, "confirm"),
                Decision::Deny => (BAD, "deny"),
            };
            let mut out = terminal::stdout();
            writeln!(out, "{style}{decision}{style:#}: {}", Plain::line(&rule.message))?;
            let set_in = rule.path.as_ref().map(|path| place(host, path, rule.line));
            for (label, value) in [("input", &rule.input), ("pattern", &rule.pattern), ("set in", &set_in)] {
                if let Some(value) = value {
                    writeln!(out, "  {DIM}{label:7}{DIM:#}  {}", Plain::line(value))?;
                }
            }
        }
        Ok(!matches!(rule.kind, RuleKind::InvalidSettings | RuleKind::InvalidPattern))
    }
}
