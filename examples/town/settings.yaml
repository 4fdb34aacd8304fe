# yaml-language-server: $schema=../../schemas/settings.schema.json
kind: settings
clock: 72x # a day in 20 minutes
hop_time: 5m # the walk between two places, unless their road says otherwise
