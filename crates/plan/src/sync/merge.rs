//! The conflicts that git leaves in a file when a merge fails.

pub fn has_conflict(text: &[u8]) -> bool {
    let mut lines = text.split(|byte| *byte == b'\n');
    [b"<<<<<<<", b"=======", b">>>>>>>"].iter().all(|marker| lines.any(|line| line.starts_with(*marker)))
}

/// `text` with our side of each conflict, and with theirs. `None` if it has none, or a marker is out of turn.
pub(super) fn sides(text: &str) -> Option<[String; 2]> {
    enum In {
        Both,
        Ours,
        Base,
        Theirs,
    }
    let (mut place, [mut ours, mut theirs]) = (In::Both, [String::new(), String::new()]);
    for line in has_conflict(text.as_bytes()).then_some(text)?.split_inclusive('\n') {
        match (&place, line.split([' ', '\r', '\n']).next()?) {
            (In::Both, "<<<<<<<") => place = In::Ours,
            (In::Ours, "|||||||") => place = In::Base,
            (In::Ours | In::Base, "=======") => place = In::Theirs,
            (In::Theirs, ">>>>>>>") => place = In::Both,
            (_, "<<<<<<<" | ">>>>>>>") => return None,
            (In::Both, _) => [&mut ours, &mut theirs].into_iter().for_each(|side| side.push_str(line)),
            (In::Ours, _) => ours += line,
            (In::Theirs, _) => theirs += line,
            (In::Base, _) => {}
        }
    }
    matches!(place, In::Both).then_some([ours, theirs])
}
