# yaml-language-server: $schema=../../schemas/routine.schema.json
kind: routine
id: town:smith_day
schedule:
  blocks:
    - {start_minute: "07:00", activity: work_station, label: hammer}
    - {start_minute: "12:00", activity: dine, at: inn}
    - {start_minute: "13:00", activity: work_station, label: hammer}
    - {start_minute: "22:00", activity: sleep}
  variants:
    - name: day of rest
      when: {weekdays: [sunday]}
      blocks:
        - {start_minute: "09:00", activity: socialize, at: chapel, arrive_by: true}
        - {start_minute: "12:00", activity: personal}
        - {start_minute: "22:00", activity: sleep}
