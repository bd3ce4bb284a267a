//! One shell word, without its quotes.
//!
//! The shell parser's own reader of words takes exponential time on nested substitutions. What is
//! inside one never matters here, so this only notes that there is one.

pub struct Word {
    pub text: String,
    pub substitutes: bool,
    /// The parser takes `\$'` to open `$'…'`, and may then end the word elsewhere than a shell does.
    pub misleads_parser: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Quote {
    None,
    Single,
    /// `$'…'`, in which a backslash can hide a quote.
    AnsiC,
    Double,
    HereDocument,
}

pub fn unquote(source: &str) -> Word {
    read(source, Quote::None)
}

pub fn here_document(source: &str) -> Word {
    read(source, Quote::HereDocument)
}

fn read(source: &str, mut quote: Quote) -> Word {
    let mut word =
        Word { text: String::with_capacity(source.len()), substitutes: false, misleads_parser: false };
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        if quote == Quote::None {
            word.misleads_parser |= c == '\\' && chars.clone().take(2).eq(['$', '\'']);
            word.substitutes |= matches!(c, '<' | '>') && chars.peek() == Some(&'(');
        }
        match (quote, c, chars.peek().copied()) {
            (Quote::Single | Quote::AnsiC, '\'', _) | (Quote::Double, '"', _) => quote = Quote::None,
            (Quote::AnsiC, '\\', Some(_)) => word.text.extend([c].into_iter().chain(chars.next())),
            (Quote::Single | Quote::AnsiC, ..) => word.text.push(c),
            (Quote::None, '\'', _) => quote = Quote::Single,
            (Quote::None, '"', _) => quote = Quote::Double,
            (Quote::None, '$', Some(opener @ ('\'' | '"'))) => {
                quote = if opener == '"' { Quote::Double } else { Quote::AnsiC };
                chars.next();
            }
            (_, '\\', Some('\n')) => drop(chars.next()),
            (Quote::None, '\\', Some(_)) | (_, '\\', Some('$' | '`' | '"' | '\\')) => {
                word.text.extend(chars.next())
            }
            (_, _, next) => {
                // A line that is continued right after `$` can still name a variable.
                let is_continued = || chars.clone().take(2).eq(['\\', '\n']);
                word.substitutes |=
                    c == '`' || (c == '$' && (next.is_some_and(starts_expansion) || is_continued()));
                word.text.push(c);
            }
        }
    }
    word
}

fn starts_expansion(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_({[@*#?-$!".contains(c)
}
