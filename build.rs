//! Links the programs at a fixed address on GNU/Linux.
//!
//! Grammars and tables hold over 100,000 pointers. Relocating them would be half of every start-up, and
//! agents start cctx for each hook. Libraries, heap and stack are still placed at random, and
//! `CCTX_PIE=1` keeps a position-independent build for those whose policy asks for one.

fn main() {
    println!("cargo::rerun-if-env-changed=CCTX_PIE");
    let is = |name: &str, wanted: &str| std::env::var(name).is_ok_and(|value| value == wanted);
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is_static
        && !is("CCTX_PIE", "1")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
