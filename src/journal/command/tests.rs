use proptest::prelude::*;

use super::*;

fn covers(passed: &str, failed: &str) -> bool {
    let (passed, failed) = (CommandLine::parse(passed), CommandLine::parse(failed));
    let failed = failed.checks().next().expect("a check");
    passed.checks().any(|check| check.covers(failed))
}

#[test]
fn a_check_is_told_from_a_command_that_only_names_one() {
    for line in [
        "cd web && CI=1 timeout 60 npm run test:unit 2>&1 | tail -5",
        "uv run --with x python -m pytest tests/a.py",
        "./scripts/run_tests.sh",
        "sh check.sh",
        "pctx batch -q flaky 'cargo test'",
        "cargo fmt --check",
        "pnpm --filter web build",
        "docker compose exec api python manage.py test",
        "make -j 4",
        "cat > t.py <<EOF\nx\nEOF\npytest",
    ] {
        assert_eq!(CommandLine::parse(line).checks.len(), 1, "{line}");
    }
    for line in [
        "grep -rn 'cargo test; make' . | head",
        "git add tests && git commit -m 'test it'",
        "python - <<EOF\nmake test\nEOF",
        "npm install jest",
        "uv pip install pytest",
        "cargo run --bin test",
        "cargo fmt",
        "make clean",
        "pytest --version",
        "tracker close 12 tests",
        "python /tmp/test_it.py",
        "test -f x",
    ] {
        assert_eq!(CommandLine::parse(line).checks.len(), 0, "{line}");
    }
}

#[test]
fn the_same_or_a_wider_run_covers_another() {
    for (passed, failed) in [
        ("RUST_BACKTRACE=1 cargo test 2>&1 | tail -5", "cargo test -- --nocapture"),
        ("pytest -q", "python -m pytest tests/test_a.py -k slow --tb short"),
        ("pytest tests", "pytest ./tests/test_a.py::one"),
        ("mix test a_test.exs b_test.exs", "mix test a_test.exs:12"),
        ("pctx batch --cwd api -- npm test", "cd api && npm run test"),
        ("cargo test --workspace", "cargo test -p core parser"),
        ("cargo test", "cargo build"),
        ("go test -run TestX .", "go build ."),
        ("go test -skip Slow ./...", "go build ./pkg/a"),
        ("go test .", "go test -skip Slow ."),
        ("go test -race ./...", "go test ./pkg/a -run TestX"),
        ("make lint test", "make -j8 test"),
        ("npx vitest run", "vitest src/a.test.ts"),
        ("cd assets && node build.js", "node assets/build.js"),
    ] {
        assert!(covers(passed, failed), "{passed}");
    }
}

#[test]
fn a_narrower_or_a_different_run_does_not() {
    for (passed, failed) in [
        ("cargo test parser", "cargo test"),
        ("cargo test --lib", "cargo test"),
        ("cargo test", "cargo test --workspace"),
        ("cargo test", "cargo test --features tls"),
        ("cargo test --features tls one", "cargo test --features tls"),
        ("cargo build", "cargo test"),
        ("cargo test --lib", "cargo build"),
        ("go test -run TestX ./pkg/a", "go build ./..."),
        ("go test -skip Slow .", "go test ."),
        ("go test ./...", "go test -race ./..."),
        ("go test", "go test ./..."),
        ("make", "make test"),
        ("make test", "make test DB=postgres"),
        ("npm run test:unit", "npm test"),
        ("pytest a.py -k one", "pytest a.py"),
        ("pytest --deselect a.py::one", "pytest"),
        ("cd web && npm test", "cd api && npm test"),
        ("npm --prefix web test", "npm --prefix api test"),
        ("DB=sqlite pytest", "export DB=postgres; pytest"),
        ("pytest", "docker compose run api pytest"),
        ("python3.12 -m pytest", "python3.9 -m pytest"),
        (".venv312/bin/pytest", ".venv39/bin/pytest"),
    ] {
        assert!(!covers(passed, failed), "{passed}");
    }
}

#[test]
fn a_line_has_the_greatest_effect_of_its_commands() {
    for (line, effect) in [
        ("git -C a status && ls tests 2>/dev/null", Effect::Looks),
        ("git pull --rebase && git push", Effect::Acts),
        ("python3 -c 'print(1)'", Effect::Improvises),
        ("git commit -m x", Effect::OneOff),
        ("cat > a.txt", Effect::OneOff),
        ("git checkout -- . && git merge x", Effect::Destroys),
        ("git push --force", Effect::Destroys),
        ("rm -rf build && make", Effect::Destroys),
        ("psql -c 'DROP TABLE users'", Effect::Destroys),
        ("npm run db:reset", Effect::Destroys),
        ("ls | xargs rm", Effect::Destroys),
    ] {
        assert_eq!(CommandLine::parse(line).effect(), effect, "{line}");
    }
}

#[test]
fn a_check_of_stashed_or_other_code_is_known() {
    for (line, is_other) in [
        ("git stash && pytest && git stash pop", true),
        ("git checkout main; pytest; git checkout -", true),
        ("git stash && git stash pop && pytest", false),
        ("git switch fix && pytest", false),
    ] {
        let parsed = CommandLine::parse(line);
        assert_eq!(parsed.runs_on_other_code(parsed.checks[0].0), is_other, "{line}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn any_check_covers_itself(
        line in r#"(pctx batch |npx |uv run |make |cargo |test |pytest |python |cd a|-k |-c |<<|&&|[ |;\n'"\\>()a=한-])*"#
    ) {
        let parsed = CommandLine::parse(&line);
        parsed.effect();
        for check in parsed.checks() {
            prop_assert!(check.covers(check));
        }
    }
}
