//! Whatever an untrusted instruction file says, each dialect answers, and with no outside text.
#![no_main]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::LazyLock;

use instructd_agents::resolve;
use instructd_loader::Host;
use instructd_proto::wire::{AbsPath, Dialect, Query};
use instructd_vfs::View;

/// A NUL byte never reaches a file here, so no input can spell this.
const SECRET: &str = "\0secret";

/// A scratch home, with a worktree `r` whose instruction files all lead to `r/input`.
static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    let home = tempfile::tempdir().unwrap().keep();
    fs::create_dir_all(home.join("r/.git")).unwrap();
    for (path, text) in [("s.md", SECRET), ("r/.git/s.md", SECRET), ("r/a.md", "@input @a.md")] {
        fs::write(home.join(path), text).unwrap();
    }
    for (link, target) in [("CLAUDE.md", "input"), ("GEMINI.md", "input"), ("l.md", "../s.md"), ("up", "..")]
    {
        symlink(target, home.join("r").join(link)).unwrap();
    }
    home
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = &text.replace('\0', "");
    fs::write(HOME.join("r/input"), text).unwrap();
    let mut host = Host::from_process().unwrap();
    (host.config_dir, host.state_dir) = (HOME.join("config"), HOME.join("state"));
    for dialect in ["claude", "gemini", "copilot", "universal"] {
        let env = ["HOME", "XDG_CONFIG_HOME", "INSTRUCTD_ETC_DIR"]
            .map(|name| (name.to_owned(), Some(HOME.display().to_string())));
        let cwd = AbsPath::assert(HOME.join("r"));
        let mut query = Query::at(cwd, None, env.into(), None);
        query.dialect = Some(Dialect::new(dialect));
        let answer = resolve(&View::default(), &host, &query, None).unwrap();
        let texts = answer.sources.iter().filter_map(|source| source.content.as_ref());
        let mut texts = texts.chain(answer.skipped.iter().map(|entry| &entry.message));
        assert!(!texts.any(|text| text.contains(SECRET)), "{dialect} left the worktree");
    }
});
