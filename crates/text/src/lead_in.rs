//! Words that govern what comes after them.

use crate::title::words;

/// Whether the paragraph `text` announces what comes after it.
pub(crate) fn is_lead_in(text: &str) -> bool {
    text.trim_end().trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// Whether `text` ends in a lead-in, or in a paragraph that speaks of what comes after it.
pub(crate) fn points_ahead(text: &str) -> bool {
    let last = words(text.trim_end().rsplit("\n\n").next().unwrap_or_default());
    is_lead_in(text)
        || [" these ", " those "].iter().any(|it| last.ends_with(it))
        || [" below ", " following ", " follows ", " of these ", "以下", "下列"]
            .iter()
            .any(|it| last.contains(it))
}
