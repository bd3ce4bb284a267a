//! What is watched, and for how long.

use std::fs;

use serde_json::json;

use crate::support::{Sandbox, inotify_watches, wait_until};

#[test]
fn watches_do_not_follow_the_size_of_the_repository_and_leave_with_the_client() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "rules");
    let daemon = sandbox.daemon();
    let mut observer = daemon.client();
    wait_until("the personal folders are watched", || {
        let watches = inotify_watches(daemon.child.id());
        watches > 0 && observer.info()["watches"] == watches
    });
    let idle = inotify_watches(daemon.child.id());
    let while_subscribed = || {
        let mut client = daemon.client();
        client.subscribe(&sandbox.query("zed"));
        let watches = inotify_watches(daemon.child.id());
        drop(client);
        wait_until("the watches are gone", || inotify_watches(daemon.child.id()) == idle);
        watches
    };
    let small = while_subscribed();
    for folder in 0..300 {
        sandbox.write(format!("repo/src/{folder}/AGENTS.md"), "nested");
    }
    assert_eq!((while_subscribed(), small - idle), (small, 2));
    assert_eq!(observer.call("worktree.list", &json!({})), json!({"worktrees": []}));
}

#[test]
fn a_registered_worktree_stays_warm_across_a_restart() {
    let sandbox = Sandbox::new();
    let root = json!({"root": sandbox.path("repo")});
    assert_eq!(sandbox.daemon().client().call("worktree.register", &root), true);

    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    wait_until("its answer is computed", || client.info()["computations"] == 1);
    sandbox.write("repo/AGENTS.md", "rules");
    wait_until("the edit is computed unasked", || client.info()["computations"] == 2);
    let (id, _) = client.subscribe(&sandbox.query("zett"));
    let listed = json!([{"root": sandbox.path("repo"), "registered": true, "subscriptions": 1}]);
    assert_eq!(client.call("worktree.list", &json!({}))["worktrees"], listed);
    assert_eq!(client.call("worktree.list", &root)["worktrees"], listed);
    assert_eq!(client.call("worktree.list", &json!({"root": sandbox.path("home")}))["worktrees"], json!([]));

    assert_eq!(
        [client.call("worktree.unregister", &root), client.call("worktree.unregister", &root)],
        [true, false]
    );
    assert_eq!(client.call("worktree.list", &json!({}))["worktrees"][0]["registered"], false);
    client.call("unsubscribe", &json!([id]));
    wait_until("it is dropped", || client.call("worktree.list", &json!({}))["worktrees"] == json!([]));
    assert_eq!(
        client.error("worktree.register", &json!({"root": sandbox.path("gone")}))["data"]["field"],
        "root"
    );
}

#[test]
fn a_worktree_can_be_unregistered_whatever_has_become_of_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("disk/gone/x", "").write("disk/moved/x", "");
    sandbox.link("src", "disk").link("home/link", "../src/gone");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let roots = ["home/link", "disk/moved"].map(|root| json!({"root": sandbox.path(root)}));
    roots.iter().for_each(|root| _ = client.call("worktree.register", root));

    fs::remove_dir_all(sandbox.path("disk/gone")).unwrap();
    fs::rename(sandbox.path("disk/moved"), sandbox.path("elsewhere")).unwrap();
    sandbox.link("disk/moved", "../elsewhere");
    assert_eq!(roots.map(|root| client.call("worktree.unregister", &root)), [true, true]);
    assert_eq!(client.call("worktree.list", &json!({})), json!({"worktrees": []}));
}
