# yaml-language-server: $schema=../../schemas/region.schema.json
kind: region
name: millbrook
display_name: Millbrook

calendar:
  starts_on: 2030-01-07 # a Monday
  seasons:
    - {name: spring, days: 28}
    - {name: summer, days: 28}
    - {name: fall, days: 28}
    - {name: winter, days: 28}

# A road leads both ways, and a warp one way.
sectors:
  - name: square
    position: {x: 0, y: 0}
    roads: [shop, bakery, forge, inn, chapel, lane, {to: docks, time: 12m}, {to: farm, time: 20m}]
  - {name: shop, position: {x: -1, y: -2}}
  - {name: bakery, position: {x: 1.5, y: -2}}
  - {name: forge, position: {x: -1.5, y: 2}}
  - {name: inn, position: {x: 1, y: 2}, roads: [{to: highway, time: 45m}]}
  - {name: chapel, position: {x: -3, y: -1.5}}
  - {name: lane, position: {x: -3.5, y: 0.5}, roads: [cottage]}
  - {name: cottage, position: {x: -6, y: 0}}
  - {name: docks, position: {x: 4, y: 1.5}}
  - {name: farm, position: {x: 4.5, y: -1}, roads: [{to: mill, time: 15m}, {to: woods, time: 10m}]}
  - {name: mill, position: {x: 7.5, y: 0.5}, warps: [{to: docks, time: 25m}]} # downstream, by boat
  - {name: woods, position: {x: 7, y: -2.5}}
  - {name: highway, position: {x: -5, y: 3.5}}

lodgings:
  - {name: Watch House, faction_code: millbrook, archetype: LAW_ENFORCEMENT, sector_id: square, capacity: 4}

rosters:
  - bang_roster_ref: millbrook/watch
    faction_code: millbrook
    role: watchman
    default_archetype: LAW_ENFORCEMENT
    target_count: 3 # three seats make three shifts
    default_lodging_id: Watch House
    replacement_delay: 6h
    name_pool: {title_template: Constable, first_names: [Edwin, Osk, Linnet], surnames: [Thatcher, Reed, Brook]}
    schedule_template:
      blocks:
        - {start_minute: "06:00", activity: patrol, location_type: patrol_route, location_ref: [square, lane, docks]}
        - {start_minute: "14:00", activity: personal}
        - {start_minute: "22:00", activity: sleep}

npcs:
  - name: Finn
    faction_code: millbrook
    archetype: CIVILIAN
    home_sector_id: lane
    daily_schedule:
      blocks:
        - {start_minute: "06:00", activity: work_station, label: fish, at: docks}
        - {start_minute: "18:00", activity: socialize, at: inn}
        - {start_minute: "24:30", activity: sleep}
      variants: # the first that holds is the day
        - &festival
          name: blossom fair
          when: {seasons: [spring], days: [13]}
          blocks:
            - {start_minute: "10:00", activity: socialize, label: dance, at: square, arrive_by: true}
            - {start_minute: "22:00", activity: sleep}
        - name: wet days
          when: {flags: [rain]}
          blocks:
            - {start_minute: "06:00", activity: work_station, label: mend nets, at: inn}
            - {start_minute: "22:00", activity: sleep}

  - name: Marta
    faction_code: millbrook
    archetype: TRADER
    home_sector_id: cottage
    daily_schedule:
      blocks:
        - &open_shop {start_minute: "09:00", activity: work_station, label: keep shop, at: shop, arrive_by: true}
        - {start_minute: "17:00", activity: personal}
        - {start_minute: "22:00", activity: sleep}
      variants:
        - name: living at the mill
          when: {flags: [mill_restored]} # the game sets this when the quest is done
          blocks:
            - *open_shop
            - {start_minute: "17:00", activity: personal, at: mill}
            - {start_minute: "22:00", activity: sleep, at: mill}

  - name: Oswin
    faction_code: millbrook
    archetype: CIVILIAN
    home_sector_id: farm
    daily_schedule:
      blocks:
        - {start_minute: "05:00", activity: work_station, label: tend the fields}
        - {start_minute: "18:00", activity: dine, at: inn}
        - {start_minute: "20:30", activity: sleep}
      variants:
        - *festival
        - name: winter
          when: {seasons: [winter]}
          blocks:
            - {start_minute: "08:00", activity: work_station, label: cut wood, at: woods}
            - {start_minute: "15:00", activity: personal}
            - {start_minute: "20:30", activity: sleep}

  - name: Tilda
    faction_code: millbrook
    archetype: TRADER
    home_sector_id: bakery
    daily_schedule:
      blocks:
        - {start_minute: "04:00", activity: work_station, label: bake}
        - {start_minute: "07:00", activity: work_station, label: sell bread}
        - {start_minute: "13:00", activity: socialize, at: square}
        - {start_minute: "20:00", activity: sleep}
      variants: [*festival]

  - name: Nessa
    faction_code: millbrook
    archetype: TRADER
    home_sector_id: inn
    daily_schedule:
      blocks:
        - {start_minute: "10:00", activity: work_station, label: pour ale}
        - {start_minute: "25:00", activity: sleep}

  - name: Brother Aldous
    faction_code: millbrook
    archetype: CIVILIAN
    home_sector_id: chapel
    daily_schedule:
      blocks:
        - {start_minute: "07:00", activity: work_station, label: teach}
        - {start_minute: "21:00", activity: sleep}
      variants:
        - *festival
        - name: service
          when: {weekdays: [sunday]}
          blocks:
            - {start_minute: "09:00", activity: work_station, label: preach}
            - {start_minute: "12:00", activity: dine, at: inn}
            - {start_minute: "21:00", activity: sleep}

  - name: Pip
    faction_code: millbrook
    archetype: CIVILIAN
    home_sector_id: lane
    daily_schedule:
      blocks:
        - {start_minute: "08:00", activity: train, label: lessons, at: chapel, arrive_by: true}
        - {start_minute: "14:00", activity: socialize, label: play, at: square}
        - {start_minute: "20:00", activity: sleep}
      variants: [*festival]

  - name: Zahra # a merchant who comes twice a season, in fair weather
    faction_code: caravan
    archetype: TRADER
    home_sector_id: highway
    daily_schedule:
      variants:
        - name: market day
          when: {days: [5, 19], not_flags: [rain]}
          blocks:
            - {start_minute: "10:00", end_minute: "16:00", activity: work_station, label: sell curios, at: square, arrive_by: true}

  - {definition_id: "town:smith", name: Hale Ferris, faction_code: millbrook, home_sector_id: forge}
