// Joining a client to a server, in one process or over ENet, and the users who have joined.
#include "endpoint.h"

static const char forbidden_key[] = "eventbus.no_sockets";

void eb_lua_forbid_sockets(lua_State *L) {
    lua_pushboolean(L, true);
    lua_setfield(L, LUA_REGISTRYINDEX, forbidden_key);
}

#ifdef EB_LUA_ENET
#include <eventbus/enet.h>

enum { ADDRESS = 2, PORT, OPTIONS };

eb_status eb_lua_close_socket(eb_lua_endpoint *self, double seconds) {
    const eb_status status = eb_enet_close(self->socket, seconds);
    self->socket = status == EB_ERR_BUSY ? self->socket : NULL;
    return status;
}

static eb_enet_desc read_socket_options(lua_State *L) {
    enum { TOKEN, TIMEOUT, PEERS, CERTIFICATE, KEY, FINGERPRINT, AUTHORITY, HOST_NAME, TRUST };
    static const eb_lua_option known[] = {{"token", EB_LUA_BYTES},
                                          {"timeout_seconds", EB_LUA_SECONDS},
                                          {"peers_per_address", EB_LUA_COUNT},
                                          {"certificate_file", LUA_TSTRING},
                                          {"key_file", LUA_TSTRING},
                                          {"fingerprint", LUA_TSTRING},
                                          {"authority_file", LUA_TSTRING},
                                          {"host_name", LUA_TSTRING},
                                          {"trust_any_server", LUA_TBOOLEAN},
                                          {0}};
    eb_enet_desc desc = {.address = eb_lua_check_text(L, ADDRESS)};
    const size_t port = eb_lua_check_count(L, PORT);
    luaL_argcheck(L, port <= UINT16_MAX, PORT, "a port is at most 65535");
    const int first = eb_lua_push_options(L, OPTIONS, known);
    desc.port = (uint16_t)port;
    desc.token = lua_tolstring(L, first + TOKEN, &desc.token_size);
    desc.timeout_seconds = lua_tonumber(L, first + TIMEOUT);
    desc.peers_per_address = (uint32_t)lua_tonumber(L, first + PEERS);
    desc.certificate_file = lua_tostring(L, first + CERTIFICATE);
    desc.key_file = lua_tostring(L, first + KEY);
    desc.fingerprint = lua_tostring(L, first + FINGERPRINT);
    desc.authority_file = lua_tostring(L, first + AUTHORITY);
    desc.host_name = lua_tostring(L, first + HOST_NAME);
    desc.trust_any_server = lua_toboolean(L, first + TRUST);
    return desc;
}

// A client's socket serves one connection, so the last one is closed first.
static int open_socket(lua_State *L, eb_enet *(*function)(eb_endpoint *, const eb_enet_desc *)) {
    eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    const eb_enet_desc desc = read_socket_options(L);
    if (lua_getfield(L, LUA_REGISTRYINDEX, forbidden_key) != LUA_TNIL) {
        eb_lua_raise(L, "the engine lets its scripts open no socket");
    }
    eb_lua_catcher catcher;
    eb_endpoint *endpoint = eb_lua_enter_endpoint(L, self, &catcher);
    if (!eb_is_server(endpoint)) {
        eb_lua_close_socket(self, 0);
    }
    eb_enet *socket = function(endpoint, &desc);
    self->socket = socket != NULL ? socket : self->socket;
    eb_lua_leave(self->link, &catcher);
    if (socket == NULL) {
        eb_lua_raise(L, "%s:%d: the socket could not be opened, and the bus's log says why",
                     desc.address, (int)desc.port);
    }
    lua_pushinteger(L, eb_enet_port(socket));
    lua_pushstring(L, eb_enet_fingerprint(socket));
    return 2;
}

static int listen_on_socket(lua_State *L) {
    return open_socket(L, eb_enet_listen);
}

static int connect_by_socket(lua_State *L) {
    open_socket(L, eb_enet_connect);
    return 0;
}

static int poll_socket(lua_State *L) {
    eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    const double seconds = eb_lua_check_seconds(L, 2);
    luaL_argcheck(L, self->socket != NULL, 1, "it has no socket");
    eb_lua_catcher catcher;
    eb_lua_enter_endpoint(L, self, &catcher);
    const eb_status status = eb_enet_poll(self->socket, seconds);
    eb_lua_leave(self->link, &catcher);
    eb_lua_check_status(L, status, "poll");
    return 0;
}

#else

eb_status eb_lua_close_socket(eb_lua_endpoint *self, double seconds) {
    (void)self, (void)seconds;
    return EB_OK;
}

static int refuse_socket(lua_State *L) {
    eb_lua_raise(L, "this build of eventbus has no sockets: it needs ENet and OpenSSL");
}

#define listen_on_socket refuse_socket
#define connect_by_socket refuse_socket
#define poll_socket refuse_socket

#endif

static int connect_client(lua_State *L) {
    static const eb_lua_option known[] = {{"token", EB_LUA_BYTES}, {0}};
    if (lua_type(L, 2) == LUA_TSTRING) {
        return connect_by_socket(L);
    }
    eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    const eb_lua_endpoint *other = eb_lua_check_endpoint(L, 2);
    size_t size = 0;
    const char *token = lua_tolstring(L, eb_lua_push_options(L, 3, known), &size);
    eb_endpoint *server = eb_lua_open_endpoint(L, other);
    eb_lua_catcher catcher;
    const eb_status status =
        eb_loopback_connect(eb_lua_enter_endpoint(L, self, &catcher), server, token, size);
    eb_lua_leave(self->link, &catcher);
    eb_lua_check_status(L, status, "connect");
    return 0;
}

eb_user_id eb_lua_check_user(lua_State *L, int index) {
    const eb_user_id user = eb_lua_to_address(L, index);
    luaL_argexpected(L, user != 0, index, "a user's id");
    return user;
}

static const char *optional_text(lua_State *L, int index) {
    return lua_isnoneornil(L, index) ? NULL : eb_lua_check_text(L, index);
}

static eb_endpoint *check_open(lua_State *L) {
    return eb_lua_open_endpoint(L, eb_lua_check_endpoint(L, 1));
}

static int disconnect(lua_State *L) {
    const char *message = optional_text(L, 2);
    eb_disconnect(check_open(L), message);
    return 0;
}

// A user may leave at any moment, so that is no error.
static int push_outcome(lua_State *L, eb_status status, const char *subject) {
    const bool gone =
        status == EB_ERR_CLOSED || status == EB_ERR_DUPLICATE || status == EB_ERR_FULL;
    eb_lua_check_status(L, gone ? EB_OK : status, subject);
    lua_pushboolean(L, !gone);
    return 1;
}

static int kick(lua_State *L) {
    const eb_user_id user = eb_lua_check_user(L, 2);
    const char *message = optional_text(L, 3);
    return push_outcome(L, eb_kick(check_open(L), user, message), "kick");
}

static int admit(lua_State *L) {
    const eb_peer applicant = {eb_lua_check_address(L, 2)};
    const eb_user_id user = eb_lua_check_user(L, 3);
    return push_outcome(L, eb_peer_admit(check_open(L), applicant, user), "admit");
}

static int refuse(lua_State *L) {
    const eb_peer applicant = {eb_lua_check_address(L, 2)};
    const char *message = optional_text(L, 3);
    return push_outcome(L, eb_peer_refuse(check_open(L), applicant, message), "refuse");
}

static int list_users(lua_State *L) {
    const size_t room = eb_endpoint_users(check_open(L), NULL, 0);
    eb_user_id *users = lua_newuserdatauv(L, room * sizeof *users, 0);
    const size_t count = eb_endpoint_users(check_open(L), users, room);
    lua_createtable(L, (int)room, 0);
    for (size_t i = 0; i < count && i < room; i++) {
        eb_lua_push_natural(L, users[i]);
        lua_rawseti(L, -2, (int)i + 1);
    }
    return 1;
}

static int measure(lua_State *L) {
    const eb_user_id user = eb_is_server(check_open(L)) ? eb_lua_check_user(L, 2) : 0;
    const eb_link_stats stats = eb_user_stats(check_open(L), user);
    if (stats.status != EB_OK) {
        lua_pushnil(L);
        return 1;
    }
    lua_newtable(L);
    lua_pushnumber(L, stats.round_trip);
    lua_setfield(L, -2, "round_trip");
    lua_pushnumber(L, stats.loss);
    lua_setfield(L, -2, "loss");
    eb_lua_set_count(L, "backlog", stats.backlog);
    eb_lua_set_count(L, "rejected", stats.rejected);
    return 1;
}

const luaL_Reg eb_lua_connection_methods[] = {
    {"listen", listen_on_socket},
    {"connect", connect_client},
    {"poll", poll_socket},
    {"disconnect", disconnect},
    {"kick", kick},
    {"admit", admit},
    {"refuse", refuse},
    {"users", list_users},
    {"stats", measure},
    {0},
};
