// The floor: for each type an array of function and user, indexed by entity. It is no peer, since
// it needs dense ids, ignores generations and holds one observer, but no bus can be much faster.
#include "peer_frame.hpp"
#include "plain.hpp"

namespace {

struct Array {
    struct View {
        const Callback<Hit> *callbacks;

        const Callback<Hit> *find(uint64_t entity) const {
            const Callback<Hit> *found = &callbacks[static_cast<uint32_t>(entity)];
            return found->function != nullptr ? found : nullptr;
        }
    };

    Callback<Hit> *callbacks = nullptr;

    void expect(size_t entities) {
        callbacks = static_cast<Callback<Hit> *>(bench_array(entities + 1, sizeof *callbacks));
    }
    Callback<Hit> &at(uint64_t entity) { return callbacks[static_cast<uint32_t>(entity)]; }
    void erase(uint64_t entity) { at(entity) = {}; }
    View view() const { return {callbacks}; }
};

using Floor = PlainPeer<PlainWorld<Hit, std::vector<Callback<Hit>>>, Array>;

} // namespace

SIDE(floor_frame, frame<Floor, PLAIN_FRAME>)
SIDE(floor_mixed_frame, frame<Floor, MIXED_FRAME>)
SIDE(floor_busy_frame, frame<Floor, BUSY_FRAME>)
SIDE(floor_entities, entities<Floor>)
SIDE(floor_overheard, overheard<Floor>)
SIDE(floor_nested, nested<Floor>)
SIDE(floor_each, each<Floor>)
SIDE(floor_spawn, spawn<Floor>)
SIDE(floor_bubble, bubble<Floor>)
