-- Wires, actions, blackboards and state machines, on a bus with no engine.
local check = require("check")
local eventbus = require("eventbus")
local equal, raises = check.equal, check.raises

local tests = {}

local function playing(bus, host)
    local wires = bus:wires(host)
    wires:play(true)
    return wires
end

function tests.an_action_gets_its_input_in_both_forms(bus)
    local wires, heard = playing(bus), check.journal()
    wires:action("game.award", {
        params = {
            { name = "kind", type = "enum", options = { "coin", { value = "star", label = "*" } } },
            { name = "amount", type = "number" },
        },
        run = function(ctx)
            local params = ctx.params
            heard.add(("%d:%s:%g=%s"):format(ctx.entity, params.kind, params.amount, ctx.arg))
        end,
    })
    wires:add(3, { event = "looted", action = "game.award", arg = "coin:15" })
    wires:add(3, { event = "looted", action = "game.award", params = { kind = "star", amount = 2 },
        once = true })
    bus:emit_named(3, "looted")
    bus:emit_named(3, "looted")
    heard.was("3:coin:15=coin:15 3:star:2=star:2 3:coin:15=coin:15")
    wires:play(false)
    equal(wires:is_playing(), false)
    bus:emit_named(3, "looted")
    heard.was("")
    equal(bus:wires(), wires)
end

function tests.named_values_reach_observers_and_actions(bus)
    local wires, heard = playing(bus), check.journal()
    local kept
    wires:action("count", function(ctx)
        kept = ctx.event
        heard.add(("%d"):format(ctx.event.gold))
    end)
    wires:add(3, { event = "found", action = "count" })
    bus:observe(3, "found", function(event)
        heard.add(eventbus.copy(event).where)
    end)
    bus:emit_named(3, "found", { gold = 12, where = "chest" })
    heard.was("12 chest")
    raises("borrowed", eventbus.copy, kept)
    raises("'loot' is a table", bus.emit_named, bus, 3, "found", { loot = {} })

    eventbus.event("found", { gold = 0, where = "floor" })
    bus:emit(3, "found", { gold = 5 })
    bus:emit_named(3, "found", { gold = 6 })
    heard.was("5 floor 6 floor")
    raises("found has no field 'glod'", bus.emit_named, bus, 3, "found", { glod = 1 })
end

function tests.a_condition_guards_a_row(bus)
    local wires, heard = playing(bus), check.journal()
    wires:action("open", heard.adder("open"))
    wires:condition("has_key", function(ctx)
        return ctx.blackboard:get("keys")
    end)
    wires:add(3, { event = "click", action = "open", guard = "has_key" })
    bus:emit(3, "click")
    heard.was("")
    wires:blackboard(3):set("keys", 1)
    bus:emit(3, "click")
    heard.was("open")
    equal(wires:remove_condition("has_key"), true)
    equal(wires:remove_condition("has_key"), false)
end

function tests.an_actions_error_reaches_the_emitter_and_ends_the_delivery(bus)
    local wires, heard = playing(bus), check.journal()
    wires:action("fail", function()
        error("boom")
    end)
    wires:action("note", heard.adder("later"))
    wires:set(3, { { event = "click", action = "fail" }, { event = "click", action = "note" } })
    check.contains(raises("boom", bus.emit, bus, 3, "click"), "stack traceback")
    heard.was("")
    wires:remove(3, 1)
    equal(wires:count(3), 1)
    bus:emit(3, "click")
    heard.was("later")
end

function tests.registering_again_replaces_an_action_and_releases_it(bus)
    local wires, heard = playing(bus), check.journal()
    local is_collected = check.track(function(callback)
        wires:action("act", callback)
    end)
    equal(is_collected(), false)
    wires:action("act", function()
        wires:action("act", heard.adder("third"))
        collectgarbage()
        heard.add("second")
    end)
    equal(is_collected(), true)
    wires:add(3, { event = "click", action = "act" })
    bus:emit(3, "click")
    bus:emit(3, "click")
    heard.was("second third")
    equal(wires:remove_action("act"), true)
end

function tests.an_async_action_waits(bus)
    local wires, heard = playing(bus), check.journal()
    wires:action("slow", {
        async = true,
        run = function(ctx)
            bus:sleep(1)
            heard.add(ctx.arg)
        end,
    })
    wires:add(3, { event = "click", action = "slow", arg = "done" })
    bus:emit(3, "click")
    heard.was("")
    bus:update(1)
    heard.was("done")
end

function tests.a_script_lends_names_and_properties()
    local things = { { name = "Gate" }, { name = "Door" }, { name = "Plate" } }
    local bus = eventbus.new({ parents = { [2] = 1, [3] = 1 } })
    local wires = playing(bus, {
        name_of = function(entity)
            return things[entity].name
        end,
        get_property = function(entity, path)
            return things[entity][path]
        end,
        set_property = function(entity, path, value)
            things[entity][path] = value
        end,
    })
    for entity in ipairs(things) do
        wires:track(entity)
    end
    equal(wires:find(3, "Door"), 2)
    equal(wires:find(3, "Window"), nil)
    wires:add(1, { event = "click", target = "Door", action = "property.set", arg = "D.open=true" })
    bus:emit_named(3, "click", { x = 4 })
    equal(things[2]["D.open"], true)
    local fit, why = wires:check(3, { event = "click", target = "Dor", action = "property.set" })
    equal(fit, false)
    check.contains(why, "Door")
end

function tests.a_trigger_moves_a_state_machine(bus)
    local wires, heard = playing(bus), check.journal()
    wires:action("say", function(ctx)
        heard.add(ctx.arg .. ctx.seconds)
    end)
    wires:set_machine(3, {
        states = {
            { name = "idle", transitions = { { to = "alert", trigger = "noise" } } },
            { name = "alert", on_enter = { action = "say", arg = "who" } },
        },
    })
    local board = wires:blackboard(3)
    bus:update(0.5)
    equal(wires:state(3), "idle")
    board:fire("noise")
    equal(board:is_fired("noise"), true)
    bus:update(0.5)
    bus:update(0.5)
    heard.was("who0.5")
    equal(board:consume("noise"), false)
    wires:set_machine(3, nil)
    equal(wires:state(3), nil)
    board:set("home", eventbus.vec3(1, 2, 3))
    equal(board:get("home").y, 2.0)
    bus:despawn(3)
    equal(board:get("home"), nil)
    equal(board:set("home", 1), false)
    bus:close()
    raises("the bus is closed", board.get, board, "home")
    raises("the bus is closed", wires.play, wires, true)
end

function tests.an_error_in_a_state_machine_comes_out_of_the_update(bus)
    local wires = playing(bus)
    wires:action("fail", function()
        error("no ammunition")
    end)
    wires:set_machine(3, { states = { { name = "idle", on_enter = { action = "fail" } } } })
    raises("no ammunition", bus.update, bus, 0.5)
end

function tests.a_mistake_is_named(bus)
    local wires = bus:wires()
    raises("unknown option 'evnet'", wires.add, wires, 3, { evnet = "click" })
    raises("needs an 'event' and an 'action'", wires.add, wires, 3, { event = "click" })
    raises("expected a list", wires.set, wires, 3, { event = "click", action = "a" })
    raises("no such wire", wires.remove, wires, 3, 1)
    raises("a needs a 'run' function", wires.action, wires, "a", {})
    raises("'n' has the type 'int'", wires.action, wires, "a",
        { run = print, params = { { name = "n", type = "int" } } })
    raises("eventbus.Wires expected", wires.play, true)
end

return tests
