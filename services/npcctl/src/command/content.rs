//! Authored files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use npc_api::v1::{
    ApplyContentRequest, ApplyContentResponse, Definition, GetDefinitionRequest, definition::Kind,
};
use npc_api::{Client, MAX_REQUEST_BYTES, ToWire};
use npc_core::{Archetype, Error};
use prost::Message;
use serde_json::json;
use tonic::Code;

use super::{export, npc, request, text, words};
use crate::connect::Connection;
use crate::files::{Contents, Pack};
use crate::output::{self, Format, counted, say};
use crate::{lookup, spelling};

#[derive(Subcommand)]
pub enum Content {
    /// Applies what has changed in files of definitions, routines, regions and settings, all or nothing
    #[command(
        after_help = "Examples:\n  npcctl apply -f examples/town --dry-run\n  npcctl apply -f bram.json -f routines.yaml"
    )]
    Apply {
        #[command(flatten)]
        files: Files,
        /// Shows the difference, and changes nothing
        #[arg(long)]
        dry_run: bool,
        /// Also resets what has been changed in the world since the files were last applied
        #[arg(long)]
        overwrite: bool,
        /// Deletes the NPCs, rosters and lodging that earlier applies made in these regions, and the files no longer list
        #[arg(long)]
        prune: bool,
    },
    /// Checks files with the real rules. It needs no server
    Validate(Files),
    /// Writes what `apply` reads: authored data, without generated NPCs, positions or careers
    #[command(after_help = "Examples:\n  npcctl export world/\n  npcctl export --region terra > terra.yaml")]
    Export {
        /// A new or empty folder [default: standard output]
        dir: Option<PathBuf>,
        /// Only these regions
        #[arg(long)]
        region: Vec<String>,
    },
    /// Gives a region the NPC of a definition, unless it has it already
    #[command(after_help = "Example:\n  npcctl spawn core:bram --region terra --faction villagers")]
    Spawn {
        /// The definition's id, such as core:bram
        definition: String,
        /// The region
        #[arg(long)]
        region: String,
        /// Its faction
        #[arg(long)]
        faction: String,
        /// What kind of NPC it is
        #[arg(long, ignore_case = true, value_parser = words::<Archetype>())]
        archetype: Option<Archetype>,
        /// Its home [default: the region's lowest sector]
        #[arg(long, value_name = "SECTOR")]
        home: Option<String>,
        /// Its name [default: from the definition's name key]
        #[arg(long)]
        name: Option<String>,
    },
    /// Prints the JSON Schema of a kind of file, for editors
    Schema {
        /// The kind of file
        #[arg(value_parser = spelling::SCHEMAS.map(|(kind, _)| kind))]
        kind: String,
    },
}

#[derive(Args)]
pub struct Files {
    /// Files, or folders of them
    #[arg(value_name = "FILE_OR_DIR", required_unless_present = "file")]
    paths: Vec<PathBuf>,
    /// The same, as a flag
    #[arg(short, long, value_name = "FILE_OR_DIR")]
    file: Vec<PathBuf>,
}

impl Files {
    fn read(self) -> Result<Pack> {
        read_pack(&[self.paths, self.file].concat(), false)
    }
}

pub fn read_pack(paths: &[PathBuf], takes_bang: bool) -> Result<Pack> {
    let pack = Pack::read(paths, takes_bang)?;
    pack.skipped.iter().for_each(|document| output::warn(format!("skipped {document}")));
    Ok(pack)
}

impl Content {
    pub async fn run(self, connection: &Connection, format: Format) -> Result<()> {
        match self {
            Self::Apply { files, dry_run, overwrite, prune } => {
                let mut pack = files.read()?;
                pack.request = ApplyContentRequest { dry_run, overwrite, prune, ..pack.request };
                apply(&connection.open().await?, format, pack).await
            }
            Self::Validate(files) => {
                let mut pack = files.read()?;
                let Contents { definitions, regions, .. } = pack.check(&[])?;
                pack.finish()?;
                match format {
                    Format::Json => output::json(
                        &json!({"definitions": definitions.len(), "regions": regions.len(), "skipped": pack.skipped, "notes": pack.notes}),
                    ),
                    Format::Table => {
                        pack.notes.iter().for_each(output::note);
                        say(format!(
                            "ok: {} and {}",
                            counted(definitions.len(), "definition"),
                            counted(regions.len(), "region")
                        ))
                    }
                }
            }
            Self::Export { dir, region } => {
                export::run(&connection.open().await?, format, dir.as_deref(), &region).await
            }
            Self::Spawn { definition, region, faction, archetype, home, name } => {
                let client = connection.open().await?;
                let region_id = lookup::region(&client, &region).await?;
                let home_sector_id = lookup::optional_sector(&client, &region_id, &home).await?;
                let request = request!(SpawnFromDefinitionRequest {
                    definition_id: definition,
                    region_id,
                    faction_code: faction,
                    archetype: archetype.to_wire(),
                    home_sector_id,
                    display_name: text(&name)
                });
                npc::show(&client, format, client.call(request).await?.npc).await
            }
            Self::Schema { kind } => {
                output::json(&spelling::schema(&kind).context("there is no such schema")?)
            }
        }
    }
}

async fn apply(client: &Client, format: Format, mut pack: Pack) -> Result<()> {
    let bytes = pack.request.encoded_len();
    ensure!(
        bytes < MAX_REQUEST_BYTES,
        "the pack is {} MiB as a request, and the limit is 32; apply it in parts",
        bytes >> 20
    );
    if pack.is_sound() {
        let spinner = output::spinner("Applying");
        let outcome = client.call(pack.request.clone()).await;
        drop(spinner);
        match outcome {
            Ok(answer) if format == Format::Json => return output::one(format, &answer),
            Ok(answer) => return summarise(&answer, pack.request.dry_run),
            Err(status) if status.code() == Code::InvalidArgument => {
                pack.absorb(Err(Error::Invalid(npc_api::faults_of(&status))))?
            }
            Err(status) => return Err(status.into()),
        }
    }
    // A status has room for only so many faults, so the same checks are run here to list them all.
    pack.check(&stored_definitions(client, &pack.request).await?)?;
    pack.finish()
}

fn summarise(answer: &ApplyContentResponse, dry_run: bool) -> Result<()> {
    answer.notes.iter().for_each(output::note);
    if answer.difference_count == 0 {
        return say("no changes");
    }
    let mut list = output::List::new(Format::Table, &["action", "kind", "name", "fields"]);
    list.extend(&answer.differences).and_then(|()| list.finish())?;
    let changes = counted(answer.difference_count, "change");
    say(if dry_run {
        format!("{changes} would be made; this was a dry run")
    } else {
        format!("{changes} made")
    })
}

/// The definitions on the server that a pack names.
async fn stored_definitions(client: &Client, pack: &ApplyContentRequest) -> Result<Vec<Definition>> {
    let routine = |definition: &Definition| {
        if let Some(Kind::Npc(npc)) = &definition.kind { Some(npc.routine.clone()) } else { None }
    };
    let spawned = pack.regions.iter().flat_map(|region| &region.npcs).map(|npc| npc.definition_id.clone());
    let (mut wanted, mut asked, mut found) = (
        Vec::from_iter(pack.definitions.iter().filter_map(routine).chain(spawned)),
        BTreeSet::new(),
        Vec::new(),
    );
    while let Some(id) = wanted.pop() {
        if id.is_empty() || !asked.insert(id.clone()) {
            continue;
        }
        match client.call(GetDefinitionRequest { id }).await {
            Ok(answer) => {
                wanted.extend(answer.definition.as_ref().and_then(routine));
                found.extend(answer.definition);
            }
            Err(status) if matches!(status.code(), Code::NotFound | Code::InvalidArgument) => {}
            Err(status) => return Err(status.into()),
        }
    }
    Ok(found)
}
