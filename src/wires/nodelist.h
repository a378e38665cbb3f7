// The two lists of nodes that have no order: the unsettled ones, and the stateful ones.
#ifndef EB_WIRES_NODELIST_H
#define EB_WIRES_NODELIST_H

#include "wires/runtime.h"

// `first` is one of the wires' two members that begin a list.
static inline uint32_t *eb_nodelist_links(const eb_wires *wires, const uint32_t *first,
                                          uint32_t number) {
    eb_node *node = eb_node_at(wires, number);
    return first == &wires->stateful ? node->stateful : node->side;
}

static inline void eb_nodelist_add(const eb_wires *wires, uint32_t *first, uint32_t number) {
    uint32_t *links = eb_nodelist_links(wires, first, number);
    links[EB_EARLIER] = 0;
    links[EB_LATER] = *first;
    if (*first != 0) {
        eb_nodelist_links(wires, first, *first)[EB_EARLIER] = number;
    }
    *first = number;
}

static inline void eb_nodelist_remove(const eb_wires *wires, uint32_t *first, uint32_t number) {
    uint32_t *links = eb_nodelist_links(wires, first, number);
    const uint32_t before = links[EB_EARLIER];
    const uint32_t after = links[EB_LATER];
    *(before != 0 ? &eb_nodelist_links(wires, first, before)[EB_LATER] : first) = after;
    if (after != 0) {
        eb_nodelist_links(wires, first, after)[EB_EARLIER] = before;
    }
    links[EB_EARLIER] = 0;
}

#endif
