//! The skills of Qwen Code.

use instructd_loader::skills::{Base, Format, Rules, Search, folder};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_proto::wire::Result;

use super::{Options, rules, settings};
use crate::dialects::gemini::layers::Layers;
use crate::dialects::gemini::skills::turn_off;

pub static RULES: Rules = Rules {
    folders: &[
        folder(Base::Cwd, ".qwen/skills").with_hidden(),
        folder(Base::Cwd, ".agents/skills").with_hidden(),
        folder(Base::Own, "skills").with_hidden(),
        folder(Base::Home, ".agents/skills").with_hidden(),
    ],
    format: Format { check, ..Format::DEFAULTS },
    run,
    ..Rules::DEFAULTS
};

fn run(search: &mut Search<'_, '_>) -> Result<()> {
    search.loader.options::<Options>()?;
    let (home, cwd) = (search.loader.env.home(), &search.loader.place.real_cwd);
    let layers = Layers::load(search.loader, &settings::LAYOUT, home.as_deref());
    search.read();
    turn_off(search, &layers);
    search.choose();
    search.await_paths(rules::FORMAT.globs, |_| cwd.clone());
    Ok(())
}

fn check(name: &str, _: &Fields) -> Result<(), (&'static str, &'static str)> {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
    if name.chars().all(is_allowed) {
        Ok(())
    } else {
        Err(("name", "may hold only letters, digits and `-_.:`"))
    }
}
