//! Each agent's hook reads any event. It names only absolute paths, and of a shell command only files that exist,
//! unless it applies a patch.
#![no_main]

use std::path::Path;
use std::sync::Arc;

use instructd_agents::hook::{Fields, Incoming};
use instructd_loader::{Environment, Host};
use instructd_vfs::{Memory, View};
use serde_json::{Value, json};

const TOOLS: [&str; 3] = ["Bash", "Read", "read"];

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (number, text) = (usize::from(input.0), input.1);
    let mut files = Memory::default();
    ["/r/a.md", "/r/up/s.md", "/r/transcript"].iter().for_each(|path| files.write(Path::new(path), text));
    let (view, variables) = (View::of(Arc::new(files)), Default::default());
    let host = Host::with_folders(Path::new("/home/user"), Path::new("/etc"));

    let tool = TOOLS[number % TOOLS.len()];
    let tool_input =
        if tool == "Bash" { json!({"command": text}) } else { json!({"file_path": text, "filePath": text}) };
    for point in instructd_agents::all().filter_map(|agent| agent.hook_point) {
        let events = Vec::from_iter(point.triggers.iter().map(|trigger| trigger.event));
        let mut json = json!({
            "hook_event_name": events.get(number / TOOLS.len() % events.len().max(1)),
            "session_id": "s", "cwd": "/r", "transcript_path": "transcript", "source": "fork", "prompt": text,
            "tool_name": tool, "tool_input": tool_input,
        });
        if let Ok(Value::Object(members)) = serde_json::from_str(&format!("{{{text}}}")) {
            json.as_object_mut().unwrap().extend(members);
        }
        let Ok(fields) = serde_json::from_value::<Fields>(json) else { continue };
        let env = &Environment::new(&variables, &host);
        let incoming =
            Incoming { fields: &fields, view: &view, env, process_folder: None, command_line: Vec::new };
        let Some(event) = (point.read)(&incoming) else { continue };

        assert!(event.paths.iter().all(|path| path.is_absolute()), "{:?}", event.paths);
        let is_a_command = fields.tool_input == json!({"command": text}) && !text.contains("*** ");
        let existing = event.paths.iter().filter(|_| is_a_command).chain(&event.mentions);
        assert!(existing.chain(&event.occasion.shown).all(|path| view.is_file(path)));
    }
});
