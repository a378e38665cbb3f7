// Servers and clients: making or borrowing one, its hooks, and its frame.
#include "endpoint.h"

// An endpoint's user value is a list of these.
enum { BUS = 1, ADMIT, EXPORT_ENTITY, IMPORT_ENTITY, REFUSAL };

static const eb_lua_class endpoint_class;

static void end_with_endpoint(void *context) {
    eb_lua_hook *hook = context;
    if (hook->link != NULL) {
        ((eb_lua_endpoint *)hook->subject)->endpoint = NULL;
    }
    eb_lua_free_hook(hook);
}

static eb_status send_nothing(void *context, uint64_t link, const void *message, size_t size) {
    (void)context, (void)link, (void)message, (void)size;
    return EB_ERR_CLOSED;
}

// It carries nothing. It is attached to hear of the endpoint's end.
static const eb_transport lookout = {.send = send_nothing, .destroy = end_with_endpoint};

// An endpoint that refuses, because it is running a hook, frees the hook when it ends.
static eb_status let_go(eb_lua_endpoint *self) {
    eb_lua_hook *hook = self->hook;
    if (self->owned) {
        return eb_endpoint_destroy(self->endpoint);
    }
    const eb_status status = eb_transport_detach(self->endpoint, &lookout, hook);
    if (status != EB_ERR_BUSY) {
        end_with_endpoint(hook);
    }
    return status;
}

static void remove_endpoint(eb_lua_hook *hook) {
    eb_lua_endpoint *self = hook->subject;
    let_go(self);
    self->endpoint = NULL;
}

static const eb_lua_kind endpoint_kind = {remove_endpoint};

typedef struct question {
    const eb_lua_hook *hook;
    int function;
    eb_applicant *applicant;
    uint64_t arguments[2];
    uint64_t answer;
} question;

static void ask_to_admit(lua_State *L, question *self) {
    eb_applicant *applicant = self->applicant;
    lua_pushlstring(L, applicant->token_size != 0 ? applicant->token : "", applicant->token_size);
    lua_pushstring(L, applicant->origin);
    eb_lua_push_natural(L, applicant->peer.id);
    lua_call(L, 3, 2);
    const char *word = eb_lua_to_text(L, 3);
    applicant->later = word != NULL && strcmp(word, "later") == 0;
    if (lua_toboolean(L, 3) && !applicant->later) {
        self->answer = eb_lua_to_address(L, 3);
        if (self->answer == 0) {
            eb_lua_raise(L, "admit gives a user's id, nil or \"later\", not %s",
                         eb_lua_describe(L, 3));
        }
    }
    const char *refusal = eb_lua_to_text(L, 4);
    lua_rawseti(L, 2, REFUSAL);
    applicant->refusal = refusal;
}

static void ask(lua_State *L, void *argument) {
    question *self = argument;
    eb_lua_push_ref(self->hook->link, L, self->hook->callback);
    lua_getiuservalue(L, 1, 1);
    lua_rawgeti(L, 2, self->function);
    if (self->function == ADMIT) {
        ask_to_admit(L, self);
        return;
    }
    eb_lua_push_natural(L, self->arguments[0]);
    eb_lua_push_entity(L, self->arguments[1]);
    lua_call(L, 2, 1);
    self->answer = eb_lua_to_address(L, 3);
    if (self->answer == 0 && lua_toboolean(L, 3) && lua_type(L, 3) != LUA_TNUMBER) {
        eb_lua_raise(L, "an entity is an integer, not a %s", luaL_typename(L, 3));
    }
}

static uint64_t ask_script(question asked) {
    const eb_lua_hook *hook = asked.hook;
    if (hook->link != NULL) {
        eb_lua_run(&(eb_lua_call){hook->link, hook->bus, NULL, NULL, EB_WORLD}, ask, &asked);
    }
    return asked.answer;
}

static eb_user_id admit(void *hook, eb_applicant *applicant) {
    return ask_script((question){hook, ADMIT, .applicant = applicant});
}

static uint64_t export_entity(void *hook, eb_address entity) {
    return ask_script((question){hook, EXPORT_ENTITY, .arguments = {entity}});
}

static eb_address import_entity(void *hook, eb_user_id sender, uint64_t number) {
    return ask_script((question){hook, IMPORT_ENTITY, .arguments = {number, sender}});
}

// Replaces the list on top of the stack with an endpoint that has its hook, and is not open yet.
static eb_lua_endpoint *new_endpoint(lua_State *L, eb_lua_link *link) {
    eb_lua_endpoint *self = eb_lua_new_object(L, &endpoint_class, sizeof *self, lua_gettop(L));
    lua_replace(L, -2);
    self->link = link;
    self->hook = eb_lua_new_hook(L, link, &endpoint_kind, EB_WORLD, "", lua_gettop(L));
    self->hook->subject = self;
    return self;
}

static void open_endpoint(lua_State *L, eb_lua_endpoint *self, eb_endpoint *endpoint) {
    const eb_status status =
        endpoint != NULL ? eb_transport_attach(endpoint, &lookout, self->hook) : EB_ERR_ARGUMENT;
    if (status < 0) {
        eb_endpoint_destroy(self->owned ? endpoint : NULL);
        eb_lua_free_hook(self->hook);
        eb_lua_raise_status(L, endpoint != NULL ? status : EB_ERR_ARGUMENT, "endpoint");
    }
    self->endpoint = endpoint;
}

static int create(lua_State *L, eb_endpoint *(*function)(eb_bus *, const eb_endpoint_desc *)) {
    enum { BUDGET = IMPORT_ENTITY + 1, MAX_PEERS, HANDSHAKE_SECONDS };
    static const eb_lua_option known[] = {{"admit", LUA_TFUNCTION},
                                          {"export_entity", LUA_TFUNCTION},
                                          {"import_entity", LUA_TFUNCTION},
                                          {"budget", EB_LUA_COUNT},
                                          {"max_peers", EB_LUA_COUNT},
                                          {"handshake_seconds", EB_LUA_SECONDS},
                                          {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    const int base = eb_lua_push_options(L, 2, known) - ADMIT;
    lua_createtable(L, REFUSAL, 0);
    for (int item = BUS; item <= IMPORT_ENTITY; item++) {
        lua_pushvalue(L, item == BUS ? 1 : base + item);
        lua_rawseti(L, -2, item);
    }
    eb_lua_endpoint *self = new_endpoint(L, link);
    self->owned = true;
    const eb_endpoint_desc desc = {
        .context = self->hook,
        .admit = lua_isnil(L, base + ADMIT) ? NULL : admit,
        .export_entity = lua_isnil(L, base + EXPORT_ENTITY) ? NULL : export_entity,
        .import_entity = lua_isnil(L, base + IMPORT_ENTITY) ? NULL : import_entity,
        .budget = (size_t)lua_tonumber(L, base + BUDGET),
        .max_peers = (uint32_t)lua_tonumber(L, base + MAX_PEERS),
        .handshake_seconds = lua_tonumber(L, base + HANDSHAKE_SECONDS)};
    open_endpoint(L, self, function(link->bus, &desc));
    return 1;
}

static int create_server(lua_State *L) {
    return create(L, eb_server_create);
}

static int create_client(lua_State *L) {
    return create(L, eb_client_create);
}

const luaL_Reg eb_lua_endpoint_methods[] = {
    {"server", create_server}, {"client", create_client}, {0}};

void eb_lua_push_endpoint(lua_State *L, eb_endpoint *endpoint) {
    if (endpoint == NULL) {
        eb_lua_raise(L, "eb_lua_push_endpoint: the endpoint is NULL");
    }
    eb_lua_push_bus(L, eb_endpoint_bus(endpoint));
    eb_lua_link *link = lua_touserdata(L, -1);
    for (const eb_lua_hook *hook = link->others; hook != NULL; hook = hook->next) {
        if (hook->kind->remove == remove_endpoint &&
            ((eb_lua_endpoint *)hook->subject)->endpoint == endpoint) {
            lua_pop(L, 1);
            eb_lua_push_ref(link, L, hook->callback);
            return;
        }
    }
    lua_newtable(L);
    lua_insert(L, -2);
    lua_rawseti(L, -2, BUS);
    open_endpoint(L, new_endpoint(L, link), endpoint);
}

eb_lua_endpoint *eb_lua_check_endpoint(lua_State *L, int index) {
    return eb_lua_check_class(L, index, &endpoint_class);
}

static int advance(lua_State *L) {
    eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    const double seconds = eb_lua_check_seconds(L, 2);
    eb_lua_catcher catcher;
    const eb_status status = eb_endpoint_advance(eb_lua_enter_endpoint(L, self, &catcher), seconds);
    eb_lua_leave(self->link, &catcher);
    eb_lua_check_status(L, status, "advance");
    return 0;
}

static int flush(lua_State *L) {
    eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    eb_lua_catcher catcher;
    const eb_status status = eb_endpoint_flush(eb_lua_enter_endpoint(L, self, &catcher));
    eb_lua_leave(self->link, &catcher);
    eb_lua_check_status(L, status, "flush");
    return 0;
}

static int finish(lua_State *L, double seconds) {
    eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    eb_status confirmed = EB_OK;
    if (self->endpoint != NULL) {
        eb_lua_catcher catcher;
        eb_lua_enter_endpoint(L, self, &catcher);
        confirmed = eb_lua_close_socket(self, seconds);
        const eb_status status = let_go(self);
        eb_lua_leave(self->link, &catcher);
        eb_lua_check_status(L, status, "close");
    }
    lua_pushboolean(L, confirmed == EB_OK);
    return 1;
}

static int close_endpoint(lua_State *L) {
    return finish(L, lua_isnoneornil(L, 2) ? 1 : eb_lua_check_seconds(L, 2));
}

static int close_variable(lua_State *L) {
    return finish(L, 1);
}

static int dump(lua_State *L) {
    const eb_lua_endpoint *self = eb_lua_check_endpoint(L, 1);
    eb_lua_text text = {0};
    while (eb_lua_needs_room(L, &text)) {
        const eb_output output = {eb_lua_add_text, &text};
        eb_lua_check_status(L, eb_endpoint_dump(eb_lua_open_endpoint(L, self), output), "dump");
    }
    return 1;
}

static const luaL_Reg metamethods[] = {{"__close", close_variable}, {0}};
static const luaL_Reg methods[] = {
    {"advance", advance}, {"flush", flush}, {"dump", dump}, {"close", close_endpoint}, {0}};
static const eb_lua_class endpoint_class = {
    "eventbus.Endpoint", metamethods,
    (const luaL_Reg *const[]){methods, eb_lua_table_methods, eb_lua_connection_methods, NULL},
    NULL};
