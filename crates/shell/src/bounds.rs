//! Keeps from the shell parser what it could not finish: it recurses, and it backtracks.

use brush_parser::Token;
use instructd_proto::limits;

/// Enough for `limits::SHELL_CONSTRUCTS` levels in a build without optimisation. Only what is used is mapped.
pub const STACK_BYTES: usize = 256 << 20;

/// The tokenizer recurses once for each substitution within another.
pub fn can_tokenize(command: &str) -> bool {
    let openers = ["$(", "${", "$["].iter().map(|opener| command.matches(opener).count());
    openers.sum::<usize>() <= limits::SHELL_CONSTRUCTS
}

/// The parser recurses for each compound command, and may try what stands in parentheses or a `case`
/// twice. Where the tokens alone leave doubt, this takes a construct to be open.
pub fn can_parse(tokens: &[Token]) -> bool {
    let text = |at: usize| tokens.get(at).map_or("", Token::to_str);
    let (mut open, mut constructs, mut work) = (Vec::new(), 0, 0usize);
    for at in 0..tokens.len() {
        let starts_command = at > 0 && matches!(text(at - 1), "\n" | ";" | ";;" | ";&" | ";;&" | "&");
        match text(at) {
            "(" => open.push("("),
            "case" if matches!(text(at + 2), "in" | "\n") => open.push("case"),
            ")" => drop(open.pop_if(|opener| *opener == "(")),
            "esac" if starts_command && !matches!(text(at + 1), ")" | "|") => {
                open.pop_if(|opener| *opener == "case");
            }
            "{" | "!" | "if" | "for" | "while" | "until" | "coproc" => constructs += 1,
            _ => {}
        }
        let is_here_document = at > 1 && matches!(text(at - 2), "<<" | "<<-");
        let cost = if is_here_document { 1 } else { subscript_cost(text(at)) };
        work = work.saturating_add(cost.saturating_mul(2usize.saturating_pow(open.len() as u32)));
        if work > limits::SHELL_WORK || constructs > limits::SHELL_CONSTRUCTS {
            return false;
        }
    }
    true
}

/// The parser looks into one kind of word, `NAME[…`, and backtracks there too: twice for a bracket,
/// and once for each form of `${…}`.
fn subscript_cost(word: &str) -> usize {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let Some((_, rest)) = word.split_once('[').filter(|(name, _)| is_name(name)) else { return 1 };
    if !rest.split(']').next().unwrap_or(rest).contains(['[', '(', '$', '`', '"', '\'', '\\']) {
        return 1;
    }
    let doublings = rest.matches(['[', '(', '$']).count() + 4 * rest.matches("${").count();
    rest.len().saturating_mul(2usize.saturating_pow(doublings as u32))
}
