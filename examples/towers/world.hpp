// An EnTT registry and a bus that agree on when an entity ends. This is the manual's recipe.
#pragma once

#include <eventbus/eventbus.hpp>

#include <entt/entity/registry.hpp>

#include <algorithm>
#include <vector>

// EnTT's first entity is 0, which is EB_WORLD here.
inline eb_address address_of(entt::entity entity) {
    return eb_address{entt::to_integral(entity)} + 1;
}

inline entt::entity entity_at(eb_address address) {
    return static_cast<entt::entity>(address - 1);
}

// An address that no entity can have: the owner of the interface's observers and timers.
constexpr eb_address INTERFACE = eb_address{1} << 40;

struct Family {
    eb_address parent = EB_WORLD;
    std::vector<eb_address> children;
};

class World {
public:
    entt::registry registry;
    eb::Bus bus{describe(this)};

    World() {
        bus.set_permanent(INTERFACE);
        bus.observe<eb_on_despawn>(EB_WORLD, eb::bind<&World::end_children>(this));
    }
    World(const World &) = delete; // The bus holds `this`.

    eb_address create(eb_address parent = EB_WORLD) {
        const eb_address address = address_of(registry.create());
        registry.emplace<Family>(entity_at(address)).parent = parent;
        if (parent != EB_WORLD) {
            get<Family>(parent).children.push_back(address);
        }
        return address;
    }

    template <class Component>
    Component &get(eb_address address) {
        return registry.get<Component>(entity_at(address));
    }

private:
    void end_children(const eb_on_despawn &event) {
        for (const eb_address child : get<Family>(event.entity).children) {
            bus.despawn(child);
        }
    }

    // The bus frees children before their parent.
    void destroy(eb_address address) {
        const eb_address parent = get<Family>(address).parent;
        if (parent != EB_WORLD) {
            std::vector<eb_address> &siblings = get<Family>(parent).children;
            siblings.erase(std::find(siblings.begin(), siblings.end(), address));
        }
        registry.destroy(entity_at(address));
    }

    static eb_bus_desc describe(World *world) {
        eb_bus_desc desc{};
        desc.user = world;
        desc.parent_of = [](void *self, eb_address address) {
            return static_cast<World *>(self)->get<Family>(address).parent;
        };
        desc.is_alive = [](void *self, eb_address address) {
            return static_cast<World *>(self)->registry.valid(entity_at(address));
        };
        desc.free_entity = [](void *self, eb_address address) {
            static_cast<World *>(self)->destroy(address);
        };
        return desc;
    }
};
