//! The installed plugins, run by Node in a stand-in for their agent.

use std::process::Command;

use super::hook::{NOTHING, markers};
use super::hook_agents::file_of;
use crate::support::{Ran, Sandbox, can};

/// Each gives `host(plugin)`: a session, whose `request` prints what the model would be sent.
const PI: &str = include_str!("hosts/pi.mjs");
const CLINE: &str = include_str!("hosts/cline.mjs");
const KILO: &str = include_str!("hosts/kilo.mjs");

/// `None` without Node.
fn installed(agent: &str) -> Option<Sandbox> {
    can("run node", Command::new("node").arg("--version").output().is_ok()).then_some(())?;
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    for (name, text) in [
        ("AGENTS.md", "MARK_own"),
        (".cursorrules", "MARK_start"),
        ("a/AGENTS.md", "MARK_a\n"),
        ("a/x.sql", ""),
        ("b/AGENTS.md", "MARK_b\n"),
        ("b/x.sql", ""),
    ] {
        sandbox.write(format!("repo/{name}"), text);
    }
    sandbox.run(&["hook", "install", agent, "--checkpoints"]).ok();
    sandbox.write("plugin.mjs", sandbox.read(file_of(agent)));
    // A plugin does not wait long for a daemon that is starting.
    sandbox.run(&["checkpoint", "list"]).ok();
    Some(sandbox)
}

/// The markers of each request, sorted.
fn requests(sandbox: &Sandbox, host: &str, script: &str, flags: &[&str]) -> Vec<Vec<String>> {
    let opening = "import * as plugin from './plugin.mjs'; import * as fs from 'node:fs';";
    sandbox.write("host.mjs", format!("{opening}\n{host}\nconst it = await host(plugin);\n{script}"));
    let printed = Ran::from(sandbox.program("node").arg("../host.mjs").args(flags).output().unwrap()).ok();
    let mut all = Vec::from_iter(printed.lines().map(markers));
    all.iter_mut().for_each(|request| request.sort());
    all
}

#[test]
fn each_request_of_pi_and_cline_has_each_text_once_through_prompts_compactions_and_a_resume() {
    for (agent, host) in [("pi", PI), ("cline", CLINE)] {
        let Some(sandbox) = installed(agent) else { return };
        let script = "
            await it.prompt('one');
            await it.run('cat a/x.sql');
            await it.prompt('two');
            await it.run('cat a/x.sql b/x.sql');
            it.messages.splice(0, 3);
            await it.run('true');
            it.messages.length = 0;
            await it.prompt('three');";
        let all = ["a", "b", "start"];
        let wanted = [&["start"][..], &["a", "start"], &["a", "start"], &all, &all, &all];
        assert_eq!(requests(&sandbox, host, script, &[]), wanted, "{agent}");
        assert_eq!(requests(&sandbox, host, "await it.prompt('resumed');", &[]), [all], "{agent}");
        let listed = sandbox.run(&["checkpoint", "list", "--json"]).json();
        let labels = listed["checkpoints"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap());
        assert_eq!(
            Vec::from_iter(labels.filter(|it| *it != "session start")),
            ["resumed", "three", "two", "one"]
        );
    }
}

#[test]
fn a_later_request_begins_as_the_earlier_one_so_that_the_providers_cache_holds() {
    let Some(sandbox) = installed("pi") else { return };
    let script = "
        await it.prompt('one');
        const [earlier, later] = [await it.run('cat a/x.sql'), await it.run('cat b/x.sql')];
        console.log(later.startsWith(earlier) && 'MARK_same');";
    assert_eq!(requests(&sandbox, PI, script, &[])[2..], [&["a", "b", "start"][..], &["same"]]);
}

#[test]
fn a_subagent_of_cline_has_texts_of_its_own() {
    let Some(sandbox) = installed("cline") else { return };
    let script = "
        await it.prompt('one');
        const subagent = await host(plugin, 'child');
        await subagent.prompt('task');
        await subagent.run('cat a/x.sql');
        await it.run('cat b/x.sql');";
    let wanted = [&["start"][..], &["start"], &["a", "start"], &["b", "start"]];
    assert_eq!(requests(&sandbox, CLINE, script, &[]), wanted);
    assert!(!sandbox.run(&["checkpoint", "list"]).ok().contains("task"));
}

#[test]
fn an_edit_to_its_own_file_between_prompts_is_sent_to_pi_and_left_to_cline() {
    for (agent, host, wanted) in [("pi", PI, &["edited", "start"][..]), ("cline", CLINE, &["start"])] {
        let Some(sandbox) = installed(agent) else { return };
        let script =
            "await it.prompt('one'); fs.writeFileSync('AGENTS.md', 'MARK_edited'); await it.prompt('two');";
        assert_eq!(requests(&sandbox, host, script, &[])[1], wanted, "{agent}");
    }
}

#[test]
fn pi_gets_nothing_if_its_context_files_are_turned_off() {
    let Some(sandbox) = installed("pi") else { return };
    let script = "await it.prompt('one'); await it.run('cat a/x.sql');";
    assert_eq!(requests(&sandbox, PI, script, &["-nc"]), [NOTHING; 2]);
}

#[test]
fn an_agent_goes_on_if_the_program_is_gone_or_prints_nonsense() {
    for (agent, host) in [("pi", PI), ("cline", CLINE)] {
        let Some(sandbox) = installed(agent) else { return };
        let plugin = sandbox.read("plugin.mjs");
        for program in ["/nonexistent", "echo"] {
            sandbox.write("plugin.mjs", plugin.replace(crate::support::BINARY, program));
            let script = "await it.prompt('one'); await it.run('cat a/x.sql');";
            assert_eq!(requests(&sandbox, host, script, &[]), [NOTHING; 2], "{agent}: {program}");
        }
    }
}

#[test]
fn kilo_clis_read_does_not_repeat_a_file_that_a_command_has_brought_unless_that_was_compacted() {
    let Some(sandbox) = installed("kilo") else { return };
    let script = "
        await it.run('cat a/x.sql');
        await it.read('a');
        await it.read('b');
        await it.compact(2);
        await it.run('true');";
    assert_eq!(requests(&sandbox, KILO, script, &[]), [&["a"][..], &["a"], &["a", "b"], &["a", "b"]]);
}

#[test]
fn a_text_that_kilo_clis_compaction_has_kept_stays_until_the_hook_has_sent_it_again() {
    let Some(sandbox) = installed("kilo") else { return };
    let script = "
        await it.run('cat a/x.sql');
        await it.compact(1);
        await it.run('true');
        await it.run('cat b/x.sql');";
    assert_eq!(requests(&sandbox, KILO, script, &[]), [&["a"][..], &["a"], &["a", "b"]]);
}
