// C, C++ and Lua on fibers that suspend inside callbacks, and come back in any order.
#include <stdexcept>

#include "common.hpp"
#include "from_c.h"
#include "state.h"

EB_BEGIN_C
#include <support/coroutine.h>
#include <support/random.h>
EB_END_C

namespace {

enum Language : uint8_t { C, CPP, LUA, LANGUAGES };
enum Call : uint8_t { EMIT, UPDATE, DESPAWN, CALLS };
constexpr uint32_t fiber_count = 5;
constexpr uint32_t addresses = 4;

// One call into the bus, and the first failure that it is owed.
struct Send {
    Language language;
    std::string owed;
};

struct Fiber {
    coroutine *stack = nullptr;
    std::vector<Send> sends;
};

// Every callback may suspend, send and fail. A failure belongs to its fiber's innermost send.
class Crowd {
public:
    Crowd(uint64_t seed, bool named) : random_(seed), named_(named) {
        eb_bus_desc desc{};
        desc.user = this;
        desc.free_entity = [](void *self, eb_address) { static_cast<Crowd *>(self)->dawdle(); };
        fixture_open(&host_, &desc);
        bus_ = eb::Bus(host_.bus);
        bus_.declare<Damaged>();
        L_ = new_state_on(host_.bus);
        lua_pushlightuserdata(L_, this);
        lua_pushcclosure(L_, act_for_lua, 1);
        lua_setglobal(L_, "act");
        run(L_, "local function fail() local why = act() return why ~= '' and error({ why }) end\n"
                "local function hear(event)\n"
                "    local source = tostring(event.amount):rep(20)\n"
                "    event.source = source\n"
                "    fail()\n"
                "    torn = torn or event.source ~= source\n"
                "end\n"
                "for address = 2, 3 do bus:observe(address, 'game.Damaged', hear) end\n"
                "bus:observe(eventbus.WORLD, eventbus.on_despawn, fail)\n"
                "bus:watch(fail, fail, { repeating = true })\n"
                "coroutine.wrap(function() while true do\n"
                "    bus:wait(4, 'game.Damaged')\n"
                "    act(true)\n"
                "end end)()\n"
                "local function update(_, seconds) bus:update(seconds) end\n"
                "local methods = { [0] = bus.emit, update, bus.despawn }\n"
                "function send(call, address, amount)\n"
                "    local done, why = pcall(methods[call], bus, address, 'game.Damaged',\n"
                "                            { amount = amount })\n"
                "    return done and '' or why[1] or why\n"
                "end");
        const auto hear = [this](const Damaged &event) {
            const float amount = event.amount;
            misbehave();
            torn_ += event.amount != amount;
        };
        bus_.observe<Damaged>(1, hear);
        bus_.observe<Damaged>(3, hear);
        bus_.observe<eb_on_despawn>(EB_WORLD, [this] { misbehave(); });
        bus_.watch([this] { return misbehave(), roll(2) == 0; }, [this] { misbehave(); },
                   eb::Schedule().repeat());
    }
    Crowd(const Crowd &) = delete;

    void play() {
        for (Fiber &fiber : fibers_) {
            fiber.stack = coroutine_create(live, this, false);
        }
        for (size_t left = fiber_count; left != 0;) {
            const size_t number = roll(fiber_count);
            running_ = &fibers_[number];
            if (running_->stack == nullptr) {
                continue;
            }
            if (named_) {
                eb_set_fiber(host_.bus, number + 1);
            }
            if (coroutine_resume(running_->stack)) {
                coroutine_destroy(std::exchange(running_->stack, nullptr));
                left--;
            }
            if (named_) {
                eb_set_fiber(host_.bus, 0);
            }
            lua_gc(L_, LUA_GCSTEP, 0);
        }
        assert_int_equal(misdelivered_, 0);
        assert_int_equal(torn_, 0);
        assert_int_equal(host_.logged, unclaimed_);
        assert_true(claimed_ > 0 && unclaimed_ > 0);
        assert_int_equal(eb_bus_stats(host_.bus).in_flight, 0);
        run(L_, "assert(not torn) bus:close()");
        lua_close(L_);
        fixture_close(&host_);
    }

private:
    uint32_t roll(uint32_t sides) { return random_below(&random_, sides); }

    static void live(void *self) {
        for (int i = 0; i < 30; i++) {
            static_cast<Crowd *>(self)->send();
            static_cast<Crowd *>(self)->dawdle();
        }
    }

    void dawdle() {
        if (roll(2) == 0) {
            coroutine_yield();
        }
    }

    void meddle() {
        dawdle();
        if (running_->sends.size() < 4 && roll(4) == 0) {
            send();
            dawdle();
        }
    }

    // The text to fail with, or none.
    std::string act(Language language) {
        meddle();
        if (roll(5) != 0) {
            return "";
        }
        std::string why = std::to_string(++serial_);
        Send &send = running_->sends.back();
        if (send.language == language && send.owed.empty()) {
            send.owed = why;
            claimed_++;
        } else {
            unclaimed_++;
        }
        return why;
    }

    void misbehave() {
        const std::string why = act(CPP);
        if (!why.empty()) {
            throw std::runtime_error(why);
        }
    }

    static int act_for_lua(lua_State *L) {
        auto *self = static_cast<Crowd *>(lua_touserdata(L, lua_upvalueindex(1)));
        if (lua_toboolean(L, 1) != 0) {
            self->meddle();
            return 0;
        }
        lua_pushstring(L, self->act(LUA).c_str());
        return 1;
    }

    void send() {
        const auto language = static_cast<Language>(roll(LANGUAGES));
        const Call call = roll(2) == 0 ? EMIT : static_cast<Call>(roll(CALLS));
        const int amount = ++serial_;
        eb_address address = 1 + roll(addresses);
        if (call == UPDATE) {
            bus_.enqueue(address, Damaged{static_cast<float>(amount)});
        } else if (call == DESPAWN) {
            address = addresses + static_cast<eb_address>(amount);
        }
        running_->sends.push_back({language, ""});
        std::string caught;
        if (language == C) {
            send_from_c(call, address, static_cast<float>(amount));
        } else if (language == CPP) {
            caught = send_from_cpp(call, address, static_cast<float>(amount));
        } else {
            caught = send_from_lua(call, address, amount);
        }
        misdelivered_ += caught != running_->sends.back().owed;
        running_->sends.pop_back();
    }

    void send_from_c(Call call, eb_address address, float amount) const {
        if (call == EMIT) {
            c_emit_damage(host_.bus, address, amount);
        } else if (call == UPDATE) {
            eb_update(host_.bus, 0);
        } else {
            eb_despawn(host_.bus, address);
        }
    }

    std::string send_from_cpp(Call call, eb_address address, float amount) {
        try {
            if (call == EMIT) {
                bus_.emit(address, Damaged{amount});
            } else if (call == UPDATE) {
                bus_.update(0);
            } else {
                bus_.despawn(address);
            }
        } catch (const std::runtime_error &error) {
            return error.what();
        }
        return "";
    }

    // Calls that end in any order cannot share a Lua stack.
    std::string send_from_lua(Call call, eb_address address, int amount) {
        lua_State *thread = lua_newthread(L_);
        const int anchor = luaL_ref(L_, LUA_REGISTRYINDEX);
        lua_getglobal(thread, "send");
        lua_pushinteger(thread, call);
        lua_pushinteger(thread, static_cast<lua_Integer>(address));
        lua_pushinteger(thread, amount);
        lua_call(thread, 3, 1);
        std::string caught = lua_tostring(thread, -1);
        luaL_unref(L_, LUA_REGISTRYINDEX, anchor);
        return caught;
    }

    fixture host_{};
    eb::Bus bus_{nullptr};
    lua_State *L_ = nullptr;
    Fiber fibers_[fiber_count];
    Fiber *running_ = nullptr;
    uint64_t random_;
    bool named_;
    int serial_ = 0;
    size_t claimed_ = 0;
    size_t unclaimed_ = 0;
    size_t misdelivered_ = 0;
    size_t torn_ = 0;
};

template <bool named>
void a_failure_reaches_its_own_sender(void **) {
    for (uint64_t seed = 1; seed <= 30; seed++) {
        Crowd(seed, named).play();
    }
}

void a_state_closes_after_its_fibers_are_given_up(void **state) {
    eb::Bus bus = bus_of(state);
    bus.declare<Damaged>();
    lua_State *L = new_state_on(bus.get());
    const lua_CFunction suspend = [](lua_State *) { return coroutine_yield(), 0; };
    lua_register(L, "suspend", suspend);
    run(L, "bus:observe(1, 'game.Damaged', function(event) event.source = 'lua' suspend() end)");
    const auto token = std::make_shared<int>();
    eb::Subscription sub = bus.on<Damaged>(2, [token] { coroutine_yield(); });
    void (*const bodies[])(void *) = {
        [](void *on) { c_emit_damage(static_cast<eb_bus *>(on), 1, 1); },
        [](void *on) { eb::Bus(static_cast<eb_bus *>(on)).emit(2, Damaged{}); },
    };
    for (auto *body : bodies) {
        coroutine *fiber = coroutine_create(body, bus.get(), false);
        assert_false(coroutine_resume(fiber));
        coroutine_destroy(fiber);
    }
    sub.reset();
    assert_int_equal(token.use_count(), 2);
    eb_bus_recover(bus.get());
    assert_int_equal(token.use_count(), 1);
    lua_close(L);
    assert_int_equal(eb_bus_stats(bus.get()).observers, 0);
}

} // namespace

int run_fiber_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_reaches_its_own_sender<true>),
        cmocka_unit_test(a_failure_reaches_its_own_sender<false>),
        fixture_test(a_state_closes_after_its_fibers_are_given_up),
    };
    return cmocka_run_group_tests_name("fibers", tests, nullptr, nullptr);
}
