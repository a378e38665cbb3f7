// What the files that bind event tables share.
#ifndef EB_LUA_ENDPOINT_H
#define EB_LUA_ENDPOINT_H

#include "events.h"

#include <eventbus/tables.h>

// The userdata that scripts know as a server or a client. A hook keeps it alive while it is open.
typedef struct eb_lua_endpoint {
    eb_lua_link *link;
    eb_endpoint *endpoint; // NULL once it is closed.
    eb_lua_hook *hook;
    struct eb_enet *socket; // The last that a script opened, or NULL.
    bool owned;
} eb_lua_endpoint;

eb_lua_endpoint *eb_lua_check_endpoint(lua_State *L, int index);

// Raises if it is closed.
static inline eb_endpoint *eb_lua_open_endpoint(lua_State *L, const eb_lua_endpoint *self) {
    if (self->endpoint == NULL) {
        eb_lua_raise(L, "the endpoint is closed");
    }
    return self->endpoint;
}

// eb_lua_enter(), for a call on the endpoint, which it returns.
static inline eb_endpoint *eb_lua_enter_endpoint(lua_State *L, const eb_lua_endpoint *self,
                                                 eb_lua_catcher *catcher) {
    eb_endpoint *endpoint = eb_lua_open_endpoint(L, self);
    eb_lua_enter(L, self->link, catcher);
    return endpoint;
}

eb_user_id eb_lua_check_user(lua_State *L, int index);
// Waits up to `seconds` for the peers to confirm their last rows.
eb_status eb_lua_close_socket(eb_lua_endpoint *self, double seconds);

// The methods of an endpoint, by file.
extern const luaL_Reg eb_lua_table_methods[];
extern const luaL_Reg eb_lua_connection_methods[];

#endif
