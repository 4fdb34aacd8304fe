//! Generated names and backstories.

use crate::Dice;
use crate::data::{Archetype, Backstory, NpcId};

const FIRST_NAMES: &[&str] = &[
    "Adaeze", "Alaric", "Amara", "Anselm", "Beatrix", "Bodhi", "Calla", "Casimir", "Dagny", "Dario", "Edda",
    "Emeric", "Farah", "Fenwick", "Greta", "Gideon", "Hana", "Hollis", "Ilse", "Idris", "Juno", "Joaquin",
    "Keiko", "Kasper", "Leda", "Lucan", "Maren", "Matteo", "Nadia", "Nikolai", "Odile", "Osric", "Petra",
    "Priam", "Quilla", "Rafael", "Runa", "Saskia", "Soren", "Tamsin", "Tobias", "Una", "Ulric", "Vida",
    "Wren", "Xavi", "Yara", "Zoltan",
];
const SURNAMES: &[&str] = &[
    "Abara",
    "Aldous",
    "Brandt",
    "Belmonte",
    "Calloway",
    "Castellan",
    "Dray",
    "Duarte",
    "Eklund",
    "Esposito",
    "Farrow",
    "Fontaine",
    "Galloway",
    "Grieve",
    "Halloran",
    "Hayashi",
    "Ibarra",
    "Ivers",
    "Jessop",
    "Juarez",
    "Kovac",
    "Kimura",
    "Lindqvist",
    "Lacroix",
    "Mbeki",
    "Merrick",
    "Navarro",
    "Nystrom",
    "Okafor",
    "Orlov",
    "Pell",
    "Prasad",
    "Quill",
    "Rahal",
    "Rourke",
    "Sandoval",
    "Strand",
    "Thackeray",
    "Torvald",
    "Underhill",
    "Usman",
    "Valdez",
    "Voight",
    "Whitlock",
    "Winters",
    "Yilmaz",
    "Zabel",
    "Zhou",
];
const ORIGINS: &[&str] = &[
    "Born on a long-haul freighter, and has never lived under a sky",
    "Raised in the docks of a ring station",
    "Left a mining moon after the last shaft closed",
    "The youngest child of a family of navigators",
    "Came out of a colony that no chart shows any more",
    "Grew up on a farming world and took the first ship out",
    "Found as an infant in a drifting lifeboat",
    "Schooled in the capital on a scholarship",
];
const TRAITS: &[&str] = &[
    "blunt",
    "cautious",
    "cheerful",
    "curious",
    "dry-witted",
    "loyal",
    "methodical",
    "patient",
    "proud",
    "restless",
    "stubborn",
    "superstitious",
];
const VOICE_PACKS: usize = 12;
const PORTRAITS: usize = 240;

fn word(dice: &mut Dice, words: &[&'static str]) -> &'static str {
    words[dice.below(words.len())]
}

/// `crowding` counts the names that were taken already: the higher, the more names there are.
pub(crate) fn invented_name(dice: &mut Dice, crowding: usize) -> String {
    let (first, last) = (word(dice, FIRST_NAMES), word(dice, SURNAMES));
    match crowding {
        0..2 => format!("{first} {last}"),
        2..4 => format!("{first} {last}-{}", word(dice, SURNAMES)),
        _ => format!("{first} {} {last}-{}", word(dice, FIRST_NAMES), word(dice, SURNAMES)),
    }
}

pub(crate) fn backstory(id: NpcId, archetype: Archetype) -> Backstory {
    let skills: &[&str] = match archetype {
        Archetype::LawEnforcement => &["pursuit", "interdiction", "forensics", "negotiation"],
        Archetype::FactionPatrol => &["formation flying", "gunnery", "escort", "signals"],
        Archetype::HostileRaider => &["ambush", "boarding", "smuggling", "gunnery"],
        Archetype::FactionLeader => &["strategy", "oratory", "intrigue", "logistics"],
        Archetype::StationOfficial => &["customs law", "bookkeeping", "traffic control", "logistics"],
        Archetype::MissionGiver => &["contracts", "rumours", "appraisal", "negotiation"],
        Archetype::Trader => &["haggling", "navigation", "appraisal", "cargo handling"],
        Archetype::Researcher => &["spectroscopy", "cartography", "xenobiology", "field repair"],
        Archetype::Civilian => &["cooking", "hydroponics", "storytelling", "welding"],
        Archetype::StationSecurity => &["crowd control", "surveillance", "first aid", "marksmanship"],
    };
    let mut dice = Dice::new("backstory").with(id.0);
    let mut two_of = |words: &[&str]| {
        let first = dice.below(words.len());
        let second = (first + 1 + dice.below(words.len() - 1)) % words.len();
        vec![words[first].to_owned(), words[second].to_owned()]
    };
    Backstory {
        personality_traits: two_of(TRAITS),
        skills: two_of(skills),
        origin: word(&mut dice, ORIGINS).to_owned(),
        voice_pack: format!("voice_{:02}", 1 + dice.below(VOICE_PACKS)),
        portrait_id: format!("portrait_{:03}", 1 + dice.below(PORTRAITS)),
    }
}
