//! Whether a tool call is allowed, denied or needs confirming. The first rule that applies decides.

mod bounds;
mod patterns;
mod removal;
mod shell;
mod word;

use std::path::Path;

use instructd_proto::wire::profile::{Decision, Permission, PermissionParams, PermissionRule, RuleKind};
use instructd_proto::wire::{AbsPath, Result, limits};
use path_clean::PathClean;

use super::built_in::{self, TERMINAL};
use super::settings::{self, Pattern, Set, Settings, ToolRules};
use crate::Host;
use crate::environment::Environment;
use crate::view::View;
use patterns::Patterns;
use shell::{Flaw, Script};

pub fn check(view: &View, host: &Host, params: PermissionParams) -> Result<Permission> {
    let path = settings::path(&Environment::new(&params.env, host));
    let tool = built_in::canonical(&params.tool);
    let mut permission = *judge(view, path.as_deref(), tool, &params.inputs).unwrap_or_else(|denial| denial);
    if permission.rule.line.is_some() || permission.rule.kind == RuleKind::InvalidSettings {
        permission.rule.path = path.map(AbsPath::assert);
    }
    Ok(permission)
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

fn by_pattern(mut verdict: Verdict, pattern: &Pattern) -> Verdict {
    (verdict.rule.pattern, verdict.rule.line) = (Some(pattern.text.clone()), Some(pattern.line));
    verdict
}

fn on_input(mut verdict: Verdict, input: &str) -> Verdict {
    verdict.rule.input = Some(input.into());
    verdict
}

fn judge(view: &View, path: Option<&Path>, tool: &str, inputs: &[String]) -> Result<Verdict, Verdict> {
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
    let settings = Settings::load(view, path).map_err(|problem| {
        let mut denial = deny(RuleKind::InvalidSettings, problem.message);
        denial.rule.line = problem.line;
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
    if !built_in::takes_paths(tool) {
        return Ok(as_given);
    }
    let collapsed: Vec<String> = inputs.iter().map(|path| collapse(path)).collect();
    let as_collapsed = patterns.decide(&collapsed, true, default)?;
    Ok(if as_collapsed.decision > as_given.decision { as_collapsed } else { as_given })
}

fn default(rules: &ToolRules, settings: &Settings) -> Verdict {
    let set = |set: &Set<Decision>, kind: RuleKind, message: &str| {
        let mut verdict = verdict(set.value, kind, message);
        verdict.rule.line = Some(set.line);
        verdict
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
