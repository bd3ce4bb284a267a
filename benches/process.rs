//! A command that needs no daemon, as a whole process beside `/bin/true`.

use crate::measure::{compare, race, whole_process};
use crate::tree;

pub fn run() {
    let sandbox = tree::project();
    let mut floor = || whole_process(&mut sandbox.program("/bin/true"));
    let [floor, resolve] =
        race(20, 20, [&mut floor, &mut || whole_process(&mut sandbox.command(&["resolve"]))]);
    compare("instructd resolve", resolve, ("/bin/true", floor), None);
}
