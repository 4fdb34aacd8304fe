//! The console in a real Chromium. A test also fails if a page throws, or breaches its security policy.

use npc_launcher::Signal;
use npc_tests::browser::{ARROW_RIGHT, Browser, ENTER};

use crate::console::{harbour, precinct};
use crate::prelude::*;

/// The map's own module, as the page has loaded it.
const MAP: &str = "(await import(new URL('assets/map.js', document.baseURI)))";

/// An expression for the sector in which an NPC is drawn, which has no value while it glides.
fn drawn_in(npc: &str) -> String {
    let is_there =
        format!("Math.hypot(x - {MAP}.cast.actors.get('{npc}').x, y - {MAP}.cast.actors.get('{npc}').y) < 1");
    format!("{{ for (const {{id, x, y}} of {MAP}.cast.sectors.values()) if ({is_there}) return id; }}")
}

/// Where an NPC is drawn in the window, if the canvas has paint there.
fn pixel_of(browser: &Browser, npc: &str) -> Option<[i64; 2]> {
    let pixel = browser.eval(&format!(
        "{{ const {{x, y}} = {MAP}.painter.pixelOf({MAP}.cast.actors.get('{npc}'));
            const canvas = document.getElementById('cast');
            const isPainted = canvas.getContext('2d').getImageData(x, y, 1, 1).data[3] === 255;
            return isPainted ? [x, y + canvas.getBoundingClientRect().top].map(Math.round) : null; }}"
    ));
    serde_json::from_value(pixel).unwrap()
}

#[test]
#[ignore = "needs Chromium, which `make test` installs"]
fn the_map_follows_the_world_and_can_be_moved_searched_and_clicked() {
    let day = json!([
        block("00:00", "01:00", "dine", 1),
        block("01:00", "02:00", "train", 4),
        block("02:00", "24:00", "dine", 1)
    ]);
    let npcs = [person("Ada Voss", "CIVILIAN", 1, day), officer("Bo", 6), officer("Cy", 6)];
    let (system, region) = System::with(line(6, json!({"npcs": npcs})));
    let (console, browser, ada) = (Console::of(&system), Browser::start(), system.named("Ada Voss").id);
    browser.open(&console.url(&format!("regions/{}", region.id)));
    browser.wait_for_text("#census", "3 about · 1 squad");
    browser.wait_for(&drawn_in(&ada), 1);
    system.jump_to("01:05");
    browser.wait_for(&drawn_in(&ada), 4);

    let pixel = pixel_of(&browser, &ada).expect("she is painted");
    browser.drag(pixel, pixel);
    browser.wait_for("location.search", format!("?npc={ada}"));
    browser.wait_for_text("#selection", "in sector 4");

    let camera = |part: &str| browser.eval(&format!("{MAP}.camera.{part}")).as_f64().unwrap();
    let (x, scale) = (camera("x"), camera("scale"));
    browser.drag([300, 200], [400, 200]);
    assert!((camera("x") - (x - 100.0 / scale)).abs() < 0.01);
    browser.press(&format!("+{ARROW_RIGHT}"));
    assert!((camera("scale") / scale - 1.5).abs() < 0.01 && camera("x") > x - 100.0 / scale);
    browser.press("0");
    assert_eq!((camera("x"), camera("scale")), (x, scale));

    browser.press(&format!("/6{ENTER}"));
    browser.wait_for_text("#selection", "Cy");
    browser.press(&format!("voss{ENTER}"));
    browser.wait_for_text("#selection", "Ada Voss");
    browser.eval("history.back()");
    browser.wait_for_text("#selection", "Warps to");

    system.kill(&system.named("Cy").id);
    system.ok(msg!(UpdateMapRequest {
        region_id: &region.id,
        add_sector_ids: vec![7],
        remove_warps: vec![warp(4, 3)]
    }));
    system.jump_to("02:05");
    browser.wait_for("document.getElementById('census').innerText", "2 about · 1 stranded");
    system.fight(&system.named("Bo").id);
    browser.wait_for_text("#census", "1 fighting");
    browser.wait_for_text("#fights", "Bo");
    browser.wait_for(&format!("{MAP}.cast.sectors.size"), 7);
}

#[test]
#[ignore = "needs Chromium, which `make test` installs"]
fn an_npc_is_drawn_on_its_warp_by_how_much_of_the_hop_has_passed() {
    let (system, region) = harbour();
    system.jump_to("09:03");
    let (console, browser, finn) = (Console::of(&system), Browser::start(), system.named("Finn").id);
    browser.open(&console.url(&format!("regions/{}", region.id)));
    // A quarter of the way from the cottage, at 0, to the docks, at 300.
    let x = format!("Math.round({MAP}.cast.actors.get('{finn}').x)");
    browser.wait_for(&x, 75);
    // No scheduler runs, so no event comes: it is the clock alone that takes him there.
    system.ok(msg!(UpdateClockRequest { clock: msg!(Clock { mode: ClockMode::Scaled, factor: 600.0 }) }));
    browser.wait_for(&x, 300);
}

#[test]
#[ignore = "needs Chromium, which `make test` installs"]
fn a_final_act_is_done_by_keyboard_alone_and_shows_in_the_news_and_the_audit_trail() {
    let (system, _) = precinct();
    let (console, browser) = (Console::of(&system), Browser::start());
    let follow = |link: &str, heading: &str| {
        browser.tab_to(link);
        browser.press(ENTER);
        browser.wait_for_text("h1", heading);
    };
    browser.open(&console.link);
    follow("NPCs", "NPCs");
    follow("Ada", "Ada");
    follow("Retire", "Retire");
    browser.wait_for("document.activeElement.name", "reason");
    browser.press(&format!("old age{ENTER}"));
    browser.wait_for("document.activeElement.name", "confirmed");
    assert_eq!(system.named("Ada").status(), OnDuty);
    browser.press(&format!(" {ENTER}"));
    browser.wait_for_text("h1", "retired");
    follow("News", "News");
    browser.wait_for_text("main", "Ada retired");
    follow("Audit", "Audit");
    browser.wait_for_text("main", "RetireNpc");

    browser.tab_to("Caller");
    browser.press("half-typed");
    system.move_clock(span("5m"));
    browser.wait_for_text("main", "AdvanceClock");
    assert_eq!(browser.eval("document.activeElement.value"), "half-typed", "a refresh leaves typing alone");
}

#[test]
#[ignore = "needs Chromium, which `make test` installs"]
fn an_open_page_says_when_the_registry_is_gone_and_recovers_by_itself() {
    let (system, region) = System::with(line(2, json!({"npcs": [officer("Ada", 1)]})));
    let (mut registry, _) = system.another_registry(&[]);
    let address = registry.grpc.unwrap();
    let (mut console, browser) = (Console::start(address, system.dir.path(), &[]), Browser::start());
    browser.open(&console.url(&format!("regions/{}", region.id)));
    browser.wait_for_text("#census", "1 about");

    registry.process.stop(Signal::SIGKILL).unwrap();
    browser.wait_for_text("#outage", "The registry is out of reach");
    browser.wait_for_text("#census", "not live");
    assert_eq!(console.get(&console.link, &[]).status, 503);
    system.fight(&system.named("Ada").id);
    let _registry = system.another_registry(&["--listen", &address.to_string()]);
    browser.wait_for_text("#census", "1 fighting");
    browser.wait_for("document.getElementById('outage').hidden", true);

    console.process.stop(Signal::SIGTERM).unwrap();
    browser.wait_for_text("#outage", "The console has stopped");
}

#[test]
#[ignore = "needs Chromium, which `make test` installs"]
fn every_view_keeps_markup_as_text_fits_a_phone_and_fetches_nothing_from_outside() {
    let markup = "\"'><img src=x onerror=alert(1)><marquee>";
    let name = format!("{markup}{}", "W".repeat(50));
    let parts = json!({
        "display_name": name,
        "stations": [{"station_id": "s", "name": name, "sector_id": 1}],
        "rosters": [{"bang_roster_ref": markup, "faction_code": markup, "role": markup, "default_archetype": "TRADER", "target_count": 1}],
        "npcs": [officer(&name, 1)],
    });
    let (system, region) = System::with(line(2, parts));
    let (npc, roster) = (system.named(&name).id, system.roster(markup).id);
    system.ok(msg!(AwardMedalRequest { npc_id: &npc, medal_id: &name }));
    system.ok(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &npc, title: markup }) }));
    let (console, browser) = (Console::of(&system), Browser::start());
    browser.resize(360, 740);
    let views = [
        String::new(),
        "npcs".to_owned(),
        format!("npcs/{npc}"),
        "rosters".to_owned(),
        format!("rosters/{roster}"),
        "news".to_owned(),
        "audit".to_owned(),
        format!("acts/reassign?id={npc}"),
        format!("regions/{}?sector=1", region.id),
    ];
    for view in views {
        browser.open(&console.url(&view));
        browser.wait_for_text("main", "<marquee>");
        let faults = browser.eval(
            "({markup: document.querySelectorAll('marquee, [onerror]').length,
               overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
               outside: performance.getEntriesByType('resource').filter((it) => !it.name.startsWith(document.baseURI)).length})",
        );
        assert_eq!(faults, json!({"markup": 0, "overflow": 0, "outside": 0}), "{view}");
    }
    browser.wait_for_text("#census", "about");
    browser.press("/onerror");
    browser.wait_for_text("#found", markup);

    for (scheme, colour) in [("dark", "rgb(10, 13, 22)"), ("light", "rgb(244, 245, 249)")] {
        browser.prefer(scheme);
        browser.wait_for("getComputedStyle(document.body).backgroundColor", colour);
    }
}
