// One side of a connection on loopback, in calls that every release has. With no argument it
// listens, prints its port, and serves until its log says that versions differ. Given a port, it
// connects, and succeeds if it is disconnected for that reason.
#include <eventbus/enet.h>
#include <eventbus/eventbus.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES = 6000, LAST_FRAMES = 20 };

static void read_log(void *told, const eb_log_entry *entry) {
    fprintf(stderr, "%s\n", entry->message);
    *(bool *)told |= strstr(entry->message, "version") != NULL;
}

static void read_reason(eb_on_disconnect *event, eb_context *ctx) {
    fprintf(stderr, "disconnected: %s\n", event->message);
    *(bool *)ctx->user = event->reason == EB_REASON_VERSION;
}

int main(int argc, char **argv) {
    const bool serving = argc == 1;
    bool logged = false;
    bool disconnected = false;
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.log = {read_log, &logged}});
    eb_observe(bus, EB_WORLD, eb_on_disconnect, read_reason, .user = &disconnected);
    eb_endpoint *endpoint = (serving ? eb_server_create : eb_client_create)(bus, NULL);
    const eb_enet_desc place = {.address = "127.0.0.1",
                                .port = serving ? 0 : (uint16_t)strtol(argv[1], NULL, 10)};
    eb_enet *net = (serving ? eb_enet_listen : eb_enet_connect)(endpoint, &place);
    printf("%u\n", (unsigned)eb_enet_port(net));
    fflush(stdout);
    const bool *told = serving ? &logged : &disconnected;
    for (int frame = 0, after = 0; net != NULL && frame < FRAMES && after < LAST_FRAMES; frame++) {
        eb_enet_poll(net, 0.005);
        eb_endpoint_advance(endpoint, 0);
        eb_update(bus, 0);
        after += *told;
    }
    eb_bus_destroy(bus);
    return *told ? EXIT_SUCCESS : EXIT_FAILURE;
}
