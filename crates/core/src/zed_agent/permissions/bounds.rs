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
        work = work.saturating_add(2usize.saturating_pow(open.len() as u32));
        if work > limits::SHELL_WORK || constructs > limits::SHELL_CONSTRUCTS {
            return false;
        }
    }
    true
}
