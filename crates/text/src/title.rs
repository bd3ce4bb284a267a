//! Copies of one text differ in their titles: `# AGENTS.md` here, `# Agent guide` there.

/// Words for any reader.
const READERS: &str = "agent agents ai assistant assistants";
/// Words for the document itself.
const DOCUMENTS: &str = "configuration context conventions guidance guide guideline guidelines \
    instruction instructions memory notes rules";
/// A title with one of these says something of the text below it.
const VERDICTS: &str = "allowed always anti antipatterns archived avoid bad banned cannot denied deprecated \
    disallowed don dont donts forbidden ignore legacy mistakes must never no not obsolete old only outdated \
    permitted pitfalls prohibited retired superseded unsafe wrong";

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
    /// What counts of a title that names an instruction file, the file `own`, or an agent: mostly nothing.
    /// `None` for any other title, such as an agent's name followed by "API".
    pub(crate) fn rest_of(&self, title: &str, own: &str) -> Option<String> {
        let lower = title.to_lowercase();
        let is_a_file =
            |word: &&str| word.eq_ignore_ascii_case(own) || self.files.iter().any(|it| it == word);
        let pieces =
            lower.split(|c: char| c.is_whitespace() || "/:,()".contains(c)).filter(|it| !it.is_empty());
        let (files, others): (Vec<_>, Vec<_>) = pieces.partition(is_a_file);
        let all = words(&others.join(" "));
        let readers = self.agents.iter().map(String::as_str).chain(READERS.split(' '));
        let rest = readers.fold(all.clone(), |rest, name| rest.replace(&format!(" {name} "), " "));
        let has_one_of = |list: &str| list.split(' ').any(|word| rest.contains(&format!(" {word} ")));
        let names_an_agent = rest != all && (["", "for"].contains(&rest.trim()) || has_one_of(DOCUMENTS));
        // "Rules for frontend agents" are not for all. And in another language, any word may be a verdict.
        let narrows = matches!(Vec::from_iter(all.split_whitespace())[..], [.., "for", kind, "agent" | "agents"]
            if rest.ends_with(&format!(" {kind} ")) && !["all", "coding", "the"].contains(&kind));
        let counts = has_one_of(VERDICTS) || narrows || !rest.is_ascii();
        (!files.is_empty() || names_an_agent).then(|| if counts { rest } else { String::new() })
    }
}
