fn main() -> std::process::ExitCode {
    cctx::main_of_pctx()
}
