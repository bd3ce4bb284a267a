//! The commands on ten times as many rules, and on ten times as many folders.

use crate::folders::TEAM;
use crate::measure::{Usage, compare, median, race, usage, verdict};
use crate::support::Sandbox;
use crate::tree;

const ROUNDS: usize = 5;
const TARGET: f64 = 12.0;

/// `INSTRUCTD_FEW` sets the smaller size.
pub fn run() {
    let few = std::env::var("INSTRUCTD_FEW").map_or(40, |it| it.parse().unwrap());
    let sizes = [few, 10 * few];
    let report = |name: &str, [small, large]: [_; 2]| {
        compare(&format!("{} {name}", sizes[1]), large, (&few.to_string(), small), Some(TARGET));
    };

    let writes = first_sync(&sizes.map(with_rules));
    report(
        "rules: sync --write",
        writes.each_ref().map(|all| median(all.iter().map(|it| it.time).collect())),
    );
    let [small, large] = writes.map(|all| median(all.iter().map(|it| it.peak_bytes).collect()) as f64 / 1e6);
    let (name, ratio) = (format!("{} rules: its memory", sizes[1]), large / small);
    let verdict = verdict(ratio <= TARGET, &format!("{TARGET}x"));
    println!("  {name:<44} {large:>7.1}MB  {ratio:>6.2}x {few} ({small:.1}MB){verdict}");

    let repositories = sizes.map(with_folders);
    let times = |args: &[&str]| {
        let [mut small, mut large] = repositories.each_ref().map(|it| || usage(&mut it.command(args)).time);
        race(ROUNDS, 1, [&mut small, &mut large])
    };
    report("folders: the overview", times(&[]));
    let writes = first_sync(&repositories);
    report("folders: sync --write", writes.map(|all| median(all.iter().map(|it| it.time).collect())));
    report("folders: doctor after it", times(&["doctor"]));
    report("folders: explain --since after it", times(&["explain", "--since", "HEAD"]));
}

/// Each round begins at the commit. The output of the last one stays.
fn first_sync(repositories: &[Sandbox; 2]) -> [Vec<Usage>; 2] {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (sandbox, samples) in repositories.iter().zip(&mut samples) {
            sandbox.git(&["reset", "-q", "--hard"]);
            sandbox.git(&["clean", "-qdfx"]);
            samples.push(usage(&mut sandbox.command(&["sync", "--write", "-d", TEAM])));
            assert_ne!(sandbox.git(&["status", "--porcelain"]), "", "sync has written nothing");
        }
    }
    samples
}

/// Rules that always apply.
fn with_rules(count: usize) -> Sandbox {
    repository(count, |sandbox, number| {
        let rule = format!("---\nalwaysApply: true\n---\n# Rule {number}\n\nMind topic {number}.\n");
        sandbox.write(format!("repo/.cursor/rules/{number}.mdc"), rule);
    })
}

/// Folders that each have an `AGENTS.md` and a scoped rule.
fn with_folders(count: usize) -> Sandbox {
    repository(count, |sandbox, number| {
        let folder = format!("packages/p{number}");
        let rule = format!("---\nglobs: {folder}/**/*.ts\n---\n# Types in {number}\n\nUse type {number}.\n");
        sandbox.write(format!("repo/.cursor/rules/{number}.mdc"), rule);
        sandbox
            .write(format!("repo/{folder}/AGENTS.md"), format!("# Package {number}\n\nRun test {number}.\n"));
        sandbox.write(format!("repo/{folder}/index.ts"), "");
    })
}

fn repository(count: usize, add: impl Fn(&Sandbox, usize)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "# Shop\n\nKeep each change small.\n");
    (0..count).for_each(|number| add(&sandbox, number));
    tree::commit_all(&sandbox);
    sandbox
}
