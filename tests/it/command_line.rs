use crate::sandbox::Sandbox;

#[test]
fn an_unknown_command_is_an_error() {
    Sandbox::new().cctx(&["frobnicate"]).fails_with("unrecognized subcommand");
}

#[test]
fn completions_name_the_flags() {
    Sandbox::new().cctx(&["completions", "bash"]).exits(0).shows("--budget");
}
