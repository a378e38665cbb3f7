-- Behaviour as rows of data, as in Estella.
local eventbus = require("eventbus")
local heard = require("check").journal()

local BUTTON, HATCH, TUTOR, CRATE = 1, 2, 3, 4
local names, properties = { "Button", "Hatch", "Tutor", "Crate" }, { {}, {}, {}, {} }
local bus = eventbus.new()
local wires = bus:wires({
    name_of = function(entity) return names[entity] end,
    get_property = function(entity, path) return properties[entity][path] end,
    set_property = function(entity, path, value) properties[entity][path] = value end,
})
for entity in ipairs(names) do
    wires:track(entity)
end
wires:play(true)

-- An entity's rows: one acts on the entity itself, and one on another, once.
properties[BUTTON] = {
    ["UIController.controllers.0.name"] = "menu",
    ["UIController.controllers.0.pages.0"] = "audio",
}
wires:set(BUTTON, {
    { event = "click", action = "ui.setPage", params = { controller = "menu", page = "audio" } },
    { event = "trigger_enter", target = "Hatch", action = "ui.setVisible", arg = "true",
        once = true },
})
bus:emit_named(BUTTON, "click")
bus:emit_named(BUTTON, "trigger_enter")
assert(properties[BUTTON]["UIController.controllers.0.current"] == "audio")
assert(properties[HATCH]["UINode.display"] == 0)

-- An action of the game's, with declared parameters.
wires:action("game.grant", {
    params = {
        { name = "item", type = "enum", options = { { label = "Key", value = "key" }, "map" } },
        { name = "number", type = "number" },
    },
    run = function(ctx)
        heard.add(("%d %s for %s"):format(ctx.params.number, ctx.params.item, names[ctx.entity]))
    end,
})

-- Any name can be emitted, with values.
wires:add(CRATE, { event = "smashed", action = "game.grant", arg = "key:2" })
bus:observe(CRATE, "smashed", function(event) heard.add(event.splinters) end)
bus:emit_named(CRATE, "smashed", { splinters = 30 })
heard.was("2 key for Crate 30")

-- A row fires a trigger, and a state machine decides what that means.
wires:add(CRATE, { event = "click", target = "Tutor", action = "fsm.fire", arg = "begin" })
wires:set_machine(TUTOR, { states = {
    { name = "Quiet", transitions = { { trigger = "begin", to = "Teaching" } } },
    { name = "Teaching", on_enter = { action = "property.set", arg = "Label.text=Watch me" } },
} })
bus:emit_named(CRATE, "click")
bus:update(1 / 60)
bus:update(1 / 60)
assert(properties[TUTOR]["Label.text"] == "Watch me")
