//! Profiles for people.

use std::collections::BTreeSet;
use std::io::{self, Write};

use instructd_proto::wire::profile::{Model, Profile, ProfileList, ResolvedProfile};
use textwrap::core::display_width;

use crate::terminal::{self, BOLD, DIM, GOOD, Plain, WARN};

const COLUMNS: usize = 80;
const GAP: usize = 2;

/// A row for each tool and a column for each profile. Those that do not fit go into a further table.
pub fn table(list: &ProfileList) -> io::Result<()> {
    let profiles = &list.profiles;
    let tools: BTreeSet<&String> = profiles.iter().flat_map(|profile| profile.tools.keys()).collect();
    let servers = profiles.iter().flat_map(|profile| &profile.context_servers);
    let mcp_tools: BTreeSet<_> =
        servers.flat_map(|(name, server)| server.tools.keys().map(move |tool| (name, tool))).collect();

    let mut labels = vec!["tool".to_owned()];
    labels.extend(tools.iter().map(|tool| tool.to_string()));
    labels.extend(mcp_tools.iter().map(|(server, tool)| format!("mcp:{server}:{tool}")));
    labels.push(if mcp_tools.is_empty() { "MCP tools" } else { "other MCP tools" }.to_owned());
    let labels = Column::of(labels);
    let column = |profile: &Profile| {
        let all = profile.enable_all_context_servers;
        let own = tools.iter().map(|tool| profile.tools.get(*tool) == Some(&true));
        let mcp = mcp_tools.iter().map(|(server, tool)| {
            profile.context_servers.get(*server).and_then(|it| it.tools.get(*tool).copied()).unwrap_or(all)
        });
        let title = format!("{}{}", profile.id, if profile.id == list.default_profile { "*" } else { "" });
        let switches = own.chain(mcp).chain([all]).map(|on| if on { "on" } else { "-" }.to_owned());
        Column::of([title].into_iter().chain(switches))
    };

    let mut out = terminal::stdout();
    let mut columns = profiles.iter().map(column).peekable();
    while let Some(first) = columns.next() {
        let (mut width, mut shown) = (labels.width + GAP + first.width, vec![first]);
        while let Some(next) = columns.next_if(|next| width + GAP + next.width <= COLUMNS) {
            width += GAP + next.width;
            shown.push(next);
        }
        print_rows(&mut out, &labels, &shown)?;
    }
    writeln!(out, "{DIM}* the default{DIM:#}")?;
    for (id, model) in
        profiles.iter().filter_map(|profile| Some((&profile.id, profile.default_model.as_ref()?)))
    {
        writeln!(out, "{} uses {}", Plain::line(id), model_name(model))?;
    }
    Ok(())
}

struct Column {
    cells: Vec<String>,
    width: usize,
}

impl Column {
    fn of(cells: impl IntoIterator<Item = String>) -> Self {
        let cells: Vec<String> = cells.into_iter().map(|cell| Plain::line(cell).to_string()).collect();
        Self { width: cells.iter().map(|cell| display_width(cell)).max().unwrap_or(0), cells }
    }
}

fn print_rows(out: &mut impl Write, labels: &Column, columns: &[Column]) -> io::Result<()> {
    for (row, label) in labels.cells.iter().enumerate() {
        let style = if row == 0 { BOLD } else { anstyle::Style::new() };
        write!(out, "{style}{label}{style:#}")?;
        let mut padding = labels.width - display_width(label);
        for column in columns {
            let cell = &column.cells[row];
            let style = match cell.as_str() {
                _ if row == 0 => BOLD,
                "on" => GOOD,
                _ => DIM,
            };
            write!(out, "{}{style}{cell}{style:#}", " ".repeat(padding + GAP))?;
            padding = column.width - display_width(cell);
        }
        writeln!(out)?;
    }
    writeln!(out)
}

pub fn resolved(profile: &ResolvedProfile) -> io::Result<()> {
    let mut out = terminal::stdout();
    writeln!(out, "{BOLD}{}{BOLD:#} ({})", Plain::line(&profile.name), Plain::line(&profile.id))?;
    if profile.downgraded && profile.problem.is_none() {
        writeln!(out, "{WARN}in place of the chosen profile, until you run `instructd trust` here{WARN:#}")?;
    }
    if let Some(model) = &profile.default_model {
        writeln!(out, "uses {}", model_name(model))?;
    }
    let mcp = profile
        .mcp_tools
        .iter()
        .flat_map(|(server, tools)| tools.iter().map(move |tool| format!("mcp:{server}:{tool}")));
    let on = Column::of(profile.tools.iter().cloned().chain(mcp));
    if on.cells.is_empty() {
        writeln!(out, "  {DIM}no tools{DIM:#}")?;
    }
    for tool in on.cells {
        writeln!(out, "  {GOOD}on{GOOD:#}   {tool}")?;
    }
    let Column { cells, width } = Column::of(profile.removed.iter().map(|removed| removed.tool.clone()));
    for (tool, removed) in cells.iter().zip(&profile.removed) {
        let padding = " ".repeat(width - display_width(tool) + GAP);
        writeln!(out, "  {DIM}off{DIM:#}  {tool}{padding}{DIM}{}{DIM:#}", Plain::line(&removed.message))?;
    }
    Ok(())
}

fn model_name(model: &Model) -> Plain<String> {
    let part = |key: &str| model.get(key).and_then(|value| value.as_str()).unwrap_or_default();
    Plain::line(format!("{}/{}", part("provider"), part("model")))
}
