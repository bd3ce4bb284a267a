//! The steps for launchd.

use std::path::PathBuf;

use anyhow::Result;
use directories::BaseDirs;

use super::{Step, words};

const LABEL: &str = "instructd";
/// `bootout` returns before the job is gone, and until then `bootstrap` exits with this.
const STILL_UNLOADING: i32 = 5;

fn agent(folders: &BaseDirs) -> PathBuf {
    folders.home_dir().join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn unload() -> Vec<String> {
    words(&format!("launchctl bootout {}/{LABEL}", domain()))
}

fn property_list(program: &str) -> String {
    let program = program.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>{LABEL}</string>
	<key>ProgramArguments</key>
	<array>
		<string>{program}</string>
		<string>serve</string>
	</array>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<dict>
		<key>SuccessfulExit</key>
		<false/>
	</dict>
</dict>
</plist>
"#
    )
}

pub fn install(folders: &BaseDirs, program: &str) -> Result<Vec<Step>> {
    let mut load = words(&format!("launchctl bootstrap {}", domain()));
    load.push(agent(folders).display().to_string());
    Ok(vec![
        Step::Write(agent(folders), property_list(program)),
        Step::Try(unload()),
        Step::StopDaemon,
        Step::RunWhenFree { words: load, busy_code: STILL_UNLOADING },
    ])
}

/// Succeeds if there is a manager for this user. A login over SSH alone has none.
pub fn manager_probe() -> Vec<String> {
    words(&format!("launchctl print {}", domain()))
}

pub fn service_probe() -> Vec<String> {
    words(&format!("launchctl print {}/{LABEL}", domain()))
}

pub fn uninstall(folders: &BaseDirs) -> Vec<Step> {
    vec![Step::StopService(unload()), Step::Remove(agent(folders))]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes the step that loads the agent, with a `launchctl` that exits with each of `codes` in turn.
    fn load_with(codes: &str) -> (Result<()>, usize) {
        let folder = tempfile::tempdir().unwrap();
        let calls = folder.path().join("calls");
        let script = format!(r#"echo >> "$0"; set -- {codes}; shift $(($(wc -l < "$0") - 1)); exit $1"#);
        let mut step = install(&BaseDirs::new().unwrap(), "instructd").unwrap().pop().unwrap();
        let (Step::Run(words) | Step::RunWhenFree { words, .. }) = &mut step else { panic!("no command") };
        assert_eq!(words[..2], ["launchctl", "bootstrap"]);
        *words = vec!["sh".into(), "-c".into(), script, calls.display().to_string()];
        (step.take(|_| ()), std::fs::read(calls).unwrap().len())
    }

    #[test]
    fn bootstrap_is_tried_again_while_the_old_job_is_unloading() {
        assert!(matches!(load_with("5 5 0"), (Ok(()), 3)));
    }

    #[test]
    fn any_other_failure_of_bootstrap_is_reported_at_once() {
        assert!(matches!(load_with("1 0"), (Err(_), 1)));
    }

    #[test]
    fn a_path_stays_text_in_the_agent() {
        let xml = property_list("/Users/a & <b>/instructd");
        assert!(xml.contains("<string>/Users/a &amp; &lt;b&gt;/instructd</string>"), "{xml}");
    }
}
