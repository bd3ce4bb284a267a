//! What the hook and sync pass on means what it meant, on random documents. The checks read the text line by
//! line, and share no code with the parser.

use std::sync::Arc;

use instructd_loader::Host;
use instructd_plan::sync::{self, Plan, SyncParams};
use instructd_proto::wire::AbsPath;
use instructd_vfs::Disk;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::Run;

/// So few that the same words often stand under other headings.
const HEADINGS: [&str; 6] = ["# Shop", "## Allowed", "## Forbidden", "### Git", "### Shell", "## Notes"];
/// Each with another form that parses differently.
const BLOCKS: [[&str; 2]; 12] = [
    ["Never run these:", "Always run these:"],
    ["**Bad:**", "Bad:"],
    ["- push\n- tag", "- tag\n- push"],
    ["- git\n  - reset\n- make", "- git\n- reset\n- make"],
    ["Delete build/* and /tmp now.", "Delete build/ and /tmp now."],
    ["Run `rm /tmp`.", "Run `rm / tmp`."],
    ["| Do | Avoid |\n| --- | --- |\n| tabs | |", "| Do | Avoid |\n| --- | --- |\n| | tabs |"],
    ["```js\n(a + b) * c | d\n```", "```js\na + (b * c) | d\n```"],
    ["```ts\na | b\n```", "```ts\na || b\n```"],
    ["```yaml\na:\n  b: 1\n```", "```yaml\na:\nb: 1\n```"],
    ["See [the API](v1/api.md).", "See [the API](v2/api.md)."],
    ["> Ask first.", "Ask first."],
];

/// Headings and blocks, in their order.
type Pieces = Vec<&'static str>;
/// The headings, and the lines under the last.
type Section = (Vec<String>, Vec<String>);

fn pieces() -> impl Strategy<Value = Pieces> {
    let piece = prop_oneof![1 => select(&HEADINGS[..]), 2 => select(&BLOCKS[..]).prop_map(|forms| forms[0])];
    prop::collection::vec(piece, 1..12)
}

/// Two files that are often near copies.
fn pairs() -> impl Strategy<Value = [Pieces; 2]> {
    (pieces(), pieces(), any::<[Index; 2]>(), 0..3).prop_map(|(first, other, [from, to], kind)| {
        let (from, to) = (from.index(first.len() + 1), to.index(first.len() + 1));
        let second = match kind {
            0 => other,
            1 => [&first[..from], &other[..1], &first[from..]].concat(),
            _ => [&first[..from.min(to)], &other[..other.len().min(3)], &first[from.max(to)..]].concat(),
        };
        [first, second]
    })
}

fn text(pieces: &[&str]) -> String {
    pieces.join("\n\n") + "\n"
}

/// A heading that is not one of ours to generate names a file, and begins anew at its level.
fn sections(text: &str) -> Vec<Section> {
    let (mut all, mut open) = (vec![Section::default()], Vec::<&str>::new());
    let level = |heading: &str| heading.find(' ').unwrap();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("<!--")) {
        if line.starts_with('#') {
            open.retain(|outer| level(outer) < level(line));
            open.extend(HEADINGS.contains(&line).then_some(line));
            all.push((open.iter().map(|it| it.to_string()).collect(), Vec::new()));
        } else {
            all.last_mut().unwrap().1.push(line.to_owned());
        }
    }
    all.retain(|section| *section != Section::default());
    all
}

/// Each section of `passed` is one of `source`, whole. Returns those of `source` that the model still lacks.
#[track_caller]
fn check(own: &str, source: &str, passed: &str) -> Vec<Section> {
    let [own, written, sent] = [own, source, passed].map(sections);
    assert!(sent.iter().all(|section| written.contains(section)), "{source}\n=== came as\n{passed}");
    let is_had = |(headings, lines): &Section| {
        own.iter().chain(&sent).any(|it| it.0 == *headings && it.1.starts_with(lines))
    };
    written.into_iter().filter(|section| !is_had(section)).collect()
}

fn plan(run: &Run) -> Plan {
    let host = Host::with_folders(&run.root.join("../home"), &run.root.join("../etc"));
    let params =
        SyncParams { cwd: AbsPath::assert(&run.root), env: Default::default(), dialects: Vec::new() };
    sync::plan(Arc::new(Disk), &host, &params).unwrap()
}

fn run_with(own: &str, source: &str) -> Run {
    Run::of("codex", &[(".instructd.toml", "agents = ['codex']"), ("AGENTS.md", own), ("CLAUDE.md", source)])
}

#[test]
fn a_sync_during_a_session_takes_nothing_back_and_sends_nothing_again() {
    let run = run_with("Use tabs.\n", "Plan first.\n");
    assert!(run.prompt().contains("Plan first."));
    plan(&run).batch.apply().unwrap();
    assert_eq!(run.prompt(), "");
}

/// `pieces` with one of them in its other form, moved, or taken out.
fn edited(pieces: &[&'static str], [at, to]: [Index; 2], kind: u8) -> Pieces {
    let (mut pieces, at) = (pieces.to_vec(), at.index(pieces.len()));
    let piece = pieces.remove(at);
    match (kind, BLOCKS.iter().find(|forms| forms[0] == piece)) {
        (0 | 1, Some(forms)) => pieces.insert(at, forms[1]),
        (0 | 1, None) => pieces.insert(at, HEADINGS[to.index(HEADINGS.len())]),
        (2, _) => pieces.insert(to.index(pieces.len() + 1), piece),
        _ => {}
    }
    pieces
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(23),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_block_arrives_in_its_whole_section_under_its_headings(files in pairs()) {
        let [own, source] = files.map(|pieces| text(&pieces));
        let run = run_with(&own, &source);
        let sent = run.prompt();
        prop_assert_eq!(check(&own, &source, sent.split_once("\n\n").map_or("", |it| it.1)), []);

        let plan = plan(&run);
        plan.batch.apply().unwrap();
        let synced = std::fs::read_to_string(run.root.join("AGENTS.md")).unwrap();
        let (before, after) = (sections(&own), sections(&synced));
        prop_assert!(after.starts_with(&before), "{}", synced);
        let lacking = check(&own, &source, &synced[own.len()..]);
        prop_assert!(lacking.is_empty() || !plan.conflicts.is_empty(), "{:?} in\n{}", lacking, synced);
        prop_assert_eq!(&after[before.len()..], &sections(&synced[own.len()..])[..]);
    }

    #[test]
    fn each_edit_is_noticed(source in pieces(), places in any::<[Index; 2]>(), kind in 0..4_u8, is_own: bool) {
        let (before, after) = (text(&source), text(&edited(&source, places, kind)));
        prop_assume!(before != after);
        let name = if is_own { "AGENTS.md" } else { "CLAUDE.md" };
        let running = Run::of("codex", &[(name, &before)]);
        running.prompt();
        running.write(name, &after);
        prop_assert_ne!(running.prompt(), "");

        let synced = run_with("Mine.\n", &before);
        plan(&synced).batch.apply().unwrap();
        prop_assert!(plan(&synced).is_done());
        synced.prompt();
        synced.write("CLAUDE.md", &after);
        prop_assert!(!plan(&synced).is_done());
        prop_assert_ne!(synced.prompt(), "");
    }
}
