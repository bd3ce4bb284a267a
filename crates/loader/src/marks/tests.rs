use super::*;

const CONTENT: &str = "<!-- From NOTES.md: -->\n\nTitle\n=====\n\n* Use *tabs*, and __never__\n  push.\n\n1) One\n1) Two\n\n\
    |a|b|\n|-|-|\n|1|2|\n\n```ts\nconst a = x => {return 'y'}\n```\n\n```sh\ncat a | wc\n```";

fn found(text: &str) -> Output<'_> {
    Output::find(text, Syntax::Markdown).unwrap()
}

#[test]
fn taking_a_block_out_gives_the_original_bytes() {
    let bodies = ["", "\n", "a", "a\n", "a\n\n\n", "a\r\nb\r\n", "a\r\nb", "a\r", "\n\na\n"];
    for head in ["", "\u{feff}", "---\na: b\n---\n"] {
        for text in bodies.map(|body| format!("{head}{body}")) {
            let marked = insert(&text, end_of(&text), CONTENT, Syntax::Markdown);
            assert!(found(&marked).is_intact(), "{marked:?}");
            assert_eq!(found(&marked).take_out().0, text, "{marked:?}");
        }
    }
}

#[test]
fn a_block_keeps_its_place_when_lines_are_added_below() {
    let marked = insert("Above.\n", end_of("Above.\n"), "Ours.", Syntax::Markdown) + "\nBelow.\n";
    let (text, place) = found(&marked).take_out();
    assert_eq!(text, "Above.\n\nBelow.\n");
    assert_eq!(insert(&text, place, "Ours.", Syntax::Markdown), marked);
}

#[test]
fn formatting_is_no_edit() {
    let formatted = "<!-- From NOTES.md: -->\n\n# Title\n\n- Use _tabs_, and **never** push.\n\n1. One\n2. Two\n\n\
        | a   | b   |\n| --- | --- |\n| 1   | 2   |\n\n```ts\nconst a = (x) => {\n  return \"y\";\n};\n```\n\n\
        ```sh\ncat a | wc\n```";
    let file = whole_file("paths:\n  - \"src/**\"", Some("a.md"), CONTENT);
    let file = file.replace(CONTENT, formatted).replace("\"src/**\"", "'src/**'").replace('\n', "\r\n");
    assert!(found(&file).is_intact());
}

#[test]
fn each_change_of_meaning_is_an_edit() {
    let file = whole_file("paths:\n  - \"src/**\"", Some("a.md"), CONTENT);
    let edits = [
        ("tabs", "Tabs"),
        ("push.", "push?"),
        ("a | wc", "a wc"),
        ("src/**", "src/*"),
        ("a.md", "b.md"),
        ("1) Two", "   1) Two"),
        ("|1|2|", "||1 2|"),
    ];
    for (old, new) in edits.into_iter().chain([("---\n\n", "---\nMine.\n\n"), ("1) Two\n", "")]) {
        assert!(!found(&file.replacen(old, new, 1)).is_intact(), "{old} to {new}");
    }
    assert!(!found(&(file + "Mine.\n")).is_intact());
}

#[test]
fn a_missing_or_a_second_mark_is_an_edit() {
    let marked = insert("", 0, "Ours.", Syntax::Markdown);
    assert!(!found(&marked.replace(END, "gone")).is_intact());
    assert!(!found(&format!("{marked}\nMine.\n\n{marked}")).is_intact());
}

#[test]
fn a_mark_in_code_is_an_example() {
    let example = format!("```md\n{}```\n", insert("", 0, "Ours.", Syntax::Markdown));
    assert!(Output::find(&example, Syntax::Markdown).is_none());
}

#[test]
fn output_names_its_sources() {
    assert_eq!(
        Vec::from_iter(
            found(&whole_file("", Some("a b.md"), CONTENT)).parts().iter().flat_map(|it| it.original)
        ),
        ["a b.md", "NOTES.md"]
    );
}

#[test]
fn version_1_is_still_read() {
    let stored = "Mine.\n\n<!-- instructd sync wrote this block. Edit its sources, not the block. (v1 b2f76031) -->\n\n\
        @AGENTS.md\n\n<!-- instructd sync: end of the block. -->\n";
    assert!(found(stored).is_intact(), "{}", found(stored).present_hash());
    assert_eq!(found(stored).take_out().0, "Mine.\n");
}
