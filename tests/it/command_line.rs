use crate::sandbox::Sandbox;

#[test]
fn an_unknown_command_is_an_error() {
    Sandbox::new().cctx(&["frobnicate"]).fails_with("unrecognized subcommand");
    Sandbox::new().cctx(&["log", "a.log"]).fails_with("run `pctx log`");
}

#[test]
fn completions_name_the_flags() {
    Sandbox::new().cctx(&["completions", "bash"]).exits(0).shows("--budget");
}

#[test]
fn both_programs_get_man_pages() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["man", "--out", "man1"]).exits(0);
    assert!(std::fs::read_to_string(sandbox.project.join("man1/pctx-log.1")).unwrap().contains(r"\-\-since"));
    assert!(sandbox.project.join("man1/cctx-journal-record.1").exists());
}

#[test]
#[cfg_attr(windows, ignore = "a symlink needs a privilege")]
fn a_symlink_named_pctx_is_the_probes() {
    let sandbox = Sandbox::new();
    crate::sandbox::symlink(crate::sandbox::CCTX, sandbox.temp.join("pctx")).unwrap();
    sandbox.write("a.json", "{ \"ok\": false }");
    crate::sandbox::Run::of(sandbox.command(sandbox.temp.join("pctx")).args(["json", "a.json"]))
        .exits(0)
        .shows("{\"ok\":false}");
}

#[test]
fn an_error_about_the_arguments_is_scrubbed() {
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", "scrub.patterns = ['ACME[0-9]+']");
    sandbox.cctx(&["grep", "--ACME123456", "x"]).fails_with("[REDACTED:custom]").hides("ACME123456");
}

#[test]
#[cfg_attr(windows, ignore = "pctx is the whole program there")]
fn pctx_is_small_and_says_when_cctx_is_not_there() {
    use crate::sandbox::{CCTX, PCTX, Run};
    let size = |program| std::fs::metadata(program).unwrap().len();
    assert!(size(PCTX) * 10 < size(CCTX));
    let sandbox = Sandbox::new();
    let alone = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let pctx = alone.path().join("pctx");
    std::fs::hard_link(PCTX, &pctx).unwrap();
    let version = |path: &std::path::Path| Run::of(sandbox.command(&pctx).env("PATH", path).arg("--version"));
    version(alone.path()).fails_with("cannot start cctx");
    version(std::path::Path::new(CCTX).parent().unwrap()).shows("pctx ");
}
