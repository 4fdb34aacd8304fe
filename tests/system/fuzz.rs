//! Feeds each reader that we wrote with good input that is damaged at random. It may accept the input or
//! refuse it, and must never panic. `make fuzz` runs each for minutes.

use std::time::{Duration, Instant};

use npc_core::Dice;
use npc_launcher::Service;
use npc_tests::commands::Stream;
use tonic::Code;

use crate::prelude::*;

/// Pieces that mean something to one of the formats.
const SYNTAX: [&[u8]; 14] = [
    b"\n",
    b": ",
    b"- ",
    b"{",
    b"]",
    b"\"",
    b"&a ",
    b"*a",
    b"---\n",
    b"-1",
    b"99999999999",
    b"1e999",
    b"\0",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

fn damage(dice: &mut Dice, good: &[u8]) -> Vec<u8> {
    let mut bytes = good.to_vec();
    for _ in 0..=dice.below(3) {
        let start = dice.below(bytes.len() + 1);
        let piece = start..bytes.len().min(start + dice.below(12));
        match dice.below(8) {
            0..4 if start < bytes.len() => bytes[start] ^= 1 << dice.below(8),
            4 => _ = bytes.drain(piece),
            5 => {
                let (copy, to) = (bytes[piece].to_vec(), dice.below(bytes.len() + 1));
                bytes.splice(to..to, copy);
            }
            _ => _ = bytes.splice(start..start, dice.pick(&SYNTAX).unwrap().to_vec()),
        }
    }
    bytes
}

/// Runs a few rounds, or as many as fit in `NPC_FUZZ_MINUTES`. A round's number is its seed.
fn fuzz(reader: &str, few: u64, mut round: impl FnMut(&mut Dice)) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let (first, started) = (setting("NPC_FIRST_SEED").unwrap_or(0), Instant::now());
    let limit = setting("NPC_FUZZ_MINUTES").map(Duration::from_mins);
    let goes_on = |done: &u64| limit.map_or(*done < few, |limit| started.elapsed() < limit);
    let rounds = (0..).take_while(goes_on).map(|done| {
        let mut dice = Dice::new(reader).with_number(first + done);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| round(&mut dice)));
        assert!(outcome.is_ok(), "replay with `make fuzz FIRST_SEED={}`", first + done);
    });
    println!("{reader}: {} rounds", rounds.count());
}

#[track_caller]
fn assert_answered<T>(answer: Result<T, tonic::Status>) {
    let code = answer.err().map(|status| (status.code(), status.message().to_owned()));
    assert!(!matches!(code, Some((Code::Internal | Code::Unknown | Code::Unavailable, _))), "{code:?}");
}

#[test]
fn damaged_files_are_read_or_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let town = std::fs::read_dir(in_repo("examples/town")).unwrap().map(|entry| entry.unwrap().path());
    let mut town = Vec::from_iter(town.filter(|path| path.extension().is_some_and(|it| it == "yaml")));
    town.sort();
    let town = town.iter().map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>().join(&b"\n---\n"[..]);
    let files = [
        ("town.yaml", town),
        ("bram.json", std::fs::read(in_repo("tests/fixtures/bram.json")).unwrap()),
        ("bang.json", crate::cli::bang_world().to_string().into_bytes()),
    ];
    fuzz("files", 40, |dice| {
        let (name, good) = dice.pick(&files).unwrap();
        let (path, report) = (scratch.path().join(name), scratch.path().join("report.html"));
        std::fs::write(&path, damage(dice, good)).unwrap();
        let (path, report) = (path.to_str().unwrap(), report.to_str().unwrap());
        let output = npcctl(&["simulate", path, "--days", "1", "--report", report]);
        assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
        assert!(output.succeeded || output.stderr.contains("error"), "{}", output.stderr);
    });
}

#[test]
fn damaged_plans_and_events_stop_no_read() {
    let system = System::start();
    let mut stream = Stream::new(0, Some(&system));
    (0..150).for_each(|_| stream.step());
    let (mut sql, npcs, event_count) = (system.sql(), system.npcs(), system.events().len());
    let mut stored = |table: &'static str, column: &'static str| {
        let decode = |hex: String| {
            Vec::from_iter(
                (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()),
            )
        };
        sql.run(&format!("ALTER TABLE {table} ADD row_number serial"));
        let rows = sql.texts(&format!("SELECT encode({column}, 'hex') FROM {table} ORDER BY row_number"));
        (table, column, Vec::from_iter(rows.into_iter().map(decode)))
    };
    let columns = [stored("npc_positions", "plan"), stored("event_log", "payload")];
    let mut store = |change: &mut dyn FnMut(&[u8]) -> Vec<u8>| {
        for (table, column, rows) in &columns {
            let update = |(good, number): (&Vec<u8>, usize)| {
                let hex: String = change(good).iter().map(|byte| format!("{byte:02x}")).collect();
                format!("UPDATE {table} SET {column} = '\\x{hex}' WHERE row_number = {number};")
            };
            sql.run(&rows.iter().zip(1..).map(update).collect::<String>());
        }
    };
    fuzz("stored formats", 10, |dice| {
        store(&mut |good| if dice.below(4) == 0 { damage(dice, good) } else { good.to_vec() });
        assert_eq!((system.npcs().len(), system.events().len()), (npcs.len(), event_count));
        system.violations();
        for npc in [(); 3].map(|()| dice.pick(&npcs).unwrap()) {
            assert_answered(system.call(msg!(ExplainNpcRequest { npc_id: &npc.id })));
            // A forecast runs the tick on the whole region, within bounds.
            assert_answered(system.call(msg!(ForecastRequest { npc_id: &npc.id, duration: duration("1h") })));
        }
    });
    store(&mut <[u8]>::to_vec);
    assert!(!system.logs().contains("panicked"));
}

#[test]
fn damaged_cursors_and_page_tokens_are_read_or_refused() {
    let (system, _) = System::with(line(3, json!({"rosters": [roster("marshal", 6, 1)]})));
    let cursor = system.watch(Default::default()).unwrap().try_next().unwrap().cursor;
    let npc_token = system.ok(msg!(ListNpcsRequest { page_size: 1 })).next_page_token;
    let event_token = system.ok(msg!(ListEventsRequest { page_size: 1 })).next_page_token;
    fuzz("cursors", 100, |dice| {
        let [cursor, npc_token, event_token] = [&cursor, &npc_token, &event_token]
            .map(|good| String::from_utf8_lossy(&damage(dice, good.as_bytes())).into_owned());
        assert_answered(
            system.watch(msg!(WatchEventsRequest { cursor: cursor })).and_then(|mut it| it.try_next()),
        );
        assert_answered(system.call(msg!(ListNpcsRequest { page_size: 1, page_token: npc_token })));
        assert_answered(system.call(msg!(ListEventsRequest { page_size: 1, page_token: event_token })));
    });
    assert!(!system.logs().contains("panicked"));
}

#[test]
fn a_damaged_tokens_file_leaks_no_token() {
    let system = System::start();
    let good = "# who may call\nops admin secret-of-the-admin-0123\nshard game secret-of-the-game-01234\n";
    fuzz("tokens", 5, |dice| {
        let (file, log) = (system.file("tokens", damage(dice, good.as_bytes())), system.file("fuzz.log", ""));
        let mut registry = Service::command("npc-registry", &system.url).unwrap();
        let started = Service::start(registry.args(["--tokens-file", &file]), log.as_ref()).is_ok();
        let log = std::fs::read_to_string(log).unwrap();
        assert!(started || log.contains(&file), "{log}");
        assert!(!log.contains("panicked") && !log.contains("secret-of"), "{log}");
    });
}
