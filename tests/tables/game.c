#include "game.h"

#include "hex.h"

#include <stdio.h>

char last_goodbye[EB_MAX_TEXT + 1];

static eb_endpoint *with_tables(eb_endpoint *endpoint) {
    assert_ok(eb_table_declare(endpoint, Up));
    assert_ok(eb_table_declare(endpoint, Down));
    return endpoint;
}

eb_user_id admit_by_token(void *context, eb_applicant *applicant) {
    (void)context;
    applicant->refusal = "no ticket";
    return applicant->token_size == 1 ? *(const uint8_t *)applicant->token : 0;
}

eb_endpoint *make_server(eb_bus *bus, const eb_endpoint_desc *desc) {
    eb_endpoint_desc full = desc != NULL ? *desc : (eb_endpoint_desc){0};
    full.admit = full.admit != NULL ? full.admit : admit_by_token;
    return with_tables(eb_server_create(bus, &full));
}

eb_endpoint *make_client(eb_bus *bus, const eb_endpoint_desc *desc) {
    return with_tables(eb_client_create(bus, desc));
}

void step(eb_endpoint *endpoint) {
    assert_ok(eb_endpoint_advance(endpoint, 0));
    assert_ok(eb_dispatch_queued(eb_endpoint_bus(endpoint)));
}

void pass(eb_endpoint *from, eb_endpoint *to) {
    assert_ok(eb_endpoint_flush(from));
    step(to);
}

void join(eb_endpoint *client, eb_endpoint *server, uint8_t user) {
    assert_ok(eb_loopback_connect(client, server, &user, 1));
    pass(client, server);
    step(client);
}

eb_endpoint *joined_client(eb_endpoint *server, uint8_t user) {
    eb_endpoint *client = make_client(eb_endpoint_bus(server), NULL);
    join(client, server, user);
    return client;
}

static void note_connect(eb_on_connect *event, eb_context *ctx) {
    (void)ctx;
    note("%s+%u", event->on_server ? "" : "c", (unsigned)event->user);
}

static void note_disconnect(eb_on_disconnect *event, eb_context *ctx) {
    static const char *const reasons[] = {"none",    "closed",  "kicked",   "refused",   "version",
                                          "full",    "timeout", "lost",     "malformed", "overrun",
                                          "backlog", "memory",  "untrusted"};
    (void)ctx;
    note("%s-%u:%s%s", event->on_server ? "" : "c", (unsigned)event->user, reasons[event->reason],
         event->by_peer ? "!" : "");
    snprintf(last_goodbye, sizeof last_goodbye, "%s", event->message);
}

void follow_connections(eb_bus *bus) {
    eb_observe(bus, EB_WORLD, eb_on_connect, note_connect);
    eb_observe(bus, EB_WORLD, eb_on_disconnect, note_disconnect);
}

eb_status push_up(eb_endpoint *client, int32_t *next) {
    eb_status status;
    while ((status = eb_push(client, Up, *next)) == EB_OK) {
        ++*next;
    }
    forgive();
    return status;
}

const char *longest_text(void) {
    static char text[EB_MAX_TEXT + 1];
    return memset(text, 'x', EB_MAX_TEXT);
}

void forgive(void) {
    stage.fixture.log[0] = '\0';
    stage.fixture.logged = 0;
}

static eb_status puppet_send(void *context, uint64_t link, const void *message, size_t size) {
    puppet *self = context;
    assert_int_equal(link, 77);
    assert_int_equal(self->closes, 0);
    assert_in_range(size, 1, EB_MAX_MESSAGE);
    self->messages++;
    self->size = size;
    memcpy(self->heard, message, size < sizeof self->heard ? size : sizeof self->heard);
    return self->send_status;
}

static size_t puppet_backlog(void *context, uint64_t link) {
    (void)link;
    return ((puppet *)context)->backlog;
}

static void puppet_close(void *context, uint64_t link, eb_reason reason) {
    (void)link;
    ((puppet *)context)->closes++;
    ((puppet *)context)->reason = reason;
}

void puppet_open(puppet *self, eb_endpoint *endpoint) {
    const eb_transport transport = {
        .send = puppet_send, .backlog = puppet_backlog, .close = puppet_close};
    *self = (puppet){.endpoint = endpoint};
    assert_ok(eb_peer_open(endpoint, &(eb_peer_desc){&transport, self, 77, "puppet", "k", 1, {0}},
                           &self->peer));
}

// The message is a block of its own, so that a read past its end is caught.
eb_status puppet_say(puppet *self, const char *hex) {
    uint8_t bytes[256];
    const size_t size = from_hex(hex, bytes);
    uint8_t *exact = malloc(size + (size == 0));
    const eb_status status = exact != NULL ? eb_peer_receive(self->endpoint, self->peer,
                                                             memcpy(exact, bytes, size), size)
                                           : EB_ERR_MEMORY;
    free(exact);
    return status;
}

void puppet_join(puppet *self, eb_endpoint *server, uint8_t user) {
    char hello[64];
    snprintf(hello, sizeof hello, "01 0900 45425442 02000000 %02x", user);
    puppet_open(self, server);
    assert_ok(puppet_say(self, hello));
    step(server);
}
