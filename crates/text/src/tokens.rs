//! How many tokens a model makes of a text, estimated without a vocabulary.
//!
//! A tokenizer first cuts a text into words, numbers and runs of marks, and most of those are one token.
//! The prices below are fitted to `o200k_base`. `docs/reference/cost.md` says how close they come.

/// For what has only a size.
pub const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Digit,
    Mark,
    Space,
    LineEnd,
    Han,
    /// Accented letters, and the alphabets from Greek to Thai.
    OtherLetter,
    /// Kana, Hangul, and symbols.
    Wide,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            'a'..='z' | 'A'..='Z' => Self::Letter,
            '0'..='9' => Self::Digit,
            ' ' | '\t' => Self::Space,
            '\n' | '\r' => Self::LineEnd,
            '\0'..='\x7f' => Self::Mark,
            '\u{80}'..='\u{1fff}' => Self::OtherLetter,
            '\u{3400}'..='\u{9fff}' => Self::Han,
            _ => Self::Wide,
        }
    }

    /// Of `length` such characters in a row, in hundredths of a token.
    fn price(self, length: usize) -> usize {
        match self {
            Self::Letter => 100 + 30 * length.saturating_sub(8),
            // The space before a number is a token of its own.
            Self::Digit => 160 * length.div_ceil(3),
            // A long run is a ruler, of which one token holds many marks.
            Self::Mark => 85 + 50 * (length - 1).min(3) + 100 * (length / 64),
            Self::Space if length > 1 => 65 + 100 * (length / 128),
            // These join the token beside them.
            Self::Space | Self::LineEnd => 100 * (length / 16),
            Self::Han => 90 * length,
            Self::OtherLetter => 30 * length,
            Self::Wide => 75 * length,
        }
    }
}

pub fn tokens(text: &str) -> usize {
    let (mut classes, mut price) = (text.chars().map(Class::of).peekable(), 0);
    while let Some(class) = classes.next() {
        price += class.price(1 + std::iter::from_fn(|| classes.next_if_eq(&class)).count());
    }
    price.div_ceil(100)
}

/// What a text takes of a budget that is kept in bytes: its size, or more if it has many tokens for that.
pub fn budget_bytes(text: &str) -> usize {
    text.len().max(tokens(text) * BYTES_PER_TOKEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_is_near_the_count_of_a_real_tokenizer() {
        // Each with its count in `o200k_base`.
        let samples = [
            (
                "## Tests\n\n- Run `cargo test --workspace` before you push.\n- Keep each function short, and explain why in a comment.\n",
                28,
            ),
            (
                "## テスト\n\n- コミットする前に `npm test` を実行してください。\n- 関数は短く保ち、理由をコメントに書きます。\n",
                38,
            ),
            ("## 测试\n\n- 提交之前请先运行 `npm test`。\n- 每个函数只做一件事，并在注释里写明原因。\n", 35),
        ];
        for (text, real) in samples {
            assert!(tokens(text).abs_diff(real) * 100 <= real * 15, "{} for {real}: {text}", tokens(text));
        }
        assert_eq!(tokens(""), 0);
    }
}
