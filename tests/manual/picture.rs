//! Draws the README's picture from what the program prints in the project of Getting started.

use std::{env, fs};

use super::example::{Step, steps};
use super::{Page, examples, in_project};

const COMMANDS: [&str; 2] = ["instructd", "instructd tidy --write"];

#[test]
fn the_picture_shows_what_the_commands_print() {
    let mut typed = steps(&Page::read(in_project("docs/getting-started.md")));
    typed.truncate(1);
    typed.extend(COMMANDS.map(|command| Step::silent(&format!("CLICOLOR_FORCE=1 {command}"), 0)));
    let results = examples::run(&typed);
    assert!(results[..typed.len()].iter().all(|(_, exit_code)| *exit_code == Some(0)), "{results:?}");

    let shown = COMMANDS.iter().zip(&results[1..]);
    let shown = shown.map(|(command, (printed, _))| format!("\x1b[1;36m$ {command}\x1b[0m\n{printed}"));
    let term = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE);
    let (picture, path) =
        (term.render_svg(&Vec::from_iter(shown).join("\n")), in_project("docs/picture.svg"));
    if env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(&path, &picture).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == picture,
        "docs/picture.svg is out of date. `UPDATE_MANUAL=1 cargo test manual` draws it again."
    );
}
