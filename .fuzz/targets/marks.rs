//! What sync writes is found again, is intact with either line end, and comes out without a trace.
#![no_main]

use instructd_loader::marks::{self, Output, Syntax};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, content) = input.split_once('\0').unwrap_or((input, "Ours."));
    for syntax in [Syntax::Markdown, Syntax::Hash] {
        if let Some(output) = Output::find(text, syntax) {
            let (rest, ours) = (output.take_out().0, output.range());
            let kept = [&text[..ours.start], &text[ours.end..]].concat();
            let is_kept = rest.split(['\r', '\n']).collect::<String>() == kept.replace(['\r', '\n'], "");
            assert!(output.is_whole_file || is_kept, "more than line ends went with the block");
        }
    }
    // Sync copies no comment, and gives a copy plain line feeds.
    if input.contains("instructd sync") || content.contains('\r') {
        return;
    }

    for syntax in [Syntax::Markdown, Syntax::Hash] {
        let marked = marks::insert(text, marks::end_of(text), content, syntax);
        // An open fence can swallow a mark. Sync then takes another way.
        let Some(output) = Output::find(&marked, syntax).filter(Output::is_intact) else {
            let may_stay_open = |text: &str| text.contains(['`', '~', '<', '-']);
            assert!(may_stay_open(text) || may_stay_open(content), "a plain block is not intact: {marked:?}");
            continue;
        };
        assert_eq!(output.take_out().0, text, "{marked:?}");
        check_line_ends(&marked, &output, syntax);
    }

    let copy = marks::whole_file("a: b", Some("a b.md"), content);
    let output = Output::find(&copy, Syntax::Markdown).expect("a copy has its mark");
    assert!(output.is_intact() && output.parts()[0].original == Some("a b.md"), "{copy:?}");
    check_line_ends(&copy, &output, Syntax::Markdown);
});

/// Git converts no file that has a carriage return already.
fn check_line_ends(text: &str, output: &Output<'_>, syntax: Syntax) {
    if !text.contains(['\r', '\0']) {
        let converted = text.replace('\n', "\r\n");
        let again = Output::find(&converted, syntax).filter(Output::is_intact);
        assert_eq!(again.map(|it| it.present_hash()), Some(output.present_hash()), "{converted:?}");
    }
}
