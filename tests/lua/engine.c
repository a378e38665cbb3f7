// Scripts on a bus that C owns.
#include "state.h"

#include <stdlib.h>

typedef struct Point {
    float x, y;
} Point;

EB_EVENT(Hurt, "game.Hurt", (uint8_t, limb, 2), (float, amount), (const char *, source, "unknown"),
         (Point, at, {1, 2}));

typedef struct Note {
    char *text;
} Note;

static void drop_note(void *event) {
    free(((Note *)event)->text);
}
EB_ADOPT_OWNING(Note, NULL, drop_note, "game.Note", (char *, text));

typedef struct record {
    Hurt last;
    char source[64];
} record;

static void remember(Hurt *event, eb_context *ctx) {
    record *seen = ctx->user;
    seen->last = *event;
    snprintf(seen->source, sizeof seen->source, "%s", event->source);
}

static eb_bus *bus_of(void **state) {
    return ((fixture *)*state)->bus;
}

static void scripts_use_a_c_type_by_name(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    record seen = {0};
    run(L, "bus:observe(7, 'game.Hurt', function(event)\n"
           "    assert(#event.at == 8 and event.at:find('\\64', 5))\n"
           "    check.raises('game.Hurt.at is read-only', function() event.at = '' end)\n"
           "    event.amount = event.amount * event.limb\n"
           "end)");
    eb_observe(bus, 7, Hurt, remember, .user = &seen);
    eb_emit(bus, 7, Hurt, .amount = 1.5F);
    assert_true(seen.last.amount == 3);
    run(L, "bus:emit(7, 'game.Hurt', { amount = 5, limb = 3 })");
    assert_true(seen.last.amount == 15);
    assert_string_equal(seen.source, "unknown");
    lua_close(L);
}

static void a_declaration_binds_to_the_c_type_field_by_field(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    record seen = {0};
    run(L, "Hurt = eventbus.event('game.Hurt', { source = 'script', amount = 4 })\n"
           "bus:observe(7, Hurt, function() end)");
    assert_int_not_equal(eb_observe(bus, 7, Hurt, remember, .user = &seen).id, 0);
    run(L, "bus:emit(7, Hurt)");
    assert_true(seen.last.amount == 4 && seen.last.limb == 2);
    assert_string_equal(seen.source, "script");
    run(L, "local function emit(fields) bus:emit(7, eventbus.event('game.Hurt', fields)) end\n"
           "check.raises(\"game.Hurt has no field 'armor'\", emit, { armor = 0 })\n"
           "check.raises('game.Hurt.amount is f32', emit, { amount = '' })\n"
           "check.raises('game.Hurt.amount is f32', emit, { amount = { kind = 'f64' } })\n"
           "check.raises('game.Hurt.limb is u8', emit, { limb = 0.5 })");
    lua_close(L);
}

static void a_layout_does_not_depend_on_table_order(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    run(L, "local fields = {}\n"
           "for name in ('qwertyuiop'):gmatch('.') do fields[name] = 0 end\n"
           "bus:emit(7, eventbus.event('Keys', fields))");
    const eb_type *type = eb_find_type(bus_of(state), "Keys");
    assert_int_equal(type->field_count, 10);
    for (size_t i = 0; i < type->field_count; i++) {
        assert_int_equal(type->fields[i].name[0], "eiopqrtuwy"[i]);
        assert_int_equal(type->fields[i].kind, EB_KIND_F64);
    }
    lua_close(L);
}

static void a_scripts_string_lasts_for_the_delivery_and_no_longer(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    record seen = {0};
    run(L, "bus:observe(7, 'game.Hurt', function(event) event.source = ('x'):rep(50) end)\n"
           "bus:observe(7, 'game.Hurt', function() collectgarbage() end)");
    eb_observe(bus, 7, Hurt, remember, .user = &seen);
    Hurt hurt = eb_make(Hurt, .source = "mine");
    eb_deliver(bus, 7, Hurt, &hurt);
    assert_int_equal(strspn(seen.source, "x"), 50);
    assert_string_equal(hurt.source, "mine");
    lua_close(L);
}

static void a_type_that_owns_memory_is_only_observed(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    run(L, "bus:observe(7, 'game.Note', function(note) heard, note.text = note.text, 'lent' end)");
    eb_enqueue(bus, 7, Note, calloc(1, 1));
    eb_dispatch_queued(bus);
    run(L, "check.equal(heard, '') check.raises('owns memory', bus.emit, bus, 7, 'game.Note')");
    lua_close(L);
}

static void an_error_is_logged_if_c_emitted(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    run(L, "function explode() error('boom') end\n"
           "bus:observe(7, 'game.Hurt', function() explode() end)\n"
           "bus:watch(function() return true end, function() error({}) end)");
    assert_int_equal(eb_emit(bus, 7, Hurt), EB_STOPPED);
    assert_logged(*state, "game.Hurt at address 7: Lua error: ");
    assert_logged(*state, "boom | stack traceback: | [C]: in function 'error' | ");
    assert_logged(*state, "in function 'explode'");
    assert_int_equal(eb_update(bus, 0), EB_OK);
    assert_logged(*state, "Lua error: table: ");
    assert_int_equal(lua_gettop(L), 0);
    lua_close(L);
}

static void a_dispatch_raises_the_first_error_and_logs_the_rest(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    run(L, "local Said = eventbus.event('Said', { text = '' })\n"
           "bus:observe(7, Said, function(event) error(event.text, 0) end)\n"
           "bus:enqueue(7, Said, { text = 'first' })\n"
           "bus:enqueue(7, Said, { text = 'second' })\n"
           "check.raises('first', bus.dispatch_queued, bus)");
    assert_logged(*state, "Lua error: second");
    lua_close(L);
}

static void hurt_again(Hurt *event, eb_context *ctx) {
    eb_emit(ctx->bus, 7, Hurt, .amount = event->amount + 1);
}

static void c_and_lua_nest_up_to_the_cap(void **state) {
    fixture_close(*state);
    fixture_open(*state, &(eb_bus_desc){.max_depth = EB_DEFAULT_MAX_DEPTH});
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    eb_observe(bus, 8, Hurt, hurt_again);
    run(L, "calls = 0\n"
           "bus:observe(7, 'game.Hurt', function(event)\n"
           "    local depth = event.amount\n"
           "    bus:emit(8, 'game.Hurt', event)\n"
           "    calls = calls + (event.amount == depth and 1 or 0)\n"
           "end)");
    eb_emit(bus, 7, Hurt);
    assert_logged(*state, "which is the cap");
    lua_getglobal(L, "calls");
    assert_int_equal(lua_tointeger(L, -1), EB_DEFAULT_MAX_DEPTH / 2);
    lua_close(L);
}

static const char busy_script[] =
    "local Ping = eventbus.event('Ping')\n"
    "handle = bus:observe(7, 'game.Hurt', error)\n"
    "bus:watch(error, error)\n"
    "bus:enqueue_after(1, 7, Ping, nil, { repeating = true })\n"
    "coroutine.wrap(function() bus:wait(7, Ping, { timeout = 1 }) error('woken') end)()";

static void close_state(Hurt *event, eb_context *ctx) {
    (void)event;
    lua_close(ctx->user);
}

static void a_state_may_close_first_even_in_a_delivery(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    run(L, busy_script);
    eb_observe(bus, 7, Hurt, close_state, .user = L, .priority = 1, .once = true);
    assert_int_equal(eb_emit(bus, 7, Hurt), EB_OK);
    assert_int_equal(eb_bus_stats(bus).observers, 0);
    assert_true(eb_next_timer(bus) > EB_MAX_SECONDS);
    eb_update(bus, 2);
    assert_int_equal(((fixture *)*state)->logged, 0);
}

static void a_bus_may_end_first(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    run(L, busy_script);
    fixture_close(*state);
    run(L, "check.raises('the bus is closed', bus.update, bus, 0)\n"
           "check.equal(handle:is_active(), false)\n"
           "check.equal(handle:cancel(), false)");
    lua_close(L);
}

static void two_states_share_a_bus(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *states[] = {new_state_on(bus), new_state_on(bus)};
    for (size_t i = 0; i < 2; i++) {
        run(states[i], "Ping, heard = eventbus.event('Ping', { count = 0 }), check.journal()\n"
                       "bus:observe(7, Ping, function(event)\n"
                       "    event.count = event.count + 1\n"
                       "    heard.add(('%d'):format(event.count))\n"
                       "end)\n"
                       "coroutine.wrap(function() bus:sleep(1) heard.add('awake') end)()");
    }
    run(states[0], "bus:emit(7, Ping) bus:update(1) heard.was('1 awake') bus:close()");
    run(states[1], "bus:emit(7, Ping) heard.was('2 awake 1')");
    lua_close(states[0]);
    lua_close(states[1]);
}

static void a_bus_is_one_value_and_comes_back(void **state) {
    lua_State *L = new_state();
    // The module's file is loaded first, so that two copies of its code meet.
    run(L, "own = require('eventbus').new()\n"
           "own:observe(7, 'game.Hurt', function(event) heard = event.source end)");
    eb_lua_push_bus(L, bus_of(state));
    eb_lua_push_bus(L, bus_of(state));
    assert_true(lua_rawequal(L, 1, 2));
    assert_ptr_equal(eb_lua_check_bus(L, 1), bus_of(state));
    lua_setglobal(L, "bus");
    lua_getglobal(L, "own");
    eb_bus *own = eb_lua_check_bus(L, -1);
    lua_settop(L, 0);
    run(L, "own = nil collectgarbage() collectgarbage()");
    eb_emit(own, 7, Hurt);
    run(L, "local eventbus = require('eventbus')\n"
           "bus:observe(7, eventbus.event('Ping'), eventbus.stop)\n"
           "assert(heard == 'unknown' and bus:emit(7, 'Ping'))\n"
           "bus:close()\n"
           "package.cpath, package.loaded.eventbus = '', nil\n"
           "assert(require('eventbus').new)");
    assert_int_equal(eb_bus_stats(bus_of(state)).observers, 0);
    lua_close(L);
}

static void a_forgotten_type_is_unknown_to_scripts(void **state) {
    eb_bus *bus = bus_of(state);
    lua_State *L = new_state_on(bus);
    eb_declare(bus, eb_type_of(Hurt));
    run(L, "bus:observe(7, 'game.Hurt', eventbus.stop) assert(bus:emit(7, 'game.Hurt'))");
    eb_forget_type(bus, "game.Hurt");
    run(L, "assert(bus:has_observers(7, 'game.Hurt'))\n"
           "check.raises('no event is named', bus.emit, bus, 7, 'game.Hurt')");
    assert_int_equal(eb_emit(bus, 7, Hurt), EB_STOPPED);
    lua_close(L);
}

static bool only_odd_entities_live(void *user, eb_address entity) {
    (void)user;
    return entity % 2 == 1;
}

static void a_dead_entity_is_no_error(void **state) {
    (void)state;
    fixture self;
    fixture_open(&self, &(eb_bus_desc){.is_alive = only_odd_entities_live});
    lua_State *L = new_state_on(self.bus);
    run(L, "local Ping = eventbus.event('Ping')\n"
           "for entity, alive in ipairs({ true, false }) do\n"
           "    check.equal(bus:enqueue(entity, Ping), alive)\n"
           "    check.equal(bus:enqueue_after(1, entity, Ping):is_active(), alive)\n"
           "    check.equal(bus:despawn(entity), alive)\n"
           "end");
    lua_close(L);
    fixture_close(&self);
}

static void end_script(lua_State *L, lua_Debug *where) {
    (void)where;
    luaL_error(L, "out of time");
}

static void an_instruction_limit_covers_observers(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    run(L, "if jit then jit.off() end\n"
           "bus:observe(7, 'game.Hurt', function(event) while event.amount > 0 do end end)");
    eb_emit(bus_of(state), 7, Hurt);
    lua_sethook(L, end_script, LUA_MASKCOUNT, 1000);
    eb_emit(bus_of(state), 7, Hurt, .amount = 1);
    assert_logged(*state, "out of time");
    lua_close(L);
}

static void a_scripts_debug_hook_covers_what_c_sets_off(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    run(L, "if jit then jit.off() end\n"
           "local function spin() for _ = 1, 1e6 do end end\n"
           "bus:observe(7, 'game.Hurt', spin)\n"
           "bus:observe(8, 'game.Hurt', spin, { async = true })\n"
           "debug.sethook(function() error('over the limit') end, '', 10000)");
    assert_int_equal(eb_emit(bus_of(state), 7, Hurt), EB_STOPPED);
    assert_int_equal(eb_emit(bus_of(state), 8, Hurt), EB_STOPPED);
    assert_logged(*state, "over the limit");
    run(L, "debug.sethook()");
    assert_int_equal(eb_emit(bus_of(state), 7, Hurt), EB_OK);
    lua_close(L);
}

static lua_State *meddler;

static bool close_while_asked(void *user, eb_address entity) {
    (void)user, (void)entity;
    lua_getglobal(meddler, "meddle");
    lua_call(meddler, 0, 0);
    return false;
}

static void a_hosts_hook_cannot_close_the_bus_under_a_method(void **state) {
    fixture_close(*state);
    fixture_open(*state, &(eb_bus_desc){.is_alive = close_while_asked});
    lua_State *L = meddler = new_state_on(bus_of(state));
    run(L, "local Ping, asked = eventbus.event('Ping'), 0\n"
           "function meddle() asked = asked + 1 closed = closed or pcall(bus.close, bus) end\n"
           "assert(not bus:enqueue_after(1, 7, Ping):is_active())\n"
           "assert(not bus:enqueue(7, Ping))\n"
           "assert(not bus:observe(7, Ping, print):is_active())\n"
           "assert(not bus:watch(print, print, { owner = 7 }):is_active())\n"
           "check.raises('is dead', coroutine.wrap(bus.sleep), bus, 1, { owner = 7 })\n"
           "assert(asked > 0 and not closed)");
    lua_close(L);
}

EB_EVENT(Aimed, "game.Aimed", (eb_address, by), (eb_vec3, at), (eb_color, tint));

static void double_height(Aimed *event, eb_context *ctx) {
    *(eb_address *)ctx->user = event->by;
    event->at.y *= 2;
}

static void entities_vectors_and_colours_cross_whole(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    eb_address by = 0;
    eb_observe(bus_of(state), 7, Aimed, double_height, .user = &by);
    eb_lua_push_address(L, UINT64_MAX - 2);
    assert_true(eb_lua_check_address(L, -1) == UINT64_MAX - 2);
    lua_setglobal(L, "archer");
    run(L,
        "local aimed = check.echo(bus, 'game.Aimed', archer, { 1, 2, 3 }, { r = 1, g = 0, b = 0 "
        "})\n"
        "assert(aimed.by == archer and aimed.at == eventbus.vec3(1, 4, 3) and aimed.tint.r == 1)");
    assert_true(by == UINT64_MAX - 2);
    lua_close(L);
}

static int push_tenfold(lua_State *L) {
    lua_pushfstring(L, "%s %d", luaL_checkstring(L, 2), (int)eb_lua_check_address(L, 1) * 10);
    return 1;
}

static void an_engine_lends_its_components(void **state) {
    lua_State *L = new_state_on(bus_of(state));
    lua_getglobal(L, "bus");
    lua_pushcfunction(L, push_tenfold);
    eb_lua_set_get_component(L, -2);
    run(L, "bus:observe(7, eventbus.on_despawn, function(event) got = event:get('Health') end)");
    eb_despawn(bus_of(state), 7);
    run(L, "check.equal(got, 'Health 70')");
    lua_close(L);
}

static void a_stored_lua_value_may_outlive_its_state(void **state) {
    lua_State *first = new_state_on(bus_of(state));
    lua_State *second = new_state_on(bus_of(state));
    run(first, "bus:enqueue(7, eventbus.event('Gift', { what = eventbus.VALUE, tag = 'red' }),\n"
               "            { what = {} })");
    const eb_type *gift = eb_find_type(bus_of(state), "Gift");
    assert_int_equal(eb_find_field(gift, "what")->kind, EB_KIND_ANY);
    assert_string_equal(gift->pointer_field, "what");
    lua_close(first);
    run(second, "bus:observe(7, 'Gift', function(gift) got = eventbus.copy(gift) end)\n"
                "bus:update(0)\n"
                "assert(got.what == nil and got.tag == 'red')");
    lua_close(second);
}

int run_engine_tests(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(scripts_use_a_c_type_by_name),
        fixture_test(a_declaration_binds_to_the_c_type_field_by_field),
        fixture_test(a_layout_does_not_depend_on_table_order),
        fixture_test(a_scripts_string_lasts_for_the_delivery_and_no_longer),
        fixture_test(a_type_that_owns_memory_is_only_observed),
        fixture_test(an_error_is_logged_if_c_emitted),
        fixture_test(a_dispatch_raises_the_first_error_and_logs_the_rest),
        fixture_test(c_and_lua_nest_up_to_the_cap),
        fixture_test(a_state_may_close_first_even_in_a_delivery),
        fixture_test(a_bus_may_end_first),
        fixture_test(two_states_share_a_bus),
        fixture_test(a_bus_is_one_value_and_comes_back),
        fixture_test(a_forgotten_type_is_unknown_to_scripts),
        cmocka_unit_test(a_dead_entity_is_no_error),
        fixture_test(an_instruction_limit_covers_observers),
        fixture_test(a_scripts_debug_hook_covers_what_c_sets_off),
        fixture_test(a_hosts_hook_cannot_close_the_bus_under_a_method),
        fixture_test(entities_vectors_and_colours_cross_whole),
        fixture_test(an_engine_lends_its_components),
        fixture_test(a_stored_lua_value_may_outlive_its_state),
    };
    return cmocka_run_group_tests_name("engine", tests, NULL, NULL);
}
