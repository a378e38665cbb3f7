// What scripts register on a bus.
#include "events.h"

enum { FEWEST_BUCKETS = 16 };

static void remove_observer(eb_lua_hook *hook) {
    eb_unobserve(hook->bus, (eb_observer){hook->id});
}

const eb_lua_kind eb_lua_observer_kind = {remove_observer};

// Not a Lua table: one that is just full is rebuilt whenever a new key takes an old one's place.
static eb_lua_hook **bucket_of(const eb_lua_link *link, eb_address address, const char *name) {
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = 0;
    for (; *name != '\0'; name++) {
        hash = hash * 31 + (unsigned char)*name;
    }
    hash = (hash * spread + (address ^ address >> 32)) * spread;
    return &link->buckets[(hash >> 32) & (link->bucket_count - 1)];
}

static void enlist(eb_lua_hook **list, eb_lua_hook *hook) {
    hook->previous = list;
    hook->next = *list;
    if (*list != NULL) {
        (*list)->previous = &hook->next;
    }
    *list = hook;
}

static void release_buckets(eb_bus *bus, eb_lua_hook **buckets, size_t count) {
    eb_release(bus, (void *)buckets, count * sizeof(eb_lua_hook *), _Alignof(eb_lua_hook *));
}

// Has as few buckets as leave room for one more observer.
static bool fit_buckets(eb_lua_link *link) {
    eb_lua_hook **old = link->buckets;
    const size_t old_count = link->bucket_count;
    size_t count = FEWEST_BUCKETS;
    while (count <= link->observers) {
        count *= 2;
    }
    void *buckets = eb_allocate(link->bus, count * sizeof(eb_lua_hook *), _Alignof(eb_lua_hook *));
    if (buckets == NULL) {
        return false;
    }
    link->buckets = (eb_lua_hook **)memset(buckets, 0, count * sizeof(eb_lua_hook *));
    link->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (eb_lua_hook *hook = old[i], *next = NULL; hook != NULL; hook = next) {
            next = hook->next;
            enlist(bucket_of(link, hook->address, hook->name), hook);
        }
    }
    release_buckets(link->bus, old, old_count);
    return true;
}

void eb_lua_trim_hooks(void *link) {
    if (((eb_lua_link *)link)->bucket_count != 0) {
        fit_buckets(link);
    }
}

eb_lua_hook *eb_lua_next_observer(const eb_lua_link *link, eb_address address, const char *name,
                                  const eb_lua_hook *after) {
    if (link->bucket_count == 0) {
        return NULL;
    }
    eb_lua_hook *hook = after != NULL ? after->next : *bucket_of(link, address, name);
    while (hook != NULL && (hook->address != address || strcmp(hook->name, name) != 0 ||
                            !eb_is_observing(hook->bus, (eb_observer){hook->id}))) {
        hook = hook->next;
    }
    return hook;
}

static size_t size_of_hook(const char *name) {
    return sizeof(eb_lua_hook) + strlen(name) + 1;
}

eb_lua_hook *eb_lua_new_hook(lua_State *L, eb_lua_link *link, const eb_lua_kind *kind,
                             eb_address address, const char *name, int callback) {
    eb_bus *bus = eb_lua_bus(L, link);
    int ref = LUA_NOREF;
    if (callback != 0) {
        lua_pushvalue(L, callback);
        ref = eb_lua_ref(link, L);
    }
    const bool observes = kind == &eb_lua_observer_kind;
    eb_lua_hook *hook = !observes || link->observers < link->bucket_count || fit_buckets(link)
                            ? eb_allocate_block(bus, size_of_hook(name))
                            : NULL;
    if (hook == NULL) {
        luaL_unref(link->vault, EB_LUA_REFS, ref);
        eb_lua_raise(L, "the bus is out of memory");
    }
    *hook =
        (eb_lua_hook){.link = link, .bus = bus, .kind = kind, .address = address, .callback = ref};
    memcpy(hook->name, name, strlen(name) + 1);
    enlist(observes ? bucket_of(link, address, name) : &link->others, hook);
    link->observers += observes;
    return hook;
}

uint64_t eb_lua_commit_hook(eb_lua_hook *hook, uint64_t id) {
    hook->id = id;
    hook->held = false;
    if (id == 0 || hook->link == NULL) {
        eb_lua_free_hook(hook);
    }
    return id;
}

// Takes a hook from its link, and then lets `dispose` free it or have it freed.
static void detach(eb_lua_link *link, eb_lua_hook *hook, void (*dispose)(eb_lua_hook *hook),
                   bool end_waits) {
    const eb_lua_hook old = *hook;
    *old.previous = old.next;
    if (old.next != NULL) {
        old.next->previous = old.previous;
    }
    if (old.layout != NULL) {
        old.layout->observers--;
    }
    link->observers -= old.kind == &eb_lua_observer_kind;
    hook->link = NULL;
    if (dispose != NULL) {
        dispose(hook);
    }
    if (old.wait != NULL && end_waits) {
        eb_lua_leave_wait(old.wait, old.bus);
    }
    luaL_unref(link->vault, EB_LUA_REFS, old.callback);
}

static void release(eb_lua_hook *hook) {
    if (!hook->held) {
        eb_release_block(hook->bus, hook, size_of_hook(hook->name));
    }
}

void eb_lua_free_hook(void *user) {
    eb_lua_hook *hook = user;
    if (hook->link != NULL) {
        detach(hook->link, hook, release, true);
    } else {
        release(hook);
    }
}

void eb_lua_drop_hooks(eb_lua_link *link, eb_bus *bus, bool end_waits) {
    for (size_t i = 0; i <= link->bucket_count; i++) {
        eb_lua_hook **list = i < link->bucket_count ? &link->buckets[i] : &link->others;
        while (*list != NULL) {
            detach(link, *list, (*list)->kind->remove, end_waits);
        }
    }
    release_buckets(bus, link->buckets, link->bucket_count);
    link->buckets = NULL;
    link->bucket_count = 0;
}
