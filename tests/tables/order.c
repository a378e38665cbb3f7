// The order of rows across tables, and the entities that they name.
#include "game.h"

EB_TABLE(Spawn, "test.Spawn", EB_TO_CLIENTS, (EB_U32, id));
EB_TABLE(Gone, "test.Gone", EB_TO_CLIENTS, (EB_U32, id));
EB_TABLE(Equip, "test.Equip", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_TEXT, item, 8));
// These two names are free for a game's own fields.
EB_TABLE(Move, "test.Move", EB_TO_SERVER, (EB_I32, order), (EB_I32, frame));

// An entity is alive while it has a parent.
static bool is_alive(void *user, eb_address entity) {
    (void)user;
    return entity >= STAGE_ENTITIES || stage.parents[entity] != 0;
}

static void hear_spawn(Spawn *event, eb_context *ctx) {
    (void)ctx;
    stage.parents[event->id] = 1;
    note("+%u", event->id);
}

static void hear_gone(Gone *event, eb_context *ctx) {
    (void)ctx;
    stage.parents[event->id] = 0;
    note("-%u", event->id);
}

static void hear_equip(Equip *event, eb_context *ctx) {
    note("%s:%u@%u", event->item, (unsigned)event->who, (unsigned)ctx->target);
}

static eb_endpoint *with_world(eb_endpoint *endpoint) {
    assert_ok(eb_table_declare(endpoint, Equip, .events_at = "who"));
    assert_ok(eb_table_declare(endpoint, Spawn, .events = true));
    assert_ok(eb_table_declare(endpoint, Gone, .events = true));
    return endpoint;
}

static eb_endpoint *open_world(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, Spawn, hear_spawn);
    eb_observe(bus, EB_WORLD, Gone, hear_gone);
    eb_observe(bus, EB_ANY, Equip, hear_equip);
    return with_world(make_server(bus, NULL));
}

static void events_come_in_the_senders_order(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_endpoint *client = with_world(joined_client(server, 1));
    assert_ok(eb_push(server, Gone, 5));
    step(server);
    step(server);
    assert_ok(eb_push(server, Spawn, 5));
    assert_ok(eb_push_to(server, 1, Gone, 6));
    assert_ok(eb_push(server, Spawn, 6));
    pass(server, client);
    assert_journal("-5 +5 -6 +6");

    const uint64_t frame = eb_endpoint_frame(server);
    const eb_columns gone = eb_columns_of(client, Gone);
    const eb_columns spawned = eb_columns_of(client, Spawn);
    assert_memory_equal(gone.order, ((uint64_t[]){1, 3}), 16);
    assert_memory_equal(spawned.order, ((uint64_t[]){2, 4}), 16);
    assert_memory_equal(gone.frame, ((uint64_t[]){frame - 2, frame}), 16);
}

static void tables_that_are_declared_late_keep_their_order(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_endpoint *client = joined_client(server, 1);
    for (uint32_t id = 1; id <= 2; id++) {
        assert_ok(eb_push(server, Gone, id));
        assert_ok(eb_push(server, Down));
        assert_ok(eb_push(server, Spawn, id));
        pass(server, client);
        assert_int_equal(eb_columns_of(client, Down).order[0], 3 * id - 1);
    }
    step(with_world(client));
    assert_journal("-1 +1 -2 +2");
    assert_memory_equal(eb_columns_of(client, Spawn).order, ((uint64_t[]){3, 6}), 16);
}

static void no_row_overtakes_one_that_waits_for_its_tables_limit(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Move, .take_limit = 2));
    eb_endpoint *clients[] = {joined_client(server, 1), joined_client(server, 2)};
    assert_ok(eb_table_declare(clients[0], Move));
    for (int i = 0; i < 3; i++) {
        assert_ok(eb_push(clients[0], Move, i));
    }
    assert_ok(eb_push(clients[0], Up));
    assert_ok(eb_push(clients[1], Up));
    assert_ok(eb_endpoint_flush(clients[0]));
    pass(clients[1], server);
    assert_true(eb_rows(server, Move).count == 2 && eb_rows(server, Up).count == 1);
    assert_int_equal(eb_rows(server, Up).sender[0], 2);
    step(server);
    assert_int_equal(eb_rows(server, Move).order[0], 2);
    assert_int_equal(eb_columns_of(server, Move).order[0], 3);
    assert_int_equal(eb_columns_of(server, Up).order[0], 4);
}

static void an_event_resolves_its_entities_at_its_delivery(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_endpoint *client = with_world(joined_client(server, 1));
    assert_ok(eb_push(server, Equip, 7, "early"));
    assert_ok(eb_push(server, Spawn, 7));
    assert_ok(eb_push(server, Equip, 7, "sword"));
    assert_ok(eb_push(server, Equip, 0, "nobody"));
    pass(server, client);
    assert_journal("early:0@0 +7 sword:7@7 nobody:0@0");
    assert_int_equal(eb_table_stats_of(client, Equip).unresolved, 1);

    // The columns were made before the spawn, but they have the numbers.
    assert_int_equal(eb_rows(client, Equip).who[1], 0);
    assert_int_equal(eb_resolve_entity(client, 0, eb_numbers(client, Equip, who)[1]), 7);
    assert_null(eb_numbers(client, Equip, item));
    assert_complaint(EB_ERR_ARGUMENT, "no Entity field has the name \"item\"");

    assert_ok(eb_push(server, Gone, 7));
    assert_ok(eb_push(server, Equip, 7, "late"));
    pass(server, client);
    assert_journal("-7 late:0@0");
    assert_int_equal(eb_table_stats_of(client, Equip).unresolved, 2);
}

static void despawn_it(Gone *event, eb_context *ctx) {
    eb_despawn(ctx->bus, event->id);
}

static void a_despawn_drops_no_row_of_the_entitys_next_life(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_bus *plain = eb_bus_create(NULL);
    eb_endpoint *client = with_world(make_client(plain, NULL));
    join(client, server, 1);
    eb_observe(plain, EB_WORLD, Gone, despawn_it);
    eb_observe(plain, EB_ANY, Equip, hear_equip);
    assert_ok(eb_push(server, Gone, 5));
    assert_ok(eb_push(server, Spawn, 5));
    assert_ok(eb_push(server, Equip, 5, "sword"));
    pass(server, client);
    assert_journal("sword:5@5");
    assert_ok(eb_bus_destroy(plain));
}

// The host deletes late, and so still says that the despawned entity is alive.
static void a_row_reaches_no_despawned_entity_and_no_permanent_address(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_endpoint *client = with_world(joined_client(server, 1));
    assert_ok(eb_set_permanent(bus, 91, true));
    assert_ok(eb_push(server, Equip, 90, "a"));
    assert_ok(eb_push(server, Equip, 91, "b"));
    assert_ok(eb_endpoint_flush(server));
    assert_ok(eb_endpoint_advance(client, 0));
    assert_ok(eb_despawn(bus, 90));
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a:0@0 b:0@0");
}

static void keep_it(void *user, eb_address entity) {
    (void)user, (void)entity;
}

static void a_reader_of_columns_has_its_failures_counted(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Equip));
    stage.parents[2] = 1;
    for (eb_address who = 0; who < 4; who++) {
        assert_ok(eb_push(server, Equip, who));
    }
    pass(server, client);
    assert_memory_equal(eb_rows(client, Equip).who, ((eb_address[]){0, 0, 2, 0}), 32);
    assert_int_equal(eb_table_stats_of(client, Equip).unresolved, 2);
}

static eb_address clear_the_bus(void *context, eb_user_id sender, uint64_t number) {
    (void)sender;
    if (*(eb_bus **)context != NULL) {
        eb_bus_clear(*(eb_bus **)context);
    }
    return number;
}

static eb_address dispatch_once(void *context, eb_user_id sender, uint64_t number) {
    eb_bus *bus = *(eb_bus **)context;
    (void)sender;
    *(eb_bus **)context = NULL;
    if (bus != NULL) {
        assert_ok(eb_dispatch_queued(bus));
    }
    return number;
}

static void a_hook_may_dispatch_the_event_that_it_resolves(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_bus *armed = NULL;
    eb_endpoint *client = with_world(make_client(
        bus, &(eb_endpoint_desc){.context = (void *)&armed, .import_entity = dispatch_once}));
    join(client, server, 1);
    assert_ok(eb_push(server, Equip, 99, "a"));
    assert_ok(eb_endpoint_flush(server));
    assert_ok(eb_endpoint_advance(client, 0));
    armed = bus;
    assert_ok(eb_endpoint_destroy(client));
    assert_journal("a:99@99");
}

static void a_queued_event_outlasts_its_table_and_its_endpoint(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    stage.parents[3] = 1;
    for (uint8_t way = 0; way < 4; way++) {
        eb_bus *victim = NULL;
        eb_endpoint *client = with_world(make_client(
            bus, &(eb_endpoint_desc){.context = (void *)&victim, .import_entity = clear_the_bus}));
        join(client, server, way + 1);
        assert_ok(eb_push(server, Equip, 3, "a"));
        assert_ok(eb_push(server, Equip, 4, "b"));
        assert_ok(eb_endpoint_flush(server));
        assert_ok(eb_endpoint_advance(client, 0));
        if (way == 0) {
            assert_ok(eb_table_destroy(client, Equip));
            assert_ok(eb_dispatch_queued(bus));
        } else if (way == 2) {
            assert_ok(eb_forget_type(bus, "test.Equip"));
            eb_observe(bus, EB_ANY, Equip, hear_equip);
        }
        victim = way == 3 ? bus : NULL;
        assert_ok(eb_endpoint_destroy(client));
        step(server);
        assert_journal(way < 2 ? "a:3@3 b:0@0" : "");
    }
}

static void hear_up(Up *event, eb_context *ctx) {
    (void)ctx;
    note("%d", (int)event->n);
}

static void a_user_who_rejoins_loses_no_row(eb_bus *bus) {
    eb_endpoint *server = eb_server_create(bus, &(eb_endpoint_desc){.admit = admit_by_token});
    assert_ok(eb_table_declare(server, Up, .take_limit = 2, .events = true));
    eb_observe(bus, EB_WORLD, Up, hear_up);
    follow_connections(bus);
    eb_bus *elsewhere = eb_bus_create(NULL);
    eb_endpoint *client = eb_client_create(elsewhere, NULL);
    assert_ok(eb_table_declare(client, Up));
    for (int life = 0; life < 3; life++) {
        assert_ok(eb_loopback_connect(client, server, "\7", 1));
        assert_ok(eb_endpoint_flush(client));
        assert_ok(eb_endpoint_flush(server));
        for (int i = 0; i < 3 - life; i++) {
            assert_ok(eb_push(client, Up, 10 * life + i));
        }
        eb_disconnect(client, NULL);
        assert_ok(eb_endpoint_flush(client));
    }
    for (int frame = 0; frame < 6; frame++) {
        step(server);
    }
    assert_journal("+7 0 1 2 -7:closed! +7 10 11 -7:closed! +7 20 -7:closed!");
    assert_ok(eb_bus_destroy(elsewhere));
}

static void a_client_that_reconnects_loses_no_row(eb_bus *bus) {
    eb_endpoint *server = open_world(bus);
    eb_endpoint *client = with_world(joined_client(server, 1));
    assert_ok(eb_push(server, Spawn, 1));
    assert_ok(eb_kick(server, 1, NULL));
    step(server);
    assert_ok(eb_loopback_connect(client, server, "\2", 1));
    pass(client, server);
    assert_ok(eb_push(server, Spawn, 2));
    follow_connections(bus);
    pass(server, client);
    step(client);
    assert_journal("+1 c-1:kicked! c+2 +2");
}

static const stage_case cases[] = {
    stage_test(events_come_in_the_senders_order),
    stage_test(tables_that_are_declared_late_keep_their_order),
    stage_test(no_row_overtakes_one_that_waits_for_its_tables_limit),
    stage_test(an_event_resolves_its_entities_at_its_delivery),
    stage_test(a_despawn_drops_no_row_of_the_entitys_next_life),
    stage_test(a_row_reaches_no_despawned_entity_and_no_permanent_address),
    stage_test(a_reader_of_columns_has_its_failures_counted),
    stage_test(a_hook_may_dispatch_the_event_that_it_resolves),
    stage_test(a_queued_event_outlasts_its_table_and_its_endpoint),
    stage_test(a_user_who_rejoins_loses_no_row),
    stage_test(a_client_that_reconnects_loses_no_row),
};
static const eb_bus_desc desc = {.is_alive = is_alive, .free_entity = keep_it};
STAGE_SUITE(order, cases, &desc, STAGE_COLD);
