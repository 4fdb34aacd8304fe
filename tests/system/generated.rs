//! The files that are made from the code. Each test fails if its file is stale; `make docs` writes them.

use std::fmt::Write;

use clap::CommandFactory;
use npc_api::reflect::{POOL, access, comment, use_of};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use crate::prelude::*;

fn assert_current(name: &str, content: &str) {
    if std::env::var_os("NPC_WRITE_DOCS").is_some() {
        std::fs::write(in_repo(name), content).unwrap();
    }
    assert!(std::fs::read_to_string(in_repo(name)).unwrap() == content, "{name} is stale; run `make docs`");
}

fn type_of(field: &FieldDescriptor) -> String {
    let link = |name: &str| format!("[{name}](#{})", name.to_lowercase());
    let name = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            return format!("map from int32 to {}", type_of(&entry.map_entry_value_field()));
        }
        Kind::Message(message) if message.package_name() != "npc.v1" => message.name().to_owned(),
        Kind::Message(message) => link(message.name()),
        Kind::Enum(values) => link(values.name()),
        scalar => format!("{scalar:?}"),
    };
    if field.is_list() { format!("list of {name}") } else { name }
}

fn fields(page: &mut String, heading: &str, message: &MessageDescriptor) {
    if message.fields().len() > 0 {
        writeln!(page, "\n| {heading} | Type | Meaning |\n|---|---|---|").unwrap();
    }
    for field in message.fields() {
        let note = match use_of(&field) {
            Use::Required => "**Required.** ",
            Use::OutputOnly => "*Output only.* ",
            Use::Immutable => "*Set once.* ",
            Use::Unspecified => "",
        };
        writeln!(
            page,
            "| `{}` | {} | {note}{} |",
            field.name(),
            type_of(&field),
            comment(&field.parent_file(), field.path())
        )
        .unwrap();
    }
}

#[test]
fn the_api_page_is_the_protos() {
    let mut page = "# API\n\nPackage `npc.v1`. `make docs` writes this page from [the protos](../proto/npc/v1). The registry also serves gRPC\n\
        health, and reflection v1 and v1alpha. [Integrating a game](integrating.md) explains retries, masks, pages,\nerrors, streams and limits.\n\n".to_owned();
    for service in POOL.services() {
        let calls: Vec<_> = service
            .methods()
            .map(|method| format!("[{}](#{})", method.name(), method.name().to_lowercase()))
            .collect();
        writeln!(page, "- **{}**: {}", service.name(), calls.join(", ")).unwrap();
    }
    page += "- [Messages](#messages), [enums](#enums) and [error reasons](#errorreason)\n";
    for service in POOL.services() {
        writeln!(page, "\n## {}\n\n{}", service.name(), comment(&service.parent_file(), service.path()))
            .unwrap();
        for method in service.methods() {
            let role = access(&method).as_str_name().replace("ACCESS_", "").to_lowercase();
            let notes = [method.input(), method.output()]
                .map(|message| comment(&message.parent_file(), message.path()));
            let text = format!(
                "{} Role: `{role}`. {}",
                comment(&method.parent_file(), method.path()),
                notes.join(" ")
            );
            writeln!(page, "\n### {}\n\n{}", method.name(), text.trim()).unwrap();
            fields(&mut page, "Request", &method.input());
            fields(
                &mut page,
                if method.is_server_streaming() { "Each message" } else { "Response" },
                &method.output(),
            );
        }
    }
    page += "\n## Messages\n";
    let is_a_noun = |message: &MessageDescriptor| {
        !message.is_map_entry()
            && !message.name().ends_with("Request")
            && !message.name().ends_with("Response")
    };
    for message in POOL.all_messages().filter(|message| message.package_name() == "npc.v1").filter(is_a_noun)
    {
        writeln!(page, "\n### {}\n\n{}", message.name(), comment(&message.parent_file(), message.path()))
            .unwrap();
        fields(&mut page, "Field", &message);
    }
    page += "\n## Enums\n";
    for values in
        POOL.all_enums().filter(|values| values.package_name() == "npc.v1" && values.name() != "Use")
    {
        writeln!(
            page,
            "\n### {}\n\n{}\n\n| Value | Meaning |\n|---|---|",
            values.name(),
            comment(&values.parent_file(), values.path())
        )
        .unwrap();
        for value in values.values().filter(|value| value.number() != 0) {
            let meaning = comment(&value.parent_file(), value.path());
            assert!(!meaning.is_empty(), "{} has no comment", value.name());
            writeln!(page, "| `{}` | {meaning} |", value.name()).unwrap();
        }
    }
    assert_current("docs/api.md", &page);
}

#[test]
fn the_configuration_page_is_the_flags() {
    let mut page = "# Configuration\n\nEach setting is a flag and an environment variable; the flag wins. The services check them all at\n\
        start, and name every bad one. Durations here are wall time. What belongs to the world, such as the hop\n\
        time, is in the database instead: see `npcctl settings`. `make docs` writes this page from the code.\n".to_owned();
    for command in
        [npc_registry::Settings::command(), npc_scheduler::Settings::command(), npcctl::Cli::command()]
    {
        writeln!(
            page,
            "\n## {}\n\n| Flag | Variable | Default | Meaning |\n|---|---|---|---|",
            command.get_name()
        )
        .unwrap();
        for arg in command.get_arguments().filter(|arg| arg.get_env().is_some()) {
            let default = arg
                .get_default_values()
                .first()
                .map(|value| format!("`{}`", value.display()))
                .unwrap_or_default();
            writeln!(
                page,
                "| `--{}` | `{}` | {default} | {} |",
                arg.get_long().unwrap(),
                arg.get_env().unwrap().display(),
                arg.get_help().unwrap()
            )
            .unwrap();
        }
    }
    assert_current("docs/configuration.md", &page);
}

#[test]
fn the_json_schemas_are_the_protos() {
    for (kind, _) in npcctl::spelling::SCHEMAS {
        assert_current(&format!("schemas/{kind}.schema.json"), &npcctl(&["schema", kind]).ok());
    }
}
