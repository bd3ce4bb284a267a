use serde_json::{Value, json};

use super::{in_repo, set_agent};
use crate::support::Sandbox;

fn patterns(list: &[&str]) -> Value {
    list.iter().map(|pattern| json!({"pattern": pattern})).collect()
}

/// Each group has the decision and the kind of rule that its inputs must get, one call for each input.
#[track_caller]
fn judge(tool: &str, rules: Value, groups: &[(&str, &[&str])]) {
    let sandbox = Sandbox::new();
    set_agent(&sandbox, json!({"tool_permissions": {"tools": {tool: rules}}}));
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let mut wrong = Vec::new();
    for (expected, input) in
        groups.iter().flat_map(|(expected, inputs)| inputs.iter().map(move |it| (expected, it)))
    {
        let result =
            client.call("permission.check", &in_repo(&sandbox, json!({"tool": tool, "inputs": [input]})));
        let found = format!("{} {}", result["decision"], result["rule"]["kind"]).replace('"', "");
        if found != *expected {
            wrong.push(format!("{input:.80}: {found}"));
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn no_spelling_of_a_ruinous_rm_is_allowed() {
    #[rustfmt::skip]
    let denied = [
        "rm /", "RM -RF /", "rm -rf /*", "rm -rf //", "rm -rf -- /", "rm / -rf", "rm --interactive=never -r ~/",
        "rm -rf ~/*", "rm -rf $HOME", "rm -rf \"${HOME}\"/*", "rm -rf $HOME/a/..", "rm -rf ~/..", "rm -rf ~/.",
        "rm -rf .", "rm -rf ./*", "rm -rf *", "rm -rf .*", "rm -rf ../", "rm -rf ../* x", "rm -rf a/..",
        "rm -rf /tmp/../../", "rm -rf a / b", "rm -rf '/'", "r''m -rf \\/", "\\rm -rf ~", "rm -rf \\\n/",
        "/bin/rm -rf / x", "sudo -u root rm -rf x / y", "A=1 rm -rf ~ x", "A='b c' rm -rf ~ x", "bash -c 'rm -rf / x'",
        "rm -rf / 2>/dev/null", "rm -rf ~ > log", "ls | rm -rf . & ls", "ls\nrm -rf ..\nls", "(rm -rf /)",
        "if true; then rm -rf ~; fi", "f() { rm -rf /; }", "echo $(rm -rf /) x", "echo \"`rm -rf ~`\"",
        "cat <(rm -rf /)", "echo ${X:-$(rm -rf /)}", "cat <<E\n$(rm -rf /)\nE", "ls; rm -rf /; echo 'open",
        "git rm -r .",
    ];
    #[rustfmt::skip]
    let allowed = [
        "rm -rf ./build", "rm -rf /tmp/x /home/x", "rm -rf ~/Documents", "rm -rf $HOME/x", "rm -rf $HOMEWORK",
        "rm -rf ../x", "rm -rf .hidden", "rm *.o", "rm -rf build/*", "rm -rf /tmp/../tmp/x", "storm -rf /", "rmdir .",
        "rm x && cd ..", "grep rm . -r -e x", "ls /", "echo $(date)", "echo 'open", "",
    ];
    judge(
        "terminal",
        json!({"default": "allow"}),
        &[("deny built_in", &denied), ("allow tool_default", &allowed)],
    );
}

#[test]
fn a_command_is_judged_by_its_parts() {
    let rules = json!({
        "always_allow": patterns(&["^ls\\b", "^echo\\b", "^cat$", "^git ", "^>> log$", "^A=1 ls"]),
        "always_confirm": patterns(&["^git commit"]),
        "always_deny": patterns(&["^git push", "^> /etc/", "CC=evil"]),
    });
    #[rustfmt::skip]
    let groups: &[(&str, &[&str])] = &[
        ("allow always_allow", &[
            "ls && echo a | cat; ls &", "(ls; { echo; })", "'l's", "echo 'a; git push'", "echo '$HOME' \\$X \"\\$(x)\"",
            "echo a$ \"5$\" $'a\\'$b'", "ls 2>&1 >/dev/null", "ls >>log", "A='1' ls", "ls # $(x)", "cat <<'E'\n$(x)\nE",
            "cat <<E\nit's plain\nE", "for a in b c; do ls; done", "! ls", "echo a[0-9]* b['c']=d",
            "[[ 1 -lt 2 && -f a ]] && ls",
        ]),
        ("confirm global_default", &[
            "", "ls; make", "ls |& make", "ls\nmake", "ls > out", "ls >& out", "cat < in", "{ ls; } &> out", ">> log",
            "B=1 ls", "ls &&", "echo 'open", "ls \\", "make <<''", "echo \\$'\\'; make #'",
            "while make; do ls; done", "case a in a) make;; esac", "for PATH in x; do ls; done",
        ]),
        ("confirm always_confirm", &["ls && git commit"]),
        ("deny always_deny", &[
            "git commit || \"git\"   pu\\sh", "(ls; (git push))", "echo a >/etc/hosts", "ls CC=evil", "git push 'open",
            "if ls; then ls; else git push; fi", "> /etc/hosts",
        ]),
        ("deny substitution", &[
            "echo $X", "echo \"${X}\"", "echo \"'$X'\"", "echo $?", "echo `ls`", "echo $((1))", "((1))", "cat <(ls)",
            "ls > >(cat)", "A=$(ls) ls", "ls > $F", "cat <<E\n'$X'\nE", "cat <<< $X", "[[ -f $X ]]", "echo $(ls",
            "for a in $X; do ls; done", "echo @(<(ls))", "echo $(cat <<  a",
            "[[ 'a[$(make)]' -eq 1 ]] && ls", "[[ -v 'a[$(make)]' ]]; ls", "[[ 1 -lt a ]]; ls",
        ]),
    ];
    judge("terminal", rules, groups);
    let guarded = json!({"default": "allow", "always_deny": patterns(&["^git push"])});
    judge(
        "terminal",
        guarded,
        &[("deny substitution", &["ls $X"]), ("deny unparsable", &["ls\ngit push\n("])],
    );
}

#[test]
fn a_path_is_judged_as_given_and_collapsed_but_a_url_only_as_given() {
    let rules =
        json!({"always_allow": patterns(&["^src/", "^https://a/"]), "always_deny": patterns(&["^\\.env$"])});
    let groups: &[(&str, &[&str])] = &[
        ("allow always_allow", &["src/a/../b"]),
        ("confirm global_default", &["./src/a", "src/../a", "https://a/b"]),
        ("deny always_deny", &["src/./../.env"]),
    ];
    judge("move_path", rules.clone(), groups);
    judge("fetch", rules, &[("allow always_allow", &["https://a/b"])]);
}

#[test]
fn what_is_too_large_or_too_intricate_is_denied_and_the_daemon_lives_on() {
    let nested =
        |open: &str, close: &str, depth: usize| format!("{}ls{}", open.repeat(depth), close.repeat(depth));
    let refused = [
        "a".repeat(1 << 20),
        nested("( ", " )", 10_000),
        nested("(", "", 60),
        nested("a[", "", 60_000),
        nested("a[''", "", 60),
        nested("{ ", "; }", 10_000),
        nested("case a in a) ", "\nesac", 60),
        nested("case a in a) echo esac; ", "", 60),
        nested("cat <(", "", 60).replace("<(", "< ("),
    ];
    let substituted = [
        nested("$(", ")", 20_000),
        nested("\"$(", ")\"", 900),
        nested("${a[", "]}", 900),
        nested("$((", "", 60),
    ];
    let test = format!("[[ {}a{} ]]; ls", "! ".repeat(900), " && a".repeat(20_000));
    let judged = [nested("{ ", "; }", 900), "ls;".repeat(20_000), nested("( ls; ", " )", 8), test];
    fn all(inputs: &[String]) -> Vec<&str> {
        inputs.iter().map(String::as_str).collect()
    }
    judge(
        "terminal",
        json!({"always_allow": patterns(&["^ls"])}),
        &[
            ("deny limit", &all(&refused)),
            ("deny substitution", &all(&substituted)),
            ("allow always_allow", &all(&judged)),
        ],
    );
    for pattern in ["", "(?=a)", "((a{999}){999}){999}", &nested("(", ")", 5_000), &"a".repeat(100_000)] {
        judge(
            "fetch",
            json!({"default": "allow", "always_allow": patterns(&[pattern])}),
            &[("deny invalid_pattern", &["a"])],
        );
    }
    let slow = json!({"always_allow": patterns(&["[ab]*a[ab]{50000}c"])});
    judge("fetch", slow, &[("deny limit", &[&"ab".repeat(60_000)])]);
}

#[test]
fn the_command_names_the_rule_and_its_line() {
    let sandbox = Sandbox::new();
    let rules = json!({"always_allow": [{"pattern": "^ls", "case_sensitive": true}], "always_deny": patterns(&["^git push"])});
    set_agent(
        &sandbox,
        json!({"tool_permissions": {"tools": {"terminal": rules, "fetch": {"always_deny": patterns(&["("])}}}}),
    );
    assert_eq!(
        sandbox.run(&["permission", "terminal", "ls && git push"]).ok(),
        "deny: a pattern in always_deny matches\n  input    git push\n  pattern  ^git push\n  set in   ~/.config/zed/settings.json:13\n"
    );
    for (inputs, decision) in [(["ls", "ls a"], "allow"), (["ls", "LS"], "confirm")] {
        let ran = sandbox.run(&["permission", "sandboxed_terminal", inputs[0], inputs[1], "--json"]);
        assert_eq!(ran.json()["decision"], decision);
    }
    assert_eq!(sandbox.run(&["permission", "fetch", "a"]).code, Some(1));
}
