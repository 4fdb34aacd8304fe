//! A world in memory, its clock, and what a test can see of it.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;

use super::*;

/// Every method takes `&self`, so that one call can stand in another's arguments. A clone is a dump.
#[derive(Clone)]
pub struct World {
    galaxy: RefCell<Galaxy>,
    log: RefCell<Vec<Event>>,
    /// For tests that break the world on purpose.
    pub expects_damage: bool,
}

/// A way to name an NPC: its id, its name, or a role and a seat.
pub trait Who: Copy {
    fn is(self, npc: &Npc) -> bool;
}

impl Who for NpcId {
    fn is(self, npc: &Npc) -> bool {
        npc.id == self
    }
}

impl Who for &str {
    fn is(self, npc: &Npc) -> bool {
        npc.name == self
    }
}

impl Who for (&str, u32) {
    fn is(self, npc: &Npc) -> bool {
        npc.role() == Some(self.0) && npc.seat.is_some_and(|seat| seat.number == self.1)
    }
}

impl World {
    pub fn empty(seed: i64) -> Self {
        Self { galaxy: Galaxy::new(seed, at("00:00")).into(), log: RefCell::default(), expects_damage: false }
    }

    #[track_caller]
    pub fn new(region: RegionSpec) -> Self {
        Self::defining(&[], region)
    }

    #[track_caller]
    pub fn defining(definitions: &[Definition], region: RegionSpec) -> Self {
        let world = Self::empty(7);
        world.apply_pack(definitions, &[region]).unwrap();
        world
    }

    pub fn galaxy(&self) -> RefMut<'_, Galaxy> {
        self.galaxy.borrow_mut()
    }

    /// Lives through every hop up to a time as [`at`] reads it.
    #[track_caller]
    pub fn go_to(&self, time: &str) {
        self.advance(at(time), Pace::EveryHop);
    }

    /// Gets there as a scheduler does after downtime.
    #[track_caller]
    pub fn catch_up_to(&self, time: &str) {
        self.advance(at(time), Pace::CatchingUp);
    }

    #[track_caller]
    pub fn wait(&self, length: &str) {
        self.advance(self.now() + span(length), Pace::EveryHop);
    }

    /// Applies what is due now.
    #[track_caller]
    pub fn tick(&self) {
        self.wait("0s");
    }

    /// Lives on, a minute at a time, until the NPC is in this sector.
    #[track_caller]
    pub fn go_until_in(&self, who: impl Who, sector: i32) {
        let known = self.path(who).len();
        let has_come = (0..1440).any(|_| {
            self.wait("1m");
            self.path(who)[known..].contains(&sector)
        });
        assert!(has_come, "it did not come to sector {sector} within a day");
    }

    /// Lives on, a minute at a time, until the NPC has come into so many sectors, and returns them.
    #[track_caller]
    pub fn next_sectors(&self, who: impl Who, count: usize) -> Vec<i32> {
        let known = self.path(who).len();
        let has_come = (0..1440).any(|_| {
            self.wait("1m");
            self.path(who).len() >= known + count
        });
        assert!(has_come, "it did not make {count} hops within a day");
        self.path(who).split_off(known)
    }

    /// Moves the clock while no scheduler runs.
    pub fn move_clock_to(&self, time: &str) {
        self.galaxy().move_clock(at(time));
    }

    #[track_caller]
    fn advance(&self, until: Time, pace: Pace) {
        assert!(until >= self.now(), "it is {} already", clock(self.now()));
        self.galaxy().advance(until, pace).unwrap();
    }

    pub fn now(&self) -> Time {
        self.galaxy().now()
    }

    /// In order of id.
    pub fn everyone(&self) -> Vec<Profile> {
        self.galaxy().profiles().unwrap()
    }

    #[track_caller]
    pub fn profile(&self, who: impl Who) -> Profile {
        let mut found = self.everyone();
        found.retain(|profile| who.is(&profile.npc));
        assert_eq!(found.len(), 1, "the test should name exactly one NPC");
        found.remove(0)
    }

    #[track_caller]
    pub fn npc(&self, who: impl Who) -> Arc<Npc> {
        self.profile(who).npc
    }

    #[track_caller]
    pub fn id(&self, who: impl Who) -> NpcId {
        self.npc(who).id
    }

    pub fn names(&self, ids: &[NpcId]) -> Vec<String> {
        ids.iter().map(|&id| self.npc(id).name.clone()).collect()
    }

    /// Sector, activity and status.
    #[track_caller]
    pub fn state(&self, who: impl Who) -> (Option<i32>, Activity, Status) {
        let seen = self.profile(who).whereabouts;
        (seen.sector.map(|sector| sector.0), seen.activity, seen.status)
    }

    #[track_caller]
    pub fn sector(&self, who: impl Who) -> Option<i32> {
        self.state(who).0
    }

    #[track_caller]
    pub fn activity(&self, who: impl Who) -> Activity {
        self.state(who).1
    }

    #[track_caller]
    pub fn status(&self, who: impl Who) -> Status {
        self.state(who).2
    }

    #[track_caller]
    pub fn label(&self, who: impl Who) -> String {
        self.profile(who).whereabouts.label.as_deref().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn resting_in(&self, who: impl Who) -> Option<i32> {
        self.profile(who).whereabouts.resting_sector.map(|sector| sector.0)
    }

    #[track_caller]
    pub fn data(&self, who: impl Who) -> serde_json::Value {
        self.npc(who).data.as_deref().cloned().unwrap_or_default().into()
    }

    /// The keys of the orders that it is under, sorted.
    #[track_caller]
    pub fn orders(&self, who: impl Who) -> Vec<String> {
        let npc = self.npc(who);
        Vec::from_iter(npc.directives.iter().map(|order| order.key.clone().unwrap_or_default()))
            .but(|keys| keys.sort())
    }

    #[track_caller]
    pub fn offset(&self, who: impl Who) -> i32 {
        self.npc(who).daily_schedule.to_schedule().shift_offset_hours
    }

    /// The name of the lodging that it lives in.
    #[track_caller]
    pub fn bed(&self, who: impl Who) -> Option<String> {
        let bed = self.npc(who).lodging?;
        Some(self.lodgings().into_iter().find(|lodging| lodging.id == bed.lodging_id).unwrap().name)
    }

    #[track_caller]
    pub fn explain(&self, who: impl Who) -> Explanation {
        self.on(who, rule::explain).unwrap()
    }

    /// The region with the lowest sector, which is where calls go that name no NPC.
    pub fn region(&self) -> RegionId {
        self.galaxy().regions().min_by_key(|region| region.map().lowest_sector()).unwrap().id()
    }

    pub fn rosters(&self) -> Vec<Roster> {
        self.galaxy().regions().flat_map(|region| region.layout().rosters.values().cloned()).collect()
    }

    #[track_caller]
    pub fn roster(&self, role: &str) -> Roster {
        self.rosters().into_iter().find(|roster| roster.role == role).unwrap()
    }

    /// The numbers of the seats that are held, in order.
    pub fn seats(&self, role: &str) -> Vec<u32> {
        let members = self.everyone().into_iter().filter(|profile| profile.npc.role() == Some(role));
        Vec::from_iter(members.filter_map(|profile| Some(profile.npc.seat?.number))).but(|seats| seats.sort())
    }

    pub fn lodgings(&self) -> Vec<Lodging> {
        self.galaxy().regions().flat_map(|region| region.layout().lodgings.values().cloned()).collect()
    }

    #[track_caller]
    pub fn lodging(&self, name: &str) -> Lodging {
        self.lodgings().into_iter().find(|lodging| lodging.name == name).unwrap()
    }

    /// An engagement as it is now.
    #[track_caller]
    pub fn reread(&self, engagement: &Engagement) -> Engagement {
        self.galaxy().command(engagement.region_id, |region| region.engagement(engagement.id)).unwrap()
    }

    /// All since the world began.
    pub fn events(&self) -> Vec<Event> {
        let mut log = self.log.borrow_mut();
        log.extend(self.galaxy().take_events().into_iter().map(|(_, event)| event));
        log.clone()
    }

    /// Every event but the moves.
    pub fn stories(&self) -> Vec<Story> {
        let story = |event| if let Event::Story(story) = event { Some(*story) } else { None };
        self.events().into_iter().filter_map(story).collect()
    }

    pub fn stories_of(&self, kind: EventKind) -> Vec<Story> {
        self.stories().but(|stories| stories.retain(|story| story.kind == kind))
    }

    /// When each event of a kind happened, as [`at`] reads it.
    pub fn times_of(&self, kind: EventKind) -> Vec<String> {
        self.stories_of(kind).iter().map(|story| clock(story.at)).collect()
    }

    #[track_caller]
    pub fn moves(&self, who: impl Who) -> Vec<Move> {
        let id = self.id(who);
        let step = |event| if let Event::Move(step) = event { Some(step) } else { None };
        self.events().into_iter().filter_map(step).filter(|step| step.npc_id == id).collect()
    }

    /// Each time that it came from one sector into another, even if only to rest there.
    #[track_caller]
    pub fn arrivals(&self, who: impl Who) -> Vec<(Time, i32)> {
        let id = self.id(who);
        let arrival = |event: Event| {
            let (at, from, seen) = match event {
                Event::Move(step) => (step.npc_id == id).then_some((step.at, step.from_sector?, step.to))?,
                Event::Story(story) => {
                    let profile = story.profile.filter(|profile| profile.npc.id == id)?;
                    (story.at, story.from_sector?, profile.whereabouts)
                }
            };
            seen.sector.or(seen.resting_sector).filter(|to| *to != from).map(|to| (at, to.0))
        };
        self.events().into_iter().filter_map(arrival).collect()
    }

    /// Its [`Self::arrivals`], such as `08:01 in 2`.
    #[track_caller]
    pub fn hops(&self, who: impl Who) -> Vec<String> {
        self.arrivals(who).into_iter().map(|(time, sector)| format!("{} in {sector}", clock(time))).collect()
    }

    /// The sectors of its [`Self::arrivals`].
    #[track_caller]
    pub fn path(&self, who: impl Who) -> Vec<i32> {
        self.arrivals(who).into_iter().map(|(_, sector)| sector).collect()
    }

    pub fn violations(&self) -> Vec<Violation> {
        self.galaxy().check().unwrap()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() && !self.expects_damage {
            assert_eq!(self.violations(), []);
        }
    }
}
