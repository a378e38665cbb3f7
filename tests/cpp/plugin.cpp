// A plugin that is built without RTTI. Its host only ever observes the type that it copies.
#include "plugin.hpp"

extern "C" eb_status offer_and_leave(eb_bus *host) {
    eb::Bus bus(host);
    const quest::Offer<long> offer{"a title that is too long for a string's own bytes", {1, 2}};
    bus.observe<quest::Offer<long>>(EB_WORLD, [offer] {}, eb::Options().owner(plugin_owner));
    const eb_status status = bus.enqueue(offer);
    bus.enqueue_after(1, EB_WORLD, offer, eb::Schedule().count(2));
    return status == EB_OK ? bus.unload(plugin_owner) : status;
}
