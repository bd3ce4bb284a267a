//! The commands beside each other and beside the linter agnix, in each checkout in the folder that
//! `INSTRUCTD_CHECKOUTS` names. No command here writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::measure::{Usage, compare, is_installed, race, setting, usage, verdict};
use crate::support::{Ran, Sandbox};
use crate::tree;

const ROUNDS: usize = 5;

struct Row {
    name: &'static str,
    baseline: &'static str,
    /// For the mean of the ratios, and for the worst.
    targets: (f64, Option<f64>),
    measure: fn(&Sandbox, &Path) -> [Duration; 2],
}

const ROWS: [Row; 4] = [
    Row { name: "doctor", baseline: "agnix", targets: (0.25, Some(0.5)), measure: doctor },
    Row {
        name: "doctor's CPU time, with the instruction files alone",
        baseline: "agnix",
        targets: (0.5, Some(2.0)),
        measure: doctor_on_instructions,
    },
    Row { name: "sync --check", baseline: "doctor", targets: (2.0, Some(5.0)), measure: sync },
    Row { name: "the overview", baseline: "doctor", targets: (1.2, None), measure: overview },
];

pub fn checkouts() -> Vec<PathBuf> {
    let Some(folder) = setting("INSTRUCTD_CHECKOUTS") else { return Vec::new() };
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut checkouts: Vec<PathBuf> = entries.filter(|path| path.join(".git").exists()).collect();
    assert!(!checkouts.is_empty(), "INSTRUCTD_CHECKOUTS holds no checkout");
    checkouts.sort();
    checkouts
}

pub fn run() {
    let checkouts = checkouts();
    if checkouts.is_empty() {
        return;
    }
    let has_agnix = is_installed("agnix");
    for row in ROWS.iter().filter(|row| has_agnix || row.baseline != "agnix") {
        println!("  {}", row.name);
        let mut ratios = Vec::new();
        for checkout in &checkouts {
            let [ours, baseline] = (row.measure)(&Sandbox::new(), checkout);
            compare(
                &format!("  {}", checkout.file_name().unwrap().display()),
                ours,
                (row.baseline, baseline),
                None,
            );
            ratios.push(ours.div_duration_f64(baseline));
        }
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let worst = ratios.into_iter().fold(0.0, f64::max);
        let judged = |ratio: f64, target: Option<f64>| {
            format!(
                "{ratio:.2}x{}",
                target.map(|it| verdict(ratio <= it, &format!("{it}x"))).unwrap_or_default()
            )
        };
        println!("    in the geometric mean {}", judged(mean, Some(row.targets.0)));
        println!("    at worst {}", judged(worst, row.targets.1));
    }
}

fn doctor(sandbox: &Sandbox, checkout: &Path) -> [Duration; 2] {
    race_in(checkout, [sandbox.command(&["doctor"]), agnix(sandbox)], |it| it.time)
}

fn doctor_on_instructions(sandbox: &Sandbox, checkout: &Path) -> [Duration; 2] {
    let tracked = sandbox.git(&["-C", checkout.to_str().unwrap(), "ls-files", "-z"]);
    for name in tracked.split('\0').map(Path::new).filter(|name| is_for_agents(name)) {
        let (original, copy) = (checkout.join(name), Path::new("repo").join(name));
        if let Ok(target) = fs::read_link(&original) {
            sandbox.link(copy, target);
        } else if let Ok(bytes) = fs::read(&original) {
            sandbox.write(copy, bytes);
        }
    }
    tree::commit_all(sandbox);
    race_in(&sandbox.path("repo"), [sandbox.command(&["doctor"]), agnix(sandbox)], |it| it.cpu)
}

/// An instruction file, a skill, or an agent's settings.
fn is_for_agents(name: &Path) -> bool {
    let mut settings = instructd_agents::all().flat_map(|agent| agent.settings);
    instructd_agents::names::is_instruction_path(name)
        || name.ends_with("SKILL.md")
        || settings.any(|it| name.ancestors().any(|path| path.ends_with(it)))
}

/// Both for the team that sync finds.
fn sync(sandbox: &Sandbox, checkout: &Path) -> [Duration; 2] {
    let plan = Ran::from(sandbox.command(&["sync", "--json"]).current_dir(checkout).output().unwrap()).json();
    let team = plan["agents"].as_array().unwrap().iter();
    let mut doctor = sandbox.command(&["doctor"]);
    doctor.args(team.map(|it| format!("--dialect={}", it["dialect"].as_str().unwrap())));
    race_in(checkout, [sandbox.command(&["sync", "--check"]), doctor], |it| it.time)
}

fn overview(sandbox: &Sandbox, checkout: &Path) -> [Duration; 2] {
    race_in(checkout, [sandbox.command(&[]), sandbox.command(&["doctor"])], |it| it.time)
}

fn agnix(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.program("agnix");
    command.arg(".");
    command
}

fn race_in(folder: &Path, commands: [Command; 2], figure: fn(Usage) -> Duration) -> [Duration; 2] {
    let [mut ours, mut baseline] = commands.map(|mut it| move || figure(usage(it.current_dir(folder))));
    race(ROUNDS, 1, [&mut ours, &mut baseline])
}
