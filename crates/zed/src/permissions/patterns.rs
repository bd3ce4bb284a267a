//! Tries a tool's patterns on its inputs, in bounded time.

use std::time::Instant;

use instructd_proto::limits;
use instructd_proto::wire::profile::{Decision, RuleKind};
use regex::{Regex, RegexBuilder};

use super::{Verdict, by_pattern, deny, on_input, verdict};
use crate::node::Set;
use crate::settings::{Pattern, ToolRules};

/// The `regex` crate's default, and so Zed's.
const COMPILED_BYTES: usize = 10 << 20;

pub struct Patterns<'a> {
    deny: Vec<(&'a Set<Pattern>, Regex)>,
    confirm: Vec<(&'a Set<Pattern>, Regex)>,
    allow: Vec<(&'a Set<Pattern>, Regex)>,
    deadline: Instant,
}

impl<'a> Patterns<'a> {
    /// Compiles every pattern, for inputs of this size. One that fails denies the call.
    pub fn check(rules: &'a ToolRules, input_bytes: usize) -> Result<Self, Verdict> {
        let deadline = Instant::now() + limits::PERMISSION_TIME;
        // A search cannot be interrupted, and at worst costs the pattern's size times the input's.
        let room = (limits::PATTERN_WORK / input_bytes.max(1) as u64).min(COMPILED_BYTES as u64) as usize;
        let one = |pattern: &'a Set<Pattern>| {
            in_time(deadline)?;
            Ok((pattern, compile(&pattern.value, room).map_err(|denial| by_pattern(denial, pattern))?))
        };
        let all = |list: &'a [Set<Pattern>]| list.iter().map(one).collect::<Result<Vec<_>, Verdict>>();
        Ok(Self {
            deny: all(&rules.deny)?,
            confirm: all(&rules.confirm)?,
            allow: all(&rules.allow)?,
            deadline,
        })
    }

    /// Any input denies or asks to confirm; only all together allow, and only if `may_allow`.
    pub fn decide(&self, inputs: &[String], may_allow: bool, default: Verdict) -> Result<Verdict, Verdict> {
        for (list, decision, kind, message) in [
            (&self.deny, Decision::Deny, RuleKind::AlwaysDeny, "a pattern in always_deny matches"),
            (
                &self.confirm,
                Decision::Confirm,
                RuleKind::AlwaysConfirm,
                "a pattern in always_confirm matches",
            ),
        ] {
            for input in inputs {
                if let Some(pattern) = self.first_match(list, input)? {
                    return Ok(on_input(by_pattern(verdict(decision, kind, message), pattern), input));
                }
            }
        }
        if !may_allow || self.allow.is_empty() {
            return Ok(default);
        }
        let mut first = None;
        for input in inputs {
            let Some(pattern) = self.first_match(&self.allow, input)? else {
                let mut default = on_input(default, input);
                default.rule.message.insert_str(0, "always_allow does not cover this input; ");
                return Ok(default);
            };
            first.get_or_insert((pattern, input));
        }
        let allowed = verdict(Decision::Allow, RuleKind::AlwaysAllow, "always_allow covers every input");
        Ok(first.map_or(default, |(pattern, input)| on_input(by_pattern(allowed, pattern), input)))
    }

    fn first_match(
        &self,
        list: &[(&'a Set<Pattern>, Regex)],
        input: &str,
    ) -> Result<Option<&'a Set<Pattern>>, Verdict> {
        for (pattern, regex) in list {
            in_time(self.deadline)?;
            if regex.is_match(input) {
                return Ok(Some(pattern));
            }
        }
        Ok(None)
    }
}

fn compile(pattern: &Pattern, room: usize) -> Result<Regex, Verdict> {
    let invalid =
        |cause: &str| deny(RuleKind::InvalidPattern, format!("a pattern of this tool is invalid: {cause}"));
    if pattern.text.is_empty() {
        return Err(invalid("it is empty"));
    } else if pattern.text.len() > limits::PATTERN_BYTES {
        return Err(invalid(&format!("it is longer than the limit of {} KiB", limits::PATTERN_BYTES >> 10)));
    }
    let regex =
        RegexBuilder::new(&pattern.text).case_insensitive(!pattern.case_sensitive).size_limit(room).build();
    regex.map_err(|error| match error {
        regex::Error::CompiledTooBig(_) if room < COMPILED_BYTES => {
            deny(RuleKind::Limit, "a pattern is too large to be tried on so long an input")
        }
        // The lines before the last draw the pattern.
        _ => invalid(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")),
    })
}

fn in_time(deadline: Instant) -> Result<(), Verdict> {
    if Instant::now() < deadline {
        return Ok(());
    }
    let seconds = limits::PERMISSION_TIME.as_secs();
    Err(deny(RuleKind::Limit, format!("the patterns take longer than the limit of {seconds} s")))
}
