//! A shell tool's result without the lines that each client wraps around it.

/// Lines of Claude Code, Codex and Gemini CLI that come before or after the output itself.
const WRAPPING: [&str; 8] = [
    "<untrusted_context>",
    "</untrusted_context>",
    "Process Group PGID:",
    "Chunk ID:",
    "Wall time:",
    "Original token count:",
    "Total output lines:",
    "Output:",
];
/// What follows these is a hook's text, perhaps our own block.
const HOOK_TEXT: [&str; 2] = ["\n\n<hook_context>", "\n\nTool \"bash\" succeeded. Additional guidance"];
const BEFORE_EXIT_CODE: [&str; 4] = ["Exit code ", "Exit code: ", "Exit Code: ", "Process exited with code "];
const STILL_RUNNING: [&str; 3] =
    ["Command running in background", "Command timed out and", "Process running with session ID"];

pub struct ShellOutput<'t> {
    pub body: &'t str,
    pub exit_code: Option<i32>,
}

impl<'t> ShellOutput<'t> {
    pub fn parse(text: &'t str) -> Self {
        let text = &text[..HOOK_TEXT.iter().find_map(|start| text.rfind(start)).unwrap_or(text.len())];
        let mut exit_code = None;
        let mut is_wrapping = |line: &str| {
            let code = exit_code_in(line.trim_end());
            exit_code = exit_code.or(code);
            code.is_some()
                || line.trim().is_empty()
                || (WRAPPING.iter().any(|start| line.starts_with(start)) && !line.starts_with("Output: "))
        };
        let head: usize = text.split_inclusive('\n').take_while(|line| is_wrapping(line)).map(str::len).sum();
        let rest = &text[head..];
        let tail: usize =
            rest.split_inclusive('\n').rev().take_while(|line| is_wrapping(line)).map(str::len).sum();
        let body = rest[..rest.len() - tail].trim_end();
        Self { body: body.strip_prefix("Output: ").filter(|_| head > 0).unwrap_or(body), exit_code }
    }

    pub fn is_unfinished(&self) -> bool {
        STILL_RUNNING.iter().any(|start| self.body.starts_with(start))
    }

    /// Whether a build or a test run says that it failed, for when its exit status is lost in a pipe.
    pub fn reports_failure(&self) -> bool {
        self.body.lines().rev().take(200).any(|line| {
            let words: Vec<&str> =
                line.split([' ', ',', ';', '.', '(', ')']).filter(|word| !word.is_empty()).collect();
            let counts_failures = |pair: &[&str]| {
                pair[0].parse::<u32>().is_ok_and(|count| count > 0)
                    && matches!(pair[1], "failed" | "failing" | "failure" | "failures" | "error" | "errors")
            };
            let starts = [
                "error:",
                "error[",
                "FAIL",
                "** (",
                "Traceback (most",
                "npm ERR!",
                "make: ***",
                "BUILD FAIL",
            ];
            words.windows(2).any(counts_failures)
                || starts.iter().any(|start| line.starts_with(start))
                || line.contains(": error")
        })
    }

    pub fn lacks_a_file(&self) -> bool {
        ["No such file", "Permission denied"].iter().any(|cause| self.body.contains(cause))
    }

    /// The handle in the first line of a digest.
    pub fn spool_handle(&self) -> Option<&'t str> {
        let words = self.body.lines().next()?.split(|c: char| !(c.is_ascii_alphanumeric() || c == '@'));
        words
            .into_iter()
            .find(|word| word.strip_prefix("@s").is_some_and(|number| number.parse::<u64>().is_ok()))
    }
}

fn exit_code_in(line: &str) -> Option<i32> {
    let copilot =
        || line.strip_prefix('<')?.strip_suffix('>')?.rsplit_once("exit code ").map(|(_, code)| code);
    BEFORE_EXIT_CODE.iter().find_map(|start| line.strip_prefix(start)).or_else(copilot)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clients_wrapping_comes_off() {
        for text in [
            "Exit code 3\nout\nboom",
            "Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nout\nboom\n",
            "<untrusted_context>\nOutput: out\nboom\nExit Code: 3\nProcess Group PGID: 141\n</untrusted_context>",
            "out\nboom\n<shellId: 1 completed with exit code 3>",
        ] {
            let output = ShellOutput::parse(text);
            assert_eq!((output.body, output.exit_code), ("out\nboom", Some(3)), "{text}");
        }
    }

    #[test]
    fn a_count_of_no_failures_is_no_failure() {
        let outputs =
            ["12 tests, 0 failures", "ok. 3 passed; 0 failed", "12 tests, 2 failures", "error[E0308]: x"];
        assert_eq!(
            outputs.map(|text| ShellOutput::parse(text).reports_failure()),
            [false, false, true, true]
        );
    }
}
