//! Built-in templates, and the user's own.

use serde_json::json;

use crate::support::{Sandbox, with};

const FOLDER: &str = "home/.config/instructd/templates";

#[test]
fn zeds_prompt_keeps_text_as_text_and_leaves_out_what_is_not_there() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.run(&["render", "--tools", "grep"]).ok().contains("Instructions"));
    let text = "<b>&\"{{cwd}}\"\n  {{> zed}}";
    sandbox.write("home/.config/zed/AGENTS.md", "personal text").write("repo/.rules", text);
    let prompt = sandbox.run(&["render", "--trusted", "--tools", "grep"]).ok();
    assert!(
        prompt.find("personal text").unwrap() < prompt.find(&format!("repo/.rules\n\n{text}\n")).unwrap()
    );
    assert!(prompt.contains("`grep`") && !prompt.contains("`terminal`"));
}

#[test]
fn a_users_template_reloads_hot_and_a_broken_one_is_pushed_as_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "a\nb").write(format!("{FOLDER}/mine.hbs"), "{{vars.who}}: {{> body}}");
    sandbox.write(format!("{FOLDER}/body.hbs"), "\u{feff}{{#each sources}}{{content}}{{/each}}\r\n");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let options = json!({"template": "mine", "vars": {"who": "ada"}});
    let (id, first) = client.subscribe(&with(&sandbox.query("zed"), json!({"prompt": options})));
    assert_eq!(first["prompt"], "ada: a\nb\n");
    let rendered = client.call("render_prompt", &with(&sandbox.query("zed"), options));
    assert_eq!(rendered, json!({"revision": first["revision"], "prompt": first["prompt"]}));

    sandbox.write(format!("{FOLDER}/body.hbs"), "\n{{#if}");
    let broken = client.push(&id);
    assert_eq!((&broken["error"]["kind"], &broken["sources"]), (&json!("template"), &json!([])));
    assert!(broken["error"]["message"].as_str().unwrap().starts_with("template body: line 2"), "{broken}");
    sandbox.write(format!("{FOLDER}/body.hbs"), "mended");
    assert_eq!(client.push(&id)["prompt"], "ada: mended");
}

#[test]
fn a_users_template_replaces_a_built_in_one_and_can_build_on_it() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "rules");
    let built_in = sandbox.run(&["render", "-d", "zett"]).ok();
    sandbox.write(format!("{FOLDER}/zett.hbs"), "Mine.{{> builtin/zett}}");
    assert_eq!(sandbox.run(&["render", "-d", "zett"]).ok(), format!("Mine.{built_in}"));
    for name in ["missing", "../templates/zett"] {
        assert!(sandbox.run(&["render", "-t", name]).failure(2).contains("is not built in"));
    }
}

#[test]
fn a_template_that_would_never_end_is_refused_and_the_daemon_lives() {
    let sandbox = Sandbox::new();
    for level in 0..30 {
        sandbox.write(
            format!("{FOLDER}/fan{level}.hbs"),
            format!("{{{{> fan{0}}}}}{{{{> fan{0}}}}}", level + 1),
        );
    }
    sandbox.write(format!("{FOLDER}/fan30.hbs"), "").write(format!("{FOLDER}/pong.hbs"), "{{> t}}");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let vars = json!({"list": vec![0; 100], "text": "x".repeat(1 << 20)});
    for (template, cause) in [
        ("{{> pong}}".to_owned(), "nests deeper"),
        ("{{> fan0}}".to_owned(), "grows past"),
        ("{{#if a}}".repeat(10_000) + &"{{/if}}".repeat(10_000), "nests deeper"),
        (format!("{{{{not {}a{}}}}}", "(not ".repeat(10_000), ")".repeat(10_000)), "nests deeper"),
        ("{{root}}".repeat(30_000), "its tags pass"),
        ("{{!}}".repeat(50_000), "its tags pass"),
        (format!("{{{{not {}}}}}", "a ".repeat(100_000)), "its tags pass"),
        ("{{#*inline \"a\"}}{{> a}}{{/inline}}{{> a}}".to_owned(), "a template of its own"),
        ("{{> (lookup vars \"t\")}}".to_owned(), "a template of its own"),
        ("{{#each vars.list}}".repeat(5) + &"{{/each}}".repeat(5), "loops nest"),
        ("{{#each vars.list}}{{@root.vars.text}}{{/each}}".to_owned(), "64 MiB"),
    ] {
        sandbox.write(format!("{FOLDER}/t.hbs"), template);
        let error = client
            .error("render_prompt", &with(&sandbox.query("zed"), json!({"template": "t", "vars": vars})));
        assert!(error["message"].as_str().unwrap().contains(cause), "{cause}: {error}");
    }
}
