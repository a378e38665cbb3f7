#include "core/types/hooks.h"

#include "core/bus.h"
#include "core/types/copy.h"

static bool is_hosts(const eb_bus *bus, const eb_hooks *hooks) {
    return hooks->module == bus->module && hooks->module != NULL;
}

static const eb_hooks *preferred(const eb_bus *bus, const eb_channel *channel) {
    const eb_hooks *best = channel->hooks;
    for (const eb_hooks *each = best; each != NULL && !is_hosts(bus, best); each = each->next) {
        best = is_hosts(bus, each) || (each->declared && !best->declared) ? each : best;
    }
    return best;
}

static eb_hooks **link_to(const eb_channel *channel, const void *module) {
    eb_hooks **link = (eb_hooks **)&channel->hooks;
    while (*link != NULL && (*link)->module != module) {
        link = &(*link)->next;
    }
    return link;
}

static bool refuse_to_copy(void *to, const void *from) {
    (void)to, (void)from;
    return false;
}

void eb_hooks_apply(const eb_bus *bus, eb_channel *channel) {
    static const eb_hooks none = {.copy = refuse_to_copy};
    const eb_hooks *hooks = channel->hooks != NULL ? preferred(bus, channel) : &none;
    for (eb_type_copy *copy = channel->hooked; copy != NULL; copy = copy->next_hooked) {
        copy->type.copy = hooks->copy;
        copy->type.move = hooks->move;
        copy->type.drop = hooks->drop;
    }
}

bool eb_hooks_meet(eb_bus *bus, eb_channel *channel, const eb_type *type, bool declared) {
    if (!eb_has_hooks(type) || type->module == bus) {
        return true;
    }
    eb_hooks **link = link_to(channel, type->module);
    if (*link == NULL) {
        *link = eb_block_take(&bus->memory, sizeof **link);
        if (*link == NULL) {
            return false;
        }
        **link = (eb_hooks){.module = type->module, .serial = ++bus->serial};
    } else if (!declared) {
        return true;
    }
    **link = (eb_hooks){(*link)->next, type->module, (*link)->serial, type->copy,
                        type->move,    type->drop,   declared};
    eb_hooks_apply(bus, channel);
    return true;
}

const eb_type *eb_hooks_storing(const eb_bus *bus, const eb_channel *channel, const eb_type *type,
                                uint64_t *serial) {
    const eb_hooks *best = preferred(bus, channel);
    if (best == NULL) {
        *serial = 0;
        return type;
    }
    const bool shared = channel->declared || type->module == bus ||
                        (is_hosts(bus, best) && type->module != best->module);
    *serial = (shared ? best : *link_to(channel, type->module))->serial;
    return shared ? channel->type : type;
}

const eb_hooks *eb_hooks_replacing(const eb_bus *bus, const eb_channel *channel, uint64_t serial) {
    const eb_hooks *best = serial > channel->hooks_forgotten ? preferred(bus, channel) : NULL;
    if (best == NULL || best->serial == serial) {
        return NULL;
    }
    const eb_hooks *own = channel->hooks;
    while (own != NULL && own->serial != serial) {
        own = own->next;
    }
    return own == NULL || is_hosts(bus, best) ? best : NULL;
}

static void unlink_hooks(eb_bus *bus, eb_hooks **link) {
    eb_hooks *gone = *link;
    *link = gone->next;
    eb_block_give(&bus->memory, gone, sizeof *gone);
}

bool eb_hooks_forget_module(eb_bus *bus, eb_channel *channel, const void *module) {
    eb_hooks **link = link_to(channel, module);
    if (*link == NULL || channel->hooks->next == NULL) {
        return *link != NULL;
    }
    unlink_hooks(bus, link);
    eb_hooks_apply(bus, channel);
    return false;
}

void eb_hooks_forget(eb_bus *bus, eb_channel *channel) {
    while (channel->hooks != NULL) {
        unlink_hooks(bus, &channel->hooks);
    }
    eb_hooks_apply(bus, channel);
    while (channel->hooked != NULL) {
        eb_type_copy *copy = channel->hooked;
        channel->hooked = copy->next_hooked;
        copy->next_hooked = NULL;
    }
    channel->hooks_forgotten = bus->serial;
}
