fn main() -> std::process::ExitCode {
    cctx::main()
}
