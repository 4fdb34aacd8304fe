//! `npcctl console`.

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use npc_api::Client;
use npc_api::v1::GetCallerRequest;

use super::dev::address;
use crate::output::say;

#[derive(Args)]
pub struct Console {
    /// Where it serves, which must be a loopback address. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = address)]
    listen: SocketAddr,
}

impl Console {
    pub async fn run(self, client: Client) -> Result<()> {
        let console = npc_console::Console::bind(self.listen, client.clone()).await?;
        // A wrong token is better told here than in the browser.
        client.call(GetCallerRequest {}).await?;
        say(format!("The console is at {}", console.link()))?;
        console.serve().await
    }
}
