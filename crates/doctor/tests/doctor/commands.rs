//! Commands that name no script, target or recipe, and all that only looks so.

use crate::support::{Files, Repo, repo};

const PACKAGE: &str =
    r#"{"scripts": {"test": "a", "typecheck": "b"}, "devDependencies": {"lint-staged": "1"}}"#;
const MAKEFILE: &str = "TOOLS := vet fmt\nBIN = $(shell pwd)/bin\n-include .env\ninclude mk/more.mk\n\
    build check: a\n\techo deploy: now\n$(TOOLS):\n$(BIN)/tool:\nimage-%:\n%.o: %.c\n";
const JUSTFILE: &str =
    "set shell := ['sh']\nalias t := test\nmod docs\nimport 'more.just'\n@test *args='a': b\n  bench: x\n";

fn saying(text: &str, more: Files) -> Repo {
    let files = [
        ("AGENTS.md", text),
        ("package.json", PACKAGE),
        ("web/package.json", r#"{"scripts": {"dev:web": "a"}}"#),
        ("Makefile", MAKEFILE),
        ("mk/more.mk", "release:\n"),
        ("justfile", JUSTFILE),
        ("more.just", "serve:\n"),
    ];
    repo(&files).with(more).asking("codex")
}

macro_rules! dead {
    ($($name:ident: $text:literal => $words:literal,)*) => {$(
        #[test]
        fn $name() {
            saying($text, &[]).warns("dead_command AGENTS.md", $words);
        }
    )*};
}

dead! {
    a_script_of_pnpm: "Run `pnpm test:unit` before you push." => "use `test`",
    a_script_of_npm: "Run `CI=1 npm run type-check -- -w`." => "use `typecheck`",
    a_script_of_yarn: "Run `yarn lint`, then `yarn lint` again." => "script `lint`, which package.json",
    a_script_of_bun: "```sh\n$ bun install && bun run build # all\n```" => "script `build`",
    a_script_after_cd: "```\ncd web\nnpm run dev\n```" => "web/package.json",
    a_target: "Run `make build deploy V=1`." => "target `deploy`, which Makefile",
    a_script_after_an_option: "Run `npm run --silent build`." => "script `build`",
    a_target_after_an_option: "Run `make -j4 deploy`." => "target `deploy`",
    a_name_with_another_verb_is_no_match: "Run `pnpm lint:web`." => "correct the command",
    a_name_that_is_only_its_last_word_is_no_match: "Run `pnpm e2e:test`." => "correct the command",
    a_recipe: "Run `just bench fast`." => "recipe `bench`, which justfile",
}

#[test]
fn the_range_is_that_of_the_line() {
    let finding = saying("# A\n\n- b\n  ```\n  make build\n  make biuld\n  ```\n", &[])
        .finding("dead_command AGENTS.md");
    let range = finding.range.unwrap();
    assert_eq!([range.start.line, range.start.character, range.end.character], [5, 2, 12]);
}

macro_rules! no_alarm {
    ($($name:ident: $text:literal $(with $file:expr)?,)*) => {$(
        #[test]
        fn $name() {
            saying($text, &[$($file)?]).is_quiet();
        }
    )*};
}

no_alarm! {
    tasks_that_exist: "`npm test` `make check release fmt` `just t` `just test a` `just docs::build` `just serve`",
    a_script_of_another_package: "`pnpm dev:web` `pnpm --filter api build` `npm run build -w api`",
    a_package_managers_own_command: "`pnpm install` `yarn add a` `bun build a.ts` `pnpm dlx a` `npm ci`",
    a_program_of_a_dependency: "`pnpm vitest` `yarn run tsc` `pnpm lint-staged` `bun run src/a.ts`",
    a_pattern_rule: "`make image-web`",
    a_rule_for_any_target: "`make deploy`" with ("mk/more.mk", "%:\n"),
    computed_targets: "`make deploy`" with ("mk/more.mk", "$(addprefix de,ploy):\n"),
    an_include_that_cannot_be_read: "`make deploy`" with ("mk/more.mk", "include $(SDK)/a.mk\n"),
    a_manifest_that_cannot_be_read: "`npm run build`" with ("package.json", "{"),
    a_placeholder: "`npm run <script>` `make TARGET` `pnpm test:<name> a` `npm run test:*` `just $A` `make foo`",
    another_folder: "`make -C ../a deploy` `cd build && make install`\n```\ngit clone a\nnpm run build\n```",
    a_sample_project: "Hello." with ("tests/shop/AGENTS.md", "Run `npm run build`."),
    an_archive: "Hello." with ("docs/archive/2024/AGENTS.md", "Run `make deploy`, and see [it](a/b.md)."),
    a_condition_in_the_sentence_before: "Does the project keep changesets? Look. If so, run `npm run changeset`.",
    a_forbidden_command: "Never run `npm run build`. Run `make lint`, where that is available.",
    a_sentence: "```\nmake sure it works\njust use it\n```\n```python\nmake deploy\n```",
}

#[test]
fn without_a_manifest_nothing_is_known() {
    repo(&[("AGENTS.md", "`npm run build` `make all` `just test`")]).asking("codex").has_no_finding();
}
