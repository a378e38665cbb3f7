// Scripts on an engine's endpoints.
#include "state.h"

#include <eventbus/tables.h>

EB_TABLE(Chat, "game.Chat", EB_TO_SERVER, (EB_TEXT, text, 32), (EB_VEC3, at));

static lua_State *lend(eb_endpoint *endpoint) {
    lua_State *L = new_state_on(eb_endpoint_bus(endpoint));
    eb_lua_push_endpoint(L, endpoint);
    eb_lua_push_endpoint(L, endpoint);
    assert_true(lua_rawequal(L, -1, -2));
    lua_setglobal(L, "server");
    return L;
}

static void an_engine_lends_its_endpoint_and_outlives_the_script(void **state) {
    eb_endpoint *server = eb_server_create(((fixture *)*state)->bus, NULL);
    eb_table_declare(server, Chat);
    lua_State *L = lend(server);
    eb_lua_forbid_sockets(L);
    run(L, "check.raises('no socket', server.listen, server, '127.0.0.1', 0)\n"
           "local client = bus:client()\n"
           "local chat = client:table('game.Chat', eventbus.TO_SERVER,\n"
           "    { { 'text', eventbus.STRING, 32 }, { 'at', eventbus.VEC3 } })\n"
           "client:connect(server) client:flush() server:advance(0) client:advance(0)\n"
           "assert(chat:push('hello', { 1, 2, 3 })) client:flush()");
    eb_endpoint_advance(server, 0);
    run(L, "check.equal(server:table('game.Chat').at[1].z, 3.0)");
    lua_close(L);
    assert_string_equal(eb_rows(server, Chat).text[0], "hello");
    assert_int_equal(eb_endpoint_destroy(server), EB_OK);
}

static void an_engines_endpoint_may_end_first(void **state) {
    eb_endpoint *server = eb_server_create(((fixture *)*state)->bus, NULL);
    eb_table_declare(server, Chat);
    lua_State *L = lend(server);
    run(L, "chat = server:table('game.Chat')");
    eb_table_destroy(server, Chat);
    run(L, "check.equal(chat.count, 0)");
    eb_endpoint_destroy(server);
    run(L, "check.raises('the endpoint is closed', function() return chat.text[1] end)");
    lua_close(L);
}

int run_table_tests(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(an_engine_lends_its_endpoint_and_outlives_the_script),
        fixture_test(an_engines_endpoint_may_end_first),
    };
    return cmocka_run_group_tests_name("tables", tests, NULL, NULL);
}
