//! Whether a tool call is allowed, denied or needs confirming. The first rule that applies decides.

mod patterns;
mod protected;
mod removal;

use std::path::Path;

use instructd_loader::{Environment, Host};
use instructd_proto::wire::profile::{Decision, Permission, PermissionParams, PermissionRule, RuleKind};
use instructd_proto::wire::{AbsPath, Result, limits};
use instructd_shell::{Flaw, Script};
use instructd_vfs::View;
use path_clean::PathClean;

use super::built_in::{self, TERMINAL};
use super::settings::{Pattern, Settings, ToolRules};
use crate::node::{Origin, Set};
use patterns::Patterns;
use protected::Project;

pub use super::built_in::takes_paths;

pub fn check(view: &View, host: &Host, params: PermissionParams) -> Result<Permission> {
    let env = Environment::new(&params.env, host);
    let tool = built_in::canonical(&params.tool);
    let by_settings = judge(view, &env, tool, &params.inputs).unwrap_or_else(|denial| denial);
    if by_settings.decision != Decision::Allow || !takes_paths(tool) {
        return Ok(*by_settings);
    }
    Ok(*Project::at(view, host, &env, &params.cwd).objection(tool, &params.inputs).unwrap_or(by_settings))
}

/// A permission that is being put together. As an error, it is a denial that ends the judging.
type Verdict = Box<Permission>;

fn verdict(decision: Decision, kind: RuleKind, message: impl Into<String>) -> Verdict {
    let rule =
        PermissionRule { kind, message: message.into(), pattern: None, input: None, path: None, line: None };
    Box::new(Permission { decision, rule })
}

fn deny(kind: RuleKind, message: impl Into<String>) -> Verdict {
    verdict(Decision::Deny, kind, message)
}

fn set_in(mut verdict: Verdict, origin: &Origin) -> Verdict {
    (verdict.rule.path, verdict.rule.line) = (Some(AbsPath::assert(&*origin.path)), Some(origin.line));
    verdict
}

fn by_pattern(mut verdict: Verdict, pattern: &Set<Pattern>) -> Verdict {
    verdict.rule.pattern = Some(pattern.value.text.clone());
    set_in(verdict, &pattern.origin)
}

fn on_input(mut verdict: Verdict, input: &str) -> Verdict {
    verdict.rule.input = Some(input.into());
    verdict
}

fn judge(view: &View, env: &Environment<'_>, tool: &str, inputs: &[String]) -> Result<Verdict, Verdict> {
    let bytes = inputs.iter().map(|input| input.len() + 1).sum();
    if bytes > limits::PERMISSION_BYTES {
        let limit = limits::PERMISSION_BYTES >> 10;
        return Err(deny(RuleKind::Limit, format!("the inputs pass the limit of {limit} KiB")));
    }
    let script = (tool == TERMINAL).then(|| Script::read(inputs));
    if let Some(command) = script.as_ref().and_then(|script| removal::find(script, inputs)) {
        let message = "no setting allows rm of the root, home, current or parent folder";
        return Err(on_input(deny(RuleKind::BuiltIn, message), command));
    }
    let settings = Settings::load(view, env).map_err(|problem| {
        let mut denial = deny(RuleKind::InvalidSettings, problem.message);
        (denial.rule.path, denial.rule.line) = (Some(problem.path), problem.line);
        denial
    })?;
    let no_rules = ToolRules::default();
    let rules = settings.tool_rules.get(tool).unwrap_or(&no_rules);
    let patterns = Patterns::check(rules, bytes)?;
    let default = default(rules, &settings);

    if let Some(script) = script {
        return judge_script(&script, rules, &patterns, default);
    }
    let as_given = patterns.decide(inputs, true, default.clone())?;
    if !takes_paths(tool) {
        return Ok(as_given);
    }
    let collapsed: Vec<String> = inputs.iter().map(|path| collapse(path)).collect();
    let as_collapsed = patterns.decide(&collapsed, true, default)?;
    Ok(if as_collapsed.decision > as_given.decision { as_collapsed } else { as_given })
}

fn default(rules: &ToolRules, settings: &Settings) -> Verdict {
    let set = |set: &Set<Decision>, kind: RuleKind, message: &str| {
        set_in(verdict(set.value, kind, message), &set.origin)
    };
    match (&rules.default, &settings.default_decision) {
        (Some(own), _) => set(own, RuleKind::ToolDefault, "this is the tool's default"),
        (None, Some(global)) => set(global, RuleKind::GlobalDefault, "this is the default for all tools"),
        (None, None) => {
            verdict(Decision::Confirm, RuleKind::GlobalDefault, "no rule applies, and no default is set")
        }
    }
}

fn judge_script(
    script: &Script,
    rules: &ToolRules,
    patterns: &Patterns<'_>,
    default: Verdict,
) -> Result<Verdict, Verdict> {
    let allows_all = default.decision == Decision::Allow && rules.deny.is_empty() && rules.confirm.is_empty();
    if !allows_all {
        if let Some(word) = &script.substitution {
            let message = "patterns cannot tell what a variable or a substitution will yield";
            return Err(on_input(deny(RuleKind::Substitution, message), word));
        }
        if script.flaw == Some(Flaw::TooIntricate) {
            return Err(deny(RuleKind::Limit, "the command is too intricate to be judged"));
        }
    }
    let mut verdict = patterns.decide(&script.commands, script.flaw.is_none(), default)?;
    if script.flaw == Some(Flaw::Unparsable) {
        if verdict.decision == Decision::Allow && !allows_all {
            let message = "the command does not parse, so a deny or confirm pattern could miss a part of it";
            return Err(deny(RuleKind::Unparsable, message));
        }
        verdict.rule.message.push_str("; the command does not parse");
    }
    Ok(verdict)
}

/// Without `.` and `..`. The folder itself is the empty path, as in Zed.
fn collapse(path: &str) -> String {
    let clean = Path::new(path).clean();
    if clean == Path::new(".") { String::new() } else { clean.to_string_lossy().into_owned() }
}
