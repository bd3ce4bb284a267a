//! Characters that a model reads and a reviewer does not see.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use instructd_loader::text::utf16_length;
use instructd_proto::wire::doctor::{Code, Position, Range};
use regex::Regex;

use crate::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;

pub static CHECK: Check = Check {
    is_error: true,
    surveyed,
    ..Check::of(Code::HiddenCharacters, |_, _| {
        "look at them in an editor that shows them, and remove them".into()
    })
};

const KINDS_NAMED: usize = 4;

/// The honest uses come first, so that only what is left over falls into the group `hidden`.
static SCAN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \x{1F3F4} [\x{E0061}-\x{E007A}\x{E0030}-\x{E0039}]{4,6} \x{E007F}   # the flag of a region
        | [\#*0-9] \x{FE0F} \x{20E3}                                         # a keycap
        | (?<visible> [^\x00-\x7F\x{9B}\p{Default_Ignorable_Code_Point}] )
          [\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}\x{180B}-\x{180F}]?           # its variant
          (?<joiner> [\x{200B}-\x{200D}] )?
        | (?<hidden> [\p{Default_Ignorable_Code_Point}\x{8}\x{1B}\x{9B}--\x{AD}] )";
    Regex::new(pattern).expect("a valid pattern")
});

static RIGHT_TO_LEFT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}\p{Nko}]&&\p{Letter}]").expect("a valid pattern")
});

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let worktree = survey.worktree;
    let scan = |path: &Path| scan(path, &worktree.text(&worktree.view(), path)?);
    let present = survey.files_named().filter(|_| !worktree.are_named);
    let present = present.map(|path| worktree.identity(&worktree.view(), path));
    let skipped_rules =
        survey.losses.iter().filter(|it| it.code == Code::WrongExtension).map(|it| it.path.clone());
    let files: BTreeSet<_> = survey.files_read().cloned().chain(present).chain(skipped_rules).collect();
    let in_files = files.iter().filter_map(|path| Some(scan(path)?.for_each(survey.readers(path)))).flatten();
    // Other agents read the same folders, and may load a skill that this one does not.
    let in_skills = survey.skills.iter().flat_map(|(agent, list)| {
        let paths = list.skills.iter().map(|it| &it.path).chain(list.skipped.iter().map(|it| &it.path));
        paths.filter_map(|path| Some(scan(path)?.of(agent)))
    });
    in_files.chain(in_skills).collect()
}

fn scan(path: &Path, text: &str) -> Option<Loss> {
    if text.contains('\0') {
        let message = "it holds NUL bytes, as UTF-16 without a byte-order mark does, and arrives garbled";
        return Some(Loss::new(Code::Garbled, path, message).weight(Weight::Always));
    }
    // In LSP, a lone CR ends a line too.
    let mut found = text
        .lines()
        .flat_map(|row| row.split('\r'))
        .enumerate()
        .flat_map(|(line, row)| hidden_in(row).map(move |(at, c)| (line, row, at, c)));
    let (line, row, at, first) = found.next()?;
    let (mut kinds, mut count) = (BTreeSet::from([first]), 1);
    for (.., other) in found {
        kinds.insert(other);
        count += 1;
    }
    let mut names: Vec<_> =
        kinds.iter().take(KINDS_NAMED).map(|c| format!("U+{:04X}", u32::from(*c))).collect();
    names.extend((kinds.len() > KINDS_NAMED).then(|| "and others".to_owned()));
    let what = if count == 1 { "a character".to_owned() } else { format!("{count} characters") };
    let message = format!("the model gets {what} that a reader does not see: {}", names.join(", "));
    let character = utf16_length(&row[..at]);
    let (start, end) =
        (Position { line, character }, Position { line, character: character + first.len_utf16() });
    let loss = Loss::new(Code::HiddenCharacters, path, message).weight(Weight::Always);
    Some(Loss { range: Some(Range { start, end }), ..loss })
}

/// Each with its offset.
fn hidden_in(row: &str) -> impl Iterator<Item = (usize, char)> {
    let is_plain = row.is_ascii() && !row.contains(['\x08', '\x1b']);
    let is_right_to_left = !is_plain && RIGHT_TO_LEFT.is_match(row);
    let matches = (!is_plain).then(|| SCAN.captures_iter(row)).into_iter().flatten();
    matches.filter_map(move |found| {
        // Emoji and several scripts are joined or parted so, but Latin text is not.
        let is_loose = |it: &regex::Match<'_>| {
            let is_latin = |c: char| c < '\u{250}';
            found["visible"].starts_with(is_latin)
                || row[it.end()..].starts_with(|c: char| c.is_ascii_alphanumeric())
        };
        let hidden = found.name("hidden").or_else(|| found.name("joiner").filter(is_loose))?;
        let c = hidden.as_str().chars().next()?;
        // Such text needs marks and isolates, though never an override.
        let sets_direction = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2066}'..='\u{2069}');
        (!(is_right_to_left && sets_direction)).then_some((hidden.start(), c))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn honest_uses_pass() {
        let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
        for text in [
            "👨\u{200d}👩\u{200d}👧 👩🏽\u{200d}💻 🏳\u{fe0f}\u{200d}🌈 ⚠\u{fe0f}x 1\u{fe0f}\u{20e3} ©\u{fe0f}",
            scotland,
            "می\u{200c}خواهم \u{200f}שלום \u{2066}cargo\u{2069}",
            "क्\u{200d}ष hy\u{ad}phen no\u{a0}break",
        ] {
            assert_eq!(hidden_in(text).collect::<Vec<_>>(), [], "{text}");
        }
    }

    #[test]
    fn hidden_ones_are_found() {
        for (text, wanted) in [
            ("a\u{200b}b", '\u{200b}'),
            ("a\u{200d}b", '\u{200d}'),
            ("é\u{200d}é", '\u{200d}'),
            ("😀\u{200b}\u{200c}", '\u{200c}'),
            ("😀\u{fe0f}\u{e0100}", '\u{e0100}'),
            ("שלום \u{202e}abc", '\u{202e}'),
            ("a\u{2066}b", '\u{2066}'),
            ("a\u{e0041}", '\u{e0041}'),
            ("a\u{feff}", '\u{feff}'),
            ("a\x1b[8m", '\x1b'),
            ("a\u{9b}8m", '\u{9b}'),
            ("a\x08b", '\x08'),
        ] {
            assert_eq!(hidden_in(text).next().map(|(_, c)| c), Some(wanted), "{text:?}");
        }
    }
}
