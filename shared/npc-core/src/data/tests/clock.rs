use proptest::prelude::*;

use crate::testing::*;

/// One that showed 00:00 when the wall did.
fn started(setting: &str) -> Clock {
    Clock::new(setting.parse().unwrap(), at("00:00"), at("00:00")).unwrap()
}

#[test]
fn a_clock_is_real_scaled_or_manual() {
    let shown = ["real", "60x", "0.5x", "manual"].map(|setting| clock(started(setting).now(at("00:10"))));
    assert_eq!(shown, ["00:10", "10:00", "00:05", "00:00"]);
}

#[test]
fn only_a_clock_that_is_not_real_can_be_advanced() {
    let advanced = |setting| started(setting).advanced(span("2h"), at("00:01"));
    assert_eq!(advanced("manual").unwrap().now(at("00:02")), at("02:00"));
    assert_eq!(advanced("60x").unwrap().now(at("00:02")), at("04:00"));
    assert_eq!(refusal(advanced("real")), Reason::ClockIsReal);
}

#[test]
fn a_clock_that_is_ahead_cannot_become_real_and_one_that_is_behind_jumps() {
    let made_real = |setting| started(setting).switched("real".parse().unwrap(), at("00:10"));
    assert_eq!(refusal(made_real("60x")), Reason::ClockAhead);
    assert_eq!(made_real("manual").unwrap().now(at("00:10")), at("00:10"));
}

#[test]
fn a_clock_does_not_follow_a_wall_that_goes_back() {
    let switched = started("manual").switched("60x".parse().unwrap(), at("00:10")).unwrap();
    assert_eq!(switched.now(at("00:05")), at("00:00"));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_span_is_read_as_it_is_written(
        count in 0..100_000_i64,
        unit in prop::sample::select(vec![1, 1000, 60_000, 3_600_000]),
    ) {
        let span = Span::from_millis(count * unit);
        prop_assert_eq!(span.to_string().parse(), Ok(span));
    }
}
