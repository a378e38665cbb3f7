// An outside program on the ENet adapter. It succeeds if a server gets a port on the loopback.
#include <eventbus/enet.h>
#include <eventbus/eventbus.h>

int main(void) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_endpoint *server = eb_server_create(bus, NULL);
    const eb_enet *net = eb_enet_listen(server, &(eb_enet_desc){.address = "127.0.0.1"});
    const bool listening = net != NULL && eb_enet_port(net) != 0;
    eb_bus_destroy(bus);
    return listening ? 0 : 1;
}
