//! `explain --cost`: what each agent is sent, ranked, with bars.

use std::cmp::Reverse;

use indexmap::IndexMap;
use instructd_doctor::{AgentCost, CostItem, Costs};
use textwrap::core::display_width;

use super::layout::Layout;
use crate::terminal::{BOLD, DIM, GOOD, Plain, WARN, count, paragraph};

const BAR: usize = 12;
const ROWS_SHOWN: usize = 8;

struct Row {
    name: String,
    when: String,
    tokens: usize,
    repeated: usize,
}

pub fn text(costs: &Costs, layout: &Layout<'_>) -> String {
    let start = if costs.cwd == costs.root { "the root".to_owned() } else { layout.paths.show(&costs.cwd) };
    let title = format!("What each agent is sent when it starts in {start}, in tokens:");
    let mut text = paragraph(&title, "", "", layout.width);
    let groups = Vec::from_iter(groups(costs).into_iter().map(|group| (rows(group[0], layout), group)));
    // One scale for all, so that agents can be compared.
    let most = groups.iter().flat_map(|(rows, _)| rows).map(|row| row.tokens).max().unwrap_or(0);
    for (rows, group) in &groups {
        let names = Vec::from_iter(group.iter().map(|it| it.agent)).join(", ");
        let repeats = match group[0].repeated_tokens {
            0 => String::new(),
            tokens => format!("; {WARN}~{tokens} of all that it gets are repeats{WARN:#}"),
        };
        let head = format!("{BOLD}{names}{BOLD:#}: ~{} at the start{repeats}", group[0].start_tokens);
        text += &format!("\n{}", paragraph(&head, "", "", layout.width));
        text += &lines(rows, most, layout.width);
    }
    if groups.iter().any(|(_, group)| group[0].repeated_tokens > 0) {
        text += &format!(
            "\n{DIM}▒ is text that the model has already. `instructd doctor` says from where.{DIM:#}\n"
        );
    }
    text
}

/// The agents in use, or all real ones if none is. Those that are sent the same stand together.
fn groups(costs: &Costs) -> Vec<Vec<&AgentCost>> {
    let is_shown = |it: &&AgentCost| match costs.in_use[..] {
        [] => instructd_agents::all().any(|known| known.dialect() == it.dialect && known.is_real()),
        _ => costs.in_use.contains(&it.dialect),
    };
    let mut groups: Vec<Vec<&AgentCost>> = Vec::new();
    for agent in costs.agents.iter().filter(is_shown) {
        match groups
            .iter_mut()
            .find(|it| (it[0].start_tokens, &it[0].items) == (agent.start_tokens, &agent.items))
        {
            Some(group) => group.push(agent),
            None => groups.push(vec![agent]),
        }
    }
    groups.sort_by_key(|group| Reverse(group[0].start_tokens));
    groups
}

/// Unless all is asked for, the skills that arrive together make one row, and so do the cheapest rows.
fn rows(agent: &AgentCost, layout: &Layout<'_>) -> Vec<Row> {
    let mut joined: IndexMap<_, Vec<&CostItem>> = IndexMap::new();
    for item in &agent.items {
        let apart = (!item.is_skill || layout.shows_all).then_some(&item.path);
        joined.entry((apart, &item.arrival)).or_default().push(item);
    }
    let row = |((apart, when), items): ((Option<&_>, &String), Vec<&CostItem>)| Row {
        name: match apart {
            Some(_) => layout.paths.show(&items[0].path),
            None => format!("the list of {}", count(items.len(), "skill")),
        },
        when: Plain::line(when).to_string(),
        tokens: items.iter().map(|it| it.tokens).sum(),
        repeated: items.iter().map(|it| it.repeated_tokens).sum(),
    };
    let mut rows = Vec::from_iter(joined.into_iter().map(row));
    rows.sort_by_key(|row| Reverse(row.tokens));
    if rows.len() > ROWS_SHOWN && !layout.shows_all {
        let rest = rows.split_off(ROWS_SHOWN - 1);
        rows.push(Row {
            name: format!("and {} more", rest.len()),
            when: "`--all` shows them".into(),
            tokens: rest.iter().map(|it| it.tokens).sum(),
            repeated: rest.iter().map(|it| it.repeated).sum(),
        });
    }
    rows
}

fn lines(rows: &[Row], most: usize, width: usize) -> String {
    let figures = most.to_string().len() + 1;
    let margin = " ".repeat(figures + BAR + 6);
    let room = width.saturating_sub(margin.len());
    let names =
        rows.iter().map(|row| display_width(&row.name)).filter(|it| *it <= room / 2).max().unwrap_or(0);
    let line = |row: &Row| {
        let cells = (BAR * row.tokens).div_ceil(most.max(1));
        let again = (cells * row.repeated).div_ceil(row.tokens.max(1));
        let (new, old) = ("█".repeat(cells - again), "▒".repeat(again));
        let bar = format!("{GOOD}{new}{GOOD:#}{WARN}{old}{WARN:#}{:1$}", "", BAR - cells);
        let remark = match row.repeated {
            0 => row.when.clone(),
            repeated if repeated == row.tokens => format!("{}, all repeated", row.when),
            repeated => format!("{}, ~{repeated} repeated", row.when),
        };
        let head = format!("  {:>figures$}  {bar}  {}", format!("~{}", row.tokens), row.name);
        let gap = names.saturating_sub(display_width(&row.name)) + 2;
        match display_width(&row.name) + gap + display_width(&remark) <= room {
            true => format!("{head}{:gap$}{DIM}{remark}{DIM:#}\n", ""),
            false => {
                let indent = format!("{margin}  ");
                format!("{head}\n{DIM}{}{DIM:#}\n", paragraph(&remark, &indent, &indent, width).trim_end())
            }
        }
    };
    rows.iter().map(line).collect()
}
