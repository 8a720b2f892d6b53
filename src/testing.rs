//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests repeat exactly. `FUZZ_CASES` and `FUZZ_SEED` turn any of them into a long fuzz run.
pub fn seeded(cases: u32) -> Config {
    let number = |name: &str| std::env::var(name).ok().and_then(|value| value.parse::<u32>().ok());
    Config {
        cases: number("FUZZ_CASES").unwrap_or(cases),
        rng_seed: RngSeed::Fixed(number("FUZZ_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        ..Config::default()
    }
}
