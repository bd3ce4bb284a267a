//! Splits shell commands into their simple commands and redirections.

use brush_parser::ast::{
    AndOr, BinaryPredicate, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget as Target, IoRedirect, Program, RedirectList,
    SimpleCommand, UnaryPredicate, Word,
};
use brush_parser::{ParserOptions, parse_tokens, uncached_tokenize_str};

use super::{bounds, word};

/// Why a script may do more than its commands show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    /// A redirection that belongs to no command.
    BareRedirect,
    Unparsable,
    TooIntricate,
}

#[derive(Default)]
pub struct Script {
    /// Each simple command without its quotes, and each redirection to or from a file, as `> FILE`.
    /// An input that does not parse is here whole.
    pub commands: Vec<String>,
    /// Each simple command from its program on, without the variables that are set for it.
    pub calls: Vec<String>,
    /// The same as words, with `<` or `>` and its file for each redirection.
    pub words: Vec<Vec<String>>,
    /// Text that may run commands which `commands` lacks: substitutions, and what does not parse.
    pub unread: Vec<String>,
    /// The first variable or substitution.
    pub substitution: Option<String>,
    pub flaw: Option<Flaw>,
}

impl Script {
    pub fn read(inputs: &[String]) -> Self {
        on_a_deep_stack(|| Self::read_here(inputs)).unwrap_or_else(|| {
            let mut script = Self::default();
            inputs.iter().for_each(|input| script.give_up(input, Flaw::TooIntricate));
            script
        })
    }

    /// One for each input. They share a thread, which takes longer to start than a command takes to read.
    pub fn read_each(inputs: &[&str]) -> Vec<Self> {
        let read_all = || inputs.iter().map(|input| Self::read_here(&[input])).collect();
        let one_by_one = || inputs.iter().map(|input| Self::read(&[input.to_string()])).collect();
        if inputs.is_empty() { Vec::new() } else { on_a_deep_stack(read_all).unwrap_or_else(one_by_one) }
    }

    fn read_here(inputs: &[impl AsRef<str>]) -> Self {
        let mut script = Self::default();
        for input in inputs.iter().map(AsRef::as_ref) {
            match parse(input) {
                Ok(program) => program.complete_commands.iter().for_each(|list| script.list(list)),
                Err(flaw) => script.give_up(input, flaw),
            }
        }
        script
    }

    fn give_up(&mut self, input: &str, flaw: Flaw) {
        self.flaw = self.flaw.max(Some(flaw));
        self.commands.push(input.into());
        self.unread.push(input.into());
        if word::unquote(input).substitutes {
            self.substitution.get_or_insert_with(|| input.into());
        }
    }

    fn substitutes(&mut self, source: &str) {
        self.substitution.get_or_insert_with(|| source.into());
        self.unread.push(source.into());
    }

    fn word(&mut self, source: &Word) -> String {
        let word = word::unquote(&source.value);
        if word.substitutes {
            self.substitutes(&source.value);
        }
        if word.misleads_parser {
            self.flaw = self.flaw.max(Some(Flaw::Unparsable));
            self.unread.push(source.value.clone());
        }
        word.text
    }

    /// The shell evaluates such an operand once more: `'a[$(x)]'` runs `x` despite its quotes.
    fn arithmetic(&mut self, operand: &Word) {
        let text = self.word(operand);
        if text.parse::<i64>().is_err() {
            self.substitutes(&text);
        }
    }

    fn process_substitution(&mut self, list: &CompoundList) {
        self.substitution.get_or_insert_with(|| format!("({list})"));
        self.list(list);
    }

    fn list(&mut self, list: &CompoundList) {
        for item in &list.0 {
            let rest = item.0.additional.iter().map(|(AndOr::And(pipeline) | AndOr::Or(pipeline))| pipeline);
            let pipelines = [&item.0.first].into_iter().chain(rest);
            pipelines.flat_map(|pipeline| &pipeline.seq).for_each(|command| self.command(command));
        }
    }

    fn command(&mut self, command: &Command) {
        let before = self.commands.len();
        let redirects = match command {
            Command::Simple(simple) => return self.simple(simple),
            Command::Compound(compound, redirects) => {
                self.compound(compound);
                redirects
            }
            Command::Function(function) => {
                self.compound(&function.body.0);
                &function.body.1
            }
            Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr);
                redirects
            }
        };
        let has_command = self.commands.len() > before;
        let redirects = redirects.iter().flat_map(|RedirectList(redirects)| redirects);
        let files = redirects.filter_map(|redirect| self.redirect(redirect)).collect();
        self.add_files(files, has_command);
    }

    fn simple(&mut self, command: &SimpleCommand) {
        let (mut words, mut files, mut assignments) = (Vec::new(), Vec::new(), 0);
        let name = command.word_or_name.clone().map(Item::Word);
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0).map(|item| (item, true));
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
        for (item, is_prefix) in prefix.chain(name.iter().chain(suffix).map(|item| (item, false))) {
            match item {
                Item::AssignmentWord(_, source) if is_prefix => {
                    // `A='x git' ls` must not read as a call of git.
                    let text = self.word(source);
                    let is_plain =
                        text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
                    words.push(if is_plain { text } else { source.value.clone() });
                    assignments += 1;
                }
                Item::Word(source) | Item::AssignmentWord(_, source) => words.push(self.word(source)),
                Item::IoRedirect(redirect) => files.extend(self.redirect(redirect)),
                Item::ProcessSubstitution(_, subshell) => self.process_substitution(&subshell.list),
            }
        }
        if !words.is_empty() {
            self.commands.push(words.join(" "));
            self.calls.push(words[assignments..].join(" "));
            self.words.push(words[assignments..].to_vec());
        }
        self.add_files(files, !words.is_empty());
    }

    fn add_files(&mut self, files: Vec<String>, has_command: bool) {
        if !has_command && !files.is_empty() {
            self.flaw = self.flaw.max(Some(Flaw::BareRedirect));
        }
        for (operator, file) in files.iter().filter_map(|it| it.split_once(' ')) {
            self.words.push(vec![if operator.contains('>') { ">" } else { "<" }.into(), file.into()]);
        }
        self.commands.extend(files);
    }

    /// The redirection as `> FILE`, unless it touches no file but `/dev/null`.
    fn redirect(&mut self, redirect: &IoRedirect) -> Option<String> {
        let (operator, target) = match redirect {
            IoRedirect::File(fd, kind, Target::Filename(target) | Target::Duplicate(target)) => {
                // After `>&`, anything but a descriptor is a file's name.
                let is_descriptor = target.value.chars().all(|c| c.is_ascii_digit() || c == '-');
                if is_descriptor
                    && matches!(
                        kind,
                        IoFileRedirectKind::DuplicateInput | IoFileRedirectKind::DuplicateOutput
                    )
                {
                    return None;
                }
                (format!("{}{kind}", fd.map(|fd| fd.to_string()).unwrap_or_default()), target)
            }
            IoRedirect::OutputAndError(target, appends) => {
                (if *appends { "&>>" } else { "&>" }.into(), target)
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return None,
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.process_substitution(&subshell.list);
                return None;
            }
            IoRedirect::HereString(_, text) => {
                self.word(text);
                return None;
            }
            IoRedirect::HereDocument(_, here) => {
                if here.requires_expansion && word::here_document(&here.doc.value).substitutes {
                    self.substitutes(&here.doc.value);
                }
                return None;
            }
        };
        Some(self.word(target)).filter(|file| file != "/dev/null").map(|file| format!("{operator} {file}"))
    }

    fn compound(&mut self, command: &CompoundCommand) {
        match command {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list),
            CompoundCommand::Coprocess(coprocess) => self.command(&coprocess.body),
            CompoundCommand::Arithmetic(arithmetic) => self.substitutes(&arithmetic.expr.value),
            CompoundCommand::ArithmeticForClause(clause) => {
                for part in [&clause.initializer, &clause.condition, &clause.updater] {
                    self.substitutes(part.as_ref().map_or("", |part| &part.value));
                }
                self.list(&clause.body.list);
            }
            CompoundCommand::ForClause(clause) => {
                for value in clause.values.iter().flatten() {
                    let value = self.word(value);
                    // `for PATH in x` changes which programs run, just as `PATH=x` does.
                    if clause.variable_name.len() > 1 && !clause.variable_name.contains(char::is_lowercase) {
                        self.commands.push(format!("{:.64}={value}", clause.variable_name));
                    }
                }
                self.list(&clause.body.list);
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| drop(self.word(pattern)));
                    case.cmd.iter().for_each(|list| self.list(list));
                }
            }
            CompoundCommand::IfClause(clause) => {
                let elses =
                    clause.elses.iter().flatten().flat_map(|it| it.condition.iter().chain([&it.body]));
                [&clause.condition, &clause.then].into_iter().chain(elses).for_each(|list| self.list(list));
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left);
                self.test(right);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => self.test(inner),
            ExtendedTestExpr::UnaryTest(UnaryPredicate::ShellVariableIsSetAndAssigned, operand) => {
                self.arithmetic(operand);
            }
            ExtendedTestExpr::BinaryTest(
                BinaryPredicate::ArithmeticEqualTo
                | BinaryPredicate::ArithmeticNotEqualTo
                | BinaryPredicate::ArithmeticLessThan
                | BinaryPredicate::ArithmeticLessThanOrEqualTo
                | BinaryPredicate::ArithmeticGreaterThan
                | BinaryPredicate::ArithmeticGreaterThanOrEqualTo,
                left,
                right,
            ) => [left, right].into_iter().for_each(|operand| self.arithmetic(operand)),
            ExtendedTestExpr::UnaryTest(_, operand) => drop(self.word(operand)),
            ExtendedTestExpr::BinaryTest(_, left, right) => drop([self.word(left), self.word(right)]),
        }
    }
}

/// The parser needs a deep stack, and panics on a few inputs.
fn on_a_deep_stack<T: Send>(read: impl FnOnce() -> T + Send) -> Option<T> {
    let parser = std::thread::Builder::new().stack_size(bounds::STACK_BYTES);
    std::thread::scope(|scope| parser.spawn_scoped(scope, read).ok()?.join().ok())
}

fn parse(input: &str) -> Result<Program, Flaw> {
    if !bounds::can_tokenize(input) {
        return Err(Flaw::TooIntricate);
    }
    // The tokenizer never ends on `<<''` in a last line that has no line end. A final backslash would hide ours.
    if input.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
        return Err(Flaw::Unparsable);
    }
    let (input, options) = (format!("{input}\n"), ParserOptions::default());
    let tokens = uncached_tokenize_str(&input, &options.tokenizer_options()).map_err(|_| Flaw::Unparsable)?;
    if !bounds::can_parse(&tokens) {
        return Err(Flaw::TooIntricate);
    }
    parse_tokens(&tokens, &options).map_err(|_| Flaw::Unparsable)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: [&str; 34] = [
        "<<''",
        "<<a",
        "<<  ",
        "\na\n",
        "a",
        "é",
        " ",
        "\n",
        "\t",
        ";",
        "&",
        "|",
        "(",
        ")",
        "{ ",
        "}",
        "<",
        ">",
        "<<",
        "<<-",
        "'",
        "''",
        "\"",
        "\\",
        "$",
        "$(",
        "${",
        "$((",
        "$[",
        "]",
        "`",
        "#",
        "case a in ",
        "@(",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_tail_hides_a_command_or_hangs(tail in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12)) {
            let script = Script::read(&[format!("git push\n{}", tail.concat())]);
            prop_assert!(script.commands[0].starts_with("git push"));
            prop_assert!(script.commands[0] == "git push" || script.flaw >= Some(Flaw::Unparsable));
        }
    }
}
