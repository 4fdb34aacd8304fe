//! Arranges `--help`: the commands in groups, and one explanation for each argument that many of them take.

use clap::builder::StyledStr;
use clap::{Arg, Command, CommandFactory};
use std::fmt::Write;

use crate::Cli;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Start", &["dev", "console", "completions"]),
    ("Look", &["list", "get", "watch", "explain", "forecast", "orders"]),
    (
        "Play",
        &["hold", "direct", "stand-down", "move", "data", "flags", "medal", "assign-ship", "destroy-ship"],
    ),
    ("Fight", &["respond", "fight", "chase", "arrive", "extend", "resolve", "notes", "kill", "respawn"]),
    ("Author", &["validate", "preview", "simulate", "apply", "export", "import", "spawn", "schema"]),
    ("Change the world", &["promote", "reassign", "retire", "resize", "warp", "delete"]),
    ("Operate", &["status", "check", "clock", "settings", "pause", "resume", "recover"]),
];

/// For an argument of this name that has no explanation of its own.
const COMMON_ARGUMENTS: [(&str, &str); 7] = [
    ("npc", "An NPC's id, key or whole name"),
    ("npcs", "Each an NPC's id, key or whole name"),
    ("region", "A region's id or name"),
    ("roster", "A roster's id, its bang_roster_ref, or REGION/ROLE"),
    ("sector", "A sector's id, its name, or REGION/NAME"),
    ("engagement", "An engagement's id, as `npcctl list engagements` shows it"),
    ("faction", "A faction's code"),
];

pub fn command() -> Command {
    let command = explain_common_arguments(Cli::command());
    // clap puts all commands in one list. Hiding them from it would hide them from completion too, so the
    // template has our list, and then the options alone.
    let heading = command.get_styles().get_header();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{}\n{heading}Options:{heading:#}\n{{options}}{{after-help}}",
        grouped(&command).ansi()
    );
    command.help_template(template)
}

fn grouped(command: &Command) -> StyledStr {
    let (styles, mut text) = (command.get_styles(), StyledStr::new());
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    for (group, names) in GROUPS {
        let _ = writeln!(text, "\n{heading}{group}:{heading:#}");
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = subcommand.get_about().map(StyledStr::to_string).unwrap_or_default();
            let first_sentence = about.split(". ").next().unwrap_or_default();
            let _ = writeln!(text, "  {literal}{:13}{literal:#} {first_sentence}", subcommand.get_name());
        }
    }
    text
}

fn explain_common_arguments(command: Command) -> Command {
    let explain = |argument: Arg| {
        let common = COMMON_ARGUMENTS.iter().find(|(name, _)| argument.get_id() == name);
        match common {
            Some((_, help)) if argument.get_help().is_none() => argument.help(help),
            _ => argument,
        }
    };
    command.mut_args(explain).mut_subcommands(explain_common_arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        let mut all = Vec::from_iter(Cli::command().get_subcommands().map(|it| it.get_name().to_owned()));
        grouped.sort_unstable();
        all.sort_unstable();
        assert_eq!(grouped, all);
    }

    #[test]
    fn every_argument_is_explained() {
        fn unexplained(command: &Command) -> Vec<String> {
            let own = command.get_arguments().filter(|argument| argument.get_help().is_none());
            let own = own.map(|argument| format!("{} {}", command.get_name(), argument.get_id()));
            own.chain(command.get_subcommands().flat_map(unexplained)).collect()
        }
        assert_eq!(unexplained(&command()), [""; 0]);
    }
}
