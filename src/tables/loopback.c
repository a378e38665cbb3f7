// A link's context is the other endpoint, and its number is the peer there. Receiving never sends,
// so a message can be handed over at once.
#include "tables/state.h"

static eb_status hand_over(void *other, uint64_t link, const void *message, size_t size) {
    const eb_status status = eb_peer_receive(other, (eb_peer){link}, message, size);
    // The other side's next flush says why it has ended the connection.
    return status == EB_ERR_CLOSED ? EB_OK : status;
}

static void tell_other_side(void *other, uint64_t link, eb_reason reason) {
    eb_peer_lost(other, (eb_peer){link}, reason, true);
}

static const eb_transport loopback = {.send = hand_over, .close = tell_other_side};

eb_status eb_loopback_connect(eb_endpoint *client, eb_endpoint *server, const void *token,
                              size_t token_size) {
    if (client == NULL || eb_is_server(client) || !eb_is_server(server)) {
        return eb_log(eb_endpoint_bus(client), EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "a loopback joins a client to a server, in that order");
    }
    // The server goes first, since it forgets an unadmitted peer without an event.
    eb_peer there;
    eb_peer here;
    eb_status status = eb_peer_open(
        server, &(eb_peer_desc){&loopback, .context = client, .origin = "loopback"}, &there);
    if (status != EB_OK) {
        return status;
    }
    status = eb_peer_open(
        client, &(eb_peer_desc){&loopback, server, there.id, "loopback", token, token_size, {0}},
        &here);
    eb_connection *accepted = eb_pointer_find(&server->connections_by_id, there.id);
    if (status == EB_OK && accepted != NULL) {
        accepted->link = here.id;
    } else {
        eb_peer_lost(server, there, EB_REASON_LOST, false);
    }
    return status;
}
