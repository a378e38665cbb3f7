// The section that holds retained events.
#include "systems/retained.h"

#include "save/events.h"
#include "save/state.h"
#include "systems/scratch.h"

static void write_retained(void *state, eb_saver *saver) {
    eb_address address = EB_WORLD;
    eb_parcel *parcel = NULL;
    for (uint32_t at = 0; (at = eb_retained_next(state, at, &address, &parcel)) != 0;) {
        if (!eb_write_skips(saver, parcel->channel)) {
            eb_write_address(saver, address);
            eb_write_stored(saver, parcel->channel, eb_parcel_event(parcel));
        }
    }
}

static eb_status read_retained(void *state, eb_loader *loader) {
    while (eb_read_more(loader)) {
        const eb_address address = eb_read_address(loader);
        eb_parcel *parcel = eb_read_parcel(loader);
        if (parcel == NULL) {
            continue;
        }
        if (address == EB_ANY || !eb_can_be_copied(parcel->channel->type)) {
            eb_read_fail(loader, EB_ERR_FORMAT, "a retained %s %s", parcel->channel->name,
                         address == EB_ANY ? "is at EB_ANY" : "has no copy hook");
        } else if (eb_retained_stage(state, address, parcel)) {
            continue;
        } else {
            eb_loader_starved(loader);
        }
        eb_parcel_release(loader->bus, parcel);
    }
    return eb_read_status(loader);
}

static void finish_retained(void *state, bool loaded) {
    (void)loaded;
    eb_retained_unstage(state);
}

const eb_section eb_retained_section = {.name = "eb.retained",
                                        .version = 1,
                                        .write = write_retained,
                                        .read = read_retained,
                                        .commit = eb_retained_commit,
                                        .finish = finish_retained};
