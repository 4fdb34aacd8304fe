//! Whatever text an export writes as YAML reads back the same, and cannot drive a terminal.

use npc_core::Faults;
use npcctl::files::{read_one, to_yaml};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::prelude::{Value, json};

/// Pieces that YAML, or our own reader, could take for something other than text.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "\t", "\n", "\r\n", "~", "null", "NULL", "nUlL", "no", "true", "TRUE", "tRuE", "1", "-0", "1e3", "1E3", "0x1F",
    "007", "1.5", ".inf", "1e999", "18446744073709551616", "06:00", "2030-01-07", "<<", "---", "...", "-", "?", ":", ": ", " #",
    "&a", "*a", "!", "|", ">", "%", "@", "`", "'", "\"", "\\", "[", "]", "{", "}", ",", "=", "\u{1b}[0m", "\u{7f}", "\u{85}",
    "\u{9b}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{ffff}", "é", "🦀", "word",
];

fn assert_reads_back(document: &Value) {
    let text = to_yaml(std::slice::from_ref(document)).unwrap();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    let file = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
    std::fs::write(&file, &text).unwrap();
    let node = read_one(file.path()).unwrap();
    assert_eq!(&Faults::gather(|faults| node.to_json(faults)).unwrap(), document, "{text}");
}

fn as_key_and_value(text: &str) -> Value {
    json!({"value": text, "list": [text, [text]], "map": {text: {text: 1}}})
}

#[test]
fn awkward_texts_and_numbers_read_back() {
    AWKWARD.iter().for_each(|text| assert_reads_back(&as_key_and_value(text)));
    assert_reads_back(&as_key_and_value(&"a long line ".repeat(200)));
    assert_reads_back(&json!({"numbers": [0, -7, 2.5, 1.0, 1e300, 1e-7, u64::MAX], "empty": [[], {}, null]}));
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn awkward_texts_read_back_in_any_company(pieces in prop::collection::vec(select(AWKWARD), 2..5)) {
        assert_reads_back(&as_key_and_value(&pieces.concat()));
    }
}
