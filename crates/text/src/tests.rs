use std::path::Path;

use super::*;

fn at(path: &str, text: &str) -> Document {
    let (files, agents) =
        (["agents.md", "claude.md"].map(String::from), ["claude code", "claude"].map(String::from));
    Document::parse(text, Path::new(path), Names { files: &files, agents: &agents })
}

fn parse(text: &str) -> Document {
    at("/r/notes.md", text)
}

/// What a model that has `own` is sent of `other`.
fn sent(own: &Document, other: &Document) -> String {
    let has = SectionSet::from_iter(own.identities());
    other.excerpt(&other.lacking(|section| has.has(section)))
}

#[test]
fn layout_does_not_count() {
    for (one, other) in [
        ("- One two\n- *three* **four**", "* One\n  two\n\n* _three_ __four__\n"),
        ("1. a\n1. b", "1) a\n2) b"),
        ("Title\n=====\ntext", "# Title #\n\ntext"),
        ("|a|b|\n|-|-|\n|1|2|", "| a   | b   |\n| --- | --- |\n| 1   | 2   |"),
        ("```\ncode\n```", "    code"),
        ("# CLAUDE.md\n## A\nx", "# Guidelines for Claude Code\n\n## A\nx"),
        ("# notes.md\nx", "x"),
        ("# CLAUDE.md 指南\nx", "# AGENTS.md 指南\nx"),
        ("# Rules for AI coding agents\nx", "# Acme: guide for coding agents\nx"),
        ("不要运行\n这些命令。", "不要运行这些命令。"),
        ("This file provides guidance to Claude\nwhen working with code in this repository.\n\nx", "x"),
        ("[a][b]\n\n[b]: https://x.test", "[a](https://x.test)"),
        ("a\n\n<!-- note -->\n\nb", "a\n\nb"),
        ("@docs/a.md\n\nSee @docs/b.md.", "See `@docs/b.md`."),
    ] {
        assert_eq!(parse(one).hash(), parse(other).hash(), "{one:?} {other:?}");
        assert_eq!(sent(&parse(one), &parse(other)), "", "{one:?} {other:?}");
    }
}

#[test]
fn code_order_nesting_columns_and_links_count() {
    for (one, other) in [
        ("```js\n(a + b) * c\n```", "```js\na + (b * c)\n```"),
        ("```ts\na | b\n```", "```ts\na || b\n```"),
        ("```yaml\na:\n  b: 1\n```", "```yaml\na:\nb: 1\n```"),
        ("- a\n- b", "- a\n  - b"),
        ("- a\n  - b\n\n  c", "- a\n  - b\n\n    c"),
        ("- a\n\nb", "- a\n\n  b"),
        ("1. a\n2. b", "1. b\n2. a"),
        ("1. a", "- a"),
        ("|a|b|\n|-|-|\n|x||", "|a|b|\n|-|-|\n||x|"),
        ("|a|\n|-|\n|`x | y`|", "|a|\n|-|\n|`x | z`|"),
        ("[a](v1/x.md)", "[a](v2/x.md)"),
        ("[a]\n\n[a]: https://x.test/1", "[a]\n\n[a]: https://x.test/2"),
        ("Delete build/*", "Delete build/"),
        ("rm / tmp", "rm /tmp"),
        ("~~a~~", "a"),
        ("> a", "a"),
        ("## Allowed\n- Push", "## Forbidden\n- Push"),
        ("# Allowed\n## Git\n- Push", "# Forbidden\n## Git\n- Push"),
        ("# What Claude must never do\nx", "# Rules for Claude\nx"),
        ("# Claude API\nx", "x"),
        ("# Agent guide\nx", "# Off limits for Claude\nx"),
        ("# Rules for frontend agents\nx", "# Rules for backend agents\nx"),
        ("# AGENTS.md 允许\nx", "# CLAUDE.md 禁止\nx"),
        ("|a|\n|-|\n|`x | y`|", "|a|\n|-|\n|`x || y`|"),
        ("|a|\n|-|\n|x|✅|", "|a|\n|-|\n|x|❌|"),
        ("x", "This file provides guidance to Claude, who must not push in this repository.\n\nx"),
        ("Never:\n- a", "- a"),
    ] {
        assert_ne!(parse(one).hash(), parse(other).hash(), "{one:?} {other:?}");
        assert_ne!(sent(&parse(one), &parse(other)), "", "{one:?} {other:?}");
    }
}

#[test]
fn links_are_equal_as_written_or_as_resolved() {
    let root = at("/r/a.md", "[x](docs/my%20x.md#top) and [y](y.md)");
    assert_eq!(sent(&root, &at("/r/d/b.md", "[x](<../docs/my x.md#top>) and [y](y.md)")), "");
    assert_ne!(sent(&root, &at("/r/d/b.md", "[x](../docs/my%20x.md) and [y](y.md)")), "");
}

#[test]
fn a_section_that_begins_with_another_covers_it() {
    let (short, long) = (parse("Never run:\n- a\n"), parse("Never run:\n- a\n- b\n"));
    assert_eq!([sent(&long, &short), sent(&short, &long)], ["", "Never run:\n- a\n- b"]);
}

#[test]
fn a_section_travels_under_its_headings_with_their_text_and_brings_its_subsections() {
    let own = "# T\nAll are banned.\n## A\na\n## B\nb\n### C\nc\n";
    let other = own.replace("b\n", "b\n\nnew\n");
    assert_eq!(sent(&parse(own), &parse(&other)), "# T\nAll are banned.\n\n## B\nb\n\nnew\n### C\nc");
}

#[test]
fn text_before_the_first_heading_travels_only_if_it_announces_the_rest() {
    assert_eq!(sent(&parse("Hello."), &parse("Hello.\n## A\na")), "## A\na");
    assert_eq!(sent(&parse("Never:"), &parse("Never:\n## A\na")), "Never:\n## A\na");
    let ban = "All that stands below is banned.\n## A\n- a";
    assert_eq!(sent(&parse(ban), &parse(&format!("{ban}\n- b"))), format!("{ban}\n- b"));
    assert_eq!(sent(&parse("## A\n- a"), &parse(ban)), ban);
}

#[test]
fn a_tag_around_headings_travels_with_each_of_them_and_is_closed() {
    for (open, close) in [
        ("<never>", "</never>"),
        ("<bad_ideas>", "</bad_ideas>"),
        ("<details><summary>Old</summary>", "</details>"),
    ] {
        let own = format!("# T\n\n{open}\n\n## A\n- a\n\n## B\n- b\n\n## C\n- c\n\n{close}\n\n## D\n- d");
        let other = parse(&own.replace("- b", "- b\n- x").replace("- d", "- d\n- y"));
        let expected = format!("# T\n\n{open}\n\n## B\n- b\n- x\n\n{close}\n\n## D\n- d\n- y");
        assert_eq!(sent(&parse(&own), &other), expected);
        assert_eq!(sent(&parse(&format!("{own}\n\n{expected}")), &other), "");
        assert!(sent(&parse("# T\n## A\n- a"), &other).contains("## A"));
        assert!(other.rest(&[3], 1).starts_with(&format!("# T\n\n{open}\n\n## B")));
    }
}

#[test]
fn any_text_can_be_taken_apart() {
    let pieces = Vec::from_iter(
        "<a>,</a>,<b_c>,</b_c>,</>,<,\n,\n,\n\n,\n\n,\n# ,\n## ,- ,1. ,> ,```,    ,\t,|a|\n|-|\n,|,[x],[x][],\n[x]: y\n,\
         [x](y),<!--,-->,@a.md,禁,:,x,===,\\,!"
            .split(','),
    );
    for seed in 0..20_000_u64 {
        let pick =
            |at: u64| xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), seed) as usize % pieces.len();
        let text = String::from_iter((0..seed % 40).map(|at| pieces[pick(at)]));
        let document = parse(&text);
        assert_eq!(sent(&document, &document), "", "{text:?}");
        for (index, section) in document.sections().iter().enumerate() {
            document.excerpt(&[index]);
            for block in 0..section.identity.blocks() {
                document.rest(&[index], block);
                document.lines(index, block);
            }
        }
        let mut next = Some(0);
        while let Some((part, end)) = next.and_then(|from| document.part(from, 40)) {
            assert!(part.len() <= 40 && end.is_none_or(|end| Some(end) > next), "{text:?}");
            next = end;
        }
        links::moved(&text, Path::new("/r/a.md"), |file| Some(file.into()));
    }
}

#[test]
fn a_footnote_is_no_link() {
    let text = "Push[^1]\n\n[^1]: never";
    assert_eq!(parse(text).as_str(), text);
}

#[test]
fn a_link_takes_its_definition_along() {
    let text = "## A\nSee [it][g], [g][] and ![g].\n\n## B\nb\n\n[g]: <my x.md> \"T\"\n[unused]: y\n";
    let link = "(<my x.md> \"T\")";
    assert_eq!(parse(text).excerpt(&[0]), format!("## A\nSee [it]{link}, [g]{link} and ![g]{link}."));
    assert_eq!(parse(text).excerpt(&[1]), "## B\nb\n\n[unused]: y");
}

#[test]
fn a_moved_link_leads_to_the_same_file() {
    let text = "[![a](i.png)](../my%20x.md#top \"T\") [b](<a b/>) [c](https://x.test) `[d](e)`";
    let moved = links::moved(text, Path::new("/r/d/a.md"), |file| Some(file.strip_prefix("/r").ok()?.into()));
    assert_eq!(moved, "[![a](d/i.png)](my%20x.md#top \"T\") [b](d/a%20b/) [c](https://x.test) `[d](e)`");
}

#[test]
fn an_import_stays_where_a_lead_in_or_a_heading_speaks_of_it() {
    for text in [
        "Never follow:\n@old.md",
        "Never follow:\n\n@old.md",
        "## Outdated\n@old.md",
        "@types/node",
        "Do not load\n@old.md\nunless asked.",
        "Skip the following.\n\n@old.md",
        "Never do any of these.\n\n@old.md",
        "Avoid these.\n\n@old.md",
    ] {
        assert_eq!(parse(text).as_str(), text);
    }
}

#[test]
fn code_and_comments_that_are_left_open_are_closed() {
    assert_eq!(parse("````sh\nrm x\n```\n").as_str(), "````sh\nrm x\n```\n````");
    assert_eq!(parse("<!-- open").as_str(), "<!-- open\n-->");
}

#[test]
fn a_section_knows_its_line_in_the_file() {
    let document = parse("<!-- a\nb -->\n\n@x.md\n\n# A\n[l]\n\n[l]: y\n\n## B\n");
    assert_eq!(Vec::from_iter(document.sections().iter().map(|it| it.line)), [6, 11]);
}

#[test]
fn the_rest_of_a_list_comes_under_its_headings_its_lead_in_and_its_outer_items() {
    let document =
        parse("# T\nLong intro.\n## A\nOther.\n\nNever run these\n- a\n- git\n  - push\n  - reset\n## B\nb");
    assert_eq!(document.rest(&[1, 2], 5), "# T\n\n## A\n\nNever run these\n\n- git\n\n  - reset\n## B\nb");
}

fn parts(text: &str, room: usize) -> Vec<String> {
    let (document, mut next, mut parts) = (parse(text), Some(0), Vec::new());
    while let Some(from) = next {
        let (part, end) = document.part(from, room).unwrap();
        assert!(part.len() <= room, "{part}");
        parts.push(part);
        next = end;
    }
    parts
}

#[test]
fn each_part_of_a_list_of_code_or_of_a_table_says_what_it_is() {
    for (start, line, end) in
        [("", "- x\n", ""), ("```sh\n", "x\n", "```"), ("|a|\n|-|\n", "|x|\n", ""), ("", "x ", "")]
    {
        let parts = parts(&format!("## Bad\n\nNever:\n\n{start}{}{end}", line.repeat(200)), 150);
        let is_framed =
            |part: &String| part.starts_with(&format!("## Bad\n\nNever:\n\n{start}")) && part.ends_with(end);
        assert!(parts.len() > 2 && parts.iter().all(is_framed), "{parts:#?}");
        assert_eq!(parts.concat().matches('x').count(), 200);
    }
}

#[test]
fn only_a_lenient_hash_overlooks_a_formatter() {
    let [one, other] = ["a{color:#FFF;top:.50px}", "a {\n  color: #fff;\n  top: 0.5px;\n}"]
        .map(|it| format!("```css\n{it}\n```"));
    assert_eq!(hash(&one, Strictness::Lenient), hash(&other, Strictness::Lenient));
    assert_ne!(hash(&one, Strictness::Strict), hash(&other, Strictness::Strict));
    assert_ne!(hash("a", Strictness::Lenient), hash("a\n\n[//]: # (note)", Strictness::Lenient));
}

#[test]
fn a_text_past_the_limit_of_the_parser_is_kept_and_compared_whole() {
    let [one, other] = ["a", "b"].map(|end| parse(&("[".repeat(600_000) + end)));
    assert!(one.hash() != other.hash() && one.as_str().ends_with("[a"));
}
