use std::process::ExitCode;

use clap::FromArgMatches;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = npcctl::help::command().get_matches();
    let cli = npcctl::Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    npcctl::run(cli).await.map_or_else(npcctl::report, |()| ExitCode::SUCCESS)
}
