//! A change to one file as a unified diff.

use instructd_vfs::atomic::{Content, Swap};

use crate::patch;

pub fn text(name: &str, before: &Option<Content>, after: &Option<Content>) -> String {
    renamed([name, name], before, after)
}

/// The same, where the file has the first name before and the second after.
pub fn renamed([old_name, name]: [&str; 2], before: &Option<Content>, after: &Option<Content>) -> String {
    let mode = |content: &Content| if matches!(content, Content::Link(_)) { "120000" } else { "100644" };
    let mut diff = format!("diff --git a/{old_name} b/{name}\n");
    match (before, after) {
        (None, Some(new)) => diff += &format!("new file mode {}\n", mode(new)),
        (Some(old), None) => diff += &format!("deleted file mode {}\n", mode(old)),
        _ if old_name != name => diff += &format!("rename from {old_name}\nrename to {name}\n"),
        _ => {}
    }
    let side = |letter: char, name: &str, content: &Option<Content>| {
        (
            if content.is_some() { format!("{letter}/{name}") } else { "/dev/null".to_owned() },
            text_of(content),
        )
    };
    let ((old_name, old), (new_name, new)) = (side('a', old_name, before), side('b', name, after));
    diff += &instructd_history::unified(Some([&old_name, &new_name]), &old, &new);
    patch::coloured(diff.lines())
}

/// How many lines it adds, and how many it removes.
pub fn lines(swap: &Swap) -> [usize; 2] {
    let diff = instructd_history::unified(Some(["a", "b"]), &text_of(&swap.before), &text_of(&swap.after));
    ['+', '-'].map(|sign| diff.lines().skip(2).filter(|line| line.starts_with(sign)).count())
}

/// As in git, the text of a link is its target.
fn text_of(content: &Option<Content>) -> String {
    match content {
        None => String::new(),
        Some(Content::Link(target)) => target.display().to_string(),
        Some(Content::File(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
    }
}
