//! Finds the `@words` of a context file as Gemini CLI and its forks do.

use std::ops::Range;
use std::path::Path;

use instructd_loader::inline::Word;
use instructd_loader::syntax::markdown::Import;
use instructd_proto::limits;

/// Finds the stretches of a text that hide imports, in order.
pub type FindCode = fn(&str) -> Vec<Range<usize>>;

/// The words that start with `@`, outside code. Past our limit on imports, the rest is not looked for.
pub fn words<'t>(importer: &'t Path, text: &'t str, code: FindCode) -> Vec<Word<'t>> {
    const SPACES: [char; 4] = [' ', '\t', '\n', '\r'];
    if !text.contains('@') {
        return Vec::new();
    }
    let mut code =
        instructd_loader::parsed::once("code", (text, code as usize), || code(text)).into_iter().peekable();
    let (mut line, mut counted) = (1, 0);
    let starts = text.match_indices('@').map(|(start, _)| start);
    let words =
        starts.filter(|&start| matches!(&text[..start], "" | "\u{feff}") || text[..start].ends_with(SPACES));
    let words = words.filter_map(|start| {
        while code.next_if(|span| span.end <= start).is_some() {}
        let target = text[start + 1..].split(SPACES).next()?;
        line += text[counted..start].matches('\n').count();
        counted = start;
        let is_code = code.peek().is_some_and(|span| span.contains(&start));
        (!is_code && target.len() <= limits::PATH_BYTES).then_some(Word { importer, target, line, start })
    });
    words.take(limits::IMPORTS + 1).collect()
}

/// What the agent would try to import from `text`.
pub fn find(text: &str, code: FindCode) -> Vec<Import> {
    words(Path::new(""), text, code).iter().map(Word::as_import).collect()
}

/// What the pattern ``(`+)[\s\S]*?\1`` matches, in linear time. It backtracks, so a run with no
/// equal partner opens with as many backticks as its own rest or a later run can close.
pub fn code_spans(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices('`') {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    let mut longest_after = vec![0; runs.len()];
    for index in (1..runs.len()).rev() {
        longest_after[index - 1] = longest_after[index].max(runs[index].len());
    }
    let mut spans = Vec::new();
    let mut index = 0;
    while let Some(run) = runs.get(index).cloned() {
        let width = (run.len() / 2).max(run.len().min(longest_after[index]));
        if width == 0 {
            index += 1;
            continue;
        }
        if 2 * width <= run.len() {
            runs[index].start += width;
        } else {
            index += 1 + runs[index + 1..].iter().take_while(|later| later.len() < width).count();
        }
        runs[index].start += width;
        spans.push(run.start..runs[index].start);
    }
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn by_backtracking(text: &str) -> Vec<Range<usize>> {
        let (mut spans, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let run = text[at..].bytes().take_while(|byte| *byte == b'`').count();
            let close =
                |width: usize| text[at + width..].find(&"`".repeat(width)).map(|gap| at + gap + 2 * width);
            let end = (1..=run).rev().find_map(close);
            spans.extend(end.map(|end| at..end));
            at = end.unwrap_or(at + 1);
        }
        spans
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn code_spans_are_those_of_the_pattern(text in "(`{1,5}|a){0,12}") {
            prop_assert_eq!(code_spans(&text), by_backtracking(&text));
        }
    }
}
