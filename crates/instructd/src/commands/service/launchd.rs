//! The steps for launchd.

use std::path::PathBuf;

use anyhow::Result;
use directories::BaseDirs;
use serde_json::json;

use super::{Step, words};

const LABEL: &str = "instructd";

fn agent(folders: &BaseDirs) -> PathBuf {
    folders.home_dir().join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn unload() -> Step {
    Step::Try(words(&format!("launchctl bootout {}/{LABEL}", domain())))
}

fn property_list(program: &str) -> Result<String> {
    let job = json!({
        "Label": LABEL,
        "ProgramArguments": [program, "serve"],
        "RunAtLoad": true,
        "KeepAlive": {"SuccessfulExit": false},
    });
    let mut xml = Vec::new();
    plist::to_writer_xml(&mut xml, &job)?;
    Ok(String::from_utf8(xml)? + "\n")
}

pub fn install(folders: &BaseDirs, program: &str) -> Result<Vec<Step>> {
    let mut load = words(&format!("launchctl bootstrap {}", domain()));
    load.push(agent(folders).display().to_string());
    Ok(vec![
        Step::Write(agent(folders), property_list(program)?),
        unload(),
        Step::StopDaemon,
        Step::Run(load),
    ])
}

pub fn uninstall(folders: &BaseDirs) -> Vec<Step> {
    vec![unload(), Step::Remove(agent(folders))]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_text_in_the_agent() {
        let xml = super::property_list("/Users/a & <b>/instructd").unwrap();
        let job: serde_json::Value = plist::from_bytes(xml.as_bytes()).unwrap();
        assert_eq!(job["ProgramArguments"], serde_json::json!(["/Users/a & <b>/instructd", "serve"]));
    }
}
