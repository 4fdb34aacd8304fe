# yaml-language-server: $schema=../../schemas/npc.schema.json
kind: npc
id: town:smith
name: town:npc_smith
character: town:villager_body
routine: town:smith_day
dialogue: town:smith_talk
interaction: {prompt: Talk, reach: 2.5}
lifecycle: {respawn: same_ref, delay_ticks: 6000}
loadout: {hotbar: [town:hammer], items: [{item: town:hammer, count: 1}], worn: [town:leather_apron]}
tags: [town:merchant]
