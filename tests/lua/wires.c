// Scripts on an engine's wires.
#include "state.h"

#include <eventbus/wires.h>

static void count(const eb_action_context *ctx) {
    ++*(int *)ctx->user;
}

static void a_script_reads_the_values_of_an_event_by_name(void **state) {
    fixture *self = *state;
    lua_State *L = new_state_on(self->bus);
    eb_wires *wires = eb_wires_create(self->bus, NULL);
    int runs = 0;
    eb_register_action(wires, &(eb_action){.name = "count", .run = count, .user = &runs});
    eb_wires_play(wires, true);
    run(L, "bus:observe(1, 'looted', function(event)\n"
           "    gold, gems = event.gold, event.gems\n"
           "    check.raises('can only be read', function() event.gold = 0 end)\n"
           "    for name in pairs(jit and eventbus.copy(event) or event) do only = name end\n"
           "end, { once = true })");
    eb_add_wire(wires, 1, &(eb_wire){.event = "looted", .action = "count"});
    const eb_pair loot = {.name = "gold", .value = eb_integer(12)};
    assert_int_equal(eb_emit_named(self->bus, 1, "looted", &loot, 1), EB_OK);
    run(L, "check.equal(gold, 12) assert(gems == nil and only == 'gold')\n"
           "bus:observe(1, eventbus.event('looted', { gold = 0 }), function(event)\n"
           "    gold = gold + event.gold\n"
           "end)");
    assert_int_equal(eb_emit_named(self->bus, 1, "looted", &loot, 1), EB_OK);
    run(L, "check.equal(gold, 24.0)");
    assert_int_equal(runs, 2);
    assert_int_equal(self->logged, 0);
    lua_close(L);
}

static void closing_a_state_removes_only_its_own_actions(void **state) {
    fixture *self = *state;
    eb_wires *wires = eb_wires_create(self->bus, NULL);
    lua_State *old = new_state_on(self->bus);
    lua_State *reloaded = new_state_on(self->bus);
    run(old, "local wires = bus:wires()\n"
             "check.raises('the engine\\'s wires', bus.wires, bus, { name_of = print })\n"
             "wires:action('kept', error) wires:action('dropped', error)\n"
             "wires:condition('dropped', error)\n"
             "wires:add(1, { event = 'click', action = 'kept' })\n"
             "wires:play(true)");
    run(reloaded, "bus:wires():action('kept', function(ctx) error('at ' .. ctx.event.button) end)");
    lua_close(old);
    assert_null(eb_find_action(wires, "dropped"));
    assert_null(eb_find_condition(wires, "dropped"));
    assert_int_equal(eb_emit_ui(self->bus, 1, eb_on_click, .button = 2), EB_STOPPED);
    assert_logged(self, "at 2");
    fixture_close(self);
    lua_close(reloaded);
}

static void wires_outlive_the_script_that_hosted_them(void **state) {
    fixture *self = *state;
    lua_State *L = new_state_on(self->bus);
    run(L, "bus:wires({ get_property = function(entity, path) return path .. entity end })");
    eb_wires *wires = eb_wires_of(self->bus);
    eb_value value;
    assert_int_equal(eb_get_property(wires, 4, "Tag.text", &value), EB_OK);
    lua_gc(L, LUA_GCCOLLECT, 0);
    assert_string_equal(value.string, "Tag.text4");
    lua_close(L);
    assert_int_equal(eb_get_property(wires, 4, "Tag.text", &value), EB_ERR_NOT_FOUND);
}

int run_wires_tests(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_script_reads_the_values_of_an_event_by_name),
        fixture_test(closing_a_state_removes_only_its_own_actions),
        fixture_test(wires_outlive_the_script_that_hosted_them),
    };
    return cmocka_run_group_tests_name("wires", tests, NULL, NULL);
}
