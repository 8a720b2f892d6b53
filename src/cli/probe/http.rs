//! `pctx http`.

use std::io::Read;
use std::time::Duration;

use clap::Args;

use super::json::JsonFlags;
use crate::answer::Output;
use crate::cli::options::Options;
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::probe::http::{self, Request, Variable};
use crate::probe::source::Input;
use crate::text::budget::Budget;
use crate::text::units;

const MAX_SENT_BYTES: u64 = 256_000_000;

#[derive(Args, Debug)]
#[command(after_help = "Examples:
  pctx http 'localhost:8080/users/{id}' --var id=1,2,3
  pctx http https://api.example.com/orders --env-header 'Authorization=Bearer API_TOKEN' --count-by status
  pctx http localhost:8080/orders --body '{\"item\": 7}'
  pctx http https://docs.example.com/guide -q 'rate limit'")]
pub struct HttpArgs {
    /// http or https URLs, which may hold {NAME}
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// The values of {NAME}; every combination is requested, up to 200
    #[arg(long = "var", value_name = "NAME=A,B")]
    variables: Vec<String>,
    /// The method [default: GET, or POST with --body]
    #[arg(short = 'X', long)]
    method: Option<String>,
    /// A header to send, as 'Name: value'
    #[arg(short = 'H', long = "header", value_name = "HEADER")]
    headers: Vec<String>,
    /// A header whose value is in an environment variable, and is never shown; or 'NAME=Bearer VAR'
    #[arg(long = "env-header", value_name = "NAME=VAR")]
    env_headers: Vec<String>,
    /// What to send: text, @FILE, or @- for standard input
    #[arg(long, value_name = "TEXT|@FILE", allow_hyphen_values = true)]
    body: Option<String>,
    /// How long each request may take, with its redirects and its body
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = super::common::parse_seconds)]
    timeout: Duration,
    /// How many requests run at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// Show every header of the reply
    #[arg(short = 'i', long)]
    show_headers: bool,
    /// Show the sections, operations or lines that match these words best; a|b means either
    #[arg(short, long, value_name = "Q", allow_hyphen_values = true)]
    query: Vec<String>,
    #[command(flatten)]
    flags: JsonFlags,
}

pub fn run(args: HttpArgs, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let request = Request {
        variables: args.variables.iter().map(|text| Variable::parse(text)).collect::<Result<_>>()?,
        body: args.body.map(|body| read_body(&env, body)).transpose()?,
        json: args.flags.request()?,
        jq: args.flags.jq,
        urls: args.urls,
        method: args.method,
        headers: args.headers,
        env_headers: args.env_headers,
        timeout: args.timeout,
        jobs: args.jobs.into(),
        shows_headers: args.show_headers,
        queries: args.query,
    };
    let report = http::run(&env, &request, options.budget_or(Budget::PROBE))?;
    let output = super::common::answer(&env, options, &report, env.ledger_entry("http", report.raw_bytes()))?;
    Ok(Output { warnings: report.warnings, ..output })
}

fn read_body(env: &Env, argument: String) -> Result<Vec<u8>> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.into_bytes()) };
    let mut body = Vec::new();
    let mut read = |input: &mut dyn Read| {
        input.take(MAX_SENT_BYTES + 1).read_to_end(&mut body).context(|| format!("cannot read {path}"))
    };
    let length = match Input::open(env, Some(path))? {
        Input::Stored(source) => read(&mut source.bytes()?)?,
        Input::Stream { mut bytes, .. } => read(&mut bytes)?,
    };
    if length as u64 > MAX_SENT_BYTES {
        return Err(Error::user(format!(
            "{path} is larger than the limit of {}",
            units::bytes(MAX_SENT_BYTES)
        ))
        .hint("upload it with another tool"));
    }
    Ok(body)
}
