//! Copies of one text differ in their titles: `# CLAUDE.md` here, `# Agent guide` there.

/// Words for any reader.
const READERS: &str = "agent agents ai assistant assistants";
/// Words for the document itself.
const DOCUMENTS: &str = "configuration context conventions for guidance guide guideline guidelines \
    instruction instructions memory notes rules";
/// A title with one of these says something of the text below it.
const VERDICTS: &str = "allowed always avoid bad banned cannot deprecated don dont forbidden legacy \
    mistakes must never no not obsolete old only";

/// What a title may name, and still say nothing. Each is in lower case.
#[derive(Clone, Copy, Default)]
pub struct Names<'a> {
    pub files: &'a [String],
    pub agents: &'a [String],
}

/// The words of `text` in lower case, each with a space before and after it.
pub fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
}

impl Names<'_> {
    /// Whether `title` only names an instruction file, the file `own`, or an agent. "Claude API" does more.
    pub(crate) fn cover(&self, title: &str, own: &str) -> bool {
        let lower = title.to_lowercase();
        let names_a_file = lower.split(|c: char| c.is_whitespace() || "/:,()".contains(c)).any(|word| {
            !word.is_empty() && (word.eq_ignore_ascii_case(own) || self.files.iter().any(|it| it == word))
        });
        let all = words(title);
        let readers = self.agents.iter().map(String::as_str).chain(READERS.split(' '));
        let rest = readers.fold(all.clone(), |rest, name| rest.replace(&format!(" {name} "), " "));
        let has_one_of = |list: &str| list.split(' ').any(|word| rest.contains(&format!(" {word} ")));
        let names_an_agent = rest != all && (rest.trim().is_empty() || has_one_of(DOCUMENTS));
        (names_a_file || names_an_agent) && !has_one_of(VERDICTS)
    }
}
