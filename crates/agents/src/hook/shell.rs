//! The files that a shell command shows or writes.

use std::path::{Path, PathBuf};

use instructd_loader::syntax::glob::Globs;
use instructd_proto::limits;
pub use instructd_shell::calls;
use instructd_vfs::View;
use path_clean::PathClean;

use super::patch;
use super::touch::Touch;

const SHELLS: [&str; 4] = ["bash", "dash", "sh", "zsh"];
/// How deep `bash -c` is followed.
const DEPTH: usize = 2;
/// With one of these, a search shows no line of a file.
const LISTING_FLAGS: [&str; 5] =
    ["--count", "--files", "--files-with-matches", "--files-without-match", "--quiet"];

/// What `command` has touched, run in `cwd`. Only a patch can name a file that does not exist.
pub fn touches(view: &View, command: &str, cwd: &Path) -> Vec<Touch> {
    touches_within(view, command, cwd, DEPTH)
}

/// Whether `command` does nothing but print one file.
pub fn is_plain_cat(command: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    command.strip_prefix("cat ").is_some_and(|file| file.trim().chars().all(is_plain))
}

fn touches_within(view: &View, command: &str, start: &Path, depth: usize) -> Vec<Touch> {
    let (mut touches, mut cwd, mut has_patched) = (Vec::new(), start.to_owned(), false);
    for call in calls(command) {
        let Some((program, arguments)) = call.split_first() else { continue };
        let operands = || arguments.iter().filter(|word| !word.starts_with('-'));
        // The end of a subshell undoes its `cd`, and the calls do not show where that is.
        let files = |word: &String| {
            let mut found = [&*cwd, start].into_iter().map(|it| named(view, &it.join(word).clean()));
            found.find(|files| !files.is_empty()).unwrap_or_default()
        };
        match (program.rsplit('/').next().unwrap_or(program), arguments) {
            // An agent may report the folder in which the command has ended. The `cd` then leads nowhere.
            ("cd", [folder]) => {
                cwd = Some(cwd.join(folder).clean()).filter(|it| view.is_folder(it)).unwrap_or(cwd);
            }
            (shell, [flag, script, ..]) if SHELLS.contains(&shell) && flag.ends_with('c') && depth > 0 => {
                touches.extend(touches_within(view, script, &cwd, depth - 1));
            }
            ("apply_patch", _) if !has_patched => {
                has_patched = true;
                touches.extend(patch::touches(command, &cwd));
            }
            ("sed" | "perl", _) if has_flag(arguments, &['i'], &["--in-place"]) => {
                touches.extend(operands().flat_map(files).map(Touch::Written));
            }
            (">" | "tee" | "touch", _) => touches.extend(operands().flat_map(files).map(Touch::Written)),
            ("cp" | "mv", [.., target]) => {
                let within =
                    operands().filter_map(|it| Some(Path::new(target).join(Path::new(it).file_name()?)));
                let paths = within.chain([target.into()]).map(|path| cwd.join(path).clean());
                touches.extend(paths.filter(|path| view.is_file(path)).map(Touch::Written));
            }
            ("egrep" | "fgrep" | "grep" | "rg", _)
                if !has_flag(arguments, &['c', 'l', 'q'], &LISTING_FLAGS) =>
            {
                // The first operand is the pattern, and a glob stands for files in which nothing may be found.
                let names = operands().skip(1).filter(|word| !word.contains(['*', '{']));
                touches.extend(names.flat_map(files).map(Touch::Read));
            }
            (
                "<" | "awk" | "bat" | "batcat" | "cat" | "cut" | "head" | "jq" | "less" | "more" | "nl"
                | "sed" | "tail",
                _,
            ) => touches.extend(operands().flat_map(files).map(Touch::Read)),
            _ => {}
        }
    }
    touches
}

/// A letter counts among others too, as in `-rl`.
fn has_flag(arguments: &[String], letters: &[char], names: &[&str]) -> bool {
    arguments.iter().any(|word| {
        let mut short =
            word.strip_prefix('-').unwrap_or_default().chars().take_while(char::is_ascii_alphabetic);
        short.any(|it| letters.contains(&it)) || word.split('=').next().is_some_and(|it| names.contains(&it))
    })
}

/// The file at `path`, or those that a glob in its last name matches.
fn named(view: &View, path: &Path) -> Vec<PathBuf> {
    if view.is_file(path) {
        return vec![path.to_owned()];
    }
    let matching = || {
        let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
        let glob = name.contains(['*', '{']).then(|| Globs::paths(&[name]))?;
        let entries = view.list(folder).ok()?;
        let paths = entries
            .iter()
            .filter(|(name, _)| glob.matches(Path::new(name)))
            .map(|(name, _)| folder.join(name));
        Some(paths.take(limits::SETTING_VALUES).filter(|path| view.is_file(path)).collect())
    };
    matching().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use instructd_vfs::Memory;

    use super::*;

    fn assert_touches(cases: &[(&str, &[&str])], touch: fn(PathBuf) -> Touch) {
        let mut memory = Memory::default();
        ["/r/a/x.py", "/r/a/y.py", "/r/my b/z.rs"].iter().for_each(|path| memory.write(Path::new(path), ""));
        let view = View::of(Arc::new(memory));
        for (command, wanted) in cases {
            let wanted: Vec<_> = wanted.iter().map(|it| touch(Path::new("/r").join(it))).collect();
            assert_eq!(touches(&view, command, Path::new("/r")), wanted, "{command}");
        }
    }

    #[test]
    fn a_command_reads_the_files_that_it_gives_to_a_program_that_shows_text() {
        let cases: &[(&str, &[&str])] = &[
            ("sed -n '1,200p' a/x.py", &["a/x.py"]),
            ("nl -ba \"my b/z.rs\" | sed -n 1,9p; /bin/cat /r/a/y.py", &["my b/z.rs", "a/y.py"]),
            ("cd a && LC_ALL=C head x.py ../'my b'/z.rs", &["a/x.py", "my b/z.rs"]),
            ("(cd a && cat x.py); cat a/y.py", &["a/x.py", "a/y.py"]),
            ("cd r && cat a/x.py", &["a/x.py"]),
            ("bash -lc 'cat a/*.py'", &["a/x.py", "a/y.py"]),
            ("wc -l < a/x.py", &["a/x.py"]),
            ("rg -n -C 2 foo a/x.py 2>&1; grep -e foo a/y.py >/dev/null", &["a/x.py", "a/y.py"]),
            ("ls a/x.py; echo cat a/x.py; cat gone", &[]),
            ("cat 'a/x.py", &[]),
            ("cat a/{x,w}.py", &["a/x.py"]),
            (&format!("cat 'a/{}{}'", "{w,".repeat(300), "}".repeat(300)), &[]),
        ];
        assert_touches(cases, Touch::Read);
    }

    #[test]
    fn a_search_that_lists_files_or_finds_them_by_itself_touches_none() {
        let searches = [
            "rg -n foo a",
            "grep -il foo a/x.py",
            "rg --files a/x.py a/y.py",
            "grep foo a/*.py",
            "rg a/x.py",
        ];
        assert_touches(&searches.map(|command| (command, &[][..])), Touch::Read);
    }

    #[test]
    fn a_command_writes_what_it_redirects_to_edits_in_place_copies_or_patches() {
        let cases: &[(&str, &[&str])] = &[
            ("cat > a/x.py <<'EOF'\ncat a/y.py\nEOF", &["a/x.py"]),
            ("{ echo 1; echo 2; } >> a/x.py; echo 3 | tee -a a/y.py", &["a/x.py", "a/y.py"]),
            ("sed -i.bak s/a/b/ a/x.py; perl -pi -e s/a/b/ a/y.py", &["a/x.py", "a/y.py"]),
            ("cp -p /tmp/new a/x.py; mv /tmp/y.py a", &["a/x.py", "a/y.py"]),
            (
                "cd a && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: n.py\n+*** Add File: no\n\
                 *** Delete File: y.py\n*** Update File: x.py\n*** Move to: ../m.py\n*** End Patch\nEOF",
                &["a/n.py", "a/x.py", "m.py"],
            ),
        ];
        assert_touches(cases, Touch::Written);
    }
}
